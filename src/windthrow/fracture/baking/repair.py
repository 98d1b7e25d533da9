"""Closing a real model: every shell becomes a solid, a cavity in one, or a sheet."""

from typing import NamedTuple

import numpy as np

from windthrow.core.arrays import Bools, Floats, Longs
from windthrow.core.errors import WindthrowError
from windthrow.fracture.baking.shells import Shells, find_shells
from windthrow.fracture.baking.solid import SHEET_THICKNESS, Repairs, Solid, frame_around
from windthrow.geometry.holes import fans_over, fill, rims_of
from windthrow.geometry.labels import boxes_by, overlapping
from windthrow.geometry.mesh import Mesh
from windthrow.geometry.rays import holds_triangle
from windthrow.geometry.rows import area_vectors, dots, lengths, offsets_of, stable_order, sums_by

_WELD = 1e-5  # of the model's size
_NEST_PROBES = 8


class _Sizes(NamedTuple):
    """A row for each shell, as if its holes were filled."""

    areas: Floats
    openness: Floats  # the area of its holes over its own
    volumes: Floats
    boxes: Floats


def repair(mesh: Mesh) -> Solid:
    if not len(mesh.triangles):
        raise WindthrowError("the model has no triangles")
    used = np.zeros(len(mesh.positions), bool)
    used[mesh.triangles] = True
    positions = mesh.positions.compress(used, axis=0)
    frame = frame_around(positions)
    source_triangles = (np.cumsum(used) - 1)[mesh.triangles]
    shells = find_shells(frame.inward(positions), source_triangles, _WELD * frame.size)
    points, labels, shell_of_point = shells.points, shells.labels, _shell_of_point(shells)

    triangles = _wound(shells.triangles, shells.turned)
    sizes = _measure(shells, triangles, shell_of_point)
    has_area = sizes.areas > 1e-20
    if not has_area.any():
        raise WindthrowError("the model has no surface: all its triangles have zero area")
    is_sheet = _are_sheets(mesh, shells, sizes)
    hosts, inverted, is_sheet = _nest(shells, triangles, shell_of_point, sizes, is_sheet)
    turned = (shells.turned ^ inverted[labels]) & ~is_sheet[labels]
    triangles = _wound(shells.triangles, turned)
    bodies = np.where(is_sheet, -np.cumsum(is_sheet, dtype=np.int64), hosts)[shell_of_point]
    rims = rims_of(points, triangles[(shells.is_open & ~is_sheet)[labels]])
    fills = fill(points, bodies, rims)

    mesh, corners = _turn_normals(mesh, shells.sources, turned)
    faces = np.flatnonzero(has_area[labels])
    triangles = np.concatenate([triangles.take(faces, axis=0), fills])
    kept = np.zeros(len(points), bool)
    kept[triangles] = True
    return Solid(
        mesh=mesh,
        frame=frame,
        points=points.compress(kept, axis=0),
        bodies=bodies[kept],
        triangles=(np.cumsum(kept) - 1)[triangles],
        sources=np.concatenate([shells.sources[faces], np.full(len(fills), -1)]),
        corners=corners.take(faces, axis=0),
        # A repeated face is drawn, but weighs next to nothing.
        thicknesses=np.where(shells.is_copy, 1e-9, 1.0)[is_sheet] * SHEET_THICKNESS * frame.size,
        repairs=Repairs(
            holes_filled=len(rims.firsts),
            shells_turned=len(np.unique(labels[turned])),
            sheets_found=int((is_sheet & has_area).sum()),
        ),
    )


def bodies_of_closed(points: Floats, triangles: Longs) -> tuple[Shells, Longs]:
    """The shells of a mesh that needs no repair, and each point's body."""
    shells = find_shells(points, triangles, None)
    shell_of_point = _shell_of_point(shells)
    sizes = _measure(shells, shells.triangles, shell_of_point)
    hosts = _nest(shells, shells.triangles, shell_of_point, sizes, np.zeros_like(shells.is_open))[0]
    return shells, hosts[shell_of_point]


def _shell_of_point(shells: Shells) -> Longs:
    shell_of_point = np.zeros(len(shells.points), np.int64)
    shell_of_point[shells.triangles] = shells.labels[:, None]
    return shell_of_point


def _wound(triangles: Longs, turned: Bools) -> Longs:
    return np.where(turned[:, None], triangles[:, ::-1], triangles) if turned.any() else triangles


def _measure(shells: Shells, triangles: Longs, shell_of_point: Longs) -> _Sizes:
    points, count = shells.points, len(shells.is_open)
    boxes = boxes_by(shell_of_point, points, count)
    rims = rims_of(points, triangles[shells.is_open[shells.labels]])
    fans = fans_over(rims)
    closed = np.concatenate([triangles, fans])
    owners, vectors = shell_of_point[closed[:, 0]], area_vectors(points, closed)
    arms = (points - boxes[:, 0].take(shell_of_point, axis=0)).take(closed[:, 0], axis=0)
    areas = sums_by(shells.labels, lengths(vectors[: len(triangles)]), count)
    # A fan over a concave rim folds over itself, so its triangles are summed as vectors.
    fan_rims = np.repeat(np.arange(len(rims.firsts)), np.bincount(rims.loops) - 2)
    rim_vectors = sums_by(fan_rims, vectors[len(triangles) :], len(rims.firsts))
    holes = sums_by(shell_of_point[rims.starts[rims.firsts]], lengths(rim_vectors), count)
    volumes = sums_by(owners, dots(arms, vectors), count) / 3
    return _Sizes(areas, holes / np.maximum(areas, 1e-300), volumes, boxes)


def _are_sheets(mesh: Mesh, shells: Shells, sizes: _Sizes) -> Bools:
    """A shell is a sheet if closing it would be mostly invention, or would enclose nothing."""
    plumpness = np.abs(sizes.volumes) / np.maximum(sizes.areas * np.sqrt(sizes.areas), 1e-300)
    see_through = np.array([m.alpha_mode != "OPAQUE" for m in mesh.materials] + [False])
    clear_faces = see_through[mesh.face_materials[shells.sources]]
    is_card = sums_by(shells.labels, clear_faces - 0.5, len(plumpness)) > 0
    wide_open = (sizes.openness > 0.3) & (is_card | (plumpness < 0.01))
    nearly_flat = (sizes.openness > 0.85) & (plumpness < 0.05)
    is_band = sizes.openness > 1.5
    if is_band.any():  # a hoop round a barrel can be filled unseen, but not a ring of fence
        pairs = overlapping(sizes.boxes)
        bands, others = np.concatenate([pairs, pairs[:, ::-1]]).T
        middles, around = sizes.boxes[bands].mean(axis=1), sizes.boxes[others]
        holds = ((around[:, 0] < middles) & (middles < around[:, 1])).all(axis=1)
        hugging = bands[holds & (sizes.openness[others] < 0.5)]
        is_band[hugging] = False
    invented = wide_open | nearly_flat | is_band | shells.is_copy
    return (shells.is_open & invented) | (plumpness < 1e-10)


def _nest(
    shells: Shells, triangles: Longs, shell_of_point: Longs, sizes: _Sizes, is_sheet: Bools
) -> tuple[Longs, Bools, Bools]:
    """Each shell's body, whether to turn it inside out, and whether it is a sheet after all.

    An inward shell inside a solid is a cavity, and any other is turned with all that it holds. But
    a lone open one in an outward model is a recess: turning it would hide it, so it is a sheet.
    """
    count = len(is_sheet)
    hosts, inverted, is_sheet = np.arange(count), np.zeros(count, bool), is_sheet.copy()
    volumes = np.where(is_sheet, 0.0, sizes.volumes)
    if not (volumes < 0).any():
        return hosts, inverted, is_sheet
    pairs = overlapping(sizes.boxes)
    inner, outer = np.concatenate([pairs, pairs[:, ::-1]]).T
    margins = (sizes.boxes[inner] - sizes.boxes[outer]) * [[1], [-1]]
    fits = (margins > -1e-4).all(axis=(1, 2)) & (abs(volumes[inner]) < 0.9999 * abs(volumes[outer]))
    around: list[list[int]] = [[] for _ in range(count)]
    for shell, host in zip(inner[fits].tolist(), outer[fits].tolist(), strict=True):
        around[shell].append(host)

    rims = rims_of(shells.points, triangles[(shells.is_open & ~is_sheet)[shells.labels]])
    closed = np.concatenate([triangles, fans_over(rims)])
    owners = shell_of_point[closed[:, 0]]
    closed, offsets = closed[stable_order(owners)], offsets_of(owners, count).tolist()
    own_faces = np.bincount(shells.labels).tolist()

    def encloses(host: int, shell: int) -> bool:
        probes = range(0, own_faces[shell], -(-own_faces[shell] // _NEST_PROBES))
        span = offsets[host], offsets[host + 1]
        return all(holds_triangle(shells.points, closed, *span, offsets[shell] + p) for p in probes)

    for shell in np.argsort(-abs(volumes), kind="stable")[: (volumes != 0).sum()].tolist():
        candidates = [host for host in around[shell] if not is_sheet[host]]
        if volumes[shell] > 0 and not inverted[candidates].any():
            continue
        candidates.sort(key=lambda host: (abs(volumes[host]), host))
        host = next((host for host in candidates if encloses(host, shell)), shell)
        if host != shell and hosts[host] == host and (volumes[shell] < 0) != inverted[host]:
            hosts[shell], inverted[shell] = host, inverted[host]
        elif volumes[shell] < 0 and sizes.openness[shell] > 0.1 and volumes.sum() > 0:
            is_sheet[shell] = True
        else:
            inverted[shell] = volumes[shell] < 0
    return hosts, inverted, is_sheet


def _turn_normals(mesh: Mesh, sources: Longs, turned: Bools) -> tuple[Mesh, Longs]:
    """Each triangle's vertices, in a mesh with copies of those whose normals had to turn too."""
    corners = _wound(mesh.triangles.take(sources, axis=0).astype(np.int64), turned)
    if mesh.normals is None or not turned.any():
        return mesh, corners
    faces = np.flatnonzero(turned)
    outward = area_vectors(mesh.positions, corners[faces])
    faces = faces[dots(mesh.normals[corners[faces]].sum(axis=1), outward) < 0]
    originals, copies = np.unique(corners[faces], return_inverse=True)
    corners[faces] = len(mesh.positions) + copies.reshape(-1, 3)

    def extended(values: Floats, factor: float | tuple[float, ...] = 1.0) -> Floats:
        return np.concatenate([values, values[originals] * factor])

    return Mesh(
        extended(mesh.positions),
        mesh.triangles,
        normals=extended(mesh.normals, -1.0),
        tangents=None if mesh.tangents is None else extended(mesh.tangents, (1.0, 1.0, 1.0, -1.0)),
        uvs=[extended(uv) for uv in mesh.uvs],
        colors=None if mesh.colors is None else extended(mesh.colors),
        materials=mesh.materials,
        face_materials=mesh.face_materials,
    ), corners
