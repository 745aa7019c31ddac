"""The laws of Langevin dynamics, with inertia or without."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget
from samplerspec.checks.trial import Curves, Trial
from samplerspec.errors import NotApplicable
from samplerspec.evidence.ledger import Stream
from samplerspec.evidence.observations import Observation, at_least, equal, mean
from samplerspec.laws.book import Book
from samplerspec.laws.shared import calls
from samplerspec.measure import setups
from samplerspec.measure.convergence import expect_order
from samplerspec.measure.endurance import LongRun
from samplerspec.measure.normality import standard_normal
from samplerspec.measure.rates import Langevin, Rates, later_lags
from samplerspec.targets.product import Product, flat, ramp

_MEMORY = "if its noise has a long memory, declare that many steps as warmup"
_STEP_BIAS = (
    "its error still shrinks with the step, so declare gradient_noise or warmup if it has one"
)
_FINER = (1, 4, 16)  # by how much the step is cut, to tell its own error from a fault
_MOST_STEPS = 4000  # of a run whose step a noisy gradient has cut
_STRONG = 1e6
_LEAST_CHAINS = 16  # in a batch, whose scatter gives its error


def temperature(trial: Trial) -> None:
    """Noise and drift balance at the kT that was asked for, in position and momentum alike.

    Why: this is the number that a sampler exists to get right. Short runs give the drift and the
    noise, and from them the stationary law, in a fraction of the work of waiting for it.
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

    # One step is enough to pass, and a later span must repeat an error: see Rates.noise.
    first = max(int(1.6 / trial.tolerance**2 / dim), _LEAST_CHAINS)
    budget = max(800 / dim, 4) / trial.tolerance**2
    spans = [(0, trial.steps(1)), *later_lags(trial, 1)]
    trial.outlast(
        (
            trial.repeat(partial(experiment, lags), dim, Budget(first=first, most=budget))
            for lags in spans
        ),
        _MEMORY,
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
    Targets: a Gaussian of up to 1,024 dimensions, from rest, between steps 4 and 24, or later.
    Tolerance: 4 t, of which t/5 is allowance.
    """
    system = Langevin.cold(trial)
    rates, dim = Rates(system), setups.wide(trial)
    system.require_own_steps()
    tolerance, allowance = 4 * trial.tolerance, rates.allowance

    def experiment(lags: tuple[int, int], chains: int) -> Iterator[Observation]:
        growth = rates.noise(chains, dim, lags)
        key = "the diffusion rate over its true value"
        yield mean(key, growth, 1.0, tolerance, allowance).bounding()
        spread = system.step(None, 0.0, lags[0] * rates.step_size).noise[-1, -1] ** 0.5
        kicks = rates.kicks(chains, dim, lags[0]) / spread
        yield mean("the mean of the noise", kicks[-1].mean(axis=1), 0.0, tolerance, allowance)
        if system.inertial:
            leak = np.mean(kicks[0] ** 2, axis=1)
            yield mean("the noise in the position", leak, 0.0, tolerance, allowance)

    trial.outlast(
        (
            trial.repeat(partial(experiment, lags), dim, Budget(first=_LEAST_CHAINS))
            for lags in later_lags(trial, 4)
        ),
        _MEMORY,
    )


def strong_force(trial: Trial) -> None:
    """A force of a million acts in full, at some step size.

    Why: a clipped gradient changes the law wherever the energy is steep, however small the step.
    Taming it does not, since that vanishes with the step.
    Targets: a constant force, for one step of each size from 10⁻² down to 10⁻¹⁴.
    Tolerance: 25% on the force, of which 10% is allowance.
    """
    system, dim, lag = Langevin.warm(trial), trial.dim(16), trial.steps(1)

    def pulled(force: float, step_size: float) -> Stream:
        def experiment(chains: int) -> Iterator[Observation]:
            end = system.run(ramp(dim, force), system.rest(chains, dim), lag, step_size / lag)[-1]
            true = -force * step_size / (1 if system.inertial else system.friction)
            key = f"the response to a force of {force:g} over its true value"
            yield mean(key, end.mean(axis=1) / true, 1.0, 0.25, 0.1)

        return trial.repeat(
            experiment, dim, Budget(most=10**6 / dim), refusable=f"a force of {force:g}"
        )

    # The smallest step is for schemes in which the force only tilts the noise.
    if any(trial.shortcut(pulled(_STRONG, h)) for h in (1e-2, 1e-5, 1e-11, 1e-14)):
        return
    trial.settle([pulled(_STRONG, 1e-8)])
    if trial.failed and trial.holds(lambda: trial.settle([pulled(1, 0.05)])):
        trial.cause = "gradient-clipped"


def every_coordinate(trial: Trial) -> None:
    """Drift and noise are right in each coordinate, with the most general mass.

    Why: a fault in one coordinate is lost in a pool of a thousand.
    Targets: a correlated Gaussian of 6 dimensions, at h × fastest rate = 0.002. The drift needs
    seeds that replay.
    Tolerance: 5 t on the mean drift and on the noise, beyond an allowance of 2%.
    """
    target = setups.correlated(trial.dim(6))
    system, lag = Langevin.warm(trial).heaviest(target.dim), trial.steps(1)
    warm = Langevin.warm(trial)
    warm.require_own_steps()
    step_size = warm.calm(0.002 / system.fastest(target.curvature) / lag, 0.002)
    points = trial.rng.standard_normal(system.rest(3, target.dim).shape)
    rows = np.hstack(list(points))
    true = rows @ system.step(None, target.hessian, lag * step_size).matrix.T - rows

    def drifts(chains: int) -> Iterator[Observation]:
        """A noisy gradient or a random step scatters the drift, so only its mean is judged."""
        start, seed = np.tile(points, (1, chains, 1)), trial.seed(len(rows) * chains)
        ahead, behind = (system.run(target, s * start, lag, step_size, seed) for s in (1, -1))
        moves = np.hstack(list((ahead - behind) / 2 - start)).reshape(chains, *rows.shape)
        errors = (moves - true) / np.sqrt(np.mean(true**2, axis=0))
        allowance = 0.02 + 100 * trial.rounding
        for point, i in np.ndindex(rows.shape):
            name = f"{'momentum' if i >= target.dim else 'coordinate'} {i % target.dim}"
            key = f"the relative error in the drift of {name} at point {point}"
            yield mean(key, errors[:, point, i], 0.0, allowance + 5 * trial.tolerance, allowance)

    def noises(lags: tuple[int, int], chains: int) -> Iterator[Observation]:
        early, late = (system.step(None, target.hessian, n * step_size).noise for n in lags)
        growth = np.diag(late - early)[-target.dim :]
        a, b = (system.run(target, system.rest(chains, target.dim), n, step_size)[-1] for n in lags)
        for i, ratios in enumerate(((b * b - a * a) / growth).T):
            key = f"the noise in coordinate {i} over its true variance"
            yield mean(key, ratios, 1.0, 0.02 + 5 * trial.tolerance, 0.02).bounding()

    budget = 40 / trial.tolerance**2
    if warm.replays() and Rates(warm).smooth:
        trial.measure(drifts, rows.size, Budget(first=64, most=budget))
    if not trial.failed:
        first = 512 if trial.slow else 8192
        trial.outlast(
            (
                trial.repeat(partial(noises, lags), target.dim, Budget(first=first, most=budget))
                for lags in later_lags(trial, 1)
            ),
            _MEMORY,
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

    trial.measure(experiment, target.dim, Budget(most=20 / trial.tolerance**2))


def equilibrium(trial: Trial) -> None:
    """Started from the Boltzmann law, positions and momenta each keep it.

    Why: rates read off a Gaussian say nothing of other forces, nor of a matrix of masses.
    Targets: a correlated Gaussian, a skewed one and the double well, at h × fastest rate = 0.02,
    or 0.05 where t is widened. An error must persist at a quarter of the step to fail.
    Tolerance: 5 t beyond an allowance of 4 (h × fastest rate)^order.
    """
    dim, step = trial.dim(8 if trial.slow else 3), 0.05 if trial.slow else 0.02
    allowance = 4 * step ** (trial.traits.order or 1)
    for target in setups.correlated(dim), setups.skewed(dim), setups.double_well(dim):
        if not trial.failed:
            trial.outlast(
                (
                    _keeps_boltzmann(trial, target, step / finer, 5 * trial.tolerance, allowance)
                    for finer in _FINER
                ),
                _STEP_BIAS,
            )
    _plot_step_bias(trial)


def long_run(trial: Trial) -> None:
    """The Boltzmann law is still kept after one call of 10,000 steps.

    Why: a schedule may decay, and a store of noise may run out.
    Targets: a Gaussian, at h × fastest rate = 0.02, and less before it fails. A one-chain adapter
    that takes under 128 dimensions gets 3,000 steps.
    Tolerance: 25% on the variance, or 75% where t is widened, beyond an allowance of 8%.
    """
    system, target = Langevin.cold(trial), setups.plain(trial.dim(128 if trial.slow else 16), 0.3)
    step_size = system.calm(0.02 / system.fastest(target.curvature), 0.02)

    def draw(chains: int) -> Array:
        start = system.rest(chains, target.dim)
        start[0] = target.draw(trial.rng, chains, system.kT) - target.centre
        start[1:] = trial.rng.normal(0, (system.mass * system.kT) ** 0.5, start[1:].shape)
        return start

    def scores(states: Array) -> Array:
        return target.scores(states[0] + target.centre, system.kT)

    def at(step_size: float) -> LongRun:
        advance = partial(system.run, target, step_size=step_size)
        return LongRun(trial, draw, advance, scores, 10_000, target.dim, allowance=0.08)

    trial.outlast((at(step_size / finer).batches() for finer in _FINER), _STEP_BIAS)
    at(step_size).name_cause()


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
    trial: Trial, target: Product, step: float, margin: float, allowance: float
) -> Stream:
    """`step` is in units of the fastest time scale, of which a run lasts 2.5."""
    dim = target.dim
    system = Langevin.cold(trial).heaviest(dim)
    root = setups.mass_root(system.mass, dim) * system.kT**0.5
    fastest = system.fastest(target.curvature)
    step_size = Langevin.cold(trial).calm(step / fastest, allowance / 2)
    steps = min(round(2.5 / fastest / step_size), _MOST_STEPS)

    def experiment(chains: int) -> Iterator[Observation]:
        start = [target.draw(trial.rng, chains, system.kT) - target.centre]
        if system.inertial:
            start.append(trial.rng.standard_normal((chains, dim)) @ root)
        q, *momenta = system.run(target, np.array(start), steps, step_size)
        z = target.scores(q + target.centre, system.kT)
        yield from standard_normal(f"of positions on the {target.name}", z, margin, allowance)
        for p in momenta:
            z = p @ np.linalg.inv(root)
            yield from standard_normal(f"of momenta on the {target.name}", z, margin, allowance)

    return trial.repeat(experiment, dim, Budget(most=400 / margin**2 / dim))


def scheme(trial: Trial) -> None:
    """A declared scheme has that scheme's exact law after a few steps, large ones too.

    Why: a small step hides every error of order h, such as two updates in the wrong order.
    Targets: a correlated Gaussian, from 20 widths out, at h × fastest rate = 0.3 and 0.9.
    Tolerance: t, with no allowance. With `gradient_noise`, t/10 on the mean alone.
    """
    target = setups.correlated(trial.dim(32 if trial.slow else 4))
    system = Langevin.warm(trial).heaviest(target.dim)

    def experiment(step: float, steps: int, chains: int) -> Iterator[Observation]:
        step_size = step / system.fastest(target.curvature)
        law = system.step(trial.traits.scheme, target.hessian, step_size).repeated(steps)
        start = trial.rng.normal(0, 20, system.rest(chains, target.dim).shape)
        end = system.run(target, start, steps, step_size)
        residual = np.hstack(list(end)) - np.hstack(list(start)) @ law.matrix.T
        whitener = np.linalg.inv(np.linalg.cholesky(law.noise)).T
        z = residual @ whitener
        where = f"after {steps} steps of {step_size:.2g}"
        if trial.traits.gradient_noise:  # which widens the law, and leaves its mean alone
            pull = (np.hstack(list(start)) @ law.matrix.T) @ whitener
            along = np.sum(z * np.sign(pull), axis=1) / np.mean(np.sum(abs(pull), axis=1))
            yield mean(f"the relative error of the mean {where}", along, 0.0, trial.tolerance / 10)
        else:
            yield from standard_normal(where, z, trial.tolerance)

    cases = [(0.9, trial.steps(2)), (0.3, trial.steps(5))]
    trial.settle(trial.repeat(partial(experiment, *case), target.dim) for case in cases)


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
    allowance = 2 * 0.1 ** (trial.traits.order or 1)
    trial.settle([_keeps_boltzmann(trial, target, 0.1, trial.tolerance, allowance)])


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
    laws.law()(strong_force)
    laws.law()(long_run)
    laws.law("order", cause="declared-order")(order)
