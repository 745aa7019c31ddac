"""The plugin behind `pytest --audit PATH`: one test for each document."""

from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from samplerspec.audit.command import describe, documents
from samplerspec.audit.rerun.folder import scratch_folder
from samplerspec.audit.review import examine, in_order
from samplerspec.errors import UsageError

_SCRATCH = pytest.StashKey[Path | None]()


class DocumentItem(pytest.Item):
    """The test of one document, which fails if its audit finds an error."""

    def __init__(self, *, document: Path, **kwargs: Any) -> None:
        super().__init__(path=document.resolve(), **kwargs)
        self.document = document

    def runtest(self) -> None:
        try:
            findings = in_order(examine(self.path, self.config.stash[_SCRATCH]))
        except UsageError as error:
            message = f"{self.document} was not audited: {error}"
            raise pytest.fail.Exception(message, pytrace=False) from None
        notes = "\n".join(describe(self.document, each) for each in findings)
        if any(finding.severity == "error" for finding in findings):
            pytest.fail(notes, pytrace=False)
        self.add_report_section("call", "audit", notes)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"audit of {self.document}"


@pytest.hookimpl(wrapper=True)
def pytest_runtestloop(session: pytest.Session) -> Generator[None, object, object]:
    with scratch_folder(session.config.option.samplerspec_audit_run) as scratch:
        session.config.stash[_SCRATCH] = scratch
        return (yield)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(session: pytest.Session, items: list[pytest.Item]) -> None:
    try:
        files = documents(list(map(str, session.config.option.samplerspec_audit)))
    except UsageError as error:
        raise pytest.UsageError(str(error)) from None
    for file in files:
        name = f"{file.as_posix()}::audit"
        items.append(DocumentItem.from_parent(session, name=name, nodeid=name, document=file))
