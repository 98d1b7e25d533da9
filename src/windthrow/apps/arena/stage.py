"""A map brought to life: its boxes in a walled, top-down space, with their pictures."""

import functools
import math
from itertools import pairwise, product

import pygame
import pymunk
from PIL import Image
from pymunk import Vec2d

from windthrow.adapters.pygame import Painter
from windthrow.adapters.pymunk import IGNORE_LYING, Physics
from windthrow.apps.arena import figures, scenery
from windthrow.boxes import Event, Field
from windthrow.formats.tiled import TiledMap

FRAME = 1 / 60  # s
NIGHT = (14, 16, 24)
_LEAST_SIZE = 480, 320  # px within the walls, however small the map
_LARGEST_ART = 384  # px; a bigger rectangle has its picture stretched


class Stage:
    def __init__(self, level: TiledMap, *, all_destructible: bool = False, seed: int = 0) -> None:
        self.level, self.field = level, Field(seed, max_debris=360)
        self.objects = level.populate(self.field, all_destructible=all_destructible)
        self.sprites = level.sprites()
        for chunk in self.field.chunks.values():
            if chunk.sprite not in self.sprites:
                width, height = (min(max(round(side), 16), _LARGEST_ART) for side in chunk.size)
                look = chunk.kind.material.name if chunk.takes_damage else None
                self.sprites[chunk.sprite] = _stand_in(look, width, height)
        self.painter = Painter(self.field, self.sprites, shadow=(4, 6), lying_brightness=0.62)

        left, top, right, bottom = level.bounds
        self.corner = Vec2d(left, top)  # of the two pictures
        self.below = pygame.Surface((right - left, bottom - top))
        slab = figures.surface(scenery.floor_tile(scenery.CONCRETE))  # wherever the map is bare
        for spot in product(*(range(0, side, scenery.TILE) for side in self.below.size)):
            self.below.blit(slab, spot)
        self.below.blit(figures.surface(level.render(without=self.objects.values(), part="below")))
        above = level.render(without=self.objects.values(), part="above")
        self.above = figures.surface(above) if above.getbbox() else None

        self.bounds = pygame.Rect(left, top, right - left, bottom - top)
        self.bounds.inflate_ip(
            *(max(0, a - b) for a, b in zip(_LEAST_SIZE, self.bounds.size, strict=True))
        )
        self.space = _walled_space(self.bounds)
        self.physics = Physics(self.space, self.field, friction=0.3, max_push=520)

    def step(self) -> list[Event]:
        self.space.step(FRAME)
        events = self.physics.update(FRAME)
        self.painter.update(events, FRAME)
        return events

    def is_free(self, at: Vec2d, radius: float) -> bool:
        inside = self.bounds.collidepoint(at)
        return inside and self.space.point_query_nearest(at, radius, IGNORE_LYING) is None

    def free_spot_near(self, at: Vec2d, radius: float) -> Vec2d:
        """The first along a spiral, or the middle of a map that has none."""
        spiral = (at + Vec2d(16 * math.sqrt(turn), 0).rotated(2.4 * turn) for turn in range(4000))
        return next(
            (spot for spot in spiral if self.is_free(spot, radius)), Vec2d(*self.bounds.center)
        )

    def draw_floor(self, surface: pygame.Surface, camera: Vec2d) -> None:
        if not self.below.get_rect(topleft=self.corner - camera).contains(surface.get_rect()):
            surface.fill(NIGHT)
        surface.blit(self.below, self.corner - camera)

    def draw_roof(self, surface: pygame.Surface, camera: Vec2d) -> None:
        if self.above:
            surface.blit(self.above, self.corner - camera)


@functools.lru_cache(maxsize=128)
def _stand_in(material: str | None, width: int, height: int) -> Image.Image:
    """A picture for a plain rectangle."""
    draw = scenery.block if material is None else scenery.BY_MATERIAL.get(material, scenery.bricks)
    return draw(width, height)


def _walled_space(bounds: pygame.Rect) -> pymunk.Space:
    space, thickness = pymunk.Space(), 100
    space.damping, space.sleep_time_threshold, space.idle_speed_threshold = 0.01, 0.3, 4
    outer = bounds.inflate(2 * thickness, 2 * thickness)
    corners = outer.topleft, outer.topright, outer.bottomright, outer.bottomleft, outer.topleft
    space.add(*(pymunk.Segment(space.static_body, a, b, thickness) for a, b in pairwise(corners)))
    return space
