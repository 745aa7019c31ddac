"""The chapters are not part of the project, so these anchor a stand-in with the same values."""

import pytest

from samplerspec.audit.prose import catalogued
from samplerspec.audit.prose.anchors import anchors_of, make_anchors
from samplerspec.claims.catalogue import catalogue
from samplerspec.errors import UsageError

LINE = "Without its sign the spring reaches 3.76 at first and then 27.3, after 12 tries.\n"
CHAPTER = "\n" * 232 + LINE


@pytest.fixture(autouse=True)
def stand_in(tmp_path, monkeypatch):
    (tmp_path / "ch06.txt").write_text(CHAPTER, encoding="utf-8")
    anchors = list(make_anchors(tmp_path / "ch06.txt"))
    monkeypatch.setattr(catalogued, "anchors_of", lambda chapter: anchors)


def test_right_values_pass_and_other_numbers_are_listed(audited):
    (finding,) = audited(LINE, "a.txt", claims="ch06")
    assert (finding.severity, finding.message) == ("note", "no claim covers 12")


def test_a_changed_number_is_an_error_where_it_now_stands(audited):
    moved = "A new opening.\n\n" + LINE.replace("27.3", "31.4").replace(" and then", "\nand then")
    (error,) = (f for f in audited(moved, "a.txt", claims="ch06") if f.severity == "error")
    assert error.place.line == 4
    assert "27.308" in error.message


def test_a_value_that_is_gone_is_not_passed(audited):
    found = audited(LINE.partition(" and then")[0], "a.txt", claims="ch06")
    assert [f.rule for f in found] == ["claim.missing"]


def test_another_text_is_refused(audited):
    with pytest.raises(UsageError, match="does not look like ch06"):
        audited("Nothing of the kind.", "a.txt", claims="ch06")


def test_the_shipped_anchors_are_those_of_the_catalogue():
    chapters = "ch06", "ch14", "ch14t"
    anchored = {(a.claim, a.key, f"{c}:{a.line}") for c in chapters for a in anchors_of(c)}
    listed = {(e.id, v.key, at) for e in catalogue().values() for v in e.values for at in v.at}
    assert anchored == listed
