"""Methods built on the pairing of friction and noise, which are routines and fit no kind."""

from collections.abc import Callable
from functools import partial

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.claims.claim import Sampled, Seen, claim, reference
from samplerspec.claims.rerun import sampled_variance
from samplerspec.evidence.observations import equal, variance
from samplerspec.measure.normality import standard_normal
from samplerspec.targets.product import gaussian
from samplerspec.targets.shapes import Mixture
from samplerspec.theory.spring import P, Q, Spring, hot_hmc_variance

HOT = {"step_size": 0.15, "momentum_variance": 4.0}


def hot_momentum_values() -> dict[str, Sampled]:
    return {"variance": sampled_variance(hot_hmc_variance(**HOT))}


@claim("underdamped.hot-momentum-hmc", hot_momentum_values)
def hot_momentum_hmc(trial: Trial) -> None:
    """Ten steps of 0.15 are nearly a quarter turn, which forgets the unit normal start."""
    hmc, target = reference("mistakes.hot_momentum.hmc"), gaussian()

    def settles(key: str, steps: int, leapfrog_steps: int, **given: float) -> None:
        exact = hot_hmc_variance(**given)

        def experiment(chains: int) -> Seen:
            start, seed = target.draw(trial.rng, chains), trial.seed()
            end = hmc(target, start, steps=steps, seed=seed, leapfrog_steps=leapfrog_steps, **given)
            yield variance(key, end, exact, 4 * trial.tolerance * exact, 1e-3 * exact)

        trial.measure(experiment)

    settles("variance", 5, 10, **HOT)
    # Only a coarse step shows the acceptance test, which pulls towards unit temperature.
    settles("variance at a step of 0.8", 20, 2, step_size=0.8, momentum_variance=4.0)


def normal_moments(
    trial: Trial, name: str, run: Spring, scheme: str, routine: Callable[..., tuple[Array, Array]]
) -> None:
    """Take every step of a linear run, and hold both ends to their exact normal laws."""
    exact, tolerance = run.moments(scheme), 5 * trial.tolerance

    def experiment(chains: int) -> Seen:
        starts = (np.full((chains, 1), value) for value in run.start)
        ends = routine(*starts, steps=run.steps, seed=trial.seed(), step_size=run.step_size)
        for of, state in ((Q, "position"), (P, "momentum")):
            scores = (ends[of] - exact.mean(of)) / exact.variance(of) ** 0.5
            yield from standard_normal(f"of {state} {name}", scores, tolerance)

    trial.measure(experiment)


@claim("underdamped.sghmc")
def sghmc(trial: Trial) -> None:
    """With friction it is the unit-temperature rule. Without, the minibatch is unpaired noise."""
    step, error = 0.2, 2.5
    routine = partial(reference("stochastic_gradient.sghmc"), gaussian(), error=error)
    damped = Spring(step, time=3, start=(3.0, 0.0), friction=1.5)
    naive = Spring(step, time=3, start=(3.0, 0.0), friction=0.0, noise=error * step**0.5)
    for name, run in (("with friction", damped), ("without friction", naive)):
        with_its_friction = partial(routine, friction=run.friction)
        normal_moments(trial, name, run, "symplectic-euler", with_its_friction)


@claim("underdamped.critically-damped")
def critically_damped(trial: Trial) -> None:
    friction = 3.0
    mass = friction**2 / 4
    forward = partial(reference("critical_damping.forward"), friction=friction)

    x, _ = forward(np.ones(8), np.zeros(8), steps=1, seed=trial.seed(), step_size=0.1)
    trial.expect(equal("position after one step from rest", x, 1.0))

    run = Spring(0.2, time=2, start=(3.0, 0.0), friction=friction, mass=mass)
    normal_moments(trial, "on the way", run, "euler-maruyama", forward)

    # Critical damping is the least friction at which the two decay rates are real, and they meet.
    decay = Spring(1, time=1, start=(1.0, 0.0), friction=friction, mass=mass).moments(None)
    rate = 2 / friction
    trial.expect(equal("mean at time 1", decay.mean(), (1 + rate) * np.exp(-rate)))

    def from_two_modes(chains: int) -> Seen:
        data, step = Mixture().draw(trial.rng, (chains,), kT=1.0), 0.08
        x, v = forward(data, 0 * data, steps=125, seed=trial.seed(), step_size=step)
        allowance = 2 * step * rate
        yield variance("final ⟨x²⟩", x, 1.0, allowance + 0.05, allowance)
        yield variance("final ⟨v²⟩/M", v / mass**0.5, 1.0, allowance + 0.05, allowance)

    trial.measure(from_two_modes)
