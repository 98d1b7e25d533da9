"""What every world is stocked from: a bake of each building, and a pool of trees."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import rapier3d

import windthrow as wt
from windthrow.adapters import rapier
from windthrow.adapters.panda3d import BreakableView, Detail, Forest, TreeView
from windthrow.apps import scenes
from windthrow.apps.sandbox.sites import GUEST
from windthrow.core.arrays import Vec3

TREES_A_HECTARE = {"oak": 30, "birch": 80, "pine": 85, "spruce": 45, "maple": 25, "shrub": 35}
SAPLINGS = ("cherry", "willow", "birch", "maple")

# Stone blocks in lime mortar that has had centuries of rain.
_MASONRY = replace(wt.fracture.STONE, toughness=0.25, tension=0.1e6, shear=0.2e6)
_RUBBLE_CORED = replace(_MASONRY, density=1900, toughness=0.1)  # a falling tree can breach this

_BUILDINGS = {
    "tower": (scenes.tower, 260, _MASONRY),  # with the number of its pieces
    "wall": (scenes.wall, 90, _RUBBLE_CORED),
    "arch": (scenes.arch, 80, _MASONRY),
    "chapel": (scenes.chapel, 160, _MASONRY),
    "bridge": (scenes.bridge, 130, _MASONRY),
}
_GUEST_PIECES = 100
_GUEST_SIZES = (1.5, 8.0)  # metres along its longest side, into which the user's model is scaled
_MATURITIES = (0.15, 0.45, 1.0)


@dataclass(frozen=True)
class Building:
    bake: wt.fracture.Bake
    substance: wt.fracture.Substance
    scale: float = 1.0
    origin: Vec3 = (0.0, 0.0, 0.0)  # of the model, in metres from the middle of its base

    def breakable(self) -> wt.fracture.Breakable:
        return wt.fracture.Breakable(self.bake, self.substance, reinforced=True)


class Stock:
    """Made on a thread, so that the loading screen stays alive while kernels compile."""

    def __init__(self, guest: wt.Mesh | None, detail: Detail) -> None:
        self.detail = detail
        self.buildings: dict[str, Building] = {}
        self.pool = wt.trees.Pool(TREES_A_HECTARE, variants=1, maturities=_MATURITIES)
        self.progress, self.activity = 0.0, "starting"
        self._trees: dict[tuple[str, int], wt.trees.Tree] = {}
        self._error: BaseException | None = None
        self._thread = threading.Thread(target=self._work, args=[guest], daemon=True)
        self._thread.start()

    def wait(self, seconds: float | None) -> bool:
        """Whether all is ready within `seconds`. Raises what went wrong on the thread."""
        self._thread.join(seconds)
        if self._error:
            raise self._error
        return not self._thread.is_alive()

    def tree(self, species: str, seed: int = 0) -> wt.trees.Tree:
        """One shared tree for each species and seed, so that its triangles are made once."""
        if (species, seed) not in self._trees:
            self._trees[species, seed] = wt.trees.Tree(species, seed)
        return self._trees[species, seed]

    def _work(self, guest: wt.Mesh | None) -> None:
        steps = len(_BUILDINGS) + (guest is not None) + len(self.pool) + 1
        try:
            for done, activity in enumerate(self._steps(guest)):
                self.progress, self.activity = min(done / steps, 1.0), activity
        except BaseException as error:
            self._error = error

    def _steps(self, guest: wt.Mesh | None) -> Iterator[str]:
        if guest is not None:
            yield "breaking your model"
            self.buildings[GUEST] = _prepared(_guest(guest))
        for name in _BUILDINGS:
            yield f"building the {name}"
            self.buildings[name] = _prepared(built_in(name))
        for _ in Forest.prepare(self.pool, self.detail):
            yield "growing trees"
        self._trees |= {(each.tree.species.name, each.tree.seed): each.tree for each in self.pool}
        for species in SAPLINGS:
            TreeView.prepare(self.tree(species))
        yield "trying the tools"
        self._rehearse()

    def _rehearse(self) -> None:
        """Run the kernels that play needs, so that none is compiled or loaded in mid-game."""
        physics = rapier.Physics(rapier3d.PhysicsWorld(gravity=(0, -10, 0)))
        wall = physics.add(self.buildings["wall"].breakable())
        tree = physics.add_tree(self.pool[0], position=(0, 0, 9))
        tree.nearest((0, 1, 9))
        physics.fell(tree, tree.tree.cut()).tree.growth()
        physics.pick((0, 2, 5), (0, 0, -1))
        physics.hit(wt.fracture.Projectile(at=(0, 2, 0), radius=1, damage=2))
        physics.hit(wt.fracture.Blast(at=(2, 1, 0), radius=2, damage=2))
        for _ in range(3):
            physics.step()
        physics.add(self.buildings["wall"].breakable(), state=wall.to_bytes())
        wt.trees.Scatter(self.pool, TREES_A_HECTARE).tile((0, 0), 1)


def built_in(name: str) -> Building:
    """Saved damage fits only the very same bake, so these must not change."""
    model, pieces, substance = _BUILDINGS[name]
    bake = wt.fracture.bake(model(), pieces, interior=scenes.rubble(), interior_size=1.5)
    return Building(bake, substance)


def _guest(mesh: wt.Mesh) -> Building:
    bake = wt.fracture.bake(mesh, _GUEST_PIECES)
    low, high = bake.bounds[0]
    size = float((high - low).max())
    scale = float(np.clip(size, *_GUEST_SIZES)) / size
    x, _, z = -scale * (low + high) / 2
    return Building(bake, _MASONRY, scale, (x, -scale * low[1], z))


def _prepared(building: Building) -> Building:
    """Do now what the first blow would otherwise wait for."""
    BreakableView.prepare(building.bake)
    rapier.prepare(building.bake, scale=building.scale)
    return building
