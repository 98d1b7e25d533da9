"""Grow trees, and fell them. One skeleton gives a tree's meshes, its shape and its mass."""

from windthrow.geometry.box import Box
from windthrow.geometry.capsule import Capsule
from windthrow.trees.meshing import Meshes
from windthrow.trees.pool import Pool
from windthrow.trees.scatter import Scatter, Stand
from windthrow.trees.shape import Shape
from windthrow.trees.species import (
    SPECIES,
    Bark,
    Branching,
    Foliage,
    Growth,
    Level,
    Species,
    Trunk,
    WindResponse,
)
from windthrow.trees.timber import Strike
from windthrow.trees.timeline import GrowthMesh, Timeline
from windthrow.trees.tree import Branch, Felled, GrownTree, Tree

__all__ = [
    "SPECIES",
    "Bark",
    "Box",
    "Branch",
    "Branching",
    "Capsule",
    "Felled",
    "Foliage",
    "GrownTree",
    "Growth",
    "GrowthMesh",
    "Level",
    "Meshes",
    "Pool",
    "Scatter",
    "Shape",
    "Species",
    "Stand",
    "Strike",
    "Timeline",
    "Tree",
    "Trunk",
    "WindResponse",
]
