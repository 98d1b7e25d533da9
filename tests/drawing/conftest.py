import pytest

from tests.drawing.rig import FLAT, SIZE, require_driver
from windthrow.adapters import panda3d as draw


@pytest.fixture(scope="module")
def base():
    require_driver()
    base = draw.open_window(size=SIZE, offscreen=True, samples=0)
    yield base
    base.destroy()


@pytest.fixture
def scene(base):
    """Evenly lit and still, against black, seen from +Z."""
    with draw.Scene(base, sky=FLAT, shadows=None, auto_update=False) as scene:
        scene.wind = draw.Wind(speed=0)
        scene.look((0, 0, 5), (0, 0, 0))
        yield scene


@pytest.fixture
def sunny(base):
    """A white ground under a high sun, seen from straight above, with -Z at the top."""
    sky = draw.Sky(sun=(-1, 1, 0), sunlight=(1, 1, 1), skylight=(0.1,) * 3, visibility=2000)
    shadows = draw.Shadows(reach=(12, 90), resolution=512)
    with draw.Scene(base, sky=sky, shadows=shadows, auto_update=False) as scene:
        scene.wind = draw.Wind(speed=0)
        scene.add_ground((0.8, 0.8, 0.8))
        yield scene
