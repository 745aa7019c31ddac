"""The table ends, and the page opens, with the headline claims and the errata."""

from io import StringIO

import pytest

from samplerspec.claims.catalogue import catalogue
from samplerspec.claims.review import ClaimsRun, review
from samplerspec.report.claims import show_claims
from samplerspec.report.page import claims_page
from samplerspec.report.terminal import open_console

ENTRIES = catalogue().values()
TITLES = {entry.headline for entry in ENTRIES if entry.headline}
NOTES = [value.note for entry in ENTRIES for value in entry.values if value.note]
SCREEN = 40  # lines


@pytest.fixture(scope="module")
def document():
    shown = [e.id for e in ENTRIES if e.headline or any(value.note for value in e.values)]
    claims = [review(id, profile="quick") for id in shown]
    return ClaimsRun(seed=0, profile="quick", versions={}, claims=claims)


def test_the_last_screen_holds_the_five_headlines_and_the_errata(document):
    file = StringIO()
    show_claims(open_console(file), document, verbose=False)
    last = "\n".join(file.getvalue().splitlines()[-SCREEN:])
    assert len(TITLES) == 5
    for text in (*TITLES, *NOTES, "0.9972", "1647", "literal", "extrapolated"):
        assert text in last


def test_the_page_opens_with_them(document):
    opening = claims_page(document).split("<article")[0]
    for text in (*TITLES, "0.9972", "10 is the rms", "a top remains"):
        assert text in opening
