"""Baking a folder on one core and on two."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import Figure
from windthrow.apps import scenes
from windthrow.formats.gltf.builder import GlbBuilder

TITLE = "Many models"
METHOD = """
The whole command `windthrow bake FOLDER --pieces 300 --seeds 8`, from its start to its exit, on the
six built-in scenes saved as GLB files, with compiled kernels cached. It is confined to one core
with `--jobs 1`, and to two with `--jobs 2`. Each figure is the better of two runs, taken in turns.
"""
MODELS = ("arch", "bridge", "chapel", "tower", "vase", "wall")
SEEDS = 8


def seconds_to_bake(folder: Path, cores: int, seeds: int = SEEDS) -> float:
    command = [sys.executable, "-m", "windthrow", "bake", folder / "models", "-o", folder / "out"]
    options = f"--pieces 300 --seeds {seeds} --jobs {cores}".split()
    confine = None
    if hasattr(os, "sched_setaffinity"):

        def confine() -> None:
            os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])

    start = time.perf_counter()
    subprocess.run([*command, *options], check=True, capture_output=True, preexec_fn=confine)
    return time.perf_counter() - start


def measure() -> list[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder, best = Path(name), {1: float("inf"), 2: float("inf")}
        for model in MODELS:
            glb = GlbBuilder()
            glb.node(model, mesh=glb.mesh(glb.primitives(getattr(scenes, model)())))
            glb.write(folder / "models" / f"{model}.glb")
        seconds_to_bake(folder, 2, seeds=1)
        for cores in (1, 2, 1, 2):
            shutil.rmtree(folder / "out")
            best[cores] = min(best[cores], seconds_to_bake(folder, cores))
        idle = seconds_to_bake(folder, 2)
        megabytes = sum(path.stat().st_size for path in (folder / "out").iterdir()) / 1e6
    bakes = len(MODELS) * SEEDS
    return [
        Figure(
            "Throughput on two cores over that on one",
            best[1] / best[2],
            at_least=1.6,
            detail=f"{bakes} bakes in {best[2]:.1f} s and in {best[1]:.1f} s",
        ),
        Figure(
            "A run that finds all up to date", idle, "s", detail=f"{megabytes:,.0f} MB of bakes"
        ),
    ]
