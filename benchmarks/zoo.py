"""False alarms on correct but awkward samplers, and detection of planted faults, over many seeds.

python benchmarks/zoo.py correct --seeds 11
python benchmarks/zoo.py faults --seeds 1
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

import samplerspec
from samplerspec_reference.faults import FAULTS

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from zoo import CORRECT


def correct(seed, profile):
    for sampler in CORRECT:
        results = samplerspec.check(sampler, seed=seed, profile=profile).results
        bad = [result for result in results if result.verdict not in ("pass", "skip")]
        for result in bad:
            print(f"seed {seed}: {result.verdict} {sampler.name}::{result.check}: {result.message}")
        yield min((result.verdict for result in bad), default="pass")


def faults(seed, profile):
    for fault in FAULTS:
        results = samplerspec.check(fault.faulty, seed=seed, profile=profile).results
        causes = {result.cause for result in results} - {None}
        outcome = "caught, with a right cause" if causes else "caught, with no cause"
        if causes - fault.causes:
            outcome = "caught, with a WRONG cause"
        if not any(result.verdict == "fail" for result in results):
            outcome = "MISSED"
        if not outcome.islower():
            print(f"seed {seed}: {fault.faulty.name} {outcome} {sorted(causes)}")
        yield outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zoo", choices=["correct", "faults"])
    parser.add_argument("--seeds", type=int, default=1, help="how many")
    parser.add_argument("--first", type=int, default=1, help="the first seed; the tests use 0")
    parser.add_argument("--profile", default="default")
    options = parser.parse_args()
    run = {"correct": correct, "faults": faults}[options.zoo]
    counts = Counter()
    for seed in range(options.first, options.first + options.seeds):
        counts.update(run(seed, options.profile))
        print(f"after seed {seed}: {counts.total()} runs, {dict(counts)}", flush=True)


if __name__ == "__main__":
    main()
