"""Where a box is divided.

A rule takes the box's size and the impact, measured from its centre along its own axes. It returns
the axis of the side to divide (0 for the width) and how far along that side, from 0 to 1.
"""

from collections.abc import Callable

Vec2 = tuple[float, float]
Rect = tuple[float, float, float, float]

# Values this close, relative to their size, count as equal: 100 * 0.4 must behave as 40 does.
ROUNDING = 1e-9
_CORNER_MARGIN = 5.0  # px


def longer_edge(size: Vec2, impact: Vec2) -> tuple[int, float]:
    width, height = size
    square = abs(width - height) <= ROUNDING * width
    axis = _nearest_side(size, impact) if square else int(height > width)
    return axis, min(max(0.5 + impact[axis] / size[axis], 0.4), 0.6)


def nearest_edge(size: Vec2, impact: Vec2) -> tuple[int, float]:
    axis = _nearest_side(size, impact)
    side = size[axis]
    if side <= 2 * _CORNER_MARGIN:
        return axis, 0.5
    return axis, min(max(side / 2 + impact[axis], _CORNER_MARGIN), side - _CORNER_MARGIN) / side


def _nearest_side(size: Vec2, impact: Vec2) -> int:
    """The axis along which the nearest side runs. Outside the box, a depth is negative."""
    depth_from_left_or_right = size[0] / 2 - abs(impact[0])
    depth_from_top_or_bottom = size[1] / 2 - abs(impact[1])
    return int(depth_from_left_or_right < depth_from_top_or_bottom - ROUNDING * size[0])


def divide(rect: Rect, axis: int, fraction: float) -> tuple[Rect, Rect]:
    """The two sides of a cut through a part of the unit square, the left or upper one first.

    Every cut lies on a multiple of 2**-53, so all sums and differences of edges are exact and the
    rectangles tile the square with no rounding at all.
    """
    x, y, width, height = rect
    cut = rect[axis] + rect[axis + 2] * fraction
    if cut < 0.5:
        cut = (cut + 0.5) - 0.5
    if axis == 0:
        return (x, y, cut - x, height), (cut, y, x + width - cut, height)
    return (x, y, width, cut - y), (x, cut, width, y + height - cut)


RULES: dict[str, Callable[[Vec2, Vec2], tuple[int, float]]] = {
    "longer_edge": longer_edge,
    "nearest_edge": nearest_edge,
}
