"""`windthrow bake` on one model."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import windthrow as wt
from tests.formats.models import TRIANGLES, Gltf, image_bytes
from tests.support import require
from windthrow.cli.app import run


@pytest.fixture(autouse=True)
def _cube(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("skin.png").write_bytes(image_bytes())
    Path("cube.glb").write_bytes(Gltf().textured("skin.png").glb())


def bake(options=""):
    return run(f"bake cube.glb -o out.glb {options}".split())


def test_the_defaults_and_the_report(capsys):
    assert bake("--json") == 0
    report = json.loads(capsys.readouterr().out)
    expected = wt.fracture.bake(wt.read_mesh("cube.glb"), pieces=100, seed=0, pattern="voronoi")
    assert report["digest"] == wt.read_bake("out.glb").digest() == expected.digest()
    assert (report["pieces"], report["bonds"]) == (100, len(expected.bonds))
    assert report["volume"] == pytest.approx(1)


def test_the_options_reach_the_bake():
    assert bake("--pieces 9 --seed 4 --focus 1 0 -0.1 --roughness 0.5") == 0
    pattern = wt.fracture.Voronoi(focus=(1, 0, -0.1))
    mesh = wt.read_mesh("cube.glb")
    expected = wt.fracture.bake(mesh, pieces=9, seed=4, pattern=pattern, roughness=0.5)
    assert wt.read_bake("out.glb").digest() == expected.digest()


def test_repairs_and_a_missing_texture_are_reported(capsys):
    model = Gltf().textured("lost.png")
    model.primitive["indices"] = model.accessor(TRIANGLES[1:].ravel(), "u2")
    Path("cube.glb").write_bytes(model.glb())
    assert bake("--pieces 3 --pattern planes") == 0
    printed = capsys.readouterr()
    assert "3 pieces" in printed.out
    assert "Repairs: 1 hole filled." in printed.out
    assert "'lost.png' is missing" in printed.err


def test_the_interior_is_a_colour_or_an_image():
    assert bake("--pieces 2 --interior ffbc00") == 0
    assert wt.read_bake("out.glb").materials[-1].color == pytest.approx((1, 0.5028865, 0, 1))
    assert bake("--pieces 2 --interior skin.png") == 0
    assert wt.read_bake("out.glb").materials[-1].texture.data == image_bytes()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--pieces 0", "pieces"),
        ("--pieces 10000000000", "pieces"),
        ("--pieces many", "--pieces"),
        ("--pattern vornoi", "did you mean 'voronoi'"),
        ("--pattern planes --focus 0 0 0", "does not apply"),
        ("--interior stony", "takes a colour"),
        ("--interior cube.glb", "not an image"),
        ("-o ./cube.glb", "is an input"),
        ("-o out.obj", "name it out.glb"),
        ("--picture out.glb", "must end in"),
        ("--picture skin.png", "the model's texture"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(capsys, options, message):
    Path("out.glb").write_bytes(b"earlier")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert bake(options) != 0
    printed = capsys.readouterr()
    (line,) = printed.err.splitlines()
    assert message in line
    assert not printed.out
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_picture_shows_the_textured_model(capsys):
    assert bake("--pieces 8 --picture out.png") == 0
    warning = capsys.readouterr().err
    require("not the picture" not in warning, warning)
    red, green, _ = np.asarray(Image.open("out.png").convert("RGB"), float).T
    assert (red > 2 * green).mean() > 0.02


def test_with_nothing_to_draw_with_the_bake_is_still_written(capsys, monkeypatch):
    monkeypatch.delattr(wt.adapters, "panda3d", raising=False)
    for name in [name for name in sys.modules if "panda3d" in name]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "panda3d", None)
    assert bake("--pieces 2 --picture out.png --json") == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["picture"] is None
    assert 'pip install "panda3d>=' in printed.err
    assert len(wt.read_bake("out.glb").hierarchy.leaves) == 2
