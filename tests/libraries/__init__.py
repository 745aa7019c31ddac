"""Tests against real libraries. Each is skipped where its library is not installed."""

import os
from importlib import import_module

import pytest

from samplerspec import Sampler

ignore_their_warnings = pytest.mark.filterwarnings("ignore")


def require(library):
    """A library's samplers by name. Those that tox has put in LIBRARIES may not be skipped."""
    if library not in os.environ.get("LIBRARIES", "").split():
        pytest.importorskip({"cmdstan": "cmdstanpy"}.get(library, library))
    module = import_module(f"samplerspec.adapters.{library}")
    return {s.name: s for s in vars(module).values() if isinstance(s, Sampler)}
