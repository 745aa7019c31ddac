"""PyTorch's normals and uniforms, put on the tape through its public function mode.

This is imported only once an adapter has imported torch.
"""

from collections.abc import Callable
from typing import Any

import torch

from samplerspec.measure.steering.tape import IN_FORCE, Law

# Each function's law, the place of its first parameter, and the names of its parameters.
_DRAWS: dict[Any, tuple[Law, int, tuple[str, ...]]] = {
    torch.randn: ("normals", 0, ()),
    torch.randn_like: ("normals", 0, ()),
    torch.normal: ("normals", 0, ("mean", "std")),
    torch.Tensor.normal_: ("normals", 1, ("mean", "std")),
    torch.rand: ("uniforms", 0, ()),
    torch.rand_like: ("uniforms", 0, ()),
    torch.Tensor.uniform_: ("uniforms", 1, ("from", "to")),
}


class TapedTorch(torch.overrides.TorchFunctionMode):  # type: ignore[misc,unused-ignore]
    """While it is entered, torch's draws go by the tape in force."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs, tape = kwargs or {}, IN_FORCE.get()
        if tape is None or func not in _DRAWS:
            return func(*args, **kwargs)
        law, place, names = _DRAWS[func]
        named = dict(zip(names, args[place:], strict=False)) | kwargs
        shift = named.get("mean", named.get("from", 0.0))
        scale = named["to"] - shift if "to" in named else named.get("std", 1.0)
        generator = kwargs.get("generator") or torch.default_generator
        real = tape.watch(
            lambda: func(*args, **kwargs), lambda: generator.get_state().numpy().tobytes()
        )
        with torch.no_grad():
            standard = ((real.double() - shift) / scale).nan_to_num()  # a scale may be 0
            given = tape.swap(law, standard.cpu().numpy())
            if given is not None:
                real.copy_(shift + scale * torch.as_tensor(given, device=real.device))
        return real
