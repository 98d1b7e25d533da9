"""Polygons of model files as triangles. Every corner is kept, so neighbours still share edges."""

import numpy as np

from windthrow.core.arrays import Floats, Longs
from windthrow.core.errors import WindthrowError
from windthrow.geometry.mesh import check_triangle_count

MAX_CONCAVE_CORNERS = 10_000


def triangulate(corners: Floats, sizes: Longs) -> tuple[Longs, Longs]:
    """Triangles over `corners`, the points of one polygon after another, and each one's polygon.

    A polygon of n corners gives n - 2 triangles, wound as it is.
    """
    counts = np.maximum(sizes - 2, 0)
    check_triangle_count(int(counts.sum()))
    starts, first_rows = np.cumsum(sizes) - sizes, np.cumsum(counts) - counts
    owners = np.repeat(np.arange(len(sizes)), counts)
    apexes = starts[owners]
    seconds = apexes + np.arange(len(owners)) - first_rows[owners] + 1
    triangles = np.column_stack([apexes, seconds, seconds + 1])
    if len(owners) and sizes.max() > 3:
        # A fan is right when all of its triangles face the way that the polygon does.
        facing = np.cross(
            corners[seconds] - corners[apexes], corners[seconds + 1] - corners[apexes]
        )
        normals = np.zeros((len(sizes), 3))
        np.add.at(normals, owners, facing)
        folded = ((facing * normals[owners]).sum(axis=1) <= 0) & (sizes[owners] > 3)
        for polygon in np.unique(owners[folded]):
            start, row = starts[polygon], first_rows[polygon]
            outline = _flattened(corners[start : start + sizes[polygon]], normals[polygon])
            triangles[row : row + counts[polygon]] = start + np.array(_clip_ears(outline))
    return triangles, owners


def _flattened(points: Floats, normal: Floats) -> Floats:
    """`points` seen down the axis nearest to `normal`, so that they run counter-clockwise."""
    axis = int(np.abs(normal).argmax())
    order = [(axis + 1) % 3, (axis + 2) % 3]
    return points[:, order if normal[axis] > 0 else order[::-1]]


def _clip_ears(points: Floats) -> list[tuple[int, int, int]]:
    if len(points) > MAX_CONCAVE_CORNERS:
        raise WindthrowError(
            f"a concave face has {len(points):,} corners, over the limit of "
            f"{MAX_CONCAVE_CORNERS:,}; export the model with triangulated faces"
        )
    ring, triangles = list(range(len(points))), []
    at = misses = 0
    while len(ring) > 3 and misses < len(ring):
        at %= len(ring)
        ear = ring[at - 1], ring[at], ring[(at + 1) % len(ring)]
        if _is_ear(points, ear):
            triangles.append(ear)
            del ring[at]
            misses = 0
        else:
            misses += 1
        at += 1
    # One triangle is left, unless the outline crosses itself or has no area.
    return triangles + [(ring[0], ring[i], ring[i + 1]) for i in range(1, len(ring) - 1)]


def _is_ear(points: Floats, ear: tuple[int, int, int]) -> bool:
    a, b, c = (points[corner] for corner in ear)
    if not _turn(a, b, c) > 0:
        return False
    columns = points.T
    inside = (_turn(a, b, columns) >= 0) & (_turn(b, c, columns) >= 0) & (_turn(c, a, columns) >= 0)
    # The ear's own corners do not count, nor do their doubles at the bridge to a hole.
    return bool((points[inside, None] == [a, b, c]).all(axis=2).any(axis=1).all())


def _turn(a: Floats, b: Floats, c: Floats) -> Floats:
    turn: Floats = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
    return turn
