"""Read back what `samplerspec check --json` wrote, in this release or any other of schema 1."""

import json
from pathlib import Path
from typing import Any

from samplerspec.errors import UsageError
from samplerspec.report.run import STANDINGS, Run, bare, unknown_sampler
from samplerspec.report.upgrade import upgraded

_NUMBER = int | float | None
_TEXT = str | None
_NUMBERS = ("measured", "low", "high", "expected", "allowance", "tolerance")
_SERIES = {"label": str, "x": [_NUMBER], "y": [_NUMBER], "style": str}
_RESULT = {
    **dict.fromkeys(("sampler", "check", "verdict", "message"), str),
    **dict.fromkeys(("explanation", "expected_failure", "replay"), _TEXT),
    "chain_steps": int,
    "bound": _NUMBER,
    "headline": bool,
    "refusals": [str],
    "measurements": [{"key": str, **dict.fromkeys(_NUMBERS, _NUMBER)}],
    "figures": [{"title": str, "x_label": str, "y_label": str, "axes": str, "series": [_SERIES]}],
}
_SAMPLER = {
    **dict.fromkeys(("name", "kind"), str),
    **dict.fromkeys(("libraries", "traits", "checks"), dict),
    "source": _TEXT,
    "untested": [str],
}
_RUN = {"versions": dict, "stale": dict, "samplers": [_SAMPLER], "results": [_RESULT]}


def read_run(path: str) -> Run:
    mend = "name a file written by samplerspec check --json"
    try:
        document = json.loads(Path(path).read_bytes())
        if document["schema"] != 1:
            raise UsageError(f"{path} has schema {document['schema']}; upgrade samplerspec")
        return _run(document)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}; {mend}") from error
    except UsageError:
        raise
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        why = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise UsageError(f"{path} is not a stored run ({why}); {mend}") from error


def _run(stored: dict[str, Any]) -> Run:
    """Fields that this release does not know are ignored, and optional ones filled in."""
    results = [bare(r["sampler"], r["check"], r["verdict"], "") | r for r in stored["results"]]
    samplers = {result["sampler"]: unknown_sampler(result["sampler"]) for result in results}
    samplers |= {s["name"]: unknown_sampler(s["name"]) | s for s in stored.get("samplers", [])}
    run = Run(
        stored["seed"],
        stored["profile"],
        stored.get("versions", {}),
        samplers,
        results,
        stored.get("stale", {}),
        stored.get("interrupted", False),
    )
    _conform(vars(run) | {"samplers": list(samplers.values())}, _RUN, "the run")
    for result in results:
        if result["verdict"] not in STANDINGS:
            raise ValueError(f"{result['verdict']!r} is no verdict")
    pairs = zip(results, stored["results"], strict=True)
    run.results = [result if "bound" in written else upgraded(result) for result, written in pairs]
    return run


def _conform(value: Any, shape: Any, name: str) -> None:
    wanted: Any = type(shape) if isinstance(shape, dict | list) else shape
    if not isinstance(value, wanted):
        raise TypeError(f"{name} has the wrong type")
    if isinstance(shape, dict):
        for key, inner in shape.items():
            _conform(value.get(key), inner, key)
    elif isinstance(shape, list):
        for item in value:
            _conform(item, shape[0], name)
