"""Whether a user's energy, gradient and draws describe one law. If not, no sampler is to blame."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.errors import TargetError
from samplerspec.evidence.ledger import Ledger
from samplerspec.evidence.observations import mean
from samplerspec.targets.density import Density

_NUDGE = 1e-2  # of a width: large enough for an energy in single precision
_CLOSE = 1e-3  # the relative error in a gradient that is let pass
_DOUBT = 10  # times the change between two nudges, which bounds the finer one's error amply
_FEW = 3  # points at which a gradient may be off, since it may have a kink there
_GRADIENT_NUMBERS = 2**14
_CHAINS, _NUMBERS = 2**15, 2**19  # in a batch of the suite's own exact sampler
_BRIEF, _THOROUGH = 4, 32  # its steps: before a sampler is judged, and before one is blamed
_SURE = 25  # over an error, and squared: the chains in which the draws would show it as their own
_MOST_BATCHES = 32


def judge_on_own_targets(trial: Trial, judge: Callable[[Density], None]) -> None:
    """Vet each of the sampler's own targets, and `judge` it there, as far as it takes them."""
    for target in trial.traits.targets:
        if trial.dim(target.dim) != target.dim:
            trial.refusals.append(f"the {target.name}")
            trial.notes.append(f"the adapter does not take the {target.dim}-d {target.name}")
            continue
        with _naming(target):
            _vet(target)
            judge(target)
            if trial.failed:
                _require_kept(target, _THOROUGH, (_SURE / trial.ledger.error) ** 2)
                return


@contextmanager
def _naming(target: Density) -> Iterator[None]:
    try:
        yield
    except TargetError as error:
        raise TargetError(
            f"the target {target.name} is at fault, not the sampler: {error}"
        ) from error


@cache
def _vet(target: Density) -> None:
    x = target.pilot
    if not np.isfinite(x).all():
        raise TargetError("its draw returns NaN or infinity")
    first, again = (target.draw(np.random.default_rng(2), 4) for _ in range(2))
    if not np.array_equal(first, again):
        raise TargetError(
            "its draw does not take its randomness from the generator that it is given"
        )
    if not np.isfinite(target.energy(x)).all():
        raise TargetError("its energy is not finite at some of its own draws")
    if not np.allclose(target.energy(x[:2]), target.energy(x)[:2], rtol=_CLOSE, atol=_CLOSE):
        raise TargetError("its energy at one point depends on the other points of the batch")
    if not (continuous := target.features.coordinates.continuous).all():
        raise TargetError(f"its draws repeat themselves in coordinate {np.argmin(continuous)}")
    if target.has_grad:
        _require_gradient(target, x[: _GRADIENT_NUMBERS // target.dim])
    _require_kept(target, _BRIEF, chains=1)


def _require_gradient(target: Density, x: Array) -> None:
    given = target.grad(x)
    coarse, fine = (target.differences(x, nudge) for nudge in (_NUDGE, _NUDGE / 3))
    change, size = abs(coarse - fine), abs(fine)
    doubt = _DOUBT * (change + np.nanmedian(change, axis=0))
    allowed = doubt + _CLOSE * (size + np.nanmedian(size, axis=0))
    wrong = np.isfinite(allowed) & ~(abs(given - fine) <= allowed)  # near a wall nothing is known
    if (off := np.flatnonzero(wrong.sum(axis=0) > _FEW)).size:
        at = np.argmax(wrong[:, off[0]]), off[0]
        others = f", and so it does in {off.size - 1} more" if off.size > 1 else ""
        raise TargetError(
            f"its grad disagrees with its energy in coordinate {off[0]}{others}: at one draw it is "
            f"{given[at]:.4g}, where the energy's slope is {fine[at]:.4g}"
        )


def _require_kept(target: Density, steps: int, chains: float) -> None:
    """Metropolis keeps exp(−U), so under it no quantity of exact draws may drift."""
    if not target.has_draw:
        return
    rng, ledger = np.random.default_rng(steps), Ledger()
    size = min(_CHAINS, _NUMBERS // target.dim)
    for _ in range(int(min(np.nan_to_num(chains) // size + 1, _MOST_BATCHES))):
        start = target.draw(rng, size)
        before, after = map(target.features, (start, _metropolis(target, start, steps, rng)))
        for moment, drifts in ("mean", after - before), ("spread", after**2 - before**2):
            for name, column in zip(target.features.names, drifts.T, strict=True):
                (tally,) = ledger.record([mean(f"{moment} of {name}", column, 0.0, tolerance=0.0)])
                if tally.verdict == "fail":
                    change = "grows" if tally.estimate > 0 else "falls"
                    raise TargetError(
                        "its draw disagrees with its energy: once an exact sampler moves the "
                        f"draws, the {moment} of {name} {change}"
                    )


def _metropolis(target: Density, x: Array, steps: int, rng: np.random.Generator) -> Array:
    """A move is a share of the difference of two other draws, in some of the coordinates.

    That is symmetric, has the target's own scales, and in full it leads from one mode to another.
    """
    others, energy = target.draw(rng, len(x)), target.energy(x)
    for _ in range(steps):
        shares = np.minimum(2 * target.dim ** -rng.random((len(x), 1)) * rng.random((len(x), 1)), 1)
        moved = rng.random(x.shape) < rng.choice([1 / target.dim, 1.0], (len(x), 1))
        y = x + moved * shares * (others[rng.permutation(len(x))] - others[rng.permutation(len(x))])
        proposed = target.energy(y)
        accepted = proposed - energy < rng.exponential(size=len(x))
        x, energy = np.where(accepted[:, None], y, x), np.where(accepted, proposed, energy)
    return x
