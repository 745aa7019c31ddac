from samplerspec.laws.manual import page


def test_the_page_of_laws_is_current(pytestconfig):
    assert (pytestconfig.rootpath / "docs/laws.md").read_text(encoding="utf-8") == page()
