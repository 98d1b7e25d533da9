"""Run by Blender: import each GLB that is named, and write what arrived into a JSON beside it."""

import json
import sys
from pathlib import Path

import bmesh
import bpy
import numpy

numpy.bool = bool  # Blender 3.4's add-on uses this name, which Debian 12's numpy lacks


def describe(piece):
    solid = bmesh.new()
    solid.from_mesh(piece.data)
    bmesh.ops.remove_doubles(solid, verts=solid.verts, dist=1e-7)  # seams of UVs and materials
    return {
        "fragment": piece["windthrow"]["fragment"],
        "place": list(piece.matrix_world.translation),
        "volume": solid.calc_volume(signed=True),
        "open_edges": sum(edge.is_boundary for edge in solid.edges),
        "materials": [material.name for material in piece.data.materials],
        "uv_layers": len(piece.data.uv_layers),
    }


for name in sys.argv[sys.argv.index("--") + 1 :]:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=name)
    found = {
        "pieces": [describe(piece) for piece in bpy.context.scene.objects if piece.type == "MESH"],
        "images": [list(image.size) for image in bpy.data.images],
    }
    Path(name).with_suffix(".json").write_text(json.dumps(found))
