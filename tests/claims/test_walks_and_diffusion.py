from math import exp, sqrt

import numpy as np
import pytest

import samplerspec
from samplerspec.checks.perform import perform
from samplerspec.claims import all_claims, claims_of
from samplerspec.claims.review import review
from samplerspec.targets.models import Model
from samplerspec.theory.diffusion import reversed_law, score
from samplerspec.theory.walks import lattice_axis, lattice_chance, pearson_within
from samplerspec_reference import diffusion, langevin, walks
from zoo.correct import diffusion as correct_diffusion
from zoo.correct import overdamped as correct_overdamped
from zoo.correct import underdamped as correct_underdamped

TOPICS = "walk", "brownian", "physical", "annealing", "diffusion"


def verdicts(sampler):
    checks = [c for c in claims_of(sampler.kind.name) if c.id.split(".")[1] in TOPICS]
    return {check.id: perform(check, sampler, 0, "default").verdict for check in checks}


@pytest.mark.parametrize(
    ("claim_id", "key", "value", "within"),
    [
        ("walk.lattice.crowd", "msd-n400", 400, 1e-9),
        ("walk.apparent-speed.halving", "ratio-first", 35 / 64, 1e-12),
        ("physical.johnson-nyquist.voltage", "rms", 12.87, 0.005),
        ("physical.sedimentation.perrin", "scale-height", 42.3, 0.05),
        ("diffusion.forward.signal-left", "factor", exp(-5), 1e-12),
        ("diffusion.reverse.ode", "right-share", 0.7975, 1e-4),
    ],
)
def test_known_exact_values(claim_id, key, value, within):
    known = all_claims()[claim_id].exact()[key]
    assert getattr(known, "exact", known) == pytest.approx(value, abs=within)


@pytest.mark.parametrize("steps", [10, 12, 30])
def test_pearsons_walker_is_within_one_step_once_in_n_plus_one(steps):
    trapezoid_error = 0.005**2 / 12
    assert pearson_within(steps, 1.0) == pytest.approx(1 / (steps + 1), abs=trapezoid_error)


def test_one_axis_of_the_lattice_is_the_sum_over_the_other():
    summed = [sum(lattice_chance(7, x, y) for y in range(-7, 8)) for x in range(-7, 8)]
    assert lattice_axis(7).mass == pytest.approx(summed)


def test_the_fast_score_is_the_models():
    model, x = Model((0.2, 0.8), (-2.0, 2.0), (0.5, 0.5)), np.linspace(-5, 5, 21)[:, None]
    assert score(x, 0.7, 0.4) == pytest.approx(model.predict("score", x, 0.7, 0.4))


@pytest.mark.parametrize(("pull", "noise"), [(1, 0), (2, sqrt(2))])
def test_the_reverse_laws_near_the_data_at_first_order(pull, noise):
    def error(steps):
        law = reversed_law(10, steps, pull, noise)
        assert law.mass.sum() == pytest.approx(1)
        return sqrt(law.mean(np.square) - law.mean(np.abs) ** 2) - 0.5

    assert error(500) / error(1000) == pytest.approx(2, rel=0.2)


@pytest.mark.parametrize(
    "sampler",
    [
        correct_overdamped.leimkuhler_matthews,
        correct_overdamped.tamed_by_norm,
        correct_overdamped.coin_flip_langevin,
        correct_underdamped.bbk,
        correct_diffusion.karras_ancestral,
        langevin.euler_maruyama,
        diffusion.reverse_sde,
        diffusion.probability_flow,
    ],
    ids=lambda sampler: sampler.name,
)
def test_correct_samplers_pass(sampler):
    assert set(verdicts(sampler).values()) - {"skip"} == {"pass"}


def test_halved_noise_fails_every_claim_on_spreading():
    @samplerspec.sampler("overdamped", scheme="euler-maruyama")
    def cold(target, x, *, steps, seed, step_size, kT, friction):
        given = {"steps": steps, "seed": seed, "step_size": step_size, "friction": friction}
        return langevin.euler_maruyama(target, x, kT=kT / 2, **given)

    unmoved = {check for check, verdict in verdicts(cold).items() if verdict != "fail"}
    assert unmoved == {"claim.diffusion.forward.signal-left"}  # which is about the drift


def test_an_ignored_mass_moves_the_ballistic_speed():
    @samplerspec.sampler("underdamped")
    def weightless(target, q, p, *, steps, seed, step_size, mass):
        return langevin.baoab(target, q, p, steps=steps, seed=seed, step_size=step_size)

    assert verdicts(weightless) == {"claim.physical.ballistic-crossover": "fail"}


@pytest.mark.parametrize(("pull", "noise"), [(1, sqrt(2)), (2, 0), (2, 1)])
def test_unpaired_noise_does_not_recover_the_modes(pull, noise):
    @samplerspec.sampler("diffusion")
    def unpaired(model, z, *, steps, seed):
        def model_score(x, alpha, sigma):
            return model.predict("score", x, alpha, sigma)

        rng = np.random.default_rng(seed)
        return diffusion.backwards(rng, model_score, z, 5.0, steps, pull, noise)

    assert verdicts(unpaired)["claim.diffusion.reverse.sde"] == "fail"


@pytest.mark.parametrize(
    "claim_id",
    [
        "walk.lattice.crowd",
        "walk.lattice.typical-distance",
        "walk.lattice.master-equation",
        "walk.lattice.parity",
        "walk.variance-adds",
        "walk.apparent-speed.measured",
        "walk.apparent-speed.halving",
        "walk.apparent-speed.inverse-root",
        "brownian.lattice-limit",
    ],
)
def test_walkers_who_lean_east_fail(claim_id, monkeypatch):
    fair = walks.lattice_walk

    def leaning(rng, walkers, steps):
        return fair(rng, walkers, steps) + [[1], [0]] * rng.binomial(steps, 0.2, walkers)

    monkeypatch.setattr(walks, "lattice_walk", leaning)
    assert review(claim_id).verdict == "fail"


@pytest.mark.parametrize(
    ("module", "routine", "argument", "claim_id"),
    [
        (walks, "neighbour_average", 1, "walk.lattice.neighbour-average"),
        (walks, "pearson_walk", 2, "walk.pearson.mode-at-origin"),
        (walks, "sediment", "speed", "physical.sedimentation.profile"),
        (walks, "sediment", "diffusion", "physical.sedimentation.perrin"),
        (langevin, "baoab", "friction", "physical.micron-bead.inertia"),
        (diffusion, "annealed_langevin", 4, "annealing.right-share"),
        (diffusion, "ddpm_forward", 1, "diffusion.ddpm.signal-left"),
        (diffusion, "ddpm_forward", 1, "diffusion.ddpm.is-langevin"),
        (diffusion, "backwards", 5, "diffusion.reverse.ode"),
        (diffusion, "backwards", 6, "diffusion.reverse.sde"),
        (diffusion, "backwards", 6, "diffusion.reverse.ode-plus-noise"),
        (diffusion, "backwards", 5, "diffusion.reverse.sde-without-noise"),
        (diffusion, "backwards", 6, "diffusion.reverse.any-pair-strength"),
        (diffusion, "predictor_corrector", "steps", "diffusion.predictor-corrector"),
    ],
)
def test_a_doubled_argument_fails(module, routine, argument, claim_id, monkeypatch):
    right = getattr(module, routine)

    def doubled(*args, **kwargs):
        args = list(args)
        place = args if isinstance(argument, int) else kwargs
        place[argument] = 2 * place[argument]
        return right(*args, **kwargs)

    monkeypatch.setattr(module, routine, doubled)
    assert review(claim_id).verdict == "fail"
