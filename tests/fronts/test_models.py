"""The manual's opening example of a user's model, through every front."""

import json
import re
import shlex
from pathlib import Path

PAGE = (Path(__file__).parents[2] / "docs/models.md").read_text(encoding="utf-8")
EXAMPLE = re.findall(r"```python\n(# schools.py.*?)```", PAGE, re.DOTALL)[0]


def test_the_example_is_short_and_passes_with_a_bound_in_every_report(cli, folder):
    assert len(EXAMPLE.splitlines()) < 30
    (folder / "schools.py").write_text(EXAMPLE, encoding="utf-8")
    run = cli("check", "schools.py", "-n", "2", "--json", "run.json", "--html", "run.html")
    assert run.status == 0, run.out + run.err
    stored = json.loads((folder / "run.json").read_text(encoding="utf-8"))
    assert stored["samplers"][0]["traits"] == {"model": "model"}
    bound = f"±{stored['results'][-1]['bias']:.2g} sd"
    assert bound in run.out
    assert bound in cli("report", "run.json").out
    assert "Rank ECDF of" in (folder / "run.html").read_text(encoding="utf-8")


def test_a_wrong_shape_fails_alike_under_pytest_and_in_its_replay(cli, python, folder):
    wrong = EXAMPLE.replace("2 + 8 / 2", "2 + 7 / 2")
    (folder / "schools.py").write_text(wrong, encoding="utf-8")
    run = python("-m", "pytest", "--sampler", "schools.py", "-k", "invariance")
    found, replay = re.search(r"(tau2.* too high.*?)\n.*\n *replay: (.*)", run.out).groups()
    assert found in cli(*shlex.split(replay)[1:]).out
