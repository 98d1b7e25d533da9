"""Vertex attributes as files really hold them, made fit for a Mesh."""

import numpy as np

from windthrow.core.arrays import Floats


def finite(values: Floats) -> Floats:
    """`values` with zeros for the NaNs and infinities that exporters leave on degenerate faces."""
    return np.where(np.isfinite(values), values, 0.0)


def unit_rows(vectors: Floats) -> Floats:
    """Each row at length 1, or zero where it has no direction."""
    x, y, z = np.moveaxis(vectors, -1, 0)
    with np.errstate(all="ignore"):
        return finite(vectors / np.sqrt(x * x + y * y + z * z)[..., None])


def flipped_uvs(uvs: Floats) -> Floats:
    """UVs that count from an image's bottom as UVs that count from its top, or the reverse."""
    return finite(uvs * [1.0, -1.0] + [0.0, 1.0])
