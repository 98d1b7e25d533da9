"""A chunk's part of its picture, turned into screen pixels.

There are no seams because the picture is cut between whole pixels, and each piece is placed by
where the whole picture would be. Each screen pixel's centre then falls in exactly one piece.
"""

import math

import pygame
from PIL import Image

from windthrow.boxes import Chunk

_NUDGE = (
    1e-4  # px; keeps pixel centres off the cuts, where rounding could give them to neither side
)
_SLACK = 0.4  # px that a corner may turn before the piece is drawn again
_LARGEST_SMOOTH = 70  # px from centre to corner; a larger piece that spins is drawn more cheaply


def to_surface(image: Image.Image) -> pygame.Surface:
    return pygame.image.frombytes(image.tobytes("raw", "BGRA"), image.size, "BGRA")


class Piece:
    """`whole` is the box's picture, flipped and scaled as it is shown."""

    def __init__(self, chunk: Chunk, whole: Image.Image, brightness: float) -> None:
        self.texture_rect, self.lying = chunk.texture_rect, chunk.lying
        x, y, width, height = chunk.texture_rect
        left, right = (1 - (x + width), 1 - x) if chunk.flip_x else (x, x + width)
        top, bottom = (1 - (y + height), 1 - y) if chunk.flip_y else (y, y + height)
        corner = round(left * whole.width), round(top * whole.height)
        image = whole.crop((*corner, round(right * whole.width), round(bottom * whole.height)))
        if brightness < 1:
            image = image.point(
                [int(level * brightness) for level in range(256)] * 3 + [*range(256)]
            )
        self._image = image
        self._corner = (  # of the image, from the chunk's centre along its own axes
            corner[0] - whole.width / 2 - (left + right - 1) / 2 * chunk.full_size[0],
            corner[1] - whole.height / 2 - (top + bottom - 1) / 2 * chunk.full_size[1],
        )
        self._whole_reach = math.hypot(*whole.size)
        self._reach = math.hypot(*image.size) / 2 + 1
        self._shadow: pygame.Surface | None = None
        self._turn(chunk, Image.Resampling.BILINEAR)

    def place(self, chunk: Chunk) -> tuple[int, int]:
        """Bring `surface` up to date, and return where its corner goes."""
        if abs(chunk.angle - self._angle) * self._reach > _SLACK:
            large = self._reach > _LARGEST_SMOOTH
            self._turn(chunk, Image.Resampling.NEAREST if large else Image.Resampling.BILINEAR)
        x, y = chunk.center
        return math.floor(x + self._offset[0]), math.floor(y + self._offset[1])

    def shadow(self) -> pygame.Surface:
        if self._shadow is None:
            self._shadow = self.surface.copy()
            self._shadow.fill((0, 0, 0, 84), special_flags=pygame.BLEND_RGBA_MULT)
        return self._shadow

    def whitened(self, amount: float) -> pygame.Surface:
        white, copy = round(255 * amount), self.surface.copy()
        copy.fill((255 - white,) * 3, special_flags=pygame.BLEND_RGB_MULT)
        copy.fill((white,) * 3, special_flags=pygame.BLEND_RGB_ADD)
        return copy

    def _turn(self, chunk: Chunk, sampling: Image.Resampling) -> None:
        self._angle, self._shadow = chunk.angle, None
        (x, y), (u, v), (width, height) = chunk.center, self._corner, self._image.size
        if not width * height:
            self.surface, self._offset = pygame.Surface((0, 0), pygame.SRCALPHA), (0.0, 0.0)
            return
        if abs(chunk.angle) * self._whole_reach <= _SLACK:
            self.surface = to_surface(self._image)
            self._offset = u + 0.5 + _NUDGE, v + 0.5 + _NUDGE
            return
        sin, cos = math.sin(chunk.angle), math.cos(chunk.angle)
        half_width = (abs(cos) * width + abs(sin) * height) / 2 + 1
        half_height = (abs(sin) * width + abs(cos) * height) / 2 + 1
        left, top = math.floor(x - half_width), math.floor(y - half_height)
        size = math.ceil(x + half_width) - left, math.ceil(y + half_height) - top
        dx, dy = left - x, top - y
        to_image = (
            *(cos, sin, cos * dx + sin * dy - u + _NUDGE),
            *(-sin, cos, cos * dy - sin * dx - v + _NUDGE),
        )
        self.surface = to_surface(
            self._image.transform(size, Image.Transform.AFFINE, to_image, sampling)
        )
        self._offset = dx + 0.5, dy + 0.5
