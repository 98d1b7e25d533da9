"""Text files as people save them."""

import codecs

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


def printable(text: str) -> str:
    """`text` on one line, with a space for whatever could steer a terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
