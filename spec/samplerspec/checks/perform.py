"""Run one check on one sampler, and turn whatever happens into a result."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from time import perf_counter

import numpy as np

from samplerspec.checks.check import Check
from samplerspec.checks.result import Result
from samplerspec.checks.trial import Trial
from samplerspec.checks.wording import message
from samplerspec.contract.sampler import Sampler
from samplerspec.errors import AdapterError, NotApplicable


def perform(check: Check, sampler: Sampler | None, seed: int, profile: str) -> Result:
    name = sampler.name if sampler else "reference"
    if sampler and (obstacle := check.obstacle(sampler)):
        return Result(name, check.id, "skip", message=obstacle)
    trial = Trial(sampler, check.id, seed, profile)
    started = perf_counter()
    cause = None
    # Hostile steps overflow on purpose, and a caller's warning filters must change no verdict.
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        try:
            check.function(trial)
        except NotApplicable as reason:
            if trial.ledger.verdict != "fail":
                return Result(name, check.id, "skip", message=str(reason))
        except AdapterError as error:
            return Result(name, check.id, "error", message=str(error))
        undeclared = trial.looks_single and trial.traits.dtype != "float32"
        if sampler and undeclared and trial.ledger.verdict != "pass":
            # JAX and torch drop to single precision unasked, and rounding is no fault.
            single = Sampler(
                sampler.function, sampler.kind, replace(trial.traits, name=name, dtype="float32")
            )
            return perform(check, single, seed, profile)
        if trial.ledger.verdict == "fail" and check.diagnose:
            cause = _diagnosis(check.diagnose, sampler, seed, profile)
        if trial.ledger.verdict == "fail":
            cause = trial.cause or cause or (check.cause if trial.ledger.finite else None)

    tallies = trial.ledger.tallies.values()
    notes, refusals = list(dict.fromkeys(trial.notes)), list(dict.fromkeys(trial.refusals))
    if refusals and not tallies:
        return Result(name, check.id, "skip", message="; ".join(notes), refusals=refusals)
    exact = all(t.exact for t in tallies) and not trial.traits.warmup and check.kind != "driver"
    return Result(
        name,
        check.id,
        trial.ledger.verdict,
        basis="exact" if exact else "approximate",
        message="; ".join([message(trial.ledger), *notes]),
        cause=cause,
        chain_steps=trial.chain_steps,
        seconds=perf_counter() - started,
        measurements=[tally.measurement() for tally in tallies],
        figures=trial.figures,
        bound=trial.ledger.bound if trial.ledger.verdict == "pass" else None,
        headline=check.headline,
        refusals=refusals,
    )


@lru_cache(maxsize=8)
def _diagnosis(
    diagnose: Callable[[Trial], str | None], sampler: Sampler, seed: int, profile: str
) -> str | None:
    """One fault fails many laws, and is looked into once."""
    try:
        return diagnose(Trial(sampler, "diagnosis", seed, profile))
    except (AdapterError, NotApplicable):
        return None
