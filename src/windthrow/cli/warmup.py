"""`windthrow warmup`: compile every kernel now, so that no later call has to wait for it."""

import json
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import windthrow as wt
from windthrow.cli.messages import say
from windthrow.core.errors import MissingExtraError


def warmup(
    as_json: Annotated[bool, typer.Option("--json", help="Print a report for scripts.")] = False,
) -> None:
    """Compile for this machine ahead of time, as when building an image or installing a game."""
    from windthrow.core.kernel import cache_root

    if (folder := cache_root()) is None:
        raise wt.WindthrowError(
            "there is nowhere to keep compiled code; set WINDTHROW_CACHE to a writable folder"
        )
    steps: dict[str, Callable[[], None]] = {"baking": _bake, "damage": _damage, "trees": _grow}
    seconds = {}
    for name, step in steps.items():
        say(f"Compiling {name} ...")
        started = time.perf_counter()
        step()
        seconds[name] = round(time.perf_counter() - started, 2)
    summary = f"Ready, after {sum(seconds.values()):.0f} s. The compiled code is in {folder}"
    print(json.dumps({"cache": str(folder), "seconds": seconds}) if as_json else summary)


def _awkward_model() -> "wt.Mesh":
    """Every kind of part: a hollow, an overlap, a warped hole, and a card that touches nothing."""
    import numpy as np

    corners = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]])
    faces = np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])
    positions = np.concatenate([corners, 0.05 + 0.3 * corners, 0.3 + corners, 2 + corners])
    triangles = [faces, 4 + faces[:, ::-1], 8 + faces[1:3], 12 + faces[:1]]
    return wt.Mesh(positions, np.concatenate(triangles), uvs=positions[:, :2])


def _bake() -> None:
    for pattern in ("voronoi", "planes"):
        baked = wt.fracture.bake(_awkward_model(), 6, pattern=pattern, roughness=0.5)
    with tempfile.TemporaryDirectory() as folder:
        wt.write_bake(baked, Path(folder, "warm.glb"), pieces=3)


def _damage() -> None:
    baked = wt.fracture.bake(_awkward_model(), 12)
    ruin = wt.fracture.Breakable(baked)
    ruin.loads()
    ruin.bore((0.4, -1, 0.1), (0.4, 2, 0.1), 0.05)
    ruin.hit(wt.fracture.Blast(at=(0, 0, 0), radius=0.5, damage=10))
    ruin.settle()
    with suppress(MissingExtraError):
        from windthrow.apps.smash import smash

        smash(baked, seconds=1)


def _grow() -> None:
    tree = wt.trees.Tree("shrub").at(3)
    tree.meshes()
    tree.shape()
    tree.raycast((1, 0.1, 0), (-1, 0, 0))
    tree.cut(0, 0.5).fallen.meshes()
    wt.trees.Scatter(wt.trees.Pool(["shrub"]), {"shrub": 50}).tile((0, 0), 32)
    with suppress(MissingExtraError):
        from windthrow.adapters.panda3d import Forest

        list(Forest.prepare([tree]))
