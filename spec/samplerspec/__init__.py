"""The conformance suite for physics-based samplers.

Names load on first use, because the pytest plugin imports this package into every pytest run.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from samplerspec.api import check, parametrize_with_checks
    from samplerspec.contract.draws import Draws
    from samplerspec.contract.sampler import Sampler, sampler
    from samplerspec.errors import UsageError
    from samplerspec.targets.bayesian import Model
    from samplerspec.targets.density import Density

__all__ = [
    "Density",
    "Draws",
    "Model",
    "Sampler",
    "UsageError",
    "check",
    "parametrize_with_checks",
    "sampler",
]

_HOMES = {
    "Density": "targets.density",
    "Draws": "contract.draws",
    "Model": "targets.bayesian",
    "Sampler": "contract.sampler",
    "UsageError": "errors",
    "check": "api",
    "parametrize_with_checks": "api",
    "sampler": "contract.sampler",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
