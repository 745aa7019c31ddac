"""Whether a sampler that fails its laws would be a correct one of another kind.

Many a plain fault also vanishes with the step, or at unit kT. So a cheap look must first show
that the sampler is not built as its kind is, and only then does it get the other kind's test.
"""

from itertools import product

import numpy as np

from samplerspec.checks.data import ByCost
from samplerspec.checks.trial import Trial
from samplerspec.laws.causes import CAUSES
from samplerspec.laws.diagnosis.calls import diagnose_calls
from samplerspec.laws.diagnosis.unadjusted import ignores_step
from samplerspec.measure import setups
from samplerspec.measure.relaxation import Course, first_run, probe
from samplerspec.measure.vanishing_bias import bias_vanishes, visibly_biased

CAUSES |= {
    "no-accept-test": (
        "it rejects nothing, and its bias vanishes with the step; if it should be exact, restore "
        "its accept test, and otherwise the kind `unadjusted` may fit"
    ),
    "may-be-unadjusted": (
        "it follows another equation, as with a preconditioner or a velocity of its own, and "
        "still tends to exp(−U) as the step shrinks; the kind `unadjusted` may fit"
    ),
    "may-be-mcmc": (
        "it follows another equation, rejects moves, and keeps exp(−U) at large steps too; "
        "the kind `mcmc` may fit"
    ),
}

_LARGE_STEPS = (1.2, 20.0)  # an accept test rejects some moves at the first, and all at the second
_TINY_STEP = 1e-5  # at which the noise outweighs the drift
_CHAINS = ByCost(8192, 512)
_FEW_CHAINS = 4  # which nearly always show a rejection, so that a plain fault pays little
_SMALL_STEP, _LEAPING_CHAINS = 0.01, 64
_FAR = 0.4  # a mean squared move, in widths, which Langevin dynamics keep to 0.03 at that step
_CHANCE = 14  # over the root of the chains: how far apart chance puts the most unlike variances
_TOLERANCE, _OTHER_TOLERANCE = ByCost(0.05, 0.1), ByCost(0.1, 0.3)  # near those of `unadjusted`


def instead_of_kernel(trial: Trial) -> str | None:
    """For a sampler that was declared to be exact at every step size."""
    if not trial.takes("step_size") or trial.group > 1 or _rejects(trial) or _leaps(trial):
        return None
    return "no-accept-test" if _has_step_bias(trial) and _tends_to_target(trial) else None


def instead_of_brownian(trial: Trial) -> str | None:
    """For a sampler that was declared to follow Brownian dynamics."""
    if trial.traits.scheme or _leaps(trial) or _diffuses_evenly(trial) or ignores_step(trial):
        return None
    if not _tends_to_target(trial):
        return None
    if not _rejects(trial):
        return "may-be-unadjusted"
    return None if _has_step_bias(trial) else "may-be-mcmc"


def _rejects(trial: Trial) -> bool:
    target = setups.plain(trial.dim(4))
    for chains, step_size in product((_FEW_CHAINS, _CHAINS.value(trial.cost) // 8), _LARGE_STEPS):
        start = target.draw(trial.rng, chains)
        run = Course(target, step_size, steps=2)  # the first may only set a velocity going
        with trial.may_refuse(run.as_refusal):
            if np.any(run.advance(trial, start) == start):
                return True
    return False


def _leaps(trial: Trial) -> bool:
    """Whether it moves far at a small step, as a slice sampler does, which smaller ones stall."""
    target = setups.plain(trial.dim(2))
    before, after = Course(target, _SMALL_STEP, steps=1).scores(trial, _LEAPING_CHAINS)
    return bool(np.mean((after - before) ** 2) > _FAR)


def _diffuses_evenly(trial: Trial) -> bool:
    """Whether the noise's variance is one multiple of the step, everywhere and in any direction."""
    target, chains = setups.plain(trial.dim(3)), _CHAINS.value(trial.cost)
    seed, rates = trial.seed(chains), []
    for place, step_size in (1.2, _TINY_STEP), (-0.9, _TINY_STEP), (1.2, 4 * _TINY_STEP):
        start = np.full((chains, target.dim), place)
        ends = Course(target, step_size, steps=2).advance(trial, start, seed=seed)
        covariance = np.atleast_2d(np.cov(np.nan_to_num(ends - start, posinf=0, neginf=0).T))
        rates += list(np.linalg.eigvalsh(covariance) / step_size)
    return bool(max(rates) <= min(rates) * (1 + _CHANCE / chains**0.5))


def _has_step_bias(trial: Trial) -> bool:
    run = first_run(trial, probe(trial, setups.plain(trial.dim(8))))
    return run is not None and visibly_biased(trial, run) is not None


def _tends_to_target(trial: Trial) -> bool:
    gaussian = setups.plain(trial.dim(ByCost(8, 32).value(trial.cost)))
    return (
        diagnose_calls(trial) is None
        and bias_vanishes(trial, gaussian, _TOLERANCE.value(trial.cost))
        and bias_vanishes(trial, setups.lopsided(trial.dim(3)), _OTHER_TOLERANCE.value(trial.cost))
    )
