"""Opening a window, and saving what is on one."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pygame
from PIL import Image

from windthrow.core.errors import WindthrowError
from windthrow.core.files import write_file

_DISPLAY_SETTINGS = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP"}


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


def picture_format(path: Path) -> str:
    if path.suffix.lower() not in _FORMATS:
        raise WindthrowError(f"cannot write {path}: a picture's name ends in {', '.join(_FORMATS)}")
    return _FORMATS[path.suffix.lower()]


def write_picture(surface: pygame.Surface, path: Path) -> None:
    image, stream = (
        Image.frombytes("RGB", surface.size, pygame.image.tobytes(surface, "RGB")),
        io.BytesIO(),
    )
    image.save(stream, picture_format(path), quality=90)
    write_file(path, stream.getbuffer())
