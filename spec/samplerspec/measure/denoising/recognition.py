"""Which rule a sampler follows, whether or not it says so."""

from dataclasses import dataclass
from functools import lru_cache

from samplerspec.checks.trial import Trial
from samplerspec.checks.wording import message
from samplerspec.contract.sampler import Sampler
from samplerspec.measure.denoising.paths import Path
from samplerspec.measure.denoising.recording import Unrecorded
from samplerspec.measure.denoising.rules import Replay
from samplerspec.measure.denoising.single_point import expect_single_point
from samplerspec.theory.denoising import ANCESTRAL, STEPS

RULES = (*STEPS, ANCESTRAL)


@dataclass(frozen=True)
class Recognised:
    """A scheme that the sampler follows, with a run of its most steps and one of fewer."""

    scheme: str
    fine: Path
    coarse: Path

    def __str__(self) -> str:
        return f"it follows {self.scheme}"


@dataclass(frozen=True)
class Unrecognised:
    """Why the sampler is not known to follow a rule."""

    why: str

    def __str__(self) -> str:
        return self.why


def recognise(trial: Trial) -> Recognised | Unrecognised:
    """Try the declared scheme, or else every rule. This fails nobody."""
    return _recognise(trial.sampler, trial.profile)


@lru_cache(maxsize=8)
def _recognise(sampler: Sampler, profile: str) -> Recognised | Unrecognised:
    """Several laws ask, and must get one answer in whatever order they run."""
    declared, tried = sampler.traits.scheme, []
    for scheme in [declared] if declared else RULES:
        trial = Trial(sampler, "recognition", 0, profile)
        replay = Replay(trial, scheme)
        try:
            replay.judge()
            expect_single_point(trial)
        except Unrecorded as reason:
            return Unrecognised(str(reason))
        if trial.ledger.verdict == "pass":
            return Recognised(scheme, replay.finest, replay.coarser(replay.finest))
        tried.append(replay)
    nearest = max(tried, key=lambda replay: len(replay.followed))
    if declared:
        return Unrecognised(f"it is not shown to follow {declared}")
    if not nearest.followed:
        return Unrecognised(f"it follows none of the rules {', '.join(RULES)}")
    return Unrecognised(
        f"it takes the steps of {nearest.scheme} only in part "
        f"({message(nearest.trial.ledger)}), which scheme={nearest.scheme!r} would judge"
    )
