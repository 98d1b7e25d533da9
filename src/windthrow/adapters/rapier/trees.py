"""A tree or a cut part of one in the world: fixed capsules while rooted, else a moving body."""

import math

import numpy as np
import rapier3d
from numpy.typing import ArrayLike

from windthrow.adapters.rapier.bodies import MASSLESS, Bodies, Body, Mode, Velocity, mass_properties
from windthrow.adapters.rapier.frames import ZERO, Frame, rotate, world_vector
from windthrow.core.arrays import Floats, Vec3
from windthrow.core.errors import WindthrowError
from windthrow.geometry.vectors import add_scaled, cross, dot, length, scale, sub, unit
from windthrow.trees import Felled, GrownTree, Shape, Strike

_UP = (0.0, 1.0, 0.0)
_ROLLING_DRAG = 1.5  # angular damping of fallen wood, for the twigs and bark that capsules lack
_WEDGE_SPEED = 0.25  # rad/s at which a tree is driven until its own weight takes over
_WEDGE_ANGLE = 0.15  # rad past balance, to which it is driven
_TEARING_ANGLE = 1.0  # rad of lean at which the hinge tears
_TEARING_TIME = 6.0  # s after which it tears anyway, as when the tree is hung up


class TreeBody:
    """Made by `Physics.add_tree` and `Physics.fell`."""

    moving: bool  # whether the last step moved it
    changed: bool  # whether it has moved since this was last set to False

    def __init__(self, bodies: Bodies, tree: GrownTree, limb_radius: float) -> None:
        self.moving = self.changed = False
        self._table, self._tree, self._limb_radius = bodies, _as_grown(tree), limb_radius
        self._body: Body | None = None
        self._last_frame = Frame(ZERO, (0.0, 0.0, 0.0, 1.0))

    @property
    def tree(self) -> GrownTree:
        return self._tree

    @property
    def pose(self) -> Floats:
        """Where the tree's own origin is, then its xyzw rotation."""
        frame = self._frame().about(ZERO)
        return np.array(frame.position + frame.rotation)

    @property
    def body(self) -> rapier3d.RigidBodyHandle | None:
        """Its body for now, or None once it is out of the world."""
        return self._body.handle if self._body else None

    def nearest(self, point: ArrayLike) -> Strike:
        """The wood nearest to a point of the world, for `GrownTree.cut`."""
        return self._tree.nearest(self._frame().to_model(world_vector("point", point)))

    def grow(self, tree: GrownTree) -> bool:
        """Become `tree`, another age of it. True if that took new colliders."""
        if self._body is None or self._tree.is_fallen or _as_grown(tree).is_fallen:
            raise WindthrowError("only a rooted tree that is in the world can grow")
        shape, before = tree.shape(self._limb_radius), self._tree.shape(self._limb_radius)
        self._tree = tree
        if (shape.trunk, shape.limbs) == (before.trunk, before.limbs):
            return False
        self._table.detach(self._body, [0])
        self._table.attach(self._body, 0, _capsules(shape, ZERO), ZERO)
        return True

    def _enter(self, frame: Frame, mode: Mode, velocity: Velocity = (ZERO, ZERO)) -> None:
        """`velocity` is that of the frame's origin. A rooted tree is held, whatever the `mode`."""
        tree, shape = self._tree, self._tree.shape(self._limb_radius)
        mass, origin = MASSLESS, ZERO
        if tree.is_fallen:
            origin = tuple(tree.center.tolist())
            mass = mass_properties([tree.mass], tree.inertia[None])[0]
        own = frame.about(origin)
        linear = add_scaled(velocity[0], cross(velocity[1], sub(own.position, frame.position)), 1.0)
        radius = max(math.dist(origin, shape.min), math.dist(origin, shape.max))
        mode = mode if tree.is_fallen else Mode.HELD
        self._body = self._table.add(self, tree, own, mode, radius, mass, (linear, velocity[1]))
        self._body.rigid.angular_damping = _ROLLING_DRAG
        self._table.attach(self._body, 0, _capsules(shape, origin), ZERO)

    def _leave(self) -> None:
        if self._body:
            self._last_frame = self._frame()
            self._table.remove(self._body)
        self._body, self.moving = None, False

    def _frame(self) -> Frame:
        return self._table.frame(self._body) if self._body else self._last_frame


class Hinge:
    """The uncut fibres at the edge of a stump, which steer a tree until they tear."""

    def __init__(self, bodies: Bodies, stump: Body, fallen: Body, cut: Felled, way: Vec3) -> None:
        """`way` is level and of unit length, in the tree's frame."""
        self._bodies, self._fallen, self._age = bodies, fallen, 0.0
        pivot, axis = add_scaled(cut.point, way, cut.radius), cross(_UP, way)
        joint = rapier3d.RevoluteJointBuilder(axis).contacts_enabled(False)
        joint = joint.local_anchor1(sub(pivot, stump.origin))
        joint = joint.local_anchor2(sub(pivot, fallen.origin))
        self._joint = bodies.world.impulse_joints.insert(stump.handle, fallen.handle, joint.build())
        self._arm = sub(fallen.origin, pivot)
        self._balance = max(0.0, math.atan2(-dot(self._arm, way), self._arm[1]))
        self._upright = bodies.frame(fallen).rotation
        self._axis = rotate(self._upright, axis)
        fallen.rigid.angular_damping = 0.0
        self.holds(0.0)

    def holds(self, dt: float) -> bool:
        """Drive the tree on for one more step, or tear and return False."""
        bodies, fallen = self._bodies, self._fallen
        if fallen.slot < 0:
            return False
        self._age += dt
        rotation = bodies.frame(fallen).rotation
        lean = 2.0 * math.acos(min(1.0, abs(float(np.dot(rotation, self._upright)))))
        joints = bodies.world.impulse_joints
        if lean > _TEARING_ANGLE or self._age > _TEARING_TIME or self._joint not in joints:
            joints.remove(self._joint, True)
            fallen.rigid.angular_damping = _ROLLING_DRAG
            return False
        speed = dot(fallen.rigid.angvel.to_tuple(), self._axis)
        if lean < self._balance + _WEDGE_ANGLE and speed < _WEDGE_SPEED:
            spin = scale(self._axis, _WEDGE_SPEED)
            bodies.set_velocity(fallen, np.array(cross(spin, rotate(rotation, self._arm)) + spin))
        return True


def way_down(cut: Felled, toward: Vec3 | None) -> Vec3 | None:
    """The level way in which a part topples: `toward`, or as it leans. None if it just drops."""
    arm = sub(cut.fallen.center.tolist(), cut.point)
    if cut.standing.is_fallen or unit(arm)[1] < 0.7 or length(arm) < 2.0 * cut.radius:
        return None
    for x, _, z in (toward or arm, arm):
        if math.hypot(x, z) > 1e-9:
            return unit((x, 0.0, z))
    return 1.0, 0.0, 0.0


def _as_grown(tree: object) -> GrownTree:
    if not isinstance(tree, GrownTree):
        raise WindthrowError(f"expected a tree at an age, from Tree.at, not {type(tree).__name__}")
    return tree


def _capsules(shape: Shape, origin: Vec3) -> rapier3d.SharedShape:
    capsule, here = rapier3d.SharedShape.capsule, rapier3d.Isometry3()
    return rapier3d.SharedShape.compound(
        [
            (here, capsule(sub(each.a, origin), sub(each.b, origin), max(each.radius, 1e-3)))
            for each in shape.trunk + shape.limbs
        ]
    )
