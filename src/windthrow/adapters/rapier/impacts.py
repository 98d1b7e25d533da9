"""Finds a step's hard contacts by the jolts that they gave.

Contact force events would take over the world's one event handler, and fire for every heavy pile.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import rapier3d

from windthrow.adapters.rapier.bodies import Bodies, Body, Motion, velocity_of
from windthrow.adapters.rapier.settings import Settings
from windthrow.core.arrays import Floats, Vec3
from windthrow.geometry.vectors import add, cross, dot, length, sub

_JOLT = 0.5  # of the impact speed: a body whose velocity changed less is not looked at


class Side(NamedTuple):
    body: Body | None  # None for the user's own
    rigid: rapier3d.RigidBody | None  # None where it did not move
    earlier: Floats  # its velocity before the step


class Contact(NamedTuple):
    sides: tuple[Side, Side]
    point: Vec3
    speed: float  # m/s
    impulse: float  # N s


class Impacts:
    def __init__(self, bodies: Bodies, settings: Settings) -> None:
        self._bodies, self._settings = bodies, settings
        self._others: dict[rapier3d.RigidBodyHandle, Floats] = {}  # velocities of the user's bodies

    def find(self, motion: Motion, fall: Vec3) -> list[Contact]:
        """The hardest contacts of the step that led to `motion`, in which gravity added `fall`."""
        earlier_others, self._others = self._others, {}
        jolts = [*self._own_jolts(motion, fall), *self._other_jolts(motion, earlier_others, fall)]
        jolts.sort(key=lambda jolt: -jolt[0])
        contacts: dict[object, Contact] = {}
        for _, rigid, impulse in jolts[: self._settings.max_impacts]:
            pair = self._hardest_pair(rigid)
            if pair is None or (touch := self._touch(pair)) is None:
                continue
            point, normal = touch
            first = self._side(pair.collider1, motion, earlier_others)
            second = self._side(pair.collider2, motion, earlier_others)
            speed = dot(sub(_velocity_at(first, point), _velocity_at(second, point)), normal)
            if speed >= self._settings.impact_speed and (first.body or second.body):
                contact = Contact((first, second), point, speed, impulse)
                contacts.setdefault((pair.collider1, pair.collider2), contact)
        return list(contacts.values())

    def _own_jolts(
        self, motion: Motion, fall: Vec3
    ) -> Iterator[tuple[float, rapier3d.RigidBody, float]]:
        """The energy, body and impulse of the greatest jolts."""
        table = self._bodies.table
        change = table.velocities[motion.slots] - motion.earlier
        change[:, :3] -= fall
        change[:, 3:] *= 0.5 * table.radii[motion.slots, None]
        squared = np.einsum("ij,ij->i", change, change)
        rows = np.flatnonzero(squared > (_JOLT * self._settings.impact_speed) ** 2)
        masses = table.masses[motion.slots[rows]]
        energies = masses * squared[rows]
        for index in np.argsort(-energies, kind="stable")[: self._settings.max_impacts].tolist():
            impulse = masses[index] * length(change[rows[index]].tolist()[:3])
            yield energies[index], motion.bodies[rows[index]].rigid, float(impulse)

    def _other_jolts(
        self, motion: Motion, earlier: dict[rapier3d.RigidBodyHandle, Floats], fall: Vec3
    ) -> Iterator[tuple[float, rapier3d.RigidBody, float]]:
        for handle in motion.others:
            rigid = self._bodies.world.rigid_bodies[handle]
            if rigid.is_dynamic:
                linear, angular = velocity_of(rigid)
                self._others[handle] = now = np.array(linear + angular)
                jolt = length(sub(linear, add(earlier.get(handle, now).tolist(), fall)))
                if jolt > _JOLT * self._settings.impact_speed:
                    yield rigid.mass * jolt * jolt, rigid, rigid.mass * jolt

    def _hardest_pair(self, rigid: rapier3d.RigidBody) -> rapier3d.ContactPair | None:
        pairs_with = self._bodies.world.narrow_phase.contact_pairs_with
        pairs = [pair for collider in rigid.colliders for pair in pairs_with(collider)]
        return max(pairs, key=rapier3d.ContactPair.total_impulse_magnitude, default=None)

    def _touch(self, pair: rapier3d.ContactPair) -> tuple[Vec3, Vec3] | None:
        """The deepest point of a pair, and the normal there from its first side to its second."""
        found = [(contact, manifold) for manifold in pair.manifolds for contact in manifold.points]
        if not found:
            return None
        contact, manifold = min(found, key=lambda each: each[0].dist)
        collider = self._bodies.world.colliders[pair.collider1]
        pose, compound = collider.position, collider.shape.as_compound()
        if compound is not None:
            pose = pose * compound.shapes()[manifold.subshape1][0]
        point = pose.transform_point(contact.local_p1)
        return (point.x, point.y, point.z), pose.transform_vector(manifold.local_n1).to_tuple()

    def _side(
        self,
        collider: rapier3d.ColliderHandle,
        motion: Motion,
        earlier_others: dict[rapier3d.RigidBodyHandle, Floats],
    ) -> Side:
        world = self._bodies.world
        handle = world.colliders[collider].parent
        body = None if handle is None else self._bodies.by_handle.get(handle)
        if handle in earlier_others:
            return Side(None, world.rigid_bodies[handle], earlier_others[handle])
        if body is not None and len(rows := np.flatnonzero(motion.slots == body.slot)):
            return Side(body, body.rigid, motion.earlier[rows[0]])
        return Side(body, None, np.zeros(6))


def _velocity_at(side: Side, point: Vec3) -> Vec3:
    x, y, z, *spin = side.earlier.tolist()
    if side.rigid is None:
        return x, y, z
    center = side.rigid.center_of_mass
    return add((x, y, z), cross(spin, sub(point, (center.x, center.y, center.z))))
