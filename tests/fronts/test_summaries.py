"""Wherever a verdict is read, so are the bound reached and what was not looked at."""

import re
from io import StringIO

import pytest

import samplerspec
from samplerspec.checks.result import Result
from samplerspec.report import words
from samplerspec.report.footer import ending
from samplerspec.report.page import runs_page
from samplerspec.report.records import CheckRun, SamplerInfo
from samplerspec.report.scoreboard import markdown, scoreboard
from samplerspec.report.terminal import open_console, show_run

HEADLINE = {"check": "k.limit", "bound": 0.0083, "headline": True}
WIDER = {"check": "k.other", "bound": 0.04}


def run_of(*results, unrun=(), untested=()):
    records = [Result("mine", **{"verdict": "pass"} | result) for result in results]
    checks = dict.fromkeys([*(record.check for record in records), *unrun])
    sampler = SamplerInfo("mine", checks=checks, untested=list(untested))
    return CheckRun(seed=0, profile="default", samplers=[sampler], results=records)


def terminal(run):
    text = StringIO()
    show_run(open_console(text), run)
    return text.getvalue()


def among_others(run):
    run.samplers.append(SamplerInfo("other"))
    run.results.append(Result("other", "k.contract", "pass"))
    return terminal(run)


@pytest.fixture(params=["alone", "table", "markdown", "html"])
def shown(request):
    return {
        "alone": terminal,
        "table": among_others,
        "markdown": lambda run: markdown([run]),
        "html": lambda run: runs_page([run]),
    }[request.param]


def test_a_partial_run_is_no_plain_pass(shown):
    text = shown(run_of({"check": "k.contract"}, unrun=["k.limit", "k.other"]))
    assert "pass (partial)" in text
    assert "2 of 3 checks not run" in text
    assert "partial" not in shown(run_of({"check": "k.contract"}))


def test_a_sampler_that_was_never_reached_is_named(shown):
    run = run_of({"check": "k.contract"})
    run.samplers.append(SamplerInfo("later", checks={"k.contract": None}))
    assert "not run: later" in shown(run).lower()


def test_refusals_skips_and_untested_parameters_are_said(shown):
    run = run_of(
        {"check": "k.support", "refusals": ["a box", "a large step"]},
        {"check": "k.order", "verdict": "skip", "refusals": ["a box"]},
        {"check": "claim.one", "verdict": "skip"},
        untested=["mass"],
    )
    assert ending(run).endswith("; 2 set-ups refused; 1 parameter untested")
    assert "refused: a box, a large step; skipped: k.order, 1 claim; untested: mass" in shown(run)


def test_what_follows_an_error_is_counted():
    skip = {"check": "k.limit", "verdict": "skip", "message": words.after_error("k.contract")}
    (line,) = scoreboard([run_of({"check": "k.contract", "verdict": "error"}, skip)])
    assert line.gaps == "skipped: 1 check after an error"


def test_the_bound_is_the_headlines_and_the_widest_is_named(shown):
    text = shown(run_of(WIDER, HEADLINE))
    assert "±0.83%" in text
    assert re.search("±4% in (mine::)?k.other", text)
    assert ending(run_of(HEADLINE)).endswith("; bound reached ±0.83% in k.limit")


@pytest.mark.parametrize(
    "results",
    [
        [WIDER],
        [WIDER, HEADLINE | {"bound": None}],
        [HEADLINE | {"verdict": "inconclusive"}],
        [HEADLINE, {"check": "k.other", "verdict": "fail", "expected_failure": "known"}],
    ],
)
def test_no_bound_is_printed_that_was_not_reached(shown, results):
    assert "±" not in shown(run_of(*results))


@pytest.mark.parametrize(
    ("bound", "text"), [(0.00834, "±0.83%"), (0.07, "±7%"), (0.2, "±20%"), (1.23, "±120%")]
)
def test_a_bound_has_two_digits_and_no_exponent(bound, text):
    assert words.bound(bound) == text


def test_the_function_reports_a_partial_run_and_its_bound(folder):
    report = samplerspec.check("langevin.py:good", select="overdamped.temperature", profile="quick")
    footer = str(report).splitlines()[-1]
    assert re.search(r"a partial run: .*; bound reached ±[\d.]+% in overdamped.temperature", footer)


@pytest.mark.parametrize("workers", [0, 1])
def test_pytest_ends_with_a_line_for_each_sampler(python, folder, workers):
    (folder / "test_mine.py").write_text(
        "import samplerspec\n"
        "@samplerspec.parametrize_with_checks('langevin.py:cold', profile='quick')\n"
        "def test_conformance(check):\n"
        "    check()\n"
    )
    options = "--sampler", "langevin.py:good", "--sampler-profile", "quick", "-n", workers
    selection = "cold::overdamped.contract or good::overdamped.temperature"
    run = python(
        "-m", "pytest", "-p", "no:cacheprovider", "test_mine.py", *options, "-k", selection
    )
    assert re.search(r"cold: pass \(partial\); \d+ of \d+ checks not run; untested: fri", run.out)
    assert "good: pass (partial); bound reached ±" in run.out
