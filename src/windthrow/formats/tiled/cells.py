"""The cells of a tile layer, in each encoding that Tiled writes."""

import base64
import io
import zlib

import numpy as np
from numpy.typing import NDArray

from windthrow.core.errors import WindthrowError, needs_extra, unknown_name
from windthrow.formats.tiled.values import Entry

MOST_CELLS = 1 << 24  # in all the layers of a map


def read_cells(layer: Entry, block: Entry, room: int) -> NDArray[np.uint32]:
    """The rows of `block`, which is the layer or one chunk of it, if no more than `room` cells."""
    width, height = block.whole("width", None), block.whole("height", None)
    if width * height > room:
        raise WindthrowError(f"the map is over the limit of {MOST_CELLS:,} cells")
    data = block.fields["data"]
    if isinstance(data, str) and layer.text("encoding") == "base64":
        packed = _unpack(base64.b64decode(data), layer.text("compression"), 4 * width * height + 4)
        cells = np.frombuffer(packed, "<u4", len(packed) // 4)
    else:
        words = data.replace(",", " ").split() if isinstance(data, str) else data
        cells = np.array(words, np.int64).astype(np.uint32)
    if cells.size != width * height:
        raise WindthrowError(f"its data does not hold {width} x {height} cells")
    return cells.reshape(height, width)


def _unpack(data: bytes, compression: str, most: int) -> bytes:
    if not compression:
        return data
    if compression in ("zlib", "gzip"):
        try:
            return zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data, most)  # either header
        except zlib.error as error:
            raise WindthrowError(f"its {compression} data is damaged") from error
    if compression != "zstd":
        raise unknown_name("compression", compression, ("zlib", "gzip", "zstd"))
    with needs_extra("2d"):
        import zstandard
    try:
        return zstandard.ZstdDecompressor().stream_reader(io.BytesIO(data)).read(most)
    except zstandard.ZstdError as error:
        raise WindthrowError("its zstd data is damaged") from error
