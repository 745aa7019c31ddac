"""A user's Bayesian model: a prior, and a simulator of data."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

from samplerspec.errors import UsageError


@dataclass(frozen=True, eq=False)
class Model:
    """The joint law of parameters and data, for the kinds `posterior-kernel` and `posterior-fit`.

        model = samplerspec.Model(
            prior=lambda rng, n: {"p": rng.beta(2, 3, n)},
            simulate=lambda rng, theta: rng.binomial(12, theta["p"]),
        )

    Args:
        prior: `prior(rng, n)` returns a dict of real or integer arrays with the leading axis n.
        simulate: `simulate(rng, theta)` returns an array, or a dict of arrays, with that axis.
        quantities: functions `f(theta, data)` of shape (n,), which are judged beside the
            parameters. The log likelihood is a good one.
        batched: if False, all of these take and return one draw, and `prior` takes only `rng`.
        name: its name in reports.

    All randomness must come from `rng`, a NumPy generator.
    """

    prior: Callable[..., Any]
    simulate: Callable[..., Any]
    quantities: Mapping[str, Callable[..., Any]] | None = None
    _: KW_ONLY
    batched: bool = True
    name: str = "model"

    def __post_init__(self) -> None:
        if not isinstance(self.quantities, Mapping | None):
            raise UsageError("a model's quantities should be a dict from names to functions")
        named = [("prior", self.prior), ("simulate", self.simulate)]
        for role, function in (*named, *(self.quantities or {}).items()):
            if not callable(function):
                raise UsageError(f"the model's {role} is {function!r}, but should be a function")

    @classmethod
    def from_numpyro(
        cls, model: Callable[..., Any], /, *args: Any, observed: Iterable[str] = (), **kwargs: Any
    ) -> "Model":
        """The joint law of a NumPyro model, called with the arguments that `MCMC.run` would get.

        The data are a dict of the sites that have `obs`, whose values give only their shapes, and
        of those named in `observed`. Every other sample site is a parameter.
        """
        from samplerspec.targets.numpyro_model import NumPyroModel

        names = {observed} if isinstance(observed, str) else set(observed)
        joint = NumPyroModel(lambda: model(*args, **kwargs), names)
        quantities = {"log_likelihood": joint.log_likelihood}
        return cls(
            joint.prior, joint.simulate, quantities, name=getattr(model, "__name__", "model")
        )

    @classmethod
    def from_pymc(cls, model: Any) -> "Model":
        """The joint law of a PyMC model.

        Its free variables are the parameters, and the data are a dict of its observed ones.
        """
        from samplerspec.targets.pymc_model import PyMCModel

        joint = PyMCModel(model)
        quantities = {"log_likelihood": joint.log_likelihood}
        return cls(joint.prior, joint.simulate, quantities, name=model.name or "model")
