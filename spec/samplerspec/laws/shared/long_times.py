"""Laws of Langevin dynamics, with inertia or without, that take many steps to show."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget, ByCost, On, Tolerance
from samplerspec.checks.law import law
from samplerspec.checks.trial import Curves, Trial
from samplerspec.evidence.ledger import Stream
from samplerspec.evidence.observations import Observation
from samplerspec.measure import convergence, endurance, setups
from samplerspec.measure.normality import standard_normal
from samplerspec.measure.rates import Langevin
from samplerspec.targets.product import Product
from samplerspec.targets.target import Target

_STEP_BIAS = "its error shrinks with the step, so declare gradient_noise or warmup if it has one"
_FINER = (1, 4, 16)  # by how much the step is cut, to tell its own error from a fault
_TIME = 2.5  # of a run, in units of the fastest time scale
_MOST_STEPS = 4000  # of a run whose step a noisy gradient has cut
_FEW_CHAINS, _WIDE = ByCost(256, 8), ByCost(16, 128)


def _boltzmann(system: Langevin, target: Target, chains: int) -> Array:
    rng, root = system.trial.rng, setups.mass_root(system.mass, target.dim)
    states = [target.draw(rng, chains, system.kT)]
    if system.inertial:
        states.append(system.kT**0.5 * rng.standard_normal((chains, target.dim)) @ root)
    return np.array(states)


def _keeps_boltzmann(
    trial: Trial, target: Target, step: float, margin: float, allowance: float
) -> Stream:
    system, where = Langevin.cold(trial).with_general_mass(target.dim), f"on the {target.name}"
    whitener = np.linalg.inv(setups.mass_root(system.mass, target.dim)) / system.kT**0.5
    fastest = system.fastest(target.curvature)
    step_size = Langevin.cold(trial).calm(step / fastest, allowance / 2)
    steps = min(round(_TIME / fastest / step_size), _MOST_STEPS)

    def experiment(chains: int) -> Iterator[Observation]:
        q, *momenta = system.advance(target, _boltzmann(system, target, chains), steps, step_size)
        z = target.scores(q, system.kT)
        yield from standard_normal(f"of positions {where}", z, margin, allowance)
        for p in momenta:
            yield from standard_normal(f"of momenta {where}", p @ whitener, margin, allowance)

    return trial.repeat(experiment, target.dim, Budget.deciding(margin, target.dim))


@law(
    targets=[On(f, ByCost(3, 8)) for f in (setups.correlated, setups.skewed, setups.double_well)],
    step=ByCost(0.02, 0.05),
    margin=Tolerance(5),
    bias=4,
)
def equilibrium(
    trial: Trial, targets: list[Target], step: float, margin: float, bias: float
) -> None:
    """Started from the Boltzmann law, positions and momenta each keep it.

    Why: rates read off a Gaussian say nothing of other forces, nor of a matrix of masses.
    Targets: at a relative step of {step}, and smaller ones before it fails: {targets}
    Tolerance: {margin} on variances and means, beyond an allowance of {bias} × (relative
    step)^order.
    """
    allowance = bias * step ** (trial.traits.order or 1)
    for target in targets:
        runs = (_keeps_boltzmann(trial, target, step / n, margin, allowance) for n in _FINER)
        trial.outlast(runs, _STEP_BIAS)
    _plot_step_bias(trial)


def _plot_step_bias(trial: Trial) -> None:
    """How the temperature of positions drifts off at steps too large to be judged."""
    system, target = Langevin.cold(trial), On(setups.plain, _WIDE).value(trial.cost)
    sizes = np.array([0.1, 0.2, 0.4, 0.6, 0.8]) / system.fastest(target.curvature)
    rest = system.rest(_FEW_CHAINS.value(trial.cost), target.dim)
    with trial.may_refuse("a large step"):
        seen = [np.mean(system.run(target, rest, 60, h)[0] ** 2) * target.curvature for h in sizes]
        curves: Curves = {
            "measured": (sizes, seen, "points"),
            "asked for": (sizes, 0 * sizes + system.kT, "line"),
        }
        trial.plot("Temperature against step size", "step size", "kT of positions", curves)


@law(target=On(partial(setups.plain, scale=0.3), _WIDE), steps=10_000, step=0.02, allowance=0.08)
def long_run(trial: Trial, target: Target, steps: int, step: float, allowance: float) -> None:
    """The Boltzmann law is still kept after one long call.

    Why: a schedule may decay, and a store of noise may run out.
    Targets: {target}, for {steps:,} relative steps of {step}, and smaller ones before it fails. A
    slow adapter that takes fewer dimensions gets {endurance.SLOW_STEPS:,}.
    Tolerance: {endurance.MARGIN} on the variance, beyond an allowance of {allowance:.0%}.
    """
    system = Langevin.cold(trial)
    step_size = system.calm(step / system.fastest(target.curvature), step)
    draw = partial(_boltzmann, system, target)

    def scores(states: Array) -> Array:
        return target.scores(states[0], system.kT)

    advances = (partial(system.advance, target, step_size=step_size / n) for n in _FINER)
    runs = [
        endurance.LongRun(draw, each, scores, steps, target.dim, allowance) for each in advances
    ]
    endurance.expect_lasting(trial, runs, _STEP_BIAS)


@law(
    "order",
    cause="declared-order",
    target=On(partial(setups.plain, scale=0.5), 16),
    chains=_FEW_CHAINS,
    step=0.1,
    margin=Tolerance(1),
    bias=2,
)
def order(
    trial: Trial, target: Product, chains: int, step: float, margin: float, bias: float
) -> None:
    """Errors in the mean and in the variance shrink at the declared weak order.

    Why: an order is a promise about large steps, which is where a sampler gets used.
    Targets: {target}. The mean needs seeds that replay, and halves a large step four times.
    Tolerance: {convergence.SLACK} on the order of the mean. At a relative step of {step}, {margin}
    on the variance beyond an allowance of {bias} × (relative step)^order.
    """
    system = Langevin.warm(trial)
    if system.replays():
        time = trial.steps(2) / 2 / system.fastest(target.curvature)
        exact = system.step(None, target.curvature, time).matrix
        errors, noise = [], []
        for steps in (trial.steps(2) * 2**halvings for halvings in range(5)):
            seen = system.response(target, 0.1, chains, steps, time / steps)
            errors.append(float(abs(seen.mean(axis=-1) - exact).max()))
            noise.append(float(7 * seen.std(axis=-1).max() / chains**0.5))
        convergence.expect_order(trial, errors, noise)
    allowance = bias * step ** (trial.traits.order or 1)
    trial.settle([_keeps_boltzmann(trial, target, step, margin, allowance)])


LAWS = [equilibrium, long_run, order]
