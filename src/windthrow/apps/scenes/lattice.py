"""Closed shells from boxes that are added and carved, then bent into place.

Every box face becomes a plane of one lattice, and the shell is the boundary of its solid cells,
so it has no T-junction and no inner face. It is a manifold unless two cells meet only at an edge.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from windthrow.core.arrays import Floats, Longs

Span = tuple[float, float]
Bend = Callable[[Floats], Floats]  # (n, 3) points to (n, 3) points, keeping handedness

_AIR = -1
# For the faces across each axis, the axes along which their texture runs right and up.
_TEXTURE_AXES = ((2, 1), (0, 2), (0, 1))


@dataclass(frozen=True)
class Patch:
    """Smooth faces of one material."""

    positions: Floats
    normals: Floats
    uvs: Floats  # in metres
    triangles: Longs
    material: int

    def turned(self, quarters: int, offset: tuple[float, float, float]) -> "Patch":
        """This patch after quarter turns about +Y, and then a move."""
        positions, normals = self.positions, self.normals
        for _ in range(quarters % 4):
            positions, normals = (rows[:, ::-1] * (1, 1, -1) for rows in (positions, normals))
        return replace(self, positions=positions + offset, normals=normals)


class Lattice:
    """A solid with x along a wall, y up and z through it. A `ring` joins its two ends in x."""

    def __init__(self, *, ring: bool = False) -> None:
        self._ring = ring
        self._boxes: list[tuple[Floats, int]] = []
        self._lifts: list[tuple[Floats, Floats, Floats]] = []
        self._columns: list[float] = []

    def add(self, x: Span, y: Span, z: Span, material: int = 0) -> None:
        self._boxes.append((np.round([x, y, z], 6), material))

    def carve(self, x: Span, y: Span, z: Span = (-np.inf, np.inf)) -> None:
        self.add(x, y, z, _AIR)

    def divide(self, columns: Iterable[float]) -> None:
        """Put vertices at these x, so that the solid can bend there."""
        self._columns.extend(columns)

    def lift(self, curve: Floats, low: float, level: float, high: float) -> None:
        """Raise the plane y = `level` by the (x, rise) `curve`, fading out at `low` and `high`."""
        self.divide(curve[:, 0])
        self._lifts.append((np.round(curve[:, 0], 6), curve[:, 1], np.array([low, level, high])))

    def patches(self, bend: Bend | None = None) -> Iterator[Patch]:
        planes = self._planes()
        cells = self._cells(planes)
        nodes = np.stack(np.meshgrid(*planes, indexing="ij"), axis=-1)
        flat = self._lifted(nodes.reshape(-1, 3))
        ids = np.arange(len(flat)).reshape(nodes.shape[:3])
        welded = (np.concatenate([ids[:-1], ids[:1]]) if self._ring else ids).ravel()
        positions = (bend(flat) if bend else flat)[welded]
        for axis in range(3):
            for side in (1, -1):
                quads, materials = self._faces(cells, ids, axis, side)
                normals = _smooth_normals(positions, welded[quads])[welded]
                uvs = flat[:, _TEXTURE_AXES[axis]] * (1, -1)
                for material in np.unique(materials).tolist():
                    used, corners = np.unique(quads[materials == material], return_inverse=True)
                    triangles = corners.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
                    yield Patch(positions[used], normals[used], uvs[used], triangles, material)

    def _planes(self) -> list[Floats]:
        spans = np.array([box for box, _ in self._boxes])
        solid = spans[[material != _AIR for _, material in self._boxes]]
        wanted = [np.append(spans[:, 0], np.round(self._columns, 6)), spans[:, 1], spans[:, 2]]
        return [
            np.unique(np.clip(values, solid[:, axis].min(), solid[:, axis].max()))
            for axis, values in enumerate(wanted)
        ]

    def _cells(self, planes: list[Floats]) -> Longs:
        cells = np.full([len(values) - 1 for values in planes], _AIR)
        for box, material in self._boxes:
            ranges = (np.searchsorted(*pair) for pair in zip(planes, box, strict=True))
            cells[tuple(slice(*ends) for ends in ranges)] = material
        return cells

    def _lifted(self, points: Floats) -> Floats:
        for columns, rises, levels in self._lifts:
            rise = _between(points[:, 0], columns, rises)
            points[:, 1] += rise * _between(points[:, 1], levels, np.array([0.0, 1.0, 0.0]))
        return points

    def _faces(self, cells: Longs, ids: Longs, axis: int, side: int) -> tuple[Longs, Longs]:
        """The outward quads that face along `axis` towards `side`, and their materials."""
        beyond = np.roll(cells, -side, axis)
        if not (self._ring and axis == 0):
            np.moveaxis(beyond, axis, 0)[-1 if side > 0 else 0] = _AIR
        exposed = (cells != _AIR) & (beyond == _AIR)
        out, first, second = np.roll(np.eye(3, dtype=int), -axis, 0)
        start = np.argwhere(exposed) + out * (side > 0)
        corners = [start, start + first, start + first + second, start + second][::side]
        return np.column_stack([ids[tuple(corner.T)] for corner in corners]), cells[exposed]


def _between(at: Floats, knots: Floats, values: Floats) -> Floats:
    """Linear interpolation that is 0 outside the knots, and has the same bits on every machine."""
    index = np.clip(np.searchsorted(knots, at, "right") - 1, 0, len(knots) - 2)
    along = (at - knots[index]) / (knots[index + 1] - knots[index])
    inside = (knots[0] <= at) & (at <= knots[-1])
    return np.where(inside, values[index] * (1 - along) + values[index + 1] * along, 0.0)


def _smooth_normals(positions: Floats, quads: Longs) -> Floats:
    a, b, c, d = positions[quads.T]
    normals = np.zeros_like(positions)
    np.add.at(normals, quads, unit(np.cross(c - a, d - b))[:, None])
    return unit(normals)


def unit(rows: Floats) -> Floats:
    """`rows` scaled to length 1. A zero row stays zero."""
    lengths = np.sqrt((rows * rows).sum(axis=1, keepdims=True))
    return np.asarray(rows / np.maximum(lengths, 1e-300))
