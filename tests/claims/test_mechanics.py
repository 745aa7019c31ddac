"""The claims on Hamiltonian motion, counting, integrators, HMC, flows and heavy ball."""

import numpy as np
import pytest

from samplerspec import sampler
from samplerspec.checks.perform import perform
from samplerspec.claims import all_claims
from samplerspec.claims.claim import reference
from samplerspec_reference.flows import continuous_flow, probed_flow
from samplerspec_reference.integrators import euler, leapfrog, runge_kutta
from samplerspec_reference.metropolis import hmc, random_walk
from samplerspec_reference.momentum import heavy_ball
from zoo.correct.flow import gaussian_probe_flow, residual_flow
from zoo.correct.integrator import bare_euler, drift_then_kick, one_atom_verlet, yoshida

TOPICS = ("hamiltonian", "liouville", "counting", "integrator", "hmc", "flow", "momentum")
CLAIMS = {id: claim for id, claim in all_claims().items() if id.split(".")[0] in TOPICS}
HEADLINE = "integrator.euler.energy-blowup"


def run(id, adapter=None, profile="default"):
    claim = CLAIMS[id]
    return perform(claim.check, adapter or (claim.on and reference(claim.on)), 0, profile)


def measured(result):
    return {seen.key: seen.measured for seen in result.measurements}


def of_kind(kind):
    return [id for id, claim in CLAIMS.items() if claim.check.kind == kind]


def integrator(method, **traits):
    def adapter(target, q, p, *, steps, step_size):
        return method(target, q, p, steps=steps, step_size=step_size)

    return sampler("integrator", **traits)(adapter)


@pytest.mark.parametrize(
    ("id", "key", "value", "within"),
    [
        (HEADLINE, "determinant", 1.01, 1e-12),
        (HEADLINE, "energy-1000", 10479.5778, 5e-5),
        ("integrator.euler.smaller-step", "energy-100000", 11007.7, 0.05),
        ("integrator.leapfrog.energy-bounded", "energy-min", 0.49875, 1e-8),
        ("integrator.symplectic-euler.energy-bounded", "energy-max", 10 / 19, 1e-8),
        ("hamiltonian.stiff-spring.dropped-sign", "q-t2", np.cosh(4), 1e-9),
        ("liouville.pendulum-patch.shape", "perimeter-t20", 7.51, 0.005),
        ("liouville.pendulum-patch.shape", "area-t20", 0.04, 1e-9),
        ("counting.ball-shell", "shell-fraction", 0.951, 5e-4),
        ("hmc.one-step.acceptance", "p-new", -0.03125, 1e-12),
        ("hmc.gaussian-100d.trajectory-cost", "gradient-calls", 20, 0),
        ("flow.linear.log-density", "area-factor", np.exp(-2), 1e-12),
        ("momentum.quadratic.undamped", "theta-200", 0.68, 0.005),
        ("momentum.noisy.matched-noise", "sigma", 0.002**0.5, 1e-12),
    ],
)
def test_theory_gives_the_known_value(id, key, value, within):
    assert CLAIMS[id].exact()[key] == pytest.approx(value, abs=within)


def test_euler_that_declares_nothing_passes_with_its_determinant_reported():
    result = run(HEADLINE, bare_euler)
    assert result.verdict == "pass"
    assert measured(result)["determinant"] == pytest.approx(1.01)
    assert measured(result)["energy-1000"] == pytest.approx(10479.5778)


@pytest.mark.parametrize(
    "traits",
    [{"symplectic": True}, {"scheme": "leapfrog"}, {"scheme": "euler", "symplectic": True}],
)
def test_euler_fails_against_a_promise_of_unit_area(traits):
    result = run(HEADLINE, integrator(euler, **traits))
    assert result.verdict == "fail"
    assert "det J = 1.01, not by 1" in result.message


def test_euler_is_shown_not_to_be_reversible():
    assert run("integrator.leapfrog.reversible", euler).verdict == "pass"
    assert (
        run("integrator.leapfrog.reversible", integrator(euler, reversible=True)).verdict == "fail"
    )


def single_precision_yoshida(target, q, p, **given):
    return yoshida(target, np.float32(q), np.float32(p), mass=1.0, **given)


@pytest.mark.parametrize(
    "adapter",
    [
        *(bare_euler, drift_then_kick, one_atom_verlet, residual_flow, gaussian_probe_flow),
        integrator(leapfrog, name="one_number", scheme="leapfrog", batched=False, dims=1),
        integrator(
            single_precision_yoshida, name="float32", order=4, symplectic=True, dtype="float32"
        ),
    ],
    ids=lambda adapter: adapter.name,
)
def test_a_correct_but_awkward_sampler_raises_no_alarm(adapter):
    verdicts = {id: run(id, adapter).verdict for id in of_kind(adapter.kind.name)}
    assert {"pass"} <= set(verdicts.values()) <= {"pass", "skip"}, verdicts


def test_an_engine_without_a_cosine_skips_the_pendulum():
    def no_cosine(target, q, p, **given):
        if "cos" in target.expression("abcdefgh"):
            raise ValueError("unknown function: cos")
        return leapfrog(target, q, p, **given)

    result = run("hamiltonian.pendulum.separatrix", integrator(no_cosine))
    assert result.verdict == "skip"
    assert "refused the pendulum" in result.message
    assert result.refusals == ["the pendulum"]


def leaky(target, q, p, *, steps, step_size):
    q, p = leapfrog(target, q, p, steps=steps, step_size=1.05 * step_size)
    return q, 0.9 * p


@pytest.mark.parametrize("id", of_kind("integrator"))
@pytest.mark.parametrize("method", [leaky, lambda _, q, p, **given: (q * np.nan, p * np.nan)])
def test_an_integrator_that_runs_fast_and_leaks_or_returns_nan_fails(id, method):
    scheme = "euler" if id == "integrator.euler.growth-law" else "leapfrog"
    assert run(id, integrator(method, scheme=scheme, order=2)).verdict == "fail"


@sampler("mcmc", scheme="hmc")
def never_rejects(target, x, *, steps, seed, step_size, leapfrog_steps):
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        p = rng.standard_normal(x.shape)
        x, _ = leapfrog(target, x, p, steps=leapfrog_steps, step_size=step_size)
    return x


@sampler("mcmc", scheme="hmc")
def one_leap_short(target, x, *, steps, seed, step_size, leapfrog_steps):
    leaps = leapfrog_steps - 1
    return hmc(target, x, steps=steps, seed=seed, step_size=step_size, leapfrog_steps=leaps)


@sampler("mcmc", scheme="rwm")
def step_taken_as_variance(target, x, *, steps, seed, step_size):
    return random_walk(target, x, steps=steps, seed=seed, step_size=step_size**0.5)


@sampler("flow")
def wrong_sign(field, x, *, time, steps):
    x, delta = continuous_flow(field, x, time=time, steps=steps)
    return x, -delta


@sampler("flow")
def probes_summed(field, x, *, time, steps, seed):
    x, delta = probed_flow(field, x, time=time, steps=steps // 4, seed=seed)
    return x, 2 * delta


@sampler("momentum")
def dampened(target, x, *, steps, step_size, momentum):
    eta = step_size * (1 - momentum / 10)
    return heavy_ball(target, x, steps=steps, step_size=eta, momentum=momentum)


@pytest.mark.parametrize(
    ("id", "adapter"),
    [
        ("hmc.exact-target", never_rejects),
        ("hmc.gaussian-100d.hmc-run", never_rejects),
        ("hmc.gaussian-100d.hmc-run", one_leap_short),
        ("hmc.gaussian-100d.random-walk-run", step_taken_as_variance),
        ("hamiltonian.oscillator.circle", integrator(lambda _, q, p, **given: (q, p))),
        ("hamiltonian.oscillator.circle", integrator(leapfrog, order=4)),
        *((id, adapter) for id in of_kind("flow") for adapter in (wrong_sign, probes_summed)),
        *((id, dampened) for id in of_kind("momentum")),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_a_faulty_sampler_fails(id, adapter):
    assert run(id, adapter).verdict == "fail"


def scaled(factor):
    return lambda routine: lambda *args, **kwargs: factor * np.asarray(routine(*args, **kwargs))


def raised_to(power):
    return lambda routine: lambda *args, **kwargs: routine(*args, **kwargs) ** power


def with_drag(velocity):
    return lambda hamiltonian, state, friction=0.0: velocity(hamiltonian, state, friction + 0.01)


def with_short_steps(walk):
    return lambda target, x, **given: walk(target, x, **given | {"step_size": 1 / target.dim})


SPOILED_ROUTINES = {
    "hamiltonian.equations": ("hamilton.phase_velocity", with_drag),
    "hamiltonian.pendulum.equations": ("hamilton.phase_velocity", with_drag),
    "hamiltonian.stiff-spring.dropped-sign": ("mistakes.mechanics.gradient", scaled(1.01)),
    "hamiltonian.learned.conserves": ("hamilton.phase_velocity", with_drag),
    "hamiltonian.learned.fit": ("learned.phase_velocity", scaled(1.1)),
    "liouville.pendulum-patch.damped-area": ("hamilton.phase_velocity", with_drag),
    "liouville.divergence-sets-area-rate": ("hamilton.phase_velocity", with_drag),
    "liouville.polar-velocity-volume": ("hamilton.phase_velocity", with_drag),
    "liouville.polar-velocity-volume.doubled-radius": ("hamilton.phase_velocity", with_drag),
    "counting.oscillator.ellipse-area": ("counting.square_term", scaled(1.01)),
    "counting.oscillator.mean-energy": ("counting.square_term", raised_to(1.1)),
    "counting.ideal-gas": ("counting.square_term", scaled(1.01)),
    "counting.ideal-gas.positions-only": ("mistakes.mechanics.count_states", raised_to(1.1)),
    "counting.ball-shell": ("counting.ball_radii", raised_to(1.1)),
    "counting.equipartition": ("counting.boltzmann_mean", scaled(1.01)),
    "hmc.gaussian-100d.trajectory-cost": ("integrators.leapfrog", lambda _: runge_kutta),
    "hmc.dimension-scaling": ("metropolis.random_walk", with_short_steps),
    "hmc.one-step.position-only": ("mistakes.mechanics.position_only_ratio", scaled(1.01)),
    "hmc.euler-proposal.biased": ("mistakes.mechanics.euler", lambda _: leapfrog),
    "flow.linear.determinant-of-field": ("mistakes.mechanics.field_as_map", scaled(-1)),
    "flow.probe-trace": ("flows.random_signs", scaled(1.05)),
    "flow.additive-coupling": ("flows.additive_coupling", scaled(1.01)),
    "momentum.area-factor": ("momentum.update", scaled(1.01)),
    "momentum.noisy.temperature": ("momentum.noisy_heavy_ball", scaled(1.1)),
    "momentum.noisy.sgld-noise": ("momentum.noisy_heavy_ball", scaled(1.05)),
    "momentum.noisy.matched-noise": ("momentum.update", scaled(0.99)),
    "momentum.noisy.matched-run": ("momentum.noisy_heavy_ball", scaled(1.05)),
}


@pytest.mark.parametrize("id", of_kind(None))
def test_a_spoiled_routine_fails_its_claim(id, monkeypatch):
    path, spoil = SPOILED_ROUTINES[id]
    monkeypatch.setattr(f"samplerspec_reference.{path}", spoil(reference(path)))
    assert run(id).verdict == "fail"


def test_the_deep_profile_also_runs_the_chapters_chain_from_the_origin():
    result = run("hmc.gaussian-100d.random-walk-run", profile="deep")
    assert result.verdict == "pass"
    assert measured(result)["acceptance as written"] == pytest.approx(0.227, abs=0.005)


def test_the_deep_profile_takes_all_of_eulers_steps():
    result = run("integrator.euler.smaller-step", profile="deep")
    assert result.verdict == "pass"
    assert result.chain_steps > 100_000
