"""The array type of the suite's own arithmetic."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
