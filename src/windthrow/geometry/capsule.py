"""A capsule, and the terms in which physics engines take one."""

import math
from dataclasses import dataclass

from windthrow.core.arrays import Vec3


@dataclass(frozen=True, slots=True)
class Capsule:
    """Every point within `radius` of the segment from `a` to `b`."""

    a: Vec3  # m
    b: Vec3  # m
    radius: float  # m

    @property
    def center(self) -> Vec3:
        (ax, ay, az), (bx, by, bz) = self.a, self.b
        return (ax + bx) / 2, (ay + by) / 2, (az + bz) / 2

    @property
    def half_length(self) -> float:
        """Half the distance from `a` to `b`; the round ends come on top of it."""
        return math.dist(self.a, self.b) / 2

    @property
    def rotation(self) -> tuple[float, float, float, float]:
        """The shortest turn (xyzw) that carries +Y onto `b - a`; none where they coincide."""
        x, y, z = (end - start for start, end in zip(self.a, self.b, strict=True))
        level = math.hypot(x, z)
        if level == 0.0:
            return (1.0, 0.0, 0.0, 0.0) if y < 0.0 else (0.0, 0.0, 0.0, 1.0)
        half = math.atan2(level, y) / 2
        return z / level * math.sin(half), 0.0, -x / level * math.sin(half), math.cos(half)
