"""Draws a game."""

import math

import pygame
from pymunk import Vec2d

from windthrow.apps.arena import figures
from windthrow.apps.arena.actors import Mote, Walker
from windthrow.apps.arena.game import (
    ARRIVAL_SECONDS,
    BLAST_SECONDS,
    FLIGHT_SECONDS,
    MERCY_SECONDS,
    MUZZLE,
    Game,
)
from windthrow.apps.arena.hud import draw_hud
from windthrow.apps.arena.sketch import Color, shade

_SHADOW = (0, 0, 0, 110)
_FIRE = (255, 150, 60)
_FLAMES = [  # from the outside in: the colour, the size as a share of the blast's, and of its time
    ((58, 48, 56), 0.36, 1.0),
    ((226, 78, 40), 0.33, 0.8),
    ((255, 168, 56), 0.27, 0.65),
    ((255, 244, 190), 0.19, 0.5),
]


class View:
    def __init__(self, game: Game) -> None:
        self._game = game
        self._camera, self._zoom = Vec2d(0, 0), 1
        self._canvas = pygame.Surface((0, 0))

    def on_map(self, pixel: tuple[int, int]) -> Vec2d:
        return self._camera + Vec2d(*pixel) / self._zoom

    def draw(self, screen: pygame.Surface, aim: Vec2d) -> None:
        game, stage = self._game, self._game.stage
        small = (
            stage.bounds.width < 0.8 * screen.width and stage.bounds.height < 0.8 * screen.height
        )
        self._zoom = 2 if small else 1
        size = -(-screen.width // 2), -(-screen.height // 2)
        self._canvas = pygame.Surface(size) if small else screen
        self._follow(aim)

        stage.draw_floor(self._canvas, self._camera)
        for arrival in game.motes.arrivals:
            self._draw_arrival(arrival)
        stage.painter.draw(self._canvas, self._camera)
        for coin in game.motes.coins:
            self._draw_coin(coin)
        for robot in game.robots:
            picture = figures.crawler(_stride(robot), robot.breed.radius, robot.breed.color)
            self._draw_walker(robot, figures.surface(picture), flash=0.06)
        if game.time - game.hero.hurt_at > MERCY_SECONDS or game.time % 0.14 < 0.09:
            self._draw_walker(game.hero, figures.hero(_stride(game.hero)), flash=0.2)
        stage.draw_roof(self._canvas, self._camera)
        self._draw_gunfire()
        for grenade in game.motes.grenades:
            self._draw_grenade(grenade)
        for explosion in game.motes.explosions:
            self._draw_explosion(explosion)
        if small:
            screen.blit(pygame.transform.scale_by(self._canvas, 2))
        draw_hud(screen, game, (aim - self._camera) * self._zoom)

    def _follow(self, aim: Vec2d) -> None:
        game, view = self._game, self._canvas.get_rect()
        view.center = game.hero.at.interpolate_to(aim, 0.08).int_tuple
        jolt = Vec2d(math.sin(game.time * 93), math.cos(game.time * 71)) * game.shake
        self._camera = Vec2d(*view.clamp(game.stage.bounds).topleft) + jolt.int_tuple

    def _put(self, image: pygame.Surface, at: Vec2d, flags: int = 0) -> None:
        self._canvas.blit(image, image.get_rect(center=at - self._camera), special_flags=flags)

    def _light(self, at: Vec2d, radius: int, color: Color) -> None:
        self._put(figures.glow(radius, color), at, pygame.BLEND_RGB_ADD)

    def _draw_walker(self, walker: Walker, picture: pygame.Surface, flash: float) -> None:
        self._put(figures.glow(walker.breed.radius + 10, _SHADOW), walker.at + Vec2d(3, 5))
        self._light(walker.at, 4 * walker.breed.radius, shade(walker.breed.color, 0.3))
        turned = pygame.transform.rotozoom(picture, -math.degrees(walker.heading), 1)
        if self._game.time - walker.hurt_at < flash:
            turned.fill((170, 170, 170), special_flags=pygame.BLEND_RGB_ADD)
        self._put(turned, walker.at)

    def _draw_arrival(self, arrival: Mote) -> None:
        left = 1 - min(arrival.age / ARRIVAL_SECONDS, 1)
        self._light(arrival.at, 44, (70, 140, 30))
        for radius in (10 + 30 * left, 6 + 12 * left):
            pygame.draw.aacircle(self._canvas, (170, 246, 90), arrival.at - self._camera, radius, 2)

    def _draw_coin(self, coin: Mote) -> None:
        face = figures.coin(coin.value)
        width = max(3, round(face.width * abs(math.cos(coin.age * 4 + coin.at.x / 40)) ** 0.5))
        self._light(coin.at, face.width + 6, (110, 84, 20))
        self._put(pygame.transform.smoothscale(face, (width, face.height)), coin.at)

    def _draw_gunfire(self) -> None:
        game, camera = self._game, self._camera
        for bullet in game.motes.bullets:
            flown = bullet.velocity.length * bullet.age
            if flown > MUZZLE:
                tail = bullet.at - bullet.velocity.normalized() * min(42, flown - MUZZLE)
                side = bullet.velocity.perpendicular_normal() * 2.2
                streak = [point - camera for point in (tail, bullet.at + side, bullet.at - side)]
                self._light(bullet.at, 22, (150, 110, 40))
                pygame.draw.polygon(self._canvas, (255, 240, 180), streak)
                pygame.draw.aalines(self._canvas, (255, 200, 100), True, streak)
        if game.time - game.fired_at < 0.04:
            flame = [(0, 0), (6, -7), (9, -3), (24, 0), (9, 3), (6, 7)]
            muzzle = game.hero.at + Vec2d(MUZZLE, 1).rotated(game.hero.heading)
            self._light(muzzle, 90, (130, 96, 44))
            points = [muzzle - camera + Vec2d(*point).rotated(game.hero.heading) for point in flame]
            pygame.draw.polygon(self._canvas, (255, 246, 200), points)

    def _draw_grenade(self, grenade: Mote) -> None:
        at = grenade.at - (0, 46 * math.sin(math.pi * grenade.age / FLIGHT_SECONDS))
        self._put(figures.glow(9, _SHADOW), grenade.at)
        for radius, color in ((8, (16, 18, 26)), (6, (236, 150, 52)), (2, (255, 240, 200))):
            pygame.draw.aacircle(self._canvas, color, at - self._camera, radius)
        self._light(at, 26, (120, 90, 30))

    def _draw_explosion(self, explosion: Mote) -> None:
        """A flash, a ring, and puffs of flame that spread, cool and shrink."""
        progress, reach = min(explosion.age / BLAST_SECONDS, 1), explosion.value
        spread, middle = 1 - (1 - progress) ** 3, explosion.at - self._camera
        self._light(explosion.at, reach * 3 // 2, shade(_FIRE, 0.7 * (1 - round(progress, 1)) ** 2))
        if progress < 0.45:
            ring = reach * (0.3 + 0.9 * spread)
            pygame.draw.aacircle(self._canvas, (255, 232, 190), middle, ring, 3 - int(6 * progress))
        for color, size, lasts in _FLAMES:
            for puff in range(13):
                away = Vec2d(reach * spread * (puff % 5 * 0.13), 0).rotated(
                    puff * 2.4 + explosion.at.x
                )
                radius = reach * size * (1 - puff % 5 * 0.13) * (1 - (progress / lasts) ** 2)
                if radius >= 1:
                    at = middle + away - (0, 0.25 * reach * progress**2)
                    pygame.draw.aacircle(self._canvas, color, at, radius * (0.5 + 0.5 * spread))


def _stride(walker: Walker) -> int:
    return int(walker.walked / walker.breed.radius * 1.2) % figures.STRIDES
