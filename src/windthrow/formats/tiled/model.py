"""What a map holds once its templates, tilesets and groups are resolved. Pixels, with y down."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from windthrow.formats.tiled.values import Color

Vec2 = tuple[float, float]
Box = tuple[int, int, int, int]  # left, top, right and bottom

# The top bits of a cell or gid. The fourth turns hexagons, and means nothing on a square grid.
FLIP_X, FLIP_Y, FLIP_DIAGONAL, TILE_BITS = 1 << 31, 1 << 30, 1 << 29, (1 << 28) - 1


@dataclass(frozen=True)
class Picture:
    """An image file, or a part of one."""

    path: Path
    part: Box | None = None
    see_through: Color | None = None


@dataclass(frozen=True)
class Tile:
    picture: Picture
    size: tuple[int, int]
    offset: Vec2
    anchor: Vec2  # the point that an object's x and y place, as shares of its width and height
    fits_grid: bool  # whether a tile layer scales it to the cell
    type: str
    properties: Mapping[str, Any]


@dataclass(frozen=True)
class Look:
    """A layer's settings, with those of the groups around it folded in."""

    offset: Vec2 = (0.0, 0.0)
    tint: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0)  # multiplies red, green, blue and alpha
    visible: bool = True


@dataclass(frozen=True, kw_only=True)
class MapObject:
    """An object of a map, placed as Tiled shows it."""

    index: int  # its place in `TiledMap.objects`
    id: int
    name: str
    type: str  # which Tiled also calls its class
    layer: str
    shape: str  # rectangle, tile, ellipse, capsule, polygon, polyline, point or text
    center: Vec2
    size: Vec2
    angle: float  # radians, clockwise
    flip_x: bool
    flip_y: bool
    visible: bool
    outline: tuple[Vec2, ...]  # its corners or points, on the map
    properties: Mapping[str, Any]  # its own, over its template's, over its tile's
    _picture: Picture | None = field(repr=False)
    _tint: tuple[float, ...] = field(repr=False)

    def __str__(self) -> str:
        return f"object {self.id} {self.name!r}" if self.name else f"object {self.id}"


@dataclass(frozen=True)
class Layer:
    look: Look
    blocks: tuple[tuple[int, int, NDArray[np.uint32]], ...] = ()  # first column, first row, cells
    objects: tuple[MapObject, ...] = ()  # in the order of drawing
    picture: Picture | None = None
    repeats: tuple[bool, bool] = (False, False)


@dataclass(frozen=True)
class Contents:
    bounds: Box
    cell: tuple[int, int]
    render_order: str
    background: Color | None
    properties: Mapping[str, Any]
    layers: tuple[Layer, ...]  # the lowest first
    objects: tuple[MapObject, ...]  # in the order of the file
    tiles: Mapping[int, Tile]  # those that tile layers use, by gid
