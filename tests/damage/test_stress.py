import copy

import numpy as np
import pytest

from tests.damage.models import GRAVITY, baked, beam, column, leaves_of, wall
from windthrow.fracture import METAL, STONE, Blast, Breakable

ROOT = ((-1, -1, -1), (0, 1, 1))
ARCH = ((0, 0, 0), (0.5, 3, 0.5)), ((3, 0, 0), (3.5, 3, 0.5)), ((0, 3, 0), (3.5, 3.5, 0.5))
FLOATING = ((0, 0, 0), (1, 2, 1)), ((0.8, 2.05, 0), (3, 3, 1))


def weights(bake):
    return bake.volumes * STONE.density * GRAVITY


def exerted(bake, loads):
    """The force on each node from its bonds, and their torque about its centre."""
    forces, torques = np.zeros((2, len(bake.hierarchy), 3))
    for ends, sign in zip(bake.bonds.pairs.T, (-1, 1), strict=True):
        arms = bake.bonds.centers - bake.centers[ends]
        np.add.at(forces, ends, sign * loads.forces)
        np.add.at(torques, ends, sign * (loads.torques + np.cross(arms, loads.forces)))
    return forces, torques


def free_leaves(breakable):
    held = [i for part in breakable.islands() if part.held for i in leaves_of(breakable.bake, part)]
    return np.setdiff1d(held, breakable.anchored)


@pytest.mark.parametrize("pattern", ["voronoi", "planes"])
@pytest.mark.parametrize(
    ("make", "anchor"),
    [
        (wall, "bottom"),
        (column, "bottom"),
        (lambda **options: beam(60, 400, **options), ROOT),
        (lambda **options: baked(*ARCH, pieces=150, **options), "bottom"),
        (lambda **options: baked(*FLOATING, pieces=60, **options), "bottom"),
    ],
    ids=["wall", "column", "slender", "arch", "floating"],
)
def test_every_free_leaf_is_in_equilibrium(make, anchor, pattern):
    bake = make(pattern=pattern)
    breakable = Breakable(bake, anchor=anchor)
    breakable.hit(Blast(at=(0, 2, 0.5), radius=0.5, damage=2))
    loads = breakable.loads(gravity=(0, -GRAVITY, 0))
    forces, torques = exerted(bake, loads)
    forces[:, 1] -= weights(bake)
    free, total = free_leaves(breakable), weights(bake)[0]
    assert len(free)
    assert np.linalg.norm(forces[free], axis=1).max() < 1e-5 * total
    assert np.linalg.norm(torques[free], axis=1).max() < 1e-4 * total
    assert not loads.forces[breakable.health == 0].any()


def test_a_columns_base_carries_its_weight():
    breakable = Breakable(column())
    forces, _ = exerted(column(), breakable.loads())
    weight = weights(column())[free_leaves(breakable)].sum()
    on_base = forces[list(breakable.anchored)].sum(axis=0)
    assert on_base == pytest.approx((0, -weight, 0), abs=1e-5 * weight)


def test_a_cantilevers_root_moment_is_the_textbooks():
    bake = beam(10, 200)
    breakable = Breakable(bake, anchor=ROOT)
    forces, torques = exerted(bake, breakable.loads())
    root = list(breakable.anchored)
    moment = (torques[root] + np.cross(bake.centers[root], forces[root])).sum(axis=0)
    assert moment[2] == pytest.approx(-weights(bake)[0] * 10 / 2, rel=0.01)


def test_a_beam_held_at_both_ends_shares_its_load_as_an_elastic_one_does():
    """Statics alone cannot tell this: the end moments are w L^2 / 12."""
    feet = ((0, -2, 0), (2, 0.5, 0.5)), ((12, -2, 0), (14, 0.5, 0.5))
    bake = baked(*feet, ((2, 0, 0), (12, 0.5, 0.5)), pieces=500)
    breakable = Breakable(bake, anchor=((-9, -9, -9), (99, -0.1, 9)))
    forces, torques = exerted(bake, breakable.loads())
    left = [i for i in bake.hierarchy.leaves if bake.centers[i, 0] < 2]
    moment = (torques[left] + np.cross(bake.centers[left] - (2, 0.25, 0.25), forces[left])).sum(0)
    per_metre = 0.25 * STONE.density * GRAVITY
    assert moment[2] == pytest.approx(-per_metre * 10**2 / 12, rel=0.15)


@pytest.mark.parametrize("pattern", ["voronoi", "planes"])
@pytest.mark.parametrize("pieces", [20, 200])
def test_a_long_stone_cantilever_snaps_near_its_root(pattern, pieces):
    bake = beam(10, pieces, pattern=pattern)
    breakable = Breakable(bake, anchor=ROOT)
    broke = breakable.settle()
    assert max(island.mass for island in broke.detached) > 0.7 * bake.volumes[0] * STONE.density
    assert broke.centers[:, 0].max() < 3
    assert breakable.loads().usage.max() <= 1
    assert not breakable.settle()


def test_what_is_strong_enough_stands():
    assert not Breakable(beam(10, 200), METAL, ROOT).settle()
    assert not Breakable(beam(10, 200), STONE, ROOT, reinforced=True).settle()
    assert not Breakable(beam(1.5, 40), STONE, ROOT).settle()
    for bake in wall(), column(), baked(*ARCH, pieces=150), baked(*FLOATING, pieces=60):
        assert not Breakable(bake).settle()


def test_a_model_with_an_uneven_base_stands_as_it_would_on_a_floor():
    legs = ((0, 0, 0), (0.1, 2, 0.1)), ((2, 0.005, 0), (2.1, 2, 0.1))
    table = Breakable(baked(*legs, ((0, 2, 0), (2.1, 2.3, 0.1)), pieces=60))
    assert table.bake.centers[list(table.anchored), 0].max() < 1
    assert not table.settle()
    assert Breakable(table.bake, anchor=((-9, -9, -9), (9, 0, 9))).settle().detached


def test_a_tower_on_a_corner_of_its_base_comes_down():
    bake = baked(((0, 0, 0), (3, 12, 3)), pieces=400)
    breakable = Breakable(bake)
    broke = breakable.hit(Blast(at=(3, 1.5, 3), inner_radius=3, radius=3, damage=1))
    mass = bake.volumes[0] * STONE.density
    assert sum(island.mass for island in broke.detached) < 0.3 * mass
    assert max(island.mass for island in breakable.settle().detached) > 0.5 * mass


def test_an_added_load_is_carried_and_can_break():
    bake, tip = beam(1.5, 40), (1.45, 0.25, 0.25)
    breakable = Breakable(bake, anchor=ROOT)
    forces, _ = exerted(bake, breakable.loads((0, 0, 0), added=[(tip, (0, 0, 500))]))
    assert forces[list(breakable.anchored)].sum(axis=0) == pytest.approx((0, 0, 500), abs=0.01)
    assert not breakable.settle(added=[(tip, (0, -500, 0))])
    assert breakable.settle(added=[(tip, (0, -100_000, 0))]).detached


def test_a_loose_thing_falls_without_stress_but_feels_added_loads():
    bake = beam(10, 200)
    breakable = Breakable(bake, anchor=None)
    assert not breakable.loads().forces.any()
    assert not breakable.settle()
    forces, _ = exerted(bake, breakable.loads(added=[((0, 0.25, 0.25), (1000, 0, 0))]))
    far = [leaf for leaf in bake.hierarchy.leaves if bake.centers[leaf, 0] > 1]
    assert forces[far, 0] == pytest.approx(1000 * bake.volumes[far] / bake.volumes[0], abs=0.01)


def test_cracks_weaken():
    breakable = Breakable(beam(1.5, 40), anchor=ROOT)
    assert not breakable.hit(Blast(at=(0, 0, 0), inner_radius=9, radius=9, damage=0.97))
    assert breakable.settle().detached


def test_a_budget_spreads_the_same_collapse_over_calls():
    at_once, slowly = (Breakable(beam(10, 200), anchor=ROOT) for _ in range(2))
    expected = at_once.settle()
    calls = []
    while not slowly.settled:
        calls.append(slowly.settle(budget=2000))
    assert len(calls) > 10
    assert sorted(bond for call in calls for bond in call.bonds) == expected.bonds.tolist()
    assert slowly.islands() == at_once.islands()


def test_a_copy_in_mid_collapse_goes_on_by_itself():
    original = Breakable(beam(10, 200), anchor=ROOT)
    original.settle(budget=1)
    assert copy.deepcopy(original).settle().detached
    assert len(original.islands()) == 1


def test_blows_between_budgeted_calls_are_taken_into_account():
    breakable = Breakable(beam(10, 200), anchor=ROOT)
    for x in (9, 8, 7, 6):
        breakable.settle(budget=2000)
        breakable.hit(Blast(at=(x, 0, 0), radius=0.4, damage=3))
    while not breakable.settled:
        breakable.settle(budget=2000)
    assert breakable.loads().usage.max() <= 1
