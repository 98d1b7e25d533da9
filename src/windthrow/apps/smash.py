"""Stage the destruction of a bake on a flat floor, and record it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from windthrow import WindthrowError
from windthrow.adapters.rapier import Physics, Settings, Structure
from windthrow.fracture import STONE, Bake, Blast, Breakable, Projectile, Substance

Way = Literal["blast", "shoot", "drop"]
Point = NDArray[np.float64]

LONGEST = 120.0  # s
_STEPS = 60  # a second
_STEPS_A_FRAME = 2
_GRAVITY = 9.81
_SIZES = 2.0, 20.0  # m; a model outside these is staged at the nearer, so that all fall alike
_CALM = _STEPS // 3  # steps before the first blow
_REHEARSAL = 2 * _STEPS  # steps in which a charge must show that it is enough
_FRONT = np.array([0.55, 0.0, 0.835])  # where pictures look from
_FLIGHT = np.array([-0.53, -0.25, -0.81])  # of shots: a little downward, to hit what lies flat
_RIGHT = np.array([0.835, 0.0, -0.55])


@dataclass(frozen=True)
class Recording:
    """In the model's own frame and units."""

    frames: list[tuple[NDArray[np.int32], NDArray[np.float64]]]  # fragments, and their poses
    rate: float  # frames a second
    floor: float  # its height
    islands: int  # at the end
    broken_bonds: int


@dataclass(frozen=True)
class _Take:
    physics: Physics
    structure: Structure
    script: dict[int, Callable[[], None]]  # what happens before which step

    def step(self, step: int) -> None:
        if step in self.script:
            self.script[step]()
        self.physics.step()


def smash(
    bake: Bake, way: Way = "blast", *, substance: Substance = STONE, seconds: float = 5.0
) -> Recording:
    """Break `bake` by a blow that is sized to it and to its substance."""
    if not 0 < seconds <= LONGEST:
        raise WindthrowError(f"seconds must be above 0 and at most {LONGEST:g}, not {seconds:g}")
    stage = _Stage(bake, substance)
    take = {"blast": _blast, "shoot": _shoot, "drop": _drop}[way](stage)
    frames = []
    for step in range(max(round(seconds * _STEPS), _STEPS_A_FRAME) + 1):
        if step % _STEPS_A_FRAME == 0:
            poses = take.structure.poses
            poses[:, :3] = poses[:, :3] / stage.scale + stage.foot
            frames.append((take.structure.fragments, poses))
        take.step(step)
    breakable = take.structure.breakable
    islands, broken = len(breakable.islands()), int((breakable.health == 0).sum())
    return Recording(frames, _STEPS / _STEPS_A_FRAME, float(stage.foot[1]), islands, broken)


class _Stage:
    """The world has the middle of the model's underside for origin, and `scale` times its size."""

    def __init__(self, bake: Bake, substance: Substance) -> None:
        self.bake, self.substance = bake, substance
        corners = bake.bounds[list(bake.hierarchy.roots)].reshape(-1, 3)
        low, high = corners.min(axis=0), corners.max(axis=0)
        self.foot = np.array([(low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2])
        self.size = float(np.clip((high - low).max(), *_SIZES))
        self.scale = self.size / float((high - low).max())
        self.extent = (high - low) * self.scale
        self.pace = math.sqrt(_GRAVITY * self.size)  # m/s: speeds that suit its size
        self.damage = 6.0 * substance.toughness

    def placed(self, fragments: NDArray[np.int32]) -> Point:
        """Where their centres are in the intact model."""
        return np.asarray((self.bake.centers[fragments] - self.foot) * self.scale)

    def standing(self) -> Breakable:
        """Fixed to the floor, unless that would leave too little of it to fall."""
        fixed = Breakable(self.bake, self.substance, reinforced=True)
        anchored = self.bake.volumes[list(fixed.anchored)].sum()
        whole = self.bake.volumes[list(self.bake.hierarchy.roots)].sum()
        return fixed if anchored < 0.25 * whole else Breakable(self.bake, self.substance, None)

    def set_up(
        self, breakable: Breakable, *, height: float = 0.0, speed: float = 0.0, spin: float = 0.0
    ) -> _Take:
        import rapier3d  # here, where the adapter has already explained a missing one

        world = rapier3d.PhysicsWorld(gravity=(0.0, -_GRAVITY, 0.0))
        world.integration_parameters.dt = 1 / _STEPS
        world.integration_parameters.contact_recycling = False  # it can miss a first contact
        # At the default stiffness, heavy pieces press light ones centimetres into the floor.
        world.integration_parameters.static_contact_softness = rapier3d.SpringCoefficients(240, 10)
        world.integration_parameters.num_solver_iterations = 8
        wide, deep = 20 * self.size, self.size
        floor = rapier3d.Collider.cuboid(wide, deep, wide).translation((0.0, -deep, 0.0))
        world.add_collider(floor.friction(0.8))
        everything = len(self.bake.hierarchy)
        physics = Physics(world, Settings(max_awake=everything, speck_size=0, settle_budget=1e5))
        structure = physics.add(
            breakable,
            position=np.array([0.0, height, 0.0]) - self.foot * self.scale,
            scale=self.scale,
            velocity=(0.0, -speed, 0.0),
            spin=-_FRONT * spin,
        )
        return _Take(physics, structure, {})


def _blast(stage: _Stage) -> _Take:
    """A charge low on one side: the smallest with which no great part is left standing."""
    at = (_FRONT * 0.1 + _RIGHT * 0.3 + np.array([0.0, 0.17, 0.0])) * stage.extent

    def charged(radius: float) -> _Take:
        take = stage.set_up(stage.standing())
        blow = Blast(at=tuple(at), radius=radius, damage=stage.damage)
        take.script[_CALM] = partial(take.physics.hit, blow, push=0.6 * stage.pace)
        return take

    radius = 0.2 * stage.size
    while radius < 1.5 * stage.size and not _comes_down(stage, charged(radius)):
        radius *= 1.2
    return charged(radius)


def _comes_down(stage: _Stage, take: _Take) -> bool:
    """Whether, soon after the blow, it is in many parts, and toppling or widely scattered."""
    for step in range(_CALM + _REHEARSAL):
        take.step(step)
    bodies, fragments = take.structure.bodies, take.structure.fragments
    if len(bodies) < 0.2 * len(stage.bake.hierarchy.leaves):
        return False
    bulk = max(bodies, key=lambda island: island.mass)
    if take.physics.world.rigid_bodies[bodies[bulk]].angvel.norm() > 0.25:
        return True
    travel = take.structure.poses[:, :3] - stage.placed(fragments)
    moved = np.linalg.norm(travel, axis=1) > 0.1 * stage.size
    return bool(np.average(moved, weights=stage.bake.volumes[fragments]) > 0.4)


def _shoot(stage: _Stage) -> _Take:
    """Shots from the front, working down the model, each at the leaf nearest to its mark."""
    take = stage.set_up(stage.standing())
    centers = stage.placed(np.array(stage.bake.hierarchy.leaves))
    diagonals = np.diff(stage.bake.bounds[list(stage.bake.hierarchy.leaves)], axis=1)
    reach = 0.2 * stage.size + float(np.linalg.norm(diagonals, axis=2).mean()) * stage.scale

    def fire(mark: Point) -> None:
        for aim in centers[np.argsort(np.linalg.norm(centers - mark, axis=1))]:
            pick = take.physics.pick(aim - _FLIGHT * 3 * stage.size, _FLIGHT)
            if pick and pick.target:
                shot = Projectile(
                    at=pick.point, direction=tuple(_FLIGHT), radius=reach, damage=stage.damage
                )
                take.physics.hit(shot, push=0.7 * stage.pace)
                return

    marks = (0.25, 0.8), (-0.25, 0.6), (0.25, 0.4), (-0.25, 0.25), (0.15, 0.15)
    for shot, (across, up) in enumerate(marks):
        mark = (_RIGHT * across + np.array([0.0, up, 0.0])) * stage.extent
        take.script[_CALM + shot * _STEPS * 2 // 5] = partial(fire, mark)
    return take


def _drop(stage: _Stage) -> _Take:
    """A tumbling fall, with a throw added where that alone would not break the substance."""
    height = 0.8 * stage.size
    speed = math.sqrt(max(0.0, 7.0**2 * stage.substance.toughness - 2 * _GRAVITY * height))
    loose = Breakable(stage.bake, stage.substance, None)
    return stage.set_up(loose, height=height, speed=speed, spin=0.4 * _GRAVITY / stage.pace)
