"""What keeps a claim's verdict fair, in either direction, to a sampler that the text never met."""

from collections.abc import Callable
from dataclasses import replace
from math import isfinite

from samplerspec.checks.trial import Trial
from samplerspec.checks.wording import message
from samplerspec.errors import NotApplicable, Undecided
from samplerspec.evidence.ledger import Ledger
from samplerspec.measure import pilots
from samplerspec.measure.memory import relaxation

WIDEST_BOUND = 0.25
"""The largest relative error that a pass may leave open.

The text's own steps need most of it: explicit Euler, which is correct, ends a fifth too hot.
"""

_MOST_HEATING = 0.1  # of kT: with more, a pass would say too little about the thermal noise


def run_fairly(
    experiment: Callable[[Trial], None], needs: tuple[str, ...], refusable: str | None, trial: Trial
) -> None:
    """Run a claim's experiment on the trial's sampler, and weigh what comes of it."""
    if trial.traits.gradient_noise:
        if "scheme" in needs:
            raise NotApplicable("a noisy gradient follows its scheme only on average")
        trial.traits = replace(trial.traits, scheme=None, order=None)
    try:
        with trial.may_refuse(refusable):
            experiment(trial)
    except NotApplicable:
        if not trial.failed:
            raise
    if trial.ledger.verdict == "pass":
        _require_a_useful_bound(trial)
    elif trial.sampler.kind.noise_memory:
        _allow_for_memory(trial)


def require_independent_chains(trial: Trial) -> None:
    """Skip the claim if the scatter within a call would understate the error."""
    if pilots.shares_randomness(trial.sampler):
        raise NotApplicable(
            "the numbers of one call share a random step, force or noise, which short runs "
            "cannot average away; a batched adapter that draws them for each chain would run it"
        )


def heating(trial: Trial, step_size: float, kT: float = 1.0, friction: float = 1.0) -> float:
    """The share of kT to allow for declared gradient noise. The claim is skipped if it is large."""
    if trial.traits.gradient_noise:
        require_independent_chains(trial)
    share = pilots.heating(trial.sampler, step_size, kT, friction)
    if share > _MOST_HEATING:
        raise NotApplicable(
            f"at a step of {step_size:.3g} its gradient noise would add up to {share:.2g} "
            f"times the kT of {kT:.3g}"
        )
    return share


def narrowed(margin: float, allowance: float) -> float:
    """A relative margin that fits in the widest bound, if four times the work can buy one."""
    return min(margin, max(WIDEST_BOUND - allowance, margin / 2))


def skip_if_undecided(trial: Trial, advice: str) -> None:
    """For tolerances capped below what a correct sampler may need. Beyond that, it still fails."""
    if trial.ledger.verdict != "inconclusive":
        return
    tally = next(t for t in trial.ledger.tallies.values() if t.verdict == "inconclusive")
    seen = tally.measurement()
    raise NotApplicable(
        f"{seen.key} is {seen.low:.3g} to {seen.high:.3g}, against {seen.expected:.3g}, "
        f"which is too wide for a pass and may be no fault; {advice}"
    )


def _require_a_useful_bound(trial: Trial) -> None:
    bound = trial.ledger.bound
    if bound is not None and bound > max(WIDEST_BOUND, trial.cap):
        raise NotApplicable(
            f"a pass would leave an error of {bound:.0%} open; a declared scheme or order, "
            "a batched adapter or a deeper profile would narrow it"
        )


def _allow_for_memory(trial: Trial) -> None:
    """A named scheme has no memory. Any other noise need only be right as the step shrinks."""
    tallies = trial.ledger.tallies.values()
    diverged = any(tally.estimator.count and not isfinite(tally.estimate) for tally in tallies)
    if trial.traits.scheme or diverged:
        return
    if evidence := relaxation(trial.sampler):
        seen = message(trial.ledger)
        trial.ledger = Ledger()
        raise Undecided(
            f"still relaxing: its noise has a memory that this experiment's steps are too few or "
            f"too long to outlast ({seen}); {evidence}"
        )
