import math
import wave

import numpy as np
import pygame
import pytest
from PIL import Image

from tests.boxes.support import FRAME, one_box, settle, strike
from windthrow import WindthrowWarning
from windthrow.adapters.pygame import SOUNDS, Painter, Sounds
from windthrow.boxes import MATERIALS, Material, Particles

ROWS, COLUMNS = np.mgrid[:64, :128]
SILENT = Material()


def gradient(alpha=255):
    channels = [COLUMNS * 2, ROWS * 4, ROWS * 0 + 200, ROWS * 0 + alpha]
    return {"": Image.fromarray(np.dstack(channels).astype(np.uint8))}


def drawn(painter, camera=(100, -20)):
    surface = pygame.Surface((200, 200))
    painter.draw(surface, camera)
    return pygame.surfarray.array3d(surface).astype(int)


@pytest.mark.parametrize("angle", [0, 0.3, math.pi / 2, math.pi / 4, -2.5])
@pytest.mark.parametrize("size", [(128, 64), (101.3, 77.5), (95, 63)])
@pytest.mark.parametrize("flips", [{}, {"flip_x": True, "flip_y": True}])
def test_the_pieces_draw_as_the_whole_with_no_gap_and_no_overlap(angle, size, flips):
    field, box = one_box(size, center=(200, 80.5), placing={"angle": angle} | flips)
    painter = Painter(field, gradient(alpha=128))  # an overlap would show as a brighter pixel
    whole = drawn(painter)
    strike(field, box, (190, 90), 3000)
    settle(field)
    assert len(field.chunks) > 12
    assert np.abs(drawn(painter) - whole).max() <= 4
    assert (whole[..., 2] > 0).sum() == pytest.approx(size[0] * size[1], rel=0.03)


def test_the_picture_is_flipped_then_turned_clockwise_and_follows_the_chunk():
    field, box = one_box(placing={"angle": math.pi / 2, "flip_x": True})
    image = gradient()[""]
    painter = Painter(field, {"": pygame.image.frombytes(image.tobytes(), image.size, "RGBA")})
    assert drawn(painter)[131, 163] == pytest.approx((0, 0, 200), abs=1)  # its top left pixel
    field.move(box, (210, 90), 0)
    assert drawn(painter)[173, 78].tolist() == [0, 0, 200]


def test_a_highlight_is_as_white_as_the_event_says_and_fades():
    field, box = one_box(material=SILENT)
    painter = Painter(field, gradient())
    painter.update(strike(field, box, (200, 80), 25), FRAME)
    assert drawn(painter)[36, 68] == pytest.approx((140, 140, 230), abs=1)  # 55% of the way
    painter.update([], 0.2)
    assert drawn(painter)[36, 68].tolist() == [0, 0, 200]


def test_particles_fly_from_a_break_and_die():
    green = Particles(color=(0, 255, 0), count=60, speed=400)
    field, box = one_box((20, 20), material=Material(destruction_particles=green))
    painter = Painter(field)
    painter.update(strike(field, box, (200, 80)), FRAME)
    painter.update([], 0.1)
    assert drawn(painter)[:85, :, 1].any()
    painter.update([], 0.5)
    assert not drawn(painter)[:85].any()


@pytest.mark.usefixtures("no_devices")
def test_every_built_in_sound_is_audible_and_differs():
    sounds = Sounds()
    waves = [pygame.sndarray.array(sounds.play(name)) for name in SOUNDS]
    assert all(5000 < np.abs(samples).max() < 32000 for samples in waves)
    assert len({samples.tobytes() for samples in waves}) == len(SOUNDS)
    assert {material.lesser_sound for material in MATERIALS.values()} < set(SOUNDS)


@pytest.mark.usefixtures("no_devices")
def test_a_later_split_plays_a_file_at_its_pitch(tmp_path):
    with wave.open(str(tmp_path / "tone.wav"), "wb") as file:
        file.setparams((1, 2, 22050, 0, "NONE", ""))
        file.writeframes((np.sin(np.arange(110250) * math.tau * 500 / 22050) * 9000).astype("<i2"))
    sounds = Sounds(tmp_path)
    field, box = one_box(material=Material(lesser_sound="tone.wav"))
    for _ in range(2):
        sounds.update(strike(field, box, (200, 80)))
    heard = pygame.mixer.Channel(0).get_sound()
    cycles = np.abs(np.fft.rfft(pygame.sndarray.array(heard)[:, 0])).argmax()
    assert cycles / heard.get_length() == pytest.approx(500 * 1.2, rel=0.01)
    with pytest.warns(WindthrowWarning, match="gone.ogg"):
        assert sounds.play("gone.ogg") is None


@pytest.mark.usefixtures("no_devices")
def test_with_no_audio_device_all_is_silent(monkeypatch):
    monkeypatch.setenv("SDL_AUDIODRIVER", "none")
    assert Sounds().play("wood_break") is None
