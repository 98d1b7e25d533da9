"""Setting one property in a TMX file by splicing its text, so that every other byte stays."""

import re
from collections.abc import Iterator
from xml.sax.saxutils import escape

from windthrow.formats.tiled.properties import plain
from windthrow.formats.tiled.xml_tree import Element, parse


def set_property(text: str, index: int | None, name: str, kind: str, value: object) -> str:
    """On the object at `index`, or on the map. A value of None removes the property."""
    data = text.encode()
    root = parse(data)
    owner = root if index is None else list(_objects(root))[index]
    shown = str(value).lower() if kind == "bool" else str(value)
    typed = "" if kind == "string" else f' type="{kind}"'
    tag = f"<property name={_quoted(name)}{typed} value={_quoted(shown)}/>".encode()
    for block in reversed(owner.all("properties")):
        for old in reversed(block.all("property")):  # of two with one name, the last one counts
            if plain(old.attributes.get("name")) != plain(name):
                continue
            if value is not None:
                return (data[: old.start] + tag + data[old.end(data) :]).decode()
            return set_property(
                _without(data, [owner, block, old]).decode(), index, name, kind, None
            )
    if value is None:
        return text
    if existing := owner.first("properties"):
        return _with_first_child(data, existing, [(1, tag)]).decode()
    lines = [(1, b"<properties>"), (2, tag), (1, b"</properties>")]
    return _with_first_child(data, owner, lines).decode()


def _objects(parent: Element) -> Iterator[Element]:
    for layer in parent.all("objectgroup", "group"):
        yield from _objects(layer) if layer.tag == "group" else layer.all("object")


def _quoted(value: str) -> str:
    return '"' + escape(value, {'"': "&quot;"}) + '"'


def _with_first_child(data: bytes, parent: Element, lines: list[tuple[int, bytes]]) -> bytes:
    """Each line is indented by its depth under `parent`, in the manner of the file."""
    style = re.search(rb"(\r\n|\r|\n)([ \t]+)<", data)
    newline, step = style.groups() if style else (b"", b"")
    before = data[: parent.start]
    margin = newline + before[len(before.rstrip(b" \t")) :]
    added = b"".join(margin + step * depth + line for depth, line in lines)
    opened = parent.opened_at(data)
    if not parent.is_empty_tag(data):
        return data[:opened] + added + data[opened:]
    return data[: opened - 2] + b">" + added + margin + f"</{parent.tag}>".encode() + data[opened:]


def _without(data: bytes, lineage: list[Element]) -> bytes:
    """Drop the last element, and close up whatever that leaves empty around it."""
    *ancestors, parent, element = lineage
    start, end = len(data[: element.start].rstrip()), element.end(data)
    if start > parent.opened_at(data) or data[end : parent.closed_at].strip():
        return data[:start] + data[end:]
    if ancestors:
        return _without(data, lineage[:-1])
    return data[: start - 1] + b"/>" + data[parent.end(data) :]
