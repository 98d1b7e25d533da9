"""Everything drawn over the world: the tool bar, the controls, the menu and the loading screen.

Pillow paints each card once, on a screen that is taken to be 1,080 units high.
"""

from functools import cache
from typing import Any

from panda3d.core import CardMaker, NodePath, SamplerState, TransparencyAttrib
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from windthrow.apps.sandbox import artwork
from windthrow.apps.sandbox.artwork import GOLD, PAPER
from windthrow.apps.sandbox.nodes import show, texture_of

CONTROLS = (
    ("W A S D", "walk"),
    ("Mouse", "look"),
    ("Click", "use tool"),
    ("1 - 4", "choose tool"),
    ("Shift", "run"),
    ("Space", "jump"),
    ("T", "teleport far"),
    ("H", "go home"),
    ("Esc", "menu"),
)
_UNIT = 2 / 1080  # of aspect2d
_NOTICE_SECONDS = 2.5
_BAR = (700, 8)  # the loading bar's size
_SHADE = (14, 18, 16, 130)


class Hud:
    """What the player sees while in the world."""

    def __init__(self, base: Any, tools: tuple[str, ...]) -> None:
        self._layers = [
            corner.attach_new_node("hud")
            for corner in (base.aspect2d, base.a2dBottomCenter, base.a2dTopLeft, base.a2dTopCenter)
        ]
        middle, bottom, top_left, self._top = self._layers
        _card(middle, _crosshair(), 0, 0)
        panel = _controls_panel()
        _card(top_left, panel, 24 + panel.width / 2, -24 - panel.height / 2)
        self._slots = [
            [
                _card(bottom, _slot(tool, index + 1, lit), (index - (len(tools) - 1) / 2) * 138, 88)
                for lit in (False, True)
            ]
            for index, tool in enumerate(tools)
        ]
        self._notice: NodePath = self._top.attach_new_node("notice")
        self._notice_left = 0.0
        self.select(0)

    def show(self, shown: bool) -> None:
        for layer in self._layers:
            show(layer, shown)

    def select(self, chosen: int) -> None:
        for index, (plain, lit) in enumerate(self._slots):
            show(plain, index != chosen)
            show(lit, index == chosen)

    def notify(self, words: str) -> None:
        self._notice.remove_node()
        self._notice = _card(self._top, _banner(words), 0, -70)
        self._notice_left = _NOTICE_SECONDS

    def update(self, seconds: float) -> None:
        if self._notice_left > 0:
            self._notice_left -= seconds
            self._notice.set_alpha_scale(min(max(3 * self._notice_left, 0.0), 1.0))


class TitleScreen:
    """An opaque picture over the whole window, which serves as the menu and the loading screen."""

    def __init__(self, base: Any) -> None:
        self._root = base.aspect2dp.attach_new_node("title screen")
        picture = artwork.backdrop()
        self._backdrop = _card(base.render2dp, picture, 0, 0)
        self._backdrop.set_scale(1080 / picture.width, 1, 1080 / picture.height)
        self._backdrop.set_bin("background", 0)
        _card(self._root, _text("windthrow", 170), 0, 210)
        self._menu = self._root.attach_new_node("menu")
        for row, words in enumerate(("Enter      play", "Q      quit")):
            _card(self._menu, _text(words, 48), 0, -290 - 76 * row)
        self._loading = self._root.attach_new_node("loading")
        _card(self._loading, Image.new("RGBA", _BAR, (*PAPER, 60)), 0, -330)
        start = self._loading.attach_new_node("bar")
        start.set_pos(-_BAR[0] / 2 * _UNIT, 0, -330 * _UNIT)
        _card(start, Image.new("RGBA", _BAR, GOLD), _BAR[0] / 2, 0)
        self._bar = start
        self._caption, self._words = self._loading.attach_new_node("caption"), ""

    def show_menu(self) -> None:
        self._choose(self._menu)

    def show_progress(self, progress: float, words: str) -> None:
        self._choose(self._loading)
        self._bar.set_sx(max(progress, 1e-3))
        if words != self._words:
            self._caption.remove_node()
            self._caption, self._words = _card(self._loading, _text(words, 38), 0, -390), words

    def hide(self) -> None:
        self._choose(None)

    def _choose(self, page: NodePath | None) -> None:
        for node in (self._root, self._backdrop):
            show(node, page is not None)
        for node in (self._menu, self._loading):
            show(node, node is page)


def _card(parent: NodePath, image: Image.Image, x: float, y: float) -> NodePath:
    """Show `image` with its middle at (x, y), y up, a pixel to a unit."""
    texture = texture_of(image)
    texture.wrap_u = texture.wrap_v = SamplerState.WM_clamp
    maker = CardMaker("card")
    right, top = (length * _UNIT / 2 for length in image.size)
    maker.set_frame(-right, right, -top, top)
    node = parent.attach_new_node(maker.generate())
    node.set_pos(x * _UNIT, 0, y * _UNIT)
    node.set_texture(texture)
    node.set_transparency(TransparencyAttrib.M_alpha)
    return node


@cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)


def _text(words: str, size: int) -> Image.Image:
    """Pale words over a soft shadow."""
    font = _font(size)
    image = Image.new("RGBA", (int(font.getlength(words)) + size, 2 * size), (*_SHADE[:3], 0))
    middle = (image.width / 2, size)
    ImageDraw.Draw(image).text(middle, words, (*_SHADE[:3], 220), font, "mm")
    image.putalpha(image.getchannel("A").filter(ImageFilter.BoxBlur(size / 12)))
    ImageDraw.Draw(image).text(middle, words, PAPER, font, "mm")
    return image


def _banner(words: str) -> Image.Image:
    text = _text(words, 42)
    image = Image.new("RGBA", (text.width + 20, text.height))
    ImageDraw.Draw(image).rounded_rectangle((0, 6, image.width, text.height - 6), 36, _SHADE)
    image.alpha_composite(text, (10, 0))
    return image


def _crosshair() -> Image.Image:
    image = Image.new("RGBA", (32, 32), (*PAPER, 0))
    ImageDraw.Draw(image).circle((16, 16), 7, (*PAPER, 235), _SHADE, 2)
    return image


def _controls_panel() -> Image.Image:
    image = Image.new("RGBA", (318, 32 * len(CONTROLS) + 22))
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle((0, 0, *image.size), 14, _SHADE)
    for row, (keys, action) in enumerate(CONTROLS):
        draw.text((126, 27 + 32 * row), keys, GOLD, _font(26), "rm", stroke_width=0.3)
        draw.text((144, 27 + 32 * row), action, PAPER, _font(26), "lm", stroke_width=0.3)
    return image


def _slot(tool: str, number: int, lit: bool) -> Image.Image:
    image = Image.new("RGBA", (126, 126))
    draw, ink = ImageDraw.Draw(image), GOLD if lit else PAPER
    draw.rounded_rectangle((0, 0, 125, 125), 16, (*_SHADE[:3], 170), GOLD if lit else None, 5)
    image.paste(ink, (29, 14), artwork.icon(tool).resize((72, 72), Image.Resampling.LANCZOS))
    draw.text((13, 9), str(number), ink, _font(24))
    draw.text((63, 103), tool.title(), ink, _font(27), "mm", stroke_width=0.3)
    return image
