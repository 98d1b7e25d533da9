"""Where things lie on the map: tiles, roads and rivers. North is -Z and east is +X."""

import math

import numpy as np

from windthrow.core import maths, random
from windthrow.core.arrays import Floats

Key = tuple[int, int]

TILE = 64.0  # metres along a tile's side
CELLS = 32  # squares of ground along a tile's side
HOME: Key = (0, 0)

# Roads run north and rivers east, along every so many columns and rows of tiles. Both swing from
# side to side, but run straight through the middle of every other tile, where something is built.
ROAD_EVERY, RIVER_EVERY, FIRST_RIVER = 6, 8, -2


def tile_at(x: float, z: float) -> Key:
    return math.floor(x / TILE), math.floor(z / TILE)


def middle(key: Key) -> tuple[float, float]:
    return (key[0] + 0.5) * TILE, (key[1] + 0.5) * TILE


def about_y(yaw: float) -> tuple[float, float, float, float]:
    """The xyzw rotation by `yaw` radians about +Y."""
    sine, cosine = maths.sin_cos(yaw / 2)
    return 0.0, sine, 0.0, cosine


def road_offset(seed: int, x: Floats, z: Floats) -> Floats:
    """Metres east of the middle of the nearest road."""
    return _offset(random.stream(seed, "roads"), x - TILE / 2, z - TILE / 2, ROAD_EVERY, 11.0)


def river_offset(seed: int, x: Floats, z: Floats) -> Floats:
    """Metres south of the middle of the nearest river."""
    across = z - (FIRST_RIVER + 0.5) * TILE
    return _offset(random.stream(seed, "rivers"), across, x - TILE / 2, RIVER_EVERY, 20.0)


def _offset(key: int, across: Floats, along: Floats, every: int, swing: float) -> Floats:
    line, bend = np.floor(across / (every * TILE) + 0.5), np.floor(along / (2 * TILE))
    draw = random.uniform(random.branch(key, line.astype(np.int64)), bend.astype(np.int64))
    part = along / (2 * TILE) - bend
    bulge = 4 * part * (1 - part)
    side = 1 - 2 * (bend % 2)
    return np.asarray(across - line * every * TILE - side * swing * (0.5 + draw) * bulge * bulge)
