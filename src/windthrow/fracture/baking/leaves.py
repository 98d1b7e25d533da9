"""From a division to finished leaves: meshes, masses and hulls, back in the model's frame."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from windthrow.core.arrays import Floats, frozen
from windthrow.fracture.baking.division import Division
from windthrow.fracture.baking.hulls import hulls_of
from windthrow.fracture.baking.masses import masses_of
from windthrow.fracture.baking.sealing import buried_in, without_inner_caps
from windthrow.fracture.baking.shards import Faces
from windthrow.fracture.baking.solid import Solid
from windthrow.fracture.baking.surfaces import cap_stack, runs_of, source_stack
from windthrow.fracture.fragment import Leaf
from windthrow.geometry.labels import weld
from windthrow.geometry.material import Material
from windthrow.geometry.moments import inertia_of
from windthrow.geometry.rows import rows_of
from windthrow.geometry.stack import unstacked


class Finish(NamedTuple):
    """How the cut faces look."""

    materials: tuple[Material, ...]  # the interior is the last
    uv_size: float  # metres
    roughness: float
    seed: int


def leaves_of(solid: Solid, division: Division, finish: Finish) -> tuple[list[Leaf], list[Floats]]:
    """The leaves in id order; and their volumes, centres, inertias and bounds."""
    shards, frame, count = division.shards, solid.frame, len(division.hierarchy.leaves)
    owners = np.searchsorted(division.hierarchy.leaves, division.leaves)
    buried = buried_in(division)
    points, faces = without_inner_caps(division, buried)
    masses = masses_of(solid, shards, owners, points, faces.triangles)
    hulls = hulls_of(solid, shards, owners, masses)

    faces = _without_slits(points, faces)
    anchors = faces.triangles[:, 0]
    is_cap = (faces.origins < 0) | (faces.origins >= len(solid.corners))
    labels = (owners[shards.of_point] + count * (shards.piece.bodies < 0))[anchors]
    runs = runs_of(np.flatnonzero(~is_cap), labels, 2 * count)
    surfaces = unstacked(source_stack(solid, points, faces, runs), finish.materials)

    runs = runs_of(np.flatnonzero(is_cap), labels, count)
    caps = cap_stack(solid, points, shards.planes, faces, runs, finish.uv_size)
    caps.face_materials[:] = len(finish.materials) - 1
    buried_faces = frozen(np.append(buried, -1)[faces.facets[runs.order]].astype(np.int32))
    cap_spans = pairwise(caps.triangle_offsets.tolist())
    leaves = [
        Leaf(
            surfaces[leaf], cap, surfaces[count + leaf], buried_faces[start:end], tuple(hulls[leaf])
        )
        for leaf, (cap, (start, end)) in enumerate(
            zip(unstacked(caps, finish.materials), cap_spans, strict=True)
        )
    ]
    cube = frame.unit * frame.unit * frame.unit
    inertias = inertia_of(masses.seconds) * (cube * frame.unit * frame.unit)
    return leaves, [
        masses.volumes * cube,
        frame.outward(masses.centers),
        inertias,
        frame.outward(masses.boxes),
    ]


def _without_slits(points: Floats, faces: Faces) -> Faces:
    """Drop the triangles with two corners in one place, which a cut through a vertex leaves."""
    x = points[:, 0] + points[:, 1] * 0.618 + points[:, 2] * 0.382
    a, b, c = x[faces.triangles].T
    suspects = np.flatnonzero((a == b) | (b == c) | (c == a))
    if not len(suspects):
        return faces
    a, b, c = weld(points[faces.triangles[suspects].ravel()])[0].reshape(-1, 3).T
    slits = suspects[(a == b) | (b == c) | (c == a)]
    return rows_of(faces, np.delete(np.arange(len(faces.origins)), slits))
