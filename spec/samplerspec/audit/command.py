"""`samplerspec audit`: print the findings, write them as JSON, and give the exit status."""

import sys
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, get_args

from samplerspec.audit.document import START, Finding, Severity
from samplerspec.audit.readers import FORMATS, documents_in
from samplerspec.audit.rerun.folder import scratch_folder
from samplerspec.audit.review import examine, in_order
from samplerspec.errors import UsageError
from samplerspec.report.files import write_json
from samplerspec.report.formats import Format, is_json_of
from samplerspec.report.outputs import check_outputs
from samplerspec.report.records import FAILED, INTERRUPTED, NOTHING_CHECKED, PASSED
from samplerspec.report.words import printable
from samplerspec.run.signals import interruptible

CHAPTERS = ("ch06", "ch14", "ch14t")

_Ending = Literal["audited", "unreadable", "interrupted"]


@dataclass(frozen=True)
class FileFinding:
    """A finding with its file, as the JSON holds it. Only a notebook has cells."""

    path: str
    line: int
    cell: int | None
    severity: Severity
    rule: str
    message: str


@dataclass(frozen=True)
class AuditRun:
    """The JSON of `audit`."""

    schema: Literal[1]
    findings: list[FileFinding]
    interrupted: bool = False


AUDIT_JSON = Format("JSON report of audit", partial(is_json_of, AuditRun))


def audit_command(paths: list[str], *, run: bool, claims: str | None, json_path: str | None) -> int:
    """Audit files and folders, running their code if `run`, against a chapter's `claims` if any."""
    with interruptible():
        files = documents(paths)
    if claims is not None and claims not in CHAPTERS:
        raise UsageError(f"there is no chapter {claims!r}; use one of {', '.join(CHAPTERS)}")
    check_outputs({AUDIT_JSON: json_path}, files)
    if run:
        print(
            "Running the documents' code with your own rights: this is no sandbox.", file=sys.stderr
        )
    records, endings = [], Counter[_Ending]()
    with scratch_folder(run) as scratch:
        for file in files:
            findings, ending = _audit_one(file, scratch, claims)
            endings[ending] += 1
            for finding in in_order(findings):
                print(describe(file, finding))
                cell, line = finding.place
                what = finding.severity, finding.rule, finding.message
                records.append(FileFinding(str(file), line, cell or None, *what))
            if ending == "interrupted":
                break
    interrupted = bool(endings["interrupted"])
    counts = Counter(record.severity for record in records)
    tally = ", ".join(f"{counts[severity]} {severity}(s)" for severity in get_args(Severity))
    summary = f"{endings['audited']} of {len(files)} document(s) audited: {tally}"
    print(f"interrupted after {summary}" if interrupted else summary)
    if json_path is not None:
        write_json(json_path, AuditRun(1, records, interrupted))
    if interrupted:
        return INTERRUPTED
    if counts["error"]:
        return FAILED
    return NOTHING_CHECKED if endings["unreadable"] else PASSED


def _audit_one(
    file: Path, scratch: Path | None, claims: str | None
) -> tuple[list[Finding], _Ending]:
    """What was found before the document's audit ended, and how it ended."""
    findings = []
    try:
        with interruptible():
            for finding in examine(file, scratch, claims):
                findings.append(finding)
    except UsageError as error:
        findings.append(Finding(START, "warning", "unreadable", f"it was not audited: {error}"))
        return findings, "unreadable"
    except KeyboardInterrupt:
        return findings, "interrupted"
    return findings, "audited"


def documents(paths: list[str]) -> list[Path]:
    """Each document that the paths name or hold, once. Raises UsageError if there is none."""
    files = {file.resolve(): file for path in paths for file in documents_in(Path(path))}
    if not files:
        raise UsageError(
            f"there is no document in {', '.join(paths)}; the formats are {', '.join(FORMATS)}"
        )
    return list(files.values())


def describe(file: Path, finding: Finding) -> str:
    """A finding as a compiler would print it: file, line, severity and message."""
    cell, line = finding.place
    within = f"cell {cell}: " if cell else ""
    return printable(f"{file}:{line}: {finding.severity}: {within}{finding.message}")
