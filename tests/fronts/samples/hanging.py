"""Adapters that never return."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

import samplerspec


def wait_for_a_child(record):
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"])
    with Path(record).open("a") as processes:
        print(os.getpid(), child.pid, file=processes)
    child.wait()


@samplerspec.sampler("overdamped")
def in_python(target, x, *, steps, seed, step_size):
    wait_for_a_child("processes.txt")


@samplerspec.sampler("overdamped")
def in_native_code(target, x, *, steps, seed, step_size):
    ctypes.PyDLL(None).sleep(300)  # holds the interpreter's lock
