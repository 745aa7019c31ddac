"""The law of discrete kernels that their diagnosis asks about too."""

from collections.abc import Iterator

import numpy as np

from samplerspec.checks.data import Budget, On, Tolerance
from samplerspec.checks.law import law
from samplerspec.checks.trial import Trial
from samplerspec.errors import NotApplicable
from samplerspec.evidence.observations import Observation, mean
from samplerspec.measure.enumeration import forgetful, standardised
from samplerspec.targets import lattice
from samplerspec.targets.lattice import Lattice


@law(
    cause="shared-noise",
    target=On(lattice.ising, 4),
    tolerance=Tolerance(5),
    budget=Budget(4096),
)
def independent_chains(trial: Trial, target: Lattice, tolerance: float) -> None:
    """Chains that start independent end independent.

    Why: shared noise draws chains together, and leaves the law of each one right. Sharing the
    choice of a site does not, and is allowed.
    Targets: {target}, until its energy is forgotten.
    Tolerance: {tolerance} on the correlation of two chains' energies, and of their sums of levels.
    """
    if not trial.traits.batched:
        raise NotApplicable("each chain has a call and a seed of its own")
    run, _ = forgetful(trial, target)
    quantities = {"energy": target.energies, "sum of levels": target.states.sum(axis=1)}

    def experiment(chains: int) -> Iterator[Observation]:
        """Chains of another call are the control, so that a wrong law is not taken for this."""
        ends = [target.index(run.ends(trial, chains)) for _ in range(2)]
        for name, values in quantities.items():
            scores, _ = standardised(target, values)
            most = abs(scores).max() * np.ptp(scores)
            z, control = (scores[index] for index in ends)
            gap, half = z - control, chains // 2
            products = {"neighbouring": z[::2] * gap[1::2], "distant": z[:half] * gap[half:]}
            for which, product in products.items():
                key = f"the correlation of {which} chains in their {name}"
                yield mean(key, product, 0.0, tolerance, bounds=(-most, most))

    trial.measure(experiment, target.dim)
