"""A map, tileset or template as text, which can be written back byte for byte."""

import codecs
import json
from dataclasses import dataclass
from typing import Any, Self

from windthrow.core.errors import WindthrowError
from windthrow.formats.tiled import tmx

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    b"": "utf-8",
}


@dataclass(frozen=True)
class Document:
    head: bytes  # any byte-order mark and blank lines
    text: str
    encoding: str

    @classmethod
    def of(cls, data: bytes) -> Self:
        mark = next(mark for mark in _MARKS if data.startswith(mark))
        for encoding in (_MARKS[mark], "cp1252", "latin-1"):  # the last takes any bytes
            try:
                whole = data[len(mark) :].decode(encoding)
                break
            except UnicodeDecodeError:
                continue
        text = whole.lstrip()
        return cls(mark + whole[: len(whole) - len(text)].encode(encoding), text, encoding)

    @property
    def is_xml(self) -> bool:
        return self.text.startswith("<")

    def to_bytes(self) -> bytes:
        return self.head + self.text.encode(self.encoding)

    def parse(self, expected: str) -> dict[str, Any]:
        """The content in the shape of Tiled's JSON. `expected` is map, tileset or template."""
        content: dict[str, Any]
        if self.is_xml:
            content = tmx.as_json(self.text)
        elif self.text.startswith("{"):
            try:
                content = json.loads(self.text)
            except json.JSONDecodeError as error:
                raise WindthrowError(f"its JSON is broken: {error}") from error
        else:
            raise WindthrowError(f"it is not a Tiled {expected}, in XML or in JSON")
        if (found := content.get("type", expected)) != expected:
            raise WindthrowError(f"it is a {found}, not a Tiled {expected}")
        return content
