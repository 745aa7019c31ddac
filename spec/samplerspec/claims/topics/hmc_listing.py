"""The chapter's race between HMC and the random walk on a Gaussian of 100 dimensions."""

from dataclasses import dataclass
from functools import cached_property
from math import pi, sqrt
from types import SimpleNamespace

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget
from samplerspec.checks.trial import Trial
from samplerspec.claims.accuracy import agree, require_scheme
from samplerspec.claims.claim import Sampled, Seen, claim, reference
from samplerspec.claims.rerun import as_written
from samplerspec.errors import NotApplicable
from samplerspec.evidence.observations import equal, mean, share
from samplerspec.targets.product import flat, gaussian
from samplerspec.theory import oscillator, radial

DIM, UPDATES, KEPT = 100, 5000, 4000
STEP, LEAPS = 0.15, 10


@dataclass(frozen=True)
class Listing:
    """One chain from the origin: its acceptance, and one coordinate's autocorrelation at `lags`."""

    kernel: str  # the chapter's own, in the reference
    scheme: str
    step_size: float
    lags: tuple[int, ...]

    @cached_property
    def chain(self) -> radial.RadialChain:
        if self.scheme == "hmc":
            return radial.hmc(DIM, self.step_size, LEAPS)
        return radial.random_walk(DIM, self.step_size)

    @cached_property
    def occupancy(self) -> Array:
        return self.chain.occupancy(UPDATES)

    @cached_property
    def exact(self) -> dict[str, Sampled]:
        rate, lag1 = float(self.occupancy @ self.chain.acceptance), self.chain.autocorrelation(1)
        values = {"acceptance": Sampled(rate, sqrt(rate * (1 - rate) / UPDATES))}
        for lag in self.lags:
            error = radial.autocorrelation_error(lag1, lag, KEPT)
            values[f"lag{lag}"] = Sampled(self.chain.autocorrelation(lag), error)
        return values

    def update(self, trial: Trial, x: Array, steps: int = 1) -> Array:
        given = {"steps": steps, "step_size": self.step_size, "leapfrog_steps": LEAPS}
        return np.asarray(trial.run(gaussian(DIM), x, **given))

    def measure(self, trial: Trial) -> None:
        """Many chains take one update each, from radii spread as they are over the whole run."""
        require_scheme(trial, self.scheme)
        if trial.dim(DIM) != DIM or trial.traits.warmup:
            raise NotApplicable(f"the adapter cannot take single updates in {DIM} dimensions")
        widening = max(trial.tolerance / 0.01, 1)

        def acceptance(chains: int) -> Seen:
            x = trial.rng.standard_normal((chains, DIM))
            radii = trial.rng.choice(self.chain.radii, chains, p=self.occupancy)
            x *= (radii / np.linalg.norm(x, axis=1))[:, None]
            exact = self.exact["acceptance"]
            tolerance = 4 * exact.error * widening
            yield share("acceptance", moved(x, self.update(trial, x)), exact.exact, tolerance, 1e-4)

        def correlations(chains: int) -> Seen:
            for lag in self.lags:
                x, exact = gaussian(DIM).draw(trial.rng, chains), self.exact[f"lag{lag}"]
                # In equilibrium, 1 − ρ is half the mean squared jump: a far quieter estimate.
                kept = 1 - np.mean((self.update(trial, x, lag) - x) ** 2, axis=1) / 2
                bounds = 1 - 2 * lag * self.chain.sd**2, 1.0
                tolerance = 2 * exact.error * widening
                seen = np.clip(kept, *bounds)
                yield mean(f"lag{lag}", seen, exact.exact, tolerance, 1e-4, bounds=bounds)

        chains = max(round(UPDATES / widening**2), 100)
        trial.measure(acceptance, DIM, Budget(first=chains, most=20 * chains))
        trial.measure(correlations, DIM, Budget(first=chains // 5, most=20 * chains))
        if as_written(trial, self.kernel):
            self.rerun(trial)

    def rerun(self, trial: Trial) -> None:
        """In the deep profile the chapter's own kernel also runs as written, in 30 chains."""
        x, moves, first = np.zeros((30, DIM)), np.zeros(30), []
        for _ in range(UPDATES):
            before, x = x, self.update(trial, x)
            moves += moved(before, x)
            first.append(x[:, 0].copy())
        seen = {"acceptance": moves / UPDATES}
        for lag in self.lags:
            series = np.array(first[-KEPT:]).T
            seen[f"lag{lag}"] = np.array([np.corrcoef(s[:-lag], s[lag:])[0, 1] for s in series])
        for key, exact in self.exact.items():
            # One chain's autocorrelation is biased low, by less than its standard error.
            error = exact.error
            trial.expect(mean(f"{key} as written", seen[key], exact.exact, 4 * error, error))


def moved(x: Array, ends: Array) -> Array:
    """By more than float32 rounds."""
    return np.asarray(np.abs(ends - x).max(axis=1) > 1e-3)


def listing(id: str, run: Listing, needs: tuple[str, ...]) -> None:
    claim(id, lambda: run.exact, kind="mcmc", on=run.kernel, needs=needs)(run.measure)


HMC = Listing("metropolis.hmc", "hmc", STEP, lags=(1,))
listing("hmc.gaussian-100d.hmc-run", HMC, needs=("step_size", "leapfrog_steps"))

RANDOM_WALK = Listing("metropolis.random_walk", "rwm", 0.24, lags=(1, 10))
listing("hmc.gaussian-100d.random-walk-run", RANDOM_WALK, needs=("step_size",))


def trajectory() -> dict[str, float]:
    time, kicks = STEP * LEAPS, "BAB".count("B") * LEAPS
    return {"time": time, "period-fraction": time / oscillator.period(), "gradient-calls": kicks}


@claim("hmc.gaussian-100d.trajectory-cost", trajectory)
def trajectory_cost(trial: Trial) -> None:
    leapfrog, one, exact = reference("integrators.leapfrog"), np.ones(1), trajectory()
    calls: list[Array] = []

    def grad(q: Array) -> Array:
        calls.append(q)
        return q

    q, p = leapfrog(SimpleNamespace(grad=grad), one, 0 * one, steps=LEAPS, step_size=STEP)
    flown, _ = leapfrog(flat(), 0 * one, one, steps=LEAPS, step_size=STEP)
    fraction, turned = exact["period-fraction"], np.arctan2(-p, q) / (2 * pi)
    trial.expect(
        *agree({"time": flown, "gradient-calls": len(calls)}, exact, trial.rounding),
        equal("period-fraction", turned, fraction, allowance=STEP**2 * fraction),
    )
