"""`samplerspec claims` beside the chapters' experiments, run literally at their own sizes.

    python benchmarks/claims.py

Each side is a fresh process on one thread, imports included. The literal side is plain NumPy and
computes no theory. The exit status is 1 if the suite takes over a fifth of its time, or 500 MB.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator

import numpy as np

rng = np.random.default_rng(0)


def langevin(x: np.ndarray, force: Callable, h: float, noise: float, steps: int) -> np.ndarray:
    for _ in range(steps):
        x = x + h * force(x) + noise * rng.standard_normal(x.size)
    return x


def leapfrog(q: np.ndarray, p: np.ndarray, h: float, steps: int) -> tuple[np.ndarray, np.ndarray]:
    for _ in range(steps):
        p = p - h / 2 * q
        q = q + h * p
        p = p - h / 2 * q
    return q, p


def mixture_score(x: np.ndarray, alpha: float = 1.0, sigma: float = 0.0) -> np.ndarray:
    centre, variance = 2 * alpha, alpha**2 / 4 + sigma**2
    return (centre * np.tanh(centre * x / variance + np.log(2)) - x) / variance


def oscillator() -> Iterator[float]:
    q, p = 1.0, 0.0
    for _ in range(1000):
        q, p = q + 0.1 * p, p - 0.1 * q
    yield (q * q + p * p) / 2
    yield np.square(leapfrog(np.ones(1), np.zeros(1), 0.1, 1000)).sum() / 2


def hmc_and_random_walk() -> Iterator[float]:
    for hamiltonian in True, False:
        q, accepted = np.zeros(100), 0
        for _ in range(5000):
            p = rng.standard_normal(100)
            there, after = leapfrog(q, p, 0.15, 10) if hamiltonian else (q + 0.24 * p, p)
            if 2 * rng.exponential() > there @ there + after @ after - q @ q - p @ p:
                q, accepted = there, accepted + 1
        yield accepted / 5000


def lattice() -> Iterator[float]:
    moves = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]], dtype=np.int16)
    crowd, mass = np.zeros((10**6, 2), dtype=np.int16), np.zeros((241, 241))
    mass[0, 0] = 1
    for _ in range(400):
        crowd += moves[rng.integers(4, size=len(crowd))]
        mass = sum(np.roll(mass, move, (0, 1)) for move in moves) / 4
    yield from (np.square(crowd, dtype=float).sum(axis=1).mean(), mass[0, 0])
    path = moves[rng.integers(4, size=10**6), 0].cumsum()
    yield from (np.abs(np.diff(path[:: 4**k])).mean() / 4**k for k in range(6))


def overdamped() -> Iterator[float]:
    for h in 0.1, 0.01:
        for noise in 0, h, np.sqrt(2 * h):
            yield langevin(np.full(4000, 3.0), np.negative, h, noise, round(30 / h)).var()
    for friction, diffusion in (1, 1), (2, 0.5), (1, 0.5):
        start, noise = rng.uniform(-2, 2, 5000), np.sqrt(2 * diffusion * 0.002)
        x = langevin(start, lambda x: 8 * x * (1 - x * x) - 0.5, 0.002 / friction, noise, 50_000)
        yield np.mean(x < 0)


def underdamped() -> Iterator[float]:
    springs = [(1, zeta, power, 0.01, 40) for zeta, power in ((0.5, 0), (0, 1), (0.5, 1), (0.5, 2))]
    free = [(0, zeta, 2 * zeta, min(0.01, 0.1 / zeta), 20) for zeta in (0.5, 5, 50)]
    for spring, zeta, power, h, duration in springs + free:
        q, p = np.full(20_000, 3.0 * spring), rng.standard_normal(20_000) * (not spring)
        for _ in range(round(duration / h)):
            p = p - h * (spring * q + zeta * p) + np.sqrt(power * h) * rng.standard_normal(p.size)
            q = q + h * p
        yield np.mean(p * p) if spring else np.mean(q * q) / (2 * duration)


def barrier_crossing() -> Iterator[float]:
    x = langevin(rng.uniform(-6, 6, 10_000), mixture_score, 0.01, np.sqrt(0.02), 200_000)
    yield np.mean(x > 0)


def annealing_and_reversal() -> Iterator[float]:
    for steps in 100, 10, 1:
        x = rng.uniform(-6, 6, 10_000)
        for sigma in np.geomspace(5, 0.1, 10):
            h = 0.2 * sigma**2
            x = langevin(x, lambda x, s=sigma: mixture_score(x, 1, s), h, np.sqrt(2 * h), steps)
        yield np.mean(x > 0)
    for pull, noise in (2, 0.1), (1, 0), (1, 0.1), (2, 0):
        x = rng.standard_normal(10_000)
        for alpha in np.exp(-np.linspace(5, 0.005, 1000)):
            x = x + 0.005 * (x + pull * mixture_score(x, alpha, np.sqrt(1 - alpha**2)))
            x = x + noise * rng.standard_normal(x.size) if noise else x
        yield np.mean(x > 0)


def literally() -> None:
    listings = oscillator, hmc_and_random_walk, lattice, overdamped, underdamped
    for experiment in *listings, barrier_crossing, annealing_and_reversal:
        started = time.process_time()
        numbers = " ".join(f"{number:.4g}" for number in experiment())
        print(f"{experiment.__name__:24}{time.process_time() - started:6.1f} s   {numbers}")


def cost(*arguments: str, quiet: bool = False) -> tuple[float, float]:
    """The CPU seconds and the peak megabytes of a new interpreter."""
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    output = subprocess.DEVNULL if quiet else None
    process = subprocess.Popen([sys.executable, *arguments], env=environment, stdout=output)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"python {' '.join(arguments)} failed")
    megabyte = 2**20 if sys.platform == "darwin" else 2**10
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / megabyte


def main() -> int:
    suite, suite_memory = cost("-m", "samplerspec", "claims", quiet=True)
    literal, literal_memory = cost(__file__, "--literal")
    print(f"the chapters' experiments {literal:6.1f} CPU s {literal_memory:5.0f} MB")
    print(f"samplerspec claims        {suite:6.1f} CPU s {suite_memory:5.0f} MB")
    print(f"ratio                     {suite / literal:6.3f}")
    return int(suite > literal / 5 or suite_memory > 500)


if __name__ == "__main__":
    sys.exit(literally() if "--literal" in sys.argv else main())
