import io
import math

import numpy as np
import pytest
from PIL import Image

from tests.trees.helpers import LEAFY, PRESETS, areas, crosses, grown, is_closed, triangle_count
from windthrow import Mesh, WindthrowError, trees


def outline(meshes):
    points = np.concatenate([meshes.wood.positions, meshes.leaves.positions])
    return np.array([points.min(axis=0), points.max(axis=0)])


@pytest.mark.parametrize("name", PRESETS)
def test_meshes_are_sound(name):
    for maturity, lod in ((0, 0), (0.1, 0), (0.4, 1), (1, 0), (1, 2)):
        meshes = grown(name, maturity).meshes(lod)
        assert is_closed(meshes.wood)
        for mesh in (meshes.wood, meshes.leaves):
            Mesh(mesh.positions, mesh.triangles, uvs=mesh.uvs)  # checks range and finiteness
            assert np.allclose(np.linalg.norm(mesh.normals, axis=1), 1)
            assert ((mesh.colors >= 0) & (mesh.colors <= 1)).all()
        wood = meshes.wood
        facing = (crosses(wood.positions, wood.triangles) * wood.normals[wood.triangles[:, 0]]).sum(
            1
        )
        assert facing.sum() > 0.95 * np.abs(facing).sum()
        assert outline(meshes)[0, 1] > -0.02 * outline(meshes)[1, 1] - 0.02
        assert wood.positions[:, 1].min() <= 0


@pytest.mark.parametrize("name", PRESETS)
def test_the_last_level_is_small_and_has_the_same_outline(name):
    for seed, maturity in ((0, 1), (1, 1), (0, 0.5)):
        levels = [grown(name, maturity, seed).meshes(lod) for lod in range(3)]
        full, middle, last = map(triangle_count, levels)
        assert last <= 0.15 * full
        assert last < middle < 0.5 * full
        size = np.ptp(outline(levels[0]), axis=0)
        for level in levels[1:]:
            assert np.abs(outline(level) - outline(levels[0])).max() < 0.12 * size.max()


@pytest.mark.parametrize("budget", [300, 2_000, 12_000])
def test_a_triangle_budget_is_kept_and_used(budget):
    assert 0.8 * budget < triangle_count(grown("oak").meshes(max_triangles=budget)) <= budget


def test_bad_detail_is_named():
    with pytest.raises(WindthrowError, match=r"max_triangles must be at least \d+ for this tree"):
        grown("oak").meshes(max_triangles=5)
    with pytest.raises(WindthrowError, match="lod must be from 0 to 2"):
        grown("oak").meshes(3)


def test_a_mature_oak_has_the_benchmarks_size():
    for seed in range(12):
        assert 15_000 <= triangle_count(trees.Tree("oak", seed).at(math.inf).meshes()) <= 40_000


def test_bark_uvs_are_metres_and_stay_put():
    wood = grown("oak").meshes().wood
    bark = wood.face_materials == 0
    flat = np.pad(wood.uvs[0], ((0, 0), (0, 1)))
    assert areas(wood, flat)[bark].sum() == pytest.approx(areas(wood)[bark].sum(), rel=0.4)
    young = grown("oak", 0.3).meshes().wood
    bole = np.flatnonzero(wood.positions[:, 1] > 2)[0]
    assert np.array_equal(young.uvs[0][60:bole], wood.uvs[0][60:bole])
    assert -wood.uvs[0][bole, 1] == pytest.approx(wood.positions[bole, 1], rel=0.1)


def test_leaves_face_outward_and_are_darker_inside():
    oak = grown("oak")
    leaves, crown = oak.meshes().leaves, oak.shape().crown
    outward = (leaves.positions - crown.center) / crown.half_extents
    assert ((leaves.normals * outward).sum(axis=1) > 0).mean() > 0.8
    depth = np.linalg.norm(outward, axis=1)
    assert leaves.colors[depth < 0.4, 1].mean() < 0.85 * leaves.colors[depth > 0.8, 1].mean()
    assert (leaves.colors[:, 0] / leaves.colors[:, 2]).std() > 0.05


@pytest.mark.parametrize("name", LEAFY)
def test_cards_show_leaves_and_gaps(name):
    texture = grown(name, 0).meshes().leaves.materials[0].texture
    assert 0.12 < (np.array(Image.open(io.BytesIO(texture.data)))[..., 3] > 127).mean() < 0.7


@pytest.mark.parametrize("name", PRESETS)
def test_bark_tiles(name):
    texture = grown(name, 0).meshes().wood.materials[0].texture
    pixels = np.array(Image.open(io.BytesIO(texture.data)).convert("L"), float)
    for image in (pixels, pixels.T):
        steps = np.abs(image - np.roll(image, 1, axis=0)).mean(axis=1)
        assert 0 < steps[0] <= 1.2 * steps[1:].max()


def test_seasons_change_the_leaves_and_not_the_wood():
    cherry = trees.SPECIES["cherry"]
    year = {
        season: trees.Tree(cherry.in_season(season)).at(10).meshes()
        for season in ("spring", "summer", "autumn", "winter")
    }
    assert len({meshes.wood.positions.tobytes() for meshes in year.values()}) == 1
    assert len(year.pop("winter").leaves.triangles) == 0
    assert len({meshes.leaves.materials[0].texture for meshes in year.values()}) == 3
    assert trees.SPECIES["pine"].in_season("winter") == trees.SPECIES["pine"]
