"""The pieces of a baked GLB as rigid bodies, with the bonds by which a script holds them."""

from collections.abc import Sequence

import numpy as np

from windthrow.formats import omi
from windthrow.formats.gltf.builder import GlbBuilder
from windthrow.formats.gltf.document import Json
from windthrow.fracture import Bake


def add_bodies(glb: GlbBuilder, bake: Bake, nodes: Sequence[int], density: float) -> None:
    """Put each of the pieces at `nodes`, which are all that the scene has, under a body."""
    pieces = [glb.json["nodes"][node] for node in nodes]
    bonds = _bonds_between(bake, [piece["extras"]["windthrow"]["fragment"] for piece in pieces])
    del glb.json["scenes"][0]["nodes"]
    for node, piece in zip(nodes, pieces, strict=True):
        facts = piece["extras"]["windthrow"]
        facts["bonds"] = bonds[facts["fragment"]]
        name = f"body_{facts['fragment']}"
        body = glb.node(name, translation=piece.pop("translation"), children=[node])
        motion = {"type": "dynamic", "mass": facts["volume"] * density}
        omi.make_body(glb, body, motion, facts["hulls"])


def _bonds_between(bake: Bake, frontier: list[int]) -> dict[int, list[Json]]:
    """Each piece's bonds, in its own frame. The bonds between the leaves of two pieces are one."""
    owners = np.arange(len(bake.hierarchy))
    for piece in frontier:
        owners[list(bake.hierarchy.descendants(piece))] = piece
    bonds, ends = bake.bonds, owners[bake.bonds.pairs]
    outward = bonds.normals * np.sign(ends[:, 1:] - ends[:, :1])
    weighted = np.column_stack([np.ones(len(bonds)), bonds.centers, outward]) * bonds.areas[:, None]
    pairs, groups = np.unique(np.sort(ends, axis=1), axis=0, return_inverse=True)
    totals = np.zeros((len(pairs), 7))
    np.add.at(totals, groups.ravel(), weighted)
    areas, centers, normals = totals[:, 0], totals[:, 1:4] / totals[:, :1], totals[:, 4:]
    lengths = np.sqrt((normals * normals).sum(axis=1, keepdims=True))
    normals = normals / np.where(lengths > 0, lengths, 1)

    found: dict[int, list[Json]] = {piece: [] for piece in frontier}
    for (first, second), area, center, normal in zip(
        pairs.tolist(), areas.tolist(), centers, normals, strict=True
    ):
        if first != second:
            for own, other, way in ((first, second, normal), (second, first, -normal)):
                place = center - bake.centers[own]
                found[own].append({"to": other, "area": area, "center": place, "normal": way})
    return found
