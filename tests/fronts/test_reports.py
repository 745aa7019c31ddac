"""Files, stored runs, Markdown, the claims table and the pages."""

import json
import os
import re
import shutil
import subprocess
from html import escape, unescape
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samplerspec import UsageError
from samplerspec.checks.result import Result
from samplerspec.contract import sources
from samplerspec.evidence.measurement import Measurement
from samplerspec.report.files import write_json, write_whole
from samplerspec.report.page import runs_page
from samplerspec.report.pictures import gauge
from samplerspec.report.records import CheckRun
from samplerspec.report.scoreboard import markdown
from samplerspec.report.stored import read_run
from samplerspec.report.words import printable

HOSTILE = "<script>document.title='run'</script><img src=x>|[a](b) $x^$ " + "w" * 150
SEEN = {
    "key": "kT",
    "measured": 2.0,
    "low": 1.99,
    "high": 2.004,
    "expected": 2.0,
    "allowance": 0.0,
    "tolerance": 0.02,
}
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


def stored(path, **result):
    """A run with no more than the fields that schema 1 promises."""
    fields = {
        "sampler": "mine",
        "check": "mcmc.temperature",
        "verdict": "pass",
        "measurements": [SEEN],
    }
    write_json(path, {"schema": 1, "seed": 0, "profile": "quick", "results": [fields | result]})
    return str(path)


def hostile(path):
    series = [
        {"label": HOSTILE, "x": [1, 2, 3], "y": [0, None, 1e308], "style": style}
        for style in ("line", "points", "bars")
    ]
    labels = dict.fromkeys(("title", "x_label", "y_label"), HOSTILE)
    return stored(
        path,
        **dict.fromkeys(("sampler", "check", "message", "explanation", "replay"), HOSTILE),
        verdict="fail",
        measurements=[SEEN | {"key": HOSTILE}, SEEN | {"measured": float("nan"), "low": None}],
        figures=[labels | {"series": series, "axes": axes} for axes in ("log-log", "equal")],
    )


def test_a_failed_write_leaves_the_old_report_and_no_draft(tmp_path, monkeypatch):
    def full(self, data):
        self.write_text("half")
        raise OSError(28, "No space left on device")

    write_whole(tmp_path / "run.json", "old")
    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(UsageError, match="No space left"):
        write_whole(tmp_path / "run.json", "new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"run.json": "old"}


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_a_report_is_written_through_a_link_and_keeps_its_mode(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    write_whole(tmp_path / "link", "new")
    assert (tmp_path / "real").read_text() == "new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


def test_a_missing_extra_gets_one_line(monkeypatch):
    monkeypatch.setattr(sources, "requires", lambda _: ["absent-library>=1; extra == 'html'"])
    with pytest.raises(UsageError, match=r"^--html .* pip install 'samplerspec\[html\]'$"):
        sources.require_extra("html", "--html")


@settings(derandomize=True, database=None, deadline=None)
@given(st.text(st.characters()))
def test_any_text_becomes_printable(text):
    assert printable(text).isprintable()


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.floats(-1e300, 1e300), min_size=4, max_size=4), st.floats(0, 1e300))
def test_a_gauge_keeps_the_order_of_its_numbers(numbers, tolerance):
    expected, (low, measured, high) = numbers[0], sorted(numbers[1:])
    strip = gauge(Measurement("kT", measured, low, high, expected, 0.0, tolerance))
    assert 0 <= strip.interval[0] <= strip.measured <= strip.interval[1] <= 100
    assert (strip.measured - 50) * (measured - expected) >= 0


def test_stored_runs_merge_into_a_scoreboard_and_a_page(cli, check, folder):
    fresh = check("reference:euler_maruyama", "langevin.py:cold", "-k", "overdamped.temperature")
    write_json("fresh.json", fresh.document | {"a later field": 1})
    run = cli("report", "fresh.json", stored("old.json"), "--html", "a.html", "--markdown", "a.md")
    assert run.status == 0
    rows = [line.strip("| ").split(" | ") for line in Path("a.md").read_text().splitlines()[2:5]]
    version = fresh.document["versions"]["samplerspec"]
    assert rows[0][:4] == ["reference", version, "euler_maruyama", "pass (partial)"]
    assert "the noise grows like the step" in rows[1][5]
    assert rows[2] == ["mine", "pass", "±0.5%"]
    assert "samplerspec check langevin.py:cold -k" in Path("a.html").read_text()


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "is not a stored run"),
        ("[]", "is not a stored run"),
        ('{"schema": 2}', "upgrade samplerspec"),
        ('{"schema": 1, "claims": []}', "it lacks 'results'"),
    ],
)
def test_a_file_that_is_no_run_is_explained(tmp_path, content, said):
    (tmp_path / "a.json").write_text(content)
    with pytest.raises(UsageError, match=said):
        read_run(str(tmp_path / "a.json"))


@pytest.mark.parametrize("damage", [{"verdict": "fine"}, {"measurements": [SEEN | {"low": "1"}]}])
def test_a_damaged_result_is_refused(tmp_path, damage):
    with pytest.raises(UsageError, match="is not a stored run"):
        read_run(stored(tmp_path / "a.json", **damage))


def test_numpy_scalars_infinities_and_broken_text_are_written_as_strict_json(tmp_path):
    seen = Measurement("kT", np.float64(2), -np.inf, np.nan, 2.0, 0.0, 0.1, "pass", np.True_)
    result = Result("caf\udce9", "a", "pass", chain_steps=np.int64(3), measurements=[seen])
    write_json(tmp_path / "a.json", CheckRun(seed=2**70, profile="quick", results=[result]))
    document = json.loads((tmp_path / "a.json").read_bytes(), parse_constant=pytest.fail)
    (written,) = document["results"][0]["measurements"]
    assert (written["measured"], written["low"], written["high"]) == (2, None, None)
    run = read_run(tmp_path / "a.json")
    assert (run.seed, run.results[0].sampler, run.results[0].chain_steps) == (2**70, "caf\udce9", 3)
    assert "(– to –)" not in runs_page([run])


def test_text_stays_text_in_markdown(tmp_path):
    from markdown_it import MarkdownIt

    html = MarkdownIt().enable("table").render(markdown([read_run(hostile(tmp_path / "a.json"))]))
    assert unescape(re.findall("<td>(.*)</td>", html)[2]) == HOSTILE
    assert not re.search("<(script|img|a)", html)


def test_claims_are_shown_three_ways_with_errata(cli, folder):
    selection = "oscillator.eighth-period or walk.lattice.typical-distance"
    run = cli("claims", "-k", selection, "--json", "a.json", "--html", "a.html")
    assert run.status == 0
    assert re.search(r"period +2π +6\.2832 +6\.283\d* +ok", run.out)
    assert re.search(r"errata\n.*\nwrong +ch14:34 +walk.lattice.typical-distance", run.out)
    first, _ = json.loads(Path("a.json").read_bytes(), parse_constant=pytest.fail)["claims"]
    assert (first["id"], first["verdict"]) == ("hamiltonian.oscillator.eighth-period", "pass")
    assert {"key", "printed", "exact", "measured", "text"} <= first["values"][0].keys()
    page = Path("a.html").read_text()
    assert "Errata" in page
    assert first["result"]["replay"] in page


PROBE = """<script>
onload = () => document.body.textContent = JSON.stringify([...document.querySelectorAll("iframe")]
  .map(frame => frame.contentDocument).map(page => ({
    title: page.title,
    text: page.body.innerText,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    foreign: page.querySelectorAll("script, link, [src]:not([src^='data:'])").length,
    drawn: [...page.images].map(image => image.naturalWidth > 0),
    dangling: [...page.links].filter(a => !page.getElementById(a.hash.slice(1))).length,
  })))
</script>"""


@pytest.mark.skipif(not CHROMIUM, reason="needs chromium")
def test_in_a_browser_the_page_fits_draws_and_keeps_text_as_text(tmp_path):
    page = runs_page(
        [read_run(hostile(tmp_path / "a.json")), read_run(stored(tmp_path / "b.json"))]
    )
    frames = (f'<iframe width={width} srcdoc="{escape(page)}"></iframe>' for width in (360, 1200))
    write_whole(tmp_path / "probe.html", f"<meta charset=utf-8>{PROBE}{''.join(frames)}")
    flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --dump-dom"
    command = [CHROMIUM, *flags.split(), f"--user-data-dir={tmp_path}", tmp_path / "probe.html"]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120).stdout
    narrow, wide = json.loads(unescape(re.search("<body>(.*)</body>", dom)[1]))
    for view in (narrow, wide):
        assert HOSTILE in view.pop("text")
        assert view == {
            "title": "2 samplers · samplerspec",
            "overflow": 0,
            "foreign": 0,
            "drawn": [True, True],
            "dangling": 0,
        }
