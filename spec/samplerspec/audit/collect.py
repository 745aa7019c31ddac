"""The plugin behind `pytest --audit PATH`: one test for each document."""

from pathlib import Path
from typing import Any

import pytest

from samplerspec.audit.command import describe, documents
from samplerspec.audit.review import audit
from samplerspec.errors import UsageError


class DocumentItem(pytest.Item):
    def __init__(self, *, document: Path, **kwargs: Any) -> None:
        super().__init__(path=document.resolve(), **kwargs)
        self.document = document

    def runtest(self) -> None:
        try:
            findings = audit(self.path, run=self.config.option.samplerspec_audit_run)
        except UsageError as error:
            raise pytest.fail.Exception(
                f"{self.document} was not audited: {error}", False
            ) from None
        if any(finding.severity == "error" for finding in findings):
            pytest.fail(
                "\n".join(describe(self.document, each) for each in findings), pytrace=False
            )
        notes = "\n".join(describe(self.document, each) for each in findings)
        self.add_report_section("call", "audit", notes)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"audit of {self.document}"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(session: pytest.Session, items: list[pytest.Item]) -> None:
    try:
        files = documents(list(map(str, session.config.option.samplerspec_audit)))
    except UsageError as error:
        raise pytest.UsageError(str(error)) from None
    for file in files:
        name = f"{file.as_posix()}::audit"
        items.append(DocumentItem.from_parent(session, name=name, nodeid=name, document=file))
