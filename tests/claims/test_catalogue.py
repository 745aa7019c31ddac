import ast
import re
from functools import cache
from pathlib import Path
from typing import get_args

import pytest

from samplerspec import claims
from samplerspec.claims import all_claims
from samplerspec.claims.catalogue import Method, catalogue
from samplerspec.claims.claim import ADAPTED, Sampled, reference
from samplerspec.claims.review import review
from samplerspec.claims.specification import page
from samplerspec.claims.text import judge_value

ERRATA = {
    ("walk.lattice.typical-distance", "mean-distance"): ("wrong", 8.866),
    ("mixture.barrier.height", "noise1"): ("wrong", 0.331),
    ("mixture.barrier.height", "noise0"): ("loose", 6.630),
    ("mixture.barrier.height", "noise0.5"): ("loose", 2.648),
    ("hmc.gaussian-100d.trajectory-cost", "gradient-calls"): ("loose", 20),
    ("walk.apparent-speed.halving", "ratio-first"): ("loose", 0.547),
    ("physical.micron-bead.inertia", "flight-in-atoms"): ("loose", 1.492),
}
VALUES = [(entry, value) for entry in catalogue().values() for value in entry.values]

reviewed = cache(review)


def test_every_catalogued_claim_has_an_experiment_and_no_other_does():
    assert set(all_claims()) == set(catalogue())
    assert {check.id.removeprefix("claim.") for check in ADAPTED} <= set(catalogue())


def test_every_catalogued_value_has_an_exact_one():
    unchecked = [
        (entry.id, value.key)
        for entry, value in VALUES
        if not {value.key, value.of} & set(all_claims()[entry.id].exact())
    ]
    assert unchecked == []


def syntax_of_claims():
    for path in Path(claims.__file__).parent.rglob("*.py"):
        yield from ast.walk(ast.parse(path.read_text(encoding="utf-8")))


def test_every_path_into_the_reference_resolves():
    """From the source, so that paths which only the deep profile reaches are among them."""
    strings = {str(node.value) for node in syntax_of_claims() if isinstance(node, ast.Constant)}
    dotted = {text for text in strings if re.fullmatch(r"[a-z_]+(\.[a-z_]\w*)+", text)}
    paths = dotted - set(catalogue()) - {"catalogue.toml", "samplerspec.samplers"}
    assert {"walks.lattice_walk", "stochastic_gradient.sgld"} <= paths
    assert all(callable(reference(path)) for path in paths)


def test_no_path_into_the_reference_is_put_together_at_run_time():
    for node in syntax_of_claims():
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "reference":
            assert isinstance(node.args[0], ast.Constant | ast.Name | ast.Attribute)


def test_each_claim_with_a_kind_runs_on_a_sampler_of_that_kind():
    for claim in all_claims().values():
        assert claim.check.kind == (reference(claim.on).kind.name if claim.on else None)


def test_entries_are_well_formed():
    for entry in catalogue().values():
        keys = [value.key for value in entry.values]
        assert len(set(keys)) == len(keys)
        assert (entry.kind == "law") == (not keys)
        assert all(re.fullmatch(r"ch(06|14|14t):\d+", line) for line in entry.at)
        for value in entry.values:
            assert value.of in (None, *keys)
            assert value.method in get_args(Method)
            assert entry.headline or not value.headline
            assert value.relation in ("=", ">", "<", "~")
            assert set(value.at) <= set(entry.at)


@pytest.mark.parametrize("claim_id", catalogue())
def test_the_reference_bears_out(claim_id):
    report = reviewed(claim_id)
    assert report.verdict == "pass", report.message
    for value in report.values:
        known = all_claims()[claim_id].exact().get(value.key)
        if isinstance(known, Sampled) and known.error and not report.headline:
            assert abs(value.measured - known.exact) <= 6 * known.error + 1e-9, value.key
        assert (value.measured is None) == (value.method == "theory"), value.key


def test_the_errata_are_these_and_no_others():
    judged = {(entry.id, value.key): judge_value(entry.id, value) for entry, value in VALUES}
    found = {key: (j.text, round(j.exact, 3)) for key, j in judged.items() if j.text != "ok"}
    assert found == ERRATA


def test_each_erratum_and_no_other_value_has_a_note():
    assert {(entry.id, value.key) for entry, value in VALUES if value.note} == set(ERRATA)


def test_a_second_rounding_takes_its_parents_numbers():
    values = {value.key: value for value in reviewed("physical.micron-bead.inertia").values}
    parent, child = values["relaxation-time"], values["relaxation-ns"]
    assert (child.printed, child.exact, child.measured) == ("58", parent.exact, parent.measured)


def test_the_specification_page_is_fresh():
    stored = Path(__file__).parents[2] / "docs" / "specification.md"
    mend = "run: python -m samplerspec.claims.specification docs/specification.md"
    assert stored.read_text(encoding="utf-8") == page(), mend
