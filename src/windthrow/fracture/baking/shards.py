"""What the cells hold once cutting is over: triangles, sorted into shards that hang together."""

from typing import NamedTuple

import numpy as np

from windthrow.core.arrays import Bools, Floats, Longs
from windthrow.fracture.baking.solid import CONTACT_GAP, Solid
from windthrow.geometry.clip import END, FACE, SEAM, START, Piece, joined
from windthrow.geometry.contact import touching
from windthrow.geometry.labels import boxes_by, components, distinct
from windthrow.geometry.parts import Parts, parts_of
from windthrow.geometry.rows import appended, dots, offsets_of, plane_axes, stable_order, sums_by
from windthrow.geometry.triangulate import triangulate


class Facets(NamedTuple):
    """The polygons of the caps, each an outline with its holes."""

    caps: Longs
    offsets: Longs  # into the three arrays below
    starts: Longs  # points
    ends: Longs
    segments: Floats  # x0, y0, x1, y1 on the plane's axes, which both of its sides share


class Faces(NamedTuple):
    """A row for each triangle."""

    triangles: Longs
    origins: Longs  # the solid's triangle that it is part of, or ~cap
    facets: Longs  # -1 for all but the caps of cuts
    is_whole: Bools  # whether it is the solid's triangle, uncut and with the corners in order


class Shards(NamedTuple):
    """A shard is the parts within one convex cell that touch. A leaf is one shard or a few."""

    cells: list[Piece]
    planes: Floats
    piece: Piece  # all the cells, joined
    faces: Faces
    facets: Facets
    of_point: Longs
    cell_of: Longs  # for each shard, as are the rest
    volumes: Floats  # overlapping bodies count twice here
    centers: Floats
    boxes: Floats
    is_compound: Bools  # whether it has parts that may overlap


def shards_of(solid: Solid, cells: list[Piece], planes: Floats) -> Shards:
    piece = joined(cells)
    cell_of_point = np.repeat(np.arange(len(cells)), [len(cell.points) for cell in cells])
    is_cap = piece.edges[:, FACE] < 0
    facets, cap_faces = _triangulate_caps(piece, np.flatnonzero(is_cap), cell_of_point, planes)
    source_faces = _fan_source_faces(piece.edges.compress(~is_cap, axis=0), cell_of_point)
    faces = appended(source_faces, cap_faces)

    parts = parts_of(piece, solid.thicknesses)
    cell_of_part = np.empty(len(parts.volumes), np.int64)
    cell_of_part[parts.labels] = cell_of_point
    if (solid.thicknesses == 0).any():  # a proxy cell is convex, and carries whatever lies with it
        of_part, firsts = distinct(cell_of_part)
        is_compound = np.zeros(len(firsts), bool)
    else:
        of_part, is_compound = _gather_parts(solid, piece, parts, cell_of_part, facets, faces)
    count = len(is_compound)
    volumes = sums_by(of_part, parts.volumes, count)
    boxes = _boxes_of(of_part, parts, count)
    centers = sums_by(of_part, parts.moments, count) / np.maximum(volumes, 1e-100)[:, None]
    cell_of = np.empty(count, np.int64)
    cell_of[of_part] = cell_of_part
    centers = np.clip(centers, boxes[:, 0], boxes[:, 1])
    of_point = of_part[parts.labels]
    return Shards(
        cells, planes, piece, faces, facets, of_point, cell_of, volumes, centers, boxes, is_compound
    )


def _boxes_of(labels: Longs, parts: Parts, count: int) -> Floats:
    return boxes_by(np.repeat(labels, 2), parts.boxes.reshape(-1, 3), count)


def _gather_parts(
    solid: Solid, piece: Piece, parts: Parts, cell_of_part: Longs, facets: Facets, faces: Faces
) -> tuple[Longs, Bools]:
    """Join the walls that one cap spans into closed meshes, and then the meshes that touch."""
    walls = parts.labels[facets.starts]
    first_walls = np.repeat(walls[facets.offsets[:-1]], np.diff(facets.offsets))
    meshes, count = components(len(parts.volumes), walls, first_walls)
    firsts = distinct(meshes)[1]
    shards, count = touching(
        piece.points,
        faces.triangles,
        meshes[parts.labels][faces.triangles[:, 0]],
        _boxes_of(meshes, parts, count),
        parts.bodies[firsts],
        cell_of_part[firsts],
        CONTACT_GAP * solid.frame.size,
    )
    return shards[meshes], sums_by(shards, parts.bodies[firsts] >= 0, count) > 1


def _fan_source_faces(edges: Longs, cell_of_point: Longs) -> Faces:
    """What a convex cell leaves of a triangle is convex, so a fan covers it."""
    starts, ends, origins = (edges[:, column].astype(np.int64) for column in (START, END, FACE))
    is_first = np.diff(cell_of_point[starts] << 32 | origins, prepend=-1) != 0
    firsts, polygons = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    is_whole = np.ones(len(firsts), bool)
    is_whole[polygons[edges[:, SEAM] >= 0]] = False
    hubs = starts[firsts][polygons]
    far = np.flatnonzero((starts != hubs) & (ends != hubs))
    triangles = np.column_stack([hubs[far], starts[far], ends[far]])
    return Faces(triangles, origins[far], np.full(len(far), -1), is_whole[polygons[far]])


def _triangulate_caps(
    piece: Piece, cap_edges: Longs, cell_of_point: Longs, planes: Floats
) -> tuple[Facets, Faces]:
    starts, ends, caps = piece.edges.take(cap_edges, axis=0).astype(np.int64).T[:3]
    caps = ~caps
    across, up = (axis.take(caps >> 1, axis=0) for axis in plane_axes(planes[:, :3]))
    tails, heads = piece.points.take(starts, axis=0), piece.points.take(ends, axis=0)
    segments = np.column_stack([dots(p, axis) for p in (tails, heads) for axis in (across, up)])
    # Seen from outside, the cap of a piece above its plane is mirrored.
    places = np.column_stack([segments[:, 0], segments[:, 1] * (1 - 2 * (caps & 1))])
    faces = distinct(cell_of_point[starts], caps, piece.bodies[starts])[0]
    corners, polygons = triangulate(places, starts, ends, faces)

    order, offsets = stable_order(polygons), offsets_of(polygons, int(polygons.max(initial=-1)) + 1)
    facets = Facets(caps[order[offsets[:-1]]], offsets, starts[order], ends[order], segments[order])
    first = corners[:, 0]
    return facets, Faces(starts[corners], ~caps[first], polygons[first], np.zeros(len(first), bool))
