"""The bake that other programs are given."""

import io

from PIL import Image

import windthrow as wt
from tests.formats.models import CORNERS, TRIANGLES


def crate():
    """The unit cube in 30 pieces: red where x is low, green where it is high, and blue inside."""
    image, png = Image.new("RGB", (64, 64), "green"), io.BytesIO()
    image.paste("red", (0, 0, 32, 64))
    image.save(png, "PNG")
    paint = wt.Material(name="paint", texture=wt.Texture(png.getvalue(), "image/png"))
    mesh = wt.Mesh(CORNERS, TRIANGLES, uvs=CORNERS[:, :2], materials=[paint])
    return wt.fracture.bake(mesh, 30, interior=wt.Material(name="inside", color=(0, 0, 1)))
