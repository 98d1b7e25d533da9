"""Breakables and trees in your own Rapier world. Needs the extra `physics`."""

from windthrow.core.errors import needs_extra

with needs_extra("physics"):
    from windthrow.adapters.rapier.events import Broke, Event, Impact, Pick, Vanished
    from windthrow.adapters.rapier.physics import Physics
    from windthrow.adapters.rapier.settings import Settings
    from windthrow.adapters.rapier.shapes import prepare
    from windthrow.adapters.rapier.structure import Structure
    from windthrow.adapters.rapier.trees import TreeBody

__all__ = [
    "Broke",
    "Event",
    "Impact",
    "Physics",
    "Pick",
    "Settings",
    "Structure",
    "TreeBody",
    "Vanished",
    "prepare",
]
