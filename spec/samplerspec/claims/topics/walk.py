"""Walkers who toss coins on a square lattice, and what can be said of their speed."""

from functools import cache
from itertools import pairwise
from math import pi, sqrt

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget
from samplerspec.checks.properties import for_all
from samplerspec.checks.trial import Curves, Trial
from samplerspec.claims.claim import Sampled, Seen, claim, for_adapters, reference
from samplerspec.claims.rerun import as_precisely, found, proportion, ratio_terms, rerun
from samplerspec.claims.spreading import free_spread, rms
from samplerspec.evidence.observations import equal, mean, share
from samplerspec.theory.walks import lattice_axis, lattice_chance, lattice_distance, pearson_within

CROWD = 1_000_000
READINGS = 99, 100, 400
SITES = {"origin": 0, "site10": 10}
WINDOWS = 1, 4, 16, 64, 256, 1024


def walk(trial: Trial, walkers: int, steps: int) -> Array:
    return np.asarray(reference("walks.lattice_walk")(trial.rng, walkers, steps))


def averaged(sweeps: int, size: int) -> Array:
    """A unit mass at the index (0, 0) of a periodic grid, after the sweeps."""
    mass = np.zeros((size, size))
    mass[0, 0] = 1
    return np.asarray(reference("walks.neighbour_average")(mass, sweeps))


@cache
def occupation() -> dict[str, float]:
    return {f"{site}-n{n}": lattice_chance(n, x, 0) for n in READINGS for site, x in SITES.items()}


@cache
def crowd_values() -> dict[str, Sampled]:
    values = {key: proportion(chance, CROWD) for key, chance in occupation().items()}
    for n in READINGS:
        square, fourth = lattice_distance(n, 2), lattice_distance(n, 4)
        values[f"msd-n{n}"] = Sampled(square, sqrt((fourth - square**2) / CROWD))
    return values


@claim("walk.lattice.crowd", crowd_values)
def crowd(trial: Trial) -> None:
    known = crowd_values()

    def run(walkers: int) -> Seen:
        position = np.zeros((2, walkers), dtype=np.int32)
        for before, n in pairwise((0, *READINGS)):
            for stride in [1] * (n - before) if trial.profile == "deep" else [n - before]:
                position += walk(trial, walkers, stride)
            x, y = position
            yield as_precisely(f"msd-n{n}", x * x + y * y, known[f"msd-n{n}"]).bounding()
            for site, column in SITES.items():
                key, there = f"{site}-n{n}", (x == column) & (y == 0)
                if known[key].exact:
                    yield as_precisely(key, there, known[key])
                else:
                    yield equal(key, there.mean(), 0)

    rerun(trial, run, CROWD)


@claim("walk.lattice.neighbour-average", occupation)
def neighbour_average(trial: Trial) -> None:
    mass = averaged(0, size=241)
    for before, n in pairwise((0, *READINGS)):
        mass = reference("walks.neighbour_average")(mass, n - before)
        for site, x in SITES.items():
            trial.expect(equal(f"{site}-n{n}", mass[x, 0], occupation()[f"{site}-n{n}"], 1e-12))
    sites = np.arange(0, 61, 2)
    counted = [lattice_chance(400, x, 0) for x in sites.tolist()]
    curves: Curves = {
        "neighbour averaging": (sites, mass[sites, 0], "points"),
        "paths counted": (sites, counted, "line"),
    }
    trial.plot("Occupation after 400 steps", "site (x, 0)", "probability", curves)


def distances() -> dict[str, float]:
    root = sqrt(lattice_distance(100, 2))
    return {
        "mean-distance": lattice_distance(100, 1),
        "rms-distance": root,
        "rms-speed": root / 100,
    }


@claim("walk.lattice.typical-distance", distances)
def typical_distance(trial: Trial) -> None:
    def run(walkers: int) -> Seen:
        distance = np.hypot(*walk(trial, walkers, 100))
        root = sqrt(np.mean(distance**2))
        terms = (root + distance**2 / root) / 2  # their mean is the root mean square
        for key, values in zip(distances(), (distance, terms, terms / 100), strict=True):
            yield mean(key, values, distances()[key], trial.tolerance * distances()[key])

    trial.measure(run, budget=Budget(first=100_000))


@claim("walk.lattice.master-equation")
def master_equation(trial: Trial) -> None:
    @for_all(trial, examples=6, steps=range(1, 13))
    def averaging_counts_paths(steps: int) -> Seen:
        sites = np.arange(-steps, steps + 1)
        counted = [[lattice_chance(steps, x, y) for y in sites.tolist()] for x in sites.tolist()]
        mass = averaged(steps, size=len(sites))[np.ix_(sites, sites)]
        yield equal("averaged minus counted", mass - counted, 0, 1e-12)

    def run(walkers: int) -> Seen:
        for steps, site in (1, (0, -1)), (2, (0, 0)), (3, (-1, 2)), (70, (2, 0)):
            there = np.equal(walk(trial, walkers, steps).T, site).all(axis=1)
            chance = averaged(steps, size=61)[site]
            yield share(f"share on {site} after {steps}", there, chance, 0.05 * sqrt(chance))

    trial.measure(run)


@claim("walk.lattice.parity")
def parity(trial: Trial) -> None:
    @for_all(trial, examples=8, steps=range(1, 100, 2))
    def starting_colour_is_empty(steps: int) -> Seen:
        yield equal("walkers on it", np.sum(walk(trial, 1000, steps).sum(axis=0) % 2 == 0), 0)
        colour = np.add.outer(np.arange(20), np.arange(20)) % 2
        yield equal("mass on it", averaged(steps, size=20)[colour == 0].sum(), 0)


@claim("walk.variance-adds")
def variance_adds(trial: Trial) -> None:
    pearson_walk, wander = reference("walks.pearson_walk"), reference("walks.wander")

    def run(walkers: int) -> Seen:
        for n in 2, 9:
            squares = {
                "lattice": (walk(trial, walkers, n) ** 2).sum(axis=0),
                "any-heading": abs(pearson_walk(trial.rng, walkers, n)) ** 2,
                "lopsided": wander(lambda: trial.rng.exponential(size=walkers) - 1, n) ** 2,
            }
            for name, square in squares.items():
                key = f"mean square of {n} {name} steps"
                yield mean(key, square, n, 10 * trial.tolerance * n).bounding()

    trial.measure(run)


@claim("walk.pearson.mode-at-origin")
def pearson_mode(trial: Trial) -> None:
    steps, rings = 12, 4
    edges = np.sqrt(6.0 * np.arange(rings + 1))  # rings of equal area, so shares are densities
    chances = np.diff([pearson_within(steps, edge) for edge in edges])

    def run(walkers: int) -> Seen:
        ends = reference("walks.pearson_walk")(trial.rng, walkers, steps)
        ring = np.digitize(abs(ends), edges[1:])
        yield share("share in the central disc", ring == 0, chances[0], 0.02)
        for k in range(1, rings):
            lead = chances[0] - chances[k]
            ahead = 1.0 * (ring == 0) - (ring == k)
            yield mean(f"its lead over ring {k}", ahead, lead, lead / 4, bounds=(-1, 1))

    trial.measure(run)


@cache
def speeds() -> dict[str, Sampled]:
    values = {}
    for window in WINDOWS:
        law = lattice_axis(window)
        size = law.mean(np.abs)
        error = sqrt((law.mean(np.square) - size**2) / (CROWD // window))
        values[f"window-{window}"] = Sampled(size / window, error / window)
    return values


@claim("walk.apparent-speed.measured", speeds)
def apparent_speed(trial: Trial) -> None:
    def run(steps: int) -> Seen:
        path = np.cumsum(walk(trial, steps, 1)[0])
        for window, (key, known) in zip(WINDOWS, speeds().items(), strict=True):
            yield as_precisely(key, np.abs(np.diff(path[::window])) / window, known)

    rerun(trial, run, CROWD)
    seen = [found(trial, key) for key in speeds()]
    exact = [known.exact for known in speeds().values()]
    curves: Curves = {"measured": (WINDOWS, seen, "points"), "exact": (WINDOWS, exact, "line")}
    trial.plot("Apparent speed", "window (steps)", "sites a step", curves, "log-log")


def halvings() -> dict[str, float]:
    ratios = [long.exact / short.exact for short, long in pairwise(speeds().values())]
    return {"ratio-first": ratios[0], "ratio-last": ratios[-1]}


@claim("walk.apparent-speed.halving", halvings)
def halving(trial: Trial) -> None:
    def run(walkers: int) -> Seen:
        for (key, ratio), window in zip(halvings().items(), (1, 256), strict=True):
            short, long = (abs(walk(trial, walkers, n)[0]) / n for n in (window, 4 * window))
            yield mean(key, ratio_terms(long, short), ratio, trial.tolerance)

    trial.measure(run, budget=Budget(first=100_000))


@claim("walk.apparent-speed.inverse-root")
def inverse_root(trial: Trial) -> None:
    brownian_motion, tolerance = reference("walks.brownian_motion"), 4 * trial.tolerance

    def run(walkers: int) -> Seen:
        for n in 64, 256:  # Stirling's series leaves a share 1/8n
            scaled = abs(walk(trial, walkers, n)[0]) * sqrt(pi / n)
            yield mean(f"speed × √(πn) at n = {n}", scaled, 1, tolerance + 1 / n, 1 / (8 * n))
        for time in 0.01, 1, 100:
            x = brownian_motion(trial.rng, walkers, 3, time=time, diffusion=0.3)
            yield rms(f"rms speed over {time}", x / time, sqrt(0.6 / time), tolerance)

    trial.measure(run)


@for_adapters("walk.apparent-speed.inverse-root", "overdamped")
def inverse_root_of_sampler(trial: Trial) -> None:
    for time in 0.04, 4:
        free_spread(trial, f"rms speed over {time}", sqrt(2 / time), time=time, unit=1 / time)
