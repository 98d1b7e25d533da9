"""Small bakes that the tests of damage and physics share."""

import itertools
from functools import cache

import numpy as np

import windthrow as wt

GRAVITY = 9.81
_QUADS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
_TRIANGLES = np.array([t for a, b, c, d in _QUADS for t in ((a, b, c), (a, c, d))])


def boxes(*corners):
    """One mesh of separate boxes, each given as (low, high)."""
    positions = [list(itertools.product(*zip(*box, strict=True))) for box in corners]
    triangles = [_TRIANGLES + 8 * index for index in range(len(corners))]
    return wt.Mesh(np.concatenate(positions), np.concatenate(triangles))


@cache
def baked(*corners, pieces, pattern="voronoi", seed=1):
    return wt.fracture.bake(boxes(*corners), pieces=pieces, seed=seed, pattern=pattern)


def wall(pieces=200, **options):
    return baked(((-2, 0, -0.15), (2, 3, 0.15)), pieces=pieces, **options)


def column(pieces=120, **options):
    return baked(((-0.5, 0, -0.5), (0.5, 8, 0.5)), pieces=pieces, **options)


def beam(length, pieces, **options):
    return baked(((0, 0, 0), (length, 0.5, 0.5)), pieces=pieces, **options)


def leaves_of(bake, island):
    tree = bake.hierarchy
    nodes = [node for top in island.fragments for node in (top, *tree.descendants(top))]
    return sorted(node for node in nodes if tree.node(node).is_leaf)
