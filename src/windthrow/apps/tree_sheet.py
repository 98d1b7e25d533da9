"""Pictures of trees: one alone, or a sheet of species against ages."""

import copy
import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from windthrow import Mesh
from windthrow.adapters.panda3d import Sky, picture
from windthrow.trees import GrownTree, Meshes, Species, Tree

MATURITIES = (0.06, 0.18, 0.42, 1.0)  # shares of the mature age
_SKY = Sky(clouds=0.0, sun=(-0.6, 0.62, 0.55), zenith=(0.3, 0.5, 0.9), horizon=(0.8, 0.88, 0.97))
_MEADOW = (0.33, 0.37, 0.2)
_INK = (28, 40, 52)
_COLUMNS, _WIDTH, _HEIGHT = 4, 520, 330  # panels to a row, and pixels of each


def portrait(meshes: Meshes, size: tuple[int, int] = (1100, 1100)) -> Image.Image:
    return _photograph([meshes], size)


def sheet(species: Sequence[Species], *, seed: int = 0, age: float | None = None) -> Image.Image:
    """A panel for each species, which shows it at four ages on one scale, or at `age` alone."""
    columns = min(len(species), _COLUMNS)
    size = (
        (_WIDTH if age is None else _HEIGHT + 60) * _COLUMNS // columns,
        _HEIGHT * _COLUMNS // columns,
    )
    page = Image.new(
        "RGB", (columns * size[0], math.ceil(len(species) / columns) * size[1]), "white"
    )
    for index, kind in enumerate(species):
        tree = Tree(kind, seed)
        ages = [share * tree.mature_age for share in MATURITIES] if age is None else [age]
        row, column = divmod(index, columns)
        page.paste(
            _panel([tree.at(years) for years in ages], size), (column * size[0], row * size[1])
        )
    return page


def _panel(stages: list[GrownTree], size: tuple[int, int]) -> Image.Image:
    gap, edge, lined_up = 0.03 * stages[-1].shape().height, 0.0, []
    for stage in stages:
        meshes = stage.meshes()
        across = np.concatenate([meshes.wood.positions[:, 0], meshes.leaves.positions[:, 0]])
        shift = edge - across.min()
        lined_up.append(Meshes(_moved(meshes.wood, shift), _moved(meshes.leaves, shift)))
        edge = shift + across.max() + gap
    panel, tree = _photograph(lined_up, size), stages[0].tree
    years = ", ".join(f"{min(stage.age, tree.mature_age):.3g}" for stage in stages)
    pen, em = ImageDraw.Draw(panel), size[1] // 20
    pen.text((em // 2, em // 2), tree.species.name, _INK, ImageFont.load_default(em))
    caption = f"{years} years\n{stages[-1].shape().height:.1f} m"
    pen.text((em // 2, 1.8 * em), caption, _INK, ImageFont.load_default(em * 7 // 8))
    pen.rectangle((-1, -1, size[0] - 1, size[1] - 1), outline="white")
    return panel


def _photograph(trees: list[Meshes], size: tuple[int, int]) -> Image.Image:
    is_bare = not any(len(tree.leaves.triangles) for tree in trees)
    finer = 2 if is_bare and max(size) < 1000 else 1  # twigs are thinner than a pixel
    return picture(
        [tree.wood for tree in trees],
        foliage=[tree.leaves for tree in trees],
        size=(finer * size[0], finer * size[1]),
        azimuth=0.0,
        elevation=0.03,
        sky=_SKY,
        ground=_MEADOW,
    ).reduce(finer)


def _moved(mesh: Mesh, right: float) -> Mesh:
    moved = copy.copy(mesh)
    moved.positions = mesh.positions + np.array([right, 0.0, 0.0])
    return moved
