"""The arena in a window, or playing itself without one."""

import time

import pygame
from pymunk import Vec2d

from windthrow.apps.arena.actors import Controls
from windthrow.apps.arena.autopilot import autopilot
from windthrow.apps.arena.game import Game
from windthrow.apps.arena.noises import arena_sounds
from windthrow.apps.arena.stage import FRAME, Stage
from windthrow.apps.arena.view import View
from windthrow.formats.tiled import TiledMap

WINDOW = 1200, 720
_MOVES = {  # by the keys' places, so that it is the same on any layout
    (pygame.KSCAN_W, pygame.KSCAN_UP): Vec2d(0, -1),
    (pygame.KSCAN_S, pygame.KSCAN_DOWN): Vec2d(0, 1),
    (pygame.KSCAN_A, pygame.KSCAN_LEFT): Vec2d(-1, 0),
    (pygame.KSCAN_D, pygame.KSCAN_RIGHT): Vec2d(1, 0),
}


def play_itself(game: Game, frames: int) -> pygame.Surface:
    """The last of `frames` frames."""
    controls = autopilot(game)
    for _ in range(frames):
        game.step(controls := autopilot(game))
    screen = pygame.Surface(WINDOW)
    View(game).draw(screen, controls.aim)
    return screen


class Session:
    """Rounds on one map, with the mouse and the keys."""

    def __init__(self, level: TiledMap, *, all_destructible: bool = False, seed: int = 0) -> None:
        self._level, self._all_destructible, self._seed = level, all_destructible, seed
        self._keys: set[int] = set()
        self._buttons: set[int] = set()
        self._tapped: set[int] = set()  # buttons pressed since the last step, however briefly
        self._pointer = WINDOW[0] // 2, 0
        self._restart()

    def run(self, screen: pygame.Surface) -> None:
        """Until Esc. A request to close the window is left in the queue."""
        pygame.mouse.set_visible(False)
        try:
            self._loop(screen)
        finally:
            pygame.mouse.set_visible(True)

    def _loop(self, screen: pygame.Surface) -> None:
        sounds, clock, due = arena_sounds(self._level.path.parent), pygame.Clock(), time.monotonic()
        while all(map(self._handle, pygame.event.get())):
            due = max(due, time.monotonic() - 3 * FRAME)  # a slow machine skips a few drawings
            for _ in range(round((time.monotonic() - due) / FRAME)):
                due += FRAME
                self._step()
                sounds.update(self.game.events)
                for noise in dict.fromkeys(self.game.noises):
                    sounds.play(
                        noise, pitch=1 + self.game.score.coins % 5 * 0.06 * (noise == "coin")
                    )
            self._view.draw(screen, self._view.on_map(self._pointer))
            pygame.display.flip()
            clock.tick(1 / FRAME)

    def _handle(self, event: pygame.Event) -> bool:
        """Take in an event, and say whether to play on."""
        self._pointer = getattr(event, "pos", self._pointer)
        match event.type:
            case pygame.QUIT:
                pygame.event.post(event)
                return False
            case pygame.KEYDOWN if event.key == pygame.K_ESCAPE:
                return False
            case pygame.KEYDOWN if event.key == pygame.K_r and self.game.over:
                self._seed += 1
                self._restart()
            case pygame.KEYDOWN:
                self._keys.add(event.scancode)
                self._tapped |= {pygame.BUTTON_RIGHT} if event.key == pygame.K_SPACE else set()
            case pygame.KEYUP:
                self._keys.discard(event.scancode)
            case pygame.MOUSEBUTTONDOWN:
                self._buttons.add(event.button)
                self._tapped.add(event.button)
            case pygame.MOUSEBUTTONUP:
                self._buttons.discard(event.button)
        return True

    def _step(self) -> None:
        moves = [move for keys, move in _MOVES.items() if self._keys.intersection(keys)]
        buttons, self._tapped = self._buttons | self._tapped, set()
        controls = Controls(
            move=sum(moves, Vec2d(0, 0)),
            aim=self._view.on_map(self._pointer),
            fire=pygame.BUTTON_LEFT in buttons,
            throw=pygame.BUTTON_RIGHT in buttons or pygame.KSCAN_SPACE in self._keys,
        )
        self.game.step(controls)

    def _restart(self) -> None:
        stage = Stage(self._level, all_destructible=self._all_destructible, seed=self._seed)
        self.game = Game(stage, self._seed)
        self._view = View(self.game)
