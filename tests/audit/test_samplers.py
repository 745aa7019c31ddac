"""Each listing is audited as written, and again with one planted fault."""

from textwrap import dedent

import pytest

from samplerspec.audit.samplers.record import UNFAULTED

WALK = """
    def density(x): return x * np.exp(-x) if x > 0 else 0.0
    def walk(n, width=2.5):
        x, kept = 1.0, []
        for _ in range(n):
            y = x + random.uniform(-width, width)
            if random.random() < density(y) / density(x):
                x = y
            kept.append(x)
        return kept
    kept = walk(3000)
    """
SCRIPT = """
    rng = np.random.default_rng(1)
    def U(x): return x**2 + x**4 / 4
    kT, x, xs = 0.4, 1.0, []
    for i in range(2000):
        y = x + rng.normal()
        if rng.random() < np.exp((U(x) - U(y)) / kT):
            x = y
        xs.append(x)
    """
MALA = """
    class Mala:
        def __init__(self, h): self.h = h
        def log_p(self, x): return -x @ x / 2
        def log_q(self, a, b): return -np.sum((a - b + self.h * b) ** 2) / (4 * self.h)
        def step(self, x):
            y = x - self.h * x + np.sqrt(2 * self.h) * np.random.randn(2)
            ratio = self.log_p(y) - self.log_p(x) + self.log_q(x, y) - self.log_q(y, x)
            return y if np.log(np.random.rand()) < ratio else x
    x = Mala(0.01).step(np.ones(2))
    """
LANGEVIN = """
    def force(x): return -x**3
    def langevin(x, dt=0.01, kT=1.0, gamma=1.0):
        v = np.zeros_like(x)
        for _ in range(300):
            kick = np.sqrt(2 * gamma * kT * dt) * np.random.randn(*x.shape)
            v += (force(x) - gamma * v) * dt + kick
            x = x + v * dt
        return x
    x = langevin(np.zeros(100))
    """
SCORE = """
    def log_p(x): return -np.cosh(x - 1)
    def score(x): return -np.sinh(x - 1)
    x, h = np.zeros(200), 0.02
    for _ in range(100):
        x = x + h * score(x) + np.sqrt(2 * h) * np.random.normal(size=200)
    """
LEAPFROG = """
    def grad_U(q): return q**3
    def leapfrog(q, p, h):
        p = p - h / 2 * grad_U(q)
        q1 = q + h * p
        return q1, p - h / 2 * grad_U(q1)
    q, p = leapfrog(1.0, 0.5, 0.1)
    """
DIFFUSION = """
    betas = np.linspace(1e-4, 0.1, 100)
    alpha_bar = np.cumprod(1 - betas)
    def add_noise(x0, t):
        return np.sqrt(alpha_bar[t]) * x0 + np.sqrt(1 - alpha_bar[t]) * np.random.randn(*x0.shape)
    def eps(x, t): return np.sqrt(1 - alpha_bar[t]) * x / (1 - 0.5 * alpha_bar[t])
    def generate(n):
        x = np.random.randn(n)
        for t in range(99, 0, -1):
            x = (x - betas[t] / np.sqrt(1 - alpha_bar[t]) * eps(x, t)) / np.sqrt(1 - betas[t])
            x += np.sqrt(betas[t]) * np.random.randn(n)
        return x
    noised, made = add_noise(np.ones(500), 30), generate(2000)
    """
STEPWISE = """
    betas = np.linspace(1e-4, 0.1, 100)
    alpha_bar = np.cumprod(1 - betas)
    def eps(x, t): return np.sqrt(1 - alpha_bar[t]) * x / (1 - 0.5 * alpha_bar[t])
    def p_sample(x, t):
        mean = (x - betas[t] / np.sqrt(1 - alpha_bar[t]) * eps(x, t)) / np.sqrt(1 - betas[t])
        return mean + np.sqrt(betas[t]) * np.random.randn(len(x))
    x = np.random.randn(2000)
    for t in range(99, 0, -1):
        x = p_sample(x, t)
    """
DRIVEN = """
    def E(x): return x**2
    def sweep(x, b):
        y = x + np.random.randn(len(x))
        return np.where(np.random.rand(len(x)) < np.exp(b * (E(x) - E(y))), y, x)
    x = np.ones(200)
    for _ in range(50):
        x = sweep(x, 2.5)
    """
PATH = """
    def brownian(n, dt=0.01):
        x = np.zeros(n)
        for i in range(1, n):
            x[i] = x[i - 1] + np.sqrt(dt) * np.random.randn()
        return x
    x = brownian(50)
    """
UNCALLED = """
    def metropolis(log_prob, x0, n_steps):
        chain = [x0]
        for _ in range(n_steps):
            y = chain[-1] + 2 * np.random.randn(len(x0))
            accept = np.log(np.random.rand()) < log_prob(y) - log_prob(chain[-1])
            chain.append(y if accept else chain[-1])
        return chain
    """
RIGHT = {name: code for name, code in vars().items() if name.isupper() and isinstance(code, str)}
FAULTS = [
    ("WALK", "        kept.append", "            kept.append", "sampler.invariance"),
    ("WALK", "-width, width", "-width, width / 2", "sampler.invariance"),
    ("SCRIPT", "/ kT", "* kT", "sampler.invariance"),
    ("MALA", " + self.log_q(x, y) - self.log_q(y, x)", "", "sampler.invariance"),
    ("LANGEVIN", "2 * gamma * kT", "2 * kT", "sampler.temperature"),
    ("LANGEVIN", "kT * dt)", "kT) * dt", "sampler.temperature"),
    ("SCORE", "2 * h", "h", "sampler.temperature"),
    ("SCORE", "x + h *", "x - h *", "sampler.sign"),
    ("SCORE", "sinh(x - 1)", "sinh(x)", "gradient.mismatch"),
    ("LEAPFROG", "grad_U(q1)", "grad_U(q)", "sampler.volume"),
    ("LEAPFROG", "h / 2", "h", "sampler.motion"),
    ("DIFFUSION", "+ np.sqrt(1 - alpha_bar[t])", "+ (1 - alpha_bar[t])", "sampler.noising"),
    ("DIFFUSION", "np.sqrt(betas[t])", "betas[t]", "sampler.reversal"),
    ("STEPWISE", "np.sqrt(betas[t])", "betas[t]", "sampler.reversal"),
    ("PATH", "np.sqrt(dt)", "dt", "sampler.noise"),
    ("UNCALLED", "np.log(np.random.rand())", "np.random.rand() - 1", "sampler.invariance"),
]


@pytest.fixture
def judged(audited):
    def findings(code, prose="Langevin and other samplers."):
        return audited(
            f"{prose}\n\n```python\nimport random, numpy as np\n{dedent(code)}```\n", run=True
        )

    return findings


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_sampler_is_bound_and_passes(judged, name):
    rules = {finding.rule for finding in judged(RIGHT[name])}
    assert rules & {"sampler.passed", "sampler.inconclusive"}
    assert rules <= set(UNFAULTED)


@pytest.mark.parametrize(("name", "right", "wrong", "rule"), FAULTS)
def test_a_planted_fault_is_an_error_of_its_kind(judged, name, right, wrong, rule):
    code = dedent(RIGHT[name])
    assert right in code
    assert {f.rule for f in judged(code.replace(right, wrong)) if f.severity == "error"} == {rule}


def test_what_courses_show_on_purpose_is_a_note(judged):
    code = """
        def grad_U(q): return q
        def euler(q, p, h): return q + h * p, p - h * grad_U(q)
        def cold(x, step=0.5, noise=0.01):
            for _ in range(60):
                x = x - step * grad_U(x) + noise * np.random.randn(*x.shape)
            return x
        euler(1.0, 0.0, 0.1), cold(np.ones(500))
        """
    euler, cold = judged(code)
    assert (euler.severity, cold.severity) == ("note", "note")
    assert float(cold.message.split("kT = ")[1].split(",")[0]) == pytest.approx(1e-4, rel=0.08)


def test_a_fault_that_the_text_announces_is_a_note(judged):
    (finding,) = judged(LEAPFROG.replace("h / 2", "h"), "This version is deliberately wrong.")
    assert (finding.severity, finding.rule) == ("note", "sampler.motion")


def test_a_sampler_that_bounds_its_own_states_is_not_accused(judged):
    (finding,) = judged(SCRIPT.replace("if rng", "if y > 0 and rng"))
    assert finding.severity == "note"


def test_annealing_is_listed_as_unassessed_with_the_reason(judged):
    (finding,) = judged(SCRIPT.replace("/ kT", "* (1 + i) / kT"))
    assert finding.rule == "sampler.unassessed"
    assert "anneals" in finding.message


def test_a_prior_written_into_the_accept_test_is_no_error(judged):
    (finding,) = judged(SCRIPT.replace("U(x) - U(y)", "U(x) - U(y) + 3 * (x**2 - y**2)"))
    assert (finding.severity, finding.rule) == ("warning", "sampler.invariance")


def test_a_wall_does_not_excuse_a_wrong_accept_test(judged):
    (finding,) = judged(SCRIPT.replace("if rng", "if y > 0 and rng").replace("/ kT", "* kT"))
    assert (finding.severity, finding.rule) == ("error", "sampler.invariance")


def test_a_proposal_that_is_said_to_keep_the_prior_is_no_error(judged):
    code = SCRIPT.replace("x + rng.normal()", "0.8 * x + 0.6 * rng.normal()").replace("0.4", "4.0")
    assert [f.severity for f in judged(code)] == ["error"]
    assert [f.severity for f in judged(code, "The Crank-Nicolson proposal.")] == ["warning"]


def test_an_ensemble_is_not_taken_for_the_history_of_one_chain(judged):
    code = """
        def log_p(x): return -x @ x / 2
        w = np.random.randn(8, 2)
        for _ in range(100):
            for k in range(8):
                y = w[k] + np.random.randn() * (w[k - 1] - w[k - 2])
                if np.log(np.random.rand()) < log_p(y) - log_p(w[k]):
                    w[k] = y
        """
    assert {finding.rule for finding in judged(code)} == {"sampler.unassessed"}


def test_a_temperature_read_from_an_acceleration_says_so(judged):
    code = LANGEVIN.replace("force", "accel").replace("-x**3", "-x**3 / mass")
    (finding,) = judged("mass = 4.0" + dedent(code))
    assert "if accel is taken for the force" in finding.message
