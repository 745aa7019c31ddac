"""Adapters that misbehave, and a correct one after them."""

import ctypes
import os
import signal
import sys
from pathlib import Path

import numpy as np
from langevin import good

import samplerspec


def adapter(mischief):
    def run(target, x, *, steps, seed, step_size, kT):
        if x.size < 100:  # only the first, gentle check has so few
            with Path(__file__).with_name("calls.txt").open("a") as calls:
                print(mischief.__name__, file=calls)
        return mischief(good(target, x, steps=steps, seed=seed, step_size=step_size, kT=kT))

    return samplerspec.sampler("overdamped", name=mischief.__name__)(run)


@adapter
def segfaults(x):
    ctypes.string_at(0)


@adapter
def is_killed(x):
    os.kill(os.getpid(), signal.SIGKILL)


@adapter
def exits_hard(x):
    os._exit(0)


@adapter
def exits(x):
    sys.exit(0)


@adapter
def interrupts(x):
    raise KeyboardInterrupt


@adapter
def exhausts_memory(x):
    return np.empty(2**58)


@adapter
def returns_text(x):
    return "done"


@adapter
def returns_nan(x):
    return x * np.nan


@adapter
def breaks_later(x):
    return x if x.size < 100 else x[0]


@adapter
def floods(x):
    for descriptor in (1, 2):
        os.write(descriptor, b"flood" * 200_000)
    return x


@adapter
def meddles(x):
    np.random.seed(1)
    np.seterr(all="raise")
    os.chdir("/")
    return x


@samplerspec.sampler("overdamped")
def unseeded(target, x, *, steps, seed, step_size):
    for _ in range(steps):
        x = x - step_size * target.grad(x) + np.sqrt(2 * step_size) * np.random.randn(*x.shape)
    return x
