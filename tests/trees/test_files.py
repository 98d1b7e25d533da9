import json

import numpy as np
import pytest
from PIL import Image

import windthrow as wt
from tests.drawing.rig import require_driver
from tests.gltf import Glb, assert_valid
from tests.support import ROOT
from tests.trees.helpers import grown, tree, triangle_count
from windthrow.cli.app import run

FIXTURES = ROOT / "tests" / "fixtures"


def extras(path):
    return Glb(path).json["nodes"][0]["extras"]["windthrow"]


def test_written_trees_are_valid_and_textured(tmp_path):
    felled = grown("apple").cut(0, 0.1)
    parts = [grown("oak", 0.2), grown("pine", 0), grown("dead"), felled.standing, felled.fallen]
    paths = [tmp_path / f"{index}.glb" for index in range(len(parts))]
    for part, path in zip(parts, paths, strict=True):
        wt.write_tree(part, path)
        mesh = wt.read_mesh(path)
        assert len(mesh.triangles) == triangle_count(part.meshes())
        assert all(material.texture for material in mesh.materials)
    assert_valid(*paths)


def test_tangents_follow_u(tmp_path):
    wt.write_tree(grown("dead"), tmp_path / "dead.glb")
    glb = Glb(tmp_path / "dead.glb")
    bark = glb.json["meshes"][0]["primitives"][0]
    places, uvs = glb.corners(bark), glb.corners(bark, "TEXCOORD_0")
    is_around = (uvs[:, 1, 1] == uvs[:, 0, 1]) & (uvs[:, 1, 0] > uvs[:, 0, 0])
    agreement = ((places[:, 1] - places[:, 0]) * glb.corners(bark, "TANGENT")[:, 0, :3]).sum(axis=1)
    assert (agreement[is_around] > 0).mean() > 0.9


def test_the_extras_hold_the_shape_and_grow_the_tree_again(tmp_path):
    part = grown("oak", seed=7).cut(0, 0.5).standing
    wt.write_tree(part, tmp_path / "oak.glb", lod=2, limb_radius=0.1)
    saved, shape = extras(tmp_path / "oak.glb"), part.shape(0.1)
    assert [limb["radius"] for limb in saved["shape"]["limbs"]] == [c.radius for c in shape.limbs]
    assert saved["shape"]["trunk"][0]["a"] == list(shape.trunk[0].a)
    assert saved["shape"]["crown"]["half_extents"] == list(shape.crown.half_extents)
    again = tree(saved["species"], saved["seed"]).at(
        saved["age"], cuts=bytes.fromhex(saved["cuts"])
    )
    assert again.mass == saved["mass"] == part.mass


def test_version_1_extras_are_what_is_written_today(tmp_path):
    rowan = wt.trees.Tree(wt.trees.Species.load(FIXTURES / "species-v1.toml"), seed=5)
    wt.write_tree(rowan.at(12), tmp_path / "rowan.glb", limb_radius=0.01)
    frozen = json.loads((FIXTURES / "tree-extras-v1.json").read_text())
    assert frozen.items() <= extras(tmp_path / "rowan.glb").items()


def test_write_tree_wants_an_age(tmp_path):
    with pytest.raises(wt.WindthrowError, match=r"tree\.at\(10\)"):
        wt.write_tree(tree("oak"), tmp_path / "oak.glb")


def test_the_command_writes_a_tree_and_reports_it(tmp_path, capsys):
    out = tmp_path / "Birch.GLB"
    options = ["--age", "7", "--seed", "1", "--lod", "1", "--json"]
    assert run(["tree", "birch", "-o", str(out), *options]) == 0
    report, birch = json.loads(capsys.readouterr().out), tree("birch", 1).at(7)
    assert (
        report["triangles"] == triangle_count(birch.meshes(1)) == len(wt.read_mesh(out).triangles)
    )
    assert report["shape"] == extras(out)["shape"]
    assert report["shape"]["height"] == birch.shape().height


def test_a_saved_preset_grows_the_same_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for source, out in (("shrub", "mine.toml"), ("mine.toml", "a.glb"), ("shrub", "b.glb")):
        assert run(["tree", source, "-o", out]) == 0
    assert (tmp_path / "a.glb").read_bytes() == (tmp_path / "b.glb").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("oka -o t.glb", "did you mean 'oak'"),
        ("gone.toml -o t.glb", "cannot read gone.toml"),
        ("oak -o t.glb --age -1", "age must be at least 0"),
        ("oak -o t.glb --age nan", "age must be"),
        ("oak -o t.glb --lod 3", "lod must be"),
        ("oak -o t.glb --season fall", "unknown season"),
        ("oak -o t.glb --picture t.txt", "t.txt"),
        ("oak -o t.obj", ".glb"),
        ("oak", "-o tree.glb"),
        ("-o t.glb", "one of: apple"),
        ("--sheet", "sheet.png"),
    ],
)
def test_bad_input_ends_with_one_line_and_no_file(
    tmp_path, monkeypatch, capsys, arguments, message
):
    monkeypatch.chdir(tmp_path)
    assert run(["tree", *arguments.split()]) == 1
    last = capsys.readouterr().err.splitlines()[-1]
    assert last.startswith("error: ")
    assert message in last
    assert not list(tmp_path.iterdir())


def test_a_sheet_shows_each_species_in_its_colour(tmp_path):
    require_driver()
    assert run(["tree", "japanese_maple", "cypress", "--sheet", "-o", str(tmp_path / "s.png")]) == 0
    left, right = np.hsplit(np.array(Image.open(tmp_path / "s.png").convert("RGB"), float), 2)
    red_shares = [(half[..., 0] > 1.6 * half[..., 1]).mean() for half in (left, right)]
    assert red_shares[0] > 0.02 > 0.002 > red_shares[1]
