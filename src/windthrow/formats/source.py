"""Opening a model and the files that it names, and saying what is wrong with them."""

import re
import struct
import unicodedata
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from windthrow.core.errors import WindthrowError, WindthrowWarning
from windthrow.core.files import PathLike, as_path, read_file
from windthrow.core.text import printable

MAX_FILE_BYTES = 1 << 32

_REMOTE = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+://|//")  # a URL, or a Windows network share
# What picking through JSON or bytes of the wrong shape raises.
_MALFORMED = (
    ArithmeticError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
    struct.error,
)


class Witness(NamedTuple):
    """Hears what reading a model involves, on one thread."""

    on_look_up: Callable[[Path, str], None]  # the arguments of `find_beside`, before it looks
    on_warning: Callable[[str], None]  # called in place of `warnings.warn`


_WITNESS: ContextVar[Witness | None] = ContextVar("witness", default=None)


@contextmanager
def witnessed(witness: Witness | None) -> Iterator[None]:
    token = _WITNESS.set(witness)
    try:
        yield
    finally:
        _WITNESS.reset(token)


def read_source(path: PathLike) -> tuple[Path, bytes]:
    """`path` and its bytes, of which there are some but not too many."""
    source = as_path(path)
    with suppress(OSError, ValueError):
        if source.stat().st_size > MAX_FILE_BYTES:
            raise WindthrowError(f"cannot read {source}: it is over the limit of 4 GiB")
    data = read_file(source)
    if not data or data.isspace():
        raise WindthrowError(f"cannot read {source}: it is empty")
    return source, data


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Whatever goes wrong inside becomes one line that names `path`."""
    try:
        yield
    except WindthrowError as error:
        raise WindthrowError(f"cannot read {path}: {_one_line(str(error))}") from error
    except MemoryError as error:
        raise WindthrowError(f"cannot read {path}: there is not enough memory") from error
    except _MALFORMED as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise WindthrowError(f"cannot read {path}: it is damaged ({_one_line(cause)})") from error


def warn(model: Path, message: str) -> None:
    if witness := _WITNESS.get():
        witness.on_warning(_one_line(message))
    else:
        warnings.warn(f"{model.name}: {_one_line(message)}", WindthrowWarning, stacklevel=2)


def find_beside(model: Path, name: str) -> Path:
    """The regular file that `model` means by `name`, however its author's system spelled that.

    A path that leads nowhere, such as one on the author's own disk, is tried again by its last
    parts. Nothing is ever fetched.
    """
    if witness := _WITNESS.get():
        witness.on_look_up(model, name)
    spelled = re.sub(r"(?i)^file:(//(?=/))?", "", name.strip().strip('"')).replace("\\", "/")
    spellings = dict.fromkeys([unquote(spelled), spelled, unquote(spelled, "latin-1")])
    if any(_REMOTE.match(spelling) for spelling in spellings):
        raise WindthrowError(f"{name!r} is a URL, which is never fetched; save it beside the model")
    routes = [spelling.split("/") for spelling in spellings]
    candidates = [
        *([spelling] for spelling in spellings),
        *routes,
        *(route[-kept:] for kept in (2, 1) for route in routes),
        *(["textures", route[-1]] for route in routes),
    ]
    for route in candidates:
        with suppress(OSError, ValueError):
            if (found := _follow(model.parent, route)).is_file():
                return found
    raise WindthrowError(f"{name!r} is missing")


def _follow(folder: Path, route: list[str]) -> Path:
    for step in route:
        if not (folder / step).exists():
            alike = [entry for entry in folder.iterdir() if folded(entry.name) == folded(step)]
            if len(alike) > 1:
                names = " or ".join(sorted(repr(entry.name) for entry in alike))
                raise WindthrowError(f"{step!r} is ambiguous: it could be {names}")
            step = alike[0].name if alike else step
        folder /= step
    return folder


def folded(name: str) -> str:
    """The same for names that some file system takes for one."""
    return unicodedata.normalize("NFC", name).casefold()


def _one_line(message: str) -> str:
    return printable(message[:400]) + "..." * (len(message) > 400)
