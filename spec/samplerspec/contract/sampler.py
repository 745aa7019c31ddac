"""The decorator that turns a function into a sampler that the suite can check."""

import inspect
from collections.abc import Callable
from functools import update_wrapper
from typing import Any

from samplerspec.contract.kinds import KINDS, Kind
from samplerspec.contract.traits import Traits, read_traits
from samplerspec.errors import UsageError


class Sampler:
    """An adapter with its kind and traits. Calling it calls the function."""

    def __init__(self, function: Callable[..., Any], kind: Kind, traits: Traits) -> None:
        update_wrapper(self, function, updated=())
        self.function, self.kind, self.traits = function, kind, traits
        self.name: str = traits.name or str(getattr(function, "__name__", "sampler"))
        self.parameters = _named_parameters(self.name, function, kind)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<{self.kind.name} sampler {self.name}>"

    @property
    def untested(self) -> tuple[str, ...]:
        """The kind's optional parameters that the adapter does not name."""
        return tuple(name for name in self.kind.optional if name not in self.parameters)


def sampler(kind: str, **traits: Any) -> Callable[[Callable[..., Any]], Sampler]:
    """Declare a function as an adapter of `kind`, with the traits that it promises."""
    if not isinstance(kind, str) or kind not in KINDS:
        raise UsageError(
            f"unknown kind {kind!r}; write @samplerspec.sampler(KIND) "
            f"with one of {', '.join(KINDS)}"
        )
    declared = read_traits(KINDS[kind], traits)
    return lambda function: Sampler(function, KINDS[kind], declared)


def _named_parameters(name: str, function: Callable[..., Any], kind: Kind) -> tuple[str, ...]:
    known = (*kind.required, *kind.optional)
    mend = f"the kind {kind.name!r} has the signature {kind.signature}"
    parameters = list(inspect.signature(function).parameters.values())
    leading = 1 + len(kind.states)
    positional = [
        p for p in parameters[:leading] if p.kind <= p.POSITIONAL_OR_KEYWORD and p.name not in known
    ]
    if len(positional) < leading:
        raise UsageError(f"{name} should take {leading} positional argument(s) first; {mend}")
    keywords = {
        p.name: p for p in parameters[leading:] if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    }
    for p in keywords.values():
        if p.name not in known and p.default is p.empty:
            raise UsageError(f"{name} requires the unknown parameter {p.name!r}; {mend}")
    missing = [required for required in kind.required if required not in keywords]
    if missing and parameters[-1].kind != inspect.Parameter.VAR_KEYWORD:
        raise UsageError(f"{name} does not take {', '.join(missing)}; {mend}")
    return (*kind.required, *(optional for optional in kind.optional if optional in keywords))
