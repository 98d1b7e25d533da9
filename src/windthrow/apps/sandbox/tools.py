"""What the player's tools do, and the dust and noise that mark whatever breaks."""

import itertools
import math

import numpy as np

from windthrow.adapters.rapier import Broke, Event, Impact, Pick, Structure, TreeBody
from windthrow.apps.sandbox import dust
from windthrow.apps.sandbox.sounds import Sounds
from windthrow.apps.sandbox.stock import SAPLINGS
from windthrow.apps.sandbox.world import World
from windthrow.core.arrays import Floats
from windthrow.fracture import Blast, Projectile

REACH = {"shoot": 200.0, "blast": 80.0, "chop": 3.5, "plant": 20.0}  # metres
TOOLS = tuple(REACH)

_AREA_A_CLOUD, _MOST_CLOUDS = 5.0, 8  # square metres of new face, and clouds in one step
_HEAVY = 1500.0  # kg m/s; a lesser impact raises no dust
_CRUMBLE_GAP = 0.3  # seconds from one crumble to the next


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

    def mark(self, events: list[Event]) -> None:
        """Raise dust and make a noise for what broke or landed hard in one step."""
        breaks = [event for event in events if isinstance(event, Broke)]
        thuds = [e.point for e in events if isinstance(e, Impact) and e.mass * e.speed > _HEAVY]
        if not breaks and not thuds:
            return
        places = np.vstack([*(event.centers for event in breaks), *thuds])
        area = sum(float(event.areas.sum()) for event in breaks) + len(thuds)
        clouds = min(math.ceil(area / _AREA_A_CLOUD), _MOST_CLOUDS)
        places = places[:: math.ceil(len(places) / max(clouds, 1))]
        self._world.dust.emit(dust.STONE_DUST if area >= 1 else dust.PUFF, places)
        if self._world.scene.time - self._last_crumble >= _CRUMBLE_GAP:
            self._last_crumble = self._world.scene.time
            self._world.dust.emit(dust.GRIT, places)
            self._sounds.play("crumble", math.dist(places[0], self._world.player.eye), area / 3)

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
        blast = Blast(at=pick.point, radius=3.6, inner_radius=1.8, damage=1.0)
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
