"""Bake a model into pieces, and break it."""

from windthrow.fracture.baked import Bake, Bonds
from windthrow.fracture.baking.pipeline import bake
from windthrow.fracture.baking.solid import Repairs
from windthrow.fracture.damage.blows import Blade, Blast, Blow, Projectile, Pull, Slash
from windthrow.fracture.damage.breakable import Breakable, Breakage
from windthrow.fracture.damage.islands import Island, Split
from windthrow.fracture.damage.stress import Loads
from windthrow.fracture.damage.substance import (
    BRICK,
    CONCRETE,
    GLASS,
    ICE,
    METAL,
    STONE,
    SUBSTANCES,
    WOOD,
    Substance,
)
from windthrow.fracture.fragment import Fragment
from windthrow.fracture.hierarchy import Hierarchy, Node
from windthrow.fracture.patterns import PATTERNS, Glass, Planes, Slabs, Splinters, Voronoi

__all__ = [
    "BRICK",
    "CONCRETE",
    "GLASS",
    "ICE",
    "METAL",
    "PATTERNS",
    "STONE",
    "SUBSTANCES",
    "WOOD",
    "Bake",
    "Blade",
    "Blast",
    "Blow",
    "Bonds",
    "Breakable",
    "Breakage",
    "Fragment",
    "Glass",
    "Hierarchy",
    "Island",
    "Loads",
    "Node",
    "Planes",
    "Projectile",
    "Pull",
    "Repairs",
    "Slabs",
    "Slash",
    "Splinters",
    "Split",
    "Substance",
    "Voronoi",
    "bake",
]
