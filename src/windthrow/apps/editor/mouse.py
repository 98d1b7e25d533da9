"""What the mouse does over the map and the list."""

import pygame

from windthrow.apps.editor.canvas import Canvas, Pixel
from windthrow.apps.editor.outliner import ROW, Outliner
from windthrow.apps.editor.trial import Trial
from windthrow.apps.editor.workspace import Workspace

_CLICK_SLACK = 4  # px that the mouse may move in a click
_SCROLL_BAR = 14  # px
_ADDING_KEYS = (pygame.K_LSHIFT, pygame.K_RSHIFT, pygame.K_LCTRL, pygame.K_RCTRL)


class Mouse:
    def __init__(self, work: Workspace, canvas: Canvas, outliner: Outliner) -> None:
        self._work, self._canvas, self._outliner = work, canvas, outliner
        self.at: Pixel = 0, 0
        self.band: pygame.Rect | None = None  # being dragged across the map
        self._pressed: dict[int, Pixel] = {}  # where on the map's area each held button went down
        self._on_bar = self._adding = False

    @property
    def hovered(self) -> int | None:
        over_map = self._canvas.area.collidepoint(self.at) and not self._pressed
        return next(iter(self._canvas.objects_at(self.at)), None) if over_map else None

    def handle(self, event: pygame.Event, trial: Trial | None) -> None:
        last, self.at = self.at, getattr(event, "pos", self.at)
        if event.type in (pygame.KEYDOWN, pygame.KEYUP) and event.key in _ADDING_KEYS:
            self._adding = event.type == pygame.KEYDOWN
        elif event.type == pygame.MOUSEWHEEL and self._canvas.area.collidepoint(self.at):
            self._canvas.zoom_about(self.at, event.y)
        elif event.type == pygame.MOUSEWHEEL and self._outliner.area.collidepoint(self.at):
            self._outliner.scroll(-3 * ROW * event.y)
        elif event.type == pygame.MOUSEMOTION:
            self._drag((self.at[0] - last[0], self.at[1] - last[1]), trial)
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button <= pygame.BUTTON_RIGHT:
            self._press(event.button, trial)
        elif event.type == pygame.MOUSEBUTTONUP:
            self._release(event.button, trial)

    def step(self, trial: Trial) -> None:
        """Advance a trial by a frame, in which a held button goes on hitting."""
        if pygame.BUTTON_LEFT in self._pressed:
            trial.hit(self._canvas.on_map(self.at))
        trial.step()

    def select_next(self, step: int) -> None:
        if count := len(self._work.level.objects):
            self._choose([(self._work.selection[-1] + step) % count if self._work.selection else 0])

    def _press(self, button: int, trial: Trial | None) -> None:
        if self._canvas.area.collidepoint(self.at):
            self._pressed[button] = self.at
            if trial and button == pygame.BUTTON_LEFT:
                trial.hit(self._canvas.on_map(self.at))
        elif self._outliner.area.collidepoint(self.at) and button == pygame.BUTTON_LEFT:
            self._on_bar = self.at[0] > self._outliner.area.right - _SCROLL_BAR
            if self._on_bar:
                self._outliner.drag_bar_to(self.at[1])
            elif (index := self._outliner.object_at(self.at)) is not None:
                self._choose([index])

    def _drag(self, moved: Pixel, trial: Trial | None) -> None:
        if self._on_bar:
            self._outliner.drag_bar_to(self.at[1])
        elif self._pressed.keys() - {pygame.BUTTON_LEFT}:
            self._canvas.pan(moved)
        elif (start := self._pressed.get(pygame.BUTTON_LEFT)) and not trial:
            band = pygame.Rect(start, (self.at[0] - start[0], self.at[1] - start[1]))
            band.normalize()
            self.band = band if max(band.size) > _CLICK_SLACK else None

    def _release(self, button: int, trial: Trial | None) -> None:
        start, band = self._pressed.pop(button, None), self.band
        self._on_bar, self.band = False, None
        if start is None:
            return
        if trial:
            if (
                button == pygame.BUTTON_RIGHT
                and pygame.Vector2(start).distance_to(self.at) <= _CLICK_SLACK
            ):
                trial.blast(self._canvas.on_map(self.at))
        elif band:
            self._choose(self._canvas.objects_within(band))
        elif button == pygame.BUTTON_LEFT:
            under, selection = self._canvas.objects_at(self.at), self._work.selection
            if len(selection) == 1 and selection[0] in under and not self._adding:
                under = under[under.index(selection[0]) + 1 :] or under
            self._choose(under[:1], reveal_on_map=False)

    def _choose(self, indices: list[int], *, reveal_on_map: bool = True) -> None:
        kept = self._work.selection if self._adding else ()
        if len(indices) == 1 and indices[0] in kept:
            self._work.selection = tuple(index for index in kept if index != indices[0])
            return
        self._work.selection = tuple(dict.fromkeys([*kept, *indices]))
        if indices:
            self._outliner.reveal(indices[-1])
            if reveal_on_map:
                self._canvas.reveal(self._work.level.objects[indices[-1]])
