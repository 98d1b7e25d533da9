"""Chips and sparks, which slow down and shrink away."""

import math
import random
from dataclasses import dataclass

import pygame

from windthrow.boxes import Particles

Vec2 = tuple[float, float]

_MOST = 1500
_DRAG = 4.0  # per second


@dataclass(slots=True)
class _Particle:
    position: complex
    velocity: complex
    size: float
    shrinking: float  # px/s
    color: tuple[int, ...]


class ParticleCloud:
    def __init__(self) -> None:
        self._particles: list[_Particle] = []
        self._random = random.Random(0)

    def emit(self, burst: Particles, start: Vec2, end: Vec2, scale: float) -> None:
        """From points along a line. `scale` multiplies their number, size and speed."""
        between = self._random.uniform
        for _ in range(round(burst.count * scale)):
            heading, shade = between(0, math.tau), between(0.7, 1.15)
            speed = burst.speed * scale * between(0.2, 1)
            size = burst.size * scale * between(0.5, 1)
            particle = _Particle(
                position=complex(*start) + (complex(*end) - complex(*start)) * between(0, 1),
                velocity=speed * complex(math.cos(heading), math.sin(heading)),
                size=size,
                shrinking=size / (burst.lifetime * between(0.6, 1)),
                color=tuple(min(255, int(channel * shade)) for channel in burst.color),
            )
            self._particles.append(particle)
        del self._particles[:-_MOST]

    def update(self, dt: float) -> None:
        slowing = math.exp(-_DRAG * dt)
        for particle in self._particles:
            particle.position += particle.velocity * dt
            particle.velocity *= slowing
            particle.size -= particle.shrinking * dt
        self._particles = [particle for particle in self._particles if particle.size > 0]

    def draw(self, surface: pygame.Surface, camera: Vec2) -> None:
        view, corner = pygame.FRect(surface.get_rect()), complex(*camera)
        for particle in self._particles:
            at, size = particle.position - corner, math.ceil(particle.size)
            if view.collidepoint(at.real, at.imag):
                square = at.real - size / 2, at.imag - size / 2, size, size
                pygame.draw.rect(surface, particle.color, square)
