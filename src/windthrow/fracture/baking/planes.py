"""The `planes` pattern: cut the largest piece in two until there are enough.

The cuts are the hierarchy. When a cut leaves one side in unconnected lumps, a further split
without a cap parts them. Crumbs stay where they are, and join a neighbour at the end.
"""

import heapq
from typing import NamedTuple

import numpy as np

from windthrow.core import maths, random
from windthrow.core.arrays import Floats, Longs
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
from windthrow.geometry.clip import Piece, clip, heights_over, select
from windthrow.geometry.contact import touching
from windthrow.geometry.labels import boxes_by, components, overlapping
from windthrow.geometry.parts import Parts, parts_of
from windthrow.geometry.rows import best_of, sums_by
from windthrow.geometry.vectors import add_scaled, dot, scale, unit

_TRIES = 12


class _Lumps(NamedTuple):
    """The things in a piece that do not touch each other."""

    of_point: Longs
    volumes: Floats
    centers: Floats
    boxes: Floats


class _Node(NamedTuple):
    piece: Piece
    lumps: _Lumps
    root: int
    depth: int
    key: int  # of its random draws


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
    return Division(shards, contacts, gaps, hierarchy, np.array(hierarchy.leaves)[owners])


class _Cutter:
    def __init__(self, job: Job, pattern: Planes) -> None:
        self.job, self.pattern = job, pattern
        self.planes: list[list[float]] = job.planes.tolist()
        self.splits: list[int] = []
        self.nodes: dict[int, _Node] = {}  # the leaves so far
        self.surplus: list[Piece] = []  # separate parts that get no leaf
        self.queue: list[tuple[float, int]] = []
        self.crumb = 0.0

    def run(self) -> None:
        job, key = self.job, random.stream(self.job.seed, "planes")
        for root, piece in enumerate(job.roots):
            node = _Node(piece, self._lumps_of(piece), root, 0, random.branch(key, root))
            self.nodes[root] = self._by_true_contact(node) if len(job.planes) == 0 else node
        total = sum(float(node.lumps.volumes.sum()) for node in self.nodes.values())
        self._separate(list(self.nodes))
        self.crumb = CRUMB * total / job.pieces
        while self.queue and len(self.nodes) < job.pieces:
            index = heapq.heappop(self.queue)[1]
            if halves := self._halves(self.nodes[index]):
                self._separate(self._split(index, halves))

    def _split(self, index: int, halves: list[tuple[Piece, _Lumps]]) -> list[int]:
        parent, first = self.nodes.pop(index), len(self.job.roots) + 2 * len(self.splits)
        self.splits.append(index)
        for side, (piece, lumps) in enumerate(halves):
            key = random.branch(parent.key, -1 - side)
            self.nodes[first + side] = _Node(piece, lumps, parent.root, parent.depth + 1, key)
        return [first, first + 1]

    def _separate(self, pending: list[int]) -> None:
        """Split these new nodes until each has one lump that counts, then queue them."""
        for index in pending:  # grows as it is read
            node = self.nodes[index]
            if node.depth >= self.job.max_depth:
                continue
            lumps = node.lumps
            main = np.flatnonzero(lumps.volumes > self.crumb)
            if len(main) > 1 and len(self.nodes) < self.job.pieces:
                upper = np.zeros(len(lumps.volumes), bool)
                upper[main] = upper_half(lumps.centers[main])
                pending += self._split(index, [_take(node, upper), _take(node, ~upper)])
                continue
            largest = int(lumps.volumes.argmax())
            if (lumps.boxes[largest, 1] - lumps.boxes[largest, 0]).max() >= self.job.min_size:
                luck = maths.exp(5 * self.pattern.size_spread * random.uniform(node.key, 0))
                heapq.heappush(self.queue, (-float(lumps.volumes[largest]) * luck, index))

    def _halves(self, node: _Node) -> list[tuple[Piece, _Lumps]] | None:
        """The two sides of a plane through the node's largest lump: above, then below."""
        largest = int(node.lumps.volumes.argmax())
        for attempt in range(_TRIES):
            plane, heights = self._plane(node, largest, attempt)
            caps = 2 * len(self.planes) + 1, 2 * len(self.planes)
            pieces = [clip(node.piece, heights, cap) for cap in caps]
            if not all(len(piece.edges) for piece in pieces):
                continue
            halves = [(piece, self._lumps_of(piece)) for piece in pieces]
            lighter = min(lumps.volumes.max() for _, lumps in halves)
            if lighter > 0.02 * abs(node.lumps.volumes[largest]) or attempt == _TRIES - 1:
                self.planes.append(plane)
                return halves
        return None

    def _plane(self, node: _Node, lump: int, attempt: int) -> tuple[list[float], Floats]:
        """A plane, and the height of each of the node's points above it."""
        key, lumps = random.branch(node.key, 1 + attempt), node.lumps
        rise, (sine, cosine) = random.uniform(key, 0), maths.sin_cos(7e3 * random.uniform(key, 1))
        ring = 2 * (rise * (1 - rise)) ** 0.5
        wild = (ring * sine, 2 * rise - 1, ring * cosine)
        longest = int((lumps.boxes[lump, 1] - lumps.boxes[lump, 0]).argmax())
        axis = (float(longest == 0), float(longest == 1), float(longest == 2))
        bias = self.pattern.long_axis_bias
        normal = unit(add_scaled(scale(wild, (1 - bias) * np.sign(wild[longest])), axis, bias))
        middle = dot(normal, lumps.centers[lump].tolist())
        heights = heights_over(node.piece.points, np.array([[*normal, middle]]), 0)
        own = heights if len(lumps.volumes) == 1 else heights[lumps.of_point == lump]
        slide = 0.9 * self.pattern.jitter * (2 * random.uniform(key, 2) - 1)
        shift = slide * float(own.max() if slide > 0 else -own.min())
        if np.count_nonzero(np.abs(heights - shift) < 1e-9) > 2 and _is_flush(
            node, heights - shift
        ):
            shift += 0.05 * float(own.max())
        return [*normal, middle + shift], heights - shift

    def _lumps_of(self, piece: Piece) -> _Lumps:
        """Parts whose boxes meet may touch, so they stay together; but not solids of one body."""
        parts = parts_of(piece, self.job.solid.thicknesses)
        if len(parts.volumes) == 1:
            return _lumps(parts, None, 1)
        if len(self.job.planes):  # a proxy cell is convex, and carries whatever lies with it
            return _lumps(parts, np.zeros(len(parts.volumes), np.int64), 1)
        one, other = overlapping(parts.boxes, margin=CONTACT_GAP * self.job.solid.frame.size).T
        is_hollow = parts.volumes < 0
        near = (parts.bodies[one] != parts.bodies[other]) | is_hollow[one] | is_hollow[other]
        return _lumps(parts, *components(len(parts.volumes), one[near], other[near]))

    def _by_true_contact(self, node: _Node) -> _Node:
        """The whole model, with its truly separate parts as lumps, less those that get no leaf."""
        solid = self.job.solid
        if (solid.bodies == solid.bodies[0]).all():
            return node
        parts = parts_of(node.piece, solid.thicknesses)
        meshes, rooms = parts.labels[solid.triangles[:, 0]], np.zeros_like(parts.bodies)
        gap = CONTACT_GAP * solid.frame.size
        labels = touching(
            solid.points, solid.triangles, meshes, parts.boxes, parts.bodies, rooms, gap
        )
        node = node._replace(lumps=_lumps(parts, *labels))
        worthy = worth_a_leaf(node.lumps.volumes, self.job.pieces)
        if worthy.all():
            return node
        self.surplus.append(_take(node, ~worthy)[0])
        piece, lumps = _take(node, worthy)
        return node._replace(piece=piece, lumps=lumps)


def _lumps(parts: Parts, labels: Longs | None, count: int) -> _Lumps:
    of_point, volumes, moments, boxes = parts[:4]
    if labels is not None:
        of_point, boxes = labels[of_point], boxes_by(labels.repeat(2), boxes.reshape(-1, 3), count)
        volumes, moments = sums_by(labels, volumes, count), sums_by(labels, moments, count)
    centers = moments / np.maximum(volumes, 1e-100)[:, None]
    return _Lumps(
        of_point, volumes, np.minimum(np.maximum(centers, boxes[:, 0]), boxes[:, 1]), boxes
    )


def _take(node: _Node, chosen: np.ndarray) -> tuple[Piece, _Lumps]:
    of_point, *rows = node.lumps
    kept = chosen[of_point]
    renamed = (np.cumsum(chosen) - 1)[of_point[kept]]
    return select(node.piece, kept), _Lumps(renamed, *(row[chosen] for row in rows))


def _is_flush(node: _Node, heights: Floats) -> bool:
    """Whether a face lies in the plane. Cutting there would leave a flap with no thickness."""
    edges = node.piece.edges
    faces = np.cumsum(np.diff(edges[:, 2], prepend=edges[0, 2]) != 0)
    return bool((np.bincount(faces, np.abs(heights[edges[:, 0]]) > 1e-9) == 0).any())
