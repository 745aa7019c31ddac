"""What each front costs, end to end, beside a baseline that is timed in the same run.

    python benchmarks/fronts.py [plugin] [startup] [fronts] [page] [workers] [--repeats N]

Commands take turns, and each figure is a median. Use a quiet machine with at least two cores.
"""

import argparse
import os
import platform
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

COMMAND = ["-m", "samplerspec"]
PYTEST = ["-m", "pytest", "-q", "-p", "no:cacheprovider"]
FILES = {
    "test_unrelated.py": "def test_nothing(): pass",
    "one.py": "from samplerspec_reference import mala",
    "hundred.py": (
        "import samplerspec\n"
        "from samplerspec_reference import mala\n"
        "many = [samplerspec.sampler('mcmc', name=f'mala{i}')(mala.function) for i in range(100)]\n"
        "__all__ = ['many']"
    ),
}


def seconds(words: list[str], folder: str) -> float:
    started = perf_counter()
    done = subprocess.run([sys.executable, *words], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(words)} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return perf_counter() - started


def compare(title: str, commands: dict[str, list[str]], folder: str, repeats: int) -> None:
    """Print each command's wall time, and its ratio to the first's."""
    rounds = [[seconds(words, folder) for words in commands.values()] for _ in range(repeats)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    print(f"\n| {title} | seconds | ratio |\n|---|---|---|")
    for name, median in zip(commands, medians, strict=True):
        print(f"| {name} | {median:.3f} | {median / medians[0]:.2f} |", flush=True)


def through_each_front(source: str, select: str, profile: str) -> dict[str, list[str]]:
    call = f"samplerspec.check({source!r}, select={select!r}, profile={profile!r})"
    return {
        "function": ["-c", f"import samplerspec; assert {call}.ok"],
        "command": [*COMMAND, "check", source, "-k", select, "--profile", profile],
        "pytest": [*PYTEST, "--sampler", source, "-k", select, "--sampler-profile", profile],
    }


def comparisons(repeats: int) -> list[tuple[str, str, dict[str, list[str]], int]]:
    """Group, title, commands and rounds. Short commands get more rounds, and long ones fewer."""
    plugin = {"without the plugin": [*PYTEST, "-p", "no:samplerspec"], "with it": PYTEST}
    startup = {
        "import numpy": ["-c", "import numpy"],
        "--help": [*COMMAND, "--help"],
        "list one.py": [*COMMAND, "list", "one.py"],
        "list": [*COMMAND, "list"],
    }
    reference = [*COMMAND, "check", "reference"]
    page = {"terminal": reference, "with --html": [*reference, "--html", "page.html"]}
    deep = [*reference, "--profile", "deep", "-n"]
    workers = {"2 workers": [*deep, "2"], "1 worker": [*deep, "1"]}
    return [
        ("plugin", "an unrelated pytest run", plugin, 7 * repeats),
        ("startup", "start-up", startup, 3 * repeats),
        ("fronts", "one check", through_each_front("one.py", "contract", "default"), 3 * repeats),
        ("fronts", "one sampler", through_each_front("one.py", "", "default"), repeats),
        ("fronts", "100 samplers, quick", through_each_front("hundred.py", "", "quick"), 1),
        ("page", "the whole reference", page, 1),
        ("workers", "the whole reference, deep", workers, 1),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help="default: all")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # as the command sets them
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as folder:
        for name, text in FILES.items():
            Path(folder, name).write_text(text)
        for group, title, commands, repeats in comparisons(options.repeats):
            if group in options.groups or not options.groups:
                compare(title, commands, folder, repeats)


if __name__ == "__main__":
    main()
