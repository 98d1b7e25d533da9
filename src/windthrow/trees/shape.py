"""The handful of primitives that a game collides with."""

import bisect
import itertools
import math
import operator
from dataclasses import dataclass

import numpy as np

from windthrow.core.arrays import Floats, Vec3
from windthrow.core.kernel import kernel
from windthrow.geometry.box import Box
from windthrow.geometry.capsule import Capsule
from windthrow.geometry.vectors import add_scaled, length, load, sub, unit
from windthrow.trees.living import ARC
from windthrow.trees.tables import blend, lerp, ramp, vec

_LONG_TRUNK = 3.0  # m; a longer one takes three capsules
_WALKER = 1.0  # m above the ground, where the lowest capsule must cover the trunk
_SLACK = 1e-9  # m, so that rounding never leaves a leaf outside its box

_ARC_OF = operator.itemgetter(ARC)
_Line = list[list[float]]


@dataclass(frozen=True, slots=True)
class Shape:
    """A tree in its own frame. Two shapes are equal when every number in them is."""

    trunk: tuple[Capsule, ...]  # from the base up
    limbs: tuple[Capsule, ...]
    crown: Box | None  # around the leaves
    min: Vec3  # the corners of the box around all of these
    max: Vec3

    @property
    def height(self) -> float:
        return self.max[1]


def make_shape(trunk_line: Floats, is_rooted: bool, limbs: Floats, leaf_box: Floats) -> Shape:
    trunk = _trunk(trunk_line.tolist(), is_rooted)
    crown = _crown(*leaf_box.tolist())
    rows = [(*capsule.a, *capsule.b, capsule.radius) for capsule in trunk]
    if crown:
        rows.append((*crown.min, *crown.max, 0.0))
    low, high = _bounds(np.array(rows), limbs)
    capsules = [
        Capsule((x, y, z), (u, v, w), radius) for x, y, z, u, v, w, radius in limbs.tolist()
    ]
    return Shape(tuple(trunk), tuple(capsules), crown, low, high)


@kernel
def _bounds(some: Floats, more: Floats) -> tuple[Vec3, Vec3]:
    """The corners of the box around capsules, which are rows of a, b and radius."""
    box = np.empty((2, 3))
    for axis in range(3):
        low, high = math.inf, -math.inf
        for rows in (some, more):
            for row in rows:
                low = min(low, row[axis] - row[6], row[3 + axis] - row[6])
                high = max(high, row[axis] + row[6], row[3 + axis] + row[6])
        box[0, axis], box[1, axis] = low, high
    return load(box, 0), load(box, 1)


def _crown(low: Vec3, high: Vec3) -> Box | None:
    if low[0] > high[0]:
        return None
    x, y, z = sub(high, low)
    return Box(blend(low, high, 0.5), (x / 2 + _SLACK, y / 2 + _SLACK, z / 2 + _SLACK))


def _trunk(line: _Line, is_rooted: bool) -> list[Capsule]:
    """Capsules whose surfaces end where the wood does: at the ground or cut, and at the top."""
    start, span = line[0][ARC], line[-1][ARC] - line[0][ARC]
    foot, top = vec(line[0]), vec(line[-1])
    arcs = [0.0, span]
    if span > _LONG_TRUNK:  # a short first capsule keeps close to the bole where walkers meet it
        first = min(span / 3, max(span / 5, _LONG_TRUNK))
        arcs[1:1] = first, (first + span) / 2
    radii = [section(line, start + lerp(*ends, 0.5))[1] for ends in itertools.pairwise(arcs)]
    if is_rooted and top[1] > _WALKER:
        radii[0] = max(radii[0], _cover(line, section(line, arcs[1])[0]))
    radii[0] = min(radii[0], (top[1] if is_rooted else length(sub(top, foot))) / 2)
    radii = list(itertools.accumulate(radii, min))

    joints = [section(line, start + arc)[0] for arc in arcs[1:-1]]
    is_squat = arcs[1] < 1.5 * radii[0] or span - arcs[-2] < 1.5 * radii[-1]
    guides = [] if is_squat else joints  # the round ends of a squat piece reach past its joints
    a = (0.0, radii[0], 0.0) if is_rooted else _towards(foot, [*guides, top][0], radii[0])
    b = _towards(top, [a if is_rooted else foot, *guides][-1], radii[-1])
    if is_squat:
        joints = [blend(a, b, arc / span) for arc in arcs[1:-1]]
    ends = [a, *joints, b]
    return [Capsule(*row) for row in zip(ends, ends[1:], radii, strict=False)]


def _cover(line: _Line, joint: Vec3) -> float:
    """The radius at which the lowest capsule, aimed at `joint`, holds the trunk at `_WALKER`."""
    above = next(index for index, point in enumerate(line) if point[1] > _WALKER)
    low, high = line[above - 1], line[above]
    (x, _, z), radius = section(line, lerp(low[ARC], high[ARC], ramp(_WALKER, low[1], high[1])))
    cover = radius
    for _ in range(3):  # the axis starts one radius up, so the two are found together
        share = ramp(_WALKER, cover, joint[1])
        cover = radius + length((x - share * joint[0], 0.0, z - share * joint[2]))
    return cover


def _towards(start: Vec3, goal: Vec3, distance: float) -> Vec3:
    return add_scaled(start, unit(sub(goal, start)), distance)


def section(line: _Line, arc: float) -> tuple[Vec3, float]:
    """The centre and radius of a centre line at `arc`."""
    index = bisect.bisect(line, arc, 1, len(line) - 1, key=_ARC_OF)
    low, high = line[index - 1], line[index]
    share = ramp(arc, low[ARC], high[ARC])
    x, y, z, radius, _ = [a + (b - a) * share for a, b in zip(low, high, strict=True)]
    return (x, y, z), radius
