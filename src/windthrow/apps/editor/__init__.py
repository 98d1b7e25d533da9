"""An editor for what breaks in a Tiled map."""

import windthrow.adapters.pygame  # noqa: F401 - it says what to install if pygame is missing
from windthrow.core.errors import needs_extra

with needs_extra("2d"):
    import pygame_gui  # noqa: F401

__all__: list[str] = []
