"""samplerspec.check, parametrize_with_checks and the pytest plugin."""

import json
import re
import shlex

import numpy as np
import pytest

import samplerspec
from samplerspec.checks.result import Result
from samplerspec.contract.discovery import address_of, discover
from samplerspec.report.encoding import encode_strictly
from samplerspec.run import cases

TEMPERATURE = "overdamped.temperature"
FEW = f"overdamped.contract or {TEMPERATURE}"
TEST_FILE = """
import samplerspec
from {module} import {names}

@samplerspec.parametrize_with_checks([{names}], {options})
def test_conformance(check):
    check()
"""


@pytest.fixture
def run_pytest(python):
    return lambda *words: python("-m", "pytest", "-p", "no:cacheprovider", *words)


def test_the_function_agrees_with_the_command_line(check):
    report = samplerspec.check(*discover("langevin.py"), select=FEW, seed=5)
    assert not report.ok
    assert not report
    assert [result.verdict for result in report.results] == ["pass", "fail", "pass", "pass"]
    run = check("langevin.py", "-k", FEW, "--seed", 5)
    results = json.loads(encode_strictly(report.results))
    assert [result | {"seconds": 0} for result in results] == run.untimed
    assert str(report) == run.out.rstrip()


def test_expected_failures_leave_a_report_ok(folder):
    known = {f"cold::{TEMPERATURE}": "a known bug"}
    assert samplerspec.check("langevin.py", select=FEW, expected_failures=known).ok


def test_a_sampler_without_a_file_is_replayed_in_python_and_its_errors_stay_text():
    @samplerspec.sampler("overdamped")
    def local(target, x, *, steps, seed, step_size):
        raise ValueError("[/red]<b>\x1b[2J :smile:")

    report = samplerspec.check(local, profile="quick")
    assert r"[/red]<b>\x1b[2J :smile:" in str(report)
    assert "&lt;b&gt;" in report._repr_html_()
    assert {result.verdict for result in report.results[1:]} == {"skip"}
    again = eval(str(report).split("replay: ")[1].splitlines()[0])
    assert again.results == report.results[:1]


def test_samplers_that_share_a_name_are_replayed_by_variable_and_never_merged(check, folder):
    (folder / "made.py").write_text(
        "import samplerspec, langevin\n"
        "first, second = (samplerspec.sampler('overdamped')(langevin.good.function) for _ in 'ab')"
    )
    (second,) = discover("made.py:second")
    made = samplerspec.check("made.py:second", select="contract")
    assert " made.py:second -k" in made.results[0].replay
    assert address_of(second, "made") == "made.py:second"
    run = check("made.py:first", "made.py:second")
    assert run.status == 2
    assert "two samplers are named 'good'" in run.err


def test_the_callers_random_state_is_left_alone(folder):
    before = np.random.get_state()[1].copy()
    samplerspec.check("unruly.py:unseeded", select="overdamped.contract")
    assert np.array_equal(np.random.get_state()[1], before)


@pytest.mark.parametrize(
    ("samplers", "options", "said"),
    [
        ([], {}, "nothing to check"),
        ([len], {}, "'len' is not a sampler"),
        ("reference", {"profile": "fast"}, "unknown profile"),
        ("reference", {"seed": 0.5}, "should be an integer"),
        ("reference", {"expected_failures": ["a::b"]}, "should be like"),
    ],
)
@pytest.mark.parametrize("front", ["check", "parametrize_with_checks"])
def test_misuse_is_explained(front, samplers, options, said):
    with pytest.raises(samplerspec.UsageError, match=said):
        getattr(samplerspec, front)(samplers, **options)


def test_inconclusive_is_not_green_under_pytest(folder, monkeypatch):
    undecided = Result("good", "overdamped.contract", "inconclusive")
    monkeypatch.setattr(cases, "run_check", lambda *_: undecided)
    first, *_ = cases.Plan(["langevin.py:good"], 0, "quick", None).cases.values()
    with pytest.raises(pytest.fail.Exception, match="INCONCLUSIVE"):
        first()


def test_the_decorator_names_its_checks_and_excuses_expected_failures(run_pytest, folder):
    options = f"expected_failures={{'cold::{TEMPERATURE}': 'known', 'good::*.contract': 'old'}}"
    text = TEST_FILE.format(module="langevin", names="cold, good", options=options)
    (folder / "test_mine.py").write_text(text)
    run = run_pytest("-v", "-k", f"overdamped.contract or {TEMPERATURE}]")
    assert run.status == 0
    assert f"test_conformance[cold::{TEMPERATURE}] XFAIL" in run.out
    assert f"test_conformance[good::{TEMPERATURE}] PASSED" in run.out
    assert "test_conformance[good::overdamped.contract] XPASS" in run.out


def test_a_broken_contract_is_said_once_on_any_number_of_workers(run_pytest, folder):
    text = TEST_FILE.format(module="unruly", names="returns_text", options="")
    (folder / "test_mine.py").write_text(text)
    run = run_pytest("-n", 2, "test_mine.py", "--sampler", "unruly.py:exits")
    assert re.search(r"= 2 failed, \d+ skipped in", run.out), run.out
    assert "replay: samplerspec check unruly.py:returns_text -k" in run.out


def test_the_option_collects_the_checks_alone_and_their_replays_work(run_pytest, check, folder):
    (folder / "test_other.py").write_text("raise RuntimeError('must not be collected')")
    run = run_pytest("--sampler", "langevin.py", "--sampler-seed", 4, "-k", FEW, "-v")
    assert run.status == 1
    assert f"samplerspec::good::{TEMPERATURE} PASSED" in run.out
    assert "must not be collected" not in run.out
    replay = shlex.split(run.out.split("replay: ")[1].splitlines()[0])
    (result,) = check(*replay[2:]).document["results"]
    assert result["verdict"] == "fail"
    assert result["message"] in run.out


def test_the_option_in_addopts_hides_no_other_test(run_pytest, folder):
    (folder / "pytest.ini").write_text("[pytest]\naddopts = --sampler=langevin.py:good")
    (folder / "test_other.py").write_text("def test_other(): pass")
    assert "2 passed" in run_pytest("-k", "test_other or overdamped.contract").out


def test_under_the_option_a_bad_source_or_nothing_checked_is_not_green(run_pytest):
    run = run_pytest("--sampler", "missing.py")
    assert run.status == 2
    assert "missing.py is not a file" in run.out
    checks = cases.Plan(["langevin.py:good"], 0, "quick", None).run.samplers[0].checks
    skipped = [id for id, why in checks.items() if why and sum(id in c for c in checks) == 1]
    assert run_pytest("--sampler", "langevin.py:good", "-k", skipped[0]).status == 5


def test_the_plugin_imports_nothing_into_an_unrelated_run(run_pytest, folder):
    (folder / "test_other.py").write_text(
        "import sys\n"
        "def test_other():\n"
        "    ours = {name for name in sys.modules if name.startswith(('samplerspec', 'numpy'))}\n"
        "    assert ours == {'samplerspec', 'samplerspec.pytest_plugin'}\n"
    )
    run = run_pytest()
    assert run.status == 0, run.out


def test_the_audit_is_reached_from_the_command_and_from_pytest(cli, run_pytest, folder):
    (folder / "notes.md").write_text("# Notes\n\nNothing to find.\n")
    assert cli("audit", "notes.md", "--json", "audit.json").status == 0
    assert '"findings": []' in (folder / "audit.json").read_text()
    assert "1 passed" in run_pytest("--audit", "notes.md", "--audit-run").out
