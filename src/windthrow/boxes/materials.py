"""How a box sounds and what it throws off. These are descriptions; an adapter plays them."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType

from windthrow.core.checks import number, positive, whole_number
from windthrow.core.errors import WindthrowError


@dataclass(frozen=True, kw_only=True)
class Particles:
    """One burst."""

    color: tuple[int, int, int] = (200, 200, 200)  # red, green and blue, 0 to 255
    count: int = 12  # 0 to 1,000
    speed: float = 160.0  # px/s of the fastest, 0 to 10,000
    size: float = 4.0  # px of the largest, above 0 and up to 100
    lifetime: float = 0.5  # s of the longest lived, above 0 and up to 60

    def __post_init__(self) -> None:
        if not isinstance(self.color, (tuple, list)) or len(self.color) != 3:
            raise WindthrowError(f"color must be (red, green, blue), not {self.color!r}")
        vars(self).update(
            color=tuple(whole_number("color", channel, 0, 255) for channel in self.color),
            count=whole_number("count", self.count, 0, 1000),
            speed=number("speed", self.speed, 0, 10_000),
            size=positive("size", self.size, 100),
            lifetime=positive("lifetime", self.lifetime, 60),
        )


@dataclass(frozen=True, kw_only=True)
class Material:
    """A sound is a file or one of the pygame adapter's own. Unset effects fall back to damage's."""

    name: str = "custom"
    damage_sound: str | None = None
    damage_particles: Particles | None = None
    destruction_sound: str | None = None  # when the whole box first breaks
    destruction_particles: Particles | None = None  # likewise
    lesser_sound: str | None = None  # when a part of it breaks again

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            expected = Particles if name.endswith("particles") else str
            if not isinstance(value, expected) and (value is not None or name == "name"):
                raise WindthrowError(f"{name} must be a {expected.__name__}, not {value!r}")


def breaking_effects(material: Material, *, first: bool) -> tuple[str | None, Particles | None]:
    """The sound and the particles of a box's first break, or of a later one."""
    sound = material.destruction_sound if first else material.lesser_sound
    particles = material.destruction_particles if first else None
    return sound or material.damage_sound, particles or material.damage_particles


def _built_in(name: str, color: tuple[int, int, int], speed: float, size: float) -> Material:
    return Material(
        name=name,
        damage_sound=f"{name}_hit",
        damage_particles=Particles(color=color, count=6, speed=speed, size=size - 1, lifetime=0.35),
        destruction_sound=f"{name}_break",
        destruction_particles=Particles(
            color=color, count=28, speed=1.5 * speed, size=size, lifetime=0.7
        ),
        lesser_sound=f"{name}_crack",
    )


MATERIALS: Mapping[str, Material] = MappingProxyType(
    {
        "wood": _built_in("wood", (214, 164, 96), 180, 5),
        "stone": _built_in("stone", (176, 172, 168), 150, 5),
        "metal": _built_in("metal", (255, 214, 120), 300, 3),
        "glass": _built_in("glass", (190, 236, 255), 240, 4),
    }
)
