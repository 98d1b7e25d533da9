"""What a streamer is told, and how much of a frame it may take."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from windthrow.core.checks import number, whole_number
from windthrow.streaming.grid import Key

Item = TypeVar("Item")


@dataclass(frozen=True, kw_only=True)
class Budget:
    """The main thread's work in one frame. One attach and one detach go ahead however slow."""

    attaches: int = 4  # attaches begun, at least 1
    attach_seconds: float = 0.003  # no attach or step begins after this; at least 0
    steps: int = 1  # steps of any one generator attach, at least 1
    detaches: int = 4  # tiles saved and detached, at least 1
    detach_seconds: float = 0.002  # no detach begins after this; at least 0

    def __post_init__(self) -> None:
        for name in ("attaches", "steps", "detaches"):
            whole_number(name, getattr(self, name), 1)
        for name in ("attach_seconds", "detach_seconds"):
            number(name, getattr(self, name), 0)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The checked arguments of `Streamer`, which describes them."""

    load: Callable[[Key], Any]
    attach: Callable[[Key, Any], object]
    detach: Callable[[Key], object]
    changes: Callable[[Key], bytes | None] | None
    solid: Callable[[Key], object] | None
    clock: Callable[[], float]
    radius: int
    keep: int
    workers: int
    budget: Budget
    covered_budget: Budget
    retries: int
    retry_frames: int
    timeout: float


def until(deadline: float, clock: Callable[[], float], items: Iterable[Item]) -> Iterator[Item]:
    """The first of `items`, then more for as long as `clock` is short of `deadline`."""
    for item in items:
        yield item
        if clock() >= deadline:
            return
