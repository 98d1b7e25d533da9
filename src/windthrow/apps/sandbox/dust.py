"""Dust, fire and flying chips. A particle is written once, and the vertex shader plays its life."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from windthrow import Material
from windthrow.adapters.panda3d import Scene
from windthrow.apps.sandbox.nodes import Table, cards, glsl, never_cull
from windthrow.core.arrays import Vec3

_MOST = 512  # particles; the newest replace the oldest


@dataclass(frozen=True, kw_only=True)
class Burst:
    color: Vec3  # linear RGB
    size: float  # metres across
    speed: float  # metres a second, in any direction
    life: float  # seconds
    count: int = 1  # for each place
    gravity: float = 0.0  # metres a second squared; what falls is drawn as a solid chip
    glow: float = 0.0  # 0 to 1


STONE_DUST = Burst(color=(0.56, 0.50, 0.40), size=3.2, speed=4.5, life=3.0)
PUFF = Burst(color=(0.56, 0.50, 0.40), size=0.6, speed=1.2, life=0.9, count=3)
GRIT = Burst(color=(0.42, 0.38, 0.31), size=0.13, speed=5.0, life=1.2, count=6, gravity=9.8)
FIRE = Burst(color=(0.13, 0.11, 0.10), size=3.4, speed=9.0, life=1.3, count=18, glow=1.0)
WOOD_CHIPS = Burst(color=(0.9, 0.55, 0.18), size=0.09, speed=3.0, life=0.9, count=16, gravity=9.8)
LEAVES = Burst(color=(0.16, 0.30, 0.04), size=0.2, speed=1.6, life=2.2, count=14, gravity=2.0)


class Dust:
    def __init__(self, scene: Scene) -> None:
        self.emitted = 0
        self._scene = scene
        self._random = np.random.default_rng(0)
        numbers = np.outer(np.arange(_MOST), (1.0, 0.0, 0.0))
        mesh = cards(numbers, Material(alpha_mode="BLEND", double_sided=True, roughness=1.0))
        node = scene.add(mesh, move=glsl("dust.vert"), paint=glsl("dust.frag"), casts_shadow=False)
        node.set_depth_write(False)
        node.set_bin("fixed", 10)
        never_cull(node)
        self._particles = Table(node, "particles", _MOST, 4)

    def emit(self, burst: Burst, places: ArrayLike) -> None:
        """Start `burst` at one place, or at each row of `places`."""
        starts = np.reshape(places, (-1, 3)).repeat(burst.count, axis=0)[:_MOST]
        count = len(starts)
        rows = np.zeros((count, 4, 4))
        rows[:, 0, :3], rows[:, 0, 3] = starts, self._scene.time
        rows[:, 1, :3] = burst.speed * self._random.normal((0, 0.3, 0), 0.55, (count, 3))
        rows[:, 1, 3] = burst.life * self._random.uniform(0.7, 1.3, count)
        rows[:, 2, :3] = burst.color
        rows[:, 2, 3] = burst.size * self._random.uniform(0.6, 1.3, count)
        rows[:, 3, :2] = burst.gravity, burst.glow
        self._particles.write((self.emitted + np.arange(count)) % _MOST, slice(None), rows)
        self.emitted += count
