"""Small model files, written by hand."""

import base64
import io
import json
import struct

import numpy as np
from PIL import Image

import windthrow as wt

# A unit cube's corners, and its faces as outward quads.
CORNERS = np.array([[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)], float)
QUADS = np.array(
    [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
)
TRIANGLES = QUADS[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)

_CODES = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


def image_bytes(color="red", kind="PNG"):
    file = io.BytesIO()
    Image.new("RGB", (4, 4), color).save(file, kind)
    return file.getvalue()


def data_uri(data):
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


def facing(mesh):
    """Each triangle's normal, as long as its area."""
    a, b, c = mesh.positions[mesh.triangles.T]
    return np.cross(b - a, c - a) / 2


def area(mesh):
    return np.linalg.norm(facing(mesh), axis=1).sum()


def volume(mesh):
    return (facing(mesh) * mesh.positions[mesh.triangles[:, 0]]).sum() / 3


def read(folder, name, data):
    (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return wt.read_mesh(folder / name)


class Gltf:
    """A cube with UVs, to be edited through `json`, `node` and `primitive`."""

    def __init__(self):
        self.binary = b""
        self.json = {"asset": {"version": "2.0"}, "accessors": [], "bufferViews": []}
        self.attributes = {
            "POSITION": self.accessor(CORNERS),
            "TEXCOORD_0": self.accessor(CORNERS[:, :2]),
        }
        indices = self.accessor(TRIANGLES.ravel(), "u2")
        self.primitive = {"attributes": self.attributes, "indices": indices}
        self.node = {"mesh": 0}
        self.json |= {
            "meshes": [{"primitives": [self.primitive]}],
            "nodes": [self.node],
            "scenes": [{"nodes": [0]}],
        }

    def view(self, data, **fields):
        view = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data), **fields}
        self.json["bufferViews"].append(view)
        self.binary += data + bytes(-len(data) % 4)
        return len(self.json["bufferViews"]) - 1

    def accessor(self, values, kind="f4", **fields):
        rows = np.asarray(values).astype("<" + kind).reshape(len(values), -1)
        self.json["accessors"].append(
            {
                "bufferView": self.view(rows.tobytes()),
                "componentType": _CODES[kind],
                "type": _TYPES[rows.shape[1]],
                "count": len(rows),
                **fields,
            }
        )
        return len(self.json["accessors"]) - 1

    def textured(self, uri):
        self.primitive["material"] = 0
        self.json |= {
            "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
            "textures": [{"source": 0}],
            "images": [{"uri": uri}],
        }
        return self

    def text(self, uri=None):
        buffer = {"byteLength": len(self.binary), "uri": uri or data_uri(self.binary)}
        return json.dumps(self.json | {"buffers": [buffer]}, indent=1)

    def glb(self):
        text = json.dumps(self.json | {"buffers": [{"byteLength": len(self.binary)}]}).encode()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text
        body += struct.pack("<I4s", len(self.binary), b"BIN\0") + self.binary
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


def rich_gltf():
    """A cube whose material uses every texture slot, extensions, a transform and two UV sets."""
    model = Gltf()
    model.attributes["TEXCOORD_1"] = model.accessor(CORNERS[:, 1:])
    model.attributes["NORMAL"] = model.accessor((CORNERS - 0.5) / 0.75**0.5)
    model.primitive["material"] = 0
    transform = {"offset": [0.5, 0.25], "rotation": 0.1, "scale": [2, 3], "texCoord": 1}
    names = ["KHR_materials_clearcoat", "KHR_texture_transform"]
    model.json |= {
        "extensionsUsed": ["EXT_texture_webp", *names],
        "extensionsRequired": ["KHR_texture_transform"],
        "samplers": [{"magFilter": 9728, "minFilter": 9729, "wrapS": 33071, "name": "pixels"}],
        "images": [
            {"uri": data_uri(image_bytes("red")), "name": "red"},
            {"bufferView": model.view(image_bytes("blue", "JPEG")), "mimeType": "image/jpeg"},
            {"uri": data_uri(image_bytes("blue", "WEBP"))},
        ],
        "textures": [
            {"source": 0, "sampler": 0, "name": "first"},
            {"source": 1, "extensions": {"EXT_texture_webp": {"source": 2}}},
        ],
        "materials": [
            {
                "name": "rich",
                "normalTexture": {"index": 1, "scale": 0.5},
                "occlusionTexture": {"index": 1, "strength": 0.25, "texCoord": 1},
                "emissiveTexture": {"index": 0},
                "emissiveFactor": [1, 0.5, 0],
                "alphaMode": "OPAQUE",
                "pbrMetallicRoughness": {
                    "baseColorTexture": {"index": 0, "extensions": {names[1]: transform}},
                    "metallicRoughnessTexture": {"index": 1},
                },
                "extensions": {names[0]: {"clearcoatFactor": 1, "clearcoatTexture": {"index": 1}}},
                "extras": {"author": None, "myTexture": {"index": 7}},
            }
        ],
    }
    return model


def _lines(prefix, rows):
    return "".join(f"{prefix}{' '.join(map(str, row))}\n" for row in rows)


def obj_cube():
    return "# a cube\n" + _lines("v ", CORNERS) + _lines("f ", QUADS + 1)


def ascii_stl_cube():
    facets = (
        f"facet normal 0 0 0\n outer loop\n{_lines('  vertex ', corners)} endloop\nendfacet\n"
        for corners in CORNERS[TRIANGLES]
    )
    return f"solid cube\n{''.join(facets)}endsolid cube\n"


def binary_stl_cube(header=b"a cube"):
    facets = (struct.pack("<12fH", 0, 0, 0, *points.ravel(), 0) for points in CORNERS[TRIANGLES])
    return header.ljust(80) + struct.pack("<I", 12) + b"".join(facets)


def ply_cube(order="", faces=QUADS):
    kind = {"": "ascii", "<": "binary_little_endian", ">": "binary_big_endian"}[order]
    header = (
        f"ply\nformat {kind} 1.0\ncomment a cube\nelement vertex 8\n"
        + _lines("property ", [("float", "x"), ("float", "y"), ("double", "z"), ("uchar", "red")])
        + _lines("property ", [("uchar", "green"), ("uchar", "blue")])
        + f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    vertices = [(*corner, 255, 188, 0) for corner in CORNERS]
    listed = [(len(face), *face) for face in faces]
    if not order:
        return (header + _lines("", vertices) + _lines("", listed)).encode()
    rows = [struct.pack(f"{order}ffdBBB", *vertex) for vertex in vertices]
    rows += [struct.pack(f"{order}B{face[0]}i", *face) for face in listed]
    return header.encode() + b"".join(rows)
