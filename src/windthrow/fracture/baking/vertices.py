"""Kernels that turn the corners of faces into vertices, and recover the source's attributes."""

from typing import NamedTuple

import numpy as np

from windthrow.core.arrays import Floats, Ints, Longs
from windthrow.core.kernel import kernel
from windthrow.geometry.vectors import cross, dot, load, sub


class Source(NamedTuple):
    """The triangles that faces were cut from."""

    points: Floats
    triangles: Longs
    corners: Longs  # the mesh's vertices, for those triangles that the mesh has


class Layout(NamedTuple):
    triangles: Ints  # of vertices, counted from the start of their run
    points: Longs  # for each vertex
    tags: Longs  # for each vertex: the mesh's vertex that it is, or ~origin
    offsets: Longs  # where each run's vertices start


def lay_out(
    source: Source, points: Floats, triangles: Longs, origins: Longs, order: Longs, offsets: Longs
) -> Layout:
    """Vertices for the faces in `order`, whose runs start at `offsets`."""
    room = np.empty((2, 3 * len(order)), np.int64)
    layout = Layout(np.empty((len(order), 3), np.int32), room[0], room[1], np.zeros_like(offsets))
    latest = np.full((len(points), 2), -1, np.int32)
    _lay_out(source, points, triangles, origins, order, offsets, latest, layout)
    return layout._replace(points=room[0, : layout.offsets[-1]], tags=room[1, : layout.offsets[-1]])


@kernel
def _lay_out(
    source: Source,
    points: Floats,
    triangles: Longs,
    origins: Longs,
    order: Longs,
    offsets: Longs,
    latest: Ints,
    layout: Layout,
) -> None:
    """Reuse either of the last two vertices made at a point, if its tag is the same."""
    count = 0
    for run in range(len(offsets) - 1):
        first = count
        for slot in range(offsets[run], offsets[run + 1]):
            origin = origins[order[slot]]
            for corner in range(3):
                point = triangles[order[slot], corner]
                tag = ~origin
                if origin < len(source.corners):  # a face that was not cut has its corners in order
                    own = load(source.points, source.triangles[origin, corner])
                    if own == load(points, point):
                        tag = source.corners[origin, corner]
                vertex = latest[point, 0]
                if vertex >= first and layout.tags[vertex] != tag:
                    vertex = latest[point, 1]
                if vertex < first or layout.tags[vertex] != tag:
                    vertex, count = count, count + 1
                    layout.points[vertex], layout.tags[vertex] = point, tag
                    latest[point, 0], latest[point, 1] = vertex, latest[point, 0]
                layout.triangles[slot, corner] = vertex - first
        layout.offsets[run + 1] = count


@kernel
def weigh_corners(source: Source, places: Floats, tags: Longs, weights: Floats) -> None:
    """For each vertex made by a cut, the weights of its source's second and third corner."""
    for vertex in range(len(tags)):
        if tags[vertex] >= 0:
            continue
        origin = ~tags[vertex]
        a = load(source.points, source.triangles[origin, 0])
        ab = sub(load(source.points, source.triangles[origin, 1]), a)
        ac = sub(load(source.points, source.triangles[origin, 2]), a)
        normal, offset = cross(ab, ac), sub(load(places, vertex), a)
        whole = max(dot(normal, normal), 1e-300)
        second = min(max(dot(cross(offset, ac), normal) / whole, 0.0), 1.0)
        third = min(max(dot(cross(ab, offset), normal) / whole, 0.0), 1.0 - second)
        weights[vertex, 0], weights[vertex, 1] = second, third


@kernel
def blend(
    values: Floats, corners: Longs, tags: Longs, weights: Floats, is_direction: bool, out: Floats
) -> None:
    """A blended direction gets length 1 again, and keeps the first corner's handedness."""
    for vertex in range(len(tags)):
        if tags[vertex] >= 0:
            for column in range(values.shape[1]):
                out[vertex, column] = values[tags[vertex], column]
            continue
        origin = ~tags[vertex]
        for column in range(values.shape[1]):
            first = values[corners[origin, 0], column]
            change = (values[corners[origin, 1], column] - first) * weights[vertex, 0]
            change += (values[corners[origin, 2], column] - first) * weights[vertex, 1]
            out[vertex, column] = first if is_direction and column == 3 else first + change
        if is_direction:
            size = max(np.sqrt(dot(load(out, vertex), load(out, vertex))), 1e-300)
            for column in range(3):
                out[vertex, column] /= size
