import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.spatial import cKDTree

from windthrow import WindthrowError, trees

POOL = trees.Pool(["shrub", "apple"], variants=2, maturities=(0.3, 1))


def rows(*stands):
    return sorted(
        row
        for stand in stands
        for row in zip(stand.ids, *stand.positions.T, stand.members, stand.yaws, strict=True)
    )


def test_a_pool_shares_each_member_and_its_shape():
    assert [(member.tree.species.name, member.age) for member in POOL[2:6]] == [
        ("shrub", 2.4),
        ("shrub", 8),
        ("apple", 6),
        ("apple", 20),
    ]
    assert len({member.tree.seed for member in POOL}) == 4
    assert POOL[0].tree is POOL[1].tree
    assert POOL[-1].shape() is POOL[np.int64(7)].shape()
    assert trees.Pool("apple", variants=2, maturities=[1])[1].shape() == POOL[7].shape()


def test_threads_get_the_same_member():
    pool = trees.Pool(["oak"])
    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(pool.__getitem__, [4] * 8))) == 1


def test_tiles_in_any_order_and_size_make_one_forest():
    scatter = trees.Scatter(POOL, {"shrub": 300, "apple": 100}, seed=3)
    keys = list(itertools.product(range(-4, 4), repeat=2))
    np.random.default_rng(0).shuffle(keys)
    whole = scatter.within((-100, -100), (100, 100))
    assert rows(*(scatter.tile(key, 25) for key in keys)) == rows(whole)
    assert len(set(whole.ids)) == len(whole) > 1000
    assert (np.floor(scatter.tile((-2, 3), 25).positions / 25) == (-2, 3)).all()
    assert cKDTree(whole.positions).query(whole.positions, 2)[0][:, 1].min() >= scatter.spacing
    assert rows(trees.Scatter(POOL, {"shrub": 400}, seed=4).tile((0, 0), 25)) != rows(
        trees.Scatter(POOL, {"shrub": 400}, seed=3).tile((0, 0), 25)
    )


@pytest.mark.parametrize("spacing", [None, 2.5])
def test_each_species_gets_its_density(spacing):
    scatter = trees.Scatter(POOL, {"shrub": 300, "apple": 100}, spacing=spacing)
    stand = scatter.within((1e6, 0), (1e6 + 500, 500))
    assert len(stand) / 25 == pytest.approx(400, rel=0.025)
    assert np.bincount(stand.members) / 25 == pytest.approx([75] * 4 + [25] * 4, rel=0.2)


def test_groves_gather_a_species():
    def share_alike(groves):
        scatter = trees.Scatter(POOL, {"shrub": 200, "apple": 200}, groves=groves)
        stand = scatter.within((0, 0), (200, 200))
        neighbour = cKDTree(stand.positions).query(stand.positions, 2)[1][:, 1]
        return (stand.members // 4 == stand.members[neighbour] // 4).mean()

    assert share_alike(0) < 0.56 < 0.7 < share_alike(1)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: trees.Pool([]), "at least one species"),
        (lambda: trees.Pool(["oak", "oak"]), "name of its own"),
        (lambda: trees.Pool(["oak"], maturities=[20]), "maturities must be from 0 to 1"),
        (lambda: trees.Scatter(POOL, {"aple": 5}), "did you mean 'apple'"),
        (lambda: trees.Scatter(["oak"], {"oak": 5}), "takes a Pool"),
        (lambda: trees.Scatter(POOL, 50), "trees a hectare"),
        (lambda: trees.Scatter(POOL, {"apple": -1}), "density of apple"),
        (lambda: trees.Scatter(POOL, {"apple": 400}, spacing=9), "do not fit 9 m apart"),
        (lambda: trees.Scatter(POOL, {"apple": 400}).tile((0, 0), 1e5), "in tiles"),
        (lambda: trees.Scatter(POOL, {"apple": 400}).tile((1e12, 0), 64), "from the origin"),
    ],
)
def test_bad_forests_are_refused(make, message):
    with pytest.raises(WindthrowError, match=message):
        make()
