"""Two modes, 0.2 N(−2, 0.5²) + 0.8 N(2, 0.5²), and how long Langevin takes between them."""

from functools import cache, partial

import numpy as np
from scipy.special import ndtr

from samplerspec.arrays import Array
from samplerspec.checks.properties import between, for_all
from samplerspec.checks.trial import Curves, Trial
from samplerspec.claims.claim import EULER, Sampled, Seen, claim, overdamped, reference
from samplerspec.claims.fairness import heating
from samplerspec.claims.landscapes import judge_motion
from samplerspec.claims.long_runs import long_run_dim, snapshots, takes_plain_steps
from samplerspec.claims.rerun import as_precisely, as_written, found, proportion, rerun, restate
from samplerspec.claims.springs import ALLOWANCE
from samplerspec.evidence.observations import equal, mean, share
from samplerspec.measure.landscape import Landscape, transition_matrix
from samplerspec.targets.product import ramp
from samplerspec.targets.shapes import DoubleWell, Mixture
from samplerspec.theory.grid import Density, advance, cells, steps_to_leave
from samplerspec.theory.landscape import Motion, barrier

MODES = Mixture(right=0.8, offset=2.0, width=0.5)
VALLEY, WIDE = Landscape(MODES, reach=4.5), Landscape(MODES, reach=6.5)
CHAINS, STEP, TIMES = 10_000, 0.01, (20, 2000)
ESCAPE_CHAINS, ESCAPE_STEPS = 1024, 4000  # a tenth of the mean wait, in which about 90 get across


def crossing_times(motion: Motion) -> dict[str, float]:
    there, back = motion.passage_time(-2, 2), motion.passage_time(2, -2)
    return {"left-to-right": there, "right-to-left": back, "ratio": back / there}


def first_passage_values() -> dict[str, float]:
    times = crossing_times(VALLEY.motion())
    return times | {"lower-bound": times["left-to-right"]}


def chain_crossing_times(matrix: Array, x: Array, step: float) -> dict[str, float]:
    """For a chain that moves by `matrix` once in each `step` of time."""
    there, back = (step * steps_to_leave(matrix, inside) for inside in (x < 2, x > -2))
    return {
        "left-to-right": float(np.interp(-2, x, there)),
        "right-to-left": float(np.interp(2, x, back)),
    }


@cache
def times_at_the_step() -> dict[str, float]:
    start, matrix = VALLEY.motion().stepped(STEP, start=(-2, 2))
    return chain_crossing_times(matrix, start.x, STEP)


def count_transitions(trial: Trial) -> None:
    """The times at the text's step again, from counted moves alone, with no model of a step."""
    x, steps = cells(-3.4, 3.4, 0.1), 4

    def experiment(replicates: int) -> Seen:
        matrices = (transition_matrix(trial, VALLEY, x, steps, STEP) for _ in range(replicates))
        times = [chain_crossing_times(matrix, x, steps * STEP) for matrix in matrices]
        for key, exact in times_at_the_step().items():
            logs = np.log([time[key] for time in times])
            yield mean(f"{key}: ln of the time at h = {STEP}", logs, np.log(exact), 0.22, 0.02)

    trial.settle([(experiment(16) for _ in range(64))])


@cache
def escaped_share(steps: int) -> float:
    """Of chains from the left mode, the share that is right of 0 after that many steps."""
    start, step = VALLEY.motion().stepped(STEP, start=(-2.01, -1.99))
    return float(advance(start.mass, step, steps - 1) @ (start.x > 0))


def watch_escapes(trial: Trial) -> None:
    """One run with every step taken. It is coarse, but sees a sampler that goes wrong late."""
    if (dim := long_run_dim(trial)) is None:
        trial.notes.append("extrapolated from short runs alone, since long ones are too slow")
        return
    steps = trial.steps(ESCAPE_STEPS)
    key, expected = f"share that escapes in {steps:,} steps", escaped_share(steps)
    # An error in kT, or in the force, changes the rate by its exponential times the barrier.
    error = 0.0 if trial.traits.scheme else ALLOWANCE * STEP / MODES.width**2
    allowance = expected * np.expm1(height_values()["noise0"] * (error + heating(trial, STEP)))

    def experiment(chains: int) -> Seen:
        ends = VALLEY.advance(trial, dim, steps, STEP)(np.full((1, chains), -2.0), padded=False)
        escaped = np.where(np.isfinite(ends), ends > 0, np.nan)
        yield share(key, escaped, expected, allowance + expected, allowance).optional()

    rerun(trial, experiment, ESCAPE_CHAINS)
    if not trial.failed:
        trial.notes.append(f"the {key} is {found(trial, key):.2g}, against {expected:.2g}")


@overdamped("mixture.first-passage", first_passage_values)
def first_passage(trial: Trial) -> None:
    """Over a barrier of 8 kT, a time good to 10% takes a temperature good to about 1%."""
    seen = judge_motion(trial, VALLEY, crossing_times, precision=0.008, gain=8, headline=True)
    shorter = found(trial, "left-to-right")
    restate(trial, "lower-bound", shorter, first_passage_values()["lower-bound"])
    if takes_plain_steps(trial):
        count_transitions(trial)
    if not trial.failed:
        watch_escapes(trial)
    if seen and seen.diffusion > 0:
        true, some = VALLEY.motion(len(seen.x)), slice(48, -48, 8)
        curves: Curves = {
            "exact": (true.x[some], true.energy()[some], "line"),
            "measured": (seen.x[some], seen.energy()[some], "points"),
        }
        trial.plot("The barrier that the sampler's own steps see", "x", "U/kT", curves)


@overdamped("mixture.kramers", needs=("kT",))
def kramers(trial: Trial) -> None:
    def log_time(kT: float, motion: Motion) -> dict[str, float]:
        return {f"ln time at kT = {kT:g}": float(np.log(motion.passage_time(-1, 1)))}

    @for_all(trial, examples=6, height=between(1, 8))
    def slope_is_the_barrier(height: float) -> Seen:
        wells = [Landscape(DoubleWell(height, 0.0), 2.0, height / n) for n in (10, 20)]
        warm, cold = (np.log(well.motion().passage_time(-1, 1)) for well in wells)
        yield equal("slope against 1/kT, in barriers", (cold - warm) / 10, 1.0, allowance=0.01)

    for kT in (0.5, 0.25):
        judge_motion(trial, Landscape(DoubleWell(2.0, 0.0), 2.0, kT), partial(log_time, kT))
    rise = found(trial, "ln time at kT = 0.25") - found(trial, "ln time at kT = 0.5")
    restate(trial, "measured slope against 1/kT", rise / (1 / 0.25 - 1 / 0.5), 2.0)


@overdamped("mixture.flux-balance")
def flux_balance(trial: Trial) -> None:
    def ratio(right: float, motion: Motion) -> dict[str, float]:
        return {f"ratio of times at a right weight of {right}": crossing_times(motion)["ratio"]}

    @for_all(trial, examples=6, right=between(0.1, 0.9))
    def times_stand_as_the_weights(right: float) -> Seen:
        of_times = crossing_times(Landscape(Mixture(right), 4.5).motion())["ratio"]
        yield equal("ratio of times/of weights", of_times * (1 / right - 1), 1, allowance=0.01)

    for right in (0.35, 0.9):
        judge_motion(trial, Landscape(Mixture(right), 4.5), partial(ratio, right), gain=2.5)


def right_shares(motion: Motion) -> dict[str, float]:
    start, step = motion.stepped(STEP, start=(-6, 6))
    laws = {time: advance(start.mass, step, round(time / STEP) - 1) for time in TIMES}
    return {f"t{time}": float(law @ (start.x > 0)) for time, law in laws.items()}


def right_share_values() -> dict[str, Sampled]:
    return {key: proportion(value, CHAINS) for key, value in right_shares(WIDE.motion()).items()}


@overdamped("mixture.langevin.right-share", right_share_values)
def right_share(trial: Trial) -> None:
    judge_motion(trial, WIDE, right_shares, step_size=STEP, precision=0.02)

    def experiment(chains: int) -> Seen:
        waits = [round(wait / STEP) for wait in np.diff(TIMES, prepend=0)]
        seen = snapshots(trial, WIDE, trial.rng.uniform(-6, 6, chains), STEP, waits)
        for x, (key, known) in zip(seen, right_share_values().items(), strict=True):
            yield as_precisely(f"{key}, every step taken", x > 0, known)

    if as_written(trial, EULER):
        rerun(trial, experiment, CHAINS)


def target_values() -> dict[str, float]:
    own_side = float(ndtr(MODES.offset / MODES.width))
    right = MODES.right * own_side + (1 - MODES.right) * (1 - own_side)
    steps = {f"steps-t{time}": time / STEP for time in TIMES}
    return {"right-mass": right, **steps, "steps-annealed": 10 * 100}


@claim("mixture.target", target_values)
def target(trial: Trial) -> None:
    exact = target_values()

    def experiment(count: int) -> Seen:
        draws = MODES.draw(trial.rng, (count,), kT=1.0)
        yield share("right-mass of exact draws", draws > 0, exact["right-mass"], trial.tolerance)

    trial.measure(experiment)
    # Under a unit force and no noise, the distance moved is the time that a step stands for.
    step = partial(reference(EULER), steps=1, seed=1, step_size=STEP, kT=0.0)
    tick = step(ramp(incline=-1.0), np.zeros((1, 1)))
    for time in TIMES:
        trial.expect(equal(f"steps-t{time}", time / tick, exact[f"steps-t{time}"], 1e-6))


def rises(left: float, middle: float, right: float) -> dict[str, float]:
    return {
        "from-left": middle - left,
        "from-right": middle - right,
        "rarity": np.exp(middle - left),
    }


def midpoint_values() -> dict[str, float]:
    return rises(*MODES.energy(np, np.array([-2.0, 0.0, 2.0])))


@claim("mixture.barrier.midpoint", midpoint_values)
def barrier_midpoint(trial: Trial) -> None:
    """−ln p against the work done against the score."""
    motion = VALLEY.motion()
    for key, value in rises(*np.interp([-2, 0, 2], motion.x, motion.energy())).items():
        trial.expect(equal(f"{key} as work", value, midpoint_values()[key], 1e-4 * value))


SMOOTHINGS = {"noise0": 0.0, "noise0.5": 0.5, "noise1": 1.0}


@cache
def height_values() -> dict[str, float]:
    """Smoothing a normal mode adds to its variance."""
    x = cells(-4, 4, 0.001)
    widths = {key: float(np.hypot(MODES.width, noise)) for key, noise in SMOOTHINGS.items()}
    return {key: barrier(Mixture(width=width).energy(np, x)) for key, width in widths.items()}


@claim("mixture.barrier.height", height_values)
def barrier_height(trial: Trial) -> None:
    """The same heights, by convolving the density itself."""
    for key, noise in SMOOTHINGS.items():
        law = Density.boltzmann(MODES, cells(-5.5, 5.5, 0.2 if noise else 0.005))
        if noise:
            law = law.step(lambda x: x, noise, onto=cells(-10, 10, 0.005))
        height = barrier(-np.log(law.mass[np.abs(law.x) < 4]))
        trial.expect(equal(f"{key} by convolution", height, height_values()[key], rounding=1e-3))
