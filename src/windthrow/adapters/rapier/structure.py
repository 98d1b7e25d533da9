"""A breakable in the world: a body for each island, and on it a collider for each fragment."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import rapier3d

from windthrow.adapters.rapier import saved
from windthrow.adapters.rapier.bodies import (
    MASSLESS,
    Bodies,
    Body,
    Mode,
    Velocity,
    mass_properties,
    velocity_of,
)
from windthrow.adapters.rapier.events import Broke, Event, Vanished
from windthrow.adapters.rapier.frames import ZERO, Frame, carried
from windthrow.adapters.rapier.settings import Settings
from windthrow.adapters.rapier.shapes import Shapes, plug_shape, shapes_of
from windthrow.core.arrays import Floats, Ints, Vec3, frozen
from windthrow.fracture import Bake, Blow, Breakable, Breakage, Fragment, Island, Split
from windthrow.fracture.damage.graph import graph_of
from windthrow.geometry.vectors import add, cross, scale, sub

_BEARING = 0.18  # of its section's strength in tension, what a leaf bears on one point


class Shared(NamedTuple):
    """What the structures of one world have in common."""

    bodies: Bodies
    settings: Settings
    events: list[Event]
    settling: dict["Structure", None]  # in the order of their turns


class TypicalLeaf(NamedTuple):
    mass: float  # kg
    size: float  # m
    strength: float  # N that it bears on one point


class Structure:
    """Made by `Physics.add`. Damage it through `Physics`, which keeps its bodies in step.

    A pose is seven numbers: where a fragment's centre is, and its rotation as xyzw. So a vertex
    `v` of the model is drawn at `rotation * (v - bake.centers[fragment]) * scale + position`.
    """

    breakable: Breakable
    revision: int  # rises whenever `fragments`, `plugs` or `bake` change
    moving: bool  # whether the last step moved any of it
    changed: bool  # whether it was damaged or has moved since it was added or last saved

    def __init__(self, breakable: Breakable, placement: Frame, shared: Shared) -> None:
        self.breakable, self._placement = breakable, placement
        self.revision, self.moving, self.changed = 0, False, False
        self._table, self._settings, self._events, self._settling = shared
        self._islands: dict[Island, Body] = {}
        self._plugs: dict[int, Body] = {}  # by index among the breakable's plugs
        self._slots = np.full(len(breakable.bake.hierarchy), -1)  # for each node that is shown
        self._offsets = np.zeros((len(self._slots), 3))  # of those nodes on their bodies
        self._shapes = shapes_of(breakable._intact, placement.scale)
        if breakable.bake is not breakable._intact:
            self._shapes = Shapes(breakable.bake, placement.scale, like=self._shapes)
        self._leaf = _typical_leaf(breakable, placement.scale)

    @property
    def bake(self) -> Bake:
        return self.breakable.bake

    @property
    def scale(self) -> float:
        return self._placement.scale

    @property
    def fragments(self) -> Ints:
        """The nodes to draw, in order. Debris that has vanished is not among them."""
        return frozen(np.flatnonzero(self._slots >= 0).astype(np.int32))

    @property
    def poses(self) -> Floats:
        """A row for each of `fragments`."""
        return carried(self._table.table.poses, self._slots, self._offsets)

    @property
    def plugs(self) -> tuple[Fragment, ...]:
        """What bores have knocked out, and is still in the world."""
        return tuple(body.part for body in self._plugs.values())

    @property
    def plug_poses(self) -> Floats:
        """A row for each of `plugs`."""
        return self._table.table.poses[[body.slot for body in self._plugs.values()]]

    @property
    def bodies(self) -> dict[Island, rapier3d.RigidBodyHandle]:
        """Each island's body, whose origin is the island's centre unless it is held."""
        return {island: body.handle for island, body in self._islands.items()}

    def to_bytes(self) -> bytes:
        """The damage and where all debris lies, for `Physics.add(..., state=)`."""
        loose = {i.fragments[0]: body for i, body in self._islands.items() if not i.held}
        loose |= {~index: body for index, body in self._plugs.items()}
        self.changed = False
        rows = saved.rows_of(self._table, loose)
        return saved.encode(self.breakable.to_bytes(), self in self._settling, rows)

    def _enter(self, velocity: Velocity, rows: dict[int, saved.Row] | None) -> None:
        """Make the bodies: at the placement, or where saved `rows` have them."""
        islands = self.breakable.islands()
        if rows is None:
            placement = self._placement
            if len(islands) == 1:
                placement = placement.about(tuple(islands[0].center.tolist()))
            self._add_islands(islands, placement, velocity)
            return
        self._add_islands([island for island in islands if island.held], self._placement)
        parts: dict[int, Island | Fragment] = {i.fragments[0]: i for i in islands if not i.held}
        parts |= {~index: plug for index, plug in enumerate(self.breakable.plugs)}
        keys = [key for key in parts if key in rows]
        for key, mass in zip(keys, self._masses([parts[key] for key in keys]), strict=True):
            part, row = parts[key], rows[key]
            frame = Frame(row.position, row.rotation, tuple(part.center.tolist()), self.scale)
            self._add_body(key, part, frame, self._radius(part), row.mode, mass, row.velocity)

    def _leave(self) -> None:
        for body in [*self._islands.values(), *self._plugs.values()]:
            self._forget(body)
        self._settling.pop(self, None)
        self.moving = False

    def _crack(self, body: Body, blow: Blow) -> Breakage:
        """Deal a blow of the world's to one body's island. `_apply` must follow."""
        blow = self._table.frame(body).blow_to_model(blow)
        breakage = self.breakable.hit(blow, island=body.part)
        self._note_damage(body)
        return breakage

    def _strike(self, body: Body, blow: Blow) -> list[Body]:
        """Deal a blow to one body, and return the bodies that it has become."""
        breakage = self._crack(body, blow)
        born = self._apply(breakage, self._table.frame(body))
        return born if breakage.splits else [body]

    def _note_damage(self, body: Body) -> None:
        if not self.breakable.settled:
            self.changed = True
            if body.part.held:
                self._settling[self] = None

    def _settle(self, gravity: Vec3) -> None:
        """Take one turn at settling, and queue for another if it takes more."""
        felt = scale(self._placement.unturn(gravity), self.scale)  # stress grows with size too
        breakage = self.breakable.settle(felt, budget=self._settings.settle_budget)
        self._apply(breakage, self._placement)
        self.changed |= bool(breakage)
        del self._settling[self]
        if not self.breakable.settled:
            self._settling[self] = None

    def _apply(self, breakage: Breakage, frame: Frame) -> list[Body]:
        """Follow a breakage in a part that lies in `frame`. Returns the new bodies."""
        if len(breakage.bonds):
            turn = frame.matrix()
            centers = (breakage.centers - frame.origin) @ turn * self.scale + frame.position
            normals, areas = breakage.normals @ turn, breakage.areas * self.scale**2
            self._events.append(Broke(self, centers, normals, areas, breakage.detached))
        return [body for split in breakage.splits for body in self._split(split)]

    def _bore(self, body: Body, a: Vec3, b: Vec3, radius: float) -> list[Body]:
        """Bore one body, and return the bodies of the plugs."""
        frame, velocity, before = self._table.frame(body), velocity_of(body.rigid), self.bake
        channel = frame.to_model(a), frame.to_model(b), radius / self.scale
        breakage = self.breakable.bore(*channel, island=body.part)
        if not breakage:
            return []
        self._note_damage(body)
        if self.bake is not before:
            self._shapes = Shapes(self.bake, self.scale, like=self._shapes)
            reshaped = self.bake.volumes != before.volumes
            self._table.detach(body, [node for node in body.colliders if reshaped[node]])
        self._apply(breakage, frame)
        count = len(self.breakable.plugs)
        keys = [~index for index in range(count - len(breakage.plugs), count)]
        return self._release(keys, breakage.plugs, frame, velocity)

    def _split(self, split: Split) -> list[Body]:
        parent = self._islands.get(split.before)
        if parent is None:  # it has vanished
            return []
        frame, velocity = self._table.frame(parent), velocity_of(parent.rigid)
        heir = max((i for i in split.after if i.held), key=lambda i: i.mass, default=None)
        if heir is None:
            self._forget(parent)
        else:  # the bulk of a standing thing keeps its body and most of its colliders
            self._slots[list(split.before.fragments)] = -1
            self._table.detach(parent, sorted(parent.colliders.keys() - heir.fragments))
            self._islands[heir] = self._islands.pop(split.before)
            parent.part = heir
            self._show(parent, heir.fragments)
        return self._add_islands([i for i in split.after if i is not heir], frame, velocity)

    def _add_islands(
        self, islands: list[Island], frame: Frame, velocity: Velocity = (ZERO, ZERO)
    ) -> list[Body]:
        """Returns the bodies of the loose ones."""
        for island in islands:
            if island.held:
                own = frame.about(tuple(island.center.tolist()))
                self._add_body(island.fragments[0], island, own, self._radius(island), Mode.HELD)
        loose = [island for island in islands if not island.held]
        return self._release([island.fragments[0] for island in loose], loose, frame, velocity)

    def _release(
        self, keys: list[int], parts: Sequence[Island | Fragment], frame: Frame, velocity: Velocity
    ) -> list[Body]:
        """Give each part a body that moves as the point of `frame` at its centre did."""
        born = []
        for key, part, mass in zip(keys, parts, self._masses(parts), strict=True):
            own = frame.about(tuple(part.center.tolist()))
            whole = isinstance(part, Island) and part.fragments == tuple(self.bake.hierarchy.roots)
            radius = self._radius(part)
            if not whole and 2.0 * radius < self._settings.speck_size:
                fragments = part.fragments if isinstance(part, Island) else ()
                self._events.append(Vanished(self, fragments, own.position, mass.mass))
                continue
            linear = add(velocity[0], cross(velocity[1], sub(own.position, frame.position)))
            mode = Mode.PROP if whole else Mode.DEBRIS
            born.append(self._add_body(key, part, own, radius, mode, mass, (linear, velocity[1])))
        return born

    def _add_body(
        self,
        key: int,
        part: Island | Fragment,
        frame: Frame,
        radius: float,
        mode: Mode,
        mass: rapier3d.MassProperties = MASSLESS,
        velocity: Velocity = (ZERO, ZERO),
    ) -> Body:
        body = self._table.add(self, part, frame, mode, radius, mass, velocity)
        if isinstance(part, Island):
            self._islands[part] = body
            self._show(body, part.fragments)
            if can_break(body):
                self._table.table.strengths[body.slot] = self._leaf.strength
        else:
            self._plugs[~key] = body
            self._table.attach(body, key, plug_shape(part, self.scale), ZERO)
            self.revision += 1
        return body

    def _show(self, body: Body, fragments: tuple[int, ...]) -> None:
        flush = self._table.table.modes.item(body.slot) in (Mode.HELD, Mode.PROP)
        for fragment in fragments:
            self._slots[fragment] = body.slot
            if fragment not in body.colliders:
                offset = scale(sub(self.bake.centers[fragment].tolist(), body.origin), self.scale)
                self._offsets[fragment] = offset
                self._table.attach(body, fragment, self._shapes.of(fragment, flush=flush), offset)
        self.revision += 1

    def _forget(self, body: Body) -> None:
        if isinstance(body.part, Island):
            self._slots[list(body.part.fragments)] = -1
            del self._islands[body.part]
        else:
            del self._plugs[~next(iter(body.colliders))]
        self._table.remove(body)
        self.revision += 1

    def _masses(self, parts: Sequence[Island | Fragment]) -> list[rapier3d.MassProperties]:
        if not parts:
            return []
        density = self.breakable.substance.density
        masses = [p.mass if isinstance(p, Island) else p.volume * density for p in parts]
        inertias = [p.inertia if isinstance(p, Island) else p.inertia * density for p in parts]
        cube = self.scale**3
        return mass_properties([m * cube for m in masses], np.array(inertias) * self.scale**5)

    def _radius(self, part: Island | Fragment) -> float:
        """Of a ball about the part's centre that holds it, in the world."""
        if isinstance(part, Island) and len(part.fragments) > 1:
            bounds = self.bake.bounds[list(part.fragments)]
            low, high = bounds[:, 0].min(axis=0).tolist(), bounds[:, 1].max(axis=0).tolist()
        else:
            whole = self.bake.bounds[part.fragments[0]] if isinstance(part, Island) else part.bounds
            low, high = whole.tolist()
        center = part.center.tolist()
        return math.hypot(*map(max, sub(center, low), sub(high, center))) * self.scale


def can_break(body: Body) -> bool:
    """Whether it is an island of more than one leaf."""
    if not isinstance(body.part, Island):
        return False
    fragments = body.part.fragments
    return len(fragments) > 1 or bool(body.owner.bake.hierarchy.children[fragments[0], 0] >= 0)


def _typical_leaf(breakable: Breakable, scale: float) -> TypicalLeaf:
    bake, substance = breakable.bake, breakable.substance
    leaves = graph_of(bake).leaves
    volume = float(bake.volumes[leaves].mean()) * scale**3
    size = float(np.linalg.norm(np.diff(bake.bounds[leaves], axis=1), axis=2).mean()) * scale
    strength = _BEARING * substance.tension * volume ** (2 / 3)
    return TypicalLeaf(volume * substance.density, size, strength)
