"""Findings from running a document again: crashes, and outputs that no longer hold."""

import re
from collections.abc import Iterator
from dataclasses import replace

from samplerspec.audit.document import Document, Finding, Listing, Severity
from samplerspec.audit.prose.numbers import numbers_in
from samplerspec.audit.rerun.process import Limits, in_worker
from samplerspec.audit.rerun.session import Crash, Outcome
from samplerspec.audit.rerun.stale import check_output

_ENVIRONMENT = {"ModuleNotFoundError", "OSError", "EOFError", "MemoryError", "SystemExit"}
_EXERCISE = re.compile(
    r"(?im)TODO|FIXME|your (code|answer|solution)|fill in|à compléter|NotImplemented|_{3,}|\?\?"
    r"|[=(,] *\.\.\. *($|[#,)])|^\s*(return )?\.\.\.\s*(#|$)"
)


def check_listings(document: Document, limits: Limits) -> Iterator[Finding]:
    results, _ = in_worker("samplerspec.audit.rerun.repeats:runs", document, limits)
    by_run: dict[int, list[Outcome]] = {}
    for run, outcome in results:
        by_run.setdefault(run, []).append(outcome)
    quoted = {
        n.text.lstrip("-−") for p in document.prose for n in numbers_in(p.text) if n.figures > 2
    }
    code, missing, sound = "", False, True
    for index, listing in enumerate(document.listings):
        outcomes = [run[index] for run in by_run.values() if index < len(run)]
        if not outcomes:
            left = len(document.listings) - index
            message = f"the process died or ran out of time here; {left} listing(s) went unchecked"
            yield Finding(listing.place, "warning", "listing.unchecked", message)
            return
        code += listing.code + "\n"
        crashes = [] if listing.raises else outcomes[0].crashes
        if crashes:
            finding = _crash_finding(listing, outcomes, code, missing or not sound)
            yield replace(finding, severity="note") if listing.on_purpose else finding
        elif not (listing.skipped or outcomes[0].crashes):
            for finding in check_output(listing, outcomes, code, quoted):
                excused = finding.severity == "error" and (listing.on_purpose or not sound)
                yield replace(finding, severity="warning") if excused else finding
        missing |= any("ImportError" in crash.kinds for crash in outcomes[0].crashes)
        sound &= not any(crash.defines for crash in outcomes[0].crashes)
        sound &= not (listing.skipped and "=" in listing.code and listing.executable)
        missing |= listing.skipped or bool(
            re.search(r"(?m)^\s*(%run|%load|%%|%pylab|!)(?!time)", listing.code)
        )


def _crash_finding(listing: Listing, outcomes: list[Outcome], code: str, knock_on: bool) -> Finding:
    crash = outcomes[0].crashes[0]
    place = min(listing.place.down(crash.line), listing.end)
    if "KeyboardInterrupt" in crash.kinds:
        return Finding(place, "warning", "listing.unchecked", "the listing ran out of time")
    severity, reason = _blame(listing, crash, outcomes, code, knock_on)
    message = f"the listing raises {crash.kinds[0]}: {crash.message}{reason}"
    return Finding(place, severity, "listing.crash", message)


def _blame(
    listing: Listing, crash: Crash, outcomes: list[Outcome], code: str, knock_on: bool
) -> tuple[Severity, str]:
    installed = "ModuleNotFoundError" in crash.kinds and re.match(
        r"(numpy|scipy)\.", crash.name or ""
    )
    if (_ENVIRONMENT & set(crash.kinds) and not installed) or _needs_tool(crash):
        return "warning", " (it needs something that this run lacks)"
    if knock_on and (crash.kinds[0] == "NameError" or not _is_removed(crash)):
        return "note", " (after earlier code that did not run)"
    if _EXERCISE.search(code) and not _is_removed(crash):
        return "note", " (the code seems to be left as an exercise)"
    if not all(outcome.crashes for outcome in outcomes):
        return "warning", " (under some seeds only)"
    whole = listing.executable or (listing.output and not listing.output_is_comments)
    acts = re.search(r"\bprint\(|\bplt\.", listing.code) and "import " in code
    if "SyntaxError" in crash.kinds and not whole:
        return "warning", " (it may be pseudocode)"
    if crash.kinds[0] == "NameError" and not (whole or acts):
        return "warning", " (it may be a fragment)"
    return "error", ""


def _needs_tool(crash: Crash) -> bool:
    return bool(
        re.search(r"(?i)ffmpeg|latex|MovieWriter|MagicMock|backend|pickle|'await'", crash.message)
    )


def _is_removed(crash: Crash) -> bool:
    """A name that a library no longer has is missing whatever ran before."""
    return bool(re.match(r"module '(numpy|scipy)|`np\.\w+` was removed", crash.message))
