"""One visit to a world: all that is made on entering it, and freed on leaving."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import rapier3d as rapier
from panda3d.core import NodePath

from windthrow import Mesh, streaming
from windthrow.adapters.panda3d import BreakableView, Scene, Shadows, Sky, TreeView, Wind
from windthrow.adapters.rapier import Physics, Settings
from windthrow.apps.sandbox import grid, terrain
from windthrow.apps.sandbox.dust import Dust
from windthrow.apps.sandbox.grid import Key
from windthrow.apps.sandbox.hands import Hands
from windthrow.apps.sandbox.landscape import Ground, ground_of
from windthrow.apps.sandbox.nodes import show
from windthrow.apps.sandbox.player import GRAVITY, Player
from windthrow.apps.sandbox.ruins import Ruins
from windthrow.apps.sandbox.stock import Stock
from windthrow.apps.sandbox.woods import Grove, Woods

RADIUS = 6  # tiles that are loaded in every direction
VISIBILITY = RADIUS * grid.TILE  # so the haze is complete where the loaded land may end

_SKY = Sky(sun=(-0.62, 0.56, 0.55), sunlight=(2.1, 1.76, 1.28), visibility=VISIBILITY)
_PHYSICS = Settings(max_awake=300, speck_size=0.12, lowest=-20.0, max_impacts=2, settle_budget=8000)
_TREES = "trees"  # the part of a tile's record that holds them


@dataclass
class Tile:
    ground: Ground
    mesh: Mesh
    grove: Grove
    saved: dict[str, bytes]  # with any parts that this run has no use for, which are kept


class World:
    def __init__(
        self, base: Any, stock: Stock, save: streaming.SaveFile, seed: int, shadows: Shadows
    ) -> None:
        self.seed = seed
        self.scene = Scene(base, sky=_SKY, shadows=shadows, auto_update=False)
        self.scene.wind = Wind(speed=5.0)
        self.physics = Physics(rapier.PhysicsWorld(gravity=(0, -GRAVITY, 0)), _PHYSICS)
        self.physics.world.set_num_threads(1)  # steps this small only wait for other threads
        self.player = Player(self.physics.world)
        self.terrain = terrain.Terrain(self.scene, VISIBILITY)
        self.ruins = Ruins(self.scene, self.physics, stock, seed)
        self.woods = Woods(self.scene, self.physics, stock, seed)
        self.dust = Dust(self.scene)
        self.hands = Hands(self.scene)
        self.tiles: dict[Key, Tile] = {}
        self._floors: dict[Key, tuple[NodePath, rapier.ColliderHandle]] = {}
        self._save = save
        # Drawn only under the loading screen, to compile the shaders of what may not be in view.
        self._samples = self.scene.root.attach_new_node("samples")
        TreeView(self.scene, stock.pool[0].cut().fallen, parent=self._samples)
        BreakableView(self.scene, stock.buildings["wall"].bake, parent=self._samples)

    def load(self, key: Key) -> Tile:
        """Safe on any thread."""
        ground, saved = ground_of(self.seed, key), streaming.unpack(self._save.get(key))
        grove = self.woods.load(ground, saved.get(_TREES))
        return Tile(ground, terrain.ground_mesh(ground), grove, saved)

    def attach(self, key: Key, tile: Tile) -> Iterator[None]:
        self.tiles[key] = tile
        yield
        collider = self.physics.world.add_collider(terrain.ground_collider(tile.ground))
        self._floors[key] = self.terrain.draw(tile.ground, tile.mesh), collider
        yield from self.woods.attach(key, tile.grove)
        yield from self.ruins.attach(tile.ground, tile.saved)

    def detach(self, key: Key) -> None:
        del self.tiles[key]
        self.ruins.detach(key)
        self.woods.detach(key)
        if key in self._floors:
            node, collider = self._floors.pop(key)
            node.remove_node()
            self.physics.world.remove_collider(collider)

    def changes(self, key: Key) -> bytes | None:
        changed = self.ruins.changes(key)
        if (trees := self.woods.changes(key)) is not None:
            changed[_TREES] = trees
        self.tiles[key].saved |= changed
        return streaming.pack(self.tiles[key].saved) if changed else None

    def approach(self, key: Key, _: None) -> Iterator[None]:
        """Add what only a tile near the player needs, once the tile itself has come."""
        while key not in self.woods.groves:
            yield
        self.terrain.sow(self.tiles[key].ground)
        yield from self.woods.harden(key)

    def stand_player(self, x: float, z: float) -> None:
        self.player.place(x, ground_of(self.seed, grid.tile_at(x, z)).height(x, z) + 0.1, z)

    def present(self, tool: str, seconds: float, *, covered: bool) -> None:
        eye = self.player.eye
        show(self._samples, covered)
        self._samples.set_pos(*(eye + 20 * self.player.gaze))
        self.terrain.follow(eye)
        self.hands.update(tool, self.player, seconds)
        self.scene.look(eye, eye + self.player.gaze)
        self.scene.update(seconds)
