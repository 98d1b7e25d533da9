"""Judging a bake with nothing of the product's own geometry."""

import numpy as np
import pytest
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import ConvexHull

from tests.bake.shapes import enclosed


def corners(*meshes):
    return np.concatenate([mesh.positions[mesh.triangles] for mesh in meshes])


def area_vectors(triangles):
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]) / 2


def area(*meshes):
    return np.linalg.norm(area_vectors(corners(*meshes)), axis=1).sum()


def leaves(bake):
    return [bake.fragment(leaf) for leaf in bake.hierarchy.leaves]


def solid_volume(piece):
    return enclosed(corners(piece.skin, piece.cap))


def labels_of(count, first, second):
    graph = coo_matrix((np.ones(len(first)), (first, second)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def welded_edges(piece):
    flat = corners(piece.skin, piece.cap).reshape(-1, 3) + 0.0
    points, ids = np.unique(flat, axis=0, return_inverse=True)
    return points, ids.ravel(), ids.reshape(-1, 3)[:, [1, 2, 0]].ravel()


def is_closed(piece):
    points, a, b = welded_edges(piece)
    return np.array_equal(np.sort(a * len(points) + b), np.sort(b * len(points) + a))


def has_floating_part(piece):
    points, a, b = welded_edges(piece)
    labels = labels_of(len(points), a, b)
    slack = 5e-3 * np.ptp(points, axis=0).max()
    low = np.array([points[labels == part].min(axis=0) for part in np.unique(labels)]) - slack
    high = np.array([points[labels == part].max(axis=0) for part in np.unique(labels)]) + slack
    touch = ((low[:, None] <= high) & (low <= high[:, None])).all(axis=2)
    return connected_components(touch, directed=False)[0] > 1


def outside_hulls(piece, points):
    """How far each point is outside the piece's hulls; negative inside."""
    planes = [ConvexHull(hull - piece.center).equations for hull in piece.hulls]
    arms = np.atleast_2d(points) - piece.center
    return np.min([(arms @ own[:, :3].T + own[:, 3]).max(axis=1) for own in planes], axis=0)


def winding(triangles, point):
    a, b, c = (triangles - point).transpose(1, 0, 2)
    la, lb, lc = (np.linalg.norm(v, axis=1) for v in (a, b, c))
    below = la * lb * lc + (a * b).sum(1) * lc + (b * c).sum(1) * la + (c * a).sum(1) * lb
    return np.arctan2((a * np.cross(b, c)).sum(1), below).sum() / (2 * np.pi)


def assert_sound_piece(piece):
    assert is_closed(piece)
    assert piece.volume > 0
    assert (np.linalg.eigvalsh(piece.inertia) > 0).all()
    assert all(4 <= len(hull) <= 64 for hull in piece.hulls)
    points = corners(piece.skin, piece.cap).reshape(-1, 3)
    if len(points):
        assert outside_hulls(piece, points).max() < 0.05 * np.linalg.norm(np.ptp(points, axis=0))


def assert_one_island(bake):
    bonds, ids = bake.bonds, list(bake.hierarchy.leaves)
    assert len(set(labels_of(len(bake.hierarchy), *bonds.pairs.T)[ids])) == 1
    assert np.isin(bonds.pairs, ids).all()
    assert (bonds.areas > 0).all()
    assert np.linalg.norm(bonds.normals, axis=1) == pytest.approx(1)


def assert_sound(bake, shape, count):
    pieces = leaves(bake)
    assert len(pieces) == count
    for piece in pieces:
        assert_sound_piece(piece)
        assert not has_floating_part(piece)
        # A cap that folds over itself has triangles that face against their normals.
        vectors = area_vectors(corners(piece.cap))
        facing = (vectors * piece.cap.normals[piece.cap.triangles[:, 0]]).sum(axis=1)
        assert -facing[facing < 0].sum() <= 1e-6 * facing.sum()
    assert sum(piece.volume for piece in pieces) == pytest.approx(shape.volume, rel=shape.tolerance)
    surface = sum(area(piece.skin, piece.sheet) for piece in pieces)
    assert surface == pytest.approx(area(shape.mesh), rel=1e-5)
    assert_one_island(bake)
