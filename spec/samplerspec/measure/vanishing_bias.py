"""The long-run law of a dynamics in the limit of small steps."""

from collections.abc import Iterator
from itertools import islice, pairwise
from math import erf

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget, ByCost
from samplerspec.checks.profiles import INSIDE_CAP, PROFILES
from samplerspec.checks.trial import Experiment, Trial
from samplerspec.errors import Undecided
from samplerspec.evidence.ledger import Ledger, Stream
from samplerspec.evidence.observations import Observation, mean
from samplerspec.evidence.tally import FALSE_ALARM
from samplerspec.measure.normality import CORE
from samplerspec.measure.relaxation import (
    FORGOTTEN,
    MOST_STEPS,
    Course,
    first_run,
    forgetting,
    pilot_chains,
    probe,
    refinements,
)
from samplerspec.targets.target import Target

ALLOWED = 0.35  # of the tolerance, for the bias that the finest step still has
STEP_SIZES = 4
LONGER = 3  # times the run, in which an error must stay before it counts as the long-run law's
VISIBLE = 0.08  # a relative error in the variance, which a few thousand draws tell from none
SLOW = (
    "it forgets its start too slowly to tell, at any step that resolves the target; "
    "precondition it, or let each of the adapter's steps take several of its own"
)
_UNSETTLED = (
    "its error neither vanishes nor stays, over the step sizes that could be afforded; "
    "declare warmup if a hidden state settles slowly, and --profile quick asks for less"
)
_WORTH_BOUNDING = 0.55  # of the margin: a larger bias is cheaper to shrink than to bound
_SHRINKS = 3  # the least factor on a bias of first order from one run to the next, four times finer
_STRETCH = 1.3  # in the length of the runs, after each pair that did not pass
_FIRST_BATCH = ByCost(8192, 1024)  # numbers
_DRAWS = 600  # over the margin squared: twice what decides a bias half way to the margin
_WORK = ByCost(2e9, 1e8)  # numbers times steps for one experiment, at the default profile
_LARGER_STEPS = 6  # doublings, in which a step's bias should come into view
_ERRORS = 6  # standard errors, beyond which a pilot has seen a bias
_CALL = ByCost(1, 32)  # the numbers that cost as much as a step does, however few it has

_VARIANCE, _MEAN = "the relative variance", "the mean score"
_IN_CORE, _NEIGHBOURS = "the share in the core", "the error in the neighbour correlation"
_EXPECTED = {_VARIANCE: 1.0, _MEAN: 0.0, _IN_CORE: erf(CORE / 2**0.5), _NEIGHBOURS: 0.0}


def expect_vanishing_bias(
    trial: Trial, target: Target, tolerance: float | None = None, pooled: bool = False
) -> None:
    """The long-run law must tend to the target's as the step shrinks.

    Step sizes are found for the target's own scale, and only each coordinate's scores need be
    standard normal. A pass bounds the variance and the mean of each coordinate to `tolerance`, by
    default just inside the cap. If `pooled` it bounds their average, and one alone can only fail.
    """
    if trial.failed:
        return
    margin = FORGOTTEN * (tolerance or INSIDE_CAP * trial.cap)
    advice = SLOW
    for tries, (coarse, fine) in enumerate(_pairs(trial, target, STEP_SIZES)):
        advice = _UNSETTLED
        if trial.shortcut(_limit(trial, coarse, fine, margin, pooled)):
            trial.notes.append(_steps(coarse, fine))
            return
        if not tries:  # at the first step, a bias need not have begun to shrink
            continue
        # Kept only if it fails, since one step size alone bounds no limit.
        sketch, runs = Ledger(FALSE_ALARM / STEP_SIZES), (coarse, fine.longer(LONGER))
        sketch.converge(_errors(trial, run, margin, pooled) for run in runs)
        if sketch.verdict == "fail":
            trial.ledger.tallies |= sketch.tallies
            trial.notes.append(f"the error stays {_steps(coarse, fine)}")
            return
    raise Undecided(advice)


def bias_vanishes(trial: Trial, target: Target, tolerance: float) -> bool:
    """Whether the same soon passes. For a diagnosis, which need not wait to prove a failure."""
    margin = FORGOTTEN * tolerance

    def try_pairs() -> None:
        for coarse, fine in _pairs(trial, target, STEP_SIZES - 1):
            if trial.shortcut(_limit(trial, coarse, fine, margin, pooled=True)):
                return

    return trial.holds(try_pairs)


def visibly_biased(trial: Trial, run: Course) -> tuple[Course, float] | None:
    """The run at the first doubled step whose error in the variance is plain, and that error."""
    chains = 16 * pilot_chains(trial, run.target.dim)
    for doublings in range(_LARGER_STEPS):
        start = Course(run.target, run.step_size * 2**doublings, trial.steps(4))
        larger, ran_away = forgetting(trial, start, run.longer(2).steps)
        if ran_away:
            return start, np.inf
        if larger is not None:
            error = float(np.mean(larger.longer(2).scores(trial, chains)[1] ** 2) - 1)
            if abs(error) > max(VISIBLE, _ERRORS * (2 / chains / run.target.dim) ** 0.5):
                return larger, error
    return None


def _steps(coarse: Course, fine: Course) -> str:
    return f"from a step of {coarse.step_size:.2g} to one of {fine.step_size:.2g}"


def _pairs(trial: Trial, target: Target, step_sizes: int) -> Iterator[tuple[Course, Course]]:
    """Runs at neighbouring steps. Later ones last longer, for a hidden state to settle."""
    first = first_run(trial, probe(trial, target))
    if first is not None:
        runs = refinements(trial, first, 4 * max(MOST_STEPS, first.steps))
        for tries, (coarse, fine) in enumerate(pairwise(islice(runs, step_sizes))):
            yield coarse.longer(_STRETCH**tries), fine.longer(_STRETCH**tries)


def _limit(trial: Trial, coarse: Course, fine: Course, margin: float, pooled: bool) -> Stream:
    """If the bias is of first order or higher, the limit lies between the two that are bounded."""
    order = min(trial.traits.order or 1, 1)
    beyond = 1 / (_SHRINKS**order - 1)

    def experiment(chains: int) -> Iterator[Observation]:
        rough, close = (_moments(*run.scores(trial, chains)) for run in (coarse, fine))
        limit = {name: close[name] + beyond * (close[name] - rough[name]) for name in close}
        where = f"on the {fine.target.name}"
        for moments, said in (close, where), (limit, f"{where}, extrapolated to a step of zero"):
            yield from _observations(moments, said, margin, pooled, _WORTH_BOUNDING)

    return _batches(trial, experiment, fine, margin, pooled)


def _errors(trial: Trial, run: Course, margin: float, pooled: bool) -> Stream:
    def experiment(chains: int) -> Iterator[Observation]:
        moments = _moments(*run.scores(trial, chains))
        yield from _observations(moments, f"on the {run.target.name}", margin, pooled)

    return _batches(trial, experiment, run, margin, pooled)


def _batches(
    trial: Trial, experiment: Experiment, run: Course, margin: float, pooled: bool
) -> Stream:
    dim = run.target.dim
    first = max(_FIRST_BATCH.value(trial.cost) // dim, pilot_chains(trial, dim))
    depth = max(PROFILES["default"] / PROFILES[trial.profile], 1) ** 2
    affordable = depth * _WORK.value(trial.cost) / run.steps / max(dim, _CALL.value(trial.cost))
    needed = _DRAWS / margin**2 / (dim if pooled else 1)
    budget = Budget(first, min(max(needed, 4 * first), affordable))
    return trial.repeat(experiment, dim, budget, run.as_refusal)


def _moments(before: Array, after: Array) -> dict[str, Array]:
    """Values for each chain and coordinate, whose means are those of `_EXPECTED`."""
    moments = {_VARIANCE: after**2, _MEAN: after, _IN_CORE: 1.0 * (abs(after) < CORE)}
    if after.shape[1] > 1:  # the starts stand in for a correlation that is not known
        products = [z * np.roll(z, -1, axis=1) for z in (before, after)]
        moments[_NEIGHBOURS] = products[1] - products[0]
    return moments


def _observations(
    moments: dict[str, Array], where: str, margin: float, pooled: bool, allowed: float = ALLOWED
) -> Iterator[Observation]:
    for name, values in moments.items():
        parts = {f"{name} {where}": (values.mean(axis=1), True)}
        for i, column in enumerate(values.T):
            parts[f"{name} of coordinate {i} {where}"] = column, not pooled
        for key, (column, bounded) in parts.items():
            seen = mean(key, column, _EXPECTED[name], margin, allowed * margin)
            if name == _VARIANCE:
                seen = seen.bounding(1 / FORGOTTEN)
            yield seen.optional(not bounded or name not in (_VARIANCE, _MEAN))
