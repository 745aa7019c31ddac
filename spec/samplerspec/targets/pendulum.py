"""The pendulum, which has no Boltzmann law on the line and so serves integrators only."""

from typing import Any

from samplerspec.targets.shapes import Shape


class Pendulum(Shape):
    """−cos u. It is the one shape whose formula needs a cosine."""

    def energy(self, xp: Any, u: Any) -> Any:
        return -xp.cos(u)

    def slope(self, xp: Any, u: Any) -> Any:
        return xp.sin(u)

    def text(self, u: str) -> str:
        return f"(-cos({u}))"
