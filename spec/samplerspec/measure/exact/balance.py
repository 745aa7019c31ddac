"""Detailed balance at single points, for a kernel whose proposal on a Gaussian is affine.

The proposal's density is then known, and so is the ratio that the two acceptances must have.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.errors import Unreadable
from samplerspec.measure.exact.affine import FAR, Affine
from samplerspec.measure.exact.kernel import CERTAIN, Kernel, Moves
from samplerspec.measure.step_search import Setting
from samplerspec.targets.product import Product
from samplerspec.theory.proposals import half_square

CANDIDATES = 8
"""Moves drawn for each that is wanted, since some are too rare."""

_LEAST_RISE = 0.5  # in energy, of some move: smaller ones would say little of the temperature
_LEAST_KICK = 1e-3  # in any direction, below which the way back is lost in rounding


@dataclass(frozen=True)
class Proposal:
    """A kernel on a Gaussian, with the map from a start and its draws to what it proposes."""

    kernel: Kernel
    centre: float
    affine: Affine

    @classmethod
    def read(cls, trial: Trial, setting: Setting) -> "Proposal":
        assert isinstance(setting.target, Product), "only on a Gaussian is a proposal affine"
        kernel, dim, centre = Kernel.find(trial, setting), setting.target.dim, setting.target.centre

        def move(offsets: Array, z: Array) -> Array:
            return kernel.propose(centre + offsets, z) - centre

        proposal = cls(kernel, centre, Affine.read(move, dim, dim, 1 if kernel.gaussian else 0.4))
        if kernel.gaussian:
            proposal._require_straight_tails()
        elif proposal.off_centre or not proposal.walks:
            # A few moves at the edge of its box then have no way back, and no other move shows it.
            raise Unreadable("its uniform proposal is off centre")
        return proposal

    def _require_straight_tails(self) -> None:
        x = self.kernel.setting.target.draw(self.kernel.steered.trial.rng, 2)
        z = np.zeros(x.shape)
        z[0, 0], z[1, -1] = FAR, -FAR
        self.kernel.accepts(self.moves(x, z), np.full(2, CERTAIN))

    @property
    def walks(self) -> bool:
        """Whether a move is the same from every start."""
        drift = self.affine.pulls - np.eye(len(self.affine.pulls))
        return bool(abs(drift).max() <= self.kernel.steered.precision)

    @property
    def off_centre(self) -> bool:
        """Whether it is a walk whose moves have a mean."""
        return self.walks and bool(abs(self.affine.offset).max() > self.kernel.steered.precision)

    def __call__(self, x: Array, z: Array) -> Array:
        return self.centre + self.affine(x - self.centre, z)

    @cached_property
    def _unkick(self) -> Array:
        try:
            inverse = np.linalg.inv(self.affine.kicks)
        except np.linalg.LinAlgError:
            inverse = np.array(np.inf)
        if not abs(inverse).max() < 1 / _LEAST_KICK:
            raise Unreadable("its proposal hardly moves in some direction")
        return inverse

    def way_back(self, x: Array, y: Array) -> Array:
        """The draws that propose x from y."""
        return np.asarray((x - self(y, np.zeros(y.shape))) @ self._unkick)

    def moves(self, x: Array, z: Array) -> Moves:
        y, energy = self(x, z), self.kernel.setting.target.energy
        hastings = half_square(z) - half_square(self.way_back(x, y))
        return Moves(x, z, y, energy(x) - energy(y), hastings * self.kernel.gaussian)

    def fresh_moves(self, count: int, reach: float = 1.0) -> Moves:
        """Likely moves from exact draws, each in the direction in which it may be rejected.

        A `reach` above 1 makes them longer by that factor, and picks the rarest that can be read.
        """
        rng, drawn = self.kernel.steered.trial.rng, CANDIDATES * count
        x, z = self.kernel.setting.target.draw(rng, drawn), reach * self.kernel.draw(drawn)
        moves = self.moves(x, z)
        if reach > 1:
            moves = moves.of(np.argsort(-abs(moves.log_ratio)))
        both = self.there_and_back(moves.likely(count, reach))
        return both.of(np.argsort(both.log_ratio)[:count])

    def there_and_back(self, moves: Moves) -> Moves:
        """The moves, followed by their reverses."""
        back = Moves(
            moves.y, self.way_back(moves.x, moves.y), moves.x, -moves.fall, -moves.hastings
        )
        return Moves(*map(np.concatenate, zip(moves, back, strict=True)))

    def imbalance(self, count: int, reach: float = 1.0) -> float:
        """The largest error in the log of flow there over flow back, among that many moves."""
        moves = self.fresh_moves(count, reach)
        if abs(moves.fall).max() < _LEAST_RISE:
            raise Unreadable("its moves hardly change the energy")
        both = self.there_and_back(moves)
        found = self.kernel.log_acceptance(both, guess=np.minimum(both.log_ratio, 0))
        there, back = np.split(found, 2)
        return float(np.max(abs(there - back - moves.log_ratio) / moves.size))
