"""An ordinary test of invariance, made sharp by an exact twin that uses the same draws.

The twin is Metropolis–Hastings with the proposal that was read, so its ends have the target's law
whatever the reading was worth. If the sampler's have it too, then of the pairs that end on opposite
sides of any divide, half have the sampler beyond it: McNemar's test. A fault of size δ parts a
share δ of the pairs, mostly one way, and so shows in 1/δ steps and not 1/δ².
"""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget, ByCost
from samplerspec.checks.trial import Trial
from samplerspec.errors import Unreadable
from samplerspec.evidence.observations import Observation, fair
from samplerspec.measure.exact.balance import Proposal
from samplerspec.targets.target import Target
from samplerspec.theory.proposals import half_square

# Over the imbalance: the chain-steps in which a twin usually shows it, and the most that it gets.
_USUAL_STEPS, _PATIENCE = 1000, 20_000
_FIRST_BATCH = ByCost(1400, 256)  # chains: four times as many still fit the cache, and are kept to
_MOST_NUMBERS = ByCost(8_000_000, 800_000)


def expect_like_twin(trial: Trial, proposal: Proposal, imbalance: float) -> None:
    """It bounds nothing, so it can only fail. It is not tried where it could hardly do that."""
    kernel = proposal.kernel
    steered, target, where = kernel.steered, kernel.setting.target, kernel.setting.where(trial)
    most = min(_PATIENCE / imbalance, _MOST_NUMBERS.value(trial.cost) / target.dim)
    if _USUAL_STEPS / imbalance > most or not kernel.plain:
        return

    def experiment(chains: int) -> Iterator[Observation]:
        x = target.draw(trial.rng, chains)
        end, draws = steered.run(x)
        if steered.alone:
            raise Unreadable("its chains may share their draws")
        z, log_u = kernel.parts(draws)
        moves = proposal.moves(x, z)
        twin = np.where((log_u < moves.log_ratio)[:, None], moves.y, x)
        apart = np.any(abs(end - twin) > steered.precision, axis=1)
        own, other = _sides(target, end[apart]), _sides(target, twin[apart])
        for side, beyond in own.items():
            key = f"the share of partings from an exact twin that end {side} {where}"
            wording = (
                f"does not keep the law {where}: of the times that it parts from an exact sampler "
                f"on the same draws, it ends {side} in a share of {{measured}}, but should in half"
            )
            yield fair(key, beyond[beyond != other[side]], tolerance=0.05).saying(wording)

    with suppress(Unreadable):
        trial.measure(experiment, target.dim, Budget(first=_FIRST_BATCH, most=most))
    trial.ledger.excuse(list(trial.ledger.tallies))


def _sides(target: Target, x: Array) -> dict[str, Array]:
    """Divides that show a wrong width, a wrong mean and a wrong correlation."""
    z = target.scores(x)
    return {
        "further out": 2 * half_square(z) > target.dim,
        "further to the right": z.sum(axis=1) > 0,
        "nearer to the diagonal": z[:, 0] * z[:, -1] > 0,
    }
