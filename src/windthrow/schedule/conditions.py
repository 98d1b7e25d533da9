"""Conditions for a system's `when`. Any function of the app that returns a truth value is one."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from windthrow.schedule.app import App

Condition = Callable[["App"], object]


def world_is_live(app: "App") -> bool:
    """Whether `app.world_live` is set at this very moment."""
    return app._world_live


def world_left(app: "App") -> bool:
    """Whether `app.world_live` has fallen since the running system last asked.

    Each system is told once, even if the flag has risen again in the meantime. The answer holds
    for the rest of that system's turn, so its gate and its body agree.
    """
    system = app._running
    if system is None:
        return False
    if system.worlds_seen != app._worlds_left:
        system.worlds_seen, system.told_in_pass = app._worlds_left, app._passes
    return system.told_in_pass == app._passes


def in_state(*states: Hashable) -> Condition:
    """A condition that holds while the app is in one of `states`."""

    def condition(app: "App") -> bool:
        return app.state in states

    condition.__qualname__ = f"in_state({', '.join(map(repr, states))})"
    return condition
