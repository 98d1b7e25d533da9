"""Convex shapes that Rapier can trust, and that do not push each other apart when let go.

Hulls overlap where a model's parts do, or where a concave piece wraps another. Each such pair is
trimmed back to a plane between them. That only ever shrinks hulls, so one pass parts them all.
"""

from typing import Any

import numpy as np
import rapier3d

from windthrow.core.arrays import Floats
from windthrow.core.kernel import kernel
from windthrow.fracture.damage.distances import hull_gap

_WELD = 1e-4  # of a hull's size; nearer points can corrupt Rapier's hull
_GAP = 2e-3  # of a hull's size, left between the two


def convex_shape(points: Floats) -> rapier3d.SharedShape:
    size = np.ptp(points, axis=0).max()
    near = np.abs(points[:, None] - points).max(axis=2) < _WELD * size
    welded = points[near.argmax(axis=1) == np.arange(len(points))]
    try:
        return rapier3d.SharedShape.convex_hull(welded.astype(np.float32))
    except (rapier3d.RapierError, ValueError):  # too small or flat for 32 bits
        return rapier3d.SharedShape.cuboid(*np.maximum(np.ptp(points, axis=0) / 2, 1e-6))


def part_overlaps(hulls: dict[int, list[rapier3d.SharedShape]], centers: Floats) -> None:
    """Trim in place the hulls of leaves, each about the leaf's centre, where two leaves overlap."""
    for (first, i), (second, j), normal in _overlapping(hulls, centers):
        one, other = hulls[first][i].as_convex_polyhedron(), hulls[second][j].as_convex_polyhedron()
        if one is None or other is None:
            continue
        shift = centers[second] - centers[first]
        near, far = one.points.astype(np.float64), other.points + shift
        if _gap(near, far) > 0.0:  # an earlier trim has parted them
            continue
        apart = far.mean(axis=0) - near.mean(axis=0)
        if apart @ normal <= 0.0 and apart.any():
            normal = apart / np.linalg.norm(apart)
        below, above = near @ normal, far @ normal
        level = np.clip((below.max() + above.min()) / 2, below.mean(), above.mean())
        gap = _GAP * max(np.ptp(near, axis=0).max(), np.ptp(far, axis=0).max())
        gap = min(gap, np.ptp(below) / 8, np.ptp(above) / 8)
        hulls[first][i] = convex_shape(_trimmed(near, one.indices, below - level + gap))
        hulls[second][j] = convex_shape(_trimmed(far, other.indices, level + gap - above) - shift)


def _overlapping(hulls: dict[int, list[rapier3d.SharedShape]], centers: Floats) -> list[Any]:
    """Pairs of (leaf, index) that penetrate, and the way from the first out to the second."""
    world, names = rapier3d.PhysicsWorld(), {}
    world.integration_parameters.normalized_prediction_distance = 0.0
    for leaf, shapes in hulls.items():
        body = world.add_body(rapier3d.RigidBody.dynamic(translation=centers[leaf] - centers[0]))
        for index, shape in enumerate(shapes):
            names[world.add_collider(rapier3d.Collider.new(shape), body)] = leaf, index
    world.detect_collisions()
    found = []
    for pair in world.narrow_phase.contact_pairs():
        deepest = pair.find_deepest_contact()
        if deepest is not None and deepest.dist < -1e-5:
            normal = np.array(pair.manifolds[0].local_n1.to_tuple())
            found.append((deepest.dist, names[pair.collider1], names[pair.collider2], normal))
    return [pair[1:] for pair in sorted(found, key=lambda pair: pair[:3])]


@kernel
def _gap(one: Floats, other: Floats) -> float:
    return hull_gap(one, 0, len(one), other)


def _trimmed(points: Floats, triangles: Any, heights: Floats) -> Floats:
    """The corners of the part of a hull whose heights are not above zero."""
    starts, ends = triangles.ravel(), triangles[:, [1, 2, 0]].ravel()
    crossing = (heights[starts] < 0.0) & (heights[ends] > 0.0)
    starts, ends = starts[crossing], ends[crossing]
    shares = heights[starts] / (heights[starts] - heights[ends])
    cuts = points[starts] + shares[:, None] * (points[ends] - points[starts])
    return np.concatenate([points[heights <= 0.0], cuts])
