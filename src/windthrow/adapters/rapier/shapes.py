"""Rapier's shapes for the fragments of a bake, made once and shared by its instances."""

from collections.abc import Iterable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import rapier3d

from windthrow.adapters.rapier.frames import ZERO
from windthrow.adapters.rapier.overlaps import convex_shape, part_overlaps
from windthrow.core.arrays import Floats, Vec3
from windthrow.core.checks import positive
from windthrow.fracture import Bake
from windthrow.fracture.damage.graph import graph_of
from windthrow.geometry.vectors import sub

# Hulls shrink by this share. Where two meet exactly, Rapier can report an overlap as deep as they
# are wide, and fling them apart.
_CLEARANCE = 0.01
_CACHE: WeakKeyDictionary[Bake, dict[float, "Shapes"]] = WeakKeyDictionary()


class Shapes:
    """A shape for each node, about the node's centre. No two leaves' shapes overlap."""

    def __init__(
        self, bake: Bake, scale: float, like: "Shapes | None" = None, changed: Iterable[int] = ()
    ) -> None:
        """A bored bake is `like` the one that it came from, but for the `changed` leaves."""
        graph = graph_of(bake)
        self._children = graph.children.tolist()
        self._centers: list[Vec3] = (bake.centers * scale).tolist()
        self._shapes: dict[int, rapier3d.SharedShape] = {}
        self._hulls: dict[int, list[rapier3d.SharedShape]] = (
            {} if like is None else like._hulls.copy()
        )
        leaves = graph.leaves.tolist() if like is None else list(changed)
        for leaf in leaves:
            starts = graph.hull_starts[graph.hull_ranges[leaf, 0] : graph.hull_ranges[leaf, 1] + 1]
            hulls = np.split(graph.hull_points[starts[0] : starts[-1]], starts[1:-1] - starts[0])
            self._hulls[leaf] = hull_shapes(hulls, bake.centers[leaf], scale)
        part_overlaps({leaf: self._hulls[leaf] for leaf in leaves}, bake.centers * scale)

    def of(self, node: int) -> rapier3d.SharedShape:
        if node not in self._shapes:
            parts, pending = [], [node]
            while pending:
                below = pending.pop()
                if below in self._hulls:
                    offset = sub(self._centers[below], self._centers[node])
                    parts += [(offset, hull) for hull in self._hulls[below]]
                else:
                    pending += self._children[below]
            self._shapes[node] = joined(parts)
        return self._shapes[node]


def prepare(bake: Bake, *, scale: float = 1.0) -> None:
    """Build a bake's shapes ahead of `Physics.add`. Any thread may call this."""
    shapes = shapes_of(bake, positive("scale", scale))
    for root in bake.hierarchy.roots:
        shapes.of(root)


def shapes_of(bake: Bake, scale: float) -> Shapes:
    by_scale = _CACHE.setdefault(bake, {})
    if scale not in by_scale:
        by_scale[scale] = Shapes(bake, scale)
    return by_scale[scale]


def hull_shapes(hulls: Iterable[Floats], center: Any, scale: float) -> list[rapier3d.SharedShape]:
    middles = [(points, points.mean(axis=0)) for points in hulls]
    return [convex_shape((p + _CLEARANCE * (mid - p) - center) * scale) for p, mid in middles]


def joined(parts: list[tuple[Vec3, rapier3d.SharedShape]]) -> rapier3d.SharedShape:
    """One shape of convex ones at offsets. There must be at least one."""
    if len(parts) == 1 and parts[0][0] == ZERO:
        return parts[0][1]
    return rapier3d.SharedShape.compound([(rapier3d.Isometry3(at), hull) for at, hull in parts])
