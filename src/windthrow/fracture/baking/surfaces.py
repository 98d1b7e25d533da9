"""The meshes of the leaves. Attributes come back from the source by barycentric weights."""

from typing import Any, NamedTuple

import numpy as np

from windthrow.core.arrays import Floats, Longs
from windthrow.fracture.baking.shards import Faces
from windthrow.fracture.baking.solid import Solid
from windthrow.geometry.labels import distinct
from windthrow.geometry.rows import (
    area_vectors,
    crosses,
    dots,
    lengths,
    offsets_of,
    plane_axes,
    rows_of,
    stable_order,
    units,
)
from windthrow.geometry.stack import Stack


class _Layout(NamedTuple):
    triangles: Longs  # of vertices, counted from the start of each run
    points: Longs  # for each vertex
    faces: Longs  # for each vertex, a triangle that uses it
    tags: Longs  # for each vertex
    vertex_offsets: Longs
    triangle_offsets: Longs


def sorted_faces(faces: Faces, chosen: Longs, runs: Longs) -> tuple[Faces, Longs]:
    """The `chosen` faces in the order of their runs, and those runs."""
    chosen = chosen[stable_order(runs[chosen])]
    return rows_of(faces, chosen), runs[chosen]


def source_stack(solid: Solid, points: Floats, faces: Faces, runs: Longs, count: int) -> Stack:
    """A mesh for each of `count` runs of faces that come from the source."""
    mesh, origins = solid.mesh, faces.origins
    tags = np.where(faces.is_whole[:, None], solid.corners.take(origins, axis=0), ~origins[:, None])
    layout = _lay_out(faces.triangles, tags, runs, count)
    places = points.take(layout.points, axis=0)
    cut = np.flatnonzero(layout.tags < 0)
    origins = ~layout.tags[cut]
    corners = solid.corners.take(origins, axis=0)
    to_b, to_c = _barycentric(solid.points, solid.triangles.take(origins, axis=0), places[cut])
    nearest = layout.tags.copy()
    nearest[cut] = corners[:, 0]

    def spread(values: Floats, is_direction: bool = False) -> Floats:
        result = values.take(nearest, axis=0)
        a, b, c = (values.take(corners[:, corner], axis=0) for corner in range(3))
        blend = a + (b - a) * to_b + (c - a) * to_c
        if is_direction:
            blend[:, :3] /= np.maximum(lengths(blend), 1e-300)[:, None]
            blend[:, 3:] = a[:, 3:]
        result[cut] = blend
        return result

    columns: dict[str, Any] = {"positions": solid.frame.outward(places)}
    for name in ("normals", "tangents", "colors"):
        if (values := getattr(mesh, name)) is not None:
            columns[name] = spread(values, is_direction=name != "colors")
    columns |= {f"uv{index}": spread(uv) for index, uv in enumerate(mesh.uvs)}
    return _stack(layout, columns, mesh.face_materials[solid.sources[faces.origins]])


def cap_stack(
    solid: Solid,
    points: Floats,
    planes: Floats,
    faces: Faces,
    runs: Longs,
    count: int,
    materials: Longs,
    uv_size: float,
) -> Stack:
    """A mesh for each run of caps. UVs lie flat on each plane, one unit to `uv_size` metres."""
    layout = _lay_out(faces.triangles, faces.origins[:, None], runs, count)
    places, is_cut = points.take(layout.points, axis=0), layout.tags < 0
    caps = ~layout.tags[is_cut]
    normals, facing = np.empty_like(places), np.ones((len(places), 1))
    normals[is_cut], facing[is_cut, 0] = planes[caps >> 1, :3], 1 - 2 * (caps & 1)
    normals[~is_cut] = units(area_vectors(solid.points, solid.triangles[layout.tags[~is_cut]]))
    across, up = plane_axes(normals)  # both sides of a cut show the same grain
    uvs = np.column_stack([dots(places, across), -dots(places, up)]) * (solid.frame.unit / uv_size)
    columns = {
        "positions": solid.frame.outward(places),
        "normals": normals * facing,
        "tangents": np.column_stack([across, facing]),
        "uv0": uvs,
    }
    return _stack(layout, columns, materials)


def _lay_out(triangles: Longs, tags: Longs, runs: Longs, count: int) -> _Layout:
    """One vertex for each point and tag within a run. `runs` must be sorted."""
    keys = (triangles << 32) + tags
    vertices, firsts = distinct(keys.ravel(), runs.repeat(3))
    faces, points = firsts // 3, triangles.ravel()[firsts]
    vertex_offsets = offsets_of(runs[faces], count)
    local = vertices.reshape(-1, 3) - vertex_offsets[runs, None]
    tags = keys.ravel()[firsts] - (points << 32)
    return _Layout(local, points, faces, tags, vertex_offsets, offsets_of(runs, count))


def _stack(layout: _Layout, columns: dict[str, Floats], materials: Any) -> Stack:
    triangles, materials = layout.triangles.astype(np.int32), materials.astype(np.int32)
    return Stack(columns, triangles, materials, layout.vertex_offsets, layout.triangle_offsets)


def _barycentric(points: Floats, triangles: Longs, places: Floats) -> tuple[Floats, Floats]:
    """The weights of each triangle's second and third corner, as columns."""
    a, b, c = (points.take(triangles[:, corner], axis=0) for corner in range(3))
    ab, ac, offsets = b - a, c - a, places - a
    normals = crosses(ab, ac)
    normals /= np.maximum(dots(normals, normals), 1e-300)[:, None]
    to_b, to_c = dots(crosses(offsets, ac), normals), dots(crosses(ab, offsets), normals)
    to_b = np.clip(to_b, 0, 1)
    return to_b[:, None], np.clip(to_c, 0, 1 - to_b)[:, None]
