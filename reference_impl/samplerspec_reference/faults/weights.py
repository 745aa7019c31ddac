"""Faults in importance weights, and in the evidence that comes of them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from samplerspec import Draws
from samplerspec_reference.faults.coordinates import standardised
from samplerspec_reference.faults.twin import Change, Twin, same, times
from samplerspec_reference.types import Array

_WIDTH = 1.6  # of the proposal, over the target's at its mode


def importance(
    target: Any,
    *,
    chains: int,
    draws: int,
    seed: int,
    log_ratio: Callable[[Array, Array], Array] = lambda log_p, log_q: log_p - log_q,
    reported: Change = same,
    averaged_over: Change = same,
) -> Draws:
    """Weighs logistic proposals about the mode, whose tails are longer than the target's."""
    standard = standardised(target)
    u = np.random.default_rng(seed).logistic(size=(chains, draws, target.dim))
    log_volume = np.linalg.slogdet(_WIDTH * standard.axes)[1]
    log_q = -np.sum(abs(u) + 2 * np.log1p(np.exp(-abs(u))), axis=2) - log_volume
    x = standard.place(_WIDTH * u)
    log_weights = log_ratio(-target.energy(x), log_q)
    log_evidence = np.logaddexp.reduce(log_weights, axis=1) - np.log(averaged_over(draws))
    return Draws(x, reported(log_weights), log_evidence)


twin = Twin("driver", "importance", importance, max_dim=2)

FAULTS = [
    twin.fault("proposal_left_out", "weights-wrong", log_ratio=lambda log_p, log_q: log_p),
    twin.fault("weights_flattened", "weights-wrong", reported=times(0.85)),
    twin.fault("weights_summed", "evidence-biased", averaged_over=lambda draws: 1),
    twin.fault("evidence_a_tenth_low", "evidence-biased", averaged_over=times(1 / 0.9)),
]
