"""What a process that runs checks sets before it imports NumPy."""

import os


def prepare() -> None:
    # One thread each: workers would fight over the cores, and sums would depend on their number.
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")
    # Hypothesis goes without its caches if it cannot write them, and so leaves no folder behind.
    os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = os.devnull
