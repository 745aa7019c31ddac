"""With --run, code reads a copy of its folder, and the user's own stays as it was."""

import os
import shutil

import pytest

from samplerspec.audit.command import audit_command
from samplerspec.audit.rerun import folder
from samplerspec.audit.rerun.folder import FolderCopy
from samplerspec.audit.review import audit

HELPER = """
from pathlib import Path
data = Path(__file__).with_name("data.txt")
found = data.read_text()
data.write_text("lost")
"""


@pytest.fixture
def course(tmp_path):
    (tmp_path / "course").mkdir()
    (tmp_path / "course" / "data.txt").write_text("41")
    return tmp_path / "course"


def notes(course, code, output, name="notes.md"):
    (course / name).write_text(f"```python\n{code}\n```\n\n```text\n{output}\n```\n")
    return course / name


def contents(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


@pytest.mark.parametrize("on_the_path", [False, True])
def test_neighbours_are_read_and_imported_but_never_changed(course, monkeypatch, on_the_path):
    if on_the_path:
        monkeypatch.setenv("PYTHONPATH", str(course), prepend=os.pathsep)
    (course / "helper.py").write_text(HELPER)
    code = "n = int(open('data.txt').read())\nimport helper\nopen('../new', 'w')\n"
    document = notes(course, code + "print(n + int(helper.found))", "82")
    before = contents(course.parent)
    assert audit(document, run=True) == []
    assert contents(course.parent) == before


@pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
def test_no_link_leads_a_write_back_to_the_users_files(course, tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared" / "far.txt").write_text("1")
    links = {
        "near": course / "data.txt",
        "out": "../shared",
        "here": course,
        "dangling": tmp_path / "absent",
        "loop": "loop",
        "out/back": course,
    }
    for name, target in links.items():
        (course / name).symlink_to(target)
    os.mkfifo(course / "pipe")
    code = (
        "names = 'near', 'out/far.txt', 'here/out/back/data.txt'\n"
        "print(sum(int(open(name).read()) for name in names))\n"
        "for name in (*names, 'dangling'):\n"
        "    open(name, 'w').close()"
    )
    document = notes(course, code, "83")
    before = contents(tmp_path)
    assert audit(document, run=True) == []
    assert contents(tmp_path) == before


def test_each_run_and_each_document_finds_the_folder_fresh_and_it_is_copied_once(
    course, monkeypatch, capsys
):
    code = (
        "import os, random\n"
        "os.mkdir('made')\n"
        "print(int(open('data.txt').read()) + random.random() // 1)\n"
        "os.remove('data.txt')"
    )
    documents = [str(notes(course, code, "41.0", name)) for name in ("a.md", "b.md")]
    (course / "large.bin").write_bytes(b"0")
    copied, copy = [], shutil.copy2
    monkeypatch.setattr(shutil, "copy2", lambda a, b: copied.append(a.name) or copy(a, b))
    assert audit_command(documents, run=True, claims=None, json_path=None) == 0
    assert "2 of 2 document(s) audited: 0 error(s), 0 warning(s), 0 note" in capsys.readouterr().out
    assert copied.count("large.bin") == 1


def test_restoring_undoes_every_change_and_leaves_out_histories_and_environments(course):
    for name in (".git/HEAD", "env/pyvenv.cfg", "base/conda-meta/history", "sub/kept"):
        (course / name).parent.mkdir(parents=True)
        (course / name).touch()
    (course / "scratch").mkdir()  # as for a document in the temporary folder itself
    copy = FolderCopy(course, course / "scratch")
    copy.restore()
    fresh = contents(copy.folder)
    assert {path.name for path in fresh} == {"data.txt", "sub", "kept"}
    (copy.folder / "data.txt").write_text("longer")
    shutil.rmtree(copy.folder / "sub")
    (copy.folder / "sub").touch()
    (copy.folder / "new" / "deep").mkdir(parents=True)
    copy.restore()
    assert contents(copy.folder) == fresh


@pytest.mark.parametrize("limit", ["MOST_BYTES", "MOST_FILES"])
def test_a_folder_over_the_limit_is_refused_before_any_copying(course, monkeypatch, capsys, limit):
    monkeypatch.setattr(folder, limit, 1)
    monkeypatch.setattr(shutil, "copy2", pytest.fail)
    document = str(notes(course, "print(1)", "1"))
    assert audit_command([document], run=True, claims=None, json_path=None) == 2
    assert "move it to a smaller folder" in capsys.readouterr().out
