"""Rigid pieces in one draw for each material. A transform texture holds their poses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from panda3d.core import Geom, NodePath

from windthrow.adapters.panda3d.geoms import SURFACE, Part, make_geom, mesh_parts, set_bounds
from windthrow.adapters.panda3d.programs import Hooks, glsl
from windthrow.adapters.panda3d.scene import Scene
from windthrow.adapters.panda3d.textures import Table
from windthrow.core.arrays import Floats
from windthrow.core.errors import WindthrowError
from windthrow.geometry.material import Material
from windthrow.geometry.mesh import Mesh

_COLUMNS = (*SURFACE, ("wt_slot", 1))


@dataclass(frozen=True)
class Piece:
    """Triangles about a centre, ready to be joined with those of other pieces."""

    parts: tuple[Part, ...]
    radius: float

    @staticmethod
    def of(meshes: Sequence[Mesh], center: Floats, scale: float = 1.0) -> "Piece":
        parts = tuple(part for mesh in meshes for part in mesh_parts(mesh, center, scale))
        reaches = [np.square(part.vertices[:, :3]).sum(axis=1).max() for part in parts]
        return Piece(parts, float(np.sqrt(max(reaches, default=0.0))))


@dataclass(frozen=True)
class Batch:
    """Pieces joined for drawing. Any number of nodes can share one, each with its own poses."""

    geoms: tuple[tuple[Material, Geom], ...]
    radii: Floats

    @staticmethod
    def of(pieces: Sequence[Piece]) -> "Batch":
        groups: dict[int, list[tuple[int, Part]]] = {}
        for slot, piece in enumerate(pieces):
            for part in piece.parts:
                groups.setdefault(id(part.material), []).append((slot, part))
        geoms = tuple((group[0][1].material, _joined(group)) for group in groups.values())
        return Batch(geoms, np.array([piece.radius for piece in pieces]))


class PiecesNode:
    def __init__(
        self, scene: Scene, parent: NodePath | None = None, defines: tuple[str, ...] = ()
    ) -> None:
        self.node: NodePath = (scene.root if parent is None else parent).attach_new_node("pieces")
        self._scene = scene
        self._hooks = Hooks(glsl("pieces.glsl"), defines=defines)
        self._poses = Table()
        self._radii = np.zeros((0, 1))
        self.node.set_shader_input("wt_poses", self._poses.texture)

    def show(self, batch: Batch) -> None:
        """Draw other pieces; `move` must follow."""
        self.node.node().remove_all_children()
        for material, geom in batch.geoms:
            self._scene._surface(geom, material, self._hooks).reparent_to(self.node)
        self._radii = batch.radii[:, None]

    def move(self, poses: Floats, scale: float = 1.0) -> None:
        """A row for each piece: the place of its centre, then its xyzw rotation."""
        if not len(poses):
            return
        places = poses[:, :3]
        rows = np.zeros((len(poses), 8), np.float32)
        rows[:, :3], rows[:, 3], rows[:, 4:] = places, scale, poses[:, 3:]
        self._poses.write(rows)
        radii = scale * self._radii
        bounds = np.array([(places - radii).min(axis=0), (places + radii).max(axis=0)])
        for child in self.node.children:
            set_bounds(child, bounds)


def at_rest(centers: Floats) -> Floats:
    """The poses of pieces that lie unturned at `centers`."""
    poses = np.zeros((len(centers), 7))
    poses[:, :3], poses[:, 6] = centers, 1.0
    return poses


def checked_poses(poses: ArrayLike, count: int) -> Floats:
    rows = np.asarray(poses)
    if rows.dtype.kind not in "fiu" or rows.shape != (count, 7) or not np.isfinite(rows).all():
        raise WindthrowError(f"poses must be finite numbers with shape ({count}, 7)")
    return rows.astype(np.float64, copy=False)


def _joined(group: list[tuple[int, Part]]) -> Geom:
    counts = np.array([len(part.vertices) for _, part in group])
    vertices: NDArray[np.float32] = np.empty((counts.sum(), 15), np.float32)
    np.concatenate([part.vertices for _, part in group], out=vertices[:, :14])
    vertices[:, 14] = np.repeat([slot for slot, _ in group], counts)
    triangles = np.concatenate([part.triangles for _, part in group])
    firsts = (np.cumsum(counts) - counts).astype(np.int32)
    triangles += np.repeat(firsts, [len(part.triangles) for _, part in group])[:, None]
    return make_geom(vertices, triangles, _COLUMNS)
