from textwrap import dedent

import pytest

from samplerspec.audit.review import audit


@pytest.fixture
def audited(tmp_path):
    """Audit a text as a file of the given name."""

    def findings(text, name="notes.md", **options):
        (tmp_path / name).write_text(dedent(text).lstrip("\n"), encoding="utf-8")
        return audit(tmp_path / name, **options)

    return findings
