"""What is settled before any work: that the extras are there, and the reports can be written."""

from collections.abc import Iterable
from pathlib import Path

from samplerspec.contract.sources import require_extra
from samplerspec.errors import UsageError
from samplerspec.report.files import check_writable


def check_outputs(html: str | None, other: str | None, inputs: Iterable[str | None] = ()) -> None:
    if html is not None:
        require_extra("html", "--html")
    taken = {Path(path).resolve() for path in inputs if path}
    for path in (html, other):
        if path is None:
            continue
        check_writable(path)
        # `--json a.py b.py` is a forgotten file name, and must not cost the user a.py.
        if Path(path).resolve() in taken or Path(path).suffix.lower() == ".py":
            raise UsageError(f"a report would overwrite {path}; give it a file of its own")
        taken.add(Path(path).resolve())
