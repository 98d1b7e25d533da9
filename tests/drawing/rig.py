"""Small scenes to draw, and ways to read their pixels."""

import io
import subprocess
import sys
from functools import cache

import numpy as np
from PIL import Image

import windthrow as wt
from tests.support import require, require_program
from windthrow.adapters import panda3d as draw

SIZE = (192, 144)
# Even light from all round, so that a pixel shows its surface's colour; and nothing behind.
FLAT = draw.Sky(
    sunlight=(0, 0, 0), skylight=(0.5,) * 3, bounce=(0.5,) * 3, zenith=(0, 0, 0), horizon=(0, 0, 0),
    clouds=0, visibility=1e6,
)  # fmt: skip


@cache
def _trouble():
    try:
        draw.Studio((8, 8)).close()
    except wt.WindthrowError as error:
        return str(error)
    return ""


def require_driver():
    require(not _trouble(), _trouble())


def shot(base, scene, seconds=0.0):
    scene.update(seconds)
    base.graphicsEngine.render_frame()
    return np.asarray(draw.screenshot(base)).astype(int)


def covered(pixels):
    """Where something stands against a black sky."""
    return pixels.max(axis=2) > 6


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


def differing(first, second):
    """The share of pixels that plainly differ."""
    return (np.abs(np.asarray(first, int) - np.asarray(second, int)).max(axis=2) > 20).mean()


def strongest(pixel):
    return "rgb"[int(np.argmax(pixel))] if np.ptp(pixel) > 40 else "grey"


def png(pixels):
    stream = io.BytesIO()
    Image.fromarray(np.array(pixels, np.uint8)).save(stream, "PNG")
    return stream.getvalue()


QUARTERS = png(np.kron([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255,) * 3]], np.ones((8, 8, 1))))


def card(material=None, **attributes):
    """A square of 2 m that faces +Z, with the top left of its texture at its top left."""
    positions = [(-1, 1, 0), (-1, -1, 0), (1, -1, 0), (1, 1, 0)]
    attributes.setdefault("uvs", [(0, 0), (0, 1), (1, 1), (1, 0)])
    materials = [material] if material else []
    return wt.Mesh(positions, [(0, 1, 2), (0, 2, 3)], materials=materials, **attributes)


def quarters(pixels):
    """The colours just off the middle: top left, top right, bottom left, bottom right."""
    row, column = pixels.shape[0] // 2, pixels.shape[1] // 2
    return [
        strongest(pixels[row + down, column + right]) for down in (-15, 15) for right in (-15, 15)
    ]


def block(low=(-1, 0, -0.3), high=(1, 2, 0.3), color=(0.8, 0.05, 0.05)):
    corners = [
        (x, y, z) for x in (low[0], high[0]) for y in (low[1], high[1]) for z in (low[2], high[2])
    ]
    faces = np.array(
        [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    )
    triangles = faces[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return wt.Mesh(corners, triangles, materials=[wt.Material(color=color)])


def baked(mesh, pieces=12):
    """With green cut faces."""
    return wt.fracture.bake(mesh, pieces, seed=1, interior=wt.Material(color=(0.05, 0.8, 0.05)))


def greens(pixels):
    pixels = np.asarray(pixels, int)
    return (pixels[..., 1] > pixels[..., [0, 2]].max(axis=2) + 40).mean()


def draws(node):
    return sum(each.node().get_num_geoms() for each in node.find_all_matches("**/+GeomNode"))


def under_xvfb(code, folder):
    """What `code` prints in a fresh interpreter with a display of its own."""
    command = [require_program("xvfb-run"), "-a", sys.executable, "-c", code]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.strip()
