"""Leaves exp(−U) exactly invariant at every step size, and mixes at one or more."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget
from samplerspec.checks.trial import Trial
from samplerspec.errors import NotApplicable, Undecided
from samplerspec.evidence.observations import Observation, equal, mean, share, variance
from samplerspec.laws.book import Book
from samplerspec.laws.diagnosis.calls import ignores_target
from samplerspec.laws.diagnosis.mcmc import diagnose
from samplerspec.laws.shared import calls, extremes
from samplerspec.measure import setups
from samplerspec.measure.endurance import LongRun
from samplerspec.measure.invariance import expect_kept, hostile, many
from samplerspec.measure.mixing import expect_mixing
from samplerspec.measure.normality import plot_draws, standard_normal, tail
from samplerspec.measure.step_search import Setting, forgetful
from samplerspec.measure.trajectory import expect_trajectories
from samplerspec.targets.product import flat, ramp

laws = Book("mcmc", diagnose)


@laws.law("scheme", "step_size", cause="declared-scheme")
def scheme(trial: Trial) -> None:
    """Under a constant force a named rule accepts every proposal, and moves as its formula says.

    Why: there the Hastings term cancels the energy exactly, so one rejection proves a fault, and
    the move shows what `step_size` and `mass` really mean.
    Targets: a ramp for MALA and HMC, and flat for the random walk, in up to 1,024 dimensions.
    Tolerance: t, with no allowance.
    """
    rule, h, dim = trial.traits.scheme, 0.37, setups.wide(trial)
    target = flat(dim) if rule == "rwm" else ramp(dim)
    mass = setups.mass(trial, dim) if rule == "hmc" else 1.0
    setting = Setting(target, h, trial.steps(1), mass=mass)
    if rule == "hmc" and not trial.takes("leapfrog_steps"):
        raise NotApplicable("the adapter does not take leapfrog_steps")
    # Each rule moves by a normal of covariance 2 s/m, which the force shifts by −s ∇U/m.
    s = (
        setting.steps
        * {"rwm": h * h / 2, "mala": h, "hmc": (setting.leapfrog_steps * h) ** 2 / 2}[str(rule)]
    )
    dense = np.ndim(mass) == 2

    def experiment(chains: int) -> Iterator[Observation]:
        start = trial.rng.standard_normal((chains, dim))
        move = setting.advance(trial, start) - start
        stayed = trial.per_group(np.all(abs(move) < 1e-6, axis=1))
        slack = 0.0 if trial.traits.dtype == "float64" else dim * trial.rounding / 10
        yield share("the share of rejections", stayed, 0.0, slack + 0.1, slack).optional()
        if dense:
            z = (move + s * target.grad(start) @ np.linalg.inv(mass)) @ setups.mass_root(
                mass, dim
            ).T
        else:
            z = (move + s * target.grad(start) / mass) * np.sqrt(mass)
        yield from standard_normal("of a move", z / (2 * s) ** 0.5, trial.tolerance)

    trial.measure(experiment, dim)
    if trial.failed or trial.slow or trial.traits.dtype != "float64":
        return
    # In many dimensions every move runs downhill, where too weak a Hastings term rejects nothing.
    narrow = Setting(replace(target, dim=trial.dim(8)), h, setting.steps, leapfrog_steps=1)
    start = trial.rng.standard_normal((2048, narrow.target.dim))
    rejections = np.sum(np.all(narrow.advance(trial, start) == start, axis=1))
    trial.expect(equal("the count of rejections in few dimensions", rejections, 0, rounding=2))


@laws.law(headline=True)
def temperature(trial: Trial) -> None:
    """Run until it has forgotten its starting energy, the chain is still at temperature 1.

    Why: a kernel that barely moves keeps any law, so only this turns invariance into a bound.
    Targets: a Gaussian of up to 1,024 dimensions, or of a few if the kernel is slow in many, at
    the step size where a pilot run mixes best.
    Tolerance: t times the share of the energy forgotten, with no allowance. For a kernel so slow
    that this would take over 2,000/t² chain-steps (400/t² where t is widened), it is what those
    afford, and the result says so.
    """
    fewer = [(12, 4000)] if trial.slow else [(8, 100), (2, 4000)]
    tries = (forgetful(trial, trial.dim(d), most) for d, most in [(setups.wide(trial), 40), *fewer])
    found = next(filter(None, tries), None)
    if found is None:
        raise Undecided(
            "the energy mixes too slowly to bound the temperature; "
            "let each of the adapter's steps take several of the kernel's"
        )
    forgotten, setting = found
    # A variance takes about 45/tolerance² draws, and `work` is what the profile spends on them.
    work = (400 if trial.slow else 2000) / trial.tolerance**2
    affordable = (45 * setting.steps / setting.target.dim / work) ** 0.5
    tolerance = max(trial.tolerance * forgotten, affordable)
    if affordable > trial.tolerance:
        trial.notes.append(f"it mixes slowly, in {setting.steps:,} steps")

    def experiment(chains: int) -> Iterator[Observation]:
        z = setting.scores(trial, chains)[1]
        wording = f"runs at kT = {{measured}} {setting.where(trial)}, but should at 1"
        yield variance("kT", z, 1.0, tolerance).bounding(1 / forgotten).saying(wording)
        yield mean(
            f"the mean, in standard deviations, {setting.where(trial)}", z, 0.0, tolerance, sd=1.0
        )

    trial.measure(
        experiment, setting.target.dim, Budget(most=400 / tolerance**2 / setting.target.dim)
    )


@laws.law("reversible", cause="not-reversible")
def detailed_balance(trial: Trial) -> None:
    """A reversible kernel goes from x to y as often as from y to x, far out in the tails too.

    Why: so any sign that flips with the direction of time has mean zero, which shows a bias long
    before the chain has moved far.
    Targets: Gaussians, in many dimensions at a small step, correlated at large ones, and from
    weighted starts three times too wide.
    Tolerance: 3 t on the mean sign, or 0.25 in many dimensions, with no allowance.
    """
    narrow = min(3 * trial.tolerance, 0.25)

    def experiment(
        setting: Setting, tolerance: float, width: float, chains: int
    ) -> Iterator[Observation]:
        target = setting.target
        start = target.draw(trial.rng, chains, kT=width**2)
        a, b = target.scores(start), target.scores(setting.advance(trial, start))
        rise = np.sum(b * b - a * a, axis=1)
        # The start's importance weight over the larger of the two ends', which is symmetric.
        weight = np.exp(np.minimum(rise * (1 - width**-2) / 2, 0))
        swirl = a[:, 0] * b[:, 1 % target.dim] - b[:, 0] * a[:, 1 % target.dim]
        for name, flow in {
            "outward": rise,
            "sideways": np.sum(b - a, axis=1),
            "circling": swirl,
        }.items():
            key = f"the net flow {name} {setting.where(trial)}" + " in the tails" * (width > 1)
            signs = weight * np.sign(np.round(flow, 5))
            yield calls.unrelated(key, trial.per_group(signs), tolerance)

    small, steps = setups.correlated(trial.dim(3)), trial.steps(1)
    cases = [
        (Setting(setups.plain(setups.wide(trial)), 0.1 if trial.slow else 0.02, steps), 0.25, 1.0)
    ]
    cases += [
        (Setting(small, h, steps), narrow, 1.0) for h in (0.5, 1.3)[: 1 + trial.takes("step_size")]
    ]
    if trial.group == 1 and not trial.traits.warmup:
        cases.append((Setting(setups.plain(trial.dim(1)), 0.6), narrow, 3.0))
    trial.settle(
        trial.repeat(
            partial(experiment, *case),
            case[0].target.dim,
            Budget(first=64, most=trial.group * 400 / case[1] ** 2),
            refusable=hostile(case[0]),
        )
        for case in cases
    )


@laws.law()
def invariance(trial: Trial) -> None:
    """Exact draws stay exact, at small steps and large, after one step and after many.

    Why: this is the definition of a correct kernel. The step sizes are fixed, because a fault
    that lowers acceptance steers a pilot run away from itself.
    Targets: Gaussians (correlated, of scale 0.1 and 10, of 64 dimensions), and a skewed, a
    heavy-tailed, a bimodal and a double-well one.
    Tolerance: 2 t on the correlated Gaussian and 3 t elsewhere, on the variance and mean of normal
    scores, with no allowance; 3 t throughout where t is widened. An error inside the tolerance is
    followed up while it looks real.
    """
    steps, one = many(trial), trial.steps(1)

    def dim(wanted: int) -> int:
        return trial.dim(wanted + 2 * trial.slow)

    gaussian = setups.correlated(dim(3))
    expect_kept(
        trial,
        [Setting(gaussian, h, steps) for h in (0.65, 1.2, 0.25)],
        (2 + trial.slow) * trial.tolerance,
    )
    settings = [
        Setting(setups.plain(trial.dim(1)), 0.9, one),
        Setting(setups.plain(dim(8)), 0.55, steps, leapfrog_steps=1),
        Setting(setups.plain(dim(64)), 0.12, steps, leapfrog_steps=7),
        Setting(gaussian, 2.7, one),
        Setting(setups.plain(dim(6)), 0.4, 2 * one, leapfrog_steps=23),
        Setting(setups.skewed(dim(1)), 0.8, steps),
        Setting(setups.heavy_tailed(dim(2)), 1.1, steps),
        Setting(setups.bimodal(dim(2)), 0.7, steps),
        Setting(setups.double_well(dim(2)), 0.4, steps),
        # A step size may be a length or a variance, so each scale gets one of each.
        *(Setting(setups.plain(dim(5), 0.1), h, steps) for h in (0.08, 0.007)),
        *(Setting(setups.plain(dim(5), 10.0), h, steps) for h in (7.0, 50.0)),
    ]
    if not trial.failed:
        expect_kept(trial, settings, 3 * trial.tolerance)
    picture = Setting(setups.bimodal(dim(2)), 0.4, steps)
    start = picture.target.draw(
        trial.rng, (300 if trial.slow else 4096) // trial.group * trial.group
    )
    plot_draws(trial, picture.target, picture.advance(trial, start))


@laws.law(cause="frozen-direction")
def mixing(trial: Trial) -> None:
    """At some step size, chains from one point part in every direction and in energy.

    Why: the identity, x → −x and a kernel with a frozen coordinate all keep the target.
    Targets: a Gaussian of 8 dimensions, for up to 600 steps, or eight times that before it fails.
    Tolerance: at least 15% of pairs part by 0.3 of each spread; a pass proves 2%.
    """
    expect_mixing(trial, setups.plain(trial.dim(8)))


@laws.law(cause="never-moves")
def ties(trial: Trial) -> None:
    """Chains also mix where the energy is the same everywhere.

    Why: a kernel that rejects ties is frozen there, and nowhere else.
    Targets: a box, with +inf outside. A library may refuse it.
    Tolerance: as for mixing.
    """
    with trial.may_refuse("a box"):
        expect_mixing(trial, setups.box(trial.dim(2)))


@laws.law()
def support(trial: Trial) -> None:
    """No chain leaves the support, and the law inside it is kept.

    Why: a comparison with NaN is false whichever way it is written, and min(0, NaN) may be 0.
    Targets: a box with +inf outside, and a half-line with NaN outside. A library may refuse them.
    Tolerance: no escape at all, and 3 t on normal scores, with no allowance.
    """

    def experiment(setting: Setting, chains: int) -> Iterator[Observation]:
        end = setting.advance(trial, setting.target.draw(trial.rng, chains))
        escaped = np.mean(~np.isfinite(setting.target.energy(end)))
        if escaped and np.isfinite(end).any() and not ignores_target(trial):
            trial.cause = "accepts-non-finite"
        yield equal(f"the share of chains outside {setting.where(trial)}", escaped, 0)
        yield from standard_normal(
            setting.where(trial), setting.target.scores(end), 3 * trial.tolerance
        )

    dim = trial.dim(3 if trial.slow else 2)
    settings = [Setting(t, 0.6, many(trial)) for t in (setups.half_line(dim), setups.box(dim))]
    trial.settle(
        trial.repeat(partial(experiment, s), dim, refusable=f"the {s.target.name}")
        for s in settings
    )


@laws.law()
def tails(trial: Trial) -> None:
    """Rare values stay as rare as they are.

    Why: a clipped state, a capped energy or a floor on acceptance barely moves a variance.
    Targets: a Gaussian and a heavy-tailed one, beyond 3, 4 and 5 standard deviations.
    Tolerance: 15 t of the share beyond 3, with no allowance. The others can only fail.
    """

    def experiment(setting: Setting, chains: int) -> Iterator[Observation]:
        z = setting.scores(trial, chains)[1]
        for beyond in (3, 4, 5):
            yield tail(setting.where(trial), z, beyond, 15 * trial.tolerance).optional(beyond > 3)

    dim = trial.dim(16 if trial.slow else 6)
    settings = [
        Setting(t, 0.5, many(trial) // 2) for t in (setups.plain(dim), setups.heavy_tailed(dim))
    ]
    trial.settle(trial.repeat(partial(experiment, s), dim, refusable=hostile(s)) for s in settings)


@laws.law("leapfrog_steps", "step_size")
def trajectory(trial: Trial) -> None:
    """A kernel that follows trajectories gains from them over a random walk.

    Why: with the force reversed HMC is still exact, and still mixes at a tiny step, but no faster
    than a random walk, whose best is 0.5% a move here.
    Targets: a constant force, under which leapfrog keeps the energy. A kernel that rejects moves
    there gets a Gaussian of 128 dimensions, with 8 leapfrog steps of the best size.
    Tolerance: each move that it tries forgets at least 1% of the position; a pass proves 0.5%.
    """
    if trial.dim(128) < 128 or trial.traits.warmup:
        raise NotApplicable("it takes 128 dimensions and single steps to tell")
    expect_trajectories(trial, trial.dim(128))


@laws.law()
def long_run(trial: Trial) -> None:
    """Exact draws are still exact after one call of 2,500 steps.

    Why: an adaptation or a schedule may set in late.
    Targets: a Gaussian of 16 dimensions, or of 128 where t is widened.
    Tolerance: 25% on the variance, or 75% where t is widened, with no allowance.
    """
    target = setups.plain(trial.dim(128 if trial.slow else 16))

    def advance(x: Array, steps: int) -> Array:
        return Setting(target, 1.7 / target.dim**0.5, steps).advance(trial, x)

    run = LongRun(trial, partial(target.draw, trial.rng), advance, target.scores, 2500, target.dim)
    trial.settle([run.batches()])
    run.name_cause()


laws.law()(extremes.many_dimensions)
laws.law()(extremes.energy_offset)
laws.law(cause="state-leaks")(calls.no_memory)
laws.law(cause="shared-noise")(calls.independent_noise)
