"""Materials pass through untouched, and yet follow what a user changes."""

import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import windthrow as wt
from tests.formats.models import CORNERS, TRIANGLES, Gltf, data_uri, image_bytes, read, rich_gltf
from tests.gltf import Glb, assert_valid
from windthrow.formats.gltf.builder import GlbBuilder


def written(mesh, path):
    glb = GlbBuilder()
    glb.node("cube", mesh=glb.mesh(glb.primitives(mesh)))
    glb.write(path)
    assert_valid(path)
    return Glb(path)


def cube(material, **attributes):
    return wt.Mesh(CORNERS, TRIANGLES, materials=[material], **attributes)


@pytest.fixture
def rich(tmp_path):
    return read(tmp_path, "rich.glb", rich_gltf().glb())


def test_a_renderer_finds_what_it_needs_in_the_plain_fields(rich):
    (material,) = rich.materials
    assert material.texture == wt.Texture(
        image_bytes("red"),
        uv_set=1,
        offset=(0.5, 0.25),
        rotation=0.1,
        scale=(2, 3),
        wrap=("clamp", "repeat"),
        nearest=True,
        mipmaps=False,
    )
    assert material.normal_map == wt.Texture(image_bytes("blue", "JPEG"), "image/jpeg")
    assert (material.metallic, material.normal_scale, material.emissive) == (1, 0.5, (1, 0.5, 0))


def test_everything_passes_through(rich, tmp_path):
    source, glb = rich_gltf().json, written(rich, tmp_path / "out.glb")
    for kind in ("materials", "textures", "samplers", "extensionsUsed", "extensionsRequired"):
        assert glb.json[kind] == source[kind]
    images = [image_bytes("red"), image_bytes("blue", "JPEG"), image_bytes("blue", "WEBP")]
    assert [glb.view(image["bufferView"]) for image in glb.json["images"]] == images
    assert glb.json["images"][0]["name"] == "red"


def test_changes_are_written_and_the_rest_is_kept(rich, tmp_path):
    (old,) = rich.materials
    new = replace(
        old,
        color=(0.1, 0.2, 0.3),
        normal_map=None,
        emissive_strength=4,
        texture=replace(old.texture, uv_set=0, scale=(1, 1), wrap="mirror", mipmaps=True),
        occlusion_map=replace(old.occlusion_map, data=image_bytes("green"), mime_type="image/png"),
    )
    (entry,) = written(cube(new), tmp_path / "out.glb").json["materials"]
    assert wt.read_mesh(tmp_path / "out.glb").materials == (replace(new, normal_scale=1),)
    assert entry["extensions"]["KHR_materials_clearcoat"]["clearcoatFactor"] == 1
    assert entry["occlusionTexture"]["strength"] == 0.25


def test_a_material_made_in_code_survives_and_gets_the_attributes_it_needs(tmp_path):
    texture = wt.Texture(image_bytes(), uv_set=1, nearest=True, offset=(1, 2))
    material = wt.Material(
        name="<a>",
        texture=texture,
        normal_map=texture,
        unlit=True,
        alpha_mode="MASK",
        alpha_cutoff=0.25,
    )
    glb = written(cube(material), tmp_path / "out.glb")
    assert wt.read_mesh(tmp_path / "out.glb").materials == (material,)
    attributes = glb.json["meshes"][0]["primitives"][0]["attributes"]
    assert attributes.keys() == {"POSITION", "NORMAL", "TEXCOORD_0", "TEXCOORD_1"}
    assert len(glb.json["images"]) == len(glb.json["textures"]) == 1


def test_ragged_normals_tangents_and_colours_are_made_valid(tmp_path):
    tangents = np.column_stack([CORNERS * 3, np.zeros(8)])
    mesh = cube(wt.Material(), normals=CORNERS * 2, tangents=tangents, colors=CORNERS * 2)
    glb = written(mesh, tmp_path / "out.glb")
    normals = glb.array(glb.json["meshes"][0]["primitives"][0]["attributes"]["NORMAL"])
    np.testing.assert_allclose(normals[[0, 1]], [[-(3**-0.5)] * 3, [0, 0, 1]], 1e-6)


def test_an_image_with_no_fallback_makes_its_extension_required(tmp_path):
    material = wt.Material(texture=wt.Texture(image_bytes(kind="WEBP"), "image/webp"))
    glb = written(cube(material), tmp_path / "out.glb")
    assert glb.json["extensionsRequired"] == ["EXT_texture_webp"]
    assert wt.read_mesh(tmp_path / "out.glb").materials == (material,)


def test_what_exporters_get_wrong_is_mended(tmp_path):
    model = Gltf().textured(data_uri(image_bytes()))
    pbr = {"baseColorFactor": [2, 1, 1], "baseColorTexture": {"index": 0, "texCoord": -1}}
    model.json["materials"] = [{"pbrMetallicRoughness": pbr, "alphaMode": "blend", "name": None}]
    (entry,) = written(read(tmp_path, "a.glb", model.glb()), tmp_path / "out.glb").json["materials"]
    pbr = {"baseColorFactor": [1, 1, 1, 1], "baseColorTexture": {"index": 0, "texCoord": 0}}
    assert entry == {"pbrMetallicRoughness": pbr, "alphaMode": "BLEND"}


def test_specular_glossiness_shows_its_diffuse_colour(tmp_path):
    model = Gltf().textured(data_uri(image_bytes()))
    glossy = {"diffuseFactor": [1, 0, 0, 1], "diffuseTexture": {"index": 0}}
    model.json["materials"] = [{"extensions": {"KHR_materials_pbrSpecularGlossiness": glossy}}]
    mesh = read(tmp_path, "model.glb", model.glb())
    assert mesh.materials[0].color == (1, 0, 0, 1)
    assert mesh.materials[0].texture.data == image_bytes()
    assert written(mesh, tmp_path / "out.glb").json["materials"] == model.json["materials"]


@pytest.mark.parametrize("kind", ["TGA", "BMP"])
def test_an_image_that_gltf_cannot_hold_becomes_a_png(tmp_path, kind):
    (tmp_path / "skin").write_bytes(image_bytes("lime", kind))
    texture = read(tmp_path, "model.glb", Gltf().textured("skin").glb()).materials[0].texture
    image = Image.open(io.BytesIO(texture.data))
    assert (image.format, image.getpixel((0, 0))) == ("PNG", (0, 255, 0))


@pytest.mark.parametrize(
    ("uri", "cause"),
    [
        ("lost.png", "is missing"),
        ("https://example.invalid/a.png", "never fetched"),
        (r"\\example.invalid\share\a.png", "never fetched"),
        ("notes.png", "not an image"),
        (data_uri(image_bytes()[:20]), "damaged"),
    ],
)
def test_an_unusable_texture_is_a_warning_and_is_not_embedded(tmp_path, uri, cause):
    (tmp_path / "notes.png").write_text("private")
    with pytest.warns(wt.WindthrowWarning, match=cause):
        mesh = read(tmp_path, "model.glb", Gltf().textured(uri).glb())
    assert mesh.materials[0].texture is None
    assert "images" not in written(mesh, tmp_path / "out.glb").json


@pytest.mark.parametrize(
    "fields",
    [
        {"color": (255, 0, 0)},
        {"color": "red"},
        {"roughness": -1},
        {"texture": "a.png"},
        {"alpha_mode": "blend"},
    ],
)
def test_a_bad_field_is_named(fields):
    with pytest.raises(wt.WindthrowError, match=next(iter(fields))):
        wt.Material(**fields)
