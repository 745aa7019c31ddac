"""The files of docs/extending.md add a kind and a target to a copy of the packages."""

import os
import re
import shutil
import subprocess
import sys

import pytest

import samplerspec
import samplerspec_reference

JUDGE = """
import numpy as np
import samplerspec
from samplerspec.checks.trial import Trial
from samplerspec.laws.independent import Funnel
from samplerspec.laws.manual import page
from samplerspec.measure.invariance import expect_kept
from samplerspec.measure.jacobian import jacobian
from samplerspec.measure.mixing import expect_mixing
from samplerspec.measure.step_search import Setting
from samplerspec_reference import mala
from samplerspec_reference.faults import FAULTS

faults = {f.faulty.name: f.faulty for f in FAULTS}
assert samplerspec.check("reference", select="direct").ok
(result,) = samplerspec.check(faults["direct_keeps_some_start"], select="distribution").results
assert (result.verdict, result.cause, result.headline) == ("fail", "remembers-start", True)
assert "afresh" in result.explanation
assert not samplerspec.check(faults["direct_seed_ignored"], select="noise").ok
assert "the target *funnel* of dimension 4 (slow: 16)" in page()

funnel, point = Funnel(3), np.array([0.3, -0.5, 1.1])
assert np.allclose(jacobian(funnel.energy, point, 1e-5), funnel.grad(point))
for kernel, verdict in (mala, "pass"), (faults["langevin_hastings_dropped"], "fail"):
    trial = Trial(kernel, "funnel", 0, "default")
    expect_kept(trial, [Setting(funnel, 0.3, 8)], 0.05)
    expect_mixing(trial, funnel)
    assert trial.ledger.verdict == verdict
"""


@pytest.fixture
def extended(tmp_path, pytestconfig):
    for package in samplerspec, samplerspec_reference:
        shutil.copytree(package.__path__[0], tmp_path / package.__name__)
    page = (pytestconfig.rootpath / "docs/extending.md").read_text(encoding="utf-8")
    for path, code in re.findall(r"```python\n# \w+/(\S+)\n(.*?)```", page, re.DOTALL):
        with (tmp_path / path).open("x", encoding="utf-8") as new_file:
            new_file.write(code)
    return tmp_path


def test_three_new_files_add_a_kind_and_a_target(extended):
    environment = os.environ | {"PYTHONPATH": str(extended)}
    command = [sys.executable, "-c", JUDGE]
    done = subprocess.run(command, cwd=extended, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
