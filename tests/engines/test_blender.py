"""Blender imports a bake as closed, textured objects."""

import json
import os
import subprocess
from pathlib import Path

import pytest

import windthrow as wt
from tests.engines.crate import crate
from tests.support import require_program


def test_blender_imports_each_piece_closed_and_in_its_place(tmp_path):
    blender, bake = require_program("blender"), crate()
    wt.write_bake(bake, tmp_path / "plain.glb")
    wt.write_bake(bake, tmp_path / "bodies.glb", physics="omi")
    script, files = Path(__file__).with_name("in_blender.py"), list(tmp_path.iterdir())
    options = ["--background", "--factory-startup", "--python-exit-code", "1", "--python", script]
    # Debian's Blender looks for its Python on the PATH, where it must not find this one.
    environment = {"PATH": os.defpath, "HOME": str(tmp_path)}
    subprocess.run([blender, *options, "--", *files], env=environment, check=True, timeout=240)
    for file in files:
        found = json.loads(file.with_suffix(".json").read_text())
        assert sorted(piece["fragment"] for piece in found["pieces"]) == [*bake.hierarchy.leaves]
        assert found["images"] == [[64, 64]]
        for piece in found["pieces"]:
            fragment = bake.fragment(piece["fragment"])
            x, y, z = fragment.center
            assert piece["place"] == pytest.approx([x, -z, y], abs=1e-6)  # Blender is Z up
            assert piece["volume"] == pytest.approx(fragment.volume, rel=1e-4)
            assert piece["materials"] == ["paint"] * bool(len(fragment.skin.triangles)) + ["inside"]
            assert (piece["open_edges"], piece["uv_layers"]) == (0, 1)
