"""Destructible boxes in your own pymunk space, on pymunk 6.9 and 7.

Each dynamic chunk has a body. All static chunks are shapes of one static body, so they cost nothing
while idle. Contacts are read after the step, so no collision handler of yours is replaced.
"""

import math
from collections.abc import Reversible
from dataclasses import dataclass
from itertools import takewhile
from typing import cast

import numpy as np

from windthrow.boxes import Chunk, Damaged, Event, Field, Removed, Split
from windthrow.core.checks import number, positive, vector2
from windthrow.core.errors import WindthrowError, needs_extra

with needs_extra("2d"):
    import pymunk
    from pymunk import batch

__all__ = ["IGNORE_LYING", "LYING", "STANDING", "Physics", "Shot"]

_Vec2 = tuple[float, float]

STANDING, LYING = 1 << 30, 1 << 31  # the filter categories of chunks
_ALL_BUT_LYING = pymunk.ShapeFilter.ALL_MASKS() ^ LYING
IGNORE_LYING = pymunk.ShapeFilter(mask=_ALL_BUT_LYING)  # for characters and bullets
_STANDING_FILTER = pymunk.ShapeFilter(categories=STANDING)
_LYING_FILTER = pymunk.ShapeFilter(categories=LYING, mask=_ALL_BUT_LYING)

_BODY, _ARBITER = batch.BodyFields, batch.ArbiterFields
_POSITIONS = _BODY.BODY_ID | _BODY.POSITION
_CONTACTS = (
    _ARBITER.BODY_A_ID | _ARBITER.BODY_B_ID | _ARBITER.IS_FIRST_CONTACT | _ARBITER.TOTAL_IMPULSE
)


@dataclass(frozen=True, kw_only=True)
class Shot:
    """What a bullet met first."""

    at: _Vec2
    shape: pymunk.Shape
    chunk: int | None  # None for a shape of your own


class Physics:
    """Keeps `space` in step with `field`. Call `update` after each `space.step`.

    A contact that closes faster than `safe_speed` (px/s) deals `contact_damage` for each unit of
    impulse beyond that; 0 turns this off. No single push adds more than `max_push` (px/s).
    """

    def __init__(
        self,
        space: pymunk.Space,
        field: Field,
        *,
        friction: float = 0.6,
        elasticity: float = 0.1,
        collision_type: int = 0,
        safe_speed: float = 300.0,
        contact_damage: float = 0.05,
        max_push: float = 600.0,
    ) -> None:
        if not isinstance(space, pymunk.Space) or not isinstance(field, Field):
            raise WindthrowError("Physics takes a pymunk.Space and then a boxes.Field")
        self._space, self._field, self._chunks = space, field, field.chunks
        self._friction = number("friction", friction, 0)
        self._elasticity = number("elasticity", elasticity, 0)
        self._collision_type = collision_type
        self._safe_speed = number("safe_speed", safe_speed, 0)
        self._contact_damage = number("contact_damage", contact_damage, 0)
        self._max_push = positive("max_push", max_push)

        self._ground = pymunk.Body(body_type=pymunk.Body.STATIC)
        self._ground_id = self._ground.id
        self._shapes: dict[int, pymunk.Poly] = {}
        self._bodies: dict[int, pymunk.Body] = {}  # of the dynamic chunks
        self._chunk_of_shape: dict[pymunk.Shape, int] = {}
        self._chunk_of_body: dict[int, int] = {}  # by Body.id
        self._newest = -1
        self._buffer = batch.Buffer()
        space.add(self._ground)
        self._adopt_new_boxes()

    def update(self, dt: float) -> list[Event]:
        """Hand poses and hard contacts to the field, step it, apply its events and return them."""
        self._adopt_new_boxes()
        self._hand_back_poses()
        if self._contact_damage:
            self._hand_over_contacts()
        events = self._field.step(dt)
        blows: dict[int, _Vec2] = {}
        for event in events:
            if isinstance(event, Damaged):
                x, y = blows.get(event.chunk, (0.0, 0.0))
                blows[event.chunk] = x + event.impulse[0], y + event.impulse[1]
            elif isinstance(event, Split):
                self._split(event, blows.pop(event.kept))
            elif isinstance(event, Removed):
                self._discard(event.chunk)
        for chunk, impulse in blows.items():
            self._push(chunk, impulse)
        return events

    def shoot(
        self,
        start: _Vec2,
        end: _Vec2,
        damage: float,
        *,
        shape_filter: pymunk.ShapeFilter = IGNORE_LYING,
    ) -> Shot | None:
        """Trace a bullet, which no speed can take through a wall, and hit the chunk it meets."""
        self._adopt_new_boxes()
        start, end = vector2("start", start), vector2("end", end)
        found = self._space.segment_query_first(start, end, 0, shape_filter)
        if found is None or found.shape is None:
            return None
        # From inside a shape, pymunk reports the far end of the segment.
        at = (found.point.x, found.point.y) if found.alpha else start
        chunk = self._chunk_of_shape.get(found.shape)
        if chunk is not None:
            self._field.hit(chunk, at, damage, (end[0] - start[0], end[1] - start[1]))
            self._shove_if_unharmed(chunk, start, end, damage)
        return Shot(at=at, shape=found.shape, chunk=chunk)

    def blast(self, at: _Vec2, radius: float, damage: float) -> None:
        """`Field.blast`, which here also scatters the chunks that take no damage."""
        self._adopt_new_boxes()
        for chunk, dealt in self._field.blast(at, radius, damage).items():
            self._shove_if_unharmed(chunk, at, self._chunks[chunk].center, dealt)

    def shape(self, chunk: int) -> pymunk.Poly:
        """A chunk's shape. Both parts of a split inherit its friction, elasticity and type."""
        self._adopt_new_boxes()
        if chunk not in self._shapes:
            raise WindthrowError(f"there is no chunk {chunk!r}")
        return self._shapes[chunk]

    def body(self, chunk: int) -> pymunk.Body:
        """A dynamic chunk's own body, or the one that all static chunks share."""
        self.shape(chunk)
        return self._bodies.get(chunk, self._ground)

    def chunk_of(self, shape: pymunk.Shape) -> int | None:
        """The id of the chunk that has this shape, or None for a shape of your own."""
        return self._chunk_of_shape.get(shape)

    def close(self) -> None:
        """Take all that this adapter added out of the space."""
        for chunk in list(self._shapes):
            self._discard(chunk)
        if self._ground.space is not None:
            self._space.remove(self._ground)

    def _adopt_new_boxes(self) -> None:
        newest_first = reversed(cast("Reversible[int]", self._chunks))
        new = list(takewhile(self._newest.__lt__, newest_first))
        for chunk in reversed(new):
            self._create(
                self._chunks[chunk], self._friction, self._elasticity, self._collision_type
            )

    def _create(self, chunk: Chunk, friction: float, elasticity: float, kind: int) -> None:
        if chunk.dynamic:
            body = self._bodies[chunk.id] = pymunk.Body(*_mass_and_moment(chunk))
            body.position, body.angle = chunk.center, chunk.angle
            self._chunk_of_body[body.id] = chunk.id
            self._space.add(body)
            shape = pymunk.Poly.create_box(body, chunk.size)
        else:
            shape = pymunk.Poly(self._ground, chunk.corners)
        shape.friction, shape.elasticity, shape.collision_type = friction, elasticity, kind
        shape.filter = _LYING_FILTER if chunk.lying else _STANDING_FILTER
        self._space.add(shape)
        self._shapes[chunk.id], self._chunk_of_shape[shape] = shape, chunk.id
        self._newest = max(self._newest, chunk.id)

    def _discard(self, chunk: int) -> None:
        if shape := self._shapes.pop(chunk, None):
            del self._chunk_of_shape[shape]
            self._space.remove(shape)
            shape.body = None  # or the shared body would keep it alive
        if body := self._bodies.pop(chunk, None):
            del self._chunk_of_body[body.id]
            joints = [joint for joint in body.constraints if joint in self._space.constraints]
            self._space.remove(*joints, body)

    def _split(self, event: Split, blow: _Vec2) -> None:
        """Give each part the velocity that it had as a part, its share of the blow and its push."""
        parts = [self._chunks[id_] for id_ in (event.kept, event.spawned) if id_ in self._chunks]
        shape, body = self._shapes[event.kept], self._bodies.get(event.kept)
        surface = shape.friction, shape.elasticity, shape.collision_type
        (x, y), (vx, vy), spin = (0.0, 0.0), (0.0, 0.0), 0.0
        if body:
            (x, y), (vx, vy), spin = body.position, body.velocity, body.angular_velocity
        else:
            self._discard(event.kept)
        if not parts:  # both were cleared away within the step
            return
        masses = [part.mass for part in parts]
        blow_x, blow_y = self._limited(blow, sum(masses))
        vx, vy = vx + blow_x / sum(masses), vy + blow_y / sum(masses)
        apart_x, apart_y = self._limited(event.impulse, min(masses))
        for part, mass in zip(parts, masses, strict=True):
            if body and part.id == event.kept:
                self._shrink(part, body, shape)
            else:
                self._create(part, *surface)
            if moving := self._bodies.get(part.id):
                sign = 1 if part.id == event.spawned else -1
                moving.angular_velocity = spin
                moving.velocity = (
                    vx - spin * (part.center[1] - y) + sign * apart_x / mass,
                    vy + spin * (part.center[0] - x) + sign * apart_y / mass,
                )

    def _shrink(self, chunk: Chunk, body: pymunk.Body, shape: pymunk.Poly) -> None:
        right, down = chunk.size[0] / 2, chunk.size[1] / 2
        shape.unsafe_set_vertices([(right, -down), (right, down), (-right, down), (-right, -down)])
        if chunk.lying:
            shape.filter = _LYING_FILTER
        body.mass, body.moment = _mass_and_moment(chunk)
        body.position = chunk.center
        shape.cache_bb()  # for queries before the next step

    def _limited(self, impulse: _Vec2, mass: float) -> _Vec2:
        scale = max(1.0, math.hypot(*impulse) / (mass * self._max_push))
        return impulse[0] / scale, impulse[1] / scale

    def _push(self, chunk: int, impulse: _Vec2) -> None:
        if (body := self._bodies.get(chunk)) and impulse != (0.0, 0.0):
            body.apply_impulse_at_world_point(self._limited(impulse, body.mass), body.position)

    def _shove_if_unharmed(self, chunk: int, start: _Vec2, end: _Vec2, damage: float) -> None:
        """The field has no event for a chunk that takes no damage, but a blow still moves it."""
        target = self._chunks[chunk]
        if not target.takes_damage and (length := math.dist(start, end)):
            scale = damage * target.kind.knockback / length
            self._push(chunk, ((end[0] - start[0]) * scale, (end[1] - start[1]) * scale))

    def _hand_back_poses(self) -> None:
        if not self._bodies:
            return
        self._buffer.clear()  # two passes, as the order of a row's fields differs between versions
        batch.get_space_bodies(self._space, _POSITIONS, self._buffer)
        batch.get_space_bodies(self._space, _BODY.ANGLE, self._buffer)
        bodies = np.frombuffer(self._buffer.int_buf(), np.uintp).tolist()
        floats, end = np.frombuffer(self._buffer.float_buf()).tolist(), 2 * len(bodies)
        chunks = list(map(self._chunk_of_body.get, bodies))
        self._field.move_all(chunks, floats[0:end:2], floats[1:end:2], floats[end:])

    def _hand_over_contacts(self) -> None:
        """Sift all contacts in bulk, then look closely at the few bodies that may be hurt."""
        self._buffer.clear()
        batch.get_space_arbiters(self._space, _CONTACTS, self._buffer)
        if not len(self._buffer.int_buf()):
            return
        rows = np.frombuffer(self._buffer.int_buf(), np.uintp).reshape(-1, 3)
        new = np.flatnonzero(rows[:, 2])
        impulses = np.hypot(*np.frombuffer(self._buffer.float_buf()).reshape(-1, 2)[new].T)
        strong = impulses * self._contact_damage >= 1
        contacts = zip(rows[new[strong]].tolist(), impulses[strong].tolist(), strict=True)
        suspects = dict.fromkeys(self._suspect(a, b, impulse) for (a, b, _), impulse in contacts)
        examined: set[frozenset[pymunk.Shape]] = set()
        for body in filter(None, suspects):
            body.each_arbiter(self._examine, examined)

    def _suspect(self, a: int, b: int, impulse: float) -> pymunk.Body | None:
        """The body through which to examine a contact, unless it is plainly harmless."""
        first, second = self._chunk_of_body.get(a), self._chunk_of_body.get(b)
        if first is not None and second is not None:
            one, other = self._bodies[first], self._bodies[second]
            return one if self._harm(impulse, 1 / one.mass + 1 / other.mass) >= 1 else None
        chunk = second if first is None else first
        if chunk is not None:
            return self._bodies[chunk]
        return self._ground if self._ground_id in (a, b) else None

    def _harm(self, impulse: float, inverse_mass: float) -> float:
        return (impulse - self._safe_speed / inverse_mass) * self._contact_damage

    def _examine(self, contact: pymunk.Arbiter, examined: set[frozenset[pymunk.Shape]]) -> None:
        if not contact.is_first_contact or (shapes := frozenset(contact.shapes)) in examined:
            return
        examined.add(shapes)
        inverse_mass = sum(1 / shape.body.mass for shape in shapes if shape.body)  # static is inf
        damage = self._harm(contact.total_impulse.length, inverse_mass) if inverse_mass else 0
        if damage >= 1:
            points = [point.point_a for point in contact.contact_point_set.points]
            at = (points[0] + points[-1]) / 2
            for shape in contact.shapes:
                if shape in self._chunk_of_shape:
                    self._field.hit(self._chunk_of_shape[shape], at, damage)


def _mass_and_moment(chunk: Chunk) -> tuple[float, float]:
    mass, (width, height) = chunk.mass, chunk.size
    return mass, mass * (width * width + height * height) / 12
