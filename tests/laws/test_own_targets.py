"""A user's own target is judged at its own scale, and its faults are not put on the sampler."""

import json
import shlex
import subprocess
import sys

import numpy as np
import pytest

import samplerspec
from samplerspec import Density, Draws, UsageError, examples
from samplerspec_reference import euler_maruyama, hmc, mala, random_walk
from samplerspec_reference.faults import FAULTS

FAULT = {fault.faulty.name: fault.faulty for fault in FAULTS}
WIDTHS = np.array([300.0, 200.0, 500.0])


def gaussian(**changes):
    parts = {
        "energy": lambda x: np.sum((x / WIDTHS) ** 2, axis=1) / 2,
        "grad": lambda x: x / WIDTHS**2,
        "draw": lambda rng, n: WIDTHS * rng.standard_normal((n, 3)),
    }
    return Density(dim=3, name="mine", **parts | changes)


def judge(sampler, target):
    (result,) = samplerspec.check(sampler, targets=[target], select="own-target").results
    return result


@pytest.mark.parametrize(
    ("sampler", "target"),
    [(hmc, examples.funnel), (mala, examples.banana), (random_walk, gaussian(grad=None))],
    ids=["funnel", "banana", "wide"],
)
def test_a_correct_kernel_passes_with_a_bound(sampler, target):
    result = judge(sampler, target)
    assert result.verdict == "pass"
    assert result.bound < 0.6


@pytest.mark.parametrize("target", [examples.funnel, examples.banana, gaussian()], ids=repr)
def test_a_faulty_kernel_fails_at_any_scale(target):
    assert judge(FAULT["langevin_hastings_dropped"], target).verdict == "fail"


def stretched(factors):
    return lambda rng, n: factors * WIDTHS * rng.standard_normal((n, 3))


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"grad": lambda x: x / WIDTHS**2 * [1, 1.01, 1]}, "its energy in coordinate 1"),
        ({"grad": lambda x: np.clip(x, -1000, None) / WIDTHS**2}, "its energy in coordinate 2"),
        ({"grad": lambda x: x[0]}, "its grad returned the shape"),
        ({"energy": lambda x: np.sum(x * x)}, "its energy returned the shape"),
        ({"energy": lambda x: 1 / 0}, "its energy raised ZeroDivisionError"),
        ({"energy": lambda x: np.log(x[:, 0])}, "not finite at some of its own draws"),
        ({"draw": stretched([1, 1, 1.1])}, "its draw disagrees with its energy"),
        ({"draw": lambda rng, n: WIDTHS * np.random.randn(n, 3)}, "generator that it is given"),
        ({"draw": lambda rng, n: np.full((n, 3), np.nan)}, "NaN"),
        ({"draw": None}, "give it draw="),
    ],
)
def test_a_faulty_target_is_said_to_be_that(changes, said):
    result = judge(mala, gaussian(**changes))
    assert (result.verdict, result.cause) == ("error", "faulty-target")
    assert "the target mine is at fault, not the sampler" in result.message
    assert said in result.message


def test_draws_that_are_slightly_off_never_fail_the_sampler():
    assert judge(hmc, gaussian(draw=stretched([1, 1, 1.025]))).verdict in ("error", "pass")


def test_a_kink_and_single_precision_are_no_wrong_gradient():
    laplace = Density(
        lambda x: abs(x).sum(axis=1).astype(np.float32),
        dim=3,
        grad=np.sign,
        draw=lambda rng, n: rng.laplace(size=(n, 3)),
    )
    assert judge(mala, laplace).verdict == "pass"


def test_a_faulty_target_costs_no_other_check():
    report = samplerspec.check(mala, targets=gaussian(draw=None), select="own or claim")
    assert not any("error" in result.message for result in report.results[1:])


def test_a_target_that_nothing_is_judged_on_is_not_passed_over():
    with pytest.raises(UsageError, match="none of these samplers takes a target"):
        samplerspec.check(euler_maruyama, targets=[examples.funnel])
    result = judge(samplerspec.sampler("mcmc", max_dim=4)(mala.function), examples.funnel)
    assert result.verdict == "skip"
    assert "does not take the 10-d funnel" in result.message


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: Density(np.sum, dim=0), "dim is 0"),
        (lambda: Density(3, dim=1), "energy is int"),
        (lambda: samplerspec.sampler("mcmc", targets=[np.sum]), "samplerspec.Density"),
        (lambda: samplerspec.sampler("mcmc", targets=[gaussian(), gaussian()]), "same name"),
        (lambda: samplerspec.sampler("driver", handles=["funnel"]), "'far'"),
        (lambda: samplerspec.check(mala, targets=["samplerspec.examples:cone"]), "it has funnel"),
    ],
)
def test_wrong_usage_names_the_mend(make, said):
    with pytest.raises(UsageError, match=said):
        make()


def test_the_command_takes_a_target_and_prints_a_replay_that_has_it(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import samplerspec\n"
        "well = samplerspec.Density(lambda x: x[:, 0] ** 4, dim=1, grad=lambda x: 3 * x**3)\n"
    )

    def run(*words):
        command = [sys.executable, "-m", *words, "--json", "run.json"]
        assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 1
        (result,) = json.loads((tmp_path / "run.json").read_text())["results"]
        return result

    first = run("samplerspec", "check", "reference:mala", "--target", "mine.py:well", "-k", "own")
    assert "its grad disagrees with its energy in coordinate 0" in first["message"]
    assert run(*shlex.split(first["replay"]))["message"] == first["message"]


def exact_driver(change=lambda target, x: x, **traits):
    @samplerspec.sampler("driver", **traits)
    def driver(target, *, chains, draws, seed):
        x = target.draw(np.random.default_rng(seed), chains * draws)
        return change(target, x.reshape(chains, draws, -1))

    return driver


def verdict(sampler, law):
    return samplerspec.check(sampler, select=f"driver.{law}").results[0]


def test_a_promise_of_heavy_tails_is_held_to():
    assert verdict(exact_driver(handles="heavy-tailed"), "hard-targets").verdict == "pass"
    clipped = exact_driver(lambda target, x: x.clip(-2.5, 4), handles="heavy-tailed")
    assert verdict(clipped, "hard-targets").verdict == "fail"


def test_chains_that_keep_to_their_modes_do_not_pass_even_in_the_right_shares():
    def sorted_by_mode(target, x):
        rows = x.reshape(-1, 1)
        runs = rows[np.argsort(rows[:, 0] > target.centre, kind="stable")].reshape(x.shape)
        return np.random.default_rng(0).permutation(runs)

    stuck = exact_driver(sorted_by_mode, handles="multimodal", max_dim=1)
    assert verdict(stuck, "hard-targets").verdict == "inconclusive"


def test_the_evidence_is_judged_in_z_and_not_in_its_logarithm():
    def noisy(shift):
        def change(target, x):
            noise = 0.5 * target.scores(x[:, 0])[:, 0]
            return Draws(x, log_evidence=target.log_evidence + noise + shift)

        return exact_driver(change, max_dim=1)

    assert verdict(noisy(-(0.5**2) / 2), "evidence").verdict == "pass"
    assert verdict(noisy(0.0), "evidence").verdict == "fail"


@pytest.mark.parametrize(
    ("weights", "due", "said"),
    [
        (lambda x: x[:, 0, 0], "error", "Draws.log_weights"),
        (lambda x: np.nan * x[..., 0], "fail", "NaN"),
        (lambda x: np.where(np.arange(x.shape[1]) % 2, -np.inf, 800 + 0 * x[..., 0]), "pass", ""),
    ],
    ids=["shape", "NaN", "zero and huge"],
)
def test_awkward_weights(weights, due, said):
    result = verdict(
        exact_driver(lambda target, x: Draws(x, weights(x)), max_dim=2), "distribution"
    )
    assert result.verdict == due
    assert said in result.message
