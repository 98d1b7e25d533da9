"""Materials, light and shadows, judged by the pixels that come out."""

import math
from dataclasses import replace

import numpy as np
import pytest
from panda3d.core import CardMaker, Filename, NodePath

import windthrow as wt
from tests.drawing.rig import FLAT, QUARTERS, block, card, covered, png, quarters, shot, strongest
from windthrow.adapters import panda3d as draw

UPRIGHT = ["r", "g", "b", "grey"]


@pytest.mark.parametrize(
    ("placement", "expected"),
    [
        ({}, UPRIGHT),
        ({"offset": (0.5, 0)}, ["g", "r", "grey", "b"]),
        ({"offset": (0.5, 0), "wrap": "clamp"}, ["g", "g", "grey", "grey"]),
        ({"scale": (0.4, 0.4)}, ["r"] * 4),
        ({"rotation": math.pi / 2}, ["b", "r", "grey", "g"]),
        ({"uv_set": 1}, ["b"] * 4),
    ],
)
def test_a_texture_lies_as_gltf_says(base, scene, placement, expected):
    uvs = [card().uvs[0], np.tile((0.25, 0.75), (4, 1))]
    scene.add(card(wt.Material(texture=wt.Texture(QUARTERS, **placement)), uvs=uvs))
    assert quarters(shot(base, scene)) == expected


def test_vertex_colours_multiply_the_material(base, scene):
    scene.add(card(wt.Material(color=(1, 1, 0)), colors=[(0, 1, 1)] * 4))
    assert quarters(shot(base, scene)) == ["g"] * 4


def test_only_a_double_sided_material_shows_its_back(base, scene):
    scene.look((0, 0, -5), (0, 0, 0))
    scene.add(card(wt.Material()))
    assert not covered(shot(base, scene)).any()
    scene.add(card(wt.Material(double_sided=True)))
    assert covered(shot(base, scene)).any()


def test_a_mask_cuts_holes(base, scene):
    half = png(np.kron([[(255, 255, 255, 0), (255,) * 4]], np.ones((16, 8, 1))))
    scene.add(card(wt.Material(texture=wt.Texture(half), alpha_mode="MASK")))
    seen = covered(shot(base, scene))
    assert not seen[72, 80]
    assert seen[72, 112]


def test_a_normal_map_leans_the_surface_right_and_up(base, scene):
    leaning = wt.Texture(png(np.full((4, 4, 3), (205, 205, 190))))
    scene.add(card(wt.Material(normal_map=leaning)))

    def brightness(sun):
        scene.sky = replace(FLAT, sun=sun, sunlight=(1, 1, 1), skylight=(0, 0, 0), bounce=(0, 0, 0))
        return shot(base, scene)[72, 96].mean()

    assert brightness((1, 0, 1)) > brightness((-1, 0, 1)) + 80
    assert brightness((0, 1, 1)) > brightness((0, -1, 1)) + 80


def test_a_texture_that_cannot_be_decoded_is_a_warning(base, scene):
    with pytest.warns(wt.WindthrowWarning, match="decoded"):
        scene.add(card(wt.Material(color=(0, 0, 1), texture=wt.Texture(b"not an image"))))
    assert quarters(shot(base, scene)) == ["b"] * 4


def test_haze_hides_what_is_past_the_visibility(base, scene):
    scene.add(card(wt.Material(color=(1, 0, 0))))
    scene.sky = replace(FLAT, visibility=4.9, zenith=(0, 0, 0.5), horizon=(0, 0, 0.5))
    assert np.ptp(shot(base, scene), axis=(0, 1)).max() <= 2


def test_hooks_move_and_paint(base, scene):
    move = "void move(inout Vertex v) { v.position.x += 1.0; }"
    paint = "void paint(inout Surface s) { s.albedo = vec3(s.uv.y < 0.5, 0, s.position.y < 0.0); }"
    scene.add(card(), move=move, paint=paint)
    assert quarters(shot(base, scene)) == ["grey", "r", "grey", "b"]


@pytest.mark.parametrize("height", [9, 40], ids=["near map", "far map"])
def test_a_shadow_falls_away_from_the_sun(base, sunny, height):
    size = height / 15
    sunny.look((0, height, 0), (0, 0, 0))
    post = block((-0.5 * size, 0, -0.5 * size), (0.5 * size, 3 * size, 0.5 * size))
    sunny.add(post, casts_shadow=False)
    assert shot(base, sunny)[72, 132].mean() > 130
    sunny.add(post)
    pixels = shot(base, sunny)
    assert pixels[72, 132].mean() < 90
    assert pixels[72, 60].mean() > 130
    assert pixels[30, 132].mean() > 130


def test_a_scene_under_a_moved_parent_looks_the_same(base):
    def picture(parent):
        with draw.Scene(base, parent=parent, auto_update=False) as scene:
            scene.add_ground()
            scene.add(block())
            scene.look((3, 3, 7), (0, 1, 0))
            return shot(base, scene)

    moved = base.render.attach_new_node("moved")
    moved.set_pos_hpr((40, -7, 3), (70, 20, 10))
    assert np.abs(picture(moved) - picture(None)).mean() < 0.5
    moved.remove_node()


def test_rays_go_through_the_screen(scene):
    scene.look((1, 2, 3), (1, 2, -3))
    origin, direction = scene.ray()
    assert origin[:2] == pytest.approx((1, 2), abs=1e-4)
    assert direction == pytest.approx((0, 0, -1), abs=1e-4)
    x, y, _ = scene.ray(1, 1)[1]
    assert x > y > 0


def test_a_scene_runs_by_itself_and_closing_frees_all(base):
    def census():
        tasks = len(base.taskMgr.getAllTasks())
        return base.render.count_num_descendants(), len(base.graphicsEngine.windows), tasks

    before = census()
    with draw.Scene(base) as scene:
        scene.add(block())
        scene.look((0, 1, 6), (0, 1, 0))
        base.taskMgr.step()
        base.taskMgr.step()
        assert scene.time > 0
        assert strongest(np.asarray(draw.screenshot(base))[72, 96]) == "r"
    scene.close()
    assert census() == before


def test_a_loaded_model_reads_back_whole(base, scene):
    model = base.loader.load_model("models/box")  # Panda3D's unit cube, from 0 to 1, with Z up
    holder = NodePath("holder")
    model.reparent_to(holder)
    model.set_pos_hpr_scale((10, 20, 30), (0, 0, 0), (1, 2, 3))
    model.copy_to(holder).hide()
    mesh = draw.mesh_of(holder)
    assert mesh.bounds == pytest.approx(np.array([(10, 30, -22), (11, 33, -20)]))
    assert draw.mesh_of(model, relative_to=model).bounds[1] == pytest.approx((1, 1, 0))
    bake = wt.fracture.bake(mesh, pieces=2)
    assert bake.volumes[0] == pytest.approx(6)
    assert bake.repairs.shells_turned == 0


def test_a_loaded_texture_reads_back_the_right_way_up(base, scene, tmp_path):
    (tmp_path / "quarters.png").write_bytes(QUARTERS)
    maker = CardMaker("card")
    maker.set_frame(-1, 1, -1, 1)
    model = NodePath(maker.generate())
    model.set_texture(
        base.loader.load_texture(Filename.from_os_specific(str(tmp_path / "quarters.png")))
    )
    scene.add(draw.mesh_of(model))
    assert quarters(shot(base, scene)) == UPRIGHT
    model.set_color_scale(0.5, 1, 1, 1)
    assert draw.mesh_of(model).materials[0].color == pytest.approx((0.214, 1, 1, 1), abs=1e-3)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda scene: draw.Sky(sun=(0, 0, 0)), "sun"),
        (lambda scene: draw.Sky(visibility=0), "visibility"),
        (lambda scene: draw.Wind(speed=math.nan), "speed"),
        (lambda scene: draw.Shadows(reach=(50, 10)), "rise"),
        (lambda scene: draw.Shadows(resolution=1000), "power of two"),
        (lambda scene: draw.Scene("window"), "ShowBase"),
        (lambda scene: draw.mesh_of(NodePath("empty")), "no visible triangles"),
        (lambda scene: draw.open_window(offscreen=True), "already open"),
        (lambda scene: scene.add("model.glb"), "Mesh"),
        (lambda scene: scene.look((1, 1, 1), (1, 1, 1)), "direction"),
        (lambda scene: setattr(scene, "season", "autumn"), "season"),
    ],
)
def test_mistakes_are_named(scene, mistake, message):
    with pytest.raises(wt.WindthrowError, match=message):
        mistake(scene)
