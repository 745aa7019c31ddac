import re

import pytest

from samplerspec.contract.kinds import kinds
from samplerspec.laws import laws_of
from samplerspec.laws.manual import page

LAWS = {check.function: check.id for kind in kinds() for check in laws_of(kind)}


def test_the_page_of_laws_is_current(pytestconfig):
    assert (pytestconfig.rootpath / "docs/laws.md").read_text(encoding="utf-8") == page()


@pytest.mark.parametrize("law", LAWS, ids=LAWS.get)
def test_a_law_quotes_its_numbers_and_types_none(law):
    _, numbers = law.function.__doc__.split("Targets:")
    assert "Tolerance:" in numbers
    assert re.findall(r"\d+", re.sub(r"\{.*?\}", "", numbers)) == []
