"""What a step reports: every `Damaged` first, then the breaks, then the debris that was cleared."""

from dataclasses import dataclass

from windthrow.boxes.cuts import Vec2
from windthrow.boxes.materials import Particles


@dataclass(frozen=True, slots=True, kw_only=True)
class Damaged:
    """A hit landed. The chunk may break later in the same step."""

    chunk: int
    at: Vec2
    direction: Vec2 | None  # of unit length
    damage: float
    highlight: float  # how white to flash, 0.1 to 1
    impulse: Vec2  # the blow's own push, on the chunk as it was before any split
    cascade: bool  # excess from an earlier blow, which has had its push already
    sound: str | None
    particles: Particles | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Split:
    """A chunk became two."""

    kept: int  # the bigger part, which has the id of the chunk that broke
    spawned: int
    first: bool  # whether the box was whole
    crack: tuple[Vec2, Vec2]  # the ends of the cut
    impulse: Vec2  # on the spawned part; the kept part gets its opposite
    sound: str | None
    particles: Particles | None
    pitch: float
    particle_scale: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Removed:
    """A chunk has gone. Only one that was destroyed has effects."""

    chunk: int
    at: Vec2  # its centre
    reason: str  # "destroyed", "expired", "over_cap" or "asked"
    sound: str | None = None
    particles: Particles | None = None
    pitch: float = 1.0
    particle_scale: float = 1.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Drop:
    """A box's first split let out money."""

    chunk: int
    at: Vec2  # the centre of the box
    amount: int
    coins: tuple[int, ...]  # their values, largest first, which add up to the amount


Event = Damaged | Split | Removed | Drop
