"""One document's whole audit."""

from dataclasses import replace
from pathlib import Path

from samplerspec.audit.annotations import Declaration, apply_annotations
from samplerspec.audit.document import START, Document, Finding
from samplerspec.audit.prose.arithmetic import check_arithmetic
from samplerspec.audit.readers import read
from samplerspec.audit.rerun.process import Limits, in_worker


def audit(
    path: Path, *, run: bool = False, claims: str | None = None, limits: Limits | None = None
) -> list[Finding]:
    """The findings in the document's order. Raises UsageError if it cannot be read."""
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
    if run and any(not listing.skipped for listing in document.listings):
        findings += _run(document, annotations.declarations, limits or Limits())
    findings += _unchecked(document, run)
    if not (findings or document.listings or any(p.text.strip() for p in document.prose)):
        message = "no text or listing was found, so nothing was checked"
        findings.append(Finding(START, "warning", "document.empty", message))
    return sorted(dict.fromkeys(findings), key=lambda finding: finding.place)


def _run(document: Document, declarations: list[Declaration], limits: Limits) -> list[Finding]:
    from samplerspec.audit.rerun.verdicts import check_listings

    findings = check_listings(document, limits)
    samplers, finished = in_worker(
        "samplerspec.audit.samplers.survey:survey", document, limits, declarations
    )
    if not finished:
        message = "the search for samplers died or ran out of time; any not named were not assessed"
        findings.append(
            Finding(document.listings[0].place, "warning", "sampler.unassessed", message)
        )
    return findings + (samplers[-1] if samplers else [])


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
