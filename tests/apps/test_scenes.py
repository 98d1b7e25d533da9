import io

import numpy as np
import pytest
from PIL import Image

from windthrow.apps import scenes

MODELS = [scenes.tower, scenes.wall, scenes.arch, scenes.bridge, scenes.chapel, scenes.vase]
each_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: model.__name__)


@each_model
def test_every_edge_joins_exactly_two_faces(model):
    mesh = model()
    _, welded = np.unique(mesh.positions + 0.0, axis=0, return_inverse=True)
    edges = welded[mesh.triangles][:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2).tolist()
    forward = {(a, b) for a, b in edges}
    assert len(forward) == len(edges)
    assert forward == {(b, a) for a, b in edges}


@each_model
def test_faces_wind_outward_and_agree_with_their_normals(model):
    mesh = model()
    a, b, c = mesh.positions[mesh.triangles.T]
    areas = np.cross(b - a, c - a)
    assert (a * areas).sum() > 0
    assert ((areas * mesh.normals[mesh.triangles].sum(axis=1)).sum(axis=1) > 0).all()
    assert np.allclose(np.linalg.norm(mesh.normals, axis=1), 1)


@each_model
def test_a_model_stands_on_the_ground_in_textured_materials(model):
    mesh = model()
    assert mesh.bounds[0, 1] == 0
    for material in mesh.materials:
        assert np.asarray(Image.open(io.BytesIO(material.texture.data))).std() > 10
