"""Draws one tree, which grows in the vertex shader."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike
from panda3d.core import LQuaternionf, NodePath

from windthrow.adapters.panda3d import uniforms
from windthrow.adapters.panda3d.geoms import set_bounds
from windthrow.adapters.panda3d.pieces import checked_poses
from windthrow.adapters.panda3d.scene import Scene
from windthrow.adapters.panda3d.tree_geoms import TreePart, tree_parts, tree_traits
from windthrow.core import checks
from windthrow.core.arrays import Floats
from windthrow.core.errors import WindthrowError

if TYPE_CHECKING:
    from windthrow.trees import GrownTree, Timeline

_UPLOADED: WeakKeyDictionary[Timeline, tuple[tuple[TreePart, ...], Floats]] = WeakKeyDictionary()


class TreeView:
    """A tree, a stump or a fallen part. Views of one tree share its triangles, whatever their ages.

    `source` is a `Tree`, drawn mature, a grown tree, or a tree of the Rapier adapter, whose age,
    cuts and pose the view then follows.
    """

    _tree: GrownTree
    _age: float

    def __init__(
        self, scene: Scene, source: Any, *, lod: int = 0, parent: NodePath | None = None
    ) -> None:
        self._scene, self._source = scene, source
        self._lod = checks.whole_number("lod", lod, 0, 2)
        self.node = NodePath("tree")
        self._traits = uniforms.vectors(self.node, "wt_traits", 3)
        self._stature = uniforms.vectors(self.node, "wt_stature")[0]
        self._identity: tuple[object, ...] = ()
        if hasattr(source, "pose"):
            self._was_moving = True
            self.tree = source.tree
            self._follow()
            scene._followers[self] = None
        else:
            self.tree = source.at(math.inf) if hasattr(source, "mature_age") else source
        self.node.reparent_to(scene.root if parent is None else parent)

    @property
    def tree(self) -> GrownTree:
        """What is drawn. Set it to another part or tree, as after a cut."""
        if self._age != self._tree.age:
            self._tree = self._tree.at(self._age)
        return self._tree

    @tree.setter
    def tree(self, tree: GrownTree) -> None:
        if not hasattr(tree, "is_fallen"):
            raise WindthrowError(f"a TreeView draws a Tree or a grown tree, not {tree!r}")
        if self._identity != (tree.tree, tree.cuts):
            self._identity = tree.tree, tree.cuts
            self._rebuild(tree)
        self._tree = tree
        self._set_age(tree.age)

    @property
    def age(self) -> float:
        """In years. Setting it changes one number for the shader; fallen wood keeps its age.

        A tree of the Rapier adapter grows along, and gets new colliders if its shape has changed.
        """
        return self._age

    @age.setter
    def age(self, age: float) -> None:
        if self._tree.is_fallen:
            return
        if self in self._scene._followers:
            self._source.grow(self._source.tree.at(age))
            self.tree = self._source.tree
        else:
            self._set_age(age)

    def place(self, position: ArrayLike, rotation: ArrayLike = (0.0, 0.0, 0.0, 1.0)) -> None:
        """Put the tree's base at `position`, turned by an xyzw quaternion."""
        pose = checked_poses([[*np.ravel(position), *np.ravel(rotation)]], 1)[0]
        x, y, z, w = pose[3:]
        self.node.set_pos_quat(tuple(pose[:3]), LQuaternionf(w, x, y, z))

    def close(self) -> None:
        self._scene._followers.pop(self, None)
        self.node.node().remove_all_children()
        self.node.detach_node()

    def _set_age(self, age: float) -> None:
        clock = self._tree.tree.clock(age)
        self._age = float(age)
        self._stature[:2] = clock, max(clock * self._height, 0.2)

    def _follow(self) -> None:
        source = self._source
        if source.tree is not self._tree:
            self.tree = source.tree
        if source.moving or self._was_moving:
            self._was_moving, pose = source.moving, source.pose
            self.place(pose[:3], pose[3:])

    def _rebuild(self, tree: GrownTree) -> None:
        growth = tree.growth(self._lod)
        if growth not in _UPLOADED:
            _UPLOADED[growth] = tree_parts(growth), _swept_bounds(growth)
        parts, bounds = _UPLOADED[growth]
        self.node.node().remove_all_children()
        for part in parts:
            surface = self._scene._surface(part.geom, part.material, part.hooks("GROWS"))
            set_bounds(surface, bounds)
            surface.reparent_to(self.node)
        self._traits[:] = tree_traits(growth, is_fallen=tree.is_fallen)
        self._height = growth.height


def _swept_bounds(growth: Timeline) -> Floats:
    """A box that holds the tree at any age and in any wind."""
    corners = np.vstack([growth.wood.mesh.bounds, growth.leaves.mesh.bounds])
    margin = 0.2 * growth.height + 0.5
    return np.array([corners.min(axis=0) - margin, corners.max(axis=0) + margin])
