"""Arrays into Panda3D's vertex buffers, with no loop over vertices."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from panda3d.core import (
    BoundingBox,
    CullBinManager,
    Geom,
    GeomNode,
    GeomTriangles,
    GeomVertexArrayFormat,
    GeomVertexData,
    GeomVertexFormat,
    LPoint3f,
    NodePath,
    OmniBoundingVolume,
)

from windthrow.adapters.panda3d.materials import PLAIN, material_uvs
from windthrow.core.arrays import Floats, Ints
from windthrow.geometry.material import Material
from windthrow.geometry.mesh import Mesh

Columns = tuple[tuple[str, int], ...]  # the name and width of each float attribute
SURFACE: Columns = (("vertex", 3), ("normal", 3), ("color", 4), ("wt_uv", 4))
_CONTENTS = {"vertex": Geom.C_point, "normal": Geom.C_normal, "color": Geom.C_color}


@dataclass(frozen=True)
class Part:
    """The triangles of a mesh that share a material, ready to upload."""

    material: Material
    vertices: NDArray[np.float32]  # rows laid out as SURFACE
    triangles: Ints
    sources: NDArray[np.intp]  # for each row, its vertex in the mesh
    faces: NDArray[np.intp]  # for each triangle, its index in the mesh


def mesh_parts(mesh: Mesh, origin: ArrayLike = 0.0, scale: float = 1.0) -> Iterator[Part]:
    """Positions become `(position - origin) * scale` before they lose their precision."""
    for index in np.unique(mesh.face_materials):
        material = mesh.materials[index] if index >= 0 else PLAIN
        faces = np.flatnonzero(mesh.face_materials == index)
        sources, triangles = compacted(np.arange(len(mesh.positions)), mesh.triangles[faces])
        normals = np.zeros_like(mesh.positions) if mesh.normals is None else mesh.normals
        lacking = np.einsum("ij,ij->i", normals, normals) == 0
        if flat := lacking[sources].any():
            sources = sources[triangles.ravel()]
            triangles = np.arange(len(sources), dtype=np.int32).reshape(-1, 3)
        positions = (mesh.positions.take(sources, axis=0) - np.asarray(origin)) * scale
        vertices = np.empty((len(sources), 14), np.float32)
        vertices[:, :3], vertices[:, 3:6] = positions, normals.take(sources, axis=0)
        if flat:
            rows = np.flatnonzero(lacking[sources])
            vertices[rows, 3:6] = _face_normals(positions)[rows // 3]
        vertices[:, 6:10] = 1.0 if mesh.colors is None else mesh.colors.take(sources, axis=0)
        vertices[:, 10:] = material_uvs(material, [uv.take(sources, axis=0) for uv in mesh.uvs])
        yield Part(material, vertices, triangles, sources, faces)


def compacted(vertices: NDArray[Any], triangles: Ints) -> tuple[NDArray[Any], Ints]:
    """Without the vertices that no triangle uses."""
    used = np.zeros(len(vertices), bool)
    used[triangles] = True
    return vertices[used], np.cumsum(used, dtype=np.int32)[triangles] - 1


def make_geom(vertices: NDArray[Any], triangles: NDArray[Any], columns: Columns = SURFACE) -> Geom:
    data = GeomVertexData("mesh", _format(columns), Geom.UH_static)
    data.modify_array_handle(0).copy_data_from(np.ascontiguousarray(vertices, np.float32).ravel())
    primitive = GeomTriangles(Geom.UH_static)
    primitive.set_index_type(Geom.NT_uint32)
    indices = np.ascontiguousarray(triangles, np.uint32).ravel()
    primitive.modify_vertices().modify_handle().copy_data_from(indices)
    geom = Geom(data)
    geom.add_primitive(primitive)
    if len(vertices):
        geom.set_bounds(box(bounds_of(vertices[:, :3])))
    return geom


def geom_node(name: str, geom: Geom) -> NodePath:
    node = GeomNode(name)
    node.add_geom(geom)
    return NodePath(node)


def bounds_of(points: NDArray[Any]) -> Floats:
    axes = np.ascontiguousarray(points.T)  # numpy reduces long rows much faster than long columns
    return np.array([axes.min(axis=1), axes.max(axis=1)], float)


def box(bounds: Floats) -> BoundingBox:
    return BoundingBox(LPoint3f(*bounds[0]), LPoint3f(*bounds[1]))


def set_bounds(node: NodePath, bounds: Floats) -> None:
    """Cull `node` and all below it by `bounds` alone, as a shader may move their vertices."""
    node.node().set_bounds(box(bounds))
    node.node().final = True


def draw_late(node: NodePath, order: int) -> None:
    """Draw a backdrop after the solid things, so that what they hide of it is never shaded.

    Nodes of one `order` are drawn as they come in the scene graph.
    """
    bins = CullBinManager.get_global_ptr()
    if bins.find_bin("backdrop") < 0:
        bins.add_bin("backdrop", CullBinManager.BT_fixed, 25)  # between opaque and transparent
    node.set_bin("backdrop", order)


def never_cull(node: NodePath) -> None:
    node.node().set_bounds(OmniBoundingVolume())
    node.node().final = True


def _face_normals(corners: Floats) -> Floats:
    normals = np.cross(corners[1::3] - corners[::3], corners[2::3] - corners[::3])
    unit: Floats = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)
    return unit


@cache
def _format(columns: Columns) -> GeomVertexFormat:
    layout = GeomVertexArrayFormat()
    for name, width in columns:
        layout.add_column(name, width, Geom.NT_float32, _CONTENTS.get(name, Geom.C_other))
    return GeomVertexFormat.register_format(layout)
