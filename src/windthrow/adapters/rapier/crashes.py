"""Turns contacts into blows."""

import math

import numpy as np

from windthrow.adapters.rapier.bodies import Bodies, Body, set_velocity, velocity_of
from windthrow.adapters.rapier.contacts import Contact
from windthrow.adapters.rapier.pushes import nudge, wobble
from windthrow.adapters.rapier.structure import Structure, can_break
from windthrow.fracture import Blast
from windthrow.geometry.vectors import add_scaled, dot, length, scale, sub, unit

_SHATTERING_SPEED = 8.0  # m/s at which stone that stops dead breaks into all its pieces
_LARGE = 1.5  # m, the radius up to which that holds
_FOLLOW_THROUGH = 0.7  # of the velocity lost in a contact, what comes back if a side gave way
_BURST = 0.45  # of a contact's speed, what the pieces that it frees are given
_FASTEST_BURST = 12.0  # m/s; a faster contact frees more pieces, but sends them no faster
_SLIGHTEST_CRACK = 0.2  # of a bond's health; contacts that would do less do nothing
_OVERKILL = 1.5  # times the toughness: breaks out to two thirds of the radius, and cracks the rest


def collide(bodies: Bodies, contact: Contact) -> None:
    """Break as much of each side as the energy of a hard contact pays for.

    The solver has stopped both sides as if neither could break. If one does, they get most of
    their speed back, so that debris scatters and a heavy thing ploughs on.
    """
    cracks = []
    for body in _breakable_sides(contact):
        if blow := _paid_for(contact, body, float(bodies.table.radii[body.slot])):
            cracks.append((body, blow, body.owner._crack(body, blow), bodies.frame(body)))
    if any(breakage.detached for _, _, breakage, _ in cracks):
        _follow_through(bodies, contact)
    for body, blow, breakage, frame in cracks:
        first, second = contact.sides
        own, drag = (first, -1.0) if body is first.body else (second, 1.0)
        for freed in body.owner._apply(breakage, frame):
            _burst(bodies, freed, contact, blow.radius, 0.0 if own.rigid else drag)


def crush(contact: Contact, dt: float) -> None:
    """Break off the leaves at a contact that bears more than they can."""
    for body in _breakable_sides(contact):
        leaf = body.owner._leaf
        if contact.impulse / (contact.spots * dt) > leaf.strength:
            body.owner._strike(body, _blast(body.owner, contact, 0.7 * leaf.size, _OVERKILL))


def _breakable_sides(contact: Contact) -> list[Body]:
    """An earlier contact of the same step may have broken a side up already."""
    return [body for body, _, _ in contact.sides if body and body.slot >= 0 and can_break(body)]


def _paid_for(contact: Contact, body: Body, radius: float) -> Blast | None:
    structure: Structure = body.owner
    toughness = structure.breakable.substance.toughness
    shattered = contact.impulse * contact.speed / (_SHATTERING_SPEED**2 * toughness)  # kg
    if not body.part.held:  # the larger a thing is, the shorter the fall that breaks it
        shattered *= max(1.0, radius / _LARGE)
    leaves = shattered / structure._leaf.mass
    if leaves < _SLIGHTEST_CRACK:
        return None
    share = min(1.0, shattered / (body.part.mass * structure.scale**3))
    return _blast(structure, contact, radius * (math.sqrt(share) + share), min(leaves, _OVERKILL))


def _blast(structure: Structure, contact: Contact, radius: float, wear: float) -> Blast:
    radius = max(radius, 0.1 * structure._leaf.size)
    damage = wear * structure.breakable.substance.toughness
    return Blast(at=contact.point, radius=radius, inner_radius=radius / 2, damage=damage)


def _follow_through(bodies: Bodies, contact: Contact) -> None:
    for body, rigid, earlier in contact.sides:
        if rigid is None or (body and body.slot < 0):
            continue
        now = np.ravel(velocity_of(rigid))
        velocity = now + _FOLLOW_THROUGH * (earlier - now)
        if body:
            bodies.set_velocity(body, velocity)
        else:
            set_velocity(rigid, velocity)


def _burst(bodies: Bodies, freed: Body, contact: Contact, reach: float, drag: float) -> None:
    """Wedge a freed piece sideways. One that stood still is dragged along by what struck it too."""
    away, radius = sub(bodies.frame(freed).position, contact.point), bodies.table.radii[freed.slot]
    nearness = 1.0 - max(0.0, length(away) - radius) / reach
    if nearness > 0.0:
        speed = _BURST * min(contact.speed, _FASTEST_BURST) * nearness
        speed *= min(1.0, freed.owner._leaf.size / radius) ** 2
        along, away = unit(contact.velocity), add_scaled(unit(away), wobble(freed, 0), 0.7)
        sideways = add_scaled(away, along, -dot(away, along))
        spin = scale(wobble(freed, 1), 0.5 * speed / radius)
        nudge(bodies, freed, scale(add_scaled(sideways, along, drag), speed), spin)
