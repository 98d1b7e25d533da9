"""Finding the caps that lie inside a leaf or a node, and removing those inside a leaf."""

import numpy as np

from windthrow.core.arrays import Floats, Longs
from windthrow.fracture.baking.division import Division
from windthrow.fracture.baking.links import covered_facets
from windthrow.fracture.baking.shards import Faces
from windthrow.fracture.hierarchy import common_ancestors
from windthrow.geometry.holes import fans_over, rims_of
from windthrow.geometry.labels import components, distinct
from windthrow.geometry.rows import appended, rows_of

_SAME_PLACE = 2.0**-33  # far above the rounding in a cut point, and far below any detail


def buried_in(division: Division) -> Longs:
    """For each facet, the lowest node that has it inside, or -1.

    Facets that overlap go together, so that what is removed leaves no hole.
    """
    shards, links = division.shards, division.contacts
    pairs = links.facets[links.facets[:, 0] >= 0]
    walls, count = components(len(shards.facets.caps), pairs[:, 0], pairs[:, 1])
    nodes = common_ancestors(division.hierarchy, leaves_of_facets(division), walls, count)
    nodes[walls[~covered_facets(shards, links)]] = -1
    return nodes[walls]


def leaves_of_facets(division: Division) -> Longs:
    facets = division.shards.facets
    return division.leaves[division.shards.of_point[facets.starts[facets.offsets[:-1]]]]


def without_inner_caps(division: Division, buried: Longs) -> tuple[Floats, Faces]:
    """The points and faces of the leaves, with the shards of each welded into one surface."""
    points, faces = division.shards.piece.points, division.shards.faces
    inner = np.append(buried == leaves_of_facets(division), False)[faces.facets]
    if not inner.any():
        return points, faces
    removed = faces.triangles[inner]
    corners = removed.ravel()
    places = np.round(points[corners] / _SAME_PLACE).astype(np.int64)
    labels, firsts = distinct(places, division.leaves[division.shards.of_point[corners]])
    welded, points = corners[firsts][labels], points.copy()
    points[corners] = points[welded]
    # What the removed caps do not cancel among themselves is a crack with no width.
    patches = fans_over(rims_of(points, welded.reshape(-1, 3)[:, ::-1]))
    cap_of_point = np.empty(len(points), np.int64)
    cap_of_point[corners] = faces.origins[inner].repeat(3)
    count = len(patches)
    added = Faces(patches, cap_of_point[patches[:, 0]], np.full(count, -1))
    return points, appended(rows_of(faces, np.flatnonzero(~inner)), added)
