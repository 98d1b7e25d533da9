"""Many meshes in one set of arrays."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from windthrow.core.arrays import Floats, Ints, Longs
from windthrow.geometry.material import Material
from windthrow.geometry.mesh import Mesh, trusted_mesh


class Stack(NamedTuple):
    columns: dict[str, Floats]  # positions, and any of normals, tangents, colors, uv0, uv1 ...
    triangles: Ints  # counted from the first vertex of their own mesh
    face_materials: Ints
    vertex_offsets: Longs
    triangle_offsets: Longs


def columns_of(mesh: Mesh) -> dict[str, Floats]:
    named = {name: getattr(mesh, name) for name in ("positions", "normals", "tangents", "colors")}
    present = {name: values for name, values in named.items() if values is not None}
    return present | {f"uv{index}": uv for index, uv in enumerate(mesh.uvs)}


def unstacked(stack: Stack, materials: tuple[Material, ...]) -> list[Mesh]:
    """The meshes, as read-only views of the stack."""
    arrays: list[NDArray[Any]] = [*stack.columns.values(), stack.triangles, stack.face_materials]
    for array in arrays:
        array.setflags(write=False)
    named = {name: values for name, values in stack.columns.items() if not name.startswith("uv")}
    uvs = [stack.columns[f"uv{index}"] for index in range(len(stack.columns) - len(named))]

    def mesh(vertices: slice, faces: slice) -> Mesh:
        return trusted_mesh(
            triangles=stack.triangles[faces],
            face_materials=stack.face_materials[faces],
            uvs=tuple([uv[vertices] for uv in uvs]),
            materials=materials,
            **{name: values[vertices] for name, values in named.items()},
        )

    empty = mesh(slice(0), slice(0))
    runs = (pairwise(o.tolist()) for o in (stack.vertex_offsets, stack.triangle_offsets))
    return [
        mesh(slice(*vertices), slice(*faces)) if faces[0] < faces[1] else empty
        for vertices, faces in zip(*runs, strict=True)
    ]


def stacked(meshes: Sequence[Mesh]) -> Stack:
    """One or more meshes that all have the same attributes."""
    each = [columns_of(mesh) for mesh in meshes]
    return Stack(
        {name: np.concatenate([columns[name] for columns in each]) for name in each[0]},
        np.concatenate([mesh.triangles for mesh in meshes]),
        np.concatenate([mesh.face_materials for mesh in meshes]),
        np.cumsum([0] + [len(mesh.positions) for mesh in meshes]),
        np.cumsum([0] + [len(mesh.triangles) for mesh in meshes]),
    )


def flattened(stack: Stack) -> Stack:
    """All of a stack as its one mesh."""
    shifts = np.repeat(stack.vertex_offsets[:-1], np.diff(stack.triangle_offsets))
    return stack._replace(
        triangles=(stack.triangles + shifts[:, None]).astype(np.int32),
        vertex_offsets=stack.vertex_offsets[[0, -1]],
        triangle_offsets=stack.triangle_offsets[[0, -1]],
    )
