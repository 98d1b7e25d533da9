"""Bake a model into pieces, and break it."""

from windthrow.fracture.baked import Bake, Bonds
from windthrow.fracture.baking.pipeline import bake
from windthrow.fracture.baking.solid import Repairs
from windthrow.fracture.fragment import Fragment
from windthrow.fracture.hierarchy import Hierarchy, Node
from windthrow.fracture.patterns import PATTERNS, Glass, Planes, Slabs, Splinters, Voronoi

__all__ = [
    "PATTERNS",
    "Bake",
    "Bonds",
    "Fragment",
    "Glass",
    "Hierarchy",
    "Node",
    "Planes",
    "Repairs",
    "Slabs",
    "Splinters",
    "Voronoi",
    "bake",
]
