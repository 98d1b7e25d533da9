"""Tools for painting textures that tile. Images are float arrays from 0 to 1, top row first."""

import io
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from windthrow import Texture
from windthrow.core.arrays import Floats

Field = NDArray[np.floating[Any]]


def noise(
    random: np.random.Generator, size: int, coarse: float, fine: float, stretch: float = 1.0
) -> Field:
    """Tiling noise of deviation 1, with from `coarse` to `fine` waves across the image.

    A `stretch` above 1 draws it out into vertical streaks.
    """
    across, down = np.fft.rfftfreq(size, 1 / size), np.fft.fftfreq(size, 1 / size)
    waves = np.hypot(across, stretch * down[:, None])
    strength = (waves >= coarse) * np.exp(-((waves / fine) ** 2)) / np.maximum(waves, 1)
    phases = np.exp(2j * np.pi * random.random(waves.shape))
    field = np.fft.irfft2(strength * phases, (size, size))
    return np.asarray(field / field.std(), np.float32)


def ramp(values: ArrayLike, start: float, end: float | Floats) -> Floats:
    """A smooth step from 0 at `start` to 1 at `end`, which may be the lower of the two."""
    along = np.clip((np.asarray(values) - start) / (end - start), 0.0, 1.0)
    return np.asarray(along * along * (3 - 2 * along))


def blend(under: ArrayLike, over: ArrayLike, amount: Field) -> Field:
    """The colour `under`, covered by `over` as far as `amount` says."""
    return np.asarray(under + (np.asarray(over) - np.asarray(under)) * amount[..., None])


def image(pixels: Field) -> Image.Image:
    return Image.fromarray((np.clip(pixels, 0, 1) * 255 + 0.5).astype(np.uint8))


def texture(pixels: Field) -> Texture:
    stream = io.BytesIO()
    image(pixels).save(stream, "JPEG", quality=90, subsampling=0)
    return Texture(stream.getvalue(), "image/jpeg")


def normal_map(heights: Field, span: float) -> Texture:
    """The normals of `heights`, in an image that is `span` wide in the same unit."""
    step = 2 * span / heights.shape[1]
    right = (np.roll(heights, 1, 1) - np.roll(heights, -1, 1)) / step
    up = (np.roll(heights, -1, 0) - np.roll(heights, 1, 0)) / step
    normals = np.dstack([right, up, np.ones_like(right)])
    return texture(0.5 + 0.5 * normals / np.linalg.norm(normals, axis=2, keepdims=True))
