"""The buildings. Each is centred on the Y axis, runs along X and shows its front to +Z."""

from functools import cache

import numpy as np

from windthrow import Mesh
from windthrow.apps.scenes.lattice import Span
from windthrow.apps.scenes.mason import TRIM, Wall, circle, finish
from windthrow.core.arrays import Floats
from windthrow.core.maths import TAU

_GIRTH = 18.0  # metres round the tower: a whole number of images, so the texture has no seam


@cache
def tower() -> Mesh:
    """A round, hollow tower 12.6 m high, with a door, windows and battlements on corbels."""
    around, shaft = (-9.0, 9.0), (-0.7, 0.0)
    body = Wall(ring=True)
    body.add(around, (0, 10.8), shaft)
    body.add(around, (0, 0.9), (0, 0.2))
    body.add(around, (0.9, 1.05), (0, 0.1), TRIM)
    body.add(around, (4.2, 4.4), (0, 0.1), TRIM)
    body.add(around, (10.5, 10.8), (-1.2, 0.45), TRIM)
    body.add(around, (10.8, 11.7), (0, 0.45))
    for left in np.arange(-9, 9, 0.75) + 0.225:
        body.add((left, left + 0.3), (9.9, 10.5), (0, 0.2), TRIM)
        body.add((left, left + 0.3), (10.2, 10.5), (0.2, 0.45), TRIM)
    for left in np.arange(-9, 9, 1.5) + 0.225:
        body.add((left, left + 1.05), (11.7, 12.45), (0, 0.45))
        body.add((left, left + 1.05), (12.45, 12.6), (0, 0.45), TRIM)
    body.pierce(0, (0, 1.9), (-0.7, 0.2), width=1.4, border=0.305)
    for x in (-6.0, 0.0, 6.0):
        body.pierce(x, (7.5, 8.55), shaft, width=0.66, border=0.225, pointed=True)
    for x in (-7.5, -3, 3, 7.5):
        body.pierce(x, (5.1, 6.15), shaft, width=0.66, border=0.225, pointed=True)
    return finish(body.patches(_round_the_tower))


@cache
def wall() -> Mesh:
    """A buttressed wall 9 m long and 3.9 m high, battlemented, and ruined at one end."""
    length, faces = (-4.5, 4.5), (-0.3, 0.3)
    body = Wall()
    body.add(length, (0, 3.0), faces)
    body.add(length, (0, 0.6), (-0.42, 0.42))
    body.add(length, (2.4, 2.55), (-0.38, 0.38), TRIM)
    for left in (-4.5, -3.0, -1.5, 0.0, 1.5):
        body.add((left, left + 0.9), (3.0, 3.75), faces)
        body.add((left, left + 0.9), (3.75, 3.9), faces, TRIM)
    for left in (-3.6, 0.9):
        _buttress(body, (left, left + 0.6), 0.3, 2.1)
    body.pierce(-1.05, (0.9, 1.6), faces, width=0.5, border=0.2, pointed=True)
    body.crumble(2.4, 0.35, (3.0, 2.7, 2.1, 1.8, 1.8, 0.9))
    return finish(body.patches())


@cache
def arch() -> Mesh:
    """A gateway 8.4 m wide and 6.6 m high, between the stubs of its wall."""
    faces = (-0.5, 0.5)
    body = Wall()
    body.add((-4.2, 4.2), (0, 5.7), faces)
    body.add((-4.2, 4.2), (0, 0.6), (-0.62, 0.62))
    body.add((-2.8, 2.8), (5.4, 5.7), (-0.7, 0.7), TRIM)
    for left in (-2.8, -1.2, 0.4, 2.0):
        body.add((left, left + 0.8), (5.7, 6.45), faces)
        body.add((left, left + 0.8), (6.45, 6.6), faces, TRIM)
    for left in (-2.8, 2.2):
        _buttress(body, (left, left + 0.6), 0.5, 3.9)
    body.pierce(0, (0, 2.7), (-0.62, 0.62), width=3.2, border=0.5)
    body.crumble(-2.8, -0.35, (3.9, 3.6, 2.7, 1.5))
    body.crumble(2.8, 0.35, (3.3, 2.4, 2.1, 1.2))
    return finish(body.patches())


@cache
def bridge() -> Mesh:
    """A humped bridge of three arches, 18 m long. Its road is 2.7 m up at both ends."""
    length, faces = (-9.0, 9.0), (-1.6, 1.6)
    body = Wall()
    body.add(length, (0, 2.7), faces)
    for side in ((-1.6, -1.25), (1.25, 1.6)):
        body.add(length, (2.7, 3.3), side)
        body.add(length, (3.3, 3.45), (side[0] - 0.06, side[1] + 0.06), TRIM)
    for left in (-3.2, 2.5):
        body.add((left, left + 0.7), (0, 1.35), (-2.2, 2.2))
        body.add((left, left + 0.7), (1.35, 1.5), (-2.2, 2.2), TRIM)
    along = np.arange(-9.0, 9.5, 1.5)
    body.lift(np.column_stack([along, 1.2 - along * along * (1.2 / 81)]), 1.5, 2.7, 1e6)
    body.pierce(0, (0, 0.9), faces, width=4.2, border=0.4)
    for x in (-5.1, 5.1):
        body.pierce(x, (0, 0.9), faces, width=2.8, border=0.35)
    return finish(body.patches())


@cache
def chapel() -> Mesh:
    """A roofless chapel 6.6 m wide and 10 m deep, with two gables and lancet windows."""
    return finish(
        patch.turned(quarters, offset)
        for part, quarters, offset in (
            (_gable(door=True), 0, (0, 0, 4.7)),
            (_gable(door=False), 2, (0, 0, -4.7)),
            (_nave_wall(ruined=True), 1, (2.85, 0, 0)),
            (_nave_wall(ruined=False), 3, (-2.85, 0, 0)),
        )
        for patch in part.patches()
    )


def _gable(*, door: bool) -> Wall:
    width, faces = (-3.3, 3.3), (-0.3, 0.3)
    body = Wall()
    body.add(width, (0, 4.8), faces)
    body.add(width, (0, 0.6), (0.3, 0.42))
    body.add(width, (4.8, 5.0), (-0.4, 0.4), TRIM)
    for left in (-3.3, 2.7):
        _buttress(body, (left, left + 0.6), 0.3, 3.6)
    body.lift(np.array([(-3.3, 0), (0, 3.9), (3.3, 0)]), 4.2, 4.8, 1e6)
    if door:
        body.pierce(0, (0, 1.8), (-0.3, 0.42), width=1.5, border=0.35, pointed=True)
        body.pierce(0, (3.9, 4.2), faces, width=0.9, pointed=True)
    else:
        body.pierce(0, (1.5, 4.2), faces, width=2.0, border=0.3, pointed=True)
    return body


def _nave_wall(*, ruined: bool) -> Wall:
    length, faces = (-4.43, 4.43), (-0.3, 0.3)  # reaching a little way into the gables
    body = Wall()
    body.add(length, (0, 4.2), faces)
    body.add(length, (0, 0.6), (0.3, 0.42))
    body.add(length, (4.2, 4.4), (-0.3, 0.4), TRIM)
    for left in (-1.75, 1.15):
        _buttress(body, (left, left + 0.6), 0.3, 3.0)
    for x in (-2.9, 0.0) if ruined else (-2.9, 0.0, 2.9):
        body.pierce(x, (1.5, 2.7), faces, width=0.9, pointed=True)
    if ruined:
        body.crumble(1.75, 0.38, (3.6, 2.4, 1.5, 1.2, 1.8, 3.0, 3.6))
    return body


def _buttress(body: Wall, x: Span, face: float, height: float) -> None:
    """Two stages, each under a capstone, against the wall's face at z = `face`."""
    for top, depth in ((height, 0.3), (height / 2, 0.6)):
        body.add(x, (0, top - 0.15), (face, face + depth))
        body.add(x, (top - 0.15, top), (face, face + depth), TRIM)


def _round_the_tower(points: Floats) -> Floats:
    sines, cosines = circle(points[:, 0] * (TAU / _GIRTH)).T
    radii = _GIRTH / TAU + points[:, 2]
    return np.column_stack([radii * sines, points[:, 1], radii * cosines])
