"""Generated shapes of the kinds that break other tools, each with its true volume."""

from typing import NamedTuple

import numpy as np

import windthrow as wt
from windthrow.core import maths

_QUADS = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]]


class Shape(NamedTuple):
    mesh: wt.Mesh
    volume: float
    tolerance: float = 1e-9  # relative; wider where overlaps are measured by rays


def enclosed(corners):
    corners = corners - corners[:1, :1]
    return np.einsum("ij,ij", corners[:, 0], np.cross(corners[:, 1], corners[:, 2])) / 6


def volume_of(mesh):
    return enclosed(mesh.positions[mesh.triangles])


def box(low=(0, 0, 0), high=(1, 1, 1)):
    corners = np.where(np.arange(8)[:, None] >> np.arange(3) & 1, high, low)
    return wt.Mesh(corners, np.array(_QUADS)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


def together(*meshes):
    starts = np.cumsum([0] + [len(mesh.positions) for mesh in meshes])
    triangles = [mesh.triangles + start for mesh, start in zip(meshes, starts, strict=False)]
    return wt.Mesh(np.concatenate([mesh.positions for mesh in meshes]), np.concatenate(triangles))


def flipped(mesh, which=slice(None)):
    triangles = mesh.triangles.copy()
    triangles[which] = triangles[which, ::-1]
    return wt.Mesh(mesh.positions, triangles, normals=mesh.normals)


def moved(mesh, scale=1.0, offset=0.0):
    return wt.Mesh(mesh.positions * scale + offset, mesh.triangles)


def grid(points):
    """The surface over a (rows, columns, 3) array of points."""
    ids = np.arange(points.shape[0] * points.shape[1]).reshape(points.shape[:2])
    quads = np.stack([ids[:-1, :-1], ids[:-1, 1:], ids[1:, 1:], ids[1:, :-1]], axis=-1)
    return wt.Mesh(
        points.reshape(-1, 3), quads.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    )


def circle(steps):
    """Sines and cosines of a whole turn, the last the same as the first, and alike everywhere."""
    return np.array([maths.sin_cos(maths.TAU * (k % steps) / steps) for k in range(steps + 1)])


def lathe(radii, heights, steps=20):
    sines, cosines = circle(steps).T
    radii, heights = np.array(radii)[:, None], np.array(heights)[:, None]
    return grid(np.stack([radii * sines, heights + 0 * sines, radii * cosines], axis=-1))


def torus(steps=24, ring=10):
    sines, cosines = circle(ring).T
    return lathe(1 + 0.3 * cosines, 0.3 * sines, steps)


def ball(radius=1.0, rows=12, upto=None):
    sines, cosines = circle(2 * rows)[: (upto or rows) + 1].T
    return lathe(radius * sines.round(12), -radius * cosines)


def ladder():
    rails = [box((x, 0, 0), (x + 0.1, 3, 0.1)) for x in (0, 0.9)]
    rungs = [box((0.05, y, 0.02), (0.95, y + 0.06, 0.08)) for y in np.arange(0.3, 3, 0.4)]
    return Shape(together(*rails, *rungs), 0.06 + len(rungs) * 0.8 * 0.06 * 0.06, 0.02)


def ell():
    """An L whose inner faces lie in the planes that halve its box."""
    outline = np.array([[0, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2], [0, 0]])
    walls = grid(np.stack([np.column_stack([outline, np.full(7, z)]) for z in (0.0, 1.0)]))
    fan = np.array([[3, k % 6, (k + 1) % 6] for k in (4, 5, 0, 1)])
    return wt.Mesh(walls.positions, np.concatenate([walls.triangles, fan[:, ::-1], fan + 7]))


def tray():
    """An open box with many collinear points along its rim."""
    side = np.arange(4) / 4
    x = np.concatenate([side, np.ones(4), 1 - side, np.zeros(4), [0]])
    z = np.concatenate([np.ones(4), 1 - side, np.zeros(4), side, [1]])
    rings = [(0.5 + 0 * x, 0 * x, 0.5 + 0 * x), (x, 0 * x, z), (x, 1 + 0 * x, z)]
    return grid(np.array(rings).transpose(0, 2, 1))


def littered():
    """A box with doubled faces, either way round, and faces with no area."""
    cube = box()
    extra = [cube.triangles[:3], cube.triangles[7:8, ::-1], [[0, 0, 1], [2, 2, 2], [0, 8, 1]]]
    return wt.Mesh([*cube.positions, (0.5, 0, 0)], np.concatenate([cube.triangles, *extra]))


def soup(mesh, noise):
    corners = mesh.positions[mesh.triangles].reshape(-1, 3)
    corners = corners + np.random.default_rng(0).uniform(-noise, noise, corners.shape)
    return wt.Mesh(corners, np.arange(len(corners)).reshape(-1, 3))


def card(low=(0, 0), high=(1, 1), z=0.0):
    x, y = np.meshgrid([low[0], high[0]], [low[1], high[1]])
    return grid(np.stack([x, y, np.full((2, 2), z)], axis=-1))


def dressed(mesh):
    """With every attribute a linear function of position, and two materials."""
    x, y, z = mesh.positions.T
    return wt.Mesh(
        mesh.positions,
        mesh.triangles,
        normals=np.tile([0.6, 0.8, 0.0], (len(x), 1)),
        tangents=np.tile([0.0, 0.0, 1.0, -1.0], (len(x), 1)),
        uvs=[np.column_stack([x + y, z]), np.column_stack([2 * z, -x])],
        colors=(mesh.positions + 2) / 4,
        materials=[wt.Material(name="low"), wt.Material(name="high")],
        face_materials=(mesh.positions[mesh.triangles, 1].mean(axis=1) > 0).astype(int),
    )


_RING, _BALL = volume_of(torus()), volume_of(ball())
_HOLLOW = together(ball(), flipped(ball(0.7)))
_PIPE = lathe([0.6, 0.6, 1, 1], [2, 0, 0, 2])

SHAPES = {
    "box": Shape(box(), 1),
    "torus": Shape(torus(), _RING),
    "hollow ball": Shape(_HOLLOW, _BALL * (1 - 0.7**3)),
    "inside-out hollow ball": Shape(flipped(_HOLLOW), _BALL * (1 - 0.7**3)),
    "ladder": ladder(),
    "overlapping boxes": Shape(together(box(), box((0.5, 0.4, 0.3), (1.5, 1.4, 1.3))), 1.79, 0.01),
    "stacked boxes": Shape(together(box(), box((0, 1, 0), (1, 2, 1))), 2, 1e-6),
    "doubled torus": Shape(together(torus(), torus()), _RING, 1e-6),
    "open bowl": Shape(ball(upto=6), _BALL / 2),
    "pipe open at one end": Shape(_PIPE, volume_of(lathe([0.6, 0.6, 1, 1, 0.6], [2, 0, 0, 2, 2]))),
    "inside out": Shape(flipped(torus()), _RING),
    "partly flipped": Shape(flipped(torus(), slice(None, None, 3)), _RING),
    "doubled and empty faces": Shape(littered(), 1, 1e-6),
    "collinear rim": Shape(tray(), 1),
    "noisy soup": Shape(soup(torus(), 1e-7), _RING, 1e-5),
    "ell": Shape(ell(), 3),
    "thin plate": Shape(box(high=(1, 1e-4, 1)), 1e-4),
    "several materials": Shape(dressed(torus()), _RING),
    "tiny": Shape(moved(torus(), 4e-4), _RING * 4e-4**3),
    "huge": Shape(moved(torus(), 1e4), _RING * 1e12),
    "far from the origin": Shape(moved(torus(), offset=(1e6, -3e5, 2e4)), _RING, 1e-7),
}
