"""Where the time of a frame goes in the sandbox's tour."""

import tempfile
from pathlib import Path

from benchmarks.harness import Figure
from windthrow.apps.sandbox import launch

TITLE = "The playable world"
METHOD = """
`windthrow play --tour` at 60 frames a second of game time, timed by the wall clock. Every frame in
which the player can act counts; those under the loading screen do not. Tiles load on the frame's
own thread here, so all the work of streaming is counted. "Rapier" is its step; its other calls,
such as the character's sweep, count as ours. Drawing is timed on the few frames that are kept, at
960 by 540, and is not judged, because it is done in software on this machine.
"""
_FRAME = 1000 / 60  # ms


def measure() -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        report = launch.tour(Path(folder), rate=1)
    times = report["milliseconds"]

    def share(name: str, figure: str, at_most: float) -> Figure:
        both = times["ours_and_rapier"][figure]
        parts = f"ours alone {times['ours'][figure]:.2f}, Rapier {times['rapier'][figure]:.2f}"
        title = f"Our code and Rapier at the {name}"
        detail = f"{both:.2f} ms; {parts}"
        return Figure(title, both / _FRAME, "of a frame", at_most=at_most, detail=detail)

    frames = f"{report['frames']:,} frames, {report['streaming_frames']} of them streaming"
    return [
        Figure("Fewest trees resident", report["fewest_trees"], "", at_least=10_000, detail=frames),
        share("median", "median", 0.5),
        share("99th percentile", "p99", 1.0),
        Figure("Our code and Rapier in the worst frame", times["ours_and_rapier"]["max"], "ms"),
        Figure("Drawing at the median", times["drawing"]["median"], "ms"),
    ]
