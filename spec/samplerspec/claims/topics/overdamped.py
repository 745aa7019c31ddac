"""Gradient descent with noise: how the noise must scale, and what the chains then settle to."""

from functools import partial

import numpy as np

from samplerspec.checks.properties import between, for_all
from samplerspec.checks.trial import Trial
from samplerspec.claims.accuracy import require_scheme
from samplerspec.claims.claim import Sampled, Seen, claim, overdamped
from samplerspec.claims.fairness import require_independent_chains
from samplerspec.claims.landscapes import judge_motion
from samplerspec.claims.long_runs import boltzmann_shares, judge_histogram, long_run_dim
from samplerspec.claims.rerun import sampled_variance
from samplerspec.claims.springs import FAINT, extrapolate, run_in_full
from samplerspec.errors import NotApplicable
from samplerspec.evidence.observations import equal, mean, variance
from samplerspec.measure.landscape import Landscape
from samplerspec.targets.product import gaussian
from samplerspec.targets.shapes import DoubleWell, Skewed
from samplerspec.theory import linear
from samplerspec.theory.grid import Density
from samplerspec.theory.landscape import Motion
from samplerspec.theory.spring import VARIANCE, Moments, Quantity, Spring, exact_variance

CHAINS = 4000


def opening_runs(noise: str) -> dict[float, Spring]:
    """U = x²/2 from x = 3 to time 30, at two learning rates."""
    runs = {}
    for eta in (0.01, 0.1):
        sigma = {"none": 0.0, "eta": eta, "root": (2 * eta) ** 0.5}[noise]
        runs[eta] = Spring.descent(eta, sigma, steps=round(30 / eta), start=3.0)
    return runs


def opening_values(noise: str) -> dict[str, Sampled]:
    values = {}
    for eta, run in opening_runs(noise).items():
        centre = float(run.moments("euler-maruyama").mean())
        values[f"mean-eta{eta}"] = Sampled(centre, (exact_variance(run) / CHAINS) ** 0.5)
        values[f"variance-eta{eta}"] = sampled_variance(exact_variance(run), CHAINS)
    return values


def run_opening(trial: Trial, noise: str) -> None:
    take = extrapolate if noise == "none" else run_in_full
    for eta, run in opening_runs(noise).items():
        # Lopsided noise shifts the mean by 1/η times its own, so the mean is the harder to pin.
        centre = Quantity(Moments.mean, scale=(max(run.kT, FAINT) / eta) ** 0.5, signed=True)
        take(trial, run, {f"variance-eta{eta}": VARIANCE, f"mean-eta{eta}": centre})


@overdamped("overdamped.noise-scaling.no-noise", partial(opening_values, "none"), needs=("kT",))
def no_noise(trial: Trial) -> None:
    run_opening(trial, "none")


@overdamped("overdamped.noise-scaling.eta-noise", partial(opening_values, "eta"), needs=("kT",))
def eta_noise(trial: Trial) -> None:
    run_opening(trial, "eta")


@overdamped("overdamped.noise-scaling.root-noise", partial(opening_values, "root"))
def root_noise(trial: Trial) -> None:
    run_opening(trial, "root")


@overdamped("overdamped.step-bias.law", needs=("scheme",))
def step_bias_law(trial: Trial) -> None:
    @for_all(trial, examples=8, eta=between(0.001, 1.99))
    def recursion_settles_at_the_formula(eta: float) -> Seen:
        settled = linear.overdamped("euler-maruyama", 1.0, eta).stationary()
        yield equal("variance × (1 − η/2)", settled * (1 - eta / 2), 1.0)

    for eta in (0.4, 1.0, 1.5):
        extrapolate(trial, Spring(eta, time=60), {f"variance at η = {eta}": VARIANCE})


BIASED = Spring(step_size=0.1, time=30)


@overdamped("overdamped.step-bias.value", lambda: {"variance": exact_variance(BIASED)})
def step_bias_value(trial: Trial) -> None:
    extrapolate(trial, BIASED, {"variance": VARIANCE})


@claim("overdamped.mala-removes-bias", kind="mcmc", on="metropolis.mala")
def mala_removes_bias(trial: Trial) -> None:
    """Without the test, eight steps from the target would show four fifths of the 5.3% bias."""
    require_scheme(trial, "mala")
    target = gaussian(trial.dim(16 if trial.slow else 1))

    def experiment(chains: int) -> Seen:
        start = target.draw(trial.rng, chains)
        end = trial.run(target, start, steps=8, step_size=0.1)
        yield variance("variance", end, 1.0, 2.5 * trial.tolerance)
        # Standing still would keep the variance too. Unrejected steps would make this 1.14.
        moved = ((end - start) ** 2).mean(axis=1)
        yield mean("squared distance moved", moved, 1.14, 0.9, 0.6).one_sided("at least")

    trial.measure(experiment, target.dim)


@overdamped("overdamped.sgld-is-langevin", needs=("kT",))
def sgld_is_langevin(trial: Trial) -> None:
    eta = 0.01
    for label, diffusion in (("√(2η)", 1.0), ("η", eta / 2)):

        def read(motion: Motion, label: str = label) -> dict[str, float]:
            force = float(motion.drift @ np.sign(-motion.x)) / len(motion.x)
            return {f"D with noise {label}": motion.diffusion, f"drift with noise {label}": force}

        judge_motion(trial, Landscape(Skewed(), reach=3, kT=diffusion), read, step_size=eta)


@overdamped("overdamped.fokker-planck")
def fokker_planck(trial: Trial) -> None:
    """A flat histogram on its way into two wells, long before it has settled."""
    if long_run_dim(trial) is None:
        raise NotApplicable("long runs need a batched adapter, or a scheme and 512 dimensions")
    require_independent_chains(trial)
    well = Landscape(DoubleWell(), reach=2.0, **trial.given(kT=0.7, friction=2.0))
    motion, step = well.motion(160), 0.002 * well.friction
    flat = Density.of(lambda x: np.abs(x) < 1, motion.x)
    for steps in map(trial.steps, (20, 100)):
        law = motion.spread(flat, steps * step)
        exact = {cut: law.below(cut) for cut in (-1.1, -0.7, 0.0, 0.7, 1.1)}
        judge_histogram(trial, well, 1.0, steps, step, exact)


@overdamped("overdamped.stationary-boltzmann")
def stationary_boltzmann(trial: Trial) -> None:
    shape, kT = DoubleWell(height=0.5, tilt=0.3), trial.given(kT=0.8)["kT"]
    for friction in (0.5, 3.0) if trial.takes("friction") else (1.0,):

        def read(motion: Motion, friction: float = friction) -> dict[str, float]:
            return {
                f"⟨x²⟩ at ζ = {friction}": motion.equilibrium().mean(np.square),
                f"crossing time/ζ at ζ = {friction}": motion.passage_time(-1, 1) / friction,
            }

        well = Landscape(shape, 3.0, kT, friction)
        judge_motion(trial, well, read, gain=1.5)

    exact = boltzmann_shares(shape, kT)
    judge_histogram(trial, well, 0.5, 400, 0.015 * well.friction, exact)  # six relaxation times
