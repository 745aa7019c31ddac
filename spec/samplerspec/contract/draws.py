"""What a driver may return in place of its array."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Draws:
    """A driver's draws, with their weights or with the evidence.

    Args:
        x: the draws, of shape (chains, draws, dim). Each chain is an independent run.
        log_weights: of shape (chains, draws). They need no normalising, and may be −inf.
        log_evidence: of shape (chains,): each run's ln Z, where Z is the integral of exp(−U). It
            is Z that must be unbiased, and not its logarithm.
    """

    x: Any
    log_weights: Any = None
    log_evidence: Any = None
