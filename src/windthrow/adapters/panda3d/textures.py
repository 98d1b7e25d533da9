"""Images and arrays as Panda3D textures. The first row of an image is at v = 0, as in glTF."""

import io
import warnings
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d.core import ATS_none, SamplerState, Texture
from PIL import Image

from windthrow.core.errors import WindthrowWarning

Pixels = NDArray[np.uint8]  # (height, width, 4), RGBA
_MAX_SIDE = 4096


@lru_cache(maxsize=128)
def decoded_texture(data: bytes, srgb: bool, cutoff: float | None = None) -> Texture | None:
    pixels = decoded_pixels(data)
    return None if pixels is None else image_texture(pixels, srgb=srgb, cutoff=cutoff)


def decoded_pixels(data: bytes) -> Pixels | None:
    """The pixels of an image file, or None, with a warning, if it cannot be decoded."""
    try:
        with Image.open(io.BytesIO(data)) as source:
            deep = source.mode.startswith("I;16")
            image = Image.fromarray((np.asarray(source) >> 8).astype(np.uint8)) if deep else source
            image.thumbnail((_MAX_SIDE, _MAX_SIDE))
            return np.asarray(image.convert("RGBA"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        message = "a texture cannot be decoded, and is drawn as a plain colour"
        warnings.warn(message, WindthrowWarning, stacklevel=2)
        return None


def image_texture(pixels: Pixels, *, srgb: bool, cutoff: float | None = None) -> Texture:
    """A mipmapped texture. With an alpha `cutoff`, cut-outs keep their area in the distance."""
    levels = [pixels] if cutoff is None else cutout_levels(pixels, cutoff)
    return _filled(Texture.TT_2d_texture, [levels], srgb)


def layered_texture(layers: Sequence[Sequence[Pixels]]) -> Texture:
    """An array texture. Each layer is one image, or all its mipmaps."""
    texture = _filled(Texture.TT_2d_texture_array, layers, srgb=False)
    texture.wrap_u = texture.wrap_v = SamplerState.WM_clamp
    return texture


def cutout_levels(pixels: Pixels, cutoff: float) -> list[Pixels]:
    """Mipmaps whose alpha passes the cutoff as often as the image's, with no dark fringe."""
    solid = pixels[:, :, 3] >= 255 * cutoff
    filler = pixels[solid][:, :3].mean(axis=0) if solid.any() else 0
    image = Image.fromarray(pixels)
    levels: list[Pixels] = []
    while True:
        level = np.array(image)
        level[level[:, :, 3] < 8, :3] = filler
        if levels and 0 < solid.mean() < 1:
            alpha = level[:, :, 3]
            gain = 255 * cutoff / max(float(np.quantile(alpha, 1.0 - solid.mean())), 1.0)
            level[:, :, 3] = np.minimum(alpha * min(max(gain, 1.0), 4.0) + 0.5, 255)
        levels.append(level)
        if image.size == (1, 1):
            return levels
        half = max(image.width // 2, 1), max(image.height // 2, 1)
        image = image.resize(half, Image.Resampling.BOX)  # weighted by alpha


class Table:
    """Rows of numbers that a vertex shader fetches, four to a texel, from a float texture."""

    WIDTH = 1024  # texels; glsl/vertex.glsl holds the same figure

    def __init__(self, values: NDArray[Any] | None = None) -> None:
        self.texture = _blank("table")
        self.texture.minfilter = self.texture.magfilter = SamplerState.FT_nearest
        self._shape = (0, 0)
        self.write(np.zeros(4) if values is None else values)

    def write(self, values: NDArray[Any]) -> None:
        texels = values.reshape(-1, 4)
        room = 1 << max(len(texels) - 1, 0).bit_length()
        if room > self._shape[0] * self._shape[1]:
            self._shape = min(room, self.WIDTH), max(room // self.WIDTH, 1)
            self.texture.setup_2d_texture(*self._shape, Texture.T_float, Texture.F_rgba32)
        stored = np.frombuffer(self.texture.modify_ram_image(), np.float32).reshape(-1, 4)
        stored[: len(texels)] = texels  # read back as BGRA, which the shader undoes


def _filled(kind: int, layers: Sequence[Sequence[Pixels]], srgb: bool) -> Texture:
    height, width, _ = layers[0][0].shape
    layout = Texture.F_srgb_alpha if srgb else Texture.F_rgba8
    texture = _blank("image")
    texture.setup_texture(kind, width, height, len(layers), Texture.T_unsigned_byte, layout)
    for index, level in enumerate(zip(*layers, strict=True)):
        data = b"".join(Image.fromarray(image).tobytes("raw", "BGRA") for image in level)
        stored = texture.make_ram_mipmap_image(index) if index else texture.make_ram_image()
        memoryview(stored)[:] = data
    texture.minfilter = SamplerState.FT_linear_mipmap_linear
    texture.magfilter = SamplerState.FT_linear
    return texture


def _blank(name: str) -> Texture:
    texture = Texture(name)
    texture.auto_texture_scale = ATS_none
    texture.compression = Texture.CM_off
    return texture
