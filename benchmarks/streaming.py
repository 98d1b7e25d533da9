"""The cost of a system and of an idle frame, and memory over a long journey."""

import gc
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from statistics import mean, median

import esper

from benchmarks.harness import Figure, best_seconds
from windthrow.schedule import App, Stage
from windthrow.streaming import SaveFile, Streamer

TITLE = "Schedule and streaming"
METHOD = f"""
Empty systems are spread over the five stages and timed as whole frames, against as many empty
processors in esper {esper.version}. An idle frame has every tile resident and a focus that moves
within its tile. The journey is a straight walk across 10,000 tiles at radius 1, with one worker,
16 kB of data a tile and a change saved for every tenth. Memory is what `tracemalloc` counts every
500 tiles, which leaves out SQLite's page cache of at most 2 MB.
"""

DT = 1 / 60
FRAMES = 2_000
JOURNEY = 10_000


def repeated(frame: Callable[[float], object]) -> Callable[[], None]:
    def run() -> None:
        for _ in range(FRAMES):
            frame(DT)

    return run


def empty_systems(count: int) -> Figure:
    app = App()
    esper.switch_world(f"{count} processors")
    for index in range(count):
        app.system(list(Stage)[index % len(Stage)])(lambda app: None)
        kind = type("Empty", (esper.Processor,), {"process": lambda self, dt: None})
        esper.add_processor(kind())
    times = best_seconds(repeated(app.update), repeated(esper.process), repeats=9)
    ours, theirs = (1e9 * seconds / FRAMES / count for seconds in times)
    return Figure(
        f"An empty system against an esper processor, {count} of each",
        ours / theirs,
        at_most=2,
        detail=f"{ours:.0f} ns against {theirs:.0f} ns",
    )


def settled_frame(radius: int) -> Callable[[float], None]:
    app = App()
    tiles = Streamer(load=str, attach=lambda key, data: None, detach=str, radius=radius)
    app.add(tiles)

    def frame(dt: float) -> None:
        tiles.focus = app.frame % 64, 0
        app.update(dt)

    while len(tiles.resident) < (2 * radius + 1) ** 2 or tiles.covered:
        frame(DT)
    return frame


def idle_frames() -> Figure:
    times = best_seconds(repeated(settled_frame(30)), repeated(settled_frame(3)), repeats=25)
    wide, narrow = (1e6 * seconds / FRAMES for seconds in times)
    return Figure(
        "An idle frame at radius 30 against radius 3",
        wide / narrow,
        at_most=1.05,
        detail=f"{wide:.2f} µs with 3,721 tiles, {narrow:.2f} µs with 49",
    )


def journey(save: SaveFile) -> Figure:
    app, scene, held = App(), {}, []
    tiles = Streamer(
        load=lambda key: (save.get(key), bytearray(16_000)),
        attach=scene.__setitem__,
        detach=scene.pop,
        changes=lambda key: None if key[0] % 10 else b"rubble" * 20,
        save=save,
        tile_size=1,
        radius=1,
    )
    app.add(tiles)
    tracemalloc.start()
    for x in range(1, JOURNEY + 1):
        tiles.focus = x, 0
        app.update(DT)
        while not tiles.idle:
            time.sleep(1e-4)
            app.update(DT)
        if x % 500 == 0:
            save.flush()
            gc.collect()
            held.append(tracemalloc.get_traced_memory()[0] / 1e3)
    tracemalloc.stop()
    tiles.leave()
    return Figure(
        "Memory over the last quarter of 10,000 tiles of travel against the first",
        mean(held[-5:]) / mean(held[:5]),
        at_most=1.05,
        detail=f"always {min(held):.0f}-{max(held):.0f} kB; {len(save.keys()):,} tiles saved",
    )


def saving(save: SaveFile) -> Figure:
    puts, flushes = [], []
    for index in range(200):
        start = time.perf_counter()
        save.put(("timed", index), bytes(10_000))
        puts.append(time.perf_counter() - start)
        save.flush()
        flushes.append(time.perf_counter() - start)
    return Figure(
        "What a frame pays to save a 10 kB tile",
        1e6 * median(puts),
        unit="µs",
        detail=f"median; waiting for the disk would take {1e6 * median(flushes):,.0f} µs",
    )


def measure() -> list[Figure]:
    figures = [empty_systems(count) for count in (5, 20, 200)]
    with tempfile.TemporaryDirectory() as folder, SaveFile(Path(folder, "world.save")) as save:
        return [*figures, idle_frames(), journey(save), saving(save)]
