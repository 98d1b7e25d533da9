"""Pictures drawn without a window."""

import sys

import numpy as np
import pytest
from panda3d.core import ClockObject
from PIL import Image

import windthrow as wt
from tests.drawing.rig import baked, block, differing, greens, require_driver, shot
from tests.support import run_python
from windthrow.adapters import panda3d as draw

SIZE = (96, 72)


@pytest.fixture(autouse=True)
def _driver():
    require_driver()


def reds(image):
    pixels = np.asarray(image, int)
    return pixels[..., 0] > pixels[..., 1:].max(axis=2) + 40


def moved(mesh, scale, offset):
    return wt.Mesh(mesh.positions * scale + offset, mesh.triangles, materials=mesh.materials)


def test_a_picture_frames_a_model_of_any_size_or_place():
    plain = draw.picture(block(), size=SIZE)
    rows = np.flatnonzero(reds(plain).any(axis=1))
    assert plain.size == SIZE
    assert 0 < rows[0] < 8
    assert 63 < rows[-1] < 71
    for scale, offset in ((1e-3, 0), (1e4, 0), (1, 1e7)):
        assert differing(plain, draw.picture(moved(block(), scale, offset), size=SIZE)) < 0.005


def test_an_exploded_view_shows_the_cut_faces():
    bake = baked(moved(block(), 1e-3, 500.0))
    whole = draw.exploded_picture(bake, spread=0, size=SIZE)
    apart = draw.exploded_picture(bake, spread=2, size=SIZE)
    assert reds(whole).mean() > 0.25
    assert greens(whole) < 0.003
    assert greens(apart) > 0.02


def test_recorded_motion_becomes_a_gif(tmp_path):
    bake = baked(block())
    leaves = np.array(bake.hierarchy.leaves)
    rest = np.hstack([bake.centers, np.tile((0, 0, 0, 1), (len(bake.centers), 1))])
    heap = rest[leaves] * (1.6, 0.2, 1.6, 1, 1, 1, 1)
    motion = [([0], rest[:1]), (leaves, rest[leaves]), (leaves, heap)]
    whole, cracked, fallen = draw.motion_pictures(bake, motion, size=SIZE)
    assert differing(whole, cracked) < 0.01
    assert np.nonzero(reds(fallen))[0].mean() > np.nonzero(reds(whole))[0].mean() + 8
    draw.save_gif([whole, fallen], tmp_path / "fall.gif", rate=20)
    with Image.open(tmp_path / "fall.gif") as gif:
        assert (gif.n_frames, gif.info["duration"]) == (2, 50)
        gif.seek(1)
        assert differing(gif.convert("RGB"), fallen) < 0.01


def test_a_gifs_tolerance_drops_flutter_but_not_a_change_in_a_clear_sky(tmp_path):
    random = np.random.default_rng(0)
    frames = random.integers(60, 200, (64, 64, 1)) + random.integers(-10, 10, (6, 64, 64, 3))
    frames[:, :16] = np.arange(100, 190, 15)[:, None, None, None]
    images = [Image.fromarray(frame.astype(np.uint8)) for frame in frames]
    exact, small = tmp_path / "exact.gif", tmp_path / "small.gif"
    draw.save_gif(images, exact)
    draw.save_gif(images, small, tolerance=30)
    assert small.stat().st_size < 0.5 * exact.stat().st_size
    with Image.open(small) as gif:
        for index, frame in enumerate(frames):
            gif.seek(index)
            assert np.abs(np.asarray(gif.convert("RGB")) - frame)[:8].max() < 10


def test_a_picture_is_saved_as_its_name_says(tmp_path):
    image = Image.new("RGB", (4, 4), "red")
    draw.save_picture(image, tmp_path / "new" / "RED.JPG")
    with Image.open(tmp_path / "new" / "RED.JPG") as saved:
        assert saved.format == "JPEG"
    with pytest.raises(wt.WindthrowError, match=r"ends in \.png"):
        draw.save_picture(image, tmp_path / "red.glb")


def test_a_picture_leaves_an_open_showbase_alone(base, scene):
    scene.add(block(color=(0, 0, 1)))
    before, clock = shot(base, scene), ClockObject.get_global_clock()
    timing = clock.frame_time, clock.dt, clock.mode
    assert reds(draw.picture(block(), size=SIZE)).any()
    assert (clock.frame_time, clock.dt, clock.mode) == timing
    assert len(base.graphicsEngine.windows) == 1
    assert (shot(base, scene) == before).all()


NO_DRIVER = """
import os
import windthrow as wt
from windthrow.adapters import panda3d as draw

os.dup2(1, 2)
mesh = wt.Mesh([(0, 0, 0), (1, 0, 0), (0, 1, 0)], [(0, 1, 2)])
attempts = lambda: draw.picture(mesh), lambda: draw.open_window(offscreen=True), draw.open_window
for attempt in attempts:
    try:
        attempt()
    except wt.WindthrowError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="hides the driver as only Linux can")
def test_with_no_driver_there_is_one_clear_error_and_no_noise(tmp_path):
    hidden = {"__EGL_VENDOR_LIBRARY_FILENAMES": str(tmp_path / "none.json"), "DISPLAY": ""}
    printed = run_python(NO_DRIVER, **hidden)
    assert printed.count("\n") == 2, printed
    picture, offscreen, window = printed.splitlines()
    assert "apt install libegl1" in picture
    assert offscreen == picture
    assert "no display" in window
