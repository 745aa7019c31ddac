"""An output option replaces an earlier report of its format, and no other file."""

import os
from pathlib import Path

import pytest

from samplerspec.cli import main

RELEASED = Path(__file__).with_name("released")  # reports as release 0.1.0 wrote them
CHECK = ["check", "langevin.py", "-k", "good::overdamped.contract"]
CLAIMS = ["claims", "-k", "walk.lattice.typical-distance", "--seed", "1"]
REPORT = ["report", str(RELEASED / "check.json")]
OPTIONS = [
    ([*CHECK, "--json"], "check.json"),
    ([*CHECK, "--html"], "check.html"),
    ([*CLAIMS, "--json"], "claims.json"),
    ([*CLAIMS, "--html"], "claims.html"),
    ([*REPORT, "--html"], "check.html"),
    ([*REPORT, "--markdown"], "report.md"),
    (["audit", str(RELEASED / "report.md"), "--json"], "audit.json"),
]
REPORTS = {path.name: path.read_bytes() for path in RELEASED.iterdir() if path.is_file()}
USERS_OWN = [
    b"# Chapter 1\n",
    b"[1, 2]",
    b'{"schema": 1, "seed": 0, "profile": "a", "results": [{}], "claims": [1], "findings": ["x"]}',
    b"<!doctype html><title>On samplerspec</title><p>Mine</p></html>",
    b"\x89PNG\xff",
    *(b"# Results\n\n" + report for report in REPORTS.values()),
    *(report + b"\nMy remarks.\n" for report in REPORTS.values()),
]


@pytest.mark.parametrize(("words", "own"), OPTIONS)
def test_any_other_file_is_refused_before_the_work(folder, capsys, words, own):
    others = [report for name, report in REPORTS.items() if name != own]
    for content in USERS_OWN + others:
        Path("out").write_bytes(content)
        assert main([*words, "out"]) == 2
        assert Path("out").read_bytes() == content
        printed = capsys.readouterr()
        assert "would overwrite out, which is not an earlier" in printed.err
        assert printed.out == ""


@pytest.mark.parametrize(("words", "own"), OPTIONS)
def test_a_released_report_is_replaced_and_so_is_a_fresh_one(cli, words, own):
    Path("out").write_bytes(REPORTS[own])
    assert cli(*words, "out").status == 0
    assert Path("out").read_bytes() != REPORTS[own]
    assert cli(*words, "out").status == 0


@pytest.mark.skipif(os.name != "posix", reason="needs links and devices")
def test_a_link_is_judged_by_its_file_and_empty_files_and_devices_are_written(cli):
    Path("mine.md").write_text("kept")
    Path("link").symlink_to("mine.md")
    Path("loop").symlink_to("loop")
    Path("empty").touch()
    for name, status in {"link": 2, "loop": 2, "empty": 0, os.devnull: 0}.items():
        assert main([*REPORT, "--markdown", name]) == status
    assert Path("mine.md").read_text() == "kept"
    assert cli(*REPORT, "--markdown", "/dev/stdout").out == Path("empty").read_text()
