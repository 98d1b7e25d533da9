import pytest
from hypothesis import given
from hypothesis import strategies as st

import windthrow as wt
from windthrow.fracture import Hierarchy, Node

#      0          1
#    2   3      6   7
#   4 5
FOREST = Hierarchy.from_splits(roots=2, splits=[0, 2, 1])


def test_nodes():
    assert (len(FOREST), FOREST.cuts) == (8, 3)
    assert (FOREST.roots, FOREST.leaves) == ((0, 1), (3, 4, 5, 6, 7))
    assert FOREST.node(0) == Node(parent=None, children=(2, 3), depth=0, split_at=0)
    assert FOREST.node(2) == Node(parent=0, children=(4, 5), depth=1, split_at=1)
    assert FOREST.node(5) == Node(parent=2, children=None, depth=2, split_at=None)
    assert [FOREST.node(index).is_leaf for index in (2, 5)] == [False, True]


def test_frontiers():
    assert FOREST.frontier_after(2) == FOREST.frontier_of(4) == (1, 3, 4, 5)
    assert FOREST.frontier_after(99) == FOREST.frontier_of(99) == FOREST.leaves
    assert FOREST.frontier_of(0) == FOREST.at_depth(0) == FOREST.roots
    assert FOREST.at_depth(1) == (2, 3, 6, 7)
    assert FOREST.at_depth(10**20) == FOREST.leaves


def test_ancestry():
    assert FOREST.descendants(0) == (2, 3, 4, 5)
    assert [FOREST.root_of(index) for index in (0, 5, 7)] == [0, 0, 1]
    assert [FOREST.is_ancestor(index, 5) for index in (0, 1, 2, 3, 5)] == [1, 0, 1, 0, 0]


@pytest.mark.parametrize("index", [-1, 8, 10**30, None])
def test_an_id_out_of_range_is_refused_quietly(index):
    assert FOREST.node(index) is FOREST.root_of(index) is None
    assert FOREST.is_ancestor(index, 7) is FOREST.is_ancestor(1, index) is False
    assert FOREST.descendants(index) == ()


@pytest.mark.parametrize("splits", [[1], [0, 0], [-1], [0.5], None])
def test_impossible_splits_are_an_error(splits):
    with pytest.raises(wt.WindthrowError, match="cut"):
        Hierarchy.from_splits(1, splits)


@given(st.integers(1, 4), st.lists(st.integers(0, 99), max_size=20), st.integers(0, 25))
def test_every_frontier_covers_each_leaf_once(roots, picks, level):
    leaves, splits = list(range(roots)), []
    for cut, pick in enumerate(picks):
        splits.append(leaves.pop(pick % len(leaves)))
        leaves += [roots + 2 * cut, roots + 2 * cut + 1]
    forest = Hierarchy.from_splits(roots, splits)
    assert len(forest.frontier_after(level)) == roots + min(level, len(splits))
    for frontier in (forest.frontier_after(level), forest.at_depth(level)):
        under = [node for top in frontier for node in (top, *forest.descendants(top))]
        assert sorted(node for node in under if node in leaves) == leaves
