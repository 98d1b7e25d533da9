"""What the adapter reports, all in the world's frame."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import rapier3d

from windthrow.core.arrays import Floats, Vec3
from windthrow.fracture import Island

if TYPE_CHECKING:
    from windthrow.adapters.rapier.structure import Structure
    from windthrow.adapters.rapier.trees import TreeBody


@dataclass(frozen=True, eq=False)
class Broke:
    """Bonds broke, by a blow, a bore, a contact or their load. A row for each."""

    target: "Structure"
    centers: Floats
    normals: Floats
    areas: Floats  # m^2
    detached: tuple[Island, ...]


@dataclass(frozen=True)
class Impact:
    """A hard contact, whether or not it broke anything."""

    point: Vec3
    speed: float  # m/s, at which the two sides met
    mass: float  # kg, that it stopped


@dataclass(frozen=True)
class Vanished:
    """Debris was removed: a speck, one too many, or one that fell out of the world."""

    target: "Structure | TreeBody"
    fragments: tuple[int, ...]  # none for a plug or a tree
    point: Vec3
    mass: float  # kg


Event = Broke | Impact | Vanished


@dataclass(frozen=True)
class Pick:
    """What a ray met first."""

    target: "Structure | TreeBody | None"  # None for a collider of your own
    fragment: int | None  # the leaf that it struck, in a structure
    point: Vec3
    normal: Vec3
    distance: float
    collider: rapier3d.ColliderHandle
