"""The land as it is drawn and walked on: ground, water, and the plants round the player."""

import numpy as np
import rapier3d as rapier
from panda3d.core import NodePath

from windthrow import Material, Mesh
from windthrow.adapters.panda3d import Scene
from windthrow.apps.sandbox import artwork, grid
from windthrow.apps.sandbox.grid import CELLS, TILE
from windthrow.apps.sandbox.landscape import Ground
from windthrow.apps.sandbox.nodes import Table, cards, glsl, never_cull, texture_of
from windthrow.core.arrays import Floats

_GROUND = Material(name="ground", roughness=1.0)
_WATER = Material(name="water", roughness=0.12, alpha_mode="BLEND")
_PLANTS = Material(name="plants", roughness=1.0, alpha_mode="MASK", double_sided=True)
_MEADOW, _PLANT_COUNT = 52.0, 11_000  # metres across the square of plants, and how many it holds
_LAND_TILES = 8  # the plants' table of the land wraps round after this many


def ground_mesh(ground: Ground) -> Mesh:
    """The tile's surface, about its middle."""
    steps = np.linspace(-TILE / 2, TILE / 2, CELLS + 1)
    x, z = np.meshgrid(steps, steps)
    ids = np.arange(x.size).reshape(x.shape)
    nw, ne, sw, se = ids[:-1, :-1], ids[:-1, 1:], ids[1:, :-1], ids[1:, 1:]
    return Mesh(
        np.dstack([x, ground.heights, z]).reshape(-1, 3),
        np.dstack([nw, sw, ne, ne, sw, se]).reshape(-1, 3),  # split as Rapier splits a square
        normals=ground.normals.reshape(-1, 3),
        uvs=np.column_stack([ground.road.ravel(), ground.woods.ravel()]),
        materials=[_GROUND],
    )


def ground_collider(ground: Ground) -> rapier.ColliderBuilder:
    x, z = grid.middle(ground.key)
    field = rapier.Collider.heightfield(ground.heights, (TILE, 1.0, TILE))
    return field.translation((x, 0.0, z)).friction(0.9)


class Terrain:
    def __init__(self, scene: Scene, reach: float) -> None:
        """Water is drawn to `reach` metres from the eye."""
        self._scene = scene
        scene.root.set_shader_input("detail", texture_of(artwork.ground_detail()))
        corners = reach * np.array([(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)])
        sheet = Mesh(corners, [(0, 1, 2), (0, 2, 3)], materials=[_WATER])
        self._water = scene.add(sheet, paint=glsl("water.frag"), casts_shadow=False)
        places = np.random.default_rng(0).random((_PLANT_COUNT, 3)) * (_MEADOW, 1, _MEADOW)
        plants = scene.add(
            cards(places, _PLANTS),
            move=glsl("plants.vert"),
            paint=glsl("plants.frag"),
            casts_shadow=False,
        )
        plants.set_shader_input("plants", texture_of(artwork.plants()))
        plants.set_shader_input("spans", (_MEADOW, _LAND_TILES * TILE, TILE / CELLS, 0))
        never_cull(plants)
        self._land = Table(plants, "land", _LAND_TILES * CELLS, _LAND_TILES * CELLS)

    def draw(self, ground: Ground, mesh: Mesh) -> NodePath:
        node = self._scene.add(mesh, paint=glsl("ground.frag"), casts_shadow=False)
        x, z = grid.middle(ground.key)
        node.set_pos(x, 0, z)
        return node

    def sow(self, ground: Ground) -> None:
        """Let plants grow on a tile near the player."""
        west, north = (index % _LAND_TILES * CELLS for index in ground.key)
        cells = np.dstack([ground.heights, ground.road, ground.woods, ground.normals[..., 1]])
        self._land.write(slice(north, north + CELLS), slice(west, west + CELLS), cells[:-1, :-1])

    def follow(self, eye: Floats) -> None:
        self._water.set_pos(eye[0], 0, eye[2])
