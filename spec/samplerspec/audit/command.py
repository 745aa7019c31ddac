"""`samplerspec audit`: print the findings, write them as JSON, and give the exit status."""

import sys
from collections import Counter
from pathlib import Path
from typing import Any

from samplerspec.audit.document import START, Finding
from samplerspec.audit.readers import FORMATS, documents_in
from samplerspec.audit.review import audit
from samplerspec.errors import UsageError
from samplerspec.report.files import check_writable, write_json
from samplerspec.report.words import printable

CHAPTERS = ("ch06", "ch14", "ch14t")


def audit_command(paths: list[str], *, run: bool, claims: str | None, json_path: str | None) -> int:
    files = documents(paths)
    if claims is not None and claims not in CHAPTERS:
        raise UsageError(f"there is no chapter {claims!r}; use one of {', '.join(CHAPTERS)}")
    if json_path is not None:
        if Path(json_path).resolve() in {file.resolve() for file in files}:
            raise UsageError(f"--json would overwrite the document {json_path}; name another file")
        check_writable(json_path)
    if run:
        _say("Running the documents' code with your own rights: this is no sandbox.", sys.stderr)
    records, unreadable = [], 0
    for file in files:
        try:
            findings = audit(file, run=run, claims=claims)
        except UsageError as error:
            findings = [Finding(START, "warning", "unreadable", f"it was not audited: {error}")]
            unreadable += 1
        for finding in findings:
            _say(describe(file, finding), sys.stdout)
            records.append(_record(file, finding))
    counts = Counter(record["severity"] for record in records)
    tally = ", ".join(
        f"{counts[severity]} {severity}(s)" for severity in ("error", "warning", "note")
    )
    _say(f"{len(files) - unreadable} of {len(files)} document(s) audited: {tally}", sys.stdout)
    if json_path is not None:
        write_json(json_path, {"schema": 1, "findings": records})
    return 1 if counts["error"] else 2 if unreadable else 0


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
