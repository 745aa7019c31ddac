"""`samplerspec audit`: print the findings, write them as JSON, and give the exit status."""

import sys
from collections import Counter
from pathlib import Path
from typing import Any, Literal

from samplerspec.audit.document import START, Finding
from samplerspec.audit.readers import FORMATS, documents_in
from samplerspec.audit.rerun.folder import scratch_folder
from samplerspec.audit.review import examine, in_order
from samplerspec.errors import UsageError
from samplerspec.isolation.signals import interruptible
from samplerspec.report.files import write_json
from samplerspec.report.formats import AUDIT_JSON
from samplerspec.report.outputs import check_outputs
from samplerspec.report.run import INTERRUPTED
from samplerspec.report.words import printable

CHAPTERS = ("ch06", "ch14", "ch14t")

_Ending = Literal["audited", "unreadable", "interrupted"]


def audit_command(paths: list[str], *, run: bool, claims: str | None, json_path: str | None) -> int:
    with interruptible():
        files = documents(paths)
    if claims is not None and claims not in CHAPTERS:
        raise UsageError(f"there is no chapter {claims!r}; use one of {', '.join(CHAPTERS)}")
    check_outputs({AUDIT_JSON: json_path}, files)
    if run:
        _say("Running the documents' code with your own rights: this is no sandbox.", sys.stderr)
    records, endings = [], Counter[_Ending]()
    with scratch_folder(run) as scratch:
        for file in files:
            findings, ending = _audit_one(file, scratch, claims)
            endings[ending] += 1
            for finding in in_order(findings):
                _say(describe(file, finding), sys.stdout)
                records.append(_record(file, finding))
            if ending == "interrupted":
                break
    interrupted = bool(endings["interrupted"])
    counts = Counter(record["severity"] for record in records)
    tally = ", ".join(
        f"{counts[severity]} {severity}(s)" for severity in ("error", "warning", "note")
    )
    summary = f"{endings['audited']} of {len(files)} document(s) audited: {tally}"
    _say(f"interrupted after {summary}" if interrupted else summary, sys.stdout)
    if json_path is not None:
        write_json(json_path, {"schema": 1, "findings": records, "interrupted": interrupted})
    if interrupted:
        return INTERRUPTED
    return 1 if counts["error"] else 2 if endings["unreadable"] else 0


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
    files = {file.resolve(): file for path in paths for file in documents_in(Path(path))}
    if not files:
        raise UsageError(
            f"there is no document in {', '.join(paths)}; the formats are {', '.join(FORMATS)}"
        )
    return list(files.values())


def describe(file: Path, finding: Finding) -> str:
    cell, line = finding.place
    within = f"cell {cell}: " if cell else ""
    return printable(f"{file}:{line}: {finding.severity}: {within}{finding.message}")


def _record(file: Path, finding: Finding) -> dict[str, Any]:
    cell, line = finding.place
    where = {"path": str(file), "line": line, "cell": cell or None}
    return where | {"severity": finding.severity, "rule": finding.rule, "message": finding.message}


def _say(text: str, stream: Any) -> None:
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
