"""What a run did not look at in one sampler, to be said wherever its verdict is."""

from samplerspec.checks.result import Result
from samplerspec.report.records import SamplerInfo
from samplerspec.report.words import after_error, counted

_MOST_NAMED = 4  # refused set-ups; a library may refuse every large step on every target


def not_run(sampler: SamplerInfo, results: list[Result]) -> list[str]:
    """The sampler's checks that have no result, as after -k, -x or an interruption."""
    done = {result.check for result in results}
    return [check for check in sampler.checks if check not in done]


def refusals(results: list[Result]) -> list[str]:
    """The set-ups on which the library raised, each once."""
    return list(dict.fromkeys(setup for result in results for setup in result.refusals))


def gaps(sampler: SamplerInfo, results: list[Result]) -> list[str]:
    """A phrase for each kind of gap that there is."""
    phrases = []
    if missing := not_run(sampler, results):
        phrases.append(f"{len(missing)} of {len(sampler.checks)} checks not run")
    if refused := refusals(results):
        named, others = refused[:_MOST_NAMED], refused[_MOST_NAMED:]
        if others:
            named.append(counted(len(others), "other set-up"))
        phrases.append(f"refused: {', '.join(named)}")
    if skipped := _skipped(results):
        phrases.append(f"skipped: {', '.join(skipped)}")
    if sampler.untested:
        phrases.append(f"untested: {', '.join(sampler.untested)}")
    return phrases


def _skipped(results: list[Result]) -> list[str]:
    """Laws by name. Claims, and all that follows an error, are many and are only counted."""
    knock_on = {after_error(result.check) for result in results}
    skips = [result for result in results if result.verdict == "skip"]
    own = [skip.check for skip in skips if skip.message not in knock_on]
    laws = [check for check in own if not check.startswith("claim.")]
    counts = []
    if claims := len(own) - len(laws):
        counts.append(counted(claims, "claim"))
    if later := len(skips) - len(own):
        counts.append(f"{counted(later, 'check')} after an error")
    return laws + counts
