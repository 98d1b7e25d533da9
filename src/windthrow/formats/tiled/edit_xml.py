"""Setting properties in a TMX file by splicing its text, so that every other byte stays."""

import re
from collections.abc import Collection, Iterator
from xml.sax.saxutils import escape

from windthrow.formats.tiled.properties import Change, plain
from windthrow.formats.tiled.xml_tree import Element, parse


def set_properties(text: str, indices: Collection[int] | None, changes: list[Change]) -> str:
    """On the objects at `indices`, or on the map."""
    data = text.encode()
    root = parse(data)
    owners = (
        [root]
        if indices is None
        else [item for index, item in enumerate(_objects(root)) if index in indices]
    )
    style = re.search(rb"(\r\n|\r|\n)([ \t]+)<", data)
    newline, step = style.groups() if style else (b"", b"")
    parts, done = [], 0
    for owner in owners:
        start = done + len(data[done : owner.start].rstrip(b" \t"))
        part = data[start : owner.end(data)]
        for change in changes:
            part = _set(part, change, newline, step)
        parts += [data[done:start], part]
        done = owner.end(data)
    return b"".join([*parts, data[done:]]).decode()


def _set(data: bytes, change: Change, newline: bytes, step: bytes) -> bytes:
    """`data` is one element, with its indentation. `step` is one level of that."""
    owner, (name, kind, value) = parse(data), change
    shown = str(value).lower() if kind == "bool" else str(value)
    typed = "" if kind == "string" else f' type="{kind}"'
    tag = f"<property name={_quoted(name)}{typed} value={_quoted(shown)}/>".encode()
    for block in reversed(owner.all("properties")):
        for old in reversed(block.all("property")):  # of two with one name, the last one counts
            if plain(old.attributes.get("name")) != plain(name):
                continue
            if value is not None:
                return data[: old.start] + tag + data[old.end(data) :]
            return _set(_without(data, [owner, block, old]), change, newline, step)
    if value is None:
        return data
    if existing := owner.first("properties"):
        return _with_first_child(data, existing, [step + tag], newline)
    lines = [step + b"<properties>", 2 * step + tag, step + b"</properties>"]
    return _with_first_child(data, owner, lines, newline)


def _objects(parent: Element) -> Iterator[Element]:
    for layer in parent.all("objectgroup", "group"):
        yield from _objects(layer) if layer.tag == "group" else layer.all("object")


def _quoted(value: str) -> str:
    """In ASCII, which is right whatever encoding the file declares."""
    escaped = escape(value, {'"': "&quot;"}).encode("ascii", "xmlcharrefreplace").decode()
    return f'"{escaped}"'


def _with_first_child(data: bytes, parent: Element, lines: list[bytes], newline: bytes) -> bytes:
    before = data[: parent.start]
    margin = newline + before[len(before.rstrip(b" \t")) :]
    added = b"".join(margin + line for line in lines)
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
