"""Geometry from glTF: transforms, topologies, accessors, compression, skins and bad input."""

import math

import DracoPy
import meshopt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import windthrow as wt
from tests.formats.models import CORNERS, TRIANGLES, Gltf, area, facing, read, volume

QUARTER_TURN_ABOUT_Y = [0, math.sqrt(0.5), 0, math.sqrt(0.5)]


@pytest.fixture
def model():
    return Gltf()


@pytest.fixture
def load(model, tmp_path):
    return lambda: read(tmp_path, "model.glb", model.glb())


def test_embedded_external_and_binary_buffers_agree(model, tmp_path):
    (tmp_path / "the data.bin").write_bytes(model.binary)
    for data in (model.glb(), model.text(), model.text("the%20data.bin")):
        mesh = read(tmp_path, "model.gltf", data)
        assert_array_equal(mesh.positions, CORNERS)
        assert_array_equal(mesh.triangles, TRIANGLES)
        assert_array_equal(mesh.uvs[0], CORNERS[:, :2])


def test_nested_transforms_compose_and_only_the_default_scene_counts(model, load):
    model.node |= {"scale": [2, 1, 1], "rotation": QUARTER_TURN_ABOUT_Y}
    moved = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 10, 20, 30, 1]
    model.json["nodes"] += [{"children": [0], "matrix": moved}, {"mesh": 0}]
    model.json |= {"scene": 1, "scenes": [{"nodes": [2]}, {"nodes": [1]}]}
    assert_allclose(load().bounds, [[10, 20, 28], [11, 21, 30]])


def test_a_mirror_keeps_faces_normals_and_tangents_true(model, load):
    model.attributes["NORMAL"] = model.accessor(np.tile([0.6, 0.8, 0], (8, 1)))
    model.attributes["TANGENT"] = model.accessor(np.tile([0.8, -0.6, 0, 1], (8, 1)))
    model.node["scale"] = [-2, 1, 1]
    mesh = load()
    assert volume(mesh) == pytest.approx(2)
    assert_allclose(mesh.normals[0], np.array([-0.3, 0.8, 0]) / math.hypot(0.3, 0.8), 1e-6)
    assert_allclose(mesh.tangents[0], [*np.array([-1.6, -0.6, 0]) / math.hypot(1.6, 0.6), -1], 1e-6)


def test_instances_by_nodes_and_by_extension(model, load):
    attributes = {
        "TRANSLATION": model.accessor([[2, 0, 0], [5, 0, 0]]),
        "SCALE": model.accessor([[1, 1, 1], [-1, 3, 1]]),
    }
    instancing = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    model.json["nodes"].append({"mesh": 0, "translation": [0, 0, 4], "extensions": instancing})
    del model.json["scenes"]
    mesh = load()
    assert volume(mesh) == pytest.approx(5)
    assert_allclose(mesh.bounds, [[0, 0, 0], [5, 3, 5]])
    assert len(mesh.uvs[0]) == 24


@pytest.mark.parametrize(
    ("mode", "indices"), [(5, [0, 4, 2, 6]), (5, [0, 0, 0, 4, 2, 6]), (6, [0, 4, 6, 2])]
)
def test_strips_and_fans(model, load, mode, indices):
    model.primitive |= {"mode": mode, "indices": model.accessor(indices, "u1")}
    mesh = load()
    assert_allclose(facing(mesh), [[0, 0, 0.5]] * 2)
    assert len(mesh.positions) == 4


def test_lines_are_skipped_and_a_primitive_needs_no_indices(model, load):
    model.primitive["mode"] = 1
    with pytest.raises(wt.WindthrowError, match="no triangles"):
        load()
    soup = {"attributes": {"POSITION": model.accessor(CORNERS[TRIANGLES.ravel()])}}
    model.json["meshes"][0]["primitives"].append(soup)
    assert area(load()) == pytest.approx(6)


def test_quantised_and_padded_accessors(model, load):
    padded = np.column_stack([CORNERS * -32768, np.zeros(8)]).astype("<i2")
    view = model.view(padded.tobytes(), byteStride=8)
    model.json["accessors"][0] |= {"bufferView": view, "componentType": 5122, "normalized": True}
    model.attributes["COLOR_0"] = model.accessor(CORNERS * 51, "u1", normalized=True)
    mesh = load()
    assert_array_equal(mesh.positions, -CORNERS)
    assert_allclose(mesh.colors[7], [0.2, 0.2, 0.2, 1])


@pytest.mark.parametrize("has_base", [True, False])
def test_sparse_accessors(model, load, has_base):
    model.json["accessors"][0]["sparse"] = {
        "count": 1,
        "indices": {"bufferView": model.view(b"\7"), "componentType": 5121},
        "values": {"bufferView": model.view(np.array([2, 3, 4], "<f4").tobytes())},
    }
    if not has_base:
        del model.json["accessors"][0]["bufferView"]
    assert_array_equal(load().positions, [*CORNERS[:7] * has_base, [2, 3, 4]])


def test_default_morph_weights_apply(model, load):
    model.primitive["targets"] = [{"POSITION": model.accessor(CORNERS)}]
    model.json["meshes"][0]["weights"] = [0.5]
    assert_array_equal(load().positions, CORNERS * 1.5)


def test_a_skin_follows_its_joints_and_not_its_node(model, load):
    top = CORNERS[:, 1]
    model.attributes["JOINTS_0"] = model.accessor(np.tile([0, 1, 0, 0], (8, 1)), "u1")
    model.attributes["WEIGHTS_0"] = model.accessor(
        np.outer(1 - top, [1, 0, 0, 0]) + np.outer(top, [0.5, 0.5, 0, 0])
    )
    unbind = np.tile(np.eye(4).ravel(), (2, 1))
    unbind[1, 13] = -1
    model.json["skins"] = [{"joints": [1, 2], "inverseBindMatrices": model.accessor(unbind)}]
    model.json["nodes"] += [{"children": [2], "translation": [5, 0, 0]}, {"translation": [0, 3, 0]}]
    model.node |= {"skin": 0, "scale": [9, 9, 9]}
    assert_allclose(load().bounds, [[5, 0, 0], [6, 2, 1]])


def test_parts_without_an_attribute_get_neutral_values(model, load):
    colored = {"POSITION": 0, "COLOR_0": model.accessor(np.zeros((8, 3)))}
    model.json["meshes"][0]["primitives"].append({"attributes": colored, "indices": 2})
    mesh = load()
    assert_array_equal(mesh.colors[[0, 8]], [[1, 1, 1, 1], [0, 0, 0, 1]])
    assert not mesh.uvs[0][8:].any()


def with_draco(model, **options):
    stream = DracoPy.encode(CORNERS, TRIANGLES, **options)
    packed = {"bufferView": model.view(stream), "attributes": {"POSITION": 0}}
    model.primitive["extensions"] = {"KHR_draco_mesh_compression": packed}
    del model.attributes["TEXCOORD_0"]
    for accessor in model.json["accessors"]:
        del accessor["bufferView"]
    return model


def with_meshopt(model):
    arrays = {0: (CORNERS.astype("<f4"), 12), 2: (TRIANGLES.ravel().astype("<u2"), 2)}
    for index, (values, stride) in arrays.items():
        mode = "TRIANGLES" if index else "ATTRIBUTES"
        stream = model.json["bufferViews"][model.view(meshopt.encode_gltf_buffer(values, mode))]
        packed = stream | {"count": len(values), "byteStride": stride, "mode": mode}
        model.json["bufferViews"][index] |= {
            "byteOffset": 1 << 20,
            "extensions": {"EXT_meshopt_compression": packed},
        }
    return model


@pytest.mark.parametrize("options", [{}, {"preserve_order": True}, {"create_metadata": True}])
def test_draco(model, load, options):
    with_draco(model, **options)
    assert volume(load()) == pytest.approx(1, 1e-3)


def test_draco_is_refused_unread_when_it_declares_too_much(model, load):
    stream = b"DRACO\2\2\1\1\0\0" + b"\0" + b"\xff\xff\xff\x7f" * 2
    with_draco(model).primitive["extensions"]["KHR_draco_mesh_compression"]["bufferView"] = (
        model.view(stream)
    )
    with pytest.raises(wt.WindthrowError, match="declares more"):
        load()


def test_meshopt(model, load):
    with_meshopt(model)
    assert volume(load()) == pytest.approx(1)
    model.json["bufferViews"][0]["extensions"]["EXT_meshopt_compression"]["count"] = 10**8
    with pytest.raises(wt.WindthrowError, match="impossible sizes"):
        load()


def _unbacked(model):
    model.json["accessors"][0] = {"componentType": 5126, "type": "VEC3", "count": 50_000_000}


def _over_instanced(model):
    model.json["accessors"].append({"componentType": 5126, "type": "VEC3", "count": 10**9})
    model.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": 3}}}


FAULTS = {
    "NaN": lambda m: m.attributes.update(POSITION=m.accessor(CORNERS * np.nan)),
    "index 8, out of range": lambda m: m.primitive.update(indices=m.accessor([0, 1, 8], "u1")),
    "cycle": lambda m: m.node.update(children=[0]),
    "two parents": lambda m: m.json["nodes"].extend([{"children": [0]}] * 2),
    r"meshes\[-1\], out of range": lambda m: m.node.update(mesh=-1),
    r"materials\[0\], out of range": lambda m: m.primitive.update(material=0),
    "more than its data holds": lambda m: m.json["accessors"][0].update(count=10**12),
    "has 3 items, not 8": lambda m: m.json["accessors"][1].update(count=3),
    "truncated": lambda m: m.json["bufferViews"][0].update(byteLength=10**12),
    "holds no data": _unbacked,
    "over the limit of 20,000,000": _over_instanced,
    "version 1.0": lambda m: m.json["asset"].update(version="1.0"),
    "extension ACME_voxels": lambda m: m.json.update(extensionsRequired=["ACME_voxels"]),
    "'attributes' is missing": lambda m: m.primitive.pop("attributes"),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named(model, load, message):
    FAULTS[message](model)
    with pytest.raises(wt.WindthrowError, match=f"model.glb: .*{message}"):
        load()


@pytest.mark.parametrize(
    ("uri", "message"),
    [
        ("lost.bin", "is missing"),
        ("https://example.invalid/a.bin", "never fetched"),
        ("../notes.txt", "not a .bin"),
    ],
)
def test_a_buffer_must_be_a_local_buffer_file(model, tmp_path, uri, message):
    (tmp_path / "notes.txt").write_bytes(model.binary)
    (tmp_path / "models").mkdir()
    with pytest.raises(wt.WindthrowError, match=message):
        read(tmp_path / "models", "model.gltf", model.text(uri))
