"""Arithmetic on arrays of vectors, without BLAS, so its bits are the same on every machine."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from windthrow.core.arrays import Floats, Longs

_Table = TypeVar("_Table", bound=tuple[NDArray[Any], ...])


def dots(a: Floats, b: Floats) -> Floats:
    return a[..., 0] * b[..., 0] + a[..., 1] * b[..., 1] + a[..., 2] * b[..., 2]


def crosses(a: Floats, b: Floats) -> Floats:
    x = a[..., 1] * b[..., 2] - a[..., 2] * b[..., 1]
    y = a[..., 2] * b[..., 0] - a[..., 0] * b[..., 2]
    return np.stack([x, y, a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]], axis=-1)


def lengths(a: Floats) -> Floats:
    return np.sqrt(dots(a, a))


def units(a: Floats) -> Floats:
    """Each row at length 1, or +Y where it has no length."""
    size = lengths(a)[..., None]
    return np.where(size > 0, a / np.where(size > 0, size, 1.0), (0.0, 1.0, 0.0))


def plane_axes(normals: Floats) -> tuple[Floats, Floats]:
    """Unit vectors u and v with u x v = normal. u is level, unless the normal is nearly upright."""
    upright = np.abs(normals[..., 1:2]) > 0.99
    across = units(crosses(np.where(upright, (0.0, 0.0, -1.0), (0.0, 1.0, 0.0)), normals))
    return across, crosses(normals, across)


def area_vectors(points: Floats, triangles: NDArray[Any]) -> Floats:
    """Each triangle's normal times its area."""
    a, b, c = (points.take(triangles[:, corner], axis=0) for corner in range(3))
    return crosses(b - a, c - a) / 2


def rows_of(table: _Table, chosen: Longs) -> _Table:
    """The chosen rows of a NamedTuple of arrays."""
    return type(table)(*(column.take(chosen, axis=0) for column in table))


def appended(first: _Table, second: _Table) -> _Table:
    """The rows of two NamedTuples of arrays, one after the other."""
    if not len(second[0]):
        return first
    return type(first)(*map(np.concatenate, zip(first, second, strict=True)))


def sums_by(labels: Longs, values: NDArray[Any], count: int) -> Floats:
    """The sum of the rows of `values` for each label below `count`."""
    if values.ndim == 1:
        return np.bincount(labels, values, count).astype(np.float64, copy=False)
    return np.stack([sums_by(labels, column, count) for column in values.T], axis=1)


def offsets_of(labels: NDArray[Any], count: int) -> Longs:
    """Where each label's run starts once the labels are sorted; `count + 1` entries."""
    offsets = np.zeros(count + 1, np.int64)
    np.cumsum(np.bincount(labels, minlength=count), out=offsets[1:])
    return offsets


def stable_order(labels: NDArray[Any]) -> Longs:
    """A stable argsort of labels from 0 to 2**31. Its keys are unique, so any fast sort serves."""
    keys = labels.astype(np.int64) << 32 | np.arange(len(labels))
    keys.sort()
    return keys & 0xFFFFFFFF


def spans(starts: Longs, ends: Longs) -> Longs:
    """The ranges from each start to its end, one after another."""
    sizes = ends - starts
    return np.arange(sizes.sum()) + np.repeat(ends - np.cumsum(sizes), sizes)


def successors_in_runs(firsts: Longs, count: int) -> Longs:
    """The next of `count` items, going round each of the runs that start at `firsts`."""
    following = np.arange(1, count + 1)
    following[np.roll(firsts, -1) - 1] = firsts
    return following


def best_of(labels: Longs, scores: Floats) -> Longs:
    """The first row with the highest score for each label that occurs, in label order."""
    order = np.lexsort((-scores, labels))
    return order.compress(np.diff(labels[order], prepend=-1) != 0)
