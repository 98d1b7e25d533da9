"""Text files as people save them, and their numbers in bulk."""

import codecs
import re
import warnings

import numpy as np

from windthrow.core.arrays import Floats, Longs
from windthrow.core.errors import WindthrowError

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def plain_text(data: bytes) -> bytes:
    """`data` with no byte-order mark, one byte an ASCII letter and "\\n" after each line."""
    encoding = next((name for mark, name in _MARKS.items() if data.startswith(mark)), None)
    if encoding:
        data = data.decode(encoding, "replace").encode()
    data = data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def decode(text: bytes) -> str:
    """A name in UTF-8 or, failing that, in Windows' superset of Latin-1."""
    try:
        return text.decode()
    except UnicodeDecodeError:
        return text.decode("cp1252", "replace")


def word_starts(text: bytes) -> Longs:
    """Where each run of letters that are not white space begins."""
    filled = np.frombuffer(b" " + text, np.uint8) > ord(" ")
    return np.flatnonzero(filled[1:] & ~filled[:-1])


def words_per_line(text: bytes, starts: Longs) -> Longs:
    """How many of the words at `starts` lie on each line, the last needing no line end."""
    ends = np.flatnonzero(np.frombuffer(text + b"\n", np.uint8) == ord("\n"))
    return np.diff(np.searchsorted(starts, ends), prepend=0)


def numbers(text: bytes) -> Floats:
    """Every word of `text` as a number. Text with no decimal point may use decimal commas."""
    if b"." not in text:
        text = text.replace(b",", b".")
    count = len(word_starts(text))
    kind = np.float64 if text.translate(None, b"0123456789- \n") else np.int64  # far faster
    try:
        with warnings.catch_warnings(action="ignore"):  # older numpy warns, and stops short
            values = np.fromstring(text, kind, sep=" ") if count else np.zeros(0)
        if len(values) == count:
            return values.astype(np.float64, copy=False)
    except ValueError:
        pass
    return np.array([_number(word) for word in text.split()], np.float64)


def _number(word: bytes) -> float:
    if re.match(rb"[-+]?1\.#(IND|INF|QNAN|SNAN)", word):  # how Microsoft's C library printed them
        return np.nan
    try:
        return float(word)
    except ValueError:
        raise WindthrowError(f"{decode(word[:40])!r} is not a number") from None
