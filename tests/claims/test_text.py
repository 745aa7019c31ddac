from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samplerspec.claims.catalogue import Value, catalogue
from samplerspec.claims.text import judge, judge_value

quickly = settings(max_examples=100, derandomize=True, database=None, deadline=None)
numbers = st.floats(1e-20, 1e20) | st.floats(-1e20, -1e-20)


@quickly
@given(numbers, st.integers(0, 8))
def test_every_rounding_of_the_exact_value_is_ok(exact, places):
    assert judge(Decimal(f"{exact:.{places}e}"), exact) == "ok"


@quickly
@given(numbers, st.integers(0, 8), st.sampled_from([-2, 2]))
def test_a_last_digit_that_is_two_off_is_wrong(exact, places, slip):
    right = Decimal(f"{exact:.{places}e}")
    assert judge(right + Decimal(slip).scaleb(right.as_tuple().exponent), exact) == "wrong"


@pytest.mark.parametrize(
    ("printed", "exact", "error", "relation", "text"),
    [
        ("0.12", 0.125, 0, "=", "ok"),
        ("0.13", 0.125, 0, "=", "ok"),
        ("0.5", 0.547, 0, "=", "ok"),
        ("0.50", 0.547, 0, "=", "wrong"),
        ("411", 411.7, 0, "=", "loose"),
        ("1", 1.7, 0, "=", "wrong"),
        ("1.0405", 1.0526, 0.0235, "=", "ok"),
        ("0.95", 1.0526, 0.0215, "=", "loose"),
        ("0.90", 1.0526, 0.0235, "=", "wrong"),
        ("400", 412, 0, ">", "ok"),
        ("10", 10, 0, ">", "loose"),
        ("10", 8.866, 0, ">", "wrong"),
        ("1", 0.2, 0, "<", "ok"),
        ("1", 3, 0, "<", "wrong"),
        ("0.25", 0.239, 0, "~", "ok"),
        ("0.25", 0.21, 0, "~", "loose"),
        ("0.25", 0.15, 0, "~", "wrong"),
    ],
)
def test_a_print_is_an_interval_with_a_relation(printed, exact, error, relation, text):
    assert judge(Decimal(printed), exact, error, relation) == text


@pytest.mark.parametrize(
    ("printed", "reads", "number"),
    [("99.2%", None, "0.992"), ("−0.707", None, "-0.707"), ("600", "6.0e2", "6.0E+2")],
)
def test_a_print_keeps_its_precision(printed, reads, number):
    assert str(Value("key", printed, (), "literal", reads=reads).number) == number


@pytest.mark.parametrize(
    ("now", "text"), [(None, "loose"), ("0.5", "loose"), ("0.55", "ok"), ("0.45", "wrong")]
)
def test_an_excuse_covers_only_the_catalogued_number(now, text):
    entry = catalogue()["walk.apparent-speed.halving"]
    assert judge_value(entry.id, entry.values[0], now and Decimal(now)).text == text
