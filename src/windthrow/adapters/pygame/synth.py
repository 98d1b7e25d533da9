"""The sounds of the built-in materials: filtered noise for the crunch, and tones for the ring."""

from typing import NamedTuple

import numpy as np

from windthrow.core.arrays import Floats

RATE = 44_100  # samples a second


class _Voice(NamedTuple):
    band: tuple[float, float]  # Hz of the noise
    tones: tuple[float, ...]  # Hz
    ring: float  # s for the tones to fall to a third
    thud: float  # the weight of the low boom in a break


class _Action(NamedTuple):
    seconds: float
    knocks: int
    loudness: float


_VOICES = {
    "wood": _Voice((400, 3200), (190, 410, 730), 0.03, 1.0),
    "stone": _Voice((200, 5000), (120, 270), 0.015, 2.0),
    "metal": _Voice((1500, 7000), (523, 1370, 2210, 3390), 0.11, 0.8),
    "glass": _Voice((3500, 11_000), (2350, 3720, 5480), 0.07, 0.0),
}
_ACTIONS = {
    "hit": _Action(0.25, 1, 0.35),
    "crack": _Action(0.4, 4, 0.5),
    "break": _Action(0.9, 16, 0.9),
}

SOUNDS = tuple(f"{material}_{action}" for material in _VOICES for action in _ACTIONS)


def synthesise(name: str) -> Floats:
    """One of `SOUNDS`: a knock, and for a break a rattle of fainter ones."""
    material, kind = name.split("_")
    voice, action = _VOICES[material], _ACTIONS[kind]
    random = np.random.default_rng(SOUNDS.index(name))
    time = np.arange(int(action.seconds * RATE)) / RATE
    pitches = np.fft.rfftfreq(len(time), 1 / RATE)
    band = (pitches / (pitches + voice.band[0])) ** 2 / (1 + (pitches / voice.band[1]) ** 4)
    noise = np.fft.irfft(band * np.fft.rfft(random.normal(size=len(time))), len(time))
    noise /= noise.std()
    samples = np.zeros_like(time)
    for knock in range(action.knocks):
        progress = knock / action.knocks
        start = int(len(time) * 0.6 * progress**1.6 * random.uniform(0.8, 1))
        age, detune = time[: len(time) - start], random.uniform(0.8, 1.3) if knock else 1.0
        ring = np.sin(2 * np.pi * detune * np.outer(voice.tones, age)).mean(axis=0)
        sound = noise[start:] * np.exp(-age / 0.018) + 2.5 * ring * np.exp(-age / voice.ring)
        samples[start:] += sound * (1 - progress) ** 2
    if kind == "break":
        samples += (
            2 * voice.thud * np.sin(2 * np.pi * 85 * time * (1 - time / 2)) * np.exp(-time / 0.09)
        )
    samples *= np.minimum(1, (action.seconds - time) / 0.05)  # so that it ends without a click
    return samples * (action.loudness / float(np.abs(samples).max()))
