"""Trying a map: its boxes are live, and the mouse hits them."""

import pygame
from pymunk import Vec2d

from windthrow.adapters.pygame import Sounds
from windthrow.apps.arena.stage import FRAME, Stage
from windthrow.boxes import Drop
from windthrow.formats.tiled import TiledMap

HIT_DAMAGE, BLAST_DAMAGE, BLAST_RADIUS = 25, 400, 120
_HIT_SECONDS, _DROP_SECONDS = 0.12, 1.4


class Trial:
    def __init__(self, level: TiledMap, sounds: Sounds) -> None:
        self.level, self.stage, self._sounds = level, Stage(level), sounds
        self.drops: list[tuple[Drop, float]] = []  # each with its age
        self._wait = 0.0

    def hit(self, at: Vec2d) -> None:
        field = self.stage.field
        if self._wait <= 0 and (chunk := field.pick(at)) is not None:
            field.hit(chunk, at, HIT_DAMAGE, Vec2d(*field.chunks[chunk].center) - at)
            self._wait = _HIT_SECONDS

    def blast(self, at: Vec2d) -> None:
        self.stage.physics.blast(at, BLAST_RADIUS, BLAST_DAMAGE)

    def step(self) -> None:
        self._wait -= FRAME
        events = self.stage.step()
        self._sounds.update(events)
        self.drops = [(drop, age + FRAME) for drop, age in self.drops if age < _DROP_SECONDS]
        self.drops += [(event, 0.0) for event in events if isinstance(event, Drop)]

    def picture(self, region: pygame.Rect) -> pygame.Surface:
        surface, corner = pygame.Surface(region.size), Vec2d(*region.topleft)
        self.stage.draw_floor(surface, corner)
        self.stage.painter.draw(surface, corner)
        self.stage.draw_roof(surface, corner)
        return surface
