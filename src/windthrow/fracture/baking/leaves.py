"""From a division to finished leaves: meshes, masses and hulls, back in the model's frame."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from windthrow.core.arrays import Bools, Floats, frozen
from windthrow.fracture.baking.division import Division
from windthrow.fracture.baking.hulls import hulls_of
from windthrow.fracture.baking.masses import masses_of
from windthrow.fracture.baking.relief import roughened
from windthrow.fracture.baking.sealing import surface_of, walls_of, without_slits
from windthrow.fracture.baking.solid import Solid
from windthrow.fracture.baking.surfaces import cap_stack, faceted, runs_of, source_stack
from windthrow.fracture.fragment import Leaf
from windthrow.geometry.material import Material
from windthrow.geometry.stack import unstacked


class Finish(NamedTuple):
    """How the cut faces look."""

    materials: tuple[Material, ...]  # the interior is the last, after that of proxy cells' outsides
    uv_size: float  # metres
    roughness: float
    seed: int


def leaves_of(solid: Solid, division: Division, finish: Finish) -> tuple[list[Leaf], list[Floats]]:
    """The leaves in id order; and their volumes, centres, inertias and bounds."""
    walls, count = walls_of(division), len(division.hierarchy.leaves)
    surface = surface_of(division, walls)
    masses = masses_of(solid, division, surface)
    hulls = hulls_of(solid, division.shards, division.owners, masses)
    if finish.roughness:
        surface = roughened(division, walls, surface, finish.roughness, finish.seed)
        masses = masses_of(solid, division, surface)

    points, faces = surface.points, without_slits(surface).faces
    is_cap = (faces.origins < 0) | (faces.origins >= len(solid.corners))
    labels = (surface.owners + count * (surface.bodies < 0))[faces.triangles[:, 0]]
    runs = runs_of(np.flatnonzero(~is_cap), labels, 2 * count)
    sources = unstacked(source_stack(solid, points, faces, runs), finish.materials)

    runs = runs_of(np.flatnonzero(is_cap), labels, count)
    facets = faces.facets[runs.order]
    caps = cap_stack(solid, points, division.shards.planes, faces, runs, finish.uv_size)
    caps.face_materials[:] = len(finish.materials) - 1 - _is_outside(solid, division)[facets]
    if finish.roughness:
        caps = faceted(caps)
    buried = frozen(np.append(walls.buried, -1)[facets].astype(np.int32))
    leaves = map(
        Leaf,
        sources[:count],
        unstacked(caps, finish.materials),
        sources[count:],
        (buried[start:end] for start, end in pairwise(runs.offsets.tolist())),
        map(tuple, hulls),
    )
    return list(leaves), masses.measures(solid.frame)


def _is_outside(solid: Solid, division: Division) -> Bools:
    """For each facet, whether it is a face of a proxy cell that meets no other; then one False."""
    outside = np.append(division.shards.facets.caps >> 1 < solid.cell_planes, False)
    outside[division.contacts.facets] = False
    return outside
