"""Adapters for one chain, whose overdamped.long-run is beyond a small budget."""

import os
import time
from pathlib import Path

import numpy as np
from langevin import good

import samplerspec

LONG = 3000  # steps, which only that law takes
FOLDER = Path(__file__).parent
PATIENCE = 20  # seconds


def adapter(name, heat, in_long_call=lambda: None):
    def run(target, x, *, steps, seed, step_size, kT):
        if steps == LONG:
            (FOLDER / f"{name}.began").touch()
            in_long_call()
            return target.draw(np.random.default_rng(seed), 1, heat * kT)[0]
        if os.environ.get("OVERTAKE") and steps != 4:  # the contract takes four
            wait_for(FOLDER / f"{name}.began")
        return good(target, x, steps=steps, seed=seed, step_size=step_size, kT=heat * kT)

    return samplerspec.sampler("overdamped", name=name, batched=False, max_dim=4)(run)


def wait_for(path):
    """Hold the earlier laws back until another worker has begun the long one."""
    deadline = time.monotonic() + PATIENCE
    while not path.exists():
        assert time.monotonic() < deadline, "no other worker went ahead"
        time.sleep(0.01)


def log():
    with (FOLDER / "long_calls.txt").open("a") as calls:
        print(os.getpid(), file=calls)


hot = adapter("hot", 3.0)
crashes_late = adapter("crashes_late", 3.0, lambda: os._exit(1))
sound = adapter("sound", 1.0, log)
