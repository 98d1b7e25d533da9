"""A set of destructible boxes. It never moves one: an adapter applies its pushes."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from windthrow.boxes import checks, saved
from windthrow.boxes.chunk import Chunk, move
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
        box = checks.whole_box(self._state, kind, size, sprite)
        box.starts_static, box.flip_x, box.flip_y = bool(static), bool(flip_x), bool(flip_y)
        self._state.add(box, *checks.pose(center, angle))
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
            move(moved, *checks.pose(center, moved.angle if angle is None else angle))

    def move_all(self, chunks: ArrayLike, centers: ArrayLike, angles: ArrayLike) -> None:
        """`move` for thousands at once: n ids, n x 2 coordinates and n angles."""
        try:
            ids = np.asarray(chunks, np.int64).ravel()
            points = np.asarray(centers, np.float64).reshape(len(ids), 2)
            turns = np.asarray(angles, np.float64).reshape(len(ids))
        except (TypeError, ValueError, OverflowError) as error:
            raise WindthrowError("move_all needs a center and an angle for each id") from error
        if not all(np.abs(values).max(initial=0) <= checks.FARTHEST for values in (points, turns)):
            for id_, (x, y), angle in zip(
                ids.tolist(), points.tolist(), turns.tolist(), strict=True
            ):
                self.move(id_, (x, y), angle)  # which names the fault, if it is a chunk's
        self._state.poses.write(ids, points, turns)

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
            if abs((center := chunk.center)[0] - x) <= (reach := radius + max(chunk.full_size))
            and abs(center[1] - y) <= reach
        ]
