"""A map as one picture, composed as Tiled composes it."""

import math
from collections.abc import Container, Iterable

import numpy as np
from PIL import Image

from windthrow.core.errors import WindthrowError
from windthrow.formats.tiled.library import Library
from windthrow.formats.tiled.model import (
    FLIP_DIAGONAL,
    FLIP_X,
    FLIP_Y,
    TILE_BITS,
    Contents,
    Layer,
    MapObject,
)

_MOST_PIXELS = 1 << 26
_FLIPS = {  # in the order in which they apply
    FLIP_DIAGONAL: Image.Transpose.TRANSPOSE,
    FLIP_X: Image.Transpose.FLIP_LEFT_RIGHT,
    FLIP_Y: Image.Transpose.FLIP_TOP_BOTTOM,
}


def object_image(library: Library, item: MapObject) -> Image.Image | None:
    return _tinted(library.image(item._picture), item._tint) if item._picture else None


class Canvas:
    def __init__(self, contents: Contents, library: Library) -> None:
        self._contents, self._library = contents, library
        self._left, self._top, right, bottom = contents.bounds
        width, height = right - self._left, bottom - self._top
        if max(width, 256) * max(height, 256) > _MOST_PIXELS:
            raise WindthrowError(
                f"at {width:,} x {height:,} px it is over the limit of 8,192 x 8,192"
            )
        self.image = Image.new("RGBA", (width, height))

    def draw(self, layers: Iterable[Layer], left_out: Container[int]) -> None:
        for layer in layers:
            if layer.look.visible:
                self._draw_cells(layer)
                self._draw_picture(layer)
            for item in layer.objects:
                if item.visible and item.index not in left_out:
                    self._draw_object(item)

    def _draw_cells(self, layer: Layer) -> None:
        if not layer.blocks:
            return
        placed = np.concatenate(
            [
                np.column_stack([np.argwhere(cells) + np.array([row, column]), cells[cells != 0]])
                for column, row, cells in layer.blocks
            ]
        )
        order = self._contents.render_order
        rows, columns = placed[:, 0] * (-1 if "up" in order else 1), placed[:, 1]
        placed = placed[np.lexsort((-columns if "left" in order else columns, rows))]
        placed = placed[placed[:, 2] & TILE_BITS != 0]
        stamps = {gid: self._stamp(gid, layer) for gid in np.unique(placed[:, 2]).tolist()}
        width, height = self._contents.cell
        for row, column, gid in placed.tolist():
            image, x, y = stamps[gid]
            self._paste(image, x + column * width, y + row * height)

    def _stamp(self, gid: int, layer: Layer) -> tuple[Image.Image, float, float]:
        """A cell's image, and its corner in the first cell. It stands on the cell's bottom left."""
        tile, cell = self._contents.tiles[gid & TILE_BITS], self._contents.cell
        image = _tinted(self._library.image(tile.picture), layer.look.tint)
        for bit, flip in _FLIPS.items():
            if gid & bit:
                image = image.transpose(flip)
        if tile.fits_grid and cell[0] * cell[1] <= _MOST_PIXELS:
            image = image.resize(cell, Image.Resampling.BILINEAR)
        x, y = layer.look.offset
        return image, x + tile.offset[0], y + tile.offset[1] + cell[1] - image.height

    def _draw_picture(self, layer: Layer) -> None:
        if layer.picture is None:
            return
        image = _tinted(self._library.image(layer.picture), layer.look.tint)
        corner = [round(offset) for offset in layer.look.offset]
        counts = [1, 1]
        for axis, start in enumerate((self._left, self._top)):
            if layer.repeats[axis]:
                corner[axis] = start - (start - corner[axis]) % image.size[axis]
                counts[axis] = self.image.size[axis] // image.size[axis] + 2
        self._paste(Image.fromarray(np.tile(np.asarray(image), (counts[1], counts[0], 1))), *corner)

    def _draw_object(self, item: MapObject) -> None:
        image = object_image(self._library, item)
        if image is None or min(item.size) < 0.01:
            return
        xs, ys = zip(*item.outline, strict=True)
        x, y = item.center
        if not item.angle and math.dist(item.size, image.size) < 1e-6:  # keep it sharp
            x, y = x + _nearest(min(xs)) - min(xs), y + _nearest(min(ys)) - min(ys)
        left, top = max(math.floor(min(xs)), self._left), max(math.floor(min(ys)), self._top)
        right = min(math.ceil(max(xs)), self._contents.bounds[2])
        bottom = min(math.ceil(max(ys)), self._contents.bounds[3])
        if right <= left or bottom <= top:
            return
        sin, cos = math.sin(item.angle), math.cos(item.angle)
        across = image.width / item.size[0] * (-1 if item.flip_x else 1)
        down = image.height / item.size[1] * (-1 if item.flip_y else 1)
        dx, dy = left - x, top - y
        to_image = (
            *(across * cos, across * sin, image.width / 2 + across * (cos * dx + sin * dy)),
            *(-down * sin, down * cos, image.height / 2 + down * (cos * dy - sin * dx)),
        )
        size = right - left, bottom - top
        turned = image.transform(size, Image.Transform.AFFINE, to_image, Image.Resampling.BILINEAR)
        self._paste(turned, left, top)

    def _paste(self, image: Image.Image, x: float, y: float) -> None:
        left, top = _nearest(x) - self._left, _nearest(y) - self._top
        if -image.width < left < self.image.width and -image.height < top < self.image.height:
            self.image.alpha_composite(image, (left, top))


def _nearest(value: float) -> int:
    return math.floor(value + 0.5)


def _tinted(image: Image.Image, tint: tuple[float, ...]) -> Image.Image:
    if min(tint) >= 1:
        return image
    return image.point([round(level * max(share, 0)) for share in tint for level in range(256)])
