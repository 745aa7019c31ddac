"""How a process that is the suite's own, and not the user's, gets ready to run checks."""

import gc
import os
from importlib import import_module


def prepare() -> None:
    """Call this before anything imports NumPy."""
    # One thread each: workers would fight over the cores, and sums would depend on their number.
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")
    # Hypothesis goes without its caches if it cannot write them, and so leaves no folder behind.
    os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = os.devnull
    # Modules live until the end, so the collector need not search them, now or on the way out.
    gc.disable()
    import_module("samplerspec.run.job")
    gc.freeze()
    gc.enable()
