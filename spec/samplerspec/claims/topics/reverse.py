"""The way back from noise to two modes, with the score and the noise paired rightly and wrongly."""

from functools import cache, partial
from math import sqrt

import numpy as np
from scipy.special import ndtri

from samplerspec.arrays import Array
from samplerspec.checks.trial import Curves, Trial
from samplerspec.claims.claim import Sampled, Seen, claim, for_adapters, reference
from samplerspec.claims.fairness import WIDEST_BOUND, skip_if_undecided
from samplerspec.claims.rerun import as_precisely, proportion, rerun, std_terms
from samplerspec.claims.spreading import pooled
from samplerspec.claims.topics.diffusion import TIME
from samplerspec.errors import NotApplicable
from samplerspec.evidence.observations import equal, mean
from samplerspec.measure.denoising.recognition import Recognised, recognise
from samplerspec.measure.generation import WIDTHS
from samplerspec.measure.normality import standard_normal
from samplerspec.targets.models import Model
from samplerspec.theory.diffusion import DATA, marginal, reversed_law, score
from samplerspec.theory.grid import Density, cells

STEPS, DRAWS = 1000, 10_000

final_law = cache(partial(reversed_law, TIME, STEPS))


def summary(law: Density, draws: int) -> dict[str, Sampled]:
    size = law.mean(np.abs)
    second, fourth = (float(law.mass @ (np.abs(law.x) - size) ** power) for power in (2, 4))
    return {
        "right-share": proportion(min(1 - law.below(0), 1), draws),
        "abs-mean": Sampled(size, sqrt(second / draws)),
        "abs-std": Sampled(sqrt(second), sqrt((fourth - second**2) / (4 * second * draws))),
    }


def terms(x: Array) -> dict[str, Array]:
    """The values whose means are the summary."""
    return {"right-share": 1.0 * (x > 0), "abs-mean": np.abs(x), "abs-std": std_terms(np.abs(x))}


def reverse_run(id: str, pull: float, noise: float) -> None:
    """Claim what dx = (x + pull·score) dτ + noise dB makes of standard normal draws."""

    def exact() -> dict[str, Sampled]:
        return summary(final_law(pull, noise), DRAWS)

    @claim(id, exact)
    def experiment(trial: Trial) -> None:
        known, ends = exact(), []

        def back(z: Array) -> dict[str, Array]:
            backwards = reference("diffusion.backwards")
            ends.append(backwards(trial.rng, score, z, TIME, STEPS, pull, noise))
            return terms(ends[-1])

        def run(draws: int) -> Seen:
            for key, values in back(trial.rng.standard_normal(draws)).items():
                if known[key].error:
                    yield as_precisely(key, values, known[key])
                else:
                    yield equal(key, values.mean(), known[key].exact)

        if noise or trial.profile == "deep":
            rerun(trial, run, DRAWS)
        else:  # without noise, evenly spread quantiles do better than ten times as many draws
            for key, values in back(ndtri(cells(0, 1, 1 / 1000))).items():
                trial.expect(equal(key, values.mean(), known[key].exact, known[key].error + 1e-9))
        draw(trial, ends[0], final_law(pull, noise))


def draw(trial: Trial, x: Array, law: Density) -> None:
    heights, edges = np.histogram(x, 60, density=True)
    every = 1 + len(law.x) // 200
    curves: Curves = {
        "measured": ((edges[1:] + edges[:-1]) / 2, heights, "bars"),
        "exact": (law.x[::every], law.mass[::every] / law.spacing, "line"),
    }
    trial.plot("Where the draws end", "x", "density", curves)


reverse_run("diffusion.reverse.sde", pull=2, noise=sqrt(2))
reverse_run("diffusion.reverse.ode", pull=1, noise=0)
reverse_run("diffusion.reverse.ode-plus-noise", pull=1, noise=sqrt(2))
reverse_run("diffusion.reverse.sde-without-noise", pull=2, noise=0)


@claim("diffusion.reverse.any-pair-strength")
def any_pair_strength(trial: Trial) -> None:
    time, steps = 0.4, 64

    def run(chains: int) -> Seen:
        for pair in 0, 0.4, 3:
            start = marginal(time).draw(trial.rng, (chains, 1), 1)
            x = reference("diffusion.reverse")(trial.rng, score, start, time, steps, pair)
            allowance = (1 + pair) * DATA.curvature * time / steps
            where = f"of normal scores at c = {pair}"
            yield from standard_normal(where, DATA.scores(x, 1), 8 * trial.tolerance, allowance)

    trial.measure(run)


def recovers_the_modes(trial: Trial) -> None:
    """An adapter owns its schedule, so it is held to the data, with allowances for two errors.

    Starting from pure noise moves a mean by at most start_snr × the data's rms, in standard
    deviations. The steps may leave 10/steps of one, and thrice what halving their number changes.
    Only an error beyond those fails, and only one within WIDEST_BOUND standard deviations passes.
    """
    dim, steps = pooled(trial, 256), min(trial.traits.max_steps, 250)
    modes = (1 - DATA.right, DATA.right), (-DATA.offset, DATA.offset), (DATA.width, DATA.width)
    model, chains = Model(*modes, dim), max(4096 // dim, 1)
    if model.inside(trial.traits.data_range, WIDTHS) != model:
        raise NotApplicable("the text's data do not lie inside the adapter's data_range")
    data = Density.boltzmann(DATA, cells(-6, 6, 0.02))
    known = summary(data, draws=1)
    slack = trial.traits.start_snr * sqrt(data.mean(np.square)) + 10 / steps

    widest = {key: WIDEST_BOUND * value.error for key, value in known.items()}
    widest["abs-std"] = WIDEST_BOUND / 2 * known["abs-std"].exact  # that share of the variance

    z = trial.rng.standard_normal((chains, dim))
    coarse, fine = (terms(trial.run(model, z, steps=n)) for n in (max(steps // 2, 1), steps))
    change = {key: np.nan_to_num(abs(fine[key].mean() - coarse[key].mean())) for key in known}

    def run(chains: int) -> Seen:
        x = trial.run(model, trial.rng.standard_normal((chains, dim)), steps=steps)
        for key, values in terms(x).items():
            allowance = slack * known[key].error + 3 * change[key]
            tolerance = min(allowance + 0.15 * known[key].error, widest[key])
            seen = mean(key, values, known[key].exact, tolerance, allowance)
            yield seen.bounding(gain=2) if key == "abs-std" else seen

    found = recognise(trial)
    if isinstance(found, Recognised) and not trial.holds(lambda: rerun(trial, run, chains, dim)):
        raise NotApplicable(f"{found}, but its {steps} steps err too much; raise max_steps")
    rerun(trial, run, chains, dim)
    skip_if_undecided(trial, "raise max_steps, or start from more noise and lower start_snr")


for_adapters("diffusion.reverse.sde", "diffusion", needs=("seed",))(recovers_the_modes)


@for_adapters("diffusion.reverse.ode", "diffusion")
def flow_recovers_the_modes(trial: Trial) -> None:
    if trial.takes("seed"):
        raise NotApplicable("the adapter takes a seed, so it runs the claim of the reverse SDE")
    recovers_the_modes(trial)
