"""Baking, beside manifold3d and three-pinata."""

import heapq
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

import manifold3d
import numpy as np

import windthrow as wt
from benchmarks.harness import Figure, best_seconds
from tests.bake.shapes import torus
from tests.support import CORPUS

TITLE = "Baking"
METHOD = """
Ours is a whole 100-piece bake on up to two threads: repair, cutting, and every leaf's meshes,
attributes, hulls and mass, with the bonds. manifold3d starts from a ready `Manifold` of positions
alone, splits the largest piece through its middle 99 times, and reads the meshes back; it may use
every core. Each gives its shortest of five turns. three-pinata runs once, under node. Ratios are
geometric means over four closed models: a statue, a tea cup, a chair and a mug. Growth is measured
on a torus in fresh processes, also by the shortest of five turns, and memory is the rise in peak
resident size. A small bake reuses its heap, and a large one needs fresh pages, whose cost varies
thirtyfold in a virtual machine. User time, summed over both threads, leaves that cost out.
Start-up is the whole `windthrow bake` command on a barrel of 561 triangles.
"""
MODELS = {
    "statue": "pinata_statue.glb",
    "tea cup": "pinata_tea_cup.glb",
    "chair": "polyhaven_chair/plastic_monobloc_chair_01_1k.gltf",
    "mug": "market_mug.gltf",
}
TARGETS = {"planes": 6, "voronoi": 3}
PIECES = 100
COSTS = (("time", "s", 12), ("user time", "s", None), ("memory", "MB", 12))


def whole_bake(mesh, pattern, pieces=PIECES):
    """Returns the number of triangles."""
    baked, triangles = wt.fracture.bake(mesh, pieces, seed=1, pattern=pattern), 0
    for piece in map(baked.fragment, baked.hierarchy.leaves):
        triangles += sum(len(mesh.triangles) for mesh in (piece.skin, piece.cap, piece.sheet))
        assert piece.hulls
    return triangles


def manifold_of(mesh):
    points, ids = np.unique(mesh.positions.astype(np.float32) + 0, axis=0, return_inverse=True)
    solid = manifold3d.Manifold(manifold3d.Mesh(points, ids.ravel()[mesh.triangles].astype("u4")))
    assert solid.volume() > 0, solid.status()
    return solid


def manifold_loop(solid):
    draws, queue = np.random.default_rng(1), [(0.0, 0, solid)]
    for cut in range(PIECES - 1):
        piece, normal = heapq.heappop(queue)[2], draws.normal(size=3)
        normal /= np.linalg.norm(normal)
        middle = np.reshape(piece.bounding_box(), (2, 3)).mean(axis=0)
        for side, half in enumerate(piece.split_by_plane(normal, normal @ middle)):
            heapq.heappush(queue, (-half.volume(), 2 * cut + side + 1, half))
    return sum(len(piece.to_mesh().tri_verts) for _, _, piece in queue)


def three_pinata(mesh):
    uvs = mesh.uvs[0] if mesh.uvs else mesh.positions[:, :2]
    arrays = {"positions": mesh.positions, "normals": mesh.normals, "triangles": mesh.triangles}
    model = json.dumps({name: a.ravel().tolist() for name, a in (arrays | {"uvs": uvs}).items()})
    script = Path(__file__).with_name("three_pinata.mjs")
    return json.loads(
        subprocess.check_output(["node", script, str(PIECES)], input=model, text=True)
    )


def against_peers():
    seconds, triangles = {}, []
    for name, file in MODELS.items():
        mesh = wt.read_mesh(CORPUS / file)
        solid = manifold_of(mesh)
        jobs = [lambda mesh=mesh, pattern=pattern: whole_bake(mesh, pattern) for pattern in TARGETS]
        peer, *ours = best_seconds(lambda solid=solid: manifold_loop(solid), *jobs)
        seconds[name] = dict(zip(TARGETS, ours, strict=True)), peer, three_pinata(mesh)
        triangles.append(whole_bake(mesh, "planes") / manifold_loop(solid))
    for pattern, target in TARGETS.items():
        for peer, least in (("manifold3d", target), ("three-pinata", None)):
            pairs = {
                name: (ours[pattern], manifold if least else pinata[pattern])
                for name, (ours, manifold, pinata) in seconds.items()
            }
            terms = (
                f"{name} {a * 1e3:,.0f} against {b * 1e3:,.0f}" for name, (a, b) in pairs.items()
            )
            speed = geometric_mean(theirs / ours for ours, theirs in pairs.values())
            detail = "ms: " + "; ".join(terms)
            yield Figure(f"`{pattern}`, speed over {peer}'s", speed, at_least=least, detail=detail)
    name = "`planes`, triangles over manifold3d's"
    yield Figure(name, max(triangles), at_most=2, detail="the worst of the four")


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def user_seconds():
    return resource.getrusage(resource.RUSAGE_SELF).ru_utime


def one_size(pattern, steps, pieces):
    """In a process of its own: each of `COSTS`, and then the peak in megabytes."""
    whole_bake(torus(), pattern, 20)
    before, mesh, works = peak_megabytes(), torus(steps, steps // 2), []

    def job():
        start = user_seconds()
        whole_bake(mesh, pattern, pieces)
        works.append(user_seconds() - start)

    seconds = best_seconds(job)[0]
    print(json.dumps([seconds, min(works), peak_megabytes() - before, peak_megabytes()]))


def growth(pattern):
    def run(steps, pieces):
        code = f"import benchmarks.bake as b; b.one_size({pattern!r}, {steps}, {pieces})"
        return json.loads(subprocess.check_output([sys.executable, "-c", code]))

    million = run(1000, 100)
    for what, small, large in (
        ("100,000 to 1,000,000 triangles", run(316, 100), million),
        ("1,000 to 10,000 pieces", run(100, 1000), run(100, 10_000)),
    ):
        for (cost, unit, most), before, after in zip(COSTS, small, large, strict=False):
            name, detail = f"`{pattern}`, {cost} from {what}", f"{before:.3g} to {after:.3g} {unit}"
            yield Figure(name, after / before, at_most=most, detail=detail)
    yield Figure(f"`{pattern}`, peak for a million triangles", million[-1], "MB", at_most=2048)


def start_up(pattern):
    with tempfile.TemporaryDirectory() as folder:
        command = ["-m", "windthrow", "bake", CORPUS / "kaykit_barrel.glb", "-o", f"{folder}/a.glb"]
        command += ["--pattern", pattern]
        environment = os.environ | {"WINDTHROW_CACHE": folder}
        for name, target in (("the first bake ever, compiling", 30), ("a later process", 2)):
            start = time.perf_counter()
            subprocess.run(
                [sys.executable, *command], env=environment, check=True, capture_output=True
            )
            yield Figure(f"`{pattern}`, {name}", time.perf_counter() - start, "s", at_most=target)


def measure() -> list[Figure]:
    if not CORPUS.exists():
        sys.exit(f"This benchmark needs these models in {CORPUS}: {', '.join(MODELS.values())}")
    # Growth comes first: a child process starts with its parent's peak memory.
    growths = [*growth("planes"), *growth("voronoi")]
    return [*against_peers(), *growths, *start_up("planes"), *start_up("voronoi")]
