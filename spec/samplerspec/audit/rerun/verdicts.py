"""Findings from running a document again: crashes, and outputs that no longer hold."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import get_args

from samplerspec.audit.document import Document, Finding, Listing, Severity
from samplerspec.audit.prose.numbers import numbers_in
from samplerspec.audit.rerun.folder import FolderCopy
from samplerspec.audit.rerun.limits import Limits
from samplerspec.audit.rerun.process import in_worker
from samplerspec.audit.rerun.session import Crash, Outcome
from samplerspec.audit.rerun.stale import check_output

_ENVIRONMENT = {"ModuleNotFoundError", "OSError", "EOFError", "MemoryError", "SystemExit"}
_TOOLS = re.compile(r"(?i)ffmpeg|latex|MovieWriter|MagicMock|backend|pickle|'await'")
_REMOVED = re.compile(
    r"(No module named '(numpy|scipy)\.|module '(numpy|scipy\.)|`np\.\w+` was removed)"
)
_NOT_RUN = re.compile(r"(?m)^\s*(%run|%load|%pylab|%%(?!time))")
_KNOCK_ON = "after earlier code that did not run"
_PSEUDOCODE, _FRAGMENT = "it may be pseudocode", "it may be a fragment"
_EXERCISE = re.compile(
    r"(?im)TODO|your (code|answer|solution)|fill in|à compléter|NotImplemented|_{3,}|\?\?"
    r"|[=(,] *\.\.\. *($|[#,)])|^\s*(return )?\.\.\.\s*(#|$)"
)


def check_listings(document: Document, copy: FolderCopy, limits: Limits) -> list[Finding]:
    """Run the listings in a worker and judge them. Crashes that follow another are said once."""
    findings = list(_findings(document, copy, limits))
    echoes = [finding for finding in findings if _KNOCK_ON in finding.message]
    more = f", as do {len(echoes) - 1} later listing(s)" if len(echoes) > 1 else ""
    own = [finding for finding in findings if _KNOCK_ON not in finding.message]
    return own + [replace(first, message=first.message + more) for first in echoes[:1]]


def _findings(document: Document, copy: FolderCopy, limits: Limits) -> Iterator[Finding]:
    runs = "samplerspec.audit.rerun.repeats:runs"
    results, _ = in_worker(runs, tuple[int, Outcome], copy, document, limits, copy)
    by_run: dict[int, list[Outcome]] = {}
    for run, outcome in results:
        by_run.setdefault(run, []).append(outcome)
    quoted = {
        n.text.lstrip("-−") for p in document.prose for n in numbers_in(p.text) if n.figures > 2
    }
    state = _State()
    for index, listing in enumerate(document.listings):
        outcomes = [run[index] for run in by_run.values() if index < len(run)]
        if not outcomes:
            left = len(document.listings) - index
            message = f"the process died or ran out of time here; {left} listing(s) went unchecked"
            yield Finding(listing.place, "warning", "listing.unchecked", message)
            return
        state.code += listing.code + "\n"
        state.names_missing |= listing.skipped or bool(_NOT_RUN.search(listing.code))
        state.sound &= not (listing.skipped and listing.executable)
        crashes = [_crash_finding(listing, crash, outcomes, state) for crash in outcomes[0].crashes]
        if crashes and not listing.raises:
            worst = min(crashes, key=lambda finding: get_args(Severity).index(finding.severity))
            yield replace(worst, severity="note") if listing.on_purpose else worst
        elif not (listing.skipped or crashes):
            for finding in check_output(listing, outcomes, state.code, quoted):
                excused = finding.severity == "error" and (listing.on_purpose or not state.sound)
                yield replace(finding, severity="warning") if excused else finding


@dataclass
class _State:
    """What the listings so far have left behind."""

    code: str = ""
    names_missing: bool = False  # because something did not run
    sound: bool = True  # what is defined holds the values that the author meant


def _crash_finding(
    listing: Listing, crash: Crash, outcomes: list[Outcome], state: _State
) -> Finding:
    place = min(listing.place.down(crash.line), listing.end)
    severity, reason = _blame(listing, crash, outcomes, state)
    state.names_missing = True
    state.sound &= not crash.defines or reason in (_PSEUDOCODE, _FRAGMENT)
    if "KeyboardInterrupt" in crash.kinds:
        return Finding(place, "warning", "listing.unchecked", "the listing ran out of time")
    message = f"the listing raises {crash.kinds[0]}: {crash.message}"
    return Finding(place, severity, "listing.crash", f"{message} ({reason})" if reason else message)


def _blame(
    listing: Listing, crash: Crash, outcomes: list[Outcome], state: _State
) -> tuple[Severity, str]:
    undefined = crash.kinds[0] == "NameError"
    # A name that NumPy or SciPy no longer has is missing whatever ran before.
    if _REMOVED.match(crash.message):
        return "error", ""
    if _ENVIRONMENT & set(crash.kinds) or _TOOLS.search(crash.message):
        return "warning", "it needs something that this run lacks"
    if not state.sound or (undefined and state.names_missing):
        return "note", _KNOCK_ON
    if _EXERCISE.search(state.code):
        return "note", "the code seems to be left as an exercise"
    if not all(outcome.crashes for outcome in outcomes):
        return "warning", "under some seeds only"
    whole = listing.executable or (listing.output and not listing.output_is_comments)
    if "SyntaxError" in crash.kinds and not whole:
        return "warning", _PSEUDOCODE
    acts = re.search(r"\bprint\(|\bplt\.", listing.code)
    if undefined and not ("import " in state.code and (whole or acts)):
        return "warning", _FRAGMENT
    return "error", ""
