"""What drawing trees costs the processor, with the graphics card's own work left out."""

import math
import os
import statistics
import time
from collections.abc import Callable

import numpy as np

from benchmarks.harness import Figure
from windthrow.adapters.panda3d import Forest, Scene, Sky, TreeView, open_window
from windthrow.trees import Pool, Tree

TITLE = "Drawing"
METHOD = """
A frame is the median processor time of our code, Panda3D's culling and its OpenGL calls, for the
view and two shadow maps. Mesa's `GALLIUM_NOOP` drops the work that a graphics card would do.
The growing trees are oaks of 8 seeds, each at its own age and all in view; the baseline only builds
their meshes on the processor, and neither uploads nor draws them. In the forests the camera walks
and turns, the pool has 12 members, and the haze closes in at 400 m.
"""
_GROWING = 200
_TILE = 64.0


def measure() -> list[Figure]:
    os.environ["GALLIUM_NOOP"] = "true"
    base = open_window(size=(1280, 720), offscreen=True, samples=0)
    base.camLens.set_fov(75)
    growing, rebuilding = _growing(base)
    pool = Pool(["oak", "birch", "spruce"], variants=2, maturities=(0.4, 1.0))
    cases = (10_000, 200), (100_000, 200), (100_000, 2000)
    rounds = [[_forest(base, pool, *case) for case in cases] for _ in range(3)]
    few, many, dense = np.min(rounds, axis=0)
    base.destroy()
    return [
        Figure(
            f"A frame of {_GROWING} trees growing in the shader, over rebuilding their meshes",
            growing / rebuilding,
            at_most=0.1,
            detail=f"{1e3 * growing:.1f} ms against {1e3 * rebuilding:.0f} ms",
        ),
        Figure(
            "A frame of 100,000 pooled trees over one of 10,000, both at 200 a hectare",
            many / few,
            at_most=2,
            detail=f"{1e3 * many:.2f} ms against {1e3 * few:.2f} ms",
        ),
        Figure(
            "The same, with the 100,000 crowded onto the ground of the 10,000",
            dense / few,
            at_most=2,
            detail=f"{1e3 * dense:.2f} ms against {1e3 * few:.2f} ms",
        ),
    ]


def _growing(base) -> tuple[float, float]:
    seeds = [Tree("oak", seed) for seed in range(8)]
    trees = [seeds[index % len(seeds)] for index in range(_GROWING)]
    ages = np.linspace(0.05, 0.95, _GROWING) * trees[0].mature_age
    with Scene(base, auto_update=False) as scene:
        scene.look((0, 40, 150), (0, 0, 0))
        views = [TreeView(scene, tree) for tree in trees]
        for index, view in enumerate(views):
            view.place((8 * (index % 20) - 76, 0, 8 * (index // 20) - 36))

        def grow(frame: int) -> None:
            for view, age in zip(views, (ages + 0.01 * frame).tolist(), strict=True):
                view.age = age
            scene.update(1 / 60)
            base.graphicsEngine.render_frame()

        def rebuild(frame: int) -> None:
            for tree, age in zip(trees, (ages + 0.01 * frame).tolist(), strict=True):
                tree.at(age).meshes()

        return _median(grow, 60), _median(rebuild, 5)


def _forest(base, pool: Pool, count: int, per_hectare: float) -> float:
    scene = Scene(base, sky=Sky(visibility=400.0), auto_update=False)
    forest, draws = Forest(scene, pool), np.random.default_rng(1)
    places = (draws.random((count, 2)) - 0.5) * math.sqrt(1e4 * count / per_hectare)
    tiles, tile_of = np.unique(np.floor(places / _TILE), axis=0, return_inverse=True)
    for tile in range(len(tiles)):
        stand = places[tile_of.ravel() == tile]
        members, yaws = (
            draws.integers(len(pool), size=len(stand)),
            draws.uniform(0, 6.3, len(stand)),
        )
        forest.add(tile, stand, members, yaws)
    assert len(forest) == count

    def walk(frame: int) -> None:
        eye = np.array([0.16 * frame - 20.0, 1.7, 0.0])
        scene.look(eye, eye + np.array([math.cos(0.031 * frame), 0.0, math.sin(0.031 * frame)]))
        scene.update(1 / 60)
        base.graphicsEngine.render_frame()

    with scene:
        return _median(walk, 200)


def _median(frame: Callable[[int], None], count: int) -> float:
    seconds = []
    for index in range(count):
        start = time.process_time()
        frame(index)
        seconds.append(time.process_time() - start)
    return statistics.median(seconds)
