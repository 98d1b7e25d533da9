"""The adapter's rigid bodies, mirrored in arrays so that a step needs little Python for each.

A body's origin is its centre of mass, and its axes are its model's.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
import rapier3d

from windthrow.adapters.rapier.frames import ZERO, Frame, from_axes, to_rotation
from windthrow.core.arrays import Floats, Longs, Vec3

Velocity = tuple[Vec3, Vec3]  # linear and angular

MASSLESS = rapier3d.MassProperties.zero()
_SPIN_DRAG = 0.3  # angular damping, without which round debris rolls for ever
_FLATTEST = 1e-3  # the least ratio of principal inertias; thinner needles spin up without bound


class Mode(IntEnum):
    UNUSED = 0
    HELD = 1  # fixed by its anchors
    PROP = 2  # dynamic, and never frozen or removed
    DEBRIS = 3  # dynamic until it comes to rest
    FROZEN = 4  # debris at rest, fixed until it is disturbed


@dataclass(eq=False, slots=True)
class Body:
    owner: Any  # the structure or tree that it belongs to
    part: Any  # what of the owner it is
    slot: int  # its row of the table; -1 once it is removed
    handle: rapier3d.RigidBodyHandle
    rigid: rapier3d.RigidBody
    origin: Vec3  # in the model's frame
    scale: float
    mass: rapier3d.MassProperties
    colliders: dict[int, rapier3d.ColliderHandle] = field(default_factory=dict)


class Table(NamedTuple):
    """A row for each slot."""

    modes: Longs
    poses: Floats  # position, then rotation
    velocities: Floats  # linear, then angular, as the last step left them
    masses: Floats
    radii: Floats  # of a ball about the position that holds the body
    strengths: Floats  # N that one of its leaves bears on a point; infinite if it cannot break
    # What resting.py keeps:
    marks: Floats  # the pose at which the body was last seen to move
    still: Floats  # s since then
    ages: Floats  # s since it was made or thawed
    seats: Floats  # where it last rested, until it leaves; else NaN


class Motion(NamedTuple):
    """The awake bodies after a step."""

    bodies: list[Body]
    slots: Longs
    earlier: Floats  # their velocities before it
    others: list[rapier3d.RigidBodyHandle]  # the user's own


class Bodies:
    def __init__(self, world: rapier3d.PhysicsWorld, friction: float) -> None:
        self.world, self._friction = world, friction
        columns = [np.zeros((0, *row)) for row in ((7,), (6,), (), (), (), (7,), (), (), (3,))]
        self.table = Table(np.zeros(0, np.int64), *columns)
        self.by_slot: dict[int, Body] = {}
        self.by_handle: dict[rapier3d.RigidBodyHandle, Body] = {}
        self.queries_are_stale = False
        self._unused: list[int] = []

    def add(
        self,
        owner: object,
        part: object,
        frame: Frame,
        mode: Mode,
        radius: float,
        mass: rapier3d.MassProperties = MASSLESS,
        velocity: Velocity = (ZERO, ZERO),
    ) -> Body:
        """A body with no colliders yet. `frame` is about its centre. A held one has no mass."""
        dynamic = mode in (Mode.PROP, Mode.DEBRIS)
        builder = rapier3d.RigidBody.dynamic() if dynamic else rapier3d.RigidBody.fixed()
        builder = builder.position(frame.isometry())
        if mode != Mode.HELD:
            builder = builder.additional_mass_properties(mass).angular_damping(_SPIN_DRAG)
            builder = builder.linvel(velocity[0]).angvel(velocity[1])
        handle = self.world.add_body(builder)
        rigid = self.world.rigid_bodies[handle]
        if not self._unused:
            self._grow()
        slot, table = self._unused.pop(), self.table
        body = Body(owner, part, slot, handle, rigid, frame.origin, frame.scale, mass)
        self.by_slot[slot] = self.by_handle[handle] = body
        table.modes[slot], table.radii[slot] = mode, radius
        table.still[slot] = table.ages[slot] = 0.0
        table.masses[slot], table.strengths[slot] = mass.mass, np.inf
        table.poses[slot] = table.marks[slot] = frame.position + frame.rotation
        table.velocities[slot] = velocity[0] + velocity[1]
        table.seats[slot] = frame.position
        return body

    def attach(self, body: Body, key: int, shape: rapier3d.SharedShape, offset: Any) -> None:
        collider = rapier3d.Collider.new(
            shape, density=0.0, friction=self._friction, translation=offset
        )
        body.colliders[key] = self.world.add_collider(collider, body.handle)
        self.queries_are_stale = True

    def detach(self, body: Body, keys: Iterable[int]) -> None:
        for key in keys:
            self.world.remove_collider(body.colliders.pop(key))

    def remove(self, body: Body) -> None:
        self.world.remove_body(body.handle)
        del self.by_slot[body.slot], self.by_handle[body.handle]
        self.table.modes[body.slot] = Mode.UNUSED
        self._unused.append(body.slot)
        body.slot = -1

    def of_collider(self, collider: rapier3d.ColliderHandle) -> Body | None:
        parent = self.world.colliders[collider].parent
        return None if parent is None else self.by_handle.get(parent)

    def frame(self, body: Body) -> Frame:
        x, y, z, i, j, k, w = self.table.poses[body.slot].tolist()
        return Frame((x, y, z), (i, j, k, w), body.origin, body.scale)

    def set_velocity(self, body: Body, velocity: Floats) -> None:
        """Six numbers. The table takes them too, so that the change is not taken for an impact."""
        self.table.velocities[body.slot] = velocity
        set_velocity(body.rigid, velocity)

    def freeze(self, slots: Longs) -> None:
        self.table.modes[slots], self.table.velocities[slots] = Mode.FROZEN, 0.0
        self.table.seats[slots] = self.table.poses[slots, :3]
        for slot in slots.tolist():
            self._replace_by_fixed(self.by_slot[slot])

    def thaw(self, slots: Longs) -> None:
        """Set free those of `slots` that are frozen."""
        slots = slots[self.table.modes[slots] == Mode.FROZEN]
        self.table.modes[slots] = Mode.DEBRIS
        self.table.still[slots] = self.table.ages[slots] = 0.0
        for slot in slots.tolist():
            rigid = self.by_slot[slot].rigid
            rigid.body_type = rapier3d.RigidBodyType.DYNAMIC
            rigid.wake_up()

    def read(self) -> Motion:
        """Bring the table up to date with the step that the world has just taken."""
        self.queries_are_stale = False
        handles, others = self.world.active_bodies(), []
        awake: list[Any] = list(map(self.by_handle.get, handles))
        if None in awake:
            others = [handle for handle, body in zip(handles, awake, strict=True) if body is None]
            awake = list(filter(None, awake))
        slots = np.array([body.slot for body in awake], np.int64)
        earlier = self.table.velocities[slots]
        if awake:
            rigids = [body.rigid for body in awake]
            poses = _unpacked([rigid.position.to_bytes() for rigid in rigids], 7)
            self.table.poses[slots] = poses[:, [4, 5, 6, 0, 1, 2, 3]]
            self.table.velocities[slots, :3] = _unpacked([r.linvel.to_bytes() for r in rigids], 3)
            self.table.velocities[slots, 3:] = _unpacked([r.angvel.to_bytes() for r in rigids], 3)
        return Motion(awake, slots, earlier, others)

    def _replace_by_fixed(self, body: Body) -> None:
        """A body whose type is just set to fixed stays among Rapier's active ones, at a cost."""
        world, old = self.world, body.handle
        fixed = rapier3d.RigidBody.fixed().position(body.rigid.position)
        fixed = fixed.angular_damping(body.rigid.angular_damping)
        body.handle = world.add_body(fixed.additional_mass_properties(body.mass))
        body.rigid = world.rigid_bodies[body.handle]
        for key, handle in body.colliders.items():
            collider = world.colliders[handle]
            self.attach(body, key, collider.shape, collider.translation_wrt_parent)
        world.remove_body(old)
        self.by_handle[body.handle] = self.by_handle.pop(old)

    def _grow(self) -> None:
        size = len(self.table.modes)
        more = max(64, size)
        self.table = Table._make(
            np.concatenate([column, np.zeros((more, *column.shape[1:]), column.dtype)])
            for column in self.table
        )
        self._unused += reversed(range(size, size + more))


def velocity_of(rigid: rapier3d.RigidBody) -> Velocity:
    return rigid.linvel.to_tuple(), rigid.angvel.to_tuple()


def set_velocity(rigid: rapier3d.RigidBody, velocity: Floats) -> None:
    numbers = velocity.tolist()
    rigid.linvel, rigid.angvel = rapier3d.Vec3(*numbers[:3]), rapier3d.Vec3(*numbers[3:])
    rigid.wake_up()


def mass_properties(masses: Iterable[float], inertias: Floats) -> list[rapier3d.MassProperties]:
    """Our own masses, since Rapier gets those of thin hulls wrong."""
    moments, axes = np.linalg.eigh(inertias)
    moments = np.maximum(moments, _FLATTEST * moments[:, 2:])
    return [
        rapier3d.MassProperties(None, mass, tuple(principal), to_rotation(from_axes(turn)))
        for mass, principal, turn in zip(masses, moments.tolist(), axes.tolist(), strict=True)
    ]


def _unpacked(records: list[bytes], width: int) -> Any:
    """The 32-bit floats that end each of Rapier's records: thrice as fast as asking for tuples."""
    return np.frombuffer(b"".join(records), "<f4").reshape(len(records), -1)[:, -width:]
