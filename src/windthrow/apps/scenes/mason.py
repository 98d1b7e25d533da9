"""What every building is made of: walls with arched openings, and the stains of weather."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from windthrow import Mesh
from windthrow.apps.scenes import stone
from windthrow.apps.scenes.lattice import Bend, Lattice, Patch, Span, unit
from windthrow.core import maths
from windthrow.core.arrays import Floats

WALLING, TRIM = 0, 1
_PROUD = 0.07  # metres by which a surround stands out from its wall
_KEYED = 0.03  # metres by which it reaches into the wall, so that the two are bonded


class Wall(Lattice):
    """A lattice that also keeps the dressed surrounds of its openings."""

    def __init__(self, *, ring: bool = False) -> None:
        super().__init__(ring=ring)
        self._surrounds: list[tuple[Lattice, Bend]] = []

    def pierce(
        self,
        x: float,
        y: Span,
        z: Span,
        *,
        width: float,
        border: float = 0.25,
        pointed: bool = False,
    ) -> None:
        """Open an arch about `x`, with jambs over `y`, in a wall whose faces are at `z`."""
        sill, spring = y
        half = width / 2
        steps = 2 if width < 1 else 4 if width < 3 else 7
        gap = half + border - _KEYED
        head = _arch(half, gap - half, steps, pointed)
        self.carve((x - gap, x + gap), y)
        self.lift(head + np.array([x, 0]), spring - 1e-3, spring, spring + head[:, 1].max() + 0.1)
        inner, outer = (
            np.vstack([(curve[0, 0], sill - spring), curve, (curve[-1, 0], sill - spring)])
            + np.array([x, spring])
            for curve in (_arch(half, 0.0, steps, pointed), _arch(half, border, steps, pointed))
        )
        self._surrounds.append(_band(inner, outer, border, (z[0] - _PROUD, z[1] + _PROUD)))

    def crumble(self, start: float, step: float, heights: Sequence[float]) -> None:
        """Take the top off from `start` on: down to each of `heights` in turn, `step` apart."""
        for index, height in enumerate(heights):
            left, right = sorted((start + index * step, start + (index + 1) * step))
            self.carve((left, right), (height, np.inf))

    def patches(self, bend: Bend | None = None) -> Iterator[Patch]:
        yield from super().patches(bend)
        for band, follow in self._surrounds:
            yield from band.patches(_chained(follow, bend) if bend else follow)


def finish(patches: Iterable[Patch]) -> Mesh:
    """One mesh of all `patches`, in stone that is damp and green near the ground."""
    parts = list(patches)
    starts = np.cumsum([0] + [len(part.positions) for part in parts[:-1]])
    positions = np.vstack([part.positions for part in parts])
    damp = np.clip(1 - positions[:, 1:2] / 2.4, 0, 1)
    return Mesh(
        positions,
        np.vstack([part.triangles + start for part, start in zip(parts, starts, strict=True)]),
        normals=np.vstack([part.normals for part in parts]),
        uvs=np.vstack([part.uvs for part in parts]) / stone.SPAN,
        colors=1 - damp * damp * np.array([0.46, 0.38, 0.56]),
        materials=(stone.walling(), stone.trim()),
        face_materials=np.concatenate([[part.material] * len(part.triangles) for part in parts]),
    )


def circle(angles: ArrayLike) -> Floats:
    """The (sine, cosine) of each angle, with the same bits on every machine."""
    distinct, index = np.unique(angles, return_inverse=True)
    return np.array([maths.sin_cos(angle) for angle in distinct.tolist()])[index]


def _arch(half: float, outset: float, steps: int, pointed: bool) -> Floats:
    """(x, rise) points, left to right, `outset` outside an arch that spans from -half to half."""
    shift = 0.7 * half if pointed else 0.0  # of each arc's centre, past the middle
    radius = half + shift + outset
    apex = maths.atan2(np.sqrt(radius * radius - shift * shift), shift)
    sines, cosines = circle(np.arange(steps + 1) * (apex / steps)).T
    left = np.column_stack([shift - radius * cosines, radius * sines])
    left[-1, 0] = 0.0
    return np.vstack([left, left[-2::-1] * (-1, 1)])


def _band(inner: Floats, outer: Floats, border: float, z: Span) -> tuple[Lattice, Bend]:
    """A straight bar of trim, and the bend that lays it between two paths."""
    steps = np.diff(inner + outer, axis=0) / 2
    along = np.round(np.append(0.0, np.cumsum((steps * unit(steps)).sum(axis=1))), 6)
    bar = Lattice()
    bar.add((0.0, along[-1]), (0.0, border), z, TRIM)
    bar.divide(along)

    def follow(points: Floats) -> Floats:
        index = np.searchsorted(along, points[:, 0])
        return np.column_stack(
            [np.where(points[:, 1:2] > 0, outer[index], inner[index]), points[:, 2]]
        )

    return bar, follow


def _chained(first: Bend, second: Bend) -> Bend:
    return lambda points: second(first(points))
