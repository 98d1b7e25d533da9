"""The panel of sliders and switches: painted with Pillow, and shown as one card."""

import textwrap
import unicodedata
from functools import cache
from typing import Any

from panda3d.core import ATS_none, CardMaker, Texture, TransparencyAttrib
from PIL import Image, ImageDraw, ImageFont

from windthrow.apps.viewer.controls import Control, Slider, Switch, value_of

MARGIN, WIDTH = 16, 248  # pixels
LEFT, RIGHT = 18, WIDTH - 18  # of the contents, within the panel
_FINE = 2  # painted at this many times the size, for smooth edges
_PAPER, _TRACK = (22, 26, 32, 222), (70, 78, 90)
_INK, _FAINT, _ACCENT, _ALARM = (236, 239, 243), (150, 160, 174), (255, 184, 76), (255, 130, 112)


class Panel:
    def __init__(self, base: Any) -> None:
        self._texture = Texture("panel")
        self._texture.auto_texture_scale = ATS_none
        maker = CardMaker("panel")
        maker.set_frame(0, 1, -1, 0)
        self._card = base.pixel2d.attach_new_node(maker.generate())
        self._card.set_pos(MARGIN, 0, -MARGIN)
        self._card.set_texture(self._texture)
        self._card.set_transparency(TransparencyAttrib.M_alpha)
        self._shown: object = None
        self._height = 0
        self.rows: list[tuple[Control, int, int]] = []  # each with its top and bottom

    def covers(self, x: float, y: float) -> bool:
        """Whether a pixel of the window is on the panel."""
        return 0 <= x - MARGIN <= WIDTH and 0 <= y - MARGIN <= self._height

    def control_at(self, y: float) -> Control | None:
        return next((each for each, top, bottom in self.rows if top <= y - MARGIN < bottom), None)

    @staticmethod
    def share_at(x: float) -> float:
        return min(max((x - MARGIN - LEFT) / (RIGHT - LEFT), 0.0), 1.0)

    def show(
        self, title: str, facts: str, controls: list[Control], hints: str, trouble: str
    ) -> None:
        """Paint the panel again, if anything on it has changed."""
        state = title, facts, hints, trouble, [(id(each), value_of(each)) for each in controls]
        if state == self._shown:
            return
        self._shown = state
        sheet = _Sheet()
        sheet.lines(title, 17, _INK)
        sheet.lines(facts, 12, _FAINT)
        sheet.lines(trouble, 12, _ALARM)
        sheet.y += 8
        self.rows = []
        for control in controls:
            top = sheet.y
            if isinstance(control, Slider):
                sheet.slider(control)
            else:
                sheet.switch(control)
            self.rows.append((control, top, sheet.y))
        sheet.y += 8
        sheet.lines(hints, 11, _FAINT)
        self._upload(sheet.finished())

    def _upload(self, image: Image.Image) -> None:
        self._height = image.height
        self._texture.setup_2d_texture(*image.size, Texture.T_unsigned_byte, Texture.F_rgba8)
        self._texture.set_ram_image(image.tobytes("raw", "BGRA", 0, -1))
        self._card.set_scale(image.width, 1, image.height)


class _Sheet:
    """Paints rows from the top down, in the panel's pixels."""

    def __init__(self) -> None:
        self._image = Image.new("RGBA", (WIDTH * _FINE, 700 * _FINE), _PAPER)
        self._pen = ImageDraw.Draw(self._image)
        self.y = 14

    def lines(self, text: str, size: int, color: tuple[int, ...]) -> None:
        for paragraph in _plain(text).splitlines()[:6]:
            for line in textwrap.wrap(paragraph, int(1.9 * (RIGHT - LEFT) / size), max_lines=5):
                self._text(LEFT, line, size, color)
                self.y += size + 5

    def slider(self, slider: Slider) -> None:
        self._text(LEFT, slider.label, 13, _INK)
        self._text(RIGHT, slider.describe(slider.share), 13, _ACCENT, "ra")
        knob, middle = LEFT + slider.share * (RIGHT - LEFT), self.y + 26
        self._pill(LEFT, RIGHT, middle, 2, _TRACK)
        self._pill(LEFT, knob, middle, 2, _ACCENT)
        self._pill(knob - 7, knob + 7, middle, 7, _INK)
        self.y += 44

    def switch(self, switch: Switch) -> None:
        self._text(LEFT, switch.label, 13, _INK)
        self._text(RIGHT - 42, switch.key.upper(), 12, _FAINT, "ra")
        knob, middle = RIGHT - (8 if switch.on else 24), self.y + 8
        self._pill(RIGHT - 32, RIGHT, middle, 8, _ACCENT if switch.on else _TRACK)
        self._pill(knob - 6, knob + 6, middle, 6, _INK)
        self.y += 27

    def finished(self) -> Image.Image:
        image = self._image.crop((0, 0, WIDTH * _FINE, (self.y + 10) * _FINE))
        mask = Image.new("L", image.size)
        outline = 0, 0, image.width - 1, image.height - 1
        ImageDraw.Draw(mask).rounded_rectangle(outline, 10 * _FINE, 255)
        return Image.composite(image, Image.new("RGBA", image.size), mask).reduce(_FINE)

    def _text(
        self, x: float, text: str, size: int, color: tuple[int, ...], anchor: str = "la"
    ) -> None:
        self._pen.text((x * _FINE, self.y * _FINE), text, color, _font(size), anchor)

    def _pill(
        self, left: float, right: float, middle: float, radius: int, color: tuple[int, ...]
    ) -> None:
        box = [_FINE * edge for edge in (left, middle - radius, right, middle + radius)]
        self._pen.rounded_rectangle(box, radius * _FINE, color)


@cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size * _FINE)


def _plain(text: str) -> str:
    """The built-in font has little more than ASCII, so letters lose their accents."""
    parts = unicodedata.normalize("NFKD", text)
    letters = (each for each in parts if not unicodedata.combining(each))
    return "".join(letters).encode("ascii", "replace").decode()
