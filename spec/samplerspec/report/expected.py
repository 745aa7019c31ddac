"""Expected failures: `sampler::check`, in which * stands for anything, and a reason for each."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from samplerspec.errors import UsageError

_MEND = 'write each as "my_sgld::overdamped.temperature" = "the reason", quotes included'

Expectations = Mapping[str, str] | str | Path | None
"""The entries themselves, or the TOML file that holds them."""


class ExpectedFailures:
    """The entries of a mapping or a TOML file. Raises UsageError if one is malformed."""

    def __init__(self, given: Expectations = None) -> None:
        entries = _read(given) if isinstance(given, str | Path) else given or {}
        if not isinstance(entries, Mapping):
            raise UsageError('expected_failures should be like {"sampler::check": "the reason"}')
        for key, reason in entries.items():
            if "::" not in str(key) or not isinstance(reason, str) or not reason.strip():
                raise UsageError(f"the expected failure {key!r} lacks a check or a reason; {_MEND}")
        self.reasons: dict[str, str] = dict(entries)

    def entry(self, id: str) -> str | None:
        """The key that covers `sampler::check`, if any. An exact one comes before a pattern."""
        if id in self.reasons:
            return id
        return next((key for key in self.reasons if _covers(key, id)), None)

    def reason(self, id: str) -> str | None:
        """Why `sampler::check` may fail, if it may."""
        key = self.entry(id)
        return None if key is None else self.reasons[key]

    def stale(self, verdicts: Mapping[str, str | None]) -> dict[str, str]:
        """Entries that can be deleted, and why. A check that was not run has the verdict None."""
        samplers = {id.rpartition("::")[0] for id in verdicts}
        found = {}
        for key in self.reasons:
            seen = {verdict for id, verdict in verdicts.items() if _covers(key, id)}
            if seen - {"skip"} == {"pass"}:
                found[key] = "now passes"
            elif not seen and key.rpartition("::")[0] in samplers:
                found[key] = "names no check of this sampler"
        return found


def _covers(key: str, id: str) -> bool:
    return fnmatchcase(id, re.sub(r"[?[]", r"[\g<0>]", key))  # names may hold ? and [


def _read(path: str | Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}; name a TOML file") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not a list of expected failures ({error}); {_MEND}") from error
