"""What a verdict on a user's model costs, beside fixed-size calibration, Geweke's test and simuk.

python benchmarks/posterior.py verdict power scaling
python benchmarks/posterior.py simuk      (needs NumPyro and simuk)
"""

import argparse
import re
from functools import partial
from pathlib import Path
from time import perf_counter, process_time

import numpy as np
from scipy import stats

import samplerspec
from samplerspec.run.job import checks_of, run_check
from samplerspec_reference.faults.posterior import kernel, sweep
from samplerspec_reference.posterior import EIGHT_SCHOOLS, ERRORS, gibbs, schools

FALSE_ALARMS = 1e-9, 1e-6  # that of the law which catches the fault, and of a thousand checks
POWER = 0.9
SEEDS = range(1, 21)
REPEATS = 100  # of each rival's whole test, run side by side
WARMUP, THINNING, RANKED = 10, 5, 19  # the autocorrelation time of the slowest parameter is about 5
BATCHES = 30  # for Geweke's standard errors
FAULT = {"uncounted": 1}  # the shape of the conditional of τ² counts seven schools


def timed(function):
    started = process_time()
    return function(), process_time() - started


def verdict():
    runs = [timed(partial(samplerspec.check, gibbs, seed=seed)) for seed in SEEDS[:5]]
    for report, seconds in runs:
        work = sum(result.chain_steps for result in report.results)
        bound = report.results[-1].bias
        print(f"ok={report.ok}, ±{bound:.2g} sd, {work:,} chain-steps, {seconds:.2f} s")


def until_failure(sampler, seed):
    work = 0
    for check in checks_of(sampler):
        result = run_check(sampler, check, seed, "default")
        work += result.chain_steps
        if result.verdict == "fail":
            return work
    return np.inf


def columns(theta):
    return np.column_stack([theta["mu"], np.log(theta["tau"]), theta["effect"]])


def joint(rng, n):
    theta = EIGHT_SCHOOLS.prior(rng, n)
    return theta, EIGHT_SCHOOLS.simulate(rng, theta)


def moments(scores):
    """The first two moments of scores that should be uniform between −1 and 1."""
    return np.concatenate([scores, scores**2], axis=-1)


def least_size(sizes, rejects):
    """The first size at which enough of the repeats reject."""
    return next((size for size in sizes if np.mean(rejects(size)) >= POWER), np.inf)


def calibration(rng, false_alarm, most=1000):
    """Chain-steps for z-tests on the first two moments of each parameter's rank."""
    truth, y = joint(rng, REPEATS * most)
    theta = sweep(EIGHT_SCHOOLS.prior(rng, len(y)), y, steps=WARMUP, seed=rng, **FAULT)
    below = 0
    for _ in range(RANKED):
        theta = sweep(theta, y, steps=THINNING, seed=rng, **FAULT)
        below += columns(theta) < columns(truth)
    null = moments(np.linspace(-1, 1, RANKED + 1)[:, None].repeat(below.shape[1], axis=1))
    z = (moments(2 * below / RANKED - 1) - null.mean(axis=0)) / null.std(axis=0)
    sums = z.reshape(most, REPEATS, -1).cumsum(axis=0)
    limit = stats.norm.isf(false_alarm / 2 / z.shape[1])
    size = least_size(range(1, most), lambda n: np.abs(sums[n - 1]).max(axis=1) > limit * n**0.5)
    return size * (WARMUP + THINNING * RANKED)


def successive_conditional(rng, steps, **fault):
    """Geweke's chains, which alternate the kernel with fresh data: moments less the prior's."""
    prior = columns(EIGHT_SCHOOLS.prior(rng, 1_000_000))
    centre, scale = prior.mean(axis=0), prior.std(axis=0)
    expected = moments(np.tanh((prior - centre) / scale)).mean(axis=0)
    theta, path = EIGHT_SCHOOLS.prior(rng, REPEATS), []
    for _ in range(steps):
        theta = sweep(theta, EIGHT_SCHOOLS.simulate(rng, theta), steps=1, seed=rng, **fault)
        path.append(moments(np.tanh((columns(theta) - centre) / scale)) - expected)
    return np.array(path)


def geweke(rng, false_alarm, most=12_000):
    """Its steps with standard errors from batch means, and with the true ones given free."""
    true_sd = successive_conditional(rng, most).reshape(12, -1, REPEATS, 20).mean(axis=1)
    true_sd = true_sd.std(axis=(0, 1)) * (most / 12) ** 0.5
    path = successive_conditional(rng, most, **FAULT)
    level = false_alarm / 2 / path.shape[-1]

    def estimated(n):
        means = path[:n].reshape(BATCHES, -1, *path.shape[1:]).mean(axis=1)
        t = means.mean(axis=0) / stats.sem(means, axis=0)
        return np.abs(t).max(axis=1) > stats.t.isf(level, BATCHES - 1)

    def given(n):
        z = path[:n].mean(axis=0) * n**0.5 / true_sd
        return np.abs(z).max(axis=1) > stats.norm.isf(level)

    sizes = range(10 * BATCHES, most + 1, 10 * BATCHES)
    return least_size(sizes, estimated), least_size(sizes, given)


def power():
    faulty = kernel.fault("wrong_shape", **FAULT).faulty
    runs = [timed(partial(until_failure, faulty, seed)) for seed in SEEDS]
    ours, seconds = np.quantile(runs, POWER, axis=0, method="inverted_cdf")
    print(f"samplerspec: {ours:,.0f} chain-steps, {seconds:.2f} s")
    rng = np.random.default_rng(0)
    names = "fixed-size calibration", "Geweke, batch means", "Geweke, true standard errors"
    for level in FALSE_ALARMS:
        for name, work in zip(names, (calibration(rng, level), *geweke(rng, level)), strict=True):
            print(f"{name}, at {level:g}: {work:,} chain-steps, {work / ours:.2g} times ours")


def scaling():
    """Ten times the parameters, from twelve times the schools."""
    for copies in (1, 12):
        errors = np.tile(ERRORS, copies)
        declare = samplerspec.sampler("posterior-kernel", model=schools(errors), name="gibbs")
        report, seconds = timed(partial(samplerspec.check, declare(partial(sweep, errors=errors))))
        work, bound = sum(result.chain_steps for result in report.results), report.results[-1].bias
        print(
            f"{len(errors) + 2} parameters: ±{bound:.2g} sd, {work:,} chain-steps, {seconds:.1f} s"
        )


def simuk(simulations=20):
    """NumPyro's NUTS on the manual's eight schools, with the same warm-up and draws for both."""
    from numpyro.infer import NUTS
    from simuk import SBC

    page = (Path(__file__).parents[1] / "docs/models.md").read_text(encoding="utf-8")
    example = {"__name__": "example"}
    exec(re.findall(r"```python\n(# numpyro_example.py.*?)```", page, re.S)[0], example)
    started = perf_counter()
    report, seconds = timed(partial(samplerspec.check, example["nuts"]))
    fits = sum(result.chain_steps for result in report.results) // 128
    print(
        report, f"{fits:,} fits, {seconds:.0f} s of CPU, {perf_counter() - started:.0f} s", sep="\n"
    )
    options = {"num_warmup": 300, "num_samples": 128}
    data = {"error": ERRORS, "y": ERRORS}
    rival = SBC(NUTS(example["schools"]), simulations, options, seed=1, data_dir=data)
    _, seconds = timed(rival.run_simulations)
    print(f"simuk: {simulations} fits, {seconds:.0f} s of CPU")


def main():
    parts = {part.__name__: part for part in (verdict, power, scaling, simuk)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    for name in parser.parse_args().parts:
        parts[name]()


if __name__ == "__main__":
    main()
