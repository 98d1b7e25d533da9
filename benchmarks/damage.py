"""The cost of a hit, of the loads, and of following a collapse in Rapier."""

import itertools
import math
import statistics
import time
from collections.abc import Iterator

import numpy as np
import rapier3d
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

import windthrow as wt
from benchmarks.harness import Figure, best_seconds
from windthrow.adapters.rapier import Physics
from windthrow.apps import scenes
from windthrow.fracture import STONE, Bake, Blast, Breakable

TITLE = "Damage"
METHOD = """
The walls are 0.4 m thick and cut into Voronoi pieces of one size. A hit is a blast of radius 0.3 m
on an intact wall, with its islands and their masses; the figure is the median over 25 places.
SciPy's `connected_components` is given its matrix ready made.

`loads` is timed whole. SciPy is timed on the factoring and solving alone of the same network of
springs, by SuperLU in its symmetric mode.

The collapse is the demo's tower in 1,000 pieces, with its base blown out, for eight seconds with
the default settings. Ours is the blow, every `Physics.update` and a read of all poses at each
step. The shapes are prepared beforehand. Our part runs on one thread, so its share grows with the
threads that Rapier has.
"""

_QUADS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def wall(pieces: int) -> Bake:
    side = math.sqrt(pieces / 1000)
    corners = list(itertools.product((-2.5 * side, 2.5 * side), (0, 4 * side), (-0.2, 0.2)))
    triangles = [t for a, b, c, d in _QUADS for t in ((a, b, c), (a, c, d))]
    return wt.fracture.bake(wt.Mesh(corners, triangles), pieces=pieces)


def hit_seconds(*bakes: Bake) -> list[float]:
    times: list[list[float]] = [[] for _ in bakes]
    for x, y in itertools.product(np.linspace(-2, 2, 5), np.linspace(1, 3, 5)):
        blow = Blast(at=(x, y, 0.1), radius=0.3, damage=10)
        for bake, taken in zip(bakes, times, strict=True):
            best = math.inf
            for breakable in [Breakable(bake) for _ in range(3)]:
                start = time.perf_counter()
                broke = breakable.hit(blow)
                assert sum(island.mass for island in broke.detached) > 0
                breakable.islands()
                best = min(best, time.perf_counter() - start)
            taken.append(best)
    return [statistics.median(taken) for taken in times]


def hits(small: Bake, large: Bake) -> list[Figure]:
    on_small, on_large = hit_seconds(small, large)
    ends = np.searchsorted(large.hierarchy.leaves, large.bonds.pairs).T
    graph = sparse.csr_array((np.ones(len(large.bonds)), tuple(ends)), shape=(10_000, 10_000))
    (scipy,) = best_seconds(lambda: connected_components(graph, directed=False), repeats=20)
    large_us = f"{on_large * 1e6:.0f} µs"
    return [
        Figure(
            "A hit on 10,000 pieces, to one on 1,000",
            on_large / on_small,
            at_most=2,
            detail=f"{large_us}, {on_small * 1e6:.0f} µs",
        ),
        Figure(
            "That hit, to one `connected_components` pass",
            on_large / scipy,
            at_most=1,
            detail=f"{large_us}, {scipy * 1e6:.0f} µs",
        ),
    ]


def spring_network(breakable: Breakable) -> tuple[sparse.csc_array, np.ndarray, sparse.csr_array]:
    """The stiffness and loads of the free leaves, and what turns their motion into bond loads."""
    bake, bonds = breakable.bake, breakable.bake.bonds
    blocks = np.tile(np.eye(6), (len(bonds), 2, 1, 1))
    arms = bonds.centers[:, None] - bake.centers[bonds.pairs]
    blocks[:, :, :3, 3:] = np.cross(arms[:, :, None], np.eye(3))
    blocks[:, 1] *= -1
    layout = blocks.reshape(-1, 6, 6), bonds.pairs.ravel(), 2 * np.arange(len(bonds) + 1)
    stretch = sparse.bsr_array(layout, shape=(6 * len(bonds), 6 * len(bake.hierarchy))).tocsc()
    free = np.setdiff1d(bake.hierarchy.leaves, breakable.anchored)
    stretch = stretch[:, (6 * free[:, None] + np.arange(6)).ravel()]
    slide = bonds.areas / np.linalg.norm(arms[:, 0] - arms[:, 1], axis=1)
    stiffness = np.repeat(np.column_stack([slide, slide * bonds.areas / 12]), 3, axis=1)
    to_loads = sparse.diags_array(stiffness.ravel()) @ stretch
    weights = np.zeros((len(free), 6))
    weights[:, 1] = -9.81 * STONE.density * bake.volumes[free]
    return (stretch.T @ to_loads).tocsc(), weights.ravel(), to_loads.tocsr()


def loads(bake: Bake) -> Figure:
    breakable = Breakable(bake)
    matrix, weights, to_loads = spring_network(breakable)
    start = time.perf_counter()
    factors = splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    motion = factors.solve(weights)
    scipy = time.perf_counter() - start
    (ours,) = best_seconds(breakable.loads, repeats=3)
    theirs = (to_loads @ motion).reshape(-1, 6)[:, :3]
    apart = np.abs(breakable.loads().forces - theirs).max() / np.abs(theirs).max()
    return Figure(
        f"`loads` on {len(bake.hierarchy.leaves):,} pieces, as fast as SciPy's sparse solve",
        scipy / ours,
        detail=f"{ours * 1e3:.0f} ms, {scipy * 1e3:,.0f} ms; forces agree to {apart:.0e}",
    )


def collapse_seconds(bake: Bake, threads: int) -> tuple[float, float, int]:
    """Our time, Rapier's, and the islands at the end."""
    world = rapier3d.PhysicsWorld(gravity=(0, -9.81, 0))
    world.set_num_threads(threads)
    world.add_collider(rapier3d.Collider.cuboid(100, 5, 100).translation((0, -5, 0)))
    physics = Physics(world)
    tower = physics.add(Breakable(bake))
    start, stepping = time.perf_counter(), 0.0
    physics.hit(Blast(at=(1.8, 2.1, 0), radius=4.2, damage=6), push=6)
    for _ in range(8 * 60):
        before = time.perf_counter()
        world.step()
        stepping += time.perf_counter() - before
        physics.update()
        poses = tower.poses
    ours = time.perf_counter() - start - stepping
    assert np.median(poses[:, 1]) < 3, "the tower must have come down"
    return ours, stepping, len(tower.bodies)


def collapses() -> Iterator[Figure]:
    bake = wt.fracture.bake(scenes.tower(), pieces=1000)
    collapse_seconds(bake, 1)  # loads the kernels
    for threads, name in (1, "one thread"), (2, "two threads"):
        ours, rapier, islands = collapse_seconds(bake, threads)
        yield Figure(
            f"What a 1,000-piece collapse adds to Rapier's steps on {name}",
            100 * ours / rapier,
            "%",
            at_most=30,
            detail=f"{ours:.2f} s, {rapier:.2f} s; it ends in {islands} islands",
        )


def measure() -> list[Figure]:
    small, large = wall(1000), wall(10_000)
    return [*hits(small, large), *collapses(), loads(small), loads(large)]
