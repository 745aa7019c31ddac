"""One step of a kernel that proposes a move and then accepts it on a uniform, steered."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.errors import Unreadable
from samplerspec.measure.steering.branches import outcomes
from samplerspec.measure.steering.steered import NotSteered, Steered
from samplerspec.measure.steering.tape import Drawn
from samplerspec.measure.step_search import Setting

CERTAIN = -69.0
"""The logarithm of a uniform that accepts nearly any move, and that float32 can still hold."""

_LIKELY = 5.0  # the largest log ratio of a move that is read: rarer ones hardly bear on the law
_REAL_RUNS = 4
_NEAREST_ONE = -(2.0**-52)  # the logarithm of the uniform that rejects all that it can
_LEAST_CHANCE = -24.0  # the logarithm of an acceptance that counts as none
_MODERATE = 1e-5  # how near to 0 and 1 a uniform is put that may turn out to be a path's length
_MOST_PROBES = 2**14
_MOST_BRANCHES = 16


class Moves(NamedTuple):
    """Proposals from x to y by the draws z, with the two terms of their log ratio."""

    x: Array
    z: Array
    y: Array
    fall: Array
    hastings: Array

    @property
    def log_ratio(self) -> Array:
        return np.asarray(self.fall + self.hastings)

    def likely(self, count: int, reach: float = 1.0) -> "Moves":
        """The first `count` that are neither too rare nor too sure, either way."""
        kept = np.flatnonzero(abs(self.log_ratio) < _LIKELY * reach**2)[:count]
        if len(kept) < count:
            raise Unreadable("it accepts too few moves")
        return self.of(kept)

    def of(self, kept: Any) -> "Moves":
        """Those at some indices."""
        return Moves(*(part[kept] for part in self))

    @property
    def size(self) -> Array:
        """The larger term of the log ratio, or 1: what an error in it is taken relative to."""
        return np.asarray(np.maximum(np.maximum(abs(self.fall), abs(self.hastings)), 1))


def steer(trial: Trial, setting: Setting, chains: int = _REAL_RUNS) -> Steered:
    """The setting's call. Half of its recorded runs start near the mode, and so must go uphill."""
    if trial.traits.warmup:
        raise NotSteered("it has a state that outlasts a step")
    target, given = setting.target, setting.given(trial)
    cold, usual = target.draw(trial.rng, chains // 2, kT=0.01), target.draw(trial.rng, chains // 2)

    def advance(x: Array, seed: int) -> Array:
        return np.asarray(trial.run(target, x, seed=seed, **given))

    return Steered(trial, advance, np.vstack([cold, usual]))


@dataclass(frozen=True)
class Kernel:
    """A move is made of `dim` draws z, and is accepted if the uniform at `gate` is small.

    Some kernels accept if it is large, and so are `inverted`. The z are its normals or, if it has
    none, uniforms less a half. Any further uniforms are held at their values in `held`.
    """

    steered: Steered
    setting: Setting
    held: Array
    gate: int
    inverted: bool

    @classmethod
    def find(cls, trial: Trial, setting: Setting) -> "Kernel":
        """The gate is the first or the last uniform, and chooses between staying and moving."""
        steered = steer(trial, replace(setting, steps=1))
        normals, uniforms = (draws.shape[1] for draws in steered.draws)
        dim = setting.target.dim
        if not ((normals == dim and uniforms) or (not normals and uniforms == dim + 1)):
            raise Unreadable("a step does not draw one proposal and a uniform to accept it")
        x = steered.starts
        for gate in dict.fromkeys([uniforms - 1, 0]):
            kernel = cls(steered, setting, trial.rng.random(uniforms), gate, inverted=False)
            z = kernel.draw(len(x))
            ends = [kernel(x, z, np.full(len(x), log_u)) for log_u in (CERTAIN, _NEAREST_ONE)]
            low, high = (~steered.same(end, x) for end in ends)
            if (low & ~high).any() != (high & ~low).any():
                kernel._require_own_decisions(x, z, *ends)
                return replace(kernel, inverted=bool((high & ~low).any()))
        raise Unreadable("no uniform decides between a move and a rejection")

    def _require_own_decisions(self, x: Array, z: Array, low: Array, high: Array) -> None:
        """Each chain must end as it did, whatever the others' uniforms and the call before."""
        ends = np.vstack([low, high])[::-1]
        log_u = np.repeat([_NEAREST_ONE, CERTAIN], len(x))
        starts, draws = (np.vstack([part, part])[::-1] for part in (x, z))
        if not self.steered.same(self(starts, draws, log_u), ends).all():
            raise Unreadable("a chain's decision depends on more than its own draws")

    @cached_property
    def gaussian(self) -> bool:
        """Whether a move is made of normals."""
        return bool(self.steered.draws.normals.size)

    @property
    def plain(self) -> bool:
        """Whether no draw is held, so that a reading speaks for the whole kernel."""
        return len(self.held) == 1 or not self.gaussian

    def draw(self, count: int) -> Array:
        """That many z, of their own law."""
        rng, shape = self.steered.trial.rng, (count, self.setting.target.dim)
        return rng.standard_normal(shape) if self.gaussian else rng.random(shape) - 0.5

    def __call__(self, x: Array, z: Array, log_u: Array) -> Array:
        """Where a step ends. Metropolis's rule would accept if `log_u` is below the log ratio."""
        return self.steered(x, self.draws(z, log_u))

    def draws(self, z: Array, log_u: Array) -> Drawn:
        """The tape of one step."""
        uniforms = np.tile(self.held, (len(z), 1))
        uniforms[:, self.gate] = -np.expm1(log_u) if self.inverted else np.exp(log_u)
        limits = (0, np.exp(_NEAREST_ONE)) if self.plain else (_MODERATE, 1 - _MODERATE)
        uniforms = uniforms.clip(*limits)
        if not self.gaussian:
            uniforms[:, np.arange(len(self.held)) != self.gate] = z + 0.5
        return Drawn(z if self.gaussian else z[:, :0], uniforms)

    def parts(self, draws: Drawn) -> tuple[Array, Array]:
        """The z and `log_u` of ordinary runs. What a run did not draw is drawn afresh."""
        rng, count = self.steered.trial.rng, len(draws.normals)
        uniforms = _filled(draws.uniforms, rng.random((count, len(self.held))))
        u = uniforms[:, self.gate]
        log_u = np.log1p(-u) if self.inverted else np.log(u)
        if self.gaussian:
            return _filled(draws.normals, self.draw(count)), log_u
        return np.delete(uniforms, self.gate, axis=1) - 0.5, log_u

    def propose(self, x: Array, z: Array) -> Array:
        """The proposal, unless even the most lenient uniform rejects it."""
        return self(x, z, np.full(len(x), CERTAIN))

    def accepts(self, moves: Moves, log_u: Array) -> Array:
        """Whether the step goes to y. It must otherwise stay at x."""
        end = self(moves.x, moves.z, np.minimum(log_u, _NEAREST_ONE))
        moved = self.steered.same(end, moves.y)
        if not (moved | self.steered.same(end, moves.x)).all():
            raise Unreadable("a step ends neither at its start nor at the proposal that was read")
        return moved

    def log_acceptance(self, moves: Moves, guess: Array) -> Array:
        """Two probes confirm a guess that is right. Bisection finds the others."""
        precision = self.steered.precision / 2
        below, above = (self.accepts(moves, guess + side * precision) for side in (-1, 1))
        off = ~below | (above & (guess < -precision))
        low, high = np.where(above, guess, _LEAST_CHANCE)[off], np.where(above, 0, guess)[off]
        while off.any() and (high - low).max() > precision:
            middle = (low + high) / 2
            accepted = self.accepts(moves.of(off), middle)
            low, high = np.where(accepted, middle, low), np.where(accepted, high, middle)
        found = guess.copy()
        found[off] = (low + high) / 2
        return found

    def require_one_interval(self, move: Moves, log_acceptance: float, gap: float) -> None:
        """Bisection takes the uniforms that accept a move to be all those below a threshold.

        Any others that make up a `gap` in its chance show in its branches, or else among probes.
        """
        try:
            ends, chances = outcomes(self.steered, move.x[0], move.z[0], _MOST_BRANCHES)
        except Unreadable:
            self.require_threshold(move, log_acceptance, int(min(2 / gap, _MOST_PROBES)) + 1)
            return
        if abs(chances[self.steered.same(ends, move.y)].sum() - np.exp(log_acceptance)) > gap / 2:
            raise Unreadable("the uniforms that accept a move are not one interval")

    def require_threshold(self, move: Moves, log_acceptance: float, probes: int) -> None:
        """That in one batch of evenly spread uniforms, just those below the threshold accept."""
        spread = (np.arange(probes) + self.steered.trial.rng.random()) / probes
        log_u = np.append(np.log(spread), _NEAREST_ONE)
        accepted = self.accepts(move.of(np.zeros(len(log_u), int)), log_u)
        clear = abs(log_u - log_acceptance) > self.steered.precision
        if (accepted != (log_u < log_acceptance))[clear].any():
            raise Unreadable("the uniforms that accept a move are not one interval")


def _filled(drawn: Array, fresh: Array) -> Array:
    drawn = drawn[:, : fresh.shape[1]]
    np.copyto(fresh[:, : drawn.shape[1]], drawn, where=~np.isnan(drawn))
    return fresh
