"""NumPyro and PyMC models as they are, and those libraries' own fits of them."""

import re
from pathlib import Path

import numpy as np
import pytest

import samplerspec
from libraries import ignore_their_warnings, require
from samplerspec import Model, UsageError
from samplerspec.contract.discovery import discover

pytestmark = ignore_their_warnings

PAGE = Path(__file__).parents[2] / "docs/models.md"


def example(library, folder):
    """The fit that the manual prints for a library."""
    require(library)
    name = f"{library}_example.py"
    (block,) = re.findall(rf"```python\n(# {name}.*?)```", PAGE.read_text("utf-8"), re.S)
    (folder / name).write_text(block, encoding="utf-8")
    return discover(str(folder / name))[0]


def test_numpyros_nuts_is_calibrated_but_not_on_other_data(tmp_path):
    fit = example("numpyro", tmp_path)

    @samplerspec.sampler("posterior-fit", model=fit.traits.model)
    def reversed_schools(data, *, draws, seed):
        return fit({"y": data["y"][:, ::-1]}, draws=draws, seed=seed)

    report = samplerspec.check(fit, reversed_schools, profile="quick", select="calibration")
    assert [result.verdict for result in report.results] == ["pass", "fail"], report


def test_pymcs_fit_is_inconclusive_within_a_few_calls(tmp_path):
    fit = example("pymc", tmp_path)
    brief = samplerspec.sampler("posterior-fit", model=fit.traits.model, batched=False, max_fits=8)
    verdicts = [result.verdict for result in samplerspec.check(brief(fit.function)).results]
    assert verdicts == ["pass", "pass", "inconclusive"]


def expect_counts_model(model):
    """rate ~ Gamma(3, 2), and four counts ~ Poisson(rate): an exact fit passes."""

    @samplerspec.sampler("posterior-fit", model=model)
    def exact(data, *, draws, seed):
        shape = 3 + data["y"].sum(axis=1, keepdims=True)
        return {"rate": np.random.default_rng(seed).gamma(shape, 1 / 6, (len(shape), draws))}

    assert (report := samplerspec.check(exact, profile="quick")), report
    theta, data = {"rate": np.array([2.0])}, {"y": np.array([[0, 1, 1, 2]])}
    assert model.quantities["log_likelihood"](theta, data) == pytest.approx(3 * np.log(2) - 8)


def test_a_numpyro_model_keeps_its_joint_law():
    require("numpyro")
    from numpyro import distributions, plate, sample

    def broadcast(y):
        sample("y", distributions.Poisson(sample("rate", distributions.Gamma(3, 2))), obs=y)

    def plated(y=None):
        rate = sample("rate", distributions.Gamma(3, 2))
        with plate("counts", 4):
            sample("y", distributions.Poisson(rate), obs=y)

    expect_counts_model(Model.from_numpyro(broadcast, np.zeros(4, int)))
    expect_counts_model(Model.from_numpyro(plated, observed=["y"]))


def test_a_numpyro_model_that_cannot_be_simulated_is_refused():
    require("numpyro")
    from numpyro import distributions, factor, sample

    def late():
        sample("x", distributions.Normal(sample("y", distributions.Normal(), obs=0.0)))

    for model, said in [
        (lambda: factor("f", -(sample("x", distributions.Normal()) ** 2)), "the factor 'f'"),
        (lambda: sample("x", distributions.Normal()), "both latent and observed"),
        (late, "the prior of 'x' depends on the data"),
    ]:
        with pytest.raises(UsageError, match=said):
            Model.from_numpyro(model)


def test_a_pymc_model_keeps_its_joint_law_and_a_potential_is_refused():
    require("pymc")
    import pymc as pm

    with pm.Model() as counts:
        rate = pm.Gamma("rate", 3, 2)
        pm.Poisson("y", rate, observed=np.zeros(4, int))
        expect_counts_model(Model.from_pymc(counts))
        pm.Potential("penalty", -rate)
    with pytest.raises(UsageError, match="the potential penalty"):
        Model.from_pymc(counts)
