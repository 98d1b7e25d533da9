"""A streamed world that never shows half-loaded and remembers its changes."""

from windthrow.streaming.parts import pack, unpack
from windthrow.streaming.savefile import SaveFile
from windthrow.streaming.settings import Budget
from windthrow.streaming.streamer import Streamer

__all__ = ["Budget", "SaveFile", "Streamer", "pack", "unpack"]
