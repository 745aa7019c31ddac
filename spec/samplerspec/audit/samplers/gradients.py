"""Hand-written gradients against finite differences of their energies."""

import inspect
import re
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from samplerspec.arrays import Array
from samplerspec.audit.document import Finding
from samplerspec.audit.samplers import names, scripts
from samplerspec.audit.samplers.hooks import Hook
from samplerspec.audit.samplers.routine import Bench, Definition, globals_of, settings
from samplerspec.audit.samplers.values import numeric, same, scalar
from samplerspec.audit.samplers.watch import Call, by_slot, invoke
from samplerspec.evidence.seeds import generator

_DERIVATIVE = re.compile(
    r"grad(ient)?e?|score|forces?|deriv\w*|nabla|prime|kraft|fuerza|\bd ?[xyqr]$"
    r"|^d(?= |[uvehf]\b|[uve]d|log|pot)|\b(of|de|fn|func\w*|compute|calc\w*|get)\b"
)
_GENERIC = re.compile(
    r"(neg\w*|minus)?(log|ln)?(u|v|e|h|p|pi|f|energ\w*|énergie|poten\w*|hamiltonian"
    r"|prob\w*|dens\w*|pdf|target|cible|post\w*)*"
)
_POINTS = 8


@dataclass(frozen=True)
class Function:
    definition: Definition
    function: Callable[..., Any]
    given: dict[str, Any]  # the arguments of a watched call, by name

    @property
    def stem(self) -> str:
        """What is left of its name without the words for a derivative."""
        return _DERIVATIVE.sub("", names.words(self.definition.name)).replace(" ", "")

    def of(self, slots: tuple[str, ...], shared: Mapping[str, Any]) -> Hook:
        arguments = by_slot((), {**self.given, **shared})
        return Hook(
            Call(self.function.__code__, self.definition.name, self.function, arguments, ()), slots
        )


def described(bench: Bench, function: Any, call: Call | None) -> Function | None:
    definition = bench.definition(getattr(function, "__code__", None))
    if definition is None:
        return None
    signature = inspect.signature(function)
    bound = invoke(signature.bind_partial, call.arguments if call else {})
    bound.apply_defaults()
    return Function(definition, function, dict(bound.arguments))


@dataclass(frozen=True)
class Comparison:
    points: Array
    written: Array  # the author's gradient, along a few directions at each point
    measured: Array

    @property
    def factor(self) -> float:
        return float(np.sum(self.written * self.measured) / np.sum(self.measured**2))

    def misses(self, factor: float) -> Array:
        scale = np.abs(self.written).max(axis=1) + np.abs(factor * self.measured).max(axis=1)
        return np.asarray(
            np.abs(self.written - factor * self.measured).max(axis=1)
            / (scale + 1e-3 * scale.mean())
        )

    def fits(self, factor: float) -> bool:
        return bool(np.mean(self.misses(factor) > 0.005) < 0.3)


def _compare(energy: Callable[[Array], float], gradient: Hook) -> Comparison | None:
    start, rng = gradient.start, generator("gradient")
    directions = np.eye(start.size) if start.size <= 6 else rng.standard_normal((4, start.size))
    rows = []
    for attempt in range(4 * _POINTS):
        size = np.abs(start).mean() or 1.0
        x = start.ravel() + size * 0.6 ** (attempt // _POINTS * 2 + 1) * rng.standard_normal(
            start.size
        )
        try:
            coarse, fine = (
                np.array([energy(x + h * d) - energy(x - h * d) for d in directions]) / (2 * h)
                for h in (1e-4 * size, 1e-5 * size)
            )
            written = directions @ gradient(x).ravel()
        except (ArithmeticError, ValueError):
            continue
        if (
            np.isfinite([written, fine]).all()
            and fine.any()
            and np.allclose(coarse, fine, rtol=1e-3, atol=1e-5 * np.abs(fine).max())
        ):
            rows.append((x, written, fine))
        if len(rows) == _POINTS:
            return Comparison(*map(np.array, zip(*rows, strict=True)))
    return None


def _comparisons(energy: Function, gradient: Function) -> Iterator[Comparison]:
    """By every argument that might be the position, and of the energy's logarithm too."""
    own, others = list(gradient.given), list(inspect.signature(energy.function).parameters)
    alias = (
        dict(zip(own, others, strict=False)) if not set(own) & set(others) or len(own) == 1 else {}
    )
    alias = {name: name if name in others else alias.get(name, "") for name in own}
    if own and others and not alias[own[0]] and others[0] not in own:
        alias[own[0]] = others[0]
    shared = {alias[name]: value for name, value in gradient.given.items() if alias[name]}
    shared |= {
        name: 0 * np.asarray(gradient.given[own[0]], dtype=float)
        for name in others
        if name not in shared | energy.given and names.MOMENTUM(name)
    }
    numbers = [name for name in own if alias[name] and numeric(gradient.given[name]) is not None]
    scalars = tuple(name for name in numbers if scalar(gradient.given[name]) is not None)
    for slots in [
        *((name,) for name in numbers),
        *(scalars[:n] for n in (2, 3) if scalars[n - 1 :]),
    ]:
        g, f = gradient.of(slots, {}), energy.of(tuple(alias[name] for name in slots), shared)
        try:
            value = f(g.start)
            if (
                g(g.start).size != g.start.size
                or not same(g(g.start), g(g.start))
                or not same(value, f(g.start))
            ):
                continue
            forms: list[Any] = [np.positive, np.log] if (value > 0).all() else [np.positive]
            if (
                names.OF_LOG_DENSITY(gradient.definition.name)
                and not names.LOG_DENSITY(energy.definition.name)
                and names.DENSITY(energy.definition.name)
            ):
                forms.reverse()
            for form in forms:
                if found := _compare(lambda x: float(form(f(x)).sum()), g):  # noqa: B023
                    yield found
        except Exception:
            continue  # the two do not take the same arguments


def _energies(
    bench: Bench, gradient: Function, calls: Mapping[Hashable, Call]
) -> Iterator[Function]:
    """The functions that may be its energy. One that is named otherwise is never called on spec."""
    owner = getattr(gradient.function, "__self__", None)
    methods = [getattr(owner, name) for name in vars(type(owner))] if owner else []
    every = [*(call.function for call in calls.values()), *bench.names.values(), *methods]
    functions = {f.__code__: f for f in every if inspect.isfunction(f) or inspect.ismethod(f)}
    for code, function in functions.items():
        if found := described(bench, function, calls.get(code)):
            name, hints = found.definition.name, (names.ENERGY, names.LOG_DENSITY, names.DENSITY)
            likely = found.stem == gradient.stem or any(hint(name) for hint in hints)
            if likely and not names.GRADIENT(name) and not scripts.draws(found.definition.node):
                yield found


def judge_gradient(
    bench: Bench, call: Call, calls: Mapping[Hashable, Call], together: set[Any]
) -> Finding | None:
    """`together` holds the code of the functions that were called in the same statement."""
    gradient = described(bench, call.function, call)
    if gradient is None:
        return None
    says, suspects = gradient.definition.says, []
    for energy in _energies(bench, gradient, calls):
        comparisons = list(_comparisons(energy, gradient))
        for comparison in comparisons:
            factor = comparison.factor
            if comparison.fits(np.sign(factor)) or (
                comparison.fits(factor) and _explained(bench, gradient, energy, factor)
            ):
                return says(
                    "note",
                    "gradient.passed",
                    f"agrees with finite differences of {energy.definition.name}",
                )
        if comparisons and _is_pair(bench, gradient, energy, together):
            suspects.append((energy.stem != gradient.stem, energy.definition.name, comparisons[0]))
    if not suspects:
        return None
    _, name, comparison = min(suspects, key=lambda suspect: suspect[0])
    sign = np.sign(comparison.factor) or 1.0
    # The worst miss may lie outside the domain, at a negative distance say, so quote a central one.
    misses, points = comparison.misses(sign), comparison.points
    distances = np.abs(points - np.median(points, axis=0)).sum(axis=1)
    k = int(np.argmin(np.where(misses >= np.median(misses), distances, np.inf)))
    point, written, measured = (
        ", ".join(f"{v:.4g}" for v in row[:6])
        for row in (comparison.points[k], comparison.written[k], sign * comparison.measured[k])
    )
    where = f"at ({point})" if comparison.points.shape[1] <= 6 else "along four random directions"
    values = f"it gives ({written}), but finite differences give ({measured})"
    message = f"is not the gradient of {name}: {where} {values}"
    altered = re.search(
        r"clip|minimum|maximum|approx|\bmin\(|\bmax\(|\bnorm\(g", gradient.definition.source
    )
    return says("warning" if altered else "error", "gradient.mismatch", message)


def _is_pair(bench: Bench, gradient: Function, energy: Function, together: set[Any]) -> bool:
    """Whether the document means the one to be the gradient of the other."""
    code, other = gradient.function.__code__, energy.function.__code__
    defined = [d.name for d in bench.definitions.values()]
    unique = defined.count(gradient.definition.name) == defined.count(energy.definition.name) == 1
    near = code.co_filename == other.co_filename or other in together
    if energy.definition.name in globals_of(code) and gradient.stem != energy.stem:
        return False
    extra = set(list(gradient.given)[1:]) - set(other.co_varnames) - globals_of(other)
    generic = bool(
        _GENERIC.fullmatch(gradient.stem) and _GENERIC.fullmatch(energy.stem) and energy.stem
    )
    if gradient.stem == energy.stem:
        return (
            (near or unique)
            and not extra
            and (generic or "grad" in gradient.definition.name.lower())
        )
    own_words = [
        w for w in names.words(energy.definition.name).split() if not _GENERIC.fullmatch(w)
    ]
    tagged = bool(own_words) and "".join(own_words) == gradient.stem  # as lj_force, lj_potential
    # A parameter that the energy lacks, such as a noise level, makes it another function.
    extra |= settings({n: bench.names.get(n) for n in globals_of(code) - globals_of(other)}).keys()
    extra = {name for name in extra if not (names.TEMPERATURE(name) or names.MASS(name))}
    return near and not extra and (generic or tagged)


def _explained(bench: Bench, gradient: Function, energy: Function, factor: float) -> bool:
    """A constant factor may be a temperature, a mass or a mean, if the names leave room for one."""
    read = globals_of(gradient.function.__code__) | globals_of(energy.function.__code__)
    known = {**{name: bench.names.get(name) for name in read}, **energy.given, **gradient.given}
    constants = [
        v
        for n, v in known.items()
        if (names.TEMPERATURE(n) or names.MASS(n) or names.FRICTION(n)) and scalar(v)
    ]
    constants += [
        len(a) for v in known.values() if (a := numeric(v)) is not None and a.ndim and len(a) > 4
    ]
    if names.FORCE(gradient.definition.name) and energy.function.__code__.co_argcount > 1:
        sizes = list(settings(known).values())  # a pendulum's force may be a torque over m l²
        constants += [a * b**2 for a in (1, *sizes) for b in sizes] + sizes
    return any(
        np.isclose(abs(factor), abs(c) ** way, rtol=1e-3) for c in constants for way in (1.0, -1.0)
    )
