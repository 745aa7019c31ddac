"""Imports go one way, and the suite never imports its reference."""

import re
from pathlib import Path

import samplerspec

LAYERS = [
    *(
        "arrays",
        "errors",
        "targets",
        "examples",
        "theory",
        "evidence",
        "contract",
        "checks",
        "measure",
    ),
    *("laws", "claims", "adapters", "report", "run", "api", "audit", "cli"),
    *("pytest_plugin", "__main__", "__init__"),
]


def test_no_module_imports_from_a_later_layer():
    root, wrong = Path(samplerspec.__file__).parent, []
    for path in root.rglob("*.py"):
        layer = Path(path.relative_to(root).parts[0]).stem
        text = path.read_text(encoding="utf-8")
        used = set(re.findall(r"^\s*(?:from|import) samplerspec\.(\w+)", text, re.MULTILINE))
        wrong += [(path, name) for name in used - set(LAYERS[: LAYERS.index(layer) + 1])]
        wrong += re.findall(r"^\s*(?:from|import) samplerspec_reference", text, re.MULTILINE)
    assert wrong == []
