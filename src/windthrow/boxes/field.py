"""A set of destructible boxes. It never moves one: an adapter applies its pushes."""

import math
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Self

from windthrow.boxes import checks, saved
from windthrow.boxes.chunk import Chunk
from windthrow.boxes.cuts import ROUNDING, Vec2
from windthrow.boxes.destructible import Destructible
from windthrow.boxes.events import Event
from windthrow.core.checks import number, positive, whole_number
from windthrow.core.errors import WindthrowError
from windthrow.core.files import PathLike, read_file, write_file


class Field:
    """Boxes and the damage on its way to them. The same seed and calls give the same bits.

    `coins` are the values that money is dropped in. Lying items are removed, oldest first, when
    there are more than `max_debris` or after `debris_lifetime` seconds.
    """

    def __init__(
        self,
        seed: int = 0,
        *,
        coins: Iterable[int] = (1, 5, 25),
        max_debris: int | None = None,
        debris_lifetime: float | None = None,
    ) -> None:
        self._state = checks.empty_state(seed, coins, max_debris, debris_lifetime)

    @property
    def chunks(self) -> Mapping[int, Chunk]:
        """Every chunk by id, in rising order. An id is never used again."""
        return MappingProxyType(self._state.chunks)

    @property
    def pending(self) -> int:
        """How many hits are queued, cascades included."""
        return len(self._state.hits) + len(self._state.cascades)

    def add(
        self,
        kind: Destructible,
        center: Vec2,
        size: Vec2,
        angle: float = 0.0,
        static: bool = True,
        *,
        flip_x: bool = False,
        flip_y: bool = False,
        sprite: str = "",
    ) -> int:
        """Add a whole box and return its id. Its picture is flipped first, then turned."""
        box = checks.whole_box(self._state, kind, center, size, angle, sprite)
        box.starts_static, box.flip_x, box.flip_y = bool(static), bool(flip_x), bool(flip_y)
        self._state.chunks[box.id] = box
        self._state.next_id += 1
        return box.id

    def remove(self, chunk: int) -> None:
        """Take a chunk away at the end of the next step, without effects."""
        self._state.removals.append(whole_number("a chunk's id", chunk))

    def hit(self, chunk: int, at: Vec2, damage: float, direction: Vec2 | None = None) -> None:
        """Queue a blow for the next step. With a `direction`, of any length, it also pushes."""
        self._state.hits.append(checks.hit(chunk, at, damage, direction))

    def blast(self, at: Vec2, radius: float, damage: float) -> dict[int, float]:
        """Queue a hit on every chunk in reach, and return the damage for each id.

        Damage falls evenly to 0 at `radius`, measured to the chunk's nearest point.
        """
        x, y = checks.point("at", at)
        radius, damage = positive("radius", radius), number("damage", damage, 0)
        dealt = {}
        for chunk in self._around(x, y, radius):
            if (falloff := 1 - chunk.distance_to((x, y)) / radius) > 0:
                dealt[chunk.id] = damage * falloff
                away = chunk.center[0] - x, chunk.center[1] - y
                self.hit(chunk.id, (x, y), dealt[chunk.id], away)
        return dealt

    def step(self, dt: float) -> list[Event]:
        """Advance by `dt` seconds, apply the damage that is due, and report what happened."""
        return self._state.step(number("dt", dt, 0, 10**9))

    def pick(self, at: Vec2) -> int | None:
        """The id of the chunk under a point. Of several: a standing one first, then the newest."""
        x, y = checks.point("at", at)
        under = [chunk for chunk in self._around(x, y, 0) if chunk.distance_to((x, y)) <= ROUNDING]
        return max(under, key=lambda chunk: (not chunk.lying, chunk.id)).id if under else None

    def move(self, chunk: int, center: Vec2, angle: float | None = None) -> None:
        """Hand back a chunk's pose. As with a hit, a chunk that has gone is ignored."""
        if moved := self._state.chunks.get(whole_number("a chunk's id", chunk)):
            pose = (
                checks.point("center", center),
                checks.radians(moved.angle if angle is None else angle),
            )
            moved.center, moved.angle = pose

    def move_all(
        self,
        chunks: Sequence[int | None],
        xs: Sequence[float],
        ys: Sequence[float],
        angles: Sequence[float],
    ) -> None:
        """`move` for thousands at once, from lists of floats. A row whose id is None is skipped."""
        if not len(chunks) == len(xs) == len(ys) == len(angles):
            raise WindthrowError("move_all needs as many xs, ys and angles as chunks")
        if not math.isfinite(sum(xs) + sum(ys) + sum(angles)):
            for id_, x, y, angle in zip(chunks, xs, ys, angles, strict=True):
                if id_ is not None:
                    self.move(id_, (x, y), angle)  # which names the fault
            return
        found = map(self._state.chunks.get, chunks)  # type: ignore[arg-type]
        for chunk, x, y, angle in zip(found, xs, ys, angles, strict=True):
            if chunk is not None:
                chunk.center = x, y
                chunk.angle = angle

    def to_bytes(self) -> bytes:
        """The whole field, with its queued hits and cascades."""
        return saved.encode(self._state)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """A field that continues exactly as the one that gave `data` would have."""
        field = cls()
        field._state = saved.decode(data)
        return field

    def save(self, path: PathLike) -> None:
        write_file(path, self.to_bytes())

    @classmethod
    def load(cls, path: PathLike) -> Self:
        data = read_file(path)
        try:
            return cls.from_bytes(data)
        except WindthrowError as error:
            raise WindthrowError(f"cannot read {path}: {error}") from error

    def _around(self, x: float, y: float, radius: float) -> list[Chunk]:
        """Every chunk within `radius` of a point, and a few that are not."""
        return [
            chunk
            for chunk in self._state.chunks.values()
            if abs(chunk.center[0] - x) <= (reach := radius + max(chunk.full_size))
            and abs(chunk.center[1] - y) <= reach
        ]
