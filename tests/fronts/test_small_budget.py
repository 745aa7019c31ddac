"""After a failure a sampler's later checks get a small budget, alike on every front."""

import json
import shlex
from concurrent.futures import Future
from dataclasses import replace

import pytest

import samplerspec
from samplerspec.checks.result import Result, left_open
from samplerspec.report.encoding import encode_strictly
from samplerspec.report.expected import ExpectedFailures
from samplerspec.report.records import SamplerInfo
from samplerspec.run.schedule import Schedule, Task
from samplerspec.run.sharing import shared

TEMPERATURE, DIFFUSION, LONG_RUN = (
    f"overdamped.{law}" for law in ("temperature", "diffusion", "long-run")
)
FEW = f"overdamped.contract or {TEMPERATURE} or {DIFFUSION} or {LONG_RUN}"
RECORDER = """
import samplerspec
from samplerspec.report.encoding import encode_strictly

@samplerspec.parametrize_with_checks("thrifty.py:{name}", profile="quick")
def test_conformance(check):
    with open(check.check.id + ".json", "w") as file:
        file.write(encode_strictly(check.result()))
"""


def judge(name, select=FEW, **options):
    return samplerspec.check(f"thrifty.py:{name}", select=select, profile="quick", **options)


def by_check(report):
    return {result.check: replace(result, seconds=0) for result in report.results}


def untimed(report):
    return json.loads(encode_strictly(list(by_check(report).values())))


@pytest.fixture
def overtake(folder, monkeypatch):
    """From now on a law's failure is known only once the long run has begun on another worker."""

    def arrange():
        for path in folder.glob("*.began"):
            path.unlink()
        monkeypatch.setenv("OVERTAKE", "1")

    return arrange


@pytest.fixture
def under_pytest(python, folder):
    def run(name, *words):
        (folder / "test_mine.py").write_text(RECORDER.format(name=name))
        exactly = FEW.replace(" or ", "] or ") + "]"
        done = python("-m", "pytest", "-p", "no:cacheprovider", "-k", exactly, *words)
        assert done.status == 0, done.out
        files = (folder / f"{check}.json" for check in FEW.split(" or "))
        return [json.loads(file.read_text()) | {"seconds": 0} for file in files]

    return run


def test_a_cheap_check_keeps_its_verdict_and_a_dear_one_says_why_it_is_open(folder):
    report = judge("hot")
    results = by_check(report)
    assert results[DIFFUSION].verdict == "fail"
    assert results[DIFFUSION] == by_check(judge("hot", DIFFUSION))[DIFFUSION]
    assert results[LONG_RUN].verdict == "inconclusive"
    assert f"hot::{LONG_RUN}: left open: {TEMPERATURE} had failed" in str(report)


def test_the_replay_of_an_open_check_has_the_full_budget(check):
    replay = shlex.split(by_check(judge("hot"))[LONG_RUN].replay)
    assert check(*replay[2:]).verdicts == {f"hot::{LONG_RUN}": "fail"}


def test_one_samplers_failure_costs_another_nothing(folder):
    report = samplerspec.check("thrifty.py:hot", "thrifty.py:sound", select=FEW, profile="quick")
    assert {result.verdict for result in report.results if result.sampler == "sound"} == {"pass"}


@pytest.mark.parametrize(
    ("entries", "verdict", "ok"),
    [
        (["hot::*"], "inconclusive", True),
        ([f"hot::{TEMPERATURE}", f"hot::{DIFFUSION}"], "fail", False),
        ([f"hot::{TEMPERATURE}", f"hot::{DIFFUSION}", f"hot::{LONG_RUN}"], "fail", True),
        (["hot::*", f"hot::{LONG_RUN}"], "fail", True),
        ([f"hot::{TEMPERATURE}"], "inconclusive", False),
    ],
)
def test_an_expected_failure_cuts_only_what_its_own_entry_excuses(folder, entries, verdict, ok):
    report = judge("hot", expected_failures=dict.fromkeys(entries, "known"))
    assert (by_check(report)[LONG_RUN].verdict, report.ok) == (verdict, ok)
    assert report.run.stale == {}


@pytest.mark.parametrize("name", ["hot", "crashes_late"])
def test_a_worker_that_went_ahead_of_a_failure_changes_no_result(check, overtake, name):
    alone = untimed(judge(name))
    overtake()
    run = check(f"thrifty.py:{name}", "-k", FEW, "--profile", "quick", "-n", 3)
    assert run.untimed == alone


def test_pytest_agrees_with_and_without_workers(under_pytest, overtake):
    alone = untimed(judge("hot"))
    assert under_pytest("hot") == alone
    overtake()
    assert under_pytest("hot", "-n", 3) == alone


def test_a_correct_samplers_checks_run_side_by_side_and_once(check, under_pytest, overtake, folder):
    def long_calls():
        calls = (folder / "long_calls.txt").read_text().split()
        (folder / "long_calls.txt").unlink()
        return len(calls)

    alone, once = untimed(judge("sound")), long_calls()
    overtake()
    assert check("thrifty.py:sound", "-k", FEW, "--profile", "quick", "-n", 3).untimed == alone
    assert long_calls() == once
    overtake()
    assert under_pytest("sound", "-n", 3) == alone
    assert long_calls() == once


def test_a_check_that_guessed_the_wrong_failure_names_the_first_and_runs_once():
    tasks = [Task("source", SamplerInfo("s", checks={"contract": None}), id) for id in "abc"]
    slow, started = Future(), []

    def start(task, terms):
        started.append(task.check)
        if task.check == "a":
            return slow
        ended = Future()
        if task.check == "b":
            ended.set_result(Result("s", "b", "fail"))
        else:
            ended.set_result(Result("s", "c", "inconclusive", message=left_open(terms.failure)))
            slow.set_result(Result("s", "a", "fail"))
        return ended

    *_, last = Schedule(tasks, start, workers=3, expected=ExpectedFailures())
    assert last.message == left_open("a")
    assert started == ["a", "b", "c", "b"]


def test_a_shared_check_is_busy_while_it_runs_and_is_not_repeated_if_it_never_ends(tmp_path):
    unfinished = Result("a", "b", "inconclusive")

    def dies():
        assert shared(tmp_path, "key", pytest.fail, unfinished) is None
        raise SystemExit

    with pytest.raises(SystemExit):
        shared(tmp_path, "key", dies, unfinished)
    assert shared(tmp_path, "key", pytest.fail, unfinished) == unfinished
