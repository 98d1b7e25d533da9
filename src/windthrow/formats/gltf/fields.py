"""Where the plain fields of Material and Texture lie in glTF's JSON. Reader and writer share it."""

from typing import Any, NamedTuple

from windthrow.formats.gltf.document import Json

Place = tuple[str, ...]

UNLIT: Place = ("extensions", "KHR_materials_unlit")
TRANSFORM: Place = ("extensions", "KHR_texture_transform")
WRAPS = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
NEAREST, LINEAR, NEAREST_MIPMAPS, LINEAR_MIPMAPS = 9728, 9729, 9986, 9987
IMAGE_EXTENSIONS = {
    "image/webp": "EXT_texture_webp",
    "image/avif": "EXT_texture_avif",
    "image/ktx2": "KHR_texture_basisu",
}

_PBR: Place = ("pbrMetallicRoughness",)
_GLOSSY: Place = ("extensions", "KHR_materials_pbrSpecularGlossiness")
_STRENGTH: Place = ("extensions", "KHR_materials_emissive_strength", "emissiveStrength")


class Field(NamedTuple):
    place: Place
    default: Any  # what glTF takes its absence to mean


TRANSFORM_FIELDS = {
    "offset": Field((*TRANSFORM, "offset"), [0, 0]),
    "rotation": Field((*TRANSFORM, "rotation"), 0),
    "scale": Field((*TRANSFORM, "scale"), [1, 1]),
}


def value_fields(material: Json) -> dict[str, Field]:
    """A material of the older specular-glossiness kind keeps its colour elsewhere."""
    is_glossy = look_up(material, _GLOSSY) is not None
    color = (*_GLOSSY, "diffuseFactor") if is_glossy else (*_PBR, "baseColorFactor")
    return {
        "name": Field(("name",), ""),
        "color": Field(color, [1, 1, 1, 1]),
        "metallic": Field((*_PBR, "metallicFactor"), 0 if is_glossy else 1),
        "roughness": Field((*_PBR, "roughnessFactor"), 1),
        "emissive": Field(("emissiveFactor",), [0, 0, 0]),
        "emissive_strength": Field(_STRENGTH, 1),
        "alpha_mode": Field(("alphaMode",), "OPAQUE"),
        "alpha_cutoff": Field(("alphaCutoff",), 0.5),
        "double_sided": Field(("doubleSided",), False),
        "normal_scale": Field(("normalTexture", "scale"), 1),
    }


def map_places(material: Json) -> dict[str, Place]:
    is_glossy = look_up(material, _GLOSSY) is not None
    return {
        "texture": (*_GLOSSY, "diffuseTexture") if is_glossy else (*_PBR, "baseColorTexture"),
        "metallic_roughness_map": (*_PBR, "metallicRoughnessTexture"),
        "normal_map": ("normalTexture",),
        "occlusion_map": ("occlusionTexture",),
        "emissive_map": ("emissiveTexture",),
    }


def uv_set_field(reference: Json) -> Field:
    """A transform may overrule the UV set of the reference that holds it."""
    overruled = (*TRANSFORM, "texCoord")
    return Field(("texCoord",) if look_up(reference, overruled) is None else overruled, 0)


def filtering(sampler: Json) -> tuple[bool, bool]:
    """A sampler as Texture's `nearest` and `mipmaps`."""
    return sampler.get("magFilter") == NEAREST, sampler.get("minFilter") not in (NEAREST, LINEAR)


def look_up(entry: Any, place: Place, default: Any = None) -> Any:
    for key in place:
        if not isinstance(entry, dict) or entry.get(key) is None:
            return default
        entry = entry[key]
    return entry


def put(entry: Json, place: Place, value: Any) -> None:
    """Set what is at `place`; None removes it."""
    if value is None:
        look_up(entry, place[:-1], {}).pop(place[-1], None)
        return
    for key in place[:-1]:
        entry = entry.setdefault(key, {})
    entry[place[-1]] = value
