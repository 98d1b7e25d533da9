"""Which bodies a blow reaches, and how it throws them."""

from itertools import chain

import numpy as np
import rapier3d

from windthrow.adapters.rapier.bodies import Bodies, Body, Mode, Table, velocity_of
from windthrow.core.arrays import Longs, Vec3
from windthrow.core.kernel import kernel
from windthrow.core.random import branch, uniform
from windthrow.fracture import Blow, Island
from windthrow.fracture.damage.blows import corners
from windthrow.fracture.damage.distances import (
    Triangle,
    nearest_on_segment,
    normal_of,
    triangle_distance,
)
from windthrow.geometry.vectors import add, add_scaled, dot, length, load, scale, sub, unit

# The ways to try: with the blow or against it, and by how much a body strays from that.
_TRIES = (1.0, 0.3), (1.0, 1.0), (-1.0, 0.5), (-1.0, 1.0), (0.0, 1.0), (0.0, 1.0)
_FIXED = rapier3d.QueryFilter.only_fixed().exclude_sensors()


@kernel
def within(table: Table, triangle: Triangle, radius: float) -> Longs:
    """The slots of the bodies that may come within `radius` of the triangle."""
    near = np.zeros(len(table.modes), np.bool_)
    for slot in range(len(near)):
        if table.modes[slot] != Mode.UNUSED:
            distance = triangle_distance(load(table.poses, slot), triangle)
            near[slot] = distance <= radius + table.radii[slot]
    return np.nonzero(near)[0]


def throw(bodies: Bodies, struck: list[Body], blow: Blow, push: float) -> None:
    """Add up to `push` m/s to each loose body: half of it at the rim, and less to a large one."""
    triangle, table = corners(blow), bodies.table
    for body in struck if push else ():
        if not body.rigid.is_dynamic:
            continue
        center, radius = bodies.frame(body).position, float(table.radii[body.slot])
        gap = max(0.0, triangle_distance(center, triangle) - radius)
        reach = max(blow.radius, body.owner._leaf.size if isinstance(body.part, Island) else 1e-3)
        if gap <= blow.radius:
            speed = push * (1.0 - 0.5 * gap / reach) * min(1.0, reach / radius) ** 3
            away = vars(blow).get("direction") or _away_from(triangle, center)
            way = _way_out(bodies, body, away, 2.0 * radius + 0.5 * blow.radius)
            nudge(bodies, body, scale(way, speed), scale(wobble(body, 1), speed / radius))


def _way_out(bodies: Bodies, body: Body, away: Vec3, room: float) -> Vec3:
    """About `away`; or where something fixed is in the way, back out of the crater."""
    center, queries = bodies.frame(body).position, bodies.queries()
    ways = (
        unit(add_scaled(scale(away, sign), wobble(body, attempt), scatter))
        for attempt, (sign, scatter) in enumerate(_TRIES)
    )
    first = next(ways)
    for way in chain([first], ways):
        if queries.cast_ray(rapier3d.Ray(center, way), room, True, _FIXED) is None:
            return way
    return first


def nudge(bodies: Bodies, body: Body, velocity: Vec3, spin: Vec3 = (0.0, 0.0, 0.0)) -> None:
    linear, angular = velocity_of(body.rigid)
    bodies.set_velocity(body, np.array(add(linear, velocity) + add(angular, spin)))


def _away_from(triangle: Triangle, point: Vec3) -> Vec3:
    normal = normal_of(triangle)
    if length(normal) > 0.0:
        return unit(scale(normal, dot(normal, sub(point, triangle[0]))))
    return unit(sub(point, nearest_on_segment(point, triangle[0], triangle[2])))


def wobble(body: Body, purpose: int) -> Vec3:
    """A vector of the body's own, each component from -1 to 1."""
    key = branch(purpose, next(iter(body.colliders), 0))
    return 2 * uniform(key, 0) - 1, 2 * uniform(key, 1) - 1, 2 * uniform(key, 2) - 1
