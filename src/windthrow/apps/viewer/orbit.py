"""A camera that circles its subject."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

FIELD_OF_VIEW = 36.0  # degrees across the shorter side of the window


@dataclass
class Orbit:
    azimuth: float = 0.55  # radians round from +Z
    elevation: float = 0.22  # radians above the level
    zoom: float = 1.0  # 1 just takes in the subject
    pan: tuple[float, float] = (0.0, 0.0)  # right and up, in radii of the subject

    def turn(self, right: float, up: float) -> None:
        self.azimuth -= right
        self.elevation = min(max(self.elevation - up, -0.1), 1.5)

    def approach(self, steps: float) -> None:
        self.zoom = min(max(self.zoom * 0.87**steps, 0.05), 6.0)

    def shift(self, right: float, up: float) -> None:
        self.pan = self.pan[0] - self.zoom * right, self.pan[1] - self.zoom * up

    def view(self, center: NDArray[np.float64], radius: float) -> NDArray[np.float64]:
        """The eye, and the point that it looks at, for a subject within this ball."""
        sine, cosine = math.sin(self.azimuth), math.cos(self.azimuth)
        level = math.cos(self.elevation)
        back = np.array([level * sine, math.sin(self.elevation), level * cosine])
        right = np.array([cosine, 0.0, -sine])
        target = center + radius * (self.pan[0] * right + self.pan[1] * np.cross(back, right))
        eye = target + back * self.zoom * radius / math.sin(math.radians(FIELD_OF_VIEW / 2))
        eye[1] = max(eye[1], 0.02 * radius)
        return np.array([eye, target])
