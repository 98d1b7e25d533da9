"""The editor's window: its layout, its commands, and where each event goes."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import pygame
import pygame_gui
from pygame_gui.elements import UIButton

from windthrow.adapters.pygame import Sounds
from windthrow.apps.arena.run import Session
from windthrow.apps.arena.stage import FRAME
from windthrow.apps.editor import style
from windthrow.apps.editor.canvas import Canvas
from windthrow.apps.editor.inspector import HINTS, Inspector
from windthrow.apps.editor.mouse import Mouse
from windthrow.apps.editor.outliner import Outliner, Thumbnails, color_of
from windthrow.apps.editor.trial import BLAST_DAMAGE, HIT_DAMAGE, Trial
from windthrow.apps.editor.workspace import Workspace
from windthrow.core.errors import WindthrowError, WindthrowWarning
from windthrow.formats.tiled import TiledMap

WINDOW = 1280, 740
_TOOLBAR, _STATUS, _OUTLINER, _INSPECTOR = 46, 26, 220, 356  # px
_KEYS = {pygame.K_t: "Try", pygame.K_F5: "Play", pygame.K_f: "Fit"}
_KEYS_WITH_CONTROL = {pygame.K_s: "Save", pygame.K_z: "Undo", pygame.K_y: "Redo"}
_EDIT_HINT = (
    "Click selects, again for what is beneath · Shift adds · Right drag pans · Wheel zooms · "
    "T tries · F5 plays"
)
_TRY_HINT = (
    f"Left button hits for {HIT_DAMAGE} · Right click blasts for {BLAST_DAMAGE} · R mends · "
    "T or Esc goes back"
)


class Editor:
    def __init__(self, level: TiledMap, screen: pygame.Surface) -> None:
        self.work, self._screen, self._pen = Workspace(level), screen, style.Pen()
        self._sounds, self._thumbnails = Sounds(level.path.parent), Thumbnails(level)
        self.canvas = Canvas(self.work, self._pen)
        self.outliner = Outliner(self.work, self._pen, self._thumbnails)
        self._mouse = Mouse(self.work, self.canvas, self.outliner)
        self.trial: Trial | None = None
        self.running, self.message, self._is_fault = True, "", False
        self._closing = self._changed = False
        self._showing: tuple[object, ...] | None = None  # the state that the widgets reflect
        self._colors: list[str | None] = []
        self._commands: dict[str, Callable[[], None]] = {
            "Save": self._save,
            "Undo": self.work.undo,
            "Redo": self.work.redo,
            "Fit": self.canvas.fit,
            "Try": self._toggle_trial,
            "Play": self._play,
            "Save and close": self._save_and_close,
            "Discard": self._stop,
            "Cancel": self._keep_open,
        }
        self._gui = pygame_gui.UIManager(screen.size, style.THEME, enable_live_theme_updates=False)
        self._lay_out()
        self.canvas.fit()

    def run(self) -> None:
        clock = pygame.Clock()
        while self.running:
            self.frame(pygame.event.get(), min(clock.tick(1 / FRAME) / 1000, 3 * FRAME))
            pygame.display.flip()

    def frame(self, events: Iterable[pygame.Event], dt: float = FRAME) -> None:
        for event in events:
            with self._reporting():
                self._handle(event)
            self._refresh()
        if self.trial:
            with self._reporting():
                for _ in range(max(1, round(dt / FRAME))):
                    self._mouse.step(self.trial)
        self._refresh()
        self._gui.update(dt)
        self._draw(dt)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Errors and warnings go to the status bar."""
        with warnings.catch_warnings(
            record=True, category=WindthrowWarning, action="always"
        ) as caught:
            try:
                yield
            except WindthrowError as error:
                self._say(str(error).removeprefix(f"{self.work.level.path}: "), is_fault=True)
                self._showing = None
        for warning in caught or ():
            if issubclass(warning.category, WindthrowWarning):
                self._say(str(warning.message), is_fault=True)

    def _say(self, message: str, *, is_fault: bool = False) -> None:
        self.message, self._is_fault = message, is_fault

    def _lay_out(self) -> None:
        width, height = max(self._screen.width, 700), max(self._screen.height, 400)
        body = pygame.Rect(0, _TOOLBAR, width, height - _TOOLBAR - _STATUS)
        self.outliner.area = body.move_to(width=_OUTLINER)
        self.canvas.area = body.move_to(x=_OUTLINER, width=width - _OUTLINER - _INSPECTOR)
        self._gui.set_window_resolution((width, height))
        self._gui.clear_and_reset()
        panel = body.move_to(x=width - _INSPECTOR, width=_INSPECTOR)
        self.inspector = Inspector(self.work, self._gui, panel, self._sounds)
        places = {"Save": 10, "Undo": 90, "Redo": 156, "Fit": 236, "Try": 316, "Play": 382}
        rects = {name: pygame.Rect(x, 8, 62, 30) for name, x in places.items()}
        self._question = pygame.Rect(0, 0, 420, 124).move_to(center=self.canvas.area.center)
        for number, name in enumerate(("Save and close", "Discard", "Cancel")):
            rects[name] = pygame.Rect(
                self._question.x + 18 + 130 * number, self._question.y + 74, 124, 32
            )
        self.buttons = {name: UIButton(rect, name, self._gui) for name, rect in rects.items()}
        self._showing = None

    def _handle(self, event: pygame.Event) -> None:
        if event.type in (pygame.MOUSEBUTTONDOWN, pygame.KEYDOWN):
            self._say("")
        if event.type in (pygame.MOUSEBUTTONDOWN, pygame.QUIT, pygame.VIDEORESIZE):
            field = self.inspector.widgets.get(self.inspector.typing_in or "")
            if not (field and field.rect.collidepoint(getattr(event, "pos", (-1, -1)))):
                self.inspector.take_typing()
        if event.type == pygame.QUIT:
            self._closing, self.running = True, self.work.changed
        elif event.type == pygame.VIDEORESIZE:
            self._lay_out()
        elif event.type == pygame.KEYDOWN and self._handle_key(event):
            return
        in_menu = self.inspector.has_open_menu
        self._gui.process_events(event)
        self.inspector.handle(event)
        if event.type == pygame_gui.UI_BUTTON_PRESSED:
            for name in (
                name for name, button in self.buttons.items() if button is event.ui_element
            ):
                self._commands[name]()
        elif not self._closing and not in_menu:
            self._mouse.handle(event, self.trial)

    def _handle_key(self, event: pygame.Event) -> bool:
        """Whether the key was a command."""
        control = event.mod & (pygame.KMOD_CTRL | pygame.KMOD_META)
        shift = event.mod & pygame.KMOD_SHIFT
        command = (_KEYS_WITH_CONTROL if control else _KEYS).get(event.key)
        if event.key == pygame.K_ESCAPE:
            self._escape()
        elif event.key in (pygame.K_TAB, pygame.K_RETURN, pygame.K_KP_ENTER):
            self.inspector.take_typing()
            self._refresh()
            if event.key == pygame.K_TAB:
                self.inspector.focus_next(-1 if shift else 1)
            else:
                self._gui.set_focus_set(None)
        elif self.inspector.typing_in and not (command and (control or event.key == pygame.K_F5)):
            return False
        elif command:
            self.inspector.take_typing()
            self._commands["Redo" if command == "Undo" and shift else command]()
        elif event.key == pygame.K_r and self.trial:
            self.trial = Trial(self.work.level, self._sounds)
        elif event.key == pygame.K_a and control:
            self.work.selection = tuple(range(len(self.work.level.objects)))
        elif event.key in (pygame.K_UP, pygame.K_DOWN):
            self._mouse.select_next(1 if event.key == pygame.K_DOWN else -1)
        else:
            return False
        return True

    def _escape(self) -> None:
        if self.inspector.typing_in:
            self._gui.set_focus_set(None)
            self.inspector.show()
        elif self._closing or self.trial:
            self._closing, self.trial = False, None
        else:
            self.work.selection = ()

    def _refresh(self) -> None:
        """Bring the widgets and any trial up to date, if anything has changed."""
        work = self.work
        state = work.level, work.selection, self._closing, self.trial is None
        if state == self._showing:
            return
        if not self._showing or self._showing[0] is not work.level:
            self._colors = [color_of(work.level, item) for item in work.level.objects]
        if self.trial and self.trial.level is not work.level:
            self.trial = None
            with self._reporting():
                self._toggle_trial()
        self._showing, self._changed = state, work.changed
        self.inspector.show()
        for name, usable in {"Undo": work.can_undo, "Redo": work.can_redo}.items():
            self.buttons[name].enable() if usable else self.buttons[name].disable()
        for name in ("Save and close", "Discard", "Cancel"):
            self.buttons[name].show() if self._closing else self.buttons[name].hide()
        self.buttons["Try"].set_text("Stop" if self.trial else "Try")
        pygame.display.set_caption(f"{work.level.path.name}{'*' * self._changed} - windthrow edit")

    def _save(self) -> None:
        self.work.save()
        self._say(f"Saved {self.work.level.path}")
        self._showing = None

    def _save_and_close(self) -> None:
        self._save()
        self._stop()

    def _stop(self) -> None:
        self.running = False

    def _keep_open(self) -> None:
        self._closing = False

    def _toggle_trial(self) -> None:
        self.trial = None if self.trial else Trial(self.work.level, self._sounds)

    def _play(self) -> None:
        Session(self.work.level).run(self._screen)
        self._lay_out()

    def _draw(self, dt: float) -> None:
        screen, pen, area = self._screen, self._pen, self.canvas.area
        screen.fill(style.PANEL)
        screen.set_clip(area)
        self.canvas.draw_map(screen, self.trial)
        if self.trial:
            pygame.draw.rect(screen, style.BREAKS, area, 2)
        else:
            self.canvas.draw_outlines(screen, self._colors, self._mouse.hovered)
        if self._mouse.band:
            pygame.draw.rect(screen, style.ACCENT, self._mouse.band, 1)
        screen.set_clip(None)
        self.outliner.draw(screen, self._colors)
        self.inspector.draw(screen, pen, self._thumbnails, dt)
        if self._closing:
            pygame.draw.rect(screen, style.PANEL, self._question, border_radius=8)
            pygame.draw.rect(screen, style.ACCENT, self._question, 1, border_radius=8)
            at = self._question.x + 18, self._question.y + 36
            pen.write(screen, "Save your changes before closing?", at, size=17, bold=True)
        self._gui.draw_ui(screen)
        self._draw_bars()
        self.inspector.draw_previews(screen)

    def _draw_bars(self) -> None:
        screen, pen, area = self._screen, self._pen, self.canvas.area
        screen.fill(style.PANEL, (0, area.bottom, screen.width, _STATUS))
        for y in (area.top - 1, area.bottom):
            screen.fill(style.LINE, (0, y, screen.width, 1))
        right, middle = screen.width - 16, area.bottom + _STATUS // 2
        name = self.work.level.path.name + "  (not saved)" * self._changed
        pen.write(
            screen, name, (right, _TOOLBAR // 2), bold=True, width=right - 470, anchor="midright"
        )
        marked = sum(color is not None for color in self._colors)
        summary = f"{marked:,} of {len(self._colors):,} destructible · {self.canvas.zoom:.0%}"
        room = (
            pen.write(screen, summary, (right, middle), style.DIM, size=12, anchor="midright").x
            - 30
        )
        widgets = self.inspector.widgets
        hints = (
            hint for name, hint in HINTS.items() if widgets[name].rect.collidepoint(self._mouse.at)
        )
        text = self.message or next(hints, _TRY_HINT if self.trial else _EDIT_HINT)
        color = style.FAULT if self._is_fault else style.TEXT if self.message else style.DIM
        pen.write(screen, text, (12, middle), color, size=12, width=room)
