"""The `planes` pattern: cut the largest piece in two until there are enough.

The cuts are the hierarchy. When a cut leaves one side in unconnected lumps, a further split
without a cap parts them. Crumbs stay where they are, and join a neighbour at the end.
"""

import heapq
import math

import numpy as np

from windthrow.core import maths, random
from windthrow.core.arrays import Bools, Floats, Longs, Vec3
from windthrow.core.kernel import helper, kernel
from windthrow.fracture.baking.division import (
    CRUMB,
    Division,
    Job,
    grow_from,
    upper_half,
    worth_a_leaf,
)
from windthrow.fracture.baking.links import contacts_of, gaps_of
from windthrow.fracture.baking.shards import shards_of
from windthrow.fracture.baking.solid import CONTACT_GAP
from windthrow.fracture.hierarchy import Hierarchy
from windthrow.fracture.patterns import Planes
from windthrow.geometry.clip import FACE, START, Piece, clip, select
from windthrow.geometry.contact import touching
from windthrow.geometry.labels import boxes_meet, components, number_sets, unite
from windthrow.geometry.parts import Parts, merged, parts_of
from windthrow.geometry.rows import best_of
from windthrow.geometry.vectors import dot, load, scale, sub, unit

Plane = tuple[float, float, float, float]  # a unit normal, and an offset along it

_TRIES = 12


class _Node:
    """A leaf so far. Its lumps are the things in it that do not touch each other."""

    def __init__(self, piece: Piece, lumps: Parts, is_one_solid: bool = False) -> None:
        self.piece, self.lumps, self.is_one_solid = piece, lumps, bool(is_one_solid)
        self.root = self.depth = self.key = 0  # the key is that of its random draws
        self.volumes: list[float] = lumps.volumes.tolist()
        self.largest = self.volumes.index(max(self.volumes))
        low, high = lumps.boxes[self.largest].tolist()
        self.extents = sub(high, low)
        center = scale(lumps.moments[self.largest].tolist(), 1 / max(*self.volumes, 1e-100))
        self.center: Vec3 = tuple(map(min, map(max, center, low), high))  # type: ignore[assignment]

    def only(self, chosen: Bools) -> "_Node":
        """The node that holds just the `chosen` lumps."""
        kept = chosen[self.lumps.labels]
        renamed = (chosen.cumsum() - 1)[self.lumps.labels[kept]]
        _, volumes, moments, boxes, bodies = self.lumps
        lumps = Parts(renamed, volumes[chosen], moments[chosen], boxes[chosen], bodies[chosen])
        return _Node(select(self.piece, kept), lumps)


def divide_by_planes(job: Job, pattern: Planes) -> Division:
    cutter = _Cutter(job, pattern)
    cutter.run()
    hierarchy = Hierarchy(len(job.roots), cutter.splits)
    nodes = [cutter.nodes[leaf] for leaf in hierarchy.leaves]
    cells = [node.piece for node in nodes] + cutter.surplus
    shards = shards_of(job.solid, cells, np.array(cutter.planes).reshape(-1, 4))
    contacts = contacts_of(job.solid, shards)
    gaps = gaps_of(shards, *components(len(shards.volumes), *contacts.pairs.T))
    seeds = best_of(shards.cell_of, shards.volumes)[: len(nodes)]
    roots = np.array([node.root for node in nodes] + [0])[shards.cell_of]
    owners = grow_from(seeds, roots, contacts, gaps, shards.centers)
    return Division(shards, contacts, gaps, hierarchy, owners)


class _Cutter:
    def __init__(self, job: Job, pattern: Planes) -> None:
        self.job, self.pattern = job, pattern
        self.planes: list[Plane] = job.planes.tolist()
        self.splits: list[int] = []
        self.nodes: dict[int, _Node] = {}
        self.surplus: list[Piece] = []  # separate parts that get no leaf
        self.queue: list[tuple[float, int]] = []
        self.crumb = -math.inf  # the volume of a lump that gets no leaf

    def run(self) -> None:
        job, key = self.job, random.stream(self.job.seed, "planes")
        for root, piece in enumerate(job.roots):
            node = self._node(piece) if job.solid.is_proxy else self._model(piece)
            node.root, node.key, self.nodes[root] = root, random.branch(key, root), node
        total = math.fsum(volume for node in self.nodes.values() for volume in node.volumes)
        self._separate(list(self.nodes))
        self.crumb = CRUMB * total / job.pieces
        while self.queue and len(self.nodes) < job.pieces:
            index = heapq.heappop(self.queue)[1]
            if halves := self._halves(self.nodes[index]):
                self._separate(self._split(index, halves))

    def _split(self, index: int, halves: list[_Node]) -> list[int]:
        parent, first = self.nodes.pop(index), len(self.job.roots) + 2 * len(self.splits)
        self.splits.append(index)
        for side, half in enumerate(halves):
            half.root, half.depth = parent.root, parent.depth + 1
            half.key, self.nodes[first + side] = random.mix(parent.key + 1 + side), half
        return [first, first + 1]

    def _separate(self, pending: list[int]) -> None:
        """Split these new nodes until each has one lump that counts, then queue them."""
        for index in pending:  # grows as it is read
            node = self.nodes[index]
            if node.depth >= self.job.max_depth:
                continue
            main = [lump for lump, volume in enumerate(node.volumes) if volume > self.crumb]
            if len(main) > 1 and len(self.nodes) < self.job.pieces:
                upper = np.zeros(len(node.volumes), bool)
                upper[main] = upper_half(node.lumps.boxes[main].sum(axis=1))
                pending += self._split(index, [node.only(upper), node.only(~upper)])
            elif max(node.extents) >= self.job.min_size:
                luck = 1 + 8 * self.pattern.size_spread * (node.key / 2**32)
                priority = node.volumes[node.largest] * luck * math.sqrt(luck)
                heapq.heappush(self.queue, (-priority, index))

    def _halves(self, node: _Node) -> list[_Node] | None:
        """The two sides of a plane through the node's largest lump: above, then below."""
        for attempt in range(_TRIES):
            plane, heights = self._plane(node, attempt)
            if attempt >= _TRIES // 2:  # a tangle of faces has no centre of mass to speak of
                node.center = tuple(node.piece.points.mean(axis=0).tolist())
            above, below = self._side(node, heights, 1), self._side(node, heights, 0)
            if not (above and below):
                continue
            lighter = min(max(above.volumes), max(below.volumes))
            if lighter > 0.02 * abs(node.volumes[node.largest]) or attempt == _TRIES - 1:
                self.planes.append(plane)
                return [above, below]
        return None

    def _plane(self, node: _Node, attempt: int) -> tuple[Plane, Floats]:
        """A plane, and the height of each of the node's points above it."""
        heights, pattern = np.empty(len(node.piece.points)), self.pattern
        draw = (node.key, attempt, node.extents.index(max(node.extents)), pattern.long_axis_bias)
        lump = node.piece.points, node.lumps.labels, node.largest, node.center
        plane = _draw_plane(*draw, pattern.jitter, *lump, heights)
        if pattern.jitter == 0 and _is_flush(node.piece, heights):
            plane = _draw_plane(*draw, 0.1, *lump, heights)
        return plane, heights

    def _side(self, node: _Node, heights: Floats, side: int) -> _Node | None:
        piece = clip(node.piece, heights, 2 * len(self.planes) + side)
        return self._node(piece, node.is_one_solid) if len(piece.edges) else None

    def _node(self, piece: Piece, was_one_solid: bool = False) -> _Node:
        solid = self.job.solid
        parts = parts_of(piece, solid.thicknesses, was_one_solid=was_one_solid)
        if len(parts.volumes) == 1:
            return _Node(piece, parts, is_one_solid=piece.bodies[0] >= 0)
        labels = np.zeros_like(parts.bodies)  # a proxy cell carries whatever lies with it
        if not solid.is_proxy:
            _label_near(parts, CONTACT_GAP * solid.frame.size, labels)
        return _Node(piece, merged(parts, labels))

    def _model(self, piece: Piece) -> _Node:
        """The whole model, with its truly separate parts as lumps, less those that get no leaf."""
        solid = self.job.solid
        parts = parts_of(piece, solid.thicknesses)
        rooms, gap = np.zeros_like(parts.bodies), CONTACT_GAP * solid.frame.size
        labels = touching(solid.points, solid.triangles, parts, rooms, gap)[0]
        node = _Node(piece, merged(parts, labels))
        worthy = worth_a_leaf(node.lumps.volumes, self.job.pieces)
        if worthy.all():
            return node
        self.surplus.append(node.only(~worthy).piece)
        return node.only(worthy)


@helper
def _normal(key: int, longest: int, bias: float) -> Vec3:
    """A direction drawn evenly from the half sphere about the longest axis, and drawn toward it."""
    rise, (sine, cosine) = random.uniform(key, 0), maths.sin_cos(maths.TAU * random.uniform(key, 1))
    ring = math.sqrt(1 - rise * rise) * (1 - bias)
    turned = (bias + rise * (1 - bias), ring * sine, ring * cosine)
    return unit((turned[-longest], turned[1 - longest], turned[2 - longest]))


@kernel
def _draw_plane(
    key: int,
    attempt: int,
    longest: int,
    bias: float,
    jitter: float,
    points: Floats,
    lumps: Longs,
    lump: int,
    center: Vec3,
    heights: Floats,
) -> Plane:
    """A plane near the `center` of one lump. Fills in the `heights` of all points above it."""
    key = random.branch(key, 1 + attempt)
    normal, slide = _normal(key, longest, bias), 0.9 * jitter * (2 * random.uniform(key, 2) - 1)
    middle, reach = dot(normal, center), 0.0
    for point in range(len(points)):
        heights[point] = dot(load(points, point), normal) - middle
        if lumps[point] == lump:
            reach = max(reach, heights[point] if slide > 0 else -heights[point])
    for point in range(len(points)):
        heights[point] -= slide * reach
    return normal[0], normal[1], normal[2], middle + slide * reach


@kernel
def _label_near(parts: Parts, gap: float, labels: Longs) -> None:
    """Parts whose boxes meet may touch, so they stay together; but not solids of one body."""
    for part in range(len(labels)):
        labels[part] = part
        for other in range(part):
            apart = min(parts.volumes[part], parts.volumes[other]) >= 0.0
            apart &= parts.bodies[part] == parts.bodies[other]
            if not apart and boxes_meet(parts.boxes, part, parts.boxes, other, gap):
                unite(labels, part, other)
    number_sets(labels)


def _is_flush(piece: Piece, heights: Floats) -> bool:
    """Whether a face lies in the plane. Cutting there would leave a flap with no thickness."""
    faces = np.cumsum(np.diff(piece.edges[:, FACE], prepend=piece.edges[0, FACE]) != 0)
    return bool((np.bincount(faces, np.abs(heights[piece.edges[:, START]]) > 1e-9) == 0).any())
