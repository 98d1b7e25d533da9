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


def mesh_parts(mesh: Mesh, origin: ArrayLike = 0.0, scale: float = 1.0) -> Iterator[Part]:
    """Positions become `(position - origin) * scale` before they lose their precision."""
    for index in np.unique(mesh.face_materials):
        material = mesh.materials[index] if index >= 0 else PLAIN
        triangles = mesh.triangles[mesh.face_materials == index]
        used = np.zeros(len(mesh.positions), bool)
        used[triangles] = True
        sources = np.flatnonzero(used)
        flat = mesh.normals is None or not mesh.normals[sources].any(axis=1).all()
        if flat:
            sources = triangles.ravel().astype(np.intp)
            triangles = np.arange(len(sources), dtype=np.int32).reshape(-1, 3)
        else:
            triangles = np.cumsum(used, dtype=np.int32)[triangles] - 1
        vertices = np.empty((len(sources), 14), np.float32)
        vertices[:, :3] = positions = (mesh.positions[sources] - np.asarray(origin)) * scale
        vertices[:, 3:6] = normals = 0.0 if mesh.normals is None else mesh.normals[sources]
        if flat:
            given = np.any(np.broadcast_to(normals, positions.shape), axis=1, keepdims=True)
            vertices[:, 3:6] = np.where(given, normals, _face_normals(positions).repeat(3, axis=0))
        vertices[:, 6:10] = 1.0 if mesh.colors is None else mesh.colors[sources]
        vertices[:, 10:] = material_uvs(material, [uv[sources] for uv in mesh.uvs])
        yield Part(material, vertices, triangles, sources)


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
        points = np.ascontiguousarray(vertices[:, :3].T)
        geom.set_bounds(box(np.array([points.min(axis=1), points.max(axis=1)])))
    return geom


def geom_node(name: str, geom: Geom) -> NodePath:
    node = GeomNode(name)
    node.add_geom(geom)
    return NodePath(node)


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
