"""Placing an object. A rectangle hangs from its top left corner and a tile stands on its anchor;
each turns clockwise about that point."""

import math
from collections.abc import Sequence
from types import MappingProxyType
from typing import Any

from windthrow.core.maths import sin_cos
from windthrow.formats.tiled.model import FLIP_X, FLIP_Y, Look, MapObject, Tile, Vec2
from windthrow.formats.tiled.values import Entry

_SHAPES = ("ellipse", "capsule", "point", "polygon", "polyline", "text")
_OVAL = [sin_cos(step * math.pi / 16) for step in range(32)]


def place_object(
    own: Entry, template: Entry, tile: Tile | None, *, index: int, layer: str, look: Look
) -> MapObject:
    entry = Entry(template.fields | own.fields)
    shape = "tile" if tile else next((s for s in _SHAPES if entry.fields.get(s)), "rectangle")
    points = _own_points(entry, shape, tile)
    xs, ys = zip(*points, strict=True)
    angle = entry.number("rotation") * (math.pi / 180)
    sin, cos = sin_cos(angle)
    x, y = entry.number("x") + look.offset[0], entry.number("y") + look.offset[1]

    def on_map(u: float, v: float) -> Vec2:
        return x + cos * u - sin * v, y + sin * u + cos * v

    inherited = _overlay(tile.properties if tile else {}, template.properties())
    return MapObject(
        index=index,
        id=own.whole("id"),
        name=entry.text("name"),
        type=entry.text("type") or entry.text("class") or (tile.type if tile else ""),
        layer=layer,
        shape=shape,
        center=on_map((min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2),
        size=(max(xs) - min(xs), max(ys) - min(ys)),
        angle=angle,
        flip_x=bool(entry.whole("gid") & FLIP_X),
        flip_y=bool(entry.whole("gid") & FLIP_Y),
        visible=look.visible and entry.truth("visible", True),
        outline=tuple(on_map(u, v) for u, v in points),
        properties=MappingProxyType(_overlay(inherited, own.properties())),
        _picture=tile.picture if tile else None,
        _tint=(*look.tint[:3], look.tint[3] * entry.number("opacity", 1)),
    )


def _own_points(entry: Entry, shape: str, tile: Tile | None) -> Sequence[Vec2]:
    """The outline, measured from the object's x and y before it is turned."""
    if shape in ("polygon", "polyline"):
        return [(point.number("x"), point.number("y")) for point in entry.entries(shape)]
    if shape == "point":
        return [(0.0, 0.0)]
    width, height = entry.number("width"), entry.number("height")
    left = top = 0.0
    if tile:
        width, height = width or tile.size[0], height or tile.size[1]
        left = width * (tile.offset[0] / tile.size[0] - tile.anchor[0])
        top = height * (tile.offset[1] / tile.size[1] - tile.anchor[1])
    if shape in ("ellipse", "capsule"):
        return [(width * (1 + cos) / 2, height * (1 + sin) / 2) for sin, cos in _OVAL]
    return [(left, top), (left + width, top), (left + width, top + height), (left, top + height)]


def _overlay(lower: Any, upper: dict[str, Any]) -> dict[str, Any]:
    """`upper` comes last, so it also wins over a name that differs only in case."""
    return {name: value for name, value in lower.items() if name not in upper} | upper
