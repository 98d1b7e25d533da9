"""The map being edited, its history and its selection. Every change is one step of undo."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from windthrow.boxes import Destructible, Material, Particles
from windthrow.core.errors import WindthrowError
from windthrow.core.files import read_file
from windthrow.formats.tiled import MapObject, TiledMap

Value = bool | int | float | str | None

_MONEY = "money_spawned_min", "money_spawned_max"


class Workspace:
    def __init__(self, level: TiledMap) -> None:
        self.level = level
        self.selection: tuple[int, ...] = ()  # indices of objects
        self._past: list[tuple[TiledMap, tuple[int, ...]]] = []
        self._future: list[tuple[TiledMap, tuple[int, ...]]] = []
        self._saved = self._on_disk = level.to_bytes()

    @property
    def selected(self) -> list[MapObject]:
        return [self.level.objects[index] for index in self.selection]

    @property
    def boxes(self) -> list[MapObject]:
        """The selected objects that could break."""
        return [item for item in self.selected if not self.level.refusal(item)]

    @property
    def foremost(self) -> MapObject | None:
        """The one that stands for the selection."""
        return next(reversed(self.boxes or self.selected), None)

    @property
    def changed(self) -> bool:
        return self.level.to_bytes() != self._saved

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def undo(self) -> None:
        if self._past:
            self._future.append((self.level, self.selection))
            self.level, self.selection = self._past.pop()

    def redo(self) -> None:
        if self._future:
            self._past.append((self.level, self.selection))
            self.level, self.selection = self._future.pop()

    def save(self) -> None:
        """Refuses, once, to replace what another program has saved in the meantime."""
        path, known = self.level.path, self._on_disk
        self._on_disk = read_file(path) if path.exists() else known
        if self._on_disk != known:
            raise WindthrowError(
                f"{path.name} was changed by another program; save again to replace it"
            )
        self.level.save()
        self._saved = self._on_disk = self.level.to_bytes()

    def mark(self, destructible: bool) -> None:
        """The property is written only where inheriting would give the other answer."""
        items = self.boxes if destructible else self.selected
        level = self.level.with_properties(items, {"destructible": None})
        items = [level.objects[item.index] for item in items]
        contrary = [item for item in items if is_marked(level, item) != destructible]
        self._commit(level.with_properties(contrary, {"destructible": destructible}))

    def set(self, name: str, value: Value, level: TiledMap | None = None) -> None:
        """On every selected box. None goes back to the inherited value or the default."""
        level = (level or self.level).with_properties(self.boxes, {name: value})
        if name in _MONEY and isinstance(value, int):  # one end of the range pushes the other along
            other, sign = (_MONEY[1], 1) if name == _MONEY[0] else (_MONEY[0], -1)
            sound = [item for item in self.boxes if not settings_fault(self.level, item)]
            crossed = [
                item for item in sound if sign * (value - getattr(self.level.kind(item), other)) > 0
            ]
            level = level.with_properties(crossed, {other: value})
        self._commit(level)

    def set_effect(self, material: str, effect: str, value: Value) -> None:
        self._commit(self.level.with_properties(None, {f"material.{material}.{effect}": value}))

    def copy_material(self, source: Material, name: str) -> None:
        """Add a material like `source` to the map, and give it to the selection."""
        if not re.fullmatch(r"[\w -]{1,24}", name := name.strip().lower()):
            raise WindthrowError("a material's name is up to 24 letters, digits, spaces or dashes")
        if name in self.level.materials:
            raise WindthrowError(f"there is a material called {name} already")
        effects = {
            f"material.{name}.{effect}": value for effect, value in effects_of(source).items()
        }
        self.set("material", name, self.level.with_properties(None, effects))

    def _commit(self, level: TiledMap) -> None:
        """Refuse a change that spoils a sound object. A faulty one may be mended in steps."""
        for item in self.selected:
            fault = settings_fault(level, level.objects[item.index])
            if fault and not settings_fault(self.level, item):
                raise WindthrowError(fault)
        if level.to_bytes() != self.level.to_bytes():
            self._past.append((self.level, self.selection))
            self.level, self._future = level, []


def is_marked(level: TiledMap, item: MapObject) -> bool:
    """A value that is neither true nor false counts as marked, so that it can be unticked."""
    with suppress(WindthrowError):
        return level.is_marked(item)
    return True


def settings_fault(level: TiledMap, item: MapObject) -> str | None:
    try:
        level.is_marked(item)
        level.kind(item)
    except WindthrowError as error:
        return str(error).removeprefix(f"{level.path}: ").removeprefix(f"{item}: ")
    return None


def settings_of(level: TiledMap, item: MapObject) -> dict[str, Any]:
    """By property name: as they are understood or, if they are not, as they were typed."""
    typed = {name.strip().lower(): value for name, value in item.properties.items()}
    fault = settings_fault(level, item)
    kind = Destructible() if fault else level.kind(item)
    understood = vars(kind) | {"health": kind.max_health, "material": kind.material.name}
    static = str(typed.get("static")).strip().lower() not in ("false", "no", "off", "0")
    return understood | (typed if fault else {}) | {"static": static}


def effects_of(material: Material) -> Mapping[str, Value]:
    """By the part of a property's name that follows `material.NAME.`."""
    effects: dict[str, Value] = {}
    for name, value in vars(material).items():
        if isinstance(value, Particles):
            dials = asdict(value) | {"color": f"#ff{bytes(value.color).hex()}"}
            effects |= {f"{name}.{dial}": setting for dial, setting in dials.items()}
        elif name.endswith("sound"):
            effects[name] = value or ""
    return effects
