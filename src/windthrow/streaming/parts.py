"""Several named changes as the one value that a tile saves."""

import struct
from collections.abc import Mapping

from windthrow.core.errors import WindthrowError

Bytes = bytes | bytearray | memoryview

_MAGIC = b"WTPT"
_VERSION = 1
_HEADER = struct.Struct("<4sHI")  # magic, version, number of parts
_SIZES = struct.Struct("<IQ")  # of a part's name and of its data


def checked_bytes(name: str, value: object) -> bytes:
    """A copy of `value` that later changes to it cannot reach."""
    if not isinstance(value, bytes | bytearray | memoryview):
        raise WindthrowError(f"{name} must be bytes, not {type(value).__name__}")
    return bytes(value)


def pack(parts: Mapping[str, Bytes]) -> bytes:
    """`parts` as one value. The same parts give the same bytes, whatever their order."""
    if not isinstance(parts, Mapping) or not all(isinstance(name, str) for name in parts):
        raise WindthrowError("parts must be a mapping from strings to bytes")
    chunks = [_HEADER.pack(_MAGIC, _VERSION, len(parts))]
    for name in sorted(parts):
        label = name.encode(errors="surrogatepass")
        data = checked_bytes(f"part {name!r}", parts[name])
        chunks += [_SIZES.pack(len(label), len(data)), label, data]
    return b"".join(chunks)


def unpack(packed: Bytes | None) -> dict[str, bytes]:
    """The parts that `pack` was given. None, which is what an unsaved tile has, holds no parts."""
    if packed is None:
        return {}
    data = checked_bytes("packed parts", packed)
    if len(data) < _HEADER.size or not data.startswith(_MAGIC):
        raise WindthrowError("these bytes were not made by pack")
    _, version, count = _HEADER.unpack_from(data)
    if version > _VERSION:
        raise WindthrowError(f"these parts are of the newer version {version}; update windthrow")
    parts, end = {}, _HEADER.size
    try:
        for _ in range(count):
            name_size, data_size = _SIZES.unpack_from(data, end)
            start = end + _SIZES.size + name_size
            name = data[start - name_size : start].decode(errors="surrogatepass")
            end = start + data_size
            parts[name] = data[start:end]
    except (struct.error, UnicodeDecodeError, OverflowError):
        end = -1
    if end != len(data):
        raise WindthrowError("these packed parts are damaged or cut short")
    return parts
