"""A top-down shooter in which everything breaks, played on any Tiled map."""

import windthrow.adapters.pygame
import windthrow.adapters.pymunk  # noqa: F401 - each says what to install if its engine is missing

__all__: list[str] = []
