"""A hierarchy for leaves that were cut all at once: merges along bonds, in reverse."""

import heapq

import numpy as np

from windthrow.core.arrays import Floats, Longs
from windthrow.fracture.baking.division import Job, upper_half
from windthrow.fracture.baking.links import Links
from windthrow.fracture.baking.shards import Shards
from windthrow.fracture.hierarchy import Hierarchy
from windthrow.geometry.labels import boxes_by
from windthrow.geometry.rows import sums_by


class _Clusters:
    """The leaves come first; each merge adds a cluster."""

    def __init__(self, volumes: Floats, boxes: Floats) -> None:
        self.volumes: list[float] = volumes.tolist()
        self.lows: list[list[float]] = boxes[:, 0].tolist()
        self.highs: list[list[float]] = boxes[:, 1].tolist()
        self.children: dict[int, tuple[int, int]] = {}

    def merge(self, first: int, second: int) -> int:
        self.children[len(self.volumes)] = first, second
        self.volumes.append(self.volumes[first] + self.volumes[second])
        self.lows.append(list(map(min, self.lows[first], self.lows[second])))
        self.highs.append(list(map(max, self.highs[first], self.highs[second])))
        return len(self.volumes) - 1

    def merge_by_place(self, clusters: list[int]) -> int:
        """One cluster of several that share no bond."""
        if len(clusters) == 1:
            return clusters[0]
        upper = upper_half(np.array([np.add(self.lows[c], self.highs[c]) for c in clusters]))
        halves = (np.array(clusters)[side].tolist() for side in (upper, ~upper))
        return self.merge(*map(self.merge_by_place, halves))

    def size(self, cluster: int) -> float:
        return max(map(float.__sub__, self.highs[cluster], self.lows[cluster]))


def merge_upward(
    job: Job, shards: Shards, contacts: Links, owners: Longs, roots: Longs
) -> tuple[Hierarchy, Longs]:
    """The hierarchy over the groups of shards that `owners` names, and the leaf of each group.

    `roots` has each group's root. Groups below where cutting must stop share a leaf.
    """
    count = len(roots)
    boxes = boxes_by(owners.repeat(2), shards.boxes.reshape(-1, 3), count)
    clusters = _Clusters(sums_by(owners, shards.volumes, count), boxes)
    pairs = owners[contacts.pairs]
    inner = (pairs[:, 0] != pairs[:, 1]) & (roots[pairs[:, 0]] == roots[pairs[:, 1]])
    tops: list[list[int]] = [[] for _ in job.roots]
    for top in _merge_bonded(clusters, pairs[inner], contacts.areas[inner]):
        leaf = top
        while leaf >= count:
            leaf = clusters.children[leaf][0]
        tops[roots[leaf]].append(top)
    return _split_downward(job, clusters, [clusters.merge_by_place(top) for top in tops], count)


def _merge_bonded(clusters: _Clusters, pairs: Longs, areas: Floats) -> list[int]:
    """Merge the smallest cluster with the small neighbour that it shares most with, to the end."""
    volumes = clusters.volumes
    shared: dict[int, dict[int, float]] = {leaf: {} for leaf in range(len(volumes))}
    for (first, second), area in zip(pairs.tolist(), areas.tolist(), strict=True):
        shared[first][second] = shared[second][first] = shared[first].get(second, 0.0) + area
    queue = sorted(zip(volumes, shared, strict=True))
    while queue:
        small = heapq.heappop(queue)[1]
        if not shared.get(small):
            continue
        around = shared.pop(small)
        mate = max(around, key=lambda other: around[other] / max(volumes[other], 1e-100))
        merged = clusters.merge(mate, small)
        for other, area in shared.pop(mate).items():
            around[other] = around.get(other, 0.0) + area
        del around[small], around[mate]
        for other, area in around.items():
            theirs = shared[other]
            theirs.pop(small, None)
            theirs.pop(mate, None)
            theirs[merged] = area
        shared[merged] = around
        heapq.heappush(queue, (volumes[merged], merged))
    return list(shared)


def _split_downward(
    job: Job, clusters: _Clusters, tops: list[int], count: int
) -> tuple[Hierarchy, Longs]:
    """Number the clusters by splitting the largest first."""
    nodes = dict(zip(tops, range(len(tops)), strict=True))
    queue = sorted((-clusters.volumes[top], top, 0) for top in tops)
    splits: list[int] = []
    while queue:
        _, cluster, depth = heapq.heappop(queue)
        if cluster >= count and depth < job.max_depth and clusters.size(cluster) >= job.min_size:
            splits.append(nodes[cluster])
            for child in clusters.children[cluster]:
                nodes[child] = len(nodes)
                heapq.heappush(queue, (-clusters.volumes[child], child, depth + 1))
    for cluster in reversed(clusters.children):
        for child in clusters.children[cluster]:
            nodes.setdefault(child, nodes[cluster])
    return Hierarchy(len(tops), splits), np.array([nodes[leaf] for leaf in range(count)])
