"""Destructible boxes drawn and heard with pygame: chunks, highlights, particles and sound."""

import os

from windthrow.core.errors import needs_extra

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # or pygame greets on standard output

with needs_extra("2d"):
    from windthrow.adapters.pygame.painter import Painter
    from windthrow.adapters.pygame.sounds import Sounds
    from windthrow.adapters.pygame.synth import SOUNDS

__all__ = ["SOUNDS", "Painter", "Sounds"]
