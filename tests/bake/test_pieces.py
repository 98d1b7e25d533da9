"""What a piece carries: attributes, caps, mass, hulls and bonds."""

import numpy as np
import pytest
from scipy.spatial import ConvexHull

import windthrow as wt
from tests.bake import shapes
from tests.bake.checks import (
    area,
    area_vectors,
    corners,
    is_closed,
    leaves,
    outside_hulls,
    solid_volume,
)
from tests.bake.shapes import SHAPES, box, together, torus
from windthrow.fracture import Planes, bake

BOTH = pytest.mark.parametrize("pattern", ["voronoi", "planes"])
SQUARE = Planes(jitter=0, size_spread=0, long_axis_bias=1)


@BOTH
def test_every_attribute_reaches_the_skin(pattern):
    mesh = shapes.dressed(torus())
    for skin in (piece.skin for piece in leaves(bake(mesh, 20, pattern=pattern))):
        x, y, z = skin.positions.T
        assert skin.uvs[0] == pytest.approx(np.column_stack([x + y, z]), abs=1e-9)
        assert skin.uvs[1] == pytest.approx(np.column_stack([2 * z, -x]), abs=1e-9)
        assert skin.colors[:, :3] == pytest.approx((skin.positions + 2) / 4)
        assert skin.normals == pytest.approx(np.tile([0.6, 0.8, 0], (len(x), 1)))
        assert skin.tangents == pytest.approx(np.tile([0, 0, 1, -1], (len(x), 1)))
        names = np.array([material.name for material in skin.materials])[skin.face_materials]
        assert ((names == "high") == (corners(skin)[:, :, 1].mean(axis=1) > 0)).all()


@BOTH
def test_caps_have_the_chosen_material_and_even_uvs(pattern):
    marble = wt.Material(name="marble")
    baked = bake(SHAPES["open bowl"].mesh, 9, 0, pattern, interior=marble, interior_size=0.25)
    for cap in (piece.cap for piece in leaves(baked)):
        assert {cap.materials[index] for index in cap.face_materials} == {marble}
        a, b = cap.triangles[:, 0], cap.triangles[:, 1]
        in_space = np.linalg.norm(cap.positions[a] - cap.positions[b], axis=1)
        assert np.linalg.norm(cap.uvs[0][a] - cap.uvs[0][b], axis=1) == pytest.approx(in_space * 4)
        vectors = area_vectors(corners(cap))
        sizes = np.linalg.norm(vectors, axis=1, keepdims=True)
        assert cap.normals[a] * sizes == pytest.approx(vectors, abs=1e-12)


@BOTH
def test_leaves_add_up_to_the_textbook_inertia(pattern):
    whole = bake(box((1, 1, 1), (2, 3, 4)), 30, pattern=pattern).fragment(0)
    assert whole.volume == pytest.approx(6)
    assert whole.center == pytest.approx([1.5, 2, 2.5])
    assert whole.inertia == pytest.approx(np.diag([13, 10, 5]) / 2, abs=1e-9)


@pytest.mark.parametrize("pieces", [1, 40])
def test_an_overlap_counts_once_in_centre_and_inertia(pieces):
    whole = bake(together(box(high=(2, 1, 1)), box((0.5, 0, 0), (3, 1, 1))), pieces).fragment(0)
    assert whole.volume == pytest.approx(3, rel=0.01)
    assert whole.center == pytest.approx([1.5, 0.5, 0.5], abs=0.01)
    assert whole.inertia == pytest.approx(np.diag([0.5, 2.5, 2.5]), abs=0.03)


def test_a_bond_has_the_true_area_centre_and_normal():
    baked = bake(box(high=(4, 1, 2)), 2, pattern=SQUARE)
    assert baked.bonds.pairs.tolist() == [[1, 2]]
    assert baked.centers[1:, 0] == pytest.approx([3, 1])  # above, then below
    assert baked.bonds.areas == pytest.approx([2])
    assert baked.bonds.centers[0] == pytest.approx([2, 0.5, 1])
    assert baked.bonds.normals[0] == pytest.approx([-1, 0, 0])


def test_a_bond_counts_overlapping_parts_once():
    beams = together(box(high=(9, 1, 1)), box((0, 0.5, 0), (9, 1.5, 1)))
    assert bake(beams, 2, pattern=SQUARE).bonds.areas == pytest.approx([1.5], rel=0.04)


def test_bonds_leave_out_the_caps_that_a_joined_crumb_hides():
    baked = bake(SHAPES["hollow ball"].mesh, 25, 3, "planes")
    bonds = baked.bonds
    for piece in leaves(baked):
        assert bonds.areas[(bonds.pairs == piece.id).any(axis=1)].sum() < area(piece.cap) + 1e-9
    hidden = sum(area(piece.cap) for piece in leaves(baked)) / 2 - bonds.areas.sum()
    assert 0 < hidden < 0.01 * bonds.areas.sum()


@pytest.mark.parametrize(
    ("name", "pattern"), [("box", "voronoi"), ("box", "planes"), ("hollow ball", "voronoi")]
)
def test_a_leafs_bonds_add_up_to_its_caps(name, pattern):
    baked = bake(SHAPES[name].mesh, 25, 3, pattern)
    bonds = baked.bonds
    for piece in leaves(baked):
        own = (bonds.pairs == piece.id).any(axis=1)
        sizes = np.linalg.norm(area_vectors(corners(piece.cap)), axis=1)
        assert bonds.areas[own].sum() == pytest.approx(sizes.sum(), rel=1e-9)
        moment = sizes @ corners(piece.cap).mean(axis=1)
        assert bonds.areas[own] @ bonds.centers[own] == pytest.approx(moment, abs=1e-9)


@BOTH
def test_hulls_of_neighbours_do_not_overlap(pattern):
    baked = bake(shapes.ball(), 30, 1, pattern)
    bonds = baked.bonds
    for (first, second), center, normal in zip(
        bonds.pairs, bonds.centers, bonds.normals, strict=True
    ):
        assert ((np.concatenate(baked.fragment(first).hulls) - center) @ normal < 1e-9).all()
        assert ((np.concatenate(baked.fragment(second).hulls) - center) @ normal > -1e-9).all()


def test_a_convex_piece_has_one_tight_hull():
    for piece in leaves(bake(box(), 40)):
        (hull,) = piece.hulls
        assert ConvexHull(hull).volume == pytest.approx(piece.volume, rel=0.02)


def test_a_ring_gets_several_hulls_that_leave_its_hole_open():
    ring = bake(torus(), 1).fragment(0)
    assert outside_hulls(ring, (0, 0, 0)) > 0.2
    assert sum(ConvexHull(hull).volume for hull in ring.hulls) < 1.4 * ring.volume


@BOTH
@pytest.mark.parametrize("name", ["torus", "hollow ball", "open bowl"])
def test_a_parent_is_closed_and_has_no_caps_inside(name, pattern):
    baked = bake(SHAPES[name].mesh, 16, 5, pattern)
    for node in range(len(baked.hierarchy)):
        piece = baked.fragment(node)
        assert is_closed(piece)
        assert solid_volume(piece) == pytest.approx(piece.volume, rel=1e-7)
    uncut = bake(SHAPES[name].mesh, 1).fragment(0)
    assert area(baked.fragment(0).cap) == pytest.approx(area(uncut.cap), abs=1e-7)


def test_a_bake_cannot_be_changed_by_accident():
    baked = bake(shapes.dressed(torus()), 3)
    for piece in (baked.fragment(0), baked.fragment(4)):
        arrays = [piece.skin.positions, piece.skin.uvs[1], piece.cap.triangles, piece.hulls[0]]
        arrays += [piece.center, piece.inertia, baked.bonds.pairs, baked.bonds.areas]
        assert not any(array.flags.writeable for array in arrays)


def test_hull_triangles_cover_the_hull_and_check_their_points():
    points = np.random.default_rng(0).normal(size=(200, 3))
    hull = wt.Mesh(points, wt.hull_triangles(points))
    assert shapes.volume_of(hull) == pytest.approx(ConvexHull(points).volume)
    assert len(wt.hull_triangles([])) == len(wt.hull_triangles(points * (1, 1, 0))) == 0
    with pytest.raises(wt.WindthrowError, match="shape"):
        wt.hull_triangles(points[:, :2])
