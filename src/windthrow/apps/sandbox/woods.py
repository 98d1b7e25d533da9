"""The trees of the world. A wild one is a row of a stand until it is cut; then it is its own."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

import windthrow as wt
from windthrow.adapters.panda3d import Forest, Scene, TreeView
from windthrow.adapters.rapier import Physics, Pick, TreeBody
from windthrow.apps.sandbox import grid, saves
from windthrow.apps.sandbox.grid import Key, about_y
from windthrow.apps.sandbox.landscape import Ground
from windthrow.apps.sandbox.saves import Plot, SavedTree
from windthrow.apps.sandbox.sites import site_on
from windthrow.apps.sandbox.stock import TREES_A_HECTARE, Stock
from windthrow.core.arrays import Floats, Longs

_GROWING_SECONDS = 9.0  # from a seed to a mature tree
_LONE_TREES = 0.012  # the share of a forest's trees that also stand in the open
_SUNK = 0.12  # metres, so that no root hangs over a slope
_BITE = 0.14  # metres of a branch's radius that one stroke of the axe is good for
_LIMB_RADIUS = 0.1  # metres; thinner limbs are not solid
_SOLID_AT_ONCE = 10  # trunks in a frame


@dataclass
class Grove:
    """One tile's trees."""

    feet: Floats
    members: Longs
    yaws: Floats
    felled: set[Plot]
    saved: list[SavedTree]  # what `own` is made from
    own: dict[TreeBody, TreeView] = field(default_factory=dict)
    trunks: dict[TreeBody, int] = field(default_factory=dict)  # rows that are solid at present


class Woods:
    def __init__(self, scene: Scene, physics: Physics, stock: Stock, seed: int) -> None:
        self.groves: dict[Key, Grove] = {}
        self._scene, self._physics, self._stock, self._seed = scene, physics, stock, seed
        self._forest = Forest(scene, stock.pool, detail=stock.detail)
        self._scatter = wt.trees.Scatter(stock.pool, TREES_A_HECTARE, seed=seed)
        self._growing: dict[TreeBody, None] = {}
        self._strokes: defaultdict[TreeBody, float] = defaultdict(float)

    def __len__(self) -> int:
        return len(self._forest) + sum(len(grove.own) for grove in self.groves.values())

    def load(self, ground: Ground, data: bytes | None) -> Grove:
        """Safe on any thread."""
        felled, saved = saves.decode_trees(data)
        stand = self._scatter.tile(ground.key, grid.TILE)
        x, z = stand.positions.T
        kept = stand.chances < ground.sample(ground.woods, x, z)
        if site_on(self._seed, ground.key) is None:
            dry = ground.sample(ground.heights, x, z) > 1.5
            verge = np.abs(ground.sample(ground.road, x, z)) > 4
            kept |= (stand.chances < _LONE_TREES) & dry & verge
        rows = np.column_stack([stand.positions, stand.members, stand.yaws])[kept]
        rows = np.vstack([rows, *self._site_trees(ground.key)])
        x, z, members, yaws = rows[[_plot(*row[:2]) not in felled for row in rows.tolist()]].T
        feet = np.column_stack([x, ground.sample(ground.heights, x, z) - _SUNK, z])
        return Grove(feet, members.astype(np.int64), yaws, felled, saved)

    def attach(self, key: Key, grove: Grove) -> Iterator[None]:
        self.groves[key] = grove
        self._forest.add(key, grove.feet, grove.members, grove.yaws)
        for saved in grove.saved:
            yield
            tree = self._stock.tree(saved.species, saved.seed)
            part = tree.at(saved.age, cuts=bytes.fromhex(saved.cuts))
            self._add(grove, part, saved.pose, growing=saved.growing)

    def detach(self, key: Key) -> None:
        self.soften(key)
        self._forest.remove(key)
        grove = self.groves.pop(key, None)
        for body, view in grove.own.items() if grove else ():
            view.close()
            self._remove(body)

    def harden(self, key: Key) -> Iterator[None]:
        """Give the wild trunks of a tile near the player their colliders."""
        grove = self.groves[key]
        for row, (x, _, z) in enumerate(grove.feet.tolist()):
            if _plot(x, z) not in grove.felled:
                body = self._physics.add_tree(
                    self._stock.pool[int(grove.members[row])],
                    position=grove.feet[row],
                    rotation=about_y(grove.yaws[row]),
                    limb_radius=_LIMB_RADIUS,
                )
                grove.trunks[body] = row
            if row % _SOLID_AT_ONCE == 0:
                yield

    def soften(self, key: Key) -> None:
        grove = self.groves.get(key)
        while grove and grove.trunks:
            self._remove(grove.trunks.popitem()[0])

    def changes(self, key: Key) -> bytes | None:
        """No tree is felled without adding to `own`, so that alone tells of a change."""
        grove = self.groves[key]
        own = [self._saved(body) for body in grove.own]
        if own == grove.saved:
            return None
        grove.saved = own
        return saves.encode_trees(grove.felled, own)

    def plant(self, species: str, foot: Floats) -> None:
        grove = self.groves[grid.tile_at(foot[0], foot[2])]
        pose = (*foot, *about_y(float(foot[0] + foot[2])))
        self._add(grove, self._stock.tree(species).at(0.0), pose, growing=True)

    def grow(self, seconds: float) -> None:
        for body in list(self._growing):
            mature = body.tree.tree.mature_age
            age = min(body.tree.age + mature * seconds / _GROWING_SECONDS, mature)
            body.grow(body.tree.at(age))
            if age == mature:
                del self._growing[body]

    def hack(self, pick: Pick, direction: Floats, strokes: float) -> bool:
        """Strike the wood at `pick`. Returns whether that cut it through."""
        body = pick.target
        assert isinstance(body, TreeBody)
        strike = body.nearest(pick.point)
        self._strokes[body] += strokes
        if self._strokes[body] < min(strike.radius / _BITE, 3):
            return False
        del self._strokes[body]
        key, grove = next(
            (key, grove)
            for key, grove in self.groves.items()
            if body in grove.own or body in grove.trunks
        )
        log = self._physics.fell(body, body.tree.cut(strike.branch, strike.at), toward=direction)
        self._growing.pop(body, None)
        if body in grove.trunks:
            row = grove.trunks.pop(body)
            self._forest.hide(key, row)
            grove.felled.add(_plot(*grove.feet[row, ::2]))
            self._show(grove, body)
        self._show(grove, log)
        return True

    def _site_trees(self, key: Key) -> Iterator[tuple[float, ...]]:
        site, pool = site_on(self._seed, key), self._stock.pool
        for spot in site.trees if site else ():
            last = (list(TREES_A_HECTARE).index(spot.name) + 1) * len(pool) // len(pool.species) - 1
            yield spot.x, spot.z, last, spot.yaw  # the last of a species is mature

    def _add(self, grove: Grove, part: wt.trees.GrownTree, pose: saves.Pose, growing: bool) -> None:
        body = self._physics.add_tree(
            part, position=pose[:3], rotation=pose[3:], limb_radius=_LIMB_RADIUS, at_rest=True
        )
        self._show(grove, body)
        if growing:
            self._growing[body] = None

    def _show(self, grove: Grove, body: TreeBody) -> None:
        """Each cut part needs triangles of its own, so it gets fewer."""
        grove.own[body] = TreeView(self._scene, body, lod=1 if body.tree.cuts else 0)

    def _remove(self, body: TreeBody) -> None:
        self._physics.remove(body)
        self._growing.pop(body, None)
        self._strokes.pop(body, None)

    def _saved(self, body: TreeBody) -> SavedTree:
        part, pose = body.tree, tuple(map(float, body.pose))
        name, seed = part.tree.species.name, part.tree.seed
        return SavedTree(name, seed, part.age, part.cuts.hex(), pose, body in self._growing)


def _plot(x: float, z: float) -> Plot:
    return round(10 * x), round(10 * z)
