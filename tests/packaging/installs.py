"""Installed outside the checkout, the package does its main job.

This builds environments from the package index, so plain `pytest` does not collect it. Run
`pytest tests/packaging/installs.py`. The git install takes what is committed.
"""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(*words, folder, status=0):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        words, cwd=folder, env=environment, capture_output=True, encoding="utf-8", timeout=900
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT, folder=folder)
    (path,) = folder.glob("*.whl")
    return path


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", folder, folder=folder)
    return folder / ("Scripts" if os.name == "nt" else "bin")


@pytest.fixture(scope="module", params=["wheel", "git"])
def command(request, wheel, scripts):
    """The installed command. The two installs take turns in one environment, with no extras."""
    source = wheel if request.param == "wheel" else f"git+{ROOT.as_uri()}"
    run(scripts / "pip", "install", "--no-compile", source, folder=scripts)
    yield scripts / "samplerspec"
    run(scripts / "pip", "uninstall", "--yes", "samplerspec", folder=scripts)


def test_the_wheel_holds_the_two_typed_packages_and_their_data(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    packages = {name.partition("/")[0] for name in names if ".dist-info/" not in name}
    assert packages == {"samplerspec", "samplerspec_reference"}
    assert {f"{package}/py.typed" for package in packages} <= names
    assert "samplerspec/report/templates/runs.html" in names


def test_the_main_job_runs_and_leaves_only_its_report(command, tmp_path):
    run(command, "claims", "--json", "claims.json", folder=tmp_path)
    claims = json.loads((tmp_path / "claims.json").read_bytes())["claims"]
    assert {claim["verdict"] for claim in claims} == {"pass"}
    assert [path.name for path in tmp_path.iterdir()] == ["claims.json"]


def test_a_package_installed_beside_it_is_checked_by_name(command, scripts, tmp_path):
    run(scripts / "pip", "install", ROOT / "tests/fronts/toy", folder=tmp_path)
    assert "toy_descent" in run(command, "check", "toy", folder=tmp_path)
    assert " passed" in run(scripts / "pytest", "--sampler", "toy", folder=tmp_path)


@pytest.mark.parametrize(
    ("words", "extra"),
    [("claims --html a.html", "html"), ("audit .", "audit"), ("check blackjax", "blackjax")],
)
def test_a_missing_extra_is_named_in_one_line(command, tmp_path, words, extra):
    (line,) = run(command, *words.split(), folder=tmp_path, status=2).splitlines()
    assert line.endswith(f"pip install 'samplerspec[{extra}]'")
