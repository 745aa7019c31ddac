"""What a diffusion sampler generates at a finite step count, and in the limit of many."""

from collections.abc import Iterator, Sequence

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget
from samplerspec.checks.trial import Trial
from samplerspec.checks.wording import percent
from samplerspec.errors import Undecided
from samplerspec.evidence.ledger import Stream
from samplerspec.evidence.observations import Observation, equal, mean, reported
from samplerspec.measure.denoising.recognition import Unrecognised, recognise
from samplerspec.measure.denoising.recording import Unrecorded
from samplerspec.measure.denoising.replay import LAST_LEVEL
from samplerspec.measure.denoising.rules import inside, probe
from samplerspec.measure.denoising.schedule import CUT_TOP, stall
from samplerspec.measure.denoising.step_error import step_error
from samplerspec.targets.models import Model

_PILOT = 4096  # numbers, which give a variance to 2%
WIDTHS = 4  # inside a declared range: clipping there takes 0.01% of the variance
CONSTANTS = 40, 250  # of a correct sampler's error over 1/steps: the usual most, and the very most
FEWEST_STEPS = 50  # below this, a quarter of the steps is too coarse to extrapolate from
_LARGEST_CHANGE = 2.0  # in the log variance between the two counts; likewise
# What extrapolation leaves of a correct sampler's error: a part for rounded schedules and for
# second order, and a share of the change. Euler on evenly spaced levels leaves 3% of its change.
RESIDUE, RESIDUAL_SHARE = 0.012, 0.05
_LEAST_MARGIN = 0.015  # beyond the allowance; a narrower one takes too many draws


def noise(trial: Trial, model: Model, chains: int | None = None) -> Array:
    """Starts for that many chains, or else for a pilot run."""
    return trial.rng.standard_normal((chains or max(_PILOT // model.dim, 1), model.dim))


def _scores(trial: Trial, model: Model, z: Array, steps: int) -> Array:
    return model.scores(trial.run(model, z, steps=steps))


def _shift(model: Model, snr: float) -> float:
    """The error in the mean normal score, from a start that lacks the signal of its level."""
    return 1.1 * snr * abs(model.mean)


def _stretch(model: Model, snr: float, last_level: float = LAST_LEVEL) -> float:
    """The error in the variance from that start, taken for data of width 0 or 1, and at the end."""
    missing = max(model.variance, abs(1 - model.variance))
    return 1.1 * snr**2 * missing + (last_level / min(model.sds)) ** 2


def _last_level(trial: Trial, model: Model) -> float:
    """What to allow for. Data that must fit a range are narrow, so there it pays to look."""
    if trial.traits.data_range is None:
        return LAST_LEVEL
    try:
        return min(LAST_LEVEL, probe(trial, model, trial.traits.max_steps).levels[-1].noise)
    except Unrecorded:
        return LAST_LEVEL


def expect_data(
    trial: Trial, models: Sequence[Model], counts: Sequence[int], margin: float, cap: float
) -> None:
    """Screen these step counts and bound the limit, or else show that a rule leads there."""
    models = [model.inside(trial.traits.data_range, WIDTHS) for model in models]
    # Over few steps a correct rule of second order can be further off than the screen allows.
    if counts and (trial.traits.max_steps >= FEWEST_STEPS or _doubt(trial, models[0], margin, cap)):
        for model in models:
            screen(trial, model, counts)
    for model in models:
        if not trial.failed:
            _expect_limit(trial, model, margin, cap)


def _expect_limit(trial: Trial, model: Model, margin: float, cap: float) -> None:
    """A straight line through two counts can pass, and so can a rule.

    Only a parabola through three counts can fail, and not against a rule: at 50 steps a correct
    one can be too far from its limit.
    """
    try:
        line, parabola = _limits(trial, model, margin, cap)
    except Undecided as reason:
        if doubt := _doubt(trial, model, margin, cap):
            raise Undecided(f"{reason}; a scheme's rule would do instead, but {doubt}") from None
    else:
        if trial.shortcut(line):
            return
        if _doubt(trial, model, margin, cap):
            trial.settle([parabola])
            return
    _report_the_rule(trial, model)


def _doubt(trial: Trial, model: Model, margin: float, cap: float) -> str | None:
    """Why no rule vouches for the limit. One does if it starts high, and all its steps shrink."""
    found, snr = recognise(trial), trial.traits.start_snr
    if isinstance(found, Unrecognised):
        return str(found)
    if _stretch(model, snr, last_level=0.0) > cap:
        return f"start_snr={snr:g} leaves more than ±{percent(cap)} open"
    lost, place = stall(found.fine, found.coarse, min(model.sds))
    if lost > margin:
        return (
            f"steps that do not shrink as their number grows cost {percent(lost)} of the variance "
            f"of {model.name}, above all {place}"
        )
    return None


def _report_the_rule(trial: Trial, model: Model) -> None:
    if len(model.sds) == 1:
        model, most = inside(trial, model), trial.traits.max_steps
        error = step_error(trial, model, most)
        key = f"the relative variance of {model.name} at {most} steps ({error.how})"
        trial.expect(reported(key, error.variance, 1.0))
    trial.notes.append(f"{recognise(trial)}, so its error is that of its steps")


def screen(trial: Trial, model: Model, counts: Sequence[int]) -> None:
    """Fail an error at one of these step counts that is too large to be the step's own.

    Steps may err so much that this bounds nothing, so it gives no pass.
    """
    most, snr = trial.traits.max_steps, trial.traits.start_snr
    few, z = max(most // 4, 1), noise(trial, model)
    fine, coarse = (abs(np.log(_scores(trial, model, z, n).var())) for n in (most, few))
    # A poor schedule converges slowly, which is no fault. An error that stays is one.
    seen = np.nan_to_num((coarse - fine) / max(1 / few - 1 / most, 1e-9), posinf=0)
    constant = float(np.clip(2 * seen, *CONSTANTS))

    def experiment(steps: int, chains: int) -> Iterator[Observation]:
        scores = _scores(trial, model, noise(trial, model, chains), steps)
        error = min(constant / steps, 5)
        shift = _shift(model, snr if steps == most else max(snr, CUT_TOP)) + error / 4
        stretch = _stretch(model, snr) + RESIDUE + np.expm1(error)
        for key, values, expected, allowance in [
            ("the mean normal score", scores, 0.0, shift),
            ("the relative variance", (scores - scores.mean()) ** 2, 1.0, stretch),
        ]:
            key += f" on {model.name} at {steps} steps"
            yield mean(key, values, expected, allowance + 5 * trial.tolerance, allowance).optional()

    trial.settle(trial.each(experiment, counts, model.dim, Budget(len(z))))


def _limits(trial: Trial, model: Model, margin: float, cap: float) -> tuple[Stream, Stream]:
    """Extrapolations in 1/steps from two counts and from three.

    Each holds the limit to `margin` beyond the allowance, or to `cap`.
    """
    most, snr = trial.traits.max_steps, trial.traits.start_snr
    if most < FEWEST_STEPS:
        raise Undecided(
            f"at {most} steps a correct sampler can be as far off as a wrong one; "
            f"raise max_steps to at least {FEWEST_STEPS}, or better to 250"
        )
    counts, z = np.array([most, most // 4, most // 2]), noise(trial, model)
    pilots = np.array([_scores(trial, model, z, steps).ravel() for steps in counts.tolist()])
    centres, spreads = pilots.mean(axis=1), pilots.var(axis=1)
    if not np.isfinite(pilots).all():
        trial.expect(equal(f"a draw of {model.name}", pilots, 0.0))
        return iter(()), iter(())
    change = abs(np.log(spreads[1] / spreads[0]))
    stretch = _stretch(model, snr, _last_level(trial, model)) + RESIDUE + RESIDUAL_SHARE * change
    shift = _shift(model, snr) + RESIDUE + abs(centres[1] - centres[0]) / 3
    if not (change < _LARGEST_CHANGE and stretch + _LEAST_MARGIN < cap):
        raise Undecided(
            f"the variance of {model.name} is {spreads[1]:.3g} of the true one at {counts[1]} "
            f"steps and {spreads[0]:.3g} at {most}, so with start_snr={snr:g} its limit cannot be "
            f"bounded to ±{percent(cap)}; raise max_steps, or declare a lower start_snr"
        )
    tolerance = min(stretch + margin, cap)

    def experiment(points: int, chains: int) -> Iterator[Observation]:
        weights = np.linalg.inv(np.vander(1 / counts[:points]))[-1]
        z = noise(trial, model, chains)
        scores = np.array([_scores(trial, model, z, n).ravel() for n in counts[:points].tolist()])
        # The log variance is the straighter in 1/steps. Its terms are taken about the pilot's.
        ratios = (scores - centres[:points, None]) ** 2 / spreads[:points, None]
        level = np.exp(weights @ np.log(spreads[:points]))
        squares, middles = level * (weights @ ratios), weights @ scores
        if not trial.takes("seed"):  # then a draw is nearly its own noise, whose scatter cancels
            squares, middles = squares - level * (z.ravel() ** 2 - 1), middles - z.ravel()
        where = f"of {model.name} in the limit"
        yield mean(f"the relative variance {where}", squares, 1.0, tolerance, stretch).bounding()
        yield mean(f"the mean normal score {where}", middles, 0.0, shift + margin, shift)

    budget = Budget(len(z), 3000 / tolerance**2 / model.dim)
    line, parabola = trial.each(experiment, (2, 3), model.dim, budget)
    return line, parabola
