"""Draws a breakable's current frontier."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike
from panda3d.core import NodePath

from windthrow.adapters.panda3d.materials import material_maps
from windthrow.adapters.panda3d.pieces import Batch, Piece, PiecesNode, at_rest, checked_poses
from windthrow.adapters.panda3d.scene import Scene
from windthrow.core import checks
from windthrow.core.arrays import Ints
from windthrow.core.errors import WindthrowError

if TYPE_CHECKING:
    from windthrow.fracture import Bake, Fragment


@dataclass
class _Prepared:
    """What all the views of one bake share."""

    pieces: dict[int, Piece] = field(default_factory=dict)
    intact: Batch | None = None


_PREPARED: WeakKeyDictionary[Bake, _Prepared] = WeakKeyDictionary()


class BreakableView:
    """All the pieces of one object, in one draw for each material.

    The view follows its source from frame to frame: a `Structure` of the Rapier adapter with its
    poses and plugs, or a `Breakable`, whose frontier is drawn at rest. A `Bake` is drawn intact
    until `show` says otherwise.
    """

    def __init__(self, scene: Scene, source: Any, *, parent: NodePath | None = None) -> None:
        bake = getattr(source, "bake", source)
        if not hasattr(bake, "hierarchy"):
            kind = type(source).__name__
            raise WindthrowError(f"source must be a Structure, a Breakable or a Bake, not {kind}")
        self._scene, self._source, self._bake = scene, source, bake
        self._pieces = PiecesNode(scene, parent)
        self.node: NodePath = self._pieces.node
        self._fragments: Ints | None = None
        self._plugs: list[tuple[Fragment, Piece]] = []
        self._seen: object = None
        self._was_moving = False
        if source is bake:
            self.show(bake.hierarchy.roots)
        else:
            self._follow()
            scene._followers[self] = None

    @staticmethod
    def prepare(bake: Bake) -> None:
        """Build every fragment's triangles now, on any thread, so that no break waits for them."""
        for material in bake.materials:
            material_maps(material)
        for index in range(len(bake.hierarchy)):
            _piece(bake, index)

    def show(
        self, fragments: ArrayLike, poses: ArrayLike | None = None, *, scale: float = 1.0
    ) -> None:
        """Stop following the source, and draw these nodes of the hierarchy.

        A row of `poses` is where a fragment's centre is, then its xyzw rotation. The triangles are
        joined anew only when `fragments` differ from the last ones.
        """
        ids = checked_fragments(self._bake, fragments)
        scale = checks.positive("scale", scale)
        resting = at_rest(scale * self._bake.centers[ids])
        placed = resting if poses is None else checked_poses(poses, len(ids))
        self._scene._followers.pop(self, None)
        if self._plugs or self._fragments is None or not np.array_equal(ids, self._fragments):
            self._rebuild(self._bake, ids, ())
        self._pieces.move(placed, scale)

    def close(self) -> None:
        self._scene._followers.pop(self, None)
        self.node.node().remove_all_children()
        self.node.detach_node()

    def _follow(self) -> None:
        source = self._source
        if not hasattr(source, "revision"):
            frontier = np.asarray(source.frontier, np.int32)
            if source.bake is not self._bake or self._seen != frontier.tobytes():
                self._seen = frontier.tobytes()
                self._rebuild(source.bake, frontier, ())
                self._pieces.move(at_rest(source.bake.centers[frontier]))
            return
        changed = self._seen != source.revision
        if changed:
            self._seen = source.revision
            self._rebuild(source.bake, source.fragments, source.plugs)
        if changed or source.moving or self._was_moving:
            self._was_moving = source.moving
            poses = np.vstack([source.poses, source.plug_poses]) if self._plugs else source.poses
            self._pieces.move(poses, source.scale)

    def _rebuild(self, bake: Bake, fragments: Ints, plugs: Sequence[Fragment]) -> None:
        shared = _PREPARED.setdefault(bake, _Prepared())
        if bake is not self._bake:  # bored: what kept its volume kept its triangles
            kept = bake.volumes == self._bake.volumes
            known = list(_PREPARED.setdefault(self._bake, _Prepared()).pieces.items())
            shared.pieces.update((index, piece) for index, piece in known if kept[index])
        old = {id(plug): piece for plug, piece in self._plugs}
        self._plugs = [(plug, old.get(id(plug)) or fragment_piece(plug)) for plug in plugs]
        self._bake, self._fragments = bake, np.array(fragments)
        intact = not plugs and np.array_equal(fragments, bake.hierarchy.roots)
        batch = shared.intact if intact else None
        if batch is None:
            pieces = [_piece(bake, index) for index in fragments.tolist()]
            batch = Batch.of(pieces + [piece for _, piece in self._plugs])
        if intact:
            shared.intact = batch
        self._pieces.show(batch)


def fragment_piece(fragment: Fragment, scale: float = 1.0) -> Piece:
    meshes = fragment.skin, fragment.cap, fragment.sheet
    return Piece.of(meshes, np.asarray(fragment.center), scale)


def checked_fragments(bake: Bake, fragments: ArrayLike) -> Ints:
    ids = np.asarray(fragments)
    count = len(bake.hierarchy)
    whole = ids.ndim == 1 and (ids.dtype.kind in "iu" or not ids.size)
    if not whole or (ids < 0).any() or (ids >= count).any():
        raise WindthrowError(f"fragments must be a sequence of ids from 0 to {count - 1:,}")
    return ids.astype(np.int32)


def _piece(bake: Bake, index: int) -> Piece:
    pieces = _PREPARED.setdefault(bake, _Prepared()).pieces
    if index not in pieces:
        pieces[index] = fragment_piece(bake.fragment(index))
    return pieces[index]
