"""The laws of Langevin dynamics, with inertia or without."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Curves, Trial
from samplerspec.errors import NotApplicable
from samplerspec.evidence.observations import Observation, at_least, equal, mean
from samplerspec.laws.book import Book
from samplerspec.laws.parts import calls, setups
from samplerspec.laws.parts.convergence import expect_order
from samplerspec.laws.parts.normality import standard_normal
from samplerspec.laws.parts.rates import Langevin, Rates
from samplerspec.targets.target import Target, flat


def temperature(trial: Trial) -> None:
    """Noise and drift balance at the kT that was asked for, in position and momentum alike.

    Why: this is the number that a sampler exists to get right. Short runs give the drift and the
    noise, and from them the stationary law, in a hundredth of the work of waiting for it.
    Targets: a Gaussian of up to 1,024 dimensions, at h × fastest rate = t/50.
    Tolerance: t, of which t/5 is allowance. Both grow if the drift cannot be read that precisely.
    """
    system = Langevin.warm(trial)
    rates, dim, kT = Rates(system), setups.wide(trial), system.kT
    drift = {term: ratio for term, (ratio, _) in rates.drift.items()}
    if not min(drift.values()) > 0:
        wording = "has no temperature: a term of its drift is {measured} times what it should be"
        trial.expect(
            at_least("the weakest term of the drift", min(drift.values()), 0.5).saying(wording)
        )
        return
    gains = {"kT": kT / drift["force"]}
    if system.inertial:
        kinetic = kT / drift["drag"]
        gains = {"kinetic kT": kinetic, "position kT": kinetic * drift["velocity"] / drift["force"]}
    blur = sum(error / ratio for ratio, error in rates.drift.values())
    allowance = kT * max(rates.allowance, blur)
    tolerance = max(kT * trial.tolerance, 2 * allowance)

    def experiment(lags: tuple[int, int], chains: int) -> Iterator[Observation]:
        noise = rates.noise(chains, dim, lags)
        for key, gain in gains.items():
            seen = mean(key, gain * noise, kT, tolerance, allowance).bounding()
            yield seen.saying("runs at {key} = {measured}, but was asked for {expected}")

    # One step is enough to pass. Only the growth between lags can fail: see Rates.noise.
    lag, first = trial.steps(1), max(int(1.6 / trial.tolerance**2 / dim), 1)
    if not trial.ledger.shortcut(trial.repeat(partial(experiment, (0, lag)), dim, first=first)):
        trial.measure(
            partial(experiment, (lag, 6 * lag)),
            dim,
            first=first,
            budget=800 / trial.tolerance**2 / dim,
        )


def drift(trial: Trial) -> None:
    """The force, the friction, the mass and the step size each act at their stated rate.

    Why: a sampler that runs at the wrong speed still finds the right stationary law.
    Targets: a Gaussian, at two sets of parameters and h × fastest rate = t/50.
    Tolerance: 2 t/5, of which t/5 is allowance; more if the drift cannot be read that precisely.
    """
    for system in (Langevin.warm(trial), Langevin.cold(trial)):
        rates = Rates(system)
        for term, (ratio, error) in rates.drift.items():
            key = f"the {term} over its true value"
            trial.expect(equal(key, ratio, 1.0, max(error, rates.allowance / 2), rates.allowance))


def diffusion(trial: Trial) -> None:
    """Noise has mean zero, enters where it should, and its variance grows at the stated rate.

    Why: noise that repeats from step to step looks right over one step.
    Targets: a Gaussian of up to 1,024 dimensions, from rest, between steps 4 and 24.
    Tolerance: 4 t, of which t/5 is allowance.
    """
    system = Langevin.cold(trial)
    rates, dim, lag = Rates(system), setups.wide(trial), trial.steps(4)
    tolerance, allowance = 4 * trial.tolerance, rates.allowance
    spread = system.step(None, 0.0, lag * rates.step_size).noise[-1, -1] ** 0.5

    def experiment(chains: int) -> Iterator[Observation]:
        growth = rates.noise(chains, dim, (lag, 6 * lag))
        yield mean("the diffusion rate over its true value", growth, 1.0, tolerance, allowance)
        kicks = rates.kicks(chains, dim, lag) / spread
        yield mean("the mean of the noise", kicks[-1], 0.0, tolerance, allowance)
        if system.inertial:
            yield mean("the noise in the position", kicks[0] ** 2, 0.0, tolerance, allowance)

    trial.measure(experiment, dim)


def every_coordinate(trial: Trial) -> None:
    """Drift and noise are right in each coordinate, with the most general mass.

    Why: a fault in one coordinate is lost in a pool of a thousand.
    Targets: a correlated Gaussian of 6 dimensions, at h × fastest rate = 0.002. The drift needs
    seeds that replay.
    Tolerance: 2% on the drift, all of it allowance; 5 t on the noise, beyond an allowance of 2%.
    """
    target = setups.correlated(trial.dim(6))
    system, lag = Langevin.warm(trial).heaviest(target.dim), trial.steps(1)
    step_size = 0.002 / system.fastest(target.curvature) / lag
    early, late = (system.step(None, target.hessian, n * step_size) for n in (lag, 4 * lag))
    rates = Rates(Langevin.warm(trial))
    if rates.system.replays() and all(error < rates.allowance for _, error in rates.drift.values()):
        start, seed = trial.rng.standard_normal(system.rest(15, target.dim).shape), trial.seed(15)
        ahead, behind = (system.run(target, s * start, lag, step_size, seed) for s in (1, -1))
        rows = np.hstack(list(start))
        true = rows @ early.matrix.T - rows
        miss = np.hstack(list(ahead - behind)) / 2 - rows - true
        # The median, since a Metropolis test may reject a step of one chain.
        errors = np.median(abs(miss), axis=0) / np.mean(abs(true), axis=0)
        trial.expect(equal("the drift's relative error", errors, 0, 100 * trial.rounding, 0.02))
    growth = np.diag(late.noise - early.noise)[-target.dim :]

    def experiment(chains: int) -> Iterator[Observation]:
        a, b = (
            system.run(target, system.rest(chains, target.dim), n, step_size)[-1]
            for n in (lag, 4 * lag)
        )
        for i, ratios in enumerate(((b * b - a * a) / growth).T):
            key = f"the noise in coordinate {i} over its true variance"
            yield mean(key, ratios, 1.0, 0.02 + 5 * trial.tolerance, 0.02)

    trial.measure(
        experiment, target.dim, first=512 if trial.slow else 8192, budget=40 / trial.tolerance**2
    )


def independent_coordinates(trial: Trial) -> None:
    """Each coordinate gets noise of its own.

    Why: two coordinates that share a draw are each right on their own.
    Targets: flat, in 96 dimensions. One run picks the most alike pair, and fresh ones judge it.
    Tolerance: 5 t on the agreement of signs, with no allowance.
    """
    system, target = Langevin.warm(trial), flat(trial.dim(96))
    if target.dim == 1:
        raise NotApplicable("the adapter takes one dimension only")

    def noise(chains: int) -> Array:
        a, b = (system.run(target, system.rest(chains, target.dim), 1, 0.01)[-1] for _ in "ab")
        return np.asarray(a - b)

    pilot = np.sign(noise(128 if trial.slow else 1024))
    i, j = np.unravel_index(
        np.argmax(abs(np.triu(pilot.T @ pilot, 1)) + np.eye(target.dim, k=1) / 2), (target.dim,) * 2
    )

    def experiment(chains: int) -> Iterator[Observation]:
        kicks = noise(chains)
        alike = calls.agreement(kicks[:, [i]], kicks[:, [j]])
        yield calls.unrelated(
            f"the agreement of coordinates {i} and {j}", alike, 5 * trial.tolerance
        )

    trial.measure(experiment, target.dim, budget=20 / trial.tolerance**2)


def equilibrium(trial: Trial) -> None:
    """Started from the Boltzmann law, positions and momenta each keep it.

    Why: rates read off a Gaussian say nothing of other forces, nor of a matrix of masses.
    Targets: a correlated Gaussian, a skewed one and the double well, at h × fastest rate = 0.02,
    or 0.05 where t is widened; then one call of 1,200 steps, in which a decaying schedule shows.
    Tolerance: 5 t, or 25% in the long call, beyond an allowance of 4 (h × fastest rate)^order.
    """
    dim = trial.dim(8 if trial.slow else 3)
    targets = [setups.correlated(dim), setups.skewed(dim), setups.double_well(dim)]
    step = 0.05 if trial.slow else 0.02
    _keeps_boltzmann(
        trial, targets, step, 5 * trial.tolerance, 4 * step ** (trial.traits.order or 1)
    )
    if trial.ledger.verdict != "fail":
        wide = setups.plain(trial.dim(128 if trial.slow else 16), 0.3)
        _keeps_boltzmann(trial, [wide], 0.05, 0.25, 4 * 0.05 ** (trial.traits.order or 1), time=60)
    _plot_step_bias(trial)


def _plot_step_bias(trial: Trial) -> None:
    """How the temperature of positions drifts off at steps too large to be judged."""
    system, target = Langevin.cold(trial), setups.plain(trial.dim(128 if trial.slow else 16))
    sizes, seen = np.array([0.1, 0.2, 0.4, 0.6, 0.8]) / system.fastest(target.curvature), []
    with trial.may_refuse("a large step"):
        for step_size in sizes:
            rest = system.rest(8 if trial.slow else 256, target.dim)
            q = system.run(target, rest, 60, step_size)[0]
            seen.append(np.mean(q * q) * target.curvature)
        curves: Curves = {
            "measured": (sizes, seen, "points"),
            "asked for": (sizes, 0 * sizes + system.kT, "line"),
        }
        trial.plot("Temperature against step size", "step size", "kT of positions", curves)


def _keeps_boltzmann(
    trial: Trial,
    targets: list[Target],
    step: float,
    margin: float,
    allowance: float,
    time: float = 2.5,
) -> None:
    """`time` and `step` are in units of the fastest time scale."""
    dim = targets[0].dim
    system = Langevin.cold(trial).heaviest(dim)
    root = setups.mass_root(system.mass, dim) * system.kT**0.5

    def experiment(target: Target, chains: int) -> Iterator[Observation]:
        start = [target.draw(trial.rng, chains, system.kT) - target.centre]
        if system.inertial:
            start.append(trial.rng.standard_normal((chains, dim)) @ root)
        step_size = step / system.fastest(target.curvature)
        q, *momenta = system.run(target, np.array(start), round(time / step), step_size)
        z = target.scores(q + target.centre, system.kT)
        yield from standard_normal(f"of positions on the {target.name}", z, margin, allowance)
        for p in momenta:
            z = p @ np.linalg.inv(root)
            yield from standard_normal(f"of momenta on the {target.name}", z, margin, allowance)

    trial.ledger.settle(
        trial.repeat(partial(experiment, t), dim, budget=400 / margin**2 / dim) for t in targets
    )


def scheme(trial: Trial) -> None:
    """A declared scheme has that scheme's exact law after a few steps, large ones too.

    Why: a small step hides every error of order h, such as two updates in the wrong order.
    Targets: a correlated Gaussian, from 20 widths out, at h × fastest rate = 0.3 and 0.9.
    Tolerance: t, with no allowance.
    """
    target = setups.correlated(trial.dim(32 if trial.slow else 4))
    system = Langevin.warm(trial).heaviest(target.dim)

    def experiment(step: float, steps: int, chains: int) -> Iterator[Observation]:
        step_size = step / system.fastest(target.curvature)
        law = system.step(trial.traits.scheme, target.hessian, step_size).repeated(steps)
        start = trial.rng.normal(0, 20, system.rest(chains, target.dim).shape)
        end = system.run(target, start, steps, step_size)
        residual = np.hstack(list(end)) - np.hstack(list(start)) @ law.matrix.T
        z = residual @ np.linalg.inv(np.linalg.cholesky(law.noise)).T
        yield from standard_normal(f"after {steps} steps of {step_size:.2g}", z, trial.tolerance)

    cases = [(0.9, trial.steps(2)), (0.3, trial.steps(5))]
    trial.ledger.settle(trial.repeat(partial(experiment, *case), target.dim) for case in cases)


def order(trial: Trial) -> None:
    """Errors in the mean and in the variance shrink at the declared weak order.

    Why: an order is a promise about large steps, which is where a sampler gets used.
    Targets: a Gaussian, at h × fastest rate from 0.5 down to 1/32. The mean needs replay.
    Tolerance: 0.3 on the order; t on the variance, beyond an allowance of 2 × 0.1^order.
    """
    system, target = Langevin.warm(trial), setups.plain(trial.dim(16), 0.5)
    if system.replays():
        time = trial.steps(2) / 2 / system.fastest(target.curvature)
        exact = system.step(None, target.curvature, time).matrix
        errors, noise = [], []
        for halvings in range(5):
            steps = trial.steps(2) * 2**halvings
            seen = system.response(target, 0.1, 8 if trial.slow else 256, steps, time / steps)
            errors.append(float(abs(seen.mean(axis=-1) - exact).max()))
            noise.append(float(7 * seen.std(axis=-1).max() / seen.shape[-1] ** 0.5))
        expect_order(trial, errors, noise)
    _keeps_boltzmann(trial, [target], 0.1, trial.tolerance, 2 * 0.1 ** (trial.traits.order or 1))


def add_to(laws: Book) -> None:
    laws.law(headline=True)(temperature)
    laws.law()(drift)
    laws.law()(diffusion)
    laws.law()(every_coordinate)
    laws.law("scheme", cause="declared-scheme")(scheme)
    laws.law(cause="state-leaks")(calls.no_memory)
    laws.law(cause="shared-noise")(calls.independent_noise)
    laws.law(cause="shared-noise")(independent_coordinates)
    laws.law()(equilibrium)
    laws.law("order", cause="declared-order")(order)
