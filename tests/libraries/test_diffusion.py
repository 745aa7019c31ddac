"""A diffusion sampler's steps are read through JAX's transformations and torch's autograd."""

import numpy as np
import pytest

import samplerspec
from libraries import ignore_their_warnings, require

pytestmark = ignore_their_warnings


def scheme_of(function, **traits):
    subject = samplerspec.sampler("diffusion", max_steps=4, **traits)(function)
    (result,) = samplerspec.check(subject, select="diffusion.scheme").results
    return result


@pytest.mark.parametrize(("gain", "verdict"), [(1.0, "pass"), (1.01, "fail")])
def test_a_jitted_scan_is_read(gain, verdict):
    jax = pytest.importorskip("jax")

    @jax.jit(static_argnames=("model", "steps"))
    def flow(model, z, *, steps):
        def step(x, t):
            return x - gain * model.predict("flow", x, 1 - t, t) / steps, None

        return jax.lax.scan(step, z, np.arange(steps, 0, -1) / steps)[0]

    assert scheme_of(flow, scheme="euler").verdict == verdict


@pytest.mark.parametrize(("gain", "verdict"), [(1.0, "pass"), (1.03, "fail")])
def test_a_vectorized_loop_is_read(gain, verdict):
    jax = pytest.importorskip("jax")
    from samplerspec.adapters.jax_glue import vectorized

    @vectorized
    def ancestral(model, z, *, steps, seed):
        def step(index, x):
            now, then = 80 * 1e-4 ** (index / steps), 80 * 1e-4 ** ((index + 1) / steps)
            clean, kept = model.predict("sample", x, 1.0, now), (then / now) ** 2
            kick = jax.random.normal(jax.random.fold_in(seed, index), x.shape)
            return clean + kept * (x - clean) + gain * then * (1 - kept) ** 0.5 * kick

        return jax.lax.fori_loop(0, steps, step, 80 * z)

    assert scheme_of(ancestral, scheme="euler-ancestral").verdict == verdict


@pytest.mark.parametrize(("mapped", "verdict"), [(False, "pass"), (True, "skip")])
def test_torch_is_read_unless_its_tensors_hide_their_values(mapped, verdict):
    torch = pytest.importorskip("torch")

    def flow(model, z, *, steps):
        def run(x):
            for t in torch.arange(steps, 0, -1) / steps:
                x = x - model.predict("flow", x, 1 - t, t) / steps
            return x

        x = torch.tensor(z, dtype=torch.float32, requires_grad=True)
        return torch.func.vmap(run)(x) if mapped else run(x)

    assert scheme_of(flow, scheme="euler").verdict == verdict


def test_the_stride_fault_of_diffusers_shows_at_thirty_steps():
    trailing = require("diffusers")["diffusers_ddim_trailing"]
    (result,) = samplerspec.check(trailing, select="diffusion.scheme").results
    assert (result.verdict, result.cause) == ("fail", "level-mismatch")
    assert "a run of 30," in result.message
