"""Whole-file reads with clear errors, and writes that never leave half a file."""

import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from windthrow.core.errors import WindthrowError

PathLike = str | os.PathLike[str]


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise WindthrowError(f"expected the path of a file, not a {type(path).__name__}")
    return Path(path)


def read_file(path: PathLike) -> bytes:
    """The bytes of the regular file at `path`."""
    source = as_path(path)
    try:
        if source.exists() and not source.is_file():
            kind = "a folder" if source.is_dir() else "not a regular file"
            raise WindthrowError(f"cannot read {source}: it is {kind}")
        return source.read_bytes()
    except (OSError, ValueError) as error:
        raise WindthrowError(f"cannot read {source}: {_reason(error)}") from error


def write_file(path: PathLike, *chunks: bytes | bytearray | memoryview) -> None:
    """Replace the file at `path` with `chunks`, or leave it as it was. Makes missing folders."""
    target = Path(os.path.realpath(as_path(path)))  # through a link, to the file that it names
    draft = target.parent / f".windthrow-{secrets.token_hex(6)}.tmp"
    try:
        if target.exists() and not target.is_file():
            raise WindthrowError(f"cannot write {path}: it is not a regular file")
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as stream:
            stream.writelines(chunks)
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except (OSError, ValueError) as error:
        raise WindthrowError(f"cannot write {path}: {_reason(error)}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _reason(error: Exception) -> str:
    return (getattr(error, "strerror", None) or str(error)).lower()
