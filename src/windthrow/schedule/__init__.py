"""A frame schedule for any engine's loop, beside any ECS."""

from windthrow.schedule.app import App
from windthrow.schedule.conditions import in_state, world_is_live, world_left
from windthrow.schedule.events import Reader
from windthrow.schedule.order import Stage
from windthrow.schedule.systems import Timing

__all__ = ["App", "Reader", "Stage", "Timing", "in_state", "world_is_live", "world_left"]
