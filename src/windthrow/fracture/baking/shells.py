"""Sorting a soup of triangles into shells that are wound consistently and share no points."""

from typing import NamedTuple

import numpy as np

from windthrow.core.arrays import Bools, Floats, Longs
from windthrow.geometry.labels import components, distinct, overlapping, weld
from windthrow.geometry.rows import (
    area_vectors,
    dots,
    lengths,
    offsets_of,
    plane_axes,
    stable_order,
    successors_in_runs,
    sums_by,
    units,
)

_WIDEST_SEAM = 50  # tolerances, between long edges


class Shells(NamedTuple):
    points: Floats
    triangles: Longs  # as in the source, whether turned or not
    sources: Longs  # for each triangle, the source's
    turned: Bools  # for each triangle, whether it is wound against its shell
    labels: Longs  # for each triangle, its shell
    is_open: Bools  # for each shell
    is_copy: Bools  # for each shell, whether its faces repeat those of another


class _Edges(NamedTuple):
    """A row for each side of each triangle; side k belongs to triangle k // 3."""

    starts: Longs
    ends: Longs
    labels: Longs  # equal for the sides that lie on one edge
    firsts: Longs  # the first side on the same edge
    counts: Longs  # how many sides lie on the same edge


def find_shells(positions: Floats, source_triangles: Longs, tolerance: float | None) -> Shells:
    """Equal points are welded, and so are points on open edges within `tolerance` of each other.

    With no tolerance the mesh is taken to be closed, and every shell of it will be closed too.
    """
    welded, firsts = weld(positions)
    points = positions.take(firsts, axis=0)
    triangles, sources = _proper(welded[source_triangles], np.arange(len(source_triangles)))
    edges = _edges_of(triangles)
    if tolerance and (merged := _near_rim_points(points, edges, tolerance)) is not None:
        triangles, sources = _proper(merged[triangles], sources)
        edges = _edges_of(triangles)

    copies = np.zeros(len(triangles), np.int64)
    if tolerance and (edges.counts > 2).any() and (copies := _copy_numbers(triangles)).any():
        edges = _edges_of(triangles, copies.repeat(3))
    patches, turned = _wind_patches(points, triangles, edges)
    labels, is_open = _join_patches(points, patches, turned, edges)
    is_copy = sums_by(labels, copies, len(is_open)) > 0
    if is_open.any() and (edges.counts > 2).any():
        is_copy |= _backs_onto_others(triangles, labels, is_open)
    shell_of_point = np.full(len(points), -1)
    shell_of_point[triangles] = labels[:, None]
    if shell_of_point.min() < 0 or (shell_of_point[triangles] != labels[:, None]).any():
        corners, firsts = distinct(triangles.ravel(), np.repeat(labels, 3))
        points, triangles = points.take(triangles.ravel()[firsts], axis=0), corners.reshape(-1, 3)
    return Shells(points, triangles, sources, turned, labels, is_open, is_copy)


def _proper(triangles: Longs, sources: Longs) -> tuple[Longs, Longs]:
    """Without the triangles that name a point twice; their edges cancel."""
    a, b, c = triangles.T
    kept = (a != b) & (b != c) & (c != a)
    return (triangles, sources) if kept.all() else (triangles[kept], sources[kept])


def _edges_of(triangles: Longs, *layers: Longs) -> _Edges:
    """Sides in different layers never share an edge."""
    starts, ends = triangles.ravel(), triangles.take((1, 2, 0), axis=1).ravel()
    labels, firsts = distinct(np.minimum(starts, ends) << 32 | np.maximum(starts, ends), *layers)
    return _Edges(starts, ends, labels, firsts[labels], np.bincount(labels).take(labels))


def _near_rim_points(points: Floats, edges: _Edges, tolerance: float) -> Longs | None:
    """The point that stands for each point, or None if all stay apart."""
    lone = edges.counts == 1
    if not lone.any():
        return None
    starts, ends = edges.starts[lone], edges.ends[lone]
    shortest = np.full(len(points), np.inf)
    np.minimum.at(
        shortest, [starts, ends], lengths(points[ends] - points[starts])[None].repeat(2, 0)
    )
    rim = np.flatnonzero(shortest < np.inf)
    # Draco rounds each material's points apart, so seams gape; but no edge may be welded away.
    reach = np.clip(0.1 * shortest[rim, None], tolerance, _WIDEST_SEAM * tolerance) / 2
    pairs = overlapping(np.stack([points[rim] - reach, points[rim] + reach], axis=1))
    if not len(pairs):
        return None
    clusters = components(len(rim), pairs[:, 0], pairs[:, 1])[0]
    merged = np.arange(len(points))
    merged[rim] = rim[distinct(clusters)[1]][clusters]
    return merged


def _copy_numbers(triangles: Longs) -> Longs:
    """For each triangle, how many earlier ones have the same points in the same order."""
    lowest_first = (triangles.argmin(axis=1)[:, None] + np.arange(3)) % 3
    labels, firsts = distinct(np.take_along_axis(triangles, lowest_first, axis=1))
    order, numbers = stable_order(labels), np.empty(len(labels), np.int64)
    numbers[order] = np.arange(len(labels)) - offsets_of(labels, len(firsts))[labels[order]]
    return numbers


def _backs_onto_others(triangles: Longs, shells: Longs, is_open: Bools) -> Bools:
    """Which shells are only the reverse of faces that a closed shell has."""
    faces, firsts = distinct(np.sort(triangles, axis=1))
    is_taken = sums_by(faces, ~is_open[shells], len(firsts)) > 0
    has_own_face: Bools = sums_by(shells, ~is_taken[faces], len(is_open)) > 0
    return is_open & ~has_own_face


def _wind_patches(points: Floats, triangles: Longs, edges: _Edges) -> tuple[Longs, Bools]:
    """Join triangles across edges that just two share, and mark those wound against the rest."""
    count = len(triangles)
    sides = np.flatnonzero((edges.counts == 2) & (edges.firsts != np.arange(3 * count)))
    one, other = sides // 3, edges.firsts[sides] // 3
    clash = edges.starts[sides] == edges.starts[edges.firsts[sides]]
    turned = np.zeros(count, bool)
    if clash.any():
        # Each triangle stands here twice, once for each winding.
        first = np.concatenate([2 * one, 2 * one + 1])
        second = np.concatenate([2 * other + clash, 2 * other + 1 - clash])
        as_given, as_turned = components(2 * count, first, second)[0].reshape(-1, 2).T
        patches, turned = np.minimum(as_given, as_turned), as_given > as_turned
        areas = lengths(area_vectors(points, triangles))
        turned ^= (sums_by(patches, np.where(turned, areas, -areas), 2 * count) > 0)[patches]
        # A flap that is mostly free edge is a part of its own that happens to touch: leave it be.
        free_sides = (edges.counts != 2).reshape(-1, 3).sum(axis=1)
        freedom = sums_by(patches, free_sides * turned, 2 * count)
        turned &= (2 * sums_by(patches[one], clash, 2 * count) >= freedom)[patches]
        agree = clash == (turned[one] ^ turned[other])
        one, other = one[agree], other[agree]
    return components(count, one, other)[0], turned


def _join_patches(
    points: Floats, patches: Longs, turned: Bools, edges: _Edges
) -> tuple[Longs, Bools]:
    """Join the patches that end at crowded edges. Returns the shells, and which are open."""
    count = int(patches.max(initial=-1)) + 1
    if (edges.counts == 2).all() and not turned.any():
        sides_alike = np.count_nonzero(edges.starts == edges.starts[edges.firsts])
        if sides_alike == len(edges.starts) // 2:  # the common case: all is clean and closed
            return patches, np.zeros(count, bool)
    directions = np.where((edges.starts < edges.ends) ^ turned.repeat(3), 1, -1)
    # Sides that cancel on an edge of their own are in one patch, and need no more thought.
    unsettled = (edges.counts > 2) | (np.bincount(edges.labels, directions) != 0)[edges.labels]
    sides = np.flatnonzero(unsettled | (patches[edges.firsts // 3] != patches.repeat(3)))

    def loose_ends() -> Longs:
        labels, firsts = distinct(edges.labels[sides], patches[sides // 3])
        return sides.compress((sums_by(labels, directions[sides], len(firsts)) != 0)[labels])

    for by_wedges in (True, False):  # what does not pair off is joined wholesale
        ending = loose_ends()
        if not len(ending := ending[edges.counts[ending] > 2]):
            break
        if by_wedges:
            one, other = _wedges(points, edges, directions, ending)
        else:
            labels, firsts = distinct(edges.labels[ending])
            one, other = ending, ending[firsts][labels]
        shells, count = components(count, patches[one // 3], patches[other // 3])
        patches = shells[patches]
    is_open = np.zeros(count, bool)
    is_open[patches[loose_ends() // 3]] = True
    return patches, is_open


def _wedges(points: Floats, edges: _Edges, directions: Longs, sides: Longs) -> tuple[Longs, Longs]:
    """The pairs of sides whose faces have solid between them, going round their edge.

    Faces that lie back to back count as having air between them, so stacked boxes come apart.
    """
    low = points[np.minimum(edges.starts[sides], edges.ends[sides])]
    axes = plane_axes(units(points[np.maximum(edges.starts[sides], edges.ends[sides])] - low))
    wings = points[edges.ends[sides - sides % 3 + (sides + 1) % 3]] - low
    x, y = (dots(wings, axis) for axis in axes)
    slope = x / np.maximum(np.abs(x) + np.abs(y), 1e-300)
    turns = (np.where(y > 0, 1 - slope, 3 + slope) - 1e-4 * directions[sides]) % 4
    sides = sides[np.lexsort((turns, edges.labels[sides]))]
    firsts = np.flatnonzero(np.diff(edges.labels[sides], prepend=-1))
    following = sides[successors_in_runs(firsts, len(sides))]
    is_wedge = (directions[sides] < 0) & (directions[following] > 0)
    return sides[is_wedge], following[is_wedge]
