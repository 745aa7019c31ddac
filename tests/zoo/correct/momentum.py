"""Heavy ball, in the forms that libraries give it."""

import numpy as np

from samplerspec import sampler


@sampler("momentum")
def gradient_buffer(target, x, *, steps, step_size, momentum):
    """As torch's SGD: the buffer sums gradients, and the step size comes last."""
    buffer = 0.0
    for _ in range(steps):
        buffer = momentum * buffer + target.grad(x)
        x -= step_size * buffer
    return x


@sampler("momentum", batched=False)
def two_point_recursion(target, x, *, steps, step_size, momentum):
    last = x
    for _ in range(steps):
        last, x = x, x - step_size * target.grad(x) + momentum * (x - last)
    return x


@sampler("momentum", dtype="float32")
def single_precision_heavy_ball(target, x, *, steps, step_size, momentum):
    return gradient_buffer(
        target, np.float32(x), steps=steps, step_size=step_size, momentum=momentum
    )
