import itertools
import runpy

import numpy as np
import pytest

from tests.support import ROOT


def crate_pixels(pixels):
    red, _, blue = np.asarray(pixels, int).reshape(-1, 3).T
    return (red > blue + 40).sum()


@pytest.mark.usefixtures("no_devices")
def test_pygame(monkeypatch):
    import pygame

    script = {
        2: pygame.Event(pygame.MOUSEBUTTONDOWN, pos=(400, 170), button=1),
        5: pygame.Event(pygame.MOUSEBUTTONDOWN, pos=(400, 400), button=3),
        60: pygame.Event(pygame.QUIT),
    }
    frames, idle = itertools.count(), pygame.Event(pygame.USEREVENT)
    monkeypatch.setattr(
        pygame.display, "flip", lambda: pygame.event.post(script.get(next(frames), idle))
    )
    example = runpy.run_path(ROOT / "examples" / "boxes_pygame.py")
    assert len(example["field"].chunks) > 60
    assert crate_pixels(pygame.surfarray.array3d(example["screen"])[:, :460]) > 20_000


def test_arcade(monkeypatch):
    """arcade pins an older pymunk and Pillow, so .ci/run gives it a folder and a run of its own."""
    monkeypatch.setenv("ARCADE_HEADLESS", "True")
    arcade = pytest.importorskip("arcade")
    window = runpy.run_path(ROOT / "examples" / "boxes_arcade.py")["Crates"]()
    window.on_draw()
    assert crate_pixels(arcade.get_image().convert("RGB")) == pytest.approx(15 * 64 * 64, rel=0.01)
    window.on_mouse_press(400, 100, 1, 0)
    for _ in range(60):
        window.on_update(1 / 60)
    window.on_draw()
    assert len(window.batch) == len(window.field.chunks) > 60
    assert crate_pixels(arcade.get_image().convert("RGB")) > 20_000
    window.close()
