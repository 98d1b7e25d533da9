"""Rigid bodies in a GLB, by the extensions OMI_physics_body and OMI_physics_shape.

The layout is the one that Godot imports whole. It makes one object of a node, so a body, its mesh
and each collider have a node each, and it reads a capsule's height otherwise than the extension
means it, so every shape is a convex hull.
"""

from collections.abc import Sequence

import numpy as np

from windthrow.core.arrays import Floats
from windthrow.core.errors import unknown_name
from windthrow.core.maths import sin_cos
from windthrow.formats.gltf.builder import GlbBuilder
from windthrow.formats.gltf.document import Json
from windthrow.geometry.capsule import Capsule
from windthrow.geometry.hull import hull_triangles
from windthrow.geometry.mesh import Mesh, trusted_mesh
from windthrow.geometry.vectors import cross, perpendicular, sub, unit

_AROUND = [sin_cos(step * np.pi / 6) for step in range(12)]
_DOME = np.array(  # half a unit ball that bulges along z: two rings and the pole
    [(x * wide, y * wide, z) for z, wide in (sin_cos(0.0), sin_cos(np.pi / 4)) for x, y in _AROUND]
    + [(0.0, 0.0, 1.0)]
)


def is_wanted(physics: object) -> bool:
    """Whether a writer's `physics` argument asks for these extensions, or is None."""
    if physics is not None and str(physics).lower() != "omi":
        raise unknown_name("kind of physics", physics, ["omi"])
    return physics is not None


def make_body(glb: GlbBuilder, node: int, motion: Json, hulls: Sequence[int]) -> None:
    """Make a body of `node`, which has no mesh, with a collider for each mesh in `hulls`."""
    body = glb.json["nodes"][node]
    body["extensions"] = {"OMI_physics_body": {"motion": motion}}
    extensions = glb.json.setdefault("extensions", {})
    shapes = extensions.setdefault("OMI_physics_shape", {"shapes": []})["shapes"]
    for mesh in hulls:
        collider = {"OMI_physics_body": {"collider": {"shape": len(shapes)}}}
        glb.node(glb.json["meshes"][mesh]["name"], parent=node, extensions=collider)
        shapes.append({"type": "convex", "convex": {"mesh": mesh}})


def hull_mesh(points: Floats) -> Mesh:
    """The convex hull of `points`, with no material."""
    triangles = hull_triangles(points).astype(np.int32)
    return trusted_mesh(points, triangles, np.full(len(triangles), -1, np.int32))


def capsule_mesh(capsule: Capsule) -> Mesh:
    """A hull of 50 points on the capsule's surface."""
    along = unit(sub(capsule.b, capsule.a))
    across = perpendicular(along)
    x, y, z = _DOME.T[:, :, None] * capsule.radius
    girth = x * across + y * cross(along, across)
    return hull_mesh(np.concatenate([girth - z * along + capsule.a, girth + z * along + capsule.b]))
