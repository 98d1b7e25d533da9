"""Blows. Each gives every bond a severity from 0 to 1, and takes `damage` times that from it."""

from dataclasses import dataclass

from windthrow.core.arrays import Vec3
from windthrow.core.checks import direction3, number, vector3
from windthrow.core.errors import WindthrowError

_LARGEST = 1e30  # so that no product of a few overflows


@dataclass(frozen=True, kw_only=True)
class Blow:
    """The base of all blows. Severity is 1 up to `inner_radius` and falls evenly to `radius`."""

    radius: float  # m, at least 0
    damage: float  # at least 0, in the units of `Substance.toughness`: 1 just breaks stone
    inner_radius: float = 0.0  # m, from 0 to `radius`

    def __post_init__(self) -> None:
        checked = vars(self)
        checked["radius"] = number("radius", self.radius, 0)
        checked["damage"] = number("damage", self.damage, 0)
        checked["inner_radius"] = number("inner_radius", self.inner_radius, 0, self.radius)
        for name in POINT_FIELDS:
            if name in checked:
                checked[name] = bounded(name, checked[name])
        if isinstance(self, Pull) or checked.get("direction") is not None:
            checked["direction"] = direction3("direction", checked["direction"])


@dataclass(frozen=True, kw_only=True)
class Blast(Blow):
    """Spreads from a point, through air and matter alike."""

    at: Vec3


@dataclass(frozen=True, kw_only=True)
class Projectile(Blow):
    """Spreads from the struck piece along unbroken bonds, so its radii are lengths of path."""

    at: Vec3
    direction: Vec3 | None = None  # of its flight, which is where physics sends the debris


@dataclass(frozen=True, kw_only=True)
class Pull(Blow):
    """Spreads from a point, weighted by how squarely each bond faces `direction`."""

    at: Vec3
    direction: Vec3


@dataclass(frozen=True, kw_only=True)
class Slash(Blow):
    """Spreads from the segment between `a` and `b`."""

    a: Vec3
    b: Vec3


@dataclass(frozen=True, kw_only=True)
class Blade(Blow):
    """Strikes in full each bond that the triangle passes through, and spreads from the triangle.

    A bond runs from one leaf's centre to the other's, so a wide enough blade cuts clean through.
    """

    a: Vec3
    b: Vec3
    c: Vec3
    radius: float = 0.0


POINT_FIELDS = ("at", "a", "b", "c")


def bounded(name: str, value: object, largest: float = _LARGEST) -> Vec3:
    """`value` as three numbers, none of them vast."""
    vector = vector3(name, value)
    if max(map(abs, vector)) > largest:
        raise WindthrowError(f"{name} must have components of at most {largest:g}, not {vector}")
    return vector


def as_blow(blow: object) -> Blow:
    if not isinstance(blow, Blast | Projectile | Pull | Slash | Blade):
        raise WindthrowError(f"expected a blow such as a Blast, not {type(blow).__name__}")
    return blow


def corners(blow: Blow) -> tuple[Vec3, Vec3, Vec3]:
    """What the blow spreads from, as a triangle that may have collapsed to a segment or point."""
    points = [point for name, point in vars(blow).items() if name in POINT_FIELDS]
    return points[0], points[len(points) // 2], points[-1]
