"""Opening a window, and saving what is on one."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pygame
from PIL import Image

from windthrow.core.errors import WindthrowError
from windthrow.core.pictures import save_picture

_DISPLAY_SETTINGS = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")


@contextmanager
def window(title: str, size: tuple[int, int], *, hidden: bool = False) -> Iterator[pygame.Surface]:
    if hidden:
        os.environ.update(SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")
    try:
        # With no display SDL falls back on a driver that shows nothing, and would run for ever.
        if sys.platform == "linux" and not any(map(os.environ.get, _DISPLAY_SETTINGS)):
            raise pygame.error("there is no display")
        pygame.display.init()
        screen = pygame.display.set_mode(size, pygame.RESIZABLE)
    except pygame.error as error:
        raise WindthrowError(f"cannot open a window: {error}; --picture needs none") from error
    pygame.display.set_caption(title)
    pygame.font.init()
    try:
        yield screen
    finally:
        pygame.quit()


def write_picture(surface: pygame.Surface, path: Path) -> None:
    save_picture(Image.frombytes("RGB", surface.size, pygame.image.tobytes(surface, "RGB")), path)
