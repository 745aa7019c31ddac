"""Started from exact draws, a right chain stays in its law, however short or slow it is."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from time import process_time

import numpy as np
from scipy.special import ndtri

from samplerspec.arrays import Array
from samplerspec.audit.samplers.chain import Chain
from samplerspec.audit.samplers.routine import Unbound
from samplerspec.evidence.ledger import Ledger
from samplerspec.evidence.measurement import Verdict
from samplerspec.evidence.observations import Observation, mean
from samplerspec.evidence.seeds import generator

TOLERANCE = 0.1
_ALLOWANCE = 0.03  # for the quadrature, and for the finite pool of draws
_WORK = 120_000  # calls, for a test that sees nothing; a suspicious one gets five times as many
_SECONDS = 3  # of CPU, likewise, which only a slow target reaches first
_BATCH = 50


class Scores:
    """Statistics of mean zero under the law: normal scores along its principal axes."""

    def __init__(self, pool: Array) -> None:
        self.axes = np.linalg.eigh(np.atleast_2d(np.cov(pool.T)))[1]
        self.levels = np.linspace(0.0005, 0.9995, 500)
        sample = pool[: 1_000_000 // pool.shape[1] * 2]
        self.quantiles = np.quantile(sample @ self.axes, self.levels, axis=0).T
        # How crowded each part of an axis is: this sees a barrier fill in, which moments do not.
        gaps = np.log(np.diff(self.quantiles[0, ::20]) + 1e-12)
        self.crowding = (gaps - gaps.mean()) / max(gaps.std(), 0.1)
        self.centre = np.zeros(1)
        self.centre = self(sample).mean(axis=0)

    def __call__(self, states: Array) -> Array:
        along = (states @ self.axes).T
        columns = zip(along, self.quantiles, strict=True)
        z = np.array([np.interp(u, quantiles, ndtri(self.levels)) for u, quantiles in columns]).T
        ends = z[:, sorted({0, z.shape[1] - 1})]
        if len(along) == 1:
            extra = np.interp(along[0], self.quantiles[0, 10:-20:20], self.crowding)
        else:
            extra = np.mean(z * z, axis=1)
        return np.asarray(np.column_stack([ends, ends * ends, extra]) - self.centre)


@dataclass
class Invariance:
    chain: Chain
    pool: Array
    bounds: tuple[float, float]
    ledger: Ledger = field(default_factory=Ledger)
    ends: list[Array] = field(default_factory=list)
    arrivals: list[Array] = field(default_factory=list)  # states that differ from the one before

    def __post_init__(self) -> None:
        self.rng, self.dim = generator("starts"), self.pool.shape[1]
        self.chain.routine.bench.seeds.reset(7)

    def sample(self) -> tuple[Array, Array, int]:
        """A start, the states that follow, and the work. Their axes are time, chain, coordinate."""
        start = self.pool[self.rng.integers(len(self.pool), size=self.chain.size // self.dim)]
        rows, work = self.chain.advance(start.ravel())
        if not ((self.bounds[0] <= rows) & (rows <= self.bounds[1]) & np.isfinite(rows)).all():
            raise Unbound("its states leave the range in which its target is known")
        return start, rows.reshape(len(rows), -1, self.dim), work

    def movement(self, chains: int = 12) -> float:
        """The share of recorded steps on which the state changes."""
        shares = []
        for _ in range(chains):
            start, states, _ = self.sample()
            path = states if len(states) > 3 else np.concatenate([start[None], states])
            shares.append(np.diff(path, axis=0).any(axis=2).mean())
        return float(np.mean(shares))

    def verdict(self) -> Verdict:
        verdict = self._settle()
        # The sampler itself may bound its states, which is a prior and not a fault.
        if verdict == "fail" and (fenced := self._fenced_in()) is not None:
            again = Invariance(self.chain, fenced, self.bounds)._settle()
            return "fail" if again == "fail" else "inconclusive"
        return verdict

    def _settle(self) -> Verdict:
        self.ledger.settle([self._batches()])
        return self.ledger.verdict

    def _patience(self) -> int:
        return 5 if any(tally.suspicious() for tally in self.ledger.tallies.values()) else 1

    def _batches(self) -> Iterator[list[Observation]]:
        scores, spent, started = Scores(self.pool), 0, process_time()
        while max(spent / _WORK, (process_time() - started) / _SECONDS) < self._patience():
            before, after = [], []
            for _ in range(_BATCH):
                start, states, work = self.sample()
                spent += work + states.size // 50
                before.append(scores(start).mean(axis=0))
                after.append(scores(states.reshape(-1, self.dim)).mean(axis=0))
                moved = np.diff(np.concatenate([start[None], states]), axis=0).any(axis=2)
                self.arrivals.append(states[moved][:200])
                self.ends.append(states.reshape(-1, self.dim)[-200:])
            levels, drifts = np.transpose(after), np.transpose(np.subtract(after, before))
            # A slow chain shows its fault sooner against its own start.
            yield [
                *(mean(f"level {k}", v, 0, TOLERANCE, _ALLOWANCE) for k, v in enumerate(levels)),
                *(
                    mean(f"drift {k}", v, 0, TOLERANCE, _ALLOWANCE / 2).optional()
                    for k, v in enumerate(drifts)
                ),
            ]

    def _fenced_in(self) -> Array | None:
        """The draws within the box that the chain moves in, if it shuts out a part of the law."""
        arrivals = np.concatenate(self.arrivals)
        if len(arrivals) < 200:
            return None
        inside = ((arrivals.min(axis=0) <= self.pool) & (self.pool <= arrivals.max(axis=0))).all(
            axis=1
        )
        return self.pool[inside] if 0.05 < inside.mean() < 0.995 and self.dim <= 3 else None

    def discrepancy(self) -> str:
        axes, ends = Scores(self.pool).axes, np.concatenate(self.ends)
        got, due = ends @ axes, self.pool @ axes
        shift = np.abs(got.mean(axis=0) - due.mean(axis=0)) / due.std(axis=0)
        k = int(np.argmax(shift + np.abs(np.log(got.std(axis=0) / due.std(axis=0)))))
        where = "" if self.dim == 1 else " along one principal axis"
        decimals = 1 - int(np.floor(np.log10(due[:, k].std())))
        means = [f"{round(each[:, k].mean(), decimals) + 0:g}" for each in (got, due)]
        return (
            f"a few steps give mean {means[0]} and variance {got[:, k].var():.3g}{where}, "
            f"which should be {means[1]} and {due[:, k].var():.3g}"
        )
