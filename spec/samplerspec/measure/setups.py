"""Targets and parameters for the laws. None is one or zero, since each of those hid a fault."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.targets import shapes
from samplerspec.targets.fields import linear_field
from samplerspec.targets.models import Model
from samplerspec.targets.particles import Molecule
from samplerspec.targets.product import Product, gaussian
from samplerspec.theory.linear import mass_matrix

CENTRE, SCALE = 0.7, 0.8
MASSES = {2: (1.1, 16.0), 3: (1.3, 7.0, 2.1), 4: (1.5, 12.0, 3.0, 1.2)}


def plain(dim: int, scale: float = SCALE) -> Product:
    return gaussian(dim, CENTRE, scale)


def correlated(dim: int) -> Product:
    return gaussian(dim, CENTRE, scale=1.3, spread=1.5, correlation=0.7)


def skewed(dim: int) -> Product:
    return Product("skewed", shapes.Skewed(), dim, CENTRE, SCALE)


def heavy_tailed(dim: int) -> Product:
    return Product("heavy-tailed", shapes.HeavyTailed(), dim, CENTRE, SCALE)


def bimodal(dim: int) -> Product:
    return Product("bimodal", shapes.Mixture(right=0.7, offset=1.5, width=0.8), dim, CENTRE)


def double_well(dim: int) -> Product:
    return Product("double well", shapes.DoubleWell(), dim, CENTRE, scale=2.3)


def box(dim: int) -> Product:
    return Product("box (+inf outside)", shapes.Box(), dim, CENTRE, SCALE)


def half_line(dim: int) -> Product:
    return Product("half-line (NaN outside)", shapes.Gamma(), dim, CENTRE, scale=0.6)


def raised(target: Product, floor: float) -> Product:
    """The same law, with a constant added to the energy as a likelihood of many data adds one."""
    return replace(target, name=f"{target.name} (energy {floor:+g})", floor=floor)


def mass(trial: Trial, dim: int) -> Any:
    """The most general mass that the adapter takes."""
    if not trial.takes("mass"):
        return 1.0
    if trial.traits.mass == "scalar":
        return 1.8
    diagonal = np.geomspace(2.6, 0.9, dim)
    if trial.traits.mass == "diagonal":
        return diagonal
    apart = np.abs(np.subtract.outer(range(dim), range(dim)))
    return (-0.5) ** apart * np.sqrt(np.outer(diagonal, diagonal))


def mass_root(mass: Any, dim: int) -> Array:
    """The R for which z R is a thermal momentum at unit temperature."""
    return np.linalg.cholesky(mass_matrix(mass, dim)).T


def wide(trial: Trial) -> int:
    """As many dimensions as pay: each is one more draw from the same call."""
    return trial.dim(64 if trial.traits.mass == "dense" else 128 if trial.slow else 1024)


def molecules(trial: Trial) -> list[Molecule]:
    """Those that the adapter takes, smallest first: all, if its `dims` speaks of space."""
    every = [Molecule(particles) for particles in MASSES]
    return [molecule for molecule in every if trial.dim(molecule.dim) == molecule.dim] or every


@dataclass(frozen=True)
class Call:
    """A call that no sampler of the kind should find hard."""

    target: Any
    draw: Callable[[int], list[Array]]
    given: dict[str, Any]

    def run(self, trial: Trial, states: list[Array], **changes: Any) -> Array:
        """Where the chains end: a row for each independent chain or group."""
        ends = trial.run(self.target, *states, **self.given | changes)
        parts = ends if isinstance(ends, tuple) else (ends,)
        return np.hstack([part.reshape(len(part) // trial.group, -1) for part in parts])


def gentle(trial: Trial, dim: int = 3) -> Call:
    kind, dim = trial.sampler.kind, trial.dim(dim)
    target: Any = plain(dim)
    shape: tuple[int, ...] = (dim,)
    given: dict[str, Any] = {"steps": 4, "step_size": 0.05}
    match kind.name:
        case "mcmc":
            given["step_size"] = 0.3
        case "momentum":
            given["momentum"] = 0.6
        case "thermostat":
            target = molecules(trial)[-1]
            shape = target.particles, 3
            given |= {"mass": np.array(MASSES[target.particles]), "rate": 2.3}
        case "diffusion":
            target = Model((1.0,), (0.3,), (0.5,), dim)
            given = {"steps": min(10, trial.traits.max_steps)}
        case "flow":
            target = linear_field(-0.6 * np.eye(dim), ripple=0.3)
            given = {"steps": 4, "time": 0.3}
        case "driver":
            given = {"chains": 4, "draws": 50}

    def draw(chains: int) -> list[Array]:
        return [
            target.draw(trial.rng, chains)
            if name in "xq" and hasattr(target, "draw")
            else trial.rng.standard_normal((chains, *shape))
            for name in kind.states
        ]

    return Call(target, draw, given)
