"""The tour: what a player might do in a minute, told as key presses and mouse movements."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from windthrow.apps.sandbox import grid
from windthrow.apps.sandbox.controls import LOOK, RADIANS_A_PIXEL
from windthrow.apps.sandbox.game import Game
from windthrow.apps.sandbox.landscape import site_level
from windthrow.apps.sandbox.ruins import share_loose
from windthrow.core.arrays import Vec3

RATE = 60  # frames a second
FILM, CUT = "film", "cut"

# One item a frame: FILM if it may go into the film, CUT if not, or else the name of a picture
# that must be taken of it.
Frames = Iterator[str]

_LOOKOUT = (3.0, 27.0)
_LONGEST_WALK = 20.0  # seconds, after which a walker who is stuck gives up


class Script:
    """Places are in metres east of, above and south of the middle of the home tile."""

    def __init__(self, base: Any, game: Game) -> None:
        self._send, self._game = base.messenger.send, game

    def frames(self) -> Frames:
        yield from self._wait(0.05, CUT)
        yield from self._go_home()
        yield from self._tap("3", CUT)
        yield from self._walk(_LOOKOUT, FILM)
        yield from self._look_out("intact")
        yield from self._fell_a_tree()
        yield from self._bring_down_the_tower()
        yield from self._look_out("ruined")
        yield from self._travel()
        yield from self._look_out("returned")
        yield from self._wait(1.2, FILM)
        yield from self._tap("escape", "menu")

    def _fell_a_tree(self) -> Frames:
        """It falls away from the axe, and so across the wall."""
        yield from self._walk((-10.6, 19.9), CUT)
        yield from self._aim((-10, 1.0, 17), 0.3)
        grove = self._game.world.woods.groves[grid.HOME]
        parts = len(grove.own)
        for stroke in range(3):
            if len(grove.own) == parts:
                yield from self._wait(0.2, FILM)
                yield from self._tap("mouse1", FILM)
                yield from self._wait(0.2, FILM)
                yield FILM if stroke else "chop"
        yield from self._walk((-1.5, 22), CUT)
        yield from self._aim((-8.5, 4.6, 9.5), 0.1)
        yield from self._wait(3.2, FILM)
        yield "felled"

    def _bring_down_the_tower(self) -> Frames:
        yield from self._tap("2", CUT)
        yield from self._walk((16, 24), CUT)
        ruins = self._game.world.ruins.structures[grid.HOME]
        tower = next(ruin for name, ruin in ruins.items() if name.startswith("tower"))
        for charge, east in enumerate((16.7, 14.6, 12.8)):
            if charge == 0 or share_loose(tower) < 0.5:
                yield from self._aim((east, 2.6, 3.0), 0.2)
                yield from self._wait(0.4, FILM)
                yield from self._tap("mouse1", FILM)
                yield from self._wait(0.2, FILM)
                yield FILM if charge else "blast"
                yield from self._wait(1.0, FILM)
        yield from self._wait(3.6, FILM)
        yield from self._wait(3.0, CUT)
        yield "collapsed"

    def _travel(self) -> Frames:
        yield from self._tap("t", "teleport")
        yield from self._load(FILM)
        yield from self._tap("4", "far away")
        self._send(LOOK, [120, 110])
        yield from self._tap("mouse1", CUT)
        self._send(LOOK, [-120, -110])
        yield from self._wait(2.6, FILM)
        yield "sapling"
        yield from self._tap("2", CUT)
        yield from self._go_home()

    def _go_home(self) -> Frames:
        yield from self._load(CUT)
        yield from self._tap("h", CUT)
        yield from self._load(CUT)

    def _look_out(self, picture: str) -> Frames:
        yield from self._walk(_LOOKOUT, CUT)
        yield from self._aim((1, 4, 0), 0.4)
        yield picture

    def _tap(self, key: str, frame: str) -> Frames:
        self._send(key)
        self._send(f"{key}-up")
        yield frame

    def _wait(self, seconds: float, frame: str) -> Frames:
        return iter([frame] * round(seconds * RATE))

    def _load(self, frame: str) -> Frames:
        while self._game.covered:
            yield frame

    def _walk(self, goal: tuple[float, float], frame: str) -> Frames:
        """Run to `goal`, on whichever keys lead there from the way that the player faces."""
        player = self._game.world.player
        self._send("shift")
        for _ in range(round(_LONGEST_WALK * RATE)):
            east, south = np.add(grid.middle(grid.HOME), goal) - player.feet[::2]
            distance = math.hypot(east, south)
            if distance < 0.7:
                break
            bearing = math.atan2(-east, -south) - player.yaw
            for quarter, key in enumerate("wasd"):
                leads_there = math.cos(bearing - quarter * math.pi / 2) > 0.38
                if leads_there != (key in self._game.controls.held):
                    self._send(key if leads_there else f"{key}-up")
            yield frame
        for key in ("shift", *"wasd"):
            self._send(f"{key}-up")

    def _aim(self, target: Vec3, seconds: float) -> Frames:
        world, (x, z) = self._game.world, grid.middle(grid.HOME)
        point = np.add(target, (x, site_level(world.seed, grid.HOME), z))
        for left in range(round(seconds * RATE), 0, -1):
            east, up, south = point - world.player.eye
            right = math.remainder(world.player.yaw - math.atan2(-east, -south), math.tau)
            down = world.player.pitch - math.atan2(up, math.hypot(east, south))
            self._send(LOOK, [angle / left / RADIANS_A_PIXEL for angle in (right, down)])
            yield CUT
