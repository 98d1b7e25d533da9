"""Everything that a field remembers, and the rules that advance it by one step."""

import heapq
from collections import OrderedDict
from dataclasses import dataclass, field
from typing import NamedTuple

from windthrow.boxes.chunk import WHOLE, Chunk, place, split
from windthrow.boxes.cuts import ROUNDING, Vec2
from windthrow.boxes.events import Damaged, Drop, Event, Removed, Split
from windthrow.boxes.materials import breaking_effects
from windthrow.boxes.money import pay, payable_amounts
from windthrow.boxes.poses import Poses
from windthrow.core import random

_SMALLEST_TO_SPLIT = 100.0  # px²
_SPARE_ROWS = 64  # rows of chunks that have gone are dropped once they outnumber the rest by this
_SOONEST, _LATEST = 0.02, 0.2  # s until a part takes its share of the excess


class Hit(NamedTuple):
    chunk: int
    at: Vec2
    damage: float
    direction: Vec2 | None


class Cascade(NamedTuple):
    due: float  # s on the field's clock
    serial: int  # unique, so that equal times have an order
    hit: Hit


@dataclass(kw_only=True)
class State:
    seed: int
    coins: tuple[int, ...]  # descending
    max_debris: int | None
    debris_lifetime: float | None
    time: float = 0.0
    next_id: int = 0
    chunks: dict[int, Chunk] = field(default_factory=dict)  # in order of id
    poses: Poses = field(default_factory=Poses)
    hits: list[Hit] = field(default_factory=list)
    cascades: list[Cascade] = field(default_factory=list)  # a heap
    removals: list[int] = field(default_factory=list)
    lying_since: OrderedDict[int, float] = field(default_factory=OrderedDict)  # oldest first

    def __post_init__(self) -> None:
        self._delay_key = random.stream(self.seed, "boxes/delay")
        self._money_key = random.stream(self.seed, "boxes/money")

    def add(self, chunk: Chunk, center: Vec2, angle: float) -> None:
        """`chunk.id` is at least `next_id`."""
        place(chunk, self.poses, center, angle)
        self.chunks[chunk.id], self.next_id = chunk, chunk.id + 1

    def step(self, dt: float) -> list[Event]:
        self.time += dt
        events: list[Event] = []
        fatal: dict[int, Hit] = {}
        while self.cascades and self.cascades[0].due <= self.time:
            events += self._damage(heapq.heappop(self.cascades).hit, fatal, cascade=True)
        for hit in self.hits:
            events += self._damage(hit, fatal, cascade=False)
        self.hits.clear()
        for hit in fatal.values():
            events += self._break(hit)
        events += self._clear_away()
        if len(self.poses.ids) > 2 * len(self.chunks) + _SPARE_ROWS:
            self.poses = Poses()
            for chunk in self.chunks.values():
                place(chunk, self.poses, chunk.center, chunk.angle)
        return events

    def _damage(self, hit: Hit, fatal: dict[int, Hit], *, cascade: bool) -> list[Event]:
        """Take health. `fatal` gets the blow that ends a chunk, with any later ones added to it."""
        chunk = self.chunks.get(hit.chunk)
        if chunk is None or not chunk.takes_damage:
            return []
        full_health, material = chunk.full_health, chunk.kind.material
        chunk.health -= hit.damage
        if earlier := fatal.get(chunk.id):
            fatal[chunk.id] = earlier._replace(damage=earlier.damage + hit.damage)
        elif chunk.health <= ROUNDING * full_health:
            fatal[chunk.id] = hit
        push = hit.damage * chunk.kind.knockback
        dx, dy = (0.0, 0.0) if cascade or hit.direction is None else hit.direction
        event = Damaged(
            chunk=chunk.id,
            at=hit.at,
            direction=hit.direction,
            damage=hit.damage,
            highlight=min(1.0, 0.1 + 1.8 * hit.damage / full_health),
            impulse=(dx * push, dy * push),
            cascade=cascade,
            sound=material.damage_sound,
            particles=material.damage_particles,
        )
        return [event]

    def _break(self, hit: Hit) -> list[Event]:
        chunk = self.chunks[hit.chunk]
        area, center, first = chunk.area, chunk.center, chunk.texture_rect == WHOLE
        sound, particles = breaking_effects(chunk.kind.material, first=first)
        pitch, particle_scale = 1 + 0.4 * (1 - area), 0.6 + 0.4 * area
        if chunk.pixel_area < _SMALLEST_TO_SPLIT * (1 - ROUNDING):
            del self.chunks[chunk.id]
            removed = Removed(
                chunk=chunk.id,
                at=center,
                reason="destroyed",
                sound=sound,
                particles=particles,
                pitch=pitch,
                particle_scale=particle_scale,
            )
            return [removed]

        excess = -chunk.health if -chunk.health > ROUNDING * chunk.full_health else 0.0
        spawned, (dx, dy), crack = split(chunk, hit.at, self.next_id)
        self.chunks[spawned.id] = spawned
        self.next_id += 1
        for serial, part in enumerate((chunk, spawned), start=2 * spawned.id):
            if part.lying:
                self.lying_since[part.id] = self.time
            elif excess:
                self._queue(
                    Hit(part.id, hit.at, excess * (part.area / area), hit.direction), serial
                )
        push = hit.damage * chunk.kind.push_apart
        event = Split(
            kept=chunk.id,
            spawned=spawned.id,
            first=first,
            crack=crack,
            impulse=(dx * push, dy * push),
            sound=sound,
            particles=particles,
            pitch=pitch,
            particle_scale=particle_scale,
        )
        return (
            [event, *self._drop(chunk, center)]
            if first and chunk.kind.money_spawned_max
            else [event]
        )

    def _queue(self, share: Hit, serial: int) -> None:
        delay = _SOONEST + (_LATEST - _SOONEST) * random.uniform(self._delay_key, serial)
        heapq.heappush(self.cascades, Cascade(self.time + delay, serial, share))

    def _drop(self, chunk: Chunk, at: Vec2) -> list[Event]:
        kind = chunk.kind
        amounts = payable_amounts(self.coins, kind.money_spawned_min, kind.money_spawned_max)
        amount = amounts[int(random.uniform(self._money_key, chunk.id) * len(amounts))]
        if not amount:
            return []
        return [Drop(chunk=chunk.id, at=at, amount=amount, coins=pay(self.coins, amount))]

    def _clear_away(self) -> list[Event]:
        events = [event for id_ in self.removals for event in self._remove(id_, "asked")]
        self.removals.clear()
        while self.lying_since:
            oldest, since = next(iter(self.lying_since.items()))
            if self.debris_lifetime is not None and self.time - since >= self.debris_lifetime:
                events += self._remove(oldest, "expired")
            elif self.max_debris is not None and len(self.lying_since) > self.max_debris:
                events += self._remove(oldest, "over_cap")
            else:
                break
        return events

    def _remove(self, id_: int, reason: str) -> list[Event]:
        self.lying_since.pop(id_, None)
        chunk = self.chunks.pop(id_, None)
        return [Removed(chunk=id_, at=chunk.center, reason=reason)] if chunk else []
