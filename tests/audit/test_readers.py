# ruff: noqa: E501
import json
import subprocess
import sys

import pytest

from samplerspec.audit.readers import read
from samplerspec.audit.review import audit

SUM, CODE, OUT = "2 + 3 = 6", "import math\nprint(math.tau > 6, 1 < 2)", "True True"
INDENTED = CODE.replace("\n", "\n   ")
DOCUMENTS = {
    "a.md": f"# Title\n\nFirst line,\n**{SUM}**.\n\n```python\n{CODE}\n```\n\n```text\n{OUT}\n```\n",
    "myst.md": f"---\na: 1\n---\n\n```{{note}}\n${SUM}$\n```\n\n```{{code-cell}}\n:tags: [x]\n{CODE}\n```\n\n    {OUT}\n",
    "a.qmd": f"::: {{.callout-note}}\n{SUM}\n:::\n\n```{{python}}\n#| label: a\n{CODE}\n```\n\n```\n{OUT}\n```\n",
    "a.rst": f"Title\n=====\n\n.. note::\n\n   So :math:`{SUM}`.\n\n.. code-block:: python\n   :linenos:\n\n   {INDENTED}\n\nIt prints::\n\n   {OUT}\n",
    "a.tex": f"% 1 + 1 = 3\n\\begin{{align}}\nx &= 1 \\\\\ny &= {SUM}\n\\end{{align}}\n\\begin{{lstlisting}}[language=Python]\n{CODE}\n\\end{{lstlisting}}\n\\begin{{verbatim}}\n{OUT}\n\\end{{verbatim}}\n",
    "a.html": f"<p>2<sup>3</sup> = 8,\n<b>{SUM}</b></p>\n<pre><code>{CODE.replace('<', '&lt;')}</code></pre>\n<pre class=output>{OUT}</pre>",
    "a.txt": f"Title\n\nk = 4 is stiff.\nSo {SUM}.\n\n{CODE}\n# {OUT}\n\nThe end.\n",
}  # fmt: skip


def line_of(text, piece):
    return text[: text.index(piece)].count("\n") + 1


@pytest.mark.parametrize("name", DOCUMENTS)
@pytest.mark.parametrize(("mark", "ending"), [("", "\n"), ("\ufeff", "\r\n")])
def test_every_format_gives_prose_code_and_output_their_lines(tmp_path, name, mark, ending):
    text, path = DOCUMENTS[name], tmp_path / f"강의 {name.upper()}"
    path.write_bytes((mark + text.replace("\n", ending)).encode())
    (listing,) = read(path).listings
    first = listing.place.line + line_of(listing.code, "import math") - 1
    assert CODE in listing.code
    assert first == line_of(text, "import math")
    assert [(o.place.line, o.text.strip()) for o in listing.output if o.text] == [
        (line_of(text, OUT), OUT)
    ]
    assert [f.place.line for f in audit(path) if f.severity == "error"] == [line_of(text, SUM)]


def test_a_notebook_counts_all_its_cells_and_runs_with_magics(audited):
    def code(source, *outputs):
        return {
            "cell_type": "code",
            "source": source,
            "metadata": {},
            "outputs": outputs,
            "execution_count": 1,
        }

    shown = {
        "output_type": "execute_result",
        "data": {"text/plain": "43"},
        "metadata": {},
        "execution_count": 1,
    }
    cells = [
        {"cell_type": "markdown", "source": f"Title\n\n{SUM}", "metadata": {}},
        code("%matplotlib inline\n!exit 1\nx = 21"),
        code("%%time\nx * 2", shown),
    ]
    notebook = json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    found = audited(notebook, "a.ipynb", run=True)
    assert [(f.place, f.rule) for f in found] == [((1, 3), "arithmetic"), ((3, 1), "output.stale")]


def test_an_interactive_session_is_listings_with_outputs(audited):
    found = audited(">>> x = 2\n>>> x + 1\n3\n>>> x * 4\n9\n", "a.txt", run=True)
    assert [(f.place.line, f.severity) for f in found] == [(5, "error")]


def test_an_empty_document_does_not_pass_in_silence(audited):
    assert [(f.severity, f.rule) for f in audited("")] == [("warning", "document.empty")]


REST_INSERTIONS = [
    ".. include:: {file}",
    ".. include:: {file}\n   :literal:",
    ".. raw:: html\n   :file: {file}",
    ".. raw:: html\n   :url: {url}",
    ".. csv-table::\n   :file: {file}",
    ".. csv-table::\n   :url: {url}",
    ".. |name| raw:: html\n   :file: {file}",
    ".. figure:: {file}\n   :figwidth: image",
]
INSERTIONS = {
    "a.rst": "\n\n".join(
        lead + directive.replace("\n", "\n" + " " * len(lead.rpartition("\n")[2]))
        for directive in REST_INSERTIONS
        for lead in ("", "Quoted:\n\n  ", "- ", ".. note::\n\n   - ")
    ),
    "a.md": "```{{include}} {file}\n```\n\n![]({url})\n\n{{{{< include {file} >}}}}",
    "a.tex": "\\input{{{file}}} $1 = \\input{{{file}}}$ \\lstinputlisting{{{file}}}",
    "a.html": '<!DOCTYPE a [<!ENTITY e SYSTEM "{url}">]><p>&e;</p><iframe src="{url}"></iframe>',
    "a.ipynb": '{{"$schema": "{url}", "$ref": "{url}", "cells": [], "metadata": {{}}, "nbformat": 4, "nbformat_minor": 4}}',
    "a.txt": "{file}",
}
WATCHED_AUDIT = """
import sys
from samplerspec.cli import main

def watch(event, arguments):
    if event in ("open", "urllib.Request") and str(arguments[0]).endswith(("private", ".conf")):
        print("OPENED", arguments[0])

sys.addaudithook(watch)
main(["audit", "."])
"""


def test_no_reader_opens_a_file_or_a_url_that_a_document_names(tmp_path):
    private = tmp_path / "private"
    private.write_text("2 + 2 = 5")
    (tmp_path / "docutils.conf").write_text("[general]\nfile_insertion_enabled: yes\n")
    for name, text in INSERTIONS.items():
        (tmp_path / name).write_text(text.format(file=private, url=private.as_uri()))
    command = [sys.executable, "-c", WATCHED_AUDIT]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert "6 of 6 document(s) audited: 0 error(s)" in done.stdout
    assert "OPENED" not in done.stdout
