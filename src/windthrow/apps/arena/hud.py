"""The score, the clock and the cards at the start and the end."""

import functools
import math

import numpy as np
import pygame
from PIL import Image
from pymunk import Vec2d

from windthrow.apps.arena import figures
from windthrow.apps.arena.actors import HEARTS
from windthrow.apps.arena.game import RELOAD_SECONDS, Game
from windthrow.apps.arena.sketch import Color

_WHITE, _GOLD, _RED, _GREY = (240, 244, 250), (255, 208, 84), (240, 72, 96), (160, 170, 190)
_OPENING = [
    ("BREAK IN, CASH OUT", 44, _GOLD),
    ("One minute. Smash everything, and grab the coins.", 20, _WHITE),
    ("WASD: move     Left button: shoot     Right button or Space: grenade", 16, _GREY),
]


def draw_hud(screen: pygame.Surface, game: Game, crosshair: Vec2d) -> None:
    hurt = game.time - game.hero.hurt_at < 0.25
    screen.blit(_vignette(screen.size, (170, 0, 20) if hurt else (4, 6, 16)))
    middle, right = screen.width // 2, screen.width - 16

    _plate(screen, (16, 14, 20 + 32 * HEARTS, 62))
    for heart in range(HEARTS):
        color = _RED if heart < game.hero.health else (58, 62, 78)
        screen.blit(figures.heart(color), (27 + 32 * heart, 21))
    charge = min((game.time - game.thrown_at) / RELOAD_SECONDS, 1)
    bar = pygame.Rect(104, 57, 32 * HEARTS - 80, 9)
    _write(screen, "GRENADE", 13, _GREY, midleft=(28, 62))
    pygame.draw.rect(screen, (58, 62, 78), bar, border_radius=4)
    bar.width = round(bar.width * charge)
    pygame.draw.rect(screen, (130, 220, 100) if charge == 1 else _GREY, bar, border_radius=4)

    _plate(screen, (middle - 56, 14, 112, 48))
    minutes, seconds = divmod(math.ceil(game.clock - 1e-6), 60)
    _write(
        screen,
        f"{minutes}:{seconds:02}",
        32,
        _RED if game.clock < 10 else _WHITE,
        center=(middle, 39),
    )

    _plate(screen, (right - 140, 14, 140, 48))
    screen.blit(figures.coin(5), (right - 126, 29))
    _write(screen, f"{game.score.coins:,}", 30, _GOLD, midright=(right - 14, 39))

    if game.over:
        _card(screen, _closing(game), screen.height // 2)
    elif not game.started:
        _card(screen, _OPENING, screen.height - 120)
    pygame.draw.aacircle(screen, _WHITE, crosshair, 9, 1)
    for arm in (Vec2d(1, 0).rotated(quarter * math.pi / 2) for quarter in range(4)):
        pygame.draw.line(screen, _WHITE, crosshair + arm * 6, crosshair + arm * 14, 2)


def _closing(game: Game) -> list[tuple[str, int, tuple[int, int, int]]]:
    score = game.score
    return [
        ("YOU MADE IT" if game.hero.health > 0 else "SCRAPPED", 30, _WHITE),
        (f"{score.coins:,} coins", 56, _GOLD),
        (f"{score.boxes:,} boxes broken, {score.robots:,} robots wrecked", 20, _WHITE),
        ("R: play again     Esc: leave", 16, _GREY),
    ]


def _card(
    screen: pygame.Surface, lines: list[tuple[str, int, tuple[int, int, int]]], y: int
) -> None:
    card = pygame.Rect(0, 0, 660, sum(size + 14 for _, size, _ in lines) + 36)
    card.center = screen.width // 2, y
    _plate(screen, card)
    top = card.top + 24
    for text, size, color in lines:
        _write(screen, text, size, color, midtop=(card.centerx, top))
        top += size + 14


def _plate(screen: pygame.Surface, place: pygame.typing.RectLike) -> None:
    rect = pygame.Rect(place)
    plate = pygame.Surface(rect.size, pygame.SRCALPHA)
    pygame.draw.rect(plate, (12, 14, 24, 205), plate.get_rect(), border_radius=10)
    screen.blit(plate, rect)


def _write(screen: pygame.Surface, text: str, size: int, color: Color, **place: object) -> None:
    image = _lettering(text, size, color)
    screen.blit(image, image.get_rect(**place))


@functools.lru_cache(maxsize=64)
def _lettering(text: str, size: int, color: Color) -> pygame.Surface:
    pygame.font.init()
    return pygame.Font(pygame.font.get_default_font(), size).render(text, True, color)


@functools.lru_cache(maxsize=2)
def _vignette(size: tuple[int, int], color: Color) -> pygame.Surface:
    across = np.linspace(-1, 1, 64)
    darkness = np.clip(np.hypot(*np.meshgrid(across, across)) - 0.55, 0, 1) ** 1.6 * 190
    image = Image.new("RGBA", size, color)
    image.putalpha(
        Image.fromarray(darkness.astype(np.uint8)).resize(size, Image.Resampling.BILINEAR)
    )
    return figures.surface(image)
