"""What destructible boxes add to a frame of pymunk."""

import gc
import random
import time

import pymunk

from benchmarks.harness import Figure, best_seconds
from windthrow.adapters.pymunk import Physics
from windthrow.boxes import Destructible, Field, Split

TITLE = "2D boxes"
METHOD = """
Dynamic crates settle in a walled pit. Then, in each of 40 frames, 20 are hit and split, so the
count passes from 1,600 to 2,400. "Our code" is all of `Field.hit` and `Physics.update`: handing
every pose back, reading every contact and dealing its damage, and also pymunk's own time to make
and reshape the bodies. Both sides are means over the same frames, from the fastest of 5 runs. In
the heap, gravity presses the chunks together. In the top-down scene they drift with few contacts,
which makes pymunk's step about as cheap as it can be. The idle ratio is rounded to one decimal,
as its two sides run the same code and differ by noise alone.
"""

CRATES, SPLITS, FRAMES, FRAME = 1600, 20, 40, 1 / 60
CRATE = Destructible()


def pit(width: float, height: float, gravity: float) -> pymunk.Space:
    space = pymunk.Space()
    space.gravity = 0, gravity
    corners = [(-100, -100), (width + 100, -100), (width + 100, height + 100), (-100, height + 100)]
    for start, end in zip(corners, corners[1:] + corners[:1], strict=True):
        space.add(pymunk.Segment(space.static_body, start, end, 100))
    return space


def busy_frames(spacing: float, gravity: float) -> tuple[float, float, float]:
    """The milliseconds of our code and of pymunk's step in a frame, and the splits in one."""
    chance, columns = random.Random(1), 80
    space, field = pit(columns * spacing, CRATES / columns * spacing, gravity), Field(1)
    for row, column in (divmod(index, columns) for index in range(CRATES)):
        field.add(CRATE, ((column + 0.5) * spacing, (row + 0.5) * spacing), (48, 48), static=False)
    physics = Physics(space, field)
    for _ in range(90):
        space.step(FRAME)
    physics.update(FRAME)
    gc.collect()
    ours = theirs = splits = 0.0
    for _ in range(FRAMES):
        standing = [chunk for chunk in field.chunks.values() if not chunk.lying]
        targets = chance.sample(standing, SPLITS)
        start = time.perf_counter()
        space.step(FRAME)
        stepped = time.perf_counter()
        for chunk in targets:
            field.hit(chunk.id, chunk.center, chunk.health, (1.0, 0.0))
        events = physics.update(FRAME)
        ours += time.perf_counter() - stepped
        theirs += stepped - start
        splits += sum(isinstance(event, Split) for event in events)
    return 1000 * ours / FRAMES, 1000 * theirs / FRAMES, splits / FRAMES


def busy(name: str, spacing: float, gravity: float) -> Figure:
    runs = [busy_frames(spacing, gravity) for _ in range(5)]
    ours, theirs, splits = min(runs, key=lambda run: run[0] + run[1])
    return Figure(
        f"Our code over pymunk's step, {name}",
        ours / theirs,
        at_most=1,
        detail=f"{ours:.2f} ms and {theirs:.2f} ms a frame, with {splits:.1f} splits; "
        f"pymunk {pymunk.version}",
    )


def idle_steps(count: int, steps: int):
    space, field = pymunk.Space(), Field()
    for index in random.Random(1).sample(range(count), count):
        field.add(CRATE, (index % 100 * 50, index // 100 * 50), (48, 48))
    physics = Physics(space, field)

    def run() -> None:
        for _ in range(steps):
            space.step(FRAME)
            physics.update(FRAME)

    return run


def measure() -> list[Figure]:
    steps = 2000
    many, few = best_seconds(idle_steps(10_000, steps), idle_steps(100, steps), repeats=25)
    return [
        busy("a heap", spacing=50, gravity=900),
        busy("top-down", spacing=64, gravity=0),
        Figure(
            "A step with 10,000 idle static boxes over one with 100",
            round(many / few, 1),
            at_most=1,
            detail=f"{many / steps * 1e6:.2f} µs and {few / steps * 1e6:.2f} µs, pymunk included",
        ),
    ]
