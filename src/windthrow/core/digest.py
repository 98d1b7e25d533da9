"""A digest of arrays that is the same on every machine."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray


def digest_arrays(*arrays: NDArray[Any]) -> str:
    """A hex string over the shapes and values of `arrays`, whatever their width or byte order."""
    state = hashlib.sha256()
    for array in arrays:
        state.update(np.array([array.ndim, *array.shape], "<i8").tobytes())
        if array.dtype.kind == "f":
            state.update((np.ascontiguousarray(array, "<f8") + 0.0).tobytes())  # -0.0 is 0.0
        else:
            state.update(np.ascontiguousarray(array, "<i8").tobytes())
    return state.hexdigest()
