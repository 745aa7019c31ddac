"""A NumPy energy and its gradient, for JAX and torch to call and to differentiate."""

from collections.abc import Callable
from typing import Any

import numpy as np

from samplerspec.arrays import Array

Function = Callable[[Array], Array]


def evaluate(function: Function, x: Any, gradient: Function | None = None) -> Any:
    """`function` of the points x, in their own library. With a `gradient`, it is an energy."""
    library = type(x).__module__.partition(".")[0]
    if library == "torch":
        return _in_torch(function, x, gradient)
    if library in ("jax", "jaxlib"):
        return _in_jax(function, x, gradient)
    return function(np.asarray(x, dtype=float))


def _in_torch(function: Function, x: Any, gradient: Function | None) -> Any:
    def outside(function: Function) -> Any:
        return x.new_tensor(function(x.detach().cpu().double().numpy()))

    if gradient is None or not x.requires_grad:
        return outside(function)
    # The second term is zero, and has the gradient that autograd is to find.
    return outside(function) + ((x - x.detach()) * outside(gradient).nan_to_num()).sum(-1)


def _in_jax(function: Function, x: Any, gradient: Function | None) -> Any:
    import jax

    if gradient is None:
        return _called_back(jax, function, x)

    def energy(x: Any) -> Any:
        return _called_back(jax, lambda x: function(x)[..., None], x, width=1)[..., 0]

    def with_tangent(primals: Any, tangents: Any) -> Any:
        return energy(*primals), (_called_back(jax, gradient, *primals) * tangents[0]).sum(-1)

    differentiable = jax.custom_jvp(energy)
    differentiable.defjvp(with_tangent)
    return differentiable(x)


def _called_back(jax: Any, function: Function, x: Any, width: int | None = None) -> Any:
    dtype = np.dtype(x.dtype)

    def on_host(raw: Any) -> Array:
        values = function(from_bytes(raw, dtype))
        return np.ascontiguousarray(values, dtype)[..., None].view(np.uint8)

    answer = jax.ShapeDtypeStruct((*x.shape[:-1], width or x.shape[-1], dtype.itemsize), np.uint8)
    returned = jax.pure_callback(on_host, answer, as_bytes(jax, x), vmap_method="broadcast_all")
    return jax.lax.bitcast_convert_type(returned, dtype)


def as_bytes(jax: Any, x: Any) -> Any:
    """For a callback, which rounds float64 to float32 whenever it runs in a thread of its own."""
    return jax.lax.bitcast_convert_type(jax.lax.stop_gradient(x), np.uint8)


def from_bytes(raw: Any, dtype: Any) -> Array:
    """What `as_bytes` was given, in float64."""
    return np.asarray(np.array(raw, order="C").view(dtype)[..., 0], dtype=float)
