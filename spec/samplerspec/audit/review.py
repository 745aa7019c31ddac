"""One document's whole audit."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from samplerspec.audit.annotations import Declaration, apply_annotations
from samplerspec.audit.document import START, Document, Finding
from samplerspec.audit.prose.arithmetic import check_arithmetic
from samplerspec.audit.readers import read
from samplerspec.audit.rerun.folder import FolderCopy, scratch_folder
from samplerspec.audit.rerun.limits import Limits


def audit(
    path: Path, *, run: bool = False, claims: str | None = None, limits: Limits | None = None
) -> list[Finding]:
    """The findings in the document's order. Raises UsageError if it cannot be read."""
    with scratch_folder(run) as scratch:
        return in_order(examine(path, scratch, claims, limits))


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Each finding once, in the document's order."""
    return sorted(dict.fromkeys(findings), key=lambda finding: finding.place)


def examine(
    path: Path, scratch: Path | None, claims: str | None = None, limits: Limits | None = None
) -> Iterator[Finding]:
    """Findings as they are made. The code is run only if there is a scratch folder to run it in."""
    document = read(path)
    annotations = apply_annotations(document)
    prose = [finding for passage in document.prose for finding in check_arithmetic(passage)]
    if claims:
        from samplerspec.audit.prose.catalogued import check_claims

        prose += check_claims(document, claims)
    findings = annotations.findings + [
        replace(finding, severity="note") if finding.place in annotations.excused else finding
        for finding in prose
    ]
    yield from findings
    if scratch and any(not listing.skipped for listing in document.listings):
        copy = FolderCopy(path.resolve().parent, scratch)
        yield from _run(document, copy, annotations.declarations, limits or Limits())
    yield from _unchecked(document, run=scratch is not None)
    has_text = any(passage.text.strip() for passage in document.prose)
    if not (findings or document.listings or document.foreign or has_text):
        message = "no text or listing was found, so nothing was checked"
        yield Finding(START, "warning", "document.empty", message)


def _run(
    document: Document, copy: FolderCopy, declarations: list[Declaration], limits: Limits
) -> Iterator[Finding]:
    from samplerspec.audit.rerun.process import in_worker
    from samplerspec.audit.rerun.verdicts import check_listings

    yield from check_listings(document, copy, limits)
    survey = "samplerspec.audit.samplers.survey:survey"
    samplers, finished = in_worker(survey, list[Finding], copy, document, limits, declarations)
    if not finished:
        message = "the search for samplers died or ran out of time; any not named were not assessed"
        yield Finding(document.listings[0].place, "warning", "sampler.unassessed", message)
    if samplers:
        yield from samplers[-1]


def _unchecked(document: Document, run: bool) -> list[Finding]:
    skipped = sum(listing.skipped for listing in document.listings)
    counts = {
        "--run would run them": 0 if run else len(document.listings) - skipped,
        "they are marked to be skipped": skipped,
        "they are not in Python": document.foreign,
    }
    place = document.listings[0].place if document.listings else START
    return [
        Finding(place, "note", "listing.unchecked", f"{count} listing(s) went unchecked: {reason}")
        for reason, count in counts.items()
        if count
    ]
