"""Lay out every branch that a tree ever bears: its path, its forks and when it grows.

The parameters follow Weber and Penn, "Creation and Rendering of Realistic Trees" (1995). At a fork
the branch itself bends one way and a new branch of its order goes the other, so the trunk runs on
to the top of the tree. Where a parent is bare at maturity it first carries branches that are shed.
"""

import math

from windthrow.core import maths
from windthrow.core.arrays import Vec3
from windthrow.core.kernel import helper, kernel
from windthrow.core.random import branch as branch_key
from windthrow.core.random import uniform
from windthrow.geometry.vectors import add_scaled, cross, scale, sub, unit
from windthrow.trees.form import along_curve, floor_under, room_ahead
from windthrow.trees.tables import (
    DIE_BACK,
    NEVER,
    UP,
    Row,
    Table,
    across,
    blend,
    jitter,
    lerp,
    put,
    vec,
)

MAX_SEGMENTS = 40
_BASE_NODES = 3  # extra ones, that draw the trunk's flare
MOST_NODES = MAX_SEGMENTS + _BASE_NODES + 1
_MOST_FORKS = 6
_TRUNK_DONE = 0.85  # on the clock; the crown fills out after it
_GOLDEN_ANGLE = 2.399963229728653
# Where each kind of draw begins among those of a branch's key.
_BENDS, _FORKS, _FORK_PLACES, _SHOOTS = 16, 100, 200, 1000


@kernel
def lay_out(form: Row, orders: Table, key: int, branches: Table, nodes: Table) -> tuple[int, int]:
    """Fill the tables. Returns the number of rows in each, or zeros if they are too small."""
    _plant(form, key, branches[0])
    count, node_count, index = 1, 0, 0
    while index < count:
        if node_count + MOST_NODES > len(nodes) or count + _MOST_FORKS > len(branches):
            return 0, 0
        branch = branches[index]
        branch.first = node_count
        count = _extend(form, orders[branch.order], branches, index, count, nodes)
        _frame(branch, nodes)
        node_count = branch.last + 1
        if branch.order + 1 < len(orders):
            count = _sprout(form, orders[branch.order + 1], branches, index, count, nodes)
            if count < 0:
                return 0, 0
        index += 1
    return count, node_count


@helper
def _seedling_height(form: Row) -> float:
    return float(min(0.14, 0.04 * form.height))


@helper
def _plant(form: Row, key: int, trunk: Row) -> None:
    trunk.parent, trunk.order, trunk.joint, trunk.forked, trunk.key = -1, 0, 0, 0, key
    trunk.attach, trunk.length, trunk.progress = 0.0, form.height, 0.0
    trunk.scale, trunk.room, trunk.shoots = 1.0, 1.0, 0
    trunk.duration = _TRUNK_DONE / (1.0 - _seedling_height(form) / form.height)
    trunk.birth = _TRUNK_DONE - trunk.duration  # before 0, so that a seedling stands at age 0
    trunk.thickening, trunk.deadline, trunk.fade = form.thickening * 1.05, 1.0, NEVER
    sine, cosine = maths.sin_cos(form.lean * lerp(0.6, 1.0, uniform(key, 1)))
    east, south = maths.sin_cos(maths.TAU * uniform(key, 2))
    put(trunk.origin, (0.0, 0.0, 0.0))
    put(trunk.heading, (sine * east, cosine, sine * south))


@helper
def _extend(form: Row, order: Row, branches: Table, index: int, count: int, nodes: Table) -> int:
    """Write a branch's nodes and queue its forks. Returns the new number of branches."""
    branch = branches[index]
    segments = min(max(int(branch.length / (order.segment * branch.scale) + 0.6), 1), MAX_SEGMENTS)
    extra = _BASE_NODES if index == 0 else 0
    branch.last = branch.first + segments + extra
    at, heading, forked = vec(branch.origin), vec(branch.heading), int(branch.forked)
    share, floor = 0.0, floor_under(form, at)
    for step in range(segments + extra + 1):
        node = nodes[branch.first + step]
        put(node.at, at)
        node.arc, node.radius = share * branch.length, 0.0
        node.time = branch.birth + branch.duration * _time_share(branch, share)
        if step == segments + extra:
            break
        progress = lerp(branch.progress, 1.0, share)
        while step > 0 and node.time > 0.0 and progress >= _fork_place(order, branch, forked):
            forked += 1
            heading = _fork(form, order, branches, index, count, node, heading, forked)
            branches[count].joint, branches[count].progress = branch.first + step, progress
            count += 1
        ahead = (
            (step + 1 - extra) / segments if step >= extra else (0.1, 0.28, 0.58)[step] / segments
        )
        heading = _bend(form, order, branch, heading, 0.5 * (share + ahead), ahead - share)
        # Thin wood wanders more than thick, and the foot of the trunk not at all.
        wander = order.wander * (0.5 + progress) if step >= extra else 0.0
        stray = scale(jitter(branch.key, _BENDS + step), wander)
        way = unit(add_scaled(heading, stray, 1.0))
        heading = unit(add_scaled(heading, stray, 0.3))
        distance = (ahead - share) * branch.length
        lowest = floor if way[1] > -0.7 else 0.02 * form.height  # what hangs may pass the floor
        if way[1] < 0.0 and at[1] + way[1] * distance < lowest:
            way = heading = unit((way[0], 0.05, way[2]))
        at, share = add_scaled(at, way, distance), ahead
    return count


@helper
def _time_share(branch: Row, share: float) -> float:
    """Stems lengthen evenly on the clock; other branches shoot out, then slow."""
    return share if branch.order == 0 else share * (0.55 + 0.45 * share)


@helper
def _bend(form: Row, order: Row, branch: Row, heading: Vec3, share: float, step: float) -> Vec3:
    """A branch sags most near its base, and turns up near its tip."""
    if branch.parent < 0:
        rise = form.straighten
    elif branch.order == 0:
        rise = order.upturn
    else:
        rise = 3.0 * order.upturn * share * share - order.gravity * (1.5 - share)
    return unit(add_scaled(heading, UP, rise * step))


@helper
def _fork_place(order: Row, branch: Row, forked: int) -> float:
    if forked >= order.forks or (branch.order > 0 and branch.fade < NEVER):
        return math.inf
    share = (forked + 0.8 * uniform(branch.key, _FORK_PLACES + forked)) / order.forks
    return lerp(order.fork_from, order.fork_to, share)


@helper
def _fork(
    form: Row,
    order: Row,
    branches: Table,
    index: int,
    count: int,
    node: Row,
    heading: Vec3,
    forked: int,
) -> Vec3:
    """Queue a fork as row `count`, and return the heading that is left to the parent."""
    parent, fork = branches[index], branches[count]
    _inherit(parent, index, fork, branch_key(parent.key, _FORKS + forked))
    at, draws = vec(node.at), jitter(fork.key, 0)
    if index == 0:  # spread around the trunk
        turn = _GOLDEN_ANGLE * forked + maths.TAU * uniform(parent.key, 3) + 0.4 * draws[0]
        east, south = maths.sin_cos(turn)
        aside = (east, 0.0, south)
    else:  # side by side, more than one above the other
        level = scale(unit(cross(heading, UP)), 1.0 if (forked + parent.key) & 1 else -1.0)
        aside = add_scaled(level, jitter(fork.key, 1), 0.7)
    aside = across(aside, heading)
    angle = order.fork * (1.0 + 0.2 * draws[1])
    way = _tilt(heading, aside, 0.65 * angle)
    most = (parent.length - node.arc) * (1.15 if index == 0 else 0.95 + 0.1 * draws[2])
    if parent.order == 0:
        fork.room = 1.0 - 0.5 * form.ragged * uniform(fork.key, 4)
    free = 0.92 * room_ahead(form, at, _drift(order, way), fork.room, most / 0.92)
    fork.length = max(lerp(free, most, order.overhang), 0.3 * most)
    fork.order, fork.forked, fork.attach = parent.order, forked, node.arc
    fork.birth, fork.duration = node.time, parent.birth + parent.duration - node.time
    put(fork.origin, at)
    put(fork.heading, way)
    return _tilt(heading, aside, -0.35 * angle)


@helper
def _inherit(parent: Row, index: int, child: Row, key: int) -> None:
    child.parent, child.key, child.shoots = index, key, 0
    child.scale, child.room, child.thickening = parent.scale, parent.room, parent.thickening
    child.deadline, child.fade = parent.deadline, parent.fade


@helper
def _tilt(axis: Vec3, aside: Vec3, angle: float) -> Vec3:
    sine, cosine = maths.sin_cos(angle)
    return add_scaled(scale(axis, cosine), aside, sine)


@helper
def _drift(order: Row, heading: Vec3) -> Vec3:
    """Roughly the way from a branch's base to its tip, once it has sagged and turned up."""
    return unit(add_scaled(heading, UP, 0.3 * order.upturn - 0.55 * order.gravity))


@helper
def _frame(branch: Row, nodes: Table) -> None:
    """Give each node an axis, and a side that does not twist along the branch."""
    side = (0.6, 0.0, 0.8) if branch.parent < 0 else jitter(branch.key, 5)
    for index in range(branch.first, branch.last + 1):
        before, after = nodes[max(index - 1, branch.first)], nodes[min(index + 1, branch.last)]
        along = UP if index == 0 else unit(sub(vec(after.at), vec(before.at)))
        side = across(side, along)
        put(nodes[index].along, along)
        put(nodes[index].side, side)


@helper
def _sprout(form: Row, order: Row, branches: Table, index: int, count: int, nodes: Table) -> int:
    """Queue the side branches of one parent. Returns the new number of branches, or -1."""
    parent = branches[index]
    sheds = parent.order < 2 and parent.fade == NEVER
    start = order.start if parent.fade == NEVER else 0.5 * order.start
    spacing = order.spacing * parent.scale
    arc = 1.1 * _seedling_height(form) if index == 0 else spacing * uniform(parent.key, 6)
    turn, joint, draw = maths.TAU * uniform(parent.key, 7), int(parent.first), _SHOOTS
    while arc < 0.985 * parent.length:
        progress = lerp(parent.progress, 1.0, arc / parent.length)
        while nodes[joint + 1].arc <= arc:
            joint += 1
        if progress >= start or (sheds and (index == 0 or progress > 0.2 * start)):
            if count + order.whorl > len(branches):
                return -1
            for member in range(order.whorl):
                child = branches[count]
                _inherit(parent, index, child, branch_key(parent.key, draw + member))
                child.order, child.joint, child.attach = parent.order + 1, joint, arc
                around = turn + maths.TAU * member / order.whorl
                _aim(order, parent, child, nodes, around, (progress - start) / (1.0 - start))
                _size(form, order, parent, child, progress, start)
                count += 1
            parent.shoots += order.whorl
        draw += order.whorl
        turn += order.phyllotaxis
        close = lerp(1.25, 0.6, progress)  # shoots crowd towards a tip, and on a sapling
        if index == 0:
            close *= lerp(0.1, 1.0, math.sqrt(min(progress / max(start, 0.3), 1.0)))
            close *= form.juvenile_spacing if progress < start else 1.0
        arc += spacing * close * lerp(0.7, 1.3, uniform(parent.key, -draw))
    return count


@helper
def _aim(order: Row, parent: Row, child: Row, nodes: Table, around: float, share: float) -> None:
    """Set where and when a side branch starts, and which way it points."""
    before, after = nodes[child.joint], nodes[child.joint + 1]
    between = (child.attach - before.arc) / (after.arc - before.arc)
    at, along = blend(vec(before.at), vec(after.at), between), vec(before.along)
    draws = jitter(child.key, 0)
    aside = _tilt(vec(before.side), cross(along, vec(before.side)), around + 0.35 * draws[0])
    aside = (aside[0], aside[1] * (1.0 - 0.97 * order.flatness), aside[2])
    if parent.parent >= 0:  # towards the light, not back through the crown
        aside = add_scaled(unit(aside), unit((at[0], 0.0, at[2])), 0.5)
    if share < 0.0:  # to be shed: any of the angles that a crown shows at once
        share = lerp(0.15, 0.9, uniform(child.key, 8))
    angle = along_curve(order.angle, share) + 0.16 * draws[1]
    put(child.origin, at)
    put(child.heading, _tilt(along, across(aside, along), angle))
    child.birth = lerp(before.time, after.time, between)
    child.forked, child.progress = 0, 0.0


@helper
def _size(form: Row, order: Row, parent: Row, child: Row, progress: float, start: float) -> None:
    """Set how long a side branch gets, how fast, and when it is shed."""
    left = parent.length - child.attach + 0.35 * parent.length / (1.0 - parent.progress)
    most = min(order.length * parent.scale, order.ratio * left)
    most *= lerp(0.7, 1.1, uniform(child.key, 9))
    if child.order == 1:
        child.room = 1.0 + form.ragged * (0.3 - 1.3 * uniform(child.key, 4))
    if progress < start:
        lead = (1.0 - start) * math.sqrt(progress / start)  # of the parent's tip when it is shed
        outgrown = progress + (0.75 if child.parent == 0 else 1.0) * lead
        share = (outgrown - parent.progress) / (1.0 - parent.progress)
        shed = parent.birth + parent.duration * _time_share(parent, share)
        child.deadline = min(shed, (DIE_BACK + child.birth) / (DIE_BACK + 1.0) - 1e-6)
        child.fade = (DIE_BACK + 1.0) * child.deadline
        if child.order == 1:
            child.scale = lerp(0.2, 0.9, math.sqrt(outgrown))
            span = form.crown_radius * form.juvenile_size * lerp(0.7, 1.1, uniform(child.key, 9))
            most = min(most, span) * math.sqrt(outgrown)
    way = _drift(order, vec(child.heading))
    free = room_ahead(form, vec(child.origin), way, child.room, most)
    if child.order > 1 and free < most:  # or the envelope would show, as on a clipped hedge
        free *= lerp(0.75, 1.0, uniform(child.key, 12))
    shortest = min(most, 0.8 * order.segment * child.scale)
    child.length = max(lerp(free, most, order.overhang), shortest)
    pace = 0.35 if child.order > 1 else 1.0 if child.fade == NEVER else 1.6
    wanted = form.limb_time * child.length / form.crown_radius * pace
    child.duration = min(
        wanted, (child.deadline - child.birth) * (0.8 if child.order == 1 else 0.6)
    )
    child.thickening = 2.5 * child.duration
