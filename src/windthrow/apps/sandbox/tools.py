"""What the player's tools do, and the dust and noise that mark whatever breaks."""

import itertools
import math

import numpy as np

from windthrow.adapters.rapier import Broke, Impact, Pick, Structure, TreeBody
from windthrow.apps.sandbox import dust
from windthrow.apps.sandbox.sounds import Sounds
from windthrow.apps.sandbox.stock import SAPLINGS
from windthrow.apps.sandbox.world import World
from windthrow.core.arrays import Floats, Vec3
from windthrow.fracture import Blast, Projectile

REACH = {"shoot": 200.0, "blast": 80.0, "chop": 3.5, "plant": 20.0}  # metres
TOOLS = tuple(REACH)

_CLOUDS = 5  # the most that one break raises
_HEAVY = 1500.0  # kg m/s; a lesser impact raises no dust
_SOUND_GAP = 0.3  # seconds from one crumble to the next


class Tools:
    def __init__(self, world: World, sounds: Sounds) -> None:
        self._world, self._sounds = world, sounds
        self._saplings = itertools.cycle(SAPLINGS)
        self._last_crumble = -math.inf

    def use(self, tool: str) -> str:
        """Use `tool` on what the player looks at. Returns a notice for the screen, or ""."""
        world = self._world
        eye, gaze = world.player.eye, world.player.gaze
        world.hands.stroke()
        self._sounds.play("shot" if tool == "shoot" else "swing")
        pick = world.physics.pick(eye, gaze, max_distance=REACH[tool])
        if pick is None:
            return "" if tool == "shoot" else "Out of reach"
        actions = {"shoot": self._shoot, "blast": self._blast, "chop": self._chop}
        return actions[tool](pick, gaze) if tool in actions else self._plant(pick)

    def mark(self, event: object) -> None:
        """Raise dust and make a noise for an event of the physics."""
        if isinstance(event, Broke):
            places = event.centers[:: math.ceil(len(event.centers) / _CLOUDS)]
            area = float(event.areas.sum())
            self._world.dust.emit(dust.STONE_DUST if area > 2 else dust.PUFF, places)
            self._world.dust.emit(dust.GRIT, places[0])
            self._crumble(places[0], 0.3 + area / 4)
        elif isinstance(event, Impact) and event.mass * event.speed > _HEAVY:
            self._world.dust.emit(dust.STONE_DUST, event.point)
            self._crumble(event.point, event.mass * event.speed / (10 * _HEAVY))

    def _shoot(self, pick: Pick, gaze: Floats) -> str:
        self._world.dust.emit(dust.PUFF, pick.point)
        if isinstance(pick.target, TreeBody):
            return self._hack(pick, gaze, strokes=0.5)
        shot = Projectile(
            at=pick.point, direction=tuple(gaze), radius=1.7, inner_radius=0.9, damage=0.3
        )
        self._world.physics.hit(shot, push=7.0)
        return ""

    def _blast(self, pick: Pick, gaze: Floats) -> str:
        self._world.dust.emit(dust.FIRE, pick.point)
        self._sounds.play("blast", pick.distance)
        blast = Blast(at=pick.point, radius=4.0, inner_radius=2.0, damage=1.0)
        self._world.physics.hit(blast, push=9.0)
        return self._hack(pick, gaze, strokes=3) if isinstance(pick.target, TreeBody) else ""

    def _chop(self, pick: Pick, gaze: Floats) -> str:
        self._sounds.play("chop")
        if isinstance(pick.target, TreeBody):
            return self._hack(pick, gaze, strokes=1)
        self._world.dust.emit(dust.PUFF, pick.point)
        if isinstance(pick.target, Structure):
            self._world.physics.hit(Blast(at=pick.point, radius=1.2, damage=0.2), push=2.0)
        return ""

    def _plant(self, pick: Pick) -> str:
        if pick.target is not None or pick.point[1] < 0:
            return "A sapling needs dry ground"
        species = next(self._saplings)
        self._world.woods.plant(species, np.array(pick.point))
        self._world.dust.emit(dust.LEAVES, pick.point)
        self._sounds.play("plant", pick.distance)
        return f"You plant a {species}"

    def _hack(self, pick: Pick, gaze: Floats, strokes: float) -> str:
        self._world.dust.emit(dust.WOOD_CHIPS, pick.point)
        if not self._world.woods.hack(pick, gaze * (1, 0, 1), strokes):
            return ""
        self._sounds.play("creak", pick.distance)
        return "Timber!"

    def _crumble(self, point: Floats | Vec3, loudness: float) -> None:
        if self._world.scene.time - self._last_crumble >= _SOUND_GAP:
            self._last_crumble = self._world.scene.time
            self._sounds.play("crumble", math.dist(point, self._world.player.eye), loudness)
