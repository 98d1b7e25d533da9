"""Closed solids of revolution."""

import numpy as np
from numpy.typing import ArrayLike

from windthrow import Mesh
from windthrow.apps.scenes.lattice import unit
from windthrow.apps.scenes.mason import circle
from windthrow.core.arrays import Floats
from windthrow.core.maths import TAU


def lathe(outline: ArrayLike, sides: int) -> Mesh:
    """Spin an `outline` of (radius, height), with its corners rounded, about the Y axis.

    The outline runs from the bottom up the outside. Its UVs are (share of a turn, share of it).
    """
    profile = _rounded(_rounded(np.asarray(outline, float)))
    profile = np.vstack([(0, profile[0, 1]), profile, (0, profile[-1, 1])])
    slopes = unit(np.gradient(profile, axis=0))
    sines, cosines = circle(np.arange(sides + 1) % sides * (TAU / sides)).T

    def spun(radii: Floats, heights: Floats) -> Floats:
        x, z = np.outer(radii, sines), np.outer(radii, cosines)
        return np.column_stack([x.ravel(), heights.repeat(sides + 1), z.ravel()])

    ids = np.arange(len(profile) * (sides + 1)).reshape(len(profile), -1)
    lower = np.dstack([ids[:-1, :-1], ids[:-1, 1:], ids[1:, 1:]])[1:]  # none at either pole
    upper = np.dstack([ids[:-1, :-1], ids[1:, 1:], ids[1:, :-1]])[:-1]
    ring, side = np.divmod(ids.ravel(), sides + 1)
    return Mesh(
        spun(*profile.T),
        np.vstack([lower, upper]).reshape(-1, 3),
        normals=spun(slopes[:, 1], -slopes[:, 0]),
        uvs=np.column_stack([side / sides, ring / (len(profile) - 1)]),
    )


def _rounded(path: Floats) -> Floats:
    """`path` with its corners cut, by Chaikin's rule."""
    pairs = np.stack([0.75 * path[:-1] + 0.25 * path[1:], 0.25 * path[:-1] + 0.75 * path[1:]], 1)
    return pairs.reshape(-1, 2)
