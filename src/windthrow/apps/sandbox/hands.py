"""The tool that the player holds, drawn small and close so that it never pokes into a wall."""

import math
from collections.abc import Iterator

import numpy as np
from panda3d.core import LQuaternionf, NodePath

from windthrow import Material, Mesh
from windthrow.adapters.panda3d import Scene
from windthrow.apps.sandbox.nodes import show
from windthrow.apps.sandbox.player import Player
from windthrow.apps.scenes.lathe import lathe

_WOOD = Material(color=(0.30, 0.14, 0.05, 1), roughness=0.55)
_LEATHER = Material(color=(0.07, 0.035, 0.02, 1), roughness=0.7)
_IRON = Material(color=(0.05, 0.055, 0.06, 1), metallic=0.4, roughness=0.38)
_STEEL = Material(color=(0.50, 0.52, 0.55, 1), metallic=0.7, roughness=0.4)
_BRASS = Material(color=(0.72, 0.47, 0.14, 1), metallic=0.7, roughness=0.35)
_NUT = Material(color=(0.42, 0.24, 0.05, 1), roughness=0.35)
_CORD = Material(color=(0.45, 0.36, 0.22, 1))
_SHOOT = Material(color=(0.14, 0.36, 0.04, 1), roughness=0.5)

_SHRINK = 0.35  # of its size and of its distance alike, so that it looks the same
# A pose is (x, y, z) in metres from the eye, then pitch, yaw and roll in radians.
# Each tool has one at rest, and one at the height of its stroke.
_POSES = {
    "shoot": ((0.24, -0.22, -0.3, -1.5, 0.1, 0.0), (0.24, -0.19, -0.2, -1.3, 0.1, 0.0)),
    "blast": ((0.52, -0.48, -0.85, 0.1, 0.0, 0.3), (0.3, -0.7, -0.7, -0.8, 0.0, 0.3)),
    "chop": ((0.62, -0.8, -0.82, -0.2, 0.7, -0.1), (0.42, -0.55, -0.75, -0.75, 0.8, 0.0)),
    "plant": ((0.52, -0.46, -0.9, 0.0, 0.0, 0.15), (0.15, -0.6, -0.75, -0.7, 0.0, 0.15)),
}
_STROKE, _STRIKE = 0.4, 0.07  # seconds for a whole stroke, and to its height


class Hands:
    def __init__(self, scene: Scene) -> None:
        self._eye = scene.root.attach_new_node("hands")
        self._eye.set_scale(_SHRINK)
        self._models = {tool: self._eye.attach_new_node(tool) for tool in _POSES}
        for tool, part in _parts():
            scene.add(part, parent=self._models[tool], casts_shadow=False)
        self._since_stroke = _STROKE

    def stroke(self) -> None:
        self._since_stroke = 0.0

    def update(self, tool: str, player: Player, seconds: float) -> None:
        self._since_stroke += seconds
        out = float(np.interp(self._since_stroke, (0, _STRIKE, _STROKE), (0, 1, 0)))
        rest, struck = np.array(_POSES[tool])
        pose = rest + (struck - rest) * out * out * (3 - 2 * out)
        pose[:2] += 0.012 * math.sin(1.3 * player.stride), 0.008 * math.sin(2.6 * player.stride)
        _pose(self._eye, *player.eye, player.pitch, player.yaw, 0.0)
        for name, model in self._models.items():
            show(model, name == tool)
        _pose(self._models[tool], *pose)


def _pose(node: NodePath, *pose: float) -> None:
    x, y, z, pitch, yaw, roll = pose
    turns = [LQuaternionf() for _ in range(3)]
    axes = ((0, 0, 1), (1, 0, 0), (0, 1, 0))
    for turn, angle, axis in zip(turns, (roll, pitch, yaw), axes, strict=True):
        turn.set_from_axis_angle_rad(angle, axis)
    node.set_pos_quat((x, y, z), turns[0] * turns[1] * turns[2])


def _parts() -> Iterator[tuple[str, Mesh]]:
    """Every tool lies along +Y, with its grip at the origin."""
    barrel = [(26, 0), (30, 20), (22, 250), (22, 480), (46, 580), (36, 580), (10, 480)]
    yield "shoot", _turned(_BRASS, barrel)
    yield "shoot", _turned(_WOOD, [(30, -200), (38, 0), (33, 380), (20, 420)], (0, 0, -22))
    for at in (130, 330):
        yield "shoot", _turned(_IRON, _band(41, at, 22), (0, 0, -14))
    ball = [(30, 0), (92, 30), (104, 95), (92, 160), (26, 190)]
    yield "blast", _turned(_IRON, ball)
    yield "blast", _turned(_BRASS, _band(27, 178, 30))
    yield "blast", _turned(_CORD, [(6, 200), (6, 250), (5, 270), (1, 272)])
    yield "chop", _turned(_WOOD, [(24, -20), (17, 60), (17, 400), (21, 610), (20, 625), (8, 625)])
    yield "chop", _turned(_LEATHER, _band(21, 260, 130))
    yield "chop", _axe_head()
    yield "plant", _turned(_NUT, [(10, 30), (62, 40), (66, 120), (36, 172), (4, 182)])
    yield "plant", _turned(_CORD, [(8, -30), (10, 0), (64, 10), (76, 70), (50, 74)])
    yield "plant", _turned(_SHOOT, [(3, 170), (3, 205), (26, 235), (16, 270), (1, 295)])


def _band(radius: int, start: int, length: int) -> list[tuple[int, int]]:
    end = start + length
    return [
        (radius - 8, start),
        (radius, start),
        (radius, start + 2),
        (radius, end - 2),
        (radius, end),
        (radius - 8, end),
    ]


def _turned(
    material: Material, outline: list[tuple[int, int]], offset: tuple[int, int, int] = (0, 0, 0)
) -> Mesh:
    """A part from the lathe, measured in millimetres."""
    part = lathe(outline, sides=14)
    positions = (part.positions + offset) / 1000
    return Mesh(positions, part.triangles, normals=part.normals, materials=[material])


def _axe_head() -> Mesh:
    """A bar that flares and thins towards its edge, along -Z."""
    bar = lathe(
        [(30, -45), (36, -42), (36, 0), (32, 50), (30, 150), (30, 178), (20, 180)], sides=12
    )
    across, along, tall = bar.positions.T
    flare = np.clip(along / 180, 0, 1)
    up = 565 + tall * (1.1 + 1.9 * flare**2) - 25 * flare**2
    positions = np.column_stack([across * 0.8 * (1.02 - flare), up, flare * tall**2 / 50 - along])
    edge = (along[bar.triangles] > 135).all(axis=1).astype(int)
    return Mesh(positions / 1000, bar.triangles, materials=[_IRON, _STEEL], face_materials=edge)
