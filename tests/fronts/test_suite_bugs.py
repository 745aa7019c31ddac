"""A bug in the suite is said to be the suite's, is never excused, and costs only its own check."""

import pytest

FEW = "overdamped.contract or overdamped.no-memory"
# Importing this source plants a bug in the suite, in whichever process runs the checks.
PLANTING = """
from langevin import good
from samplerspec.run import {} as module

real = module.{name}
def planted(*arguments):
    if "overdamped.contract" in repr(arguments):
        raise KeyError("planted")
    return real(*arguments)
module.{name} = planted
"""
IN_A_CHECK = PLANTING.format("job", name="perform")
IN_THE_WORKER = PLANTING.format("service", name="run_check")


@pytest.fixture(autouse=True)
def excuses(folder):
    (folder / "known.toml").write_text('"good::*" = "anything"')


@pytest.mark.parametrize("source", [IN_A_CHECK, IN_THE_WORKER], ids=["check", "worker"])
def test_from_the_command(check, folder, source):
    (folder / "planting.py").write_text(source)
    run = check("planting.py", "-k", FEW, "--expected-failures", "known.toml")
    assert run.status == 1
    bug, later = run.document["results"]
    assert (bug["verdict"], bug["cause"], bug["expected_failure"]) == ("error", "suite-bug", None)
    assert bug["message"].startswith("a bug in the suite")
    assert "KeyError at samplerspec/" in bug["message"]
    assert later["verdict"] == "pass"


def test_from_pytest(python, folder):
    (folder / "planting.py").write_text(IN_A_CHECK)
    options = "--sampler", "planting.py", "--sampler-expected-failures", "known.toml"
    run = python("-m", "pytest", "-p", "no:cacheprovider", *options, "-k", FEW)
    assert run.status == 1
    assert "a bug in the suite" in run.out
    assert "1 xpassed" in run.out
