import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import windthrow as wt
from tests.bake import shapes
from tests.bake.checks import (
    area,
    assert_one_island,
    assert_sound,
    assert_sound_piece,
    corners,
    is_closed,
    leaves,
    solid_volume,
    winding,
)
from tests.bake.shapes import SHAPES, box, card, together
from windthrow.fracture import Planes, Repairs, bake

BOTH = pytest.mark.parametrize("pattern", ["voronoi", "planes"])


@BOTH
@pytest.mark.parametrize("name", SHAPES)
@settings(max_examples=4)
@given(pieces=st.integers(1, 40), seed=st.integers())
def test_every_hard_shape_bakes_sound(name, pattern, pieces, seed):
    assert_sound(bake(SHAPES[name].mesh, pieces, seed, pattern), SHAPES[name], pieces)


@pytest.mark.parametrize("pattern", ["splinters", "slabs", "glass"])
@pytest.mark.parametrize("name", ["torus", "hollow ball", "ladder", "thin plate"])
def test_the_other_patterns_bake_sound(name, pattern):
    assert_sound(bake(SHAPES[name].mesh, 30, 1, pattern), SHAPES[name], 30)


@pytest.mark.parametrize("pieces", [2, 8, 33])
@pytest.mark.parametrize("name", ["box", "ell", "collinear rim", "torus", "stacked boxes"])
def test_cuts_through_vertices_and_along_faces(name, pieces):
    square = Planes(jitter=0, size_spread=0, long_axis_bias=1)
    assert_sound(bake(SHAPES[name].mesh, pieces, pattern=square), SHAPES[name], pieces)


@BOTH
@pytest.mark.parametrize("name", ["torus", "hollow ball"])
def test_caps_lie_inside_the_model_and_pieces_enclose_their_volume(name, pattern):
    model = corners(SHAPES[name].mesh)
    for piece in leaves(bake(SHAPES[name].mesh, 5, 2, pattern)):
        assert solid_volume(piece) == pytest.approx(piece.volume, rel=1e-9)
        middles = corners(piece.cap).mean(axis=1)[::3]
        assert min(winding(model, middle) for middle in middles) > 0.49


@pytest.mark.parametrize(
    ("mesh", "repairs"),
    [
        (shapes.torus(), Repairs()),
        (SHAPES["hollow ball"].mesh, Repairs()),
        (SHAPES["noisy soup"].mesh, Repairs()),
        (SHAPES["open bowl"].mesh, Repairs(holes_filled=1)),
        (SHAPES["pipe open at one end"].mesh, Repairs(holes_filled=2)),
        (SHAPES["inside out"].mesh, Repairs(shells_turned=1)),
        (SHAPES["partly flipped"].mesh, Repairs(shells_turned=1)),
        (shapes.flipped(shapes.tray()), Repairs(holes_filled=1, shells_turned=1)),
        (together(box(), card((1, 0), (2, 1), 0.5)), Repairs(sheets_found=1)),
    ],
)
def test_repairs_are_reported(mesh, repairs):
    assert bake(mesh, 3).repairs == repairs


def test_seams_that_compression_opened_are_welded():
    assert bake(shapes.soup(box(), 1e-4), 3).repairs == Repairs()


def test_normals_turn_with_their_shell():
    ball = shapes.ball()
    inward = wt.Mesh(ball.positions, ball.triangles[:, ::-1], normals=-ball.positions)
    for piece in leaves(bake(inward, 4)):
        assert ((piece.skin.normals * piece.skin.positions).sum(axis=1) > 0.9).all()


def test_a_hole_round_a_corner_is_filled_as_the_corner():
    two_sides_gone = wt.Mesh(box().positions, np.delete(box().triangles, [2, 3, 6, 7], axis=0))
    assert 0.5 <= bake(two_sides_gone, 1).fragment(0).volume <= 1


@BOTH
@pytest.mark.parametrize("sides", [1, 2])
def test_a_sheet_is_cut_without_caps_and_bonded_along_its_seams(pattern, sides):
    mesh = together(card(), shapes.flipped(card())) if sides == 2 else card()
    baked = bake(mesh, 12, pattern=pattern)
    for piece in leaves(baked):
        assert len(piece.skin.triangles) == len(piece.cap.triangles) == 0
        assert piece.volume == pytest.approx(area(piece.sheet) * 2e-3)
        assert_sound_piece(piece)
    assert sum(area(piece.sheet) for piece in leaves(baked)) == pytest.approx(sides)
    assert len(baked.bonds) >= 12
    assert_one_island(baked)


def row_of_boxes(*starts):
    return together(*(box((x, 0, 0), (x + 1, 1, 1)) for x in starts))


@BOTH
@pytest.mark.parametrize("pieces", [4, 5, 17])
def test_no_piece_spans_separate_parts(pattern, pieces):
    baked = bake(row_of_boxes(0, 1.1, 3, 9), pieces, pattern=pattern)
    assert len(baked.hierarchy.leaves) == pieces
    assert max(np.ptp(piece.bounds[:, 0]) for piece in leaves(baked)) <= 1 + 1e-9
    assert_one_island(baked)


@BOTH
def test_separate_parts_with_one_centre_come_apart(pattern):
    sizes = [1, 0.8, 0.6, 0.4, 0.2]  # two hollow boxes and a solid one, each inside the last
    walls = [box((-size,) * 3, (size,) * 3) for size in sizes]
    walls[1::2] = map(shapes.flipped, walls[1::2])
    volumes = sorted(piece.volume for piece in leaves(bake(together(*walls), 3, 0, pattern)))
    assert volumes == pytest.approx([0.4**3, 1.2**3 - 0.8**3, 2**3 - 1.6**3])


@BOTH
def test_a_part_that_touches_nothing_gets_one_weak_bond_to_its_nearest(pattern):
    baked = bake(row_of_boxes(0, 2, 9), 3, pattern=pattern)
    ends = np.sort(baked.centers[baked.bonds.pairs, 0], axis=1).round(6).tolist()
    assert sorted(ends) == [[0.5, 2.5], [2.5, 9.5]]
    assert (baked.bonds.areas < 0.01).all()


@BOTH
def test_a_surplus_part_joins_its_nearest_piece(pattern):
    mesh = together(row_of_boxes(0, 10), box((8, 0, 0), (8.5, 0.5, 0.5)))
    baked = bake(mesh, 2, pattern=pattern)
    assert sorted(piece.bounds[:, 0].tolist() for piece in leaves(baked)) == [[0, 1], [8, 11]]
    for piece in leaves(baked):
        assert_sound_piece(piece)


@BOTH
def test_many_loose_specks_do_not_use_up_the_pieces(pattern):
    specks = [box((x, 1.1, 0), (x + 0.01, 1.11, 0.01)) for x in np.arange(30) / 30]
    volumes = [piece.volume for piece in leaves(bake(together(box(), *specks), 10, 0, pattern))]
    assert len(volumes) == 10
    assert min(volumes) > 0.005


@BOTH
def test_a_model_that_is_all_specks_still_gets_its_count(pattern):
    specks = [box(low, low + 0.02) for low in np.random.default_rng(0).random((300, 3))]
    baked = bake(together(*specks), 12, pattern=pattern)
    assert len(baked.hierarchy.leaves) == 12
    assert_one_island(baked)


@BOTH
@settings(max_examples=15)
@given(seed=st.integers(0, 10**6))
def test_even_random_triangles_give_closed_pieces(pattern, seed):
    draws = np.random.default_rng(seed)
    points = draws.integers(0, 4, (12, 3)) if seed % 2 else draws.normal(size=(12, 3))
    baked = bake(wt.Mesh(points, draws.integers(0, 12, (40, 3))), 9, seed, pattern)
    assert len(baked.hierarchy.leaves) == 9
    assert all(is_closed(piece) and piece.volume > 0 for piece in leaves(baked))
    assert_one_island(baked)


@pytest.mark.parametrize("seed", [251, 336, 480, 569])
def test_a_tangle_that_is_mostly_inside_out_still_gets_its_count(seed):
    draws = np.random.default_rng(seed)
    tangle = wt.Mesh(draws.normal(size=(12, 3)), draws.integers(0, 12, (12, 3)))
    assert len(bake(tangle, 20, seed).hierarchy.leaves) == 20
