"""A damaged file gives a mesh that can be written, or a one-line WindthrowError. Nothing else.

WINDTHROW_FUZZ_ROUNDS makes the run longer.
"""

import copy
import os
import random
import re

import pytest

import windthrow as wt
from tests.formats import models
from tests.formats.test_gltf import with_draco, with_meshopt
from windthrow.formats.gltf.builder import GlbBuilder

pytestmark = pytest.mark.filterwarnings("error", "ignore::windthrow.WindthrowWarning")

ROUNDS = int(os.environ.get("WINDTHROW_FUZZ_ROUNDS", "200"))
WORDS = [
    b"",
    b"-1",
    b"0",
    b"nan",
    b"1e999",
    b"99999999999999999999",
    b"/",
    b"\n",
    b"\0",
    b"\xff",
    b"2.5",
]
VALUES = [None, -1, 0, 1, 3, 2**31, 10**30, 1.5, float("nan"), True, "", "text", [], [1], [[]], {}]
LIBRARY = b"newmtl a\nKd 1 0 0\nNs 5\nd 0.5\nmap_Kd -s 1 2 1 -o 0 1 a.png\n"
OBJ = "mtllib a.mtl\nusemtl a\nvt 0 1\nvn 0 0 1\n" + models.obj_cube() + "f 1/1/1 2//1 7/1 -1 4 5\n"
SAMPLES = {
    "a.obj": OBJ.encode(),
    "a.mtl": LIBRARY,
    "ascii.stl": models.ascii_stl_cube().encode(),
    "binary.stl": models.binary_stl_cube(),
    "ascii.ply": models.ply_cube(),
    "binary.ply": models.ply_cube(">", [*models.TRIANGLES[:2], *models.QUADS[1:]]),
    "rich.glb": models.rich_gltf().glb(),
    "draco.glb": with_draco(models.Gltf()).glb(),
    "meshopt.glb": with_meshopt(models.Gltf()).glb(),
}


def with_damaged_bytes(data, draw):
    at = draw.randrange(len(data))
    start, end = draw.choice([word.span() for word in re.finditer(rb"[\w.]+", data)])
    return draw.choice(
        [
            data[:at],
            data[:at] + bytes([draw.randrange(256)]) + data[at + 1 :],
            data[:at] + data[at + draw.randrange(20) :],
            data[:start] + draw.choice(WORDS) + data[end:],
        ]
    )


def places(value):
    """Every (container, key) within JSON."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def damage_json(root, draw):
    container, key = draw.choice(list(places(root)))
    if draw.random() < 0.2:
        del container[key]
    else:
        container[key] = copy.deepcopy(draw.choice(VALUES))


def is_refused(path):
    try:
        mesh = wt.read_mesh(path)
        glb = GlbBuilder()
        glb.mesh(glb.primitives(mesh))
        glb.write(path.with_name("written.glb"))
    except wt.WindthrowError as error:
        message = str(error)
    else:
        wt.Mesh(
            mesh.positions, mesh.triangles, normals=mesh.normals, uvs=mesh.uvs, colors=mesh.colors
        )
        return False
    assert message.isprintable()
    return True


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_bytes(tmp_path, name):
    (tmp_path / "a.png").write_bytes(models.image_bytes())
    for sample, data in SAMPLES.items():
        (tmp_path / sample).write_bytes(data)
    draw, model = random.Random(name), tmp_path / name.replace(".mtl", ".obj")
    assert not is_refused(model)
    for _ in range(ROUNDS):
        (tmp_path / name).write_bytes(with_damaged_bytes(SAMPLES[name], draw))
        assert not is_refused(model) or name != "a.mtl"  # a bad library never stops a model


@pytest.mark.parametrize(
    "make",
    [models.rich_gltf, lambda: with_draco(models.Gltf()), lambda: with_meshopt(models.Gltf())],
)
def test_damaged_json(tmp_path, make):
    draw, sound, refusals = random.Random(1), make(), 0
    sound.node |= {"translation": [1, 2, 3], "rotation": [0, 0, 0, 1], "children": []}
    for _ in range(2 * ROUNDS):
        model = copy.deepcopy(sound)
        damage_json(model.json, draw)
        (tmp_path / "model.glb").write_bytes(model.glb())
        refusals += is_refused(tmp_path / "model.glb")
    assert 0 < refusals < 2 * ROUNDS
