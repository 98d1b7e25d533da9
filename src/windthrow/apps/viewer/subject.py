"""What the viewer asks of the thing that it shows, and the physics that both kinds share."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from windthrow.apps.viewer.controls import Control

Array = NDArray[np.float64]
_STEP = 1 / 60  # s
_MOST_STEPS = 12  # in one frame; a slower machine sees slow motion


class Subject(Protocol):
    controls: list[Control]
    facts: str  # a line or two for the panel
    ball: tuple[Array, float]  # the centre and radius that the camera takes in

    def update(self, seconds: float) -> None:
        """Follow the controls, and let time pass."""

    def hit(self, origin: Array, direction: Array) -> None:
        """Strike whatever lies along this ray."""

    def mend(self) -> None:
        """Undo all hits."""

    def close(self) -> None: ...


class Simulation:
    """A Rapier world with a floor at y = 0. It is made at the first hit, which alone needs it."""

    def __init__(self) -> None:
        from windthrow.adapters.rapier import Physics, Settings  # first: it names a missing extra

        import rapier3d  # isort: skip

        world = rapier3d.PhysicsWorld(gravity=(0.0, -9.81, 0.0))
        world.integration_parameters.dt = _STEP
        world.add_collider(rapier3d.Collider.halfspace((0.0, 1.0, 0.0)).friction(0.8))
        self.physics = Physics(world, Settings(speck_size=0.0))
        self._owed = 0.0

    def advance(self, seconds: float) -> None:
        steps, self._owed = divmod(self._owed + seconds, _STEP)
        for _ in range(min(int(steps), _MOST_STEPS)):
            self.physics.step()


def turned(rotations: Array, points: Array) -> Array:
    """`points` under xyzw rotations, row by row."""
    axis, w = rotations[..., :3], rotations[..., 3:]
    result: Array = points + 2.0 * np.cross(axis, np.cross(axis, points) + w * points)
    return result


def unturned(rotations: Array, points: Array) -> Array:
    return turned(rotations * (-1.0, -1.0, -1.0, 1.0), points)
