"""Selection, expected failures and exit statuses."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samplerspec import UsageError
from samplerspec.checks.result import Result
from samplerspec.report.expected import ExpectedFailures
from samplerspec.report.records import count, exit_status
from samplerspec.run.selection import select

IDS = ["a::mcmc.mixing", "a::mcmc.mixing-rate", "b[2]::mcmc.mixing", "b[2]::claim.hmc"]


@pytest.mark.parametrize(
    ("expression", "kept"),
    [
        (None, [0, 1, 2, 3]),
        ("MIXING", [0, 1, 2]),
        ("mcmc.mixing", [0, 2]),
        ("a::mcmc.mixing", [0]),
        ("b[2] and not (claim or rate)", [2]),
        ("rate or claim and a::", [1]),
    ],
)
def test_words_match_parts_unless_they_are_whole_names(expression, kept):
    assert select(expression, IDS) == [IDS[index] for index in kept]


@pytest.mark.parametrize(
    "expression", ["a b", "a and", "(a", "a (b)", "()", "a)", "not", "a not b", "or a", "(" * 5000]
)
def test_a_malformed_expression_is_explained(expression):
    with pytest.raises(UsageError, match="cannot read -k"):
        select(expression, IDS)


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from(["and", "or", "not", "(", ")", "a", "1/0"]) | st.text(max_size=3)))
def test_any_expression_selects_or_is_refused(words):
    try:
        assert set(select(" ".join(words), IDS)) <= set(IDS)
    except UsageError as error:
        assert "-k" in str(error)


WORDS = {"rate": {1}, "B[2]": {2, 3}, "mcmc.mixing": {0, 2}, "True": set(), "a::": {0, 1}}
EXPRESSIONS = st.recursive(
    st.sampled_from(list(WORDS)),
    lambda inner: (
        st.builds("not {}".format, inner)
        | st.builds("( {} )".format, inner)
        | st.builds("{} {} {}".format, inner, st.sampled_from(["and", "or"]), inner)
    ),
)


@settings(derandomize=True, database=None, deadline=None)
@given(EXPRESSIONS)
def test_an_expression_means_what_it_would_in_python(expression):
    def holds(index):
        truths = {word: str(index in matched) for word, matched in WORDS.items()}
        return eval(" ".join(truths.get(token, token) for token in expression.split()))

    if wanted := [id for index, id in enumerate(IDS) if holds(index)]:
        assert select(expression, IDS) == wanted
    else:
        with pytest.raises(UsageError, match="selects nothing"):
            select(expression, IDS)


def test_only_a_star_is_a_wildcard_and_an_exact_entry_comes_first():
    expected = ExpectedFailures({"b[2]::*": "all", "b[2]::claim.hmc": "one", "?::*": "none"})
    assert list(map(expected.reason, IDS)) == [None, None, "all", "one"]


@pytest.mark.parametrize(
    ("verdicts", "why"),
    [
        ({"a::x1": "pass", "a::x2": "skip"}, "now passes"),
        ({"a::x1": "pass", "a::x2": "fail"}, None),
        ({"a::x1": "pass", "a::x2": None}, None),
        ({"a::x1": "skip"}, None),
        ({"a::y": "pass"}, "names no check of this sampler"),
        ({"b::y": "pass"}, None),
    ],
)
def test_an_entry_is_stale_only_if_all_that_it_covers_passed(verdicts, why):
    assert ExpectedFailures({"a::x*": "reason"}).stale(verdicts).get("a::x*") == why


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b'a::b = "why"', "quotes included"),
        (b'"a::b" = " "', "lacks a check or a reason"),
        (b'a = "why"', "lacks a check or a reason"),
        ('"a::b" = "why"'.encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_bad_file_of_expected_failures_is_explained(tmp_path, content, said):
    (tmp_path / "known.toml").write_bytes(content)
    with pytest.raises(UsageError, match=said):
        ExpectedFailures(tmp_path / "known.toml")


@pytest.mark.parametrize(
    ("verdicts", "status"),
    [
        ("pass skip", 0),
        ("pass inconclusive fail", 1),
        ("pass error", 1),
        ("skip", 2),
        ("", 2),
        ("pass inconclusive", 3),
    ],
)
def test_the_exit_status_follows_the_worst_verdict(verdicts, status):
    assert exit_status(count([Result("a", "b", v) for v in verdicts.split()])) == status
