"""PyTorch: gradient descent with momentum."""

from typing import Any

import torch

from samplerspec import sampler
from samplerspec.adapters.torch_glue import on_tensors


@sampler("momentum")
@on_tensors
def torch_sgd(target: Any, x: Any, *, steps: int, step_size: float, momentum: float) -> Any:
    optimizer = torch.optim.SGD([x], lr=step_size, momentum=momentum)
    for _ in range(steps):
        x.grad = target.grad(x)
        optimizer.step()
    return x
