"""A field as versioned JSON. Floats are written in full, so a loaded field has the same bits."""

import json
from dataclasses import asdict
from typing import Any

from windthrow.boxes import checks
from windthrow.boxes.chunk import Chunk
from windthrow.boxes.destructible import Destructible
from windthrow.boxes.materials import Material, Particles
from windthrow.boxes.state import Cascade, Hit, State
from windthrow.core.checks import number, whole_number
from windthrow.core.errors import WindthrowError

_FORMAT, _VERSION = "windthrow.boxes", 1
_SETTINGS = ("seed", "coins", "max_debris", "debris_lifetime")
_CHUNK = (
    *("id", "origin", "kind", "sprite", "full_size", "flip_x", "flip_y", "starts_static"),
    *("center", "angle", "texture_rect", "health"),
)
_MOST_IDS = 2**53


def encode(state: State) -> bytes:
    kinds: dict[Destructible, int] = {}
    chunks = [
        {name: getattr(chunk, name) for name in _CHUNK}
        | {"kind": kinds.setdefault(chunk.kind, len(kinds))}
        for chunk in state.chunks.values()
    ]
    document = {
        "format": _FORMAT,
        "version": _VERSION,
        **{name: getattr(state, name) for name in (*_SETTINGS, "time", "next_id", "removals")},
        "kinds": [asdict(kind) for kind in kinds],
        "chunks": chunks,
        "hits": [hit._asdict() for hit in state.hits],
        "cascades": [
            {"due": due, "serial": serial, **hit._asdict()}
            for due, serial, hit in sorted(state.cascades)
        ],
        "lying_since": list(state.lying_since.items()),
    }
    return json.dumps(document, separators=(",", ":")).encode()


def decode(data: bytes) -> State:
    try:
        document = json.loads(data)
    except (ValueError, TypeError, RecursionError):
        document = None
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise WindthrowError("this is not a saved field of boxes, or it was cut short")
    version = whole_number("the version", document.get("version"), 1)
    if version > _VERSION:
        raise WindthrowError(
            f"this field was saved in version {version} by a newer windthrow, and this one reads "
            f"up to version {_VERSION}; upgrade windthrow"
        )
    try:
        return _state(document)
    except (WindthrowError, LookupError, TypeError, ValueError, AttributeError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise WindthrowError(f"the saved field is damaged: {cause}") from error


def _state(document: dict[str, Any]) -> State:
    state = checks.empty_state(*(document[name] for name in _SETTINGS))
    state.time = number("time", document["time"], 0)
    kinds = [_kind(**entry) for entry in document["kinds"]]
    for entry in document["chunks"]:
        state.next_id = whole_number("a chunk's id", entry["id"], state.next_id, _MOST_IDS)
        state.add(_chunk(state, kinds, entry), *checks.pose(entry["center"], entry["angle"]))
    state.next_id = whole_number("next_id", document["next_id"], state.next_id, _MOST_IDS)
    state.hits = [_hit(entry) for entry in document["hits"]]
    for entry in document["cascades"]:
        serial = whole_number("serial", entry["serial"], 0, 2 * state.next_id - 1)
        state.cascades.append(Cascade(number("due", entry["due"]), serial, _hit(entry)))
    if len({cascade.serial for cascade in state.cascades}) < len(state.cascades):
        raise WindthrowError("two cascades have the same serial")
    state.cascades.sort()
    state.removals = [whole_number("a removal", id_) for id_ in document["removals"]]
    for id_, since in document["lying_since"]:
        state.lying_since[state.chunks[id_].id] = number("lying_since", since)
    return state


def _kind(material: dict[str, Any], **settings: Any) -> Destructible:
    effects: dict[str, Any] = {
        name: Particles(**value) if isinstance(value, dict) else value
        for name, value in material.items()
    }
    return Destructible(material=Material(**effects), **settings)


def _chunk(state: State, kinds: list[Destructible], entry: dict[str, Any]) -> Chunk:
    kind = kinds[whole_number("kind", entry["kind"], 0, len(kinds) - 1)]
    chunk = checks.whole_box(state, kind, entry["full_size"], entry["sprite"])
    chunk.origin = whole_number("origin", entry["origin"], 0, chunk.id)
    chunk.flip_x, chunk.flip_y = bool(entry["flip_x"]), bool(entry["flip_y"])
    chunk.starts_static = bool(entry["starts_static"])
    chunk.health = number("health", entry["health"])
    x, y, width, height = (number("texture_rect", value, 0, 1) for value in entry["texture_rect"])
    if min(width, height) < 2**-53 or max(x + width, y + height) > 1:
        raise WindthrowError(f"chunk {chunk.id} is not a part of its picture")
    chunk.texture_rect = x, y, width, height
    return chunk


def _hit(entry: dict[str, Any]) -> Hit:
    hit = checks.hit(entry["chunk"], entry["at"], entry["damage"], None)
    if entry["direction"] is None:
        return hit
    x, y = (number("direction", value, -1, 1) for value in entry["direction"])
    return hit._replace(direction=(x, y))  # as it is: scaling it again could change its last bit
