"""A registered system, with its gate and its timing."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from windthrow.schedule.conditions import Condition, world_left

if TYPE_CHECKING:
    from windthrow.schedule.app import App

Action = Callable[["App"], object]


@dataclass(slots=True)
class Timing:
    """What one system has cost while `App.timed` was set. Times are in seconds."""

    calls: int = 0
    total: float = 0.0
    last: float = 0.0
    worst: float = 0.0


@dataclass(slots=True, eq=False)
class System:
    """A function as the schedule runs it."""

    name: str
    action: Action
    worlds_seen: int  # how many falls of `world_live` it has been told of
    told_in_pass: int = -1  # the pass over its stage in which it was last told
    conditions: tuple[Condition, ...] = ()  # its own and those of its sets
    timing: Timing = field(default_factory=Timing)
    run: Action = field(init=False)  # `action` within its gate and its stopwatch

    def prepare(self, conditions: tuple[Condition, ...], clock: Callable[[], float] | None) -> None:
        """Build `run`. A system pays only for the wrappers that it needs."""
        # Asking `world_left` uses the edge up, so it is asked once all else has passed.
        self.conditions = tuple(sorted(conditions, key=lambda each: each is world_left))
        self.run = self.action if clock is None else _timed(self.action, self.timing, clock)
        for condition in reversed(self.conditions):
            self.run = _gated(self.run, condition)

    def __str__(self) -> str:
        text, timing = self.name, self.timing
        if self.conditions:
            text += f" when {' and '.join(map(name_of, self.conditions))}"
        if timing.calls:
            text += f": {1e3 * timing.total / timing.calls:.3f} ms, worst {1e3 * timing.worst:.3f}"
        return text


def name_of(function: object) -> str:
    name: str = getattr(function, "__qualname__", type(function).__name__)
    return name.rpartition("<locals>.")[2]


def _gated(action: Action, condition: Condition) -> Action:
    def run(app: "App") -> None:
        if condition(app):
            action(app)

    return run


def _timed(action: Action, timing: Timing, clock: Callable[[], float]) -> Action:
    def run(app: "App") -> None:
        start = clock()
        action(app)
        timing.last = clock() - start
        timing.calls += 1
        timing.total += timing.last
        timing.worst = max(timing.worst, timing.last)

    return run
