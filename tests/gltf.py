"""Judging written GLB files without windthrow's own reader."""

import json
import struct
import subprocess
from pathlib import Path

import numpy as np

from tests.support import ROOT, require_node_package

_KINDS = {5121: "u1", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}


def validator_errors(*paths):
    """The errors that the Khronos validator finds in the files, each as a line."""
    require_node_package("gltf-validator")
    command = ["node", ROOT / "tools" / "validate_gltf.mjs", *paths]
    found = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return [f"{Path(path).name}: {error}" for path, errors in found.items() for error in errors]


def assert_valid(*paths):
    errors = validator_errors(*paths)
    assert not errors, "\n".join(errors[:10])


class Glb:
    """A GLB with tightly packed accessors."""

    def __init__(self, path):
        data = Path(path).read_bytes()
        end = 20 + struct.unpack_from("<I", data, 12)[0]
        self.json, self.binary = json.loads(data[20:end]), data[end + 8 :]

    def view(self, index):
        view = self.json["bufferViews"][index]
        return self.binary[view.get("byteOffset", 0) :][: view["byteLength"]]

    def array(self, index):
        accessor = self.json["accessors"][index]
        kind, width = _KINDS[accessor["componentType"]], _WIDTHS[accessor["type"]]
        data, offset = self.view(accessor["bufferView"]), accessor.get("byteOffset", 0)
        return np.ndarray((accessor["count"], width), kind, data, offset)

    def corners(self, primitive, name="POSITION"):
        """An attribute at each corner of each triangle, (triangles, 3, width)."""
        triangles = self.array(primitive["indices"]).reshape(-1, 3)
        return self.array(primitive["attributes"][name])[triangles]
