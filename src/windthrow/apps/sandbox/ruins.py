"""The buildings of the world: a structure in the physics and a view of it, for each."""

from collections.abc import Iterator, Mapping

import numpy as np

from windthrow.adapters.panda3d import BreakableView, Scene
from windthrow.adapters.rapier import Physics, Structure
from windthrow.apps.sandbox.grid import Key, about_y
from windthrow.apps.sandbox.landscape import Ground
from windthrow.apps.sandbox.sites import Spot, site_on
from windthrow.apps.sandbox.stock import Stock


class Ruins:
    def __init__(self, scene: Scene, physics: Physics, stock: Stock, seed: int) -> None:
        # By the name under which each is saved. That ends in its bake's digest, so the damage to
        # one model is never read into another.
        self.structures: dict[Key, dict[str, Structure]] = {}
        self._views: dict[Structure, BreakableView] = {}
        self._scene, self._physics, self._stock, self._seed = scene, physics, stock, seed

    def attach(self, ground: Ground, saved: Mapping[str, bytes]) -> Iterator[None]:
        site = site_on(self._seed, ground.key)
        standing = self.structures[ground.key] = {}
        for slot, spot in enumerate(site.buildings if site else ()):
            if building := self._stock.buildings.get(spot.name):
                yield
                name = f"{spot.name}/{slot}/{building.bake.digest()[:16]}"
                structure = standing[name] = self._build(spot, ground, saved.get(name))
                self._views[structure] = BreakableView(self._scene, structure)

    def detach(self, key: Key) -> None:
        for structure in self.structures.pop(key, {}).values():
            self._views.pop(structure).close()
            self._physics.remove(structure)

    def changes(self, key: Key) -> dict[str, bytes]:
        return {
            name: each.to_bytes() for name, each in self.structures[key].items() if each.changed
        }

    def _build(self, spot: Spot, ground: Ground, state: bytes | None) -> Structure:
        building = self._stock.buildings[spot.name]
        base = spot.x, ground.height(spot.x, spot.z), spot.z
        return self._physics.add(
            building.breakable(),
            position=np.add(base, building.origin),
            rotation=about_y(spot.yaw),
            scale=building.scale,
            state=state,
        )


def share_loose(ruin: Structure) -> float:
    """Of its mass, what is no longer joined to the ground."""
    islands = ruin.breakable.islands()
    loose = sum(island.mass for island in islands if not island.held)
    return round(loose / sum(island.mass for island in islands), 3)
