"""Array type names, and the read-only arrays that assets hold."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Unsigned = NDArray[np.uint32]
Bools = NDArray[np.bool_]
Vec3 = tuple[float, float, float]
Index = int | np.uint32  # in a kernel, an unsigned index saves the test for wrapping round

_Array = TypeVar("_Array", bound=NDArray[Any])


def frozen(array: _Array) -> _Array:
    """`array` itself, made read-only."""
    array.flags.writeable = False
    return array
