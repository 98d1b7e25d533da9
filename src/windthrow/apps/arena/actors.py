"""What moves in the arena, and the numbers that tune it. Pixels and seconds."""

from dataclasses import dataclass, field

import pymunk
from pymunk import Vec2d

from windthrow.adapters.pymunk import IGNORE_LYING

ROUND_SECONDS = 60
HEARTS = 5
HERO_FILTER = IGNORE_LYING._replace(group=1)  # which the hero's own bullets share, and so pass

STILL = Vec2d(0, 0)


@dataclass(frozen=True, kw_only=True)
class Controls:
    """What the player wants in one frame."""

    move: Vec2d = STILL  # of any length
    aim: Vec2d = STILL  # a point on the map
    fire: bool = False
    throw: bool = False


@dataclass(frozen=True)
class Breed:
    name: str
    radius: int
    speed: float
    health: float
    bite: float  # damage to a box in its way
    bounty: tuple[int, ...]  # coins
    color: tuple[int, int, int]


HERO = Breed("hero", 15, 270, HEARTS, 0, (), (52, 170, 236))
MITE = Breed("mite", 12, 175, 40, 25, (1, 1), (140, 226, 60))
BRUTE = Breed("brute", 22, 105, 260, 120, (5, 5, 5), (150, 96, 236))


@dataclass(eq=False)
class Walker:
    breed: Breed
    body: pymunk.Body
    shape: pymunk.Circle
    health: float
    heading: float = 0.0
    walked: float = 0.0
    hurt_at: float = -9.0
    next_bite: float = 0.0

    @classmethod
    def enter(cls, space: pymunk.Space, breed: Breed, at: Vec2d) -> "Walker":
        body = pymunk.Body(breed.radius**2 / 30, float("inf"))
        body.position = at
        shape = pymunk.Circle(body, breed.radius)
        shape.filter = HERO_FILTER if breed is HERO else IGNORE_LYING
        space.add(body, shape)
        return cls(breed, body, shape, breed.health)

    @property
    def at(self) -> Vec2d:
        return self.body.position

    def steer(self, direction: Vec2d, grip: float, dt: float) -> None:
        wanted = direction.normalized() * self.breed.speed
        self.body.velocity += (wanted - self.body.velocity) * grip
        self.walked += self.body.velocity.length * dt


@dataclass(eq=False)
class Mote:
    """A bullet, a grenade, a coin, an arrival or a flash: something small with an age."""

    at: Vec2d
    velocity: Vec2d = STILL
    value: int = 0  # a coin's worth, or a flash's radius
    age: float = 0.0


@dataclass
class Score:
    coins: int = 0
    robots: int = 0
    boxes: int = 0
    splits: int = 0


@dataclass
class Motes:
    bullets: list[Mote] = field(default_factory=list)
    grenades: list[Mote] = field(default_factory=list)
    fuses: list[Mote] = field(default_factory=list)  # fuel tanks about to go up
    coins: list[Mote] = field(default_factory=list)
    arrivals: list[Mote] = field(default_factory=list)
    explosions: list[Mote] = field(default_factory=list)

    def advance(self, dt: float) -> None:
        for motes in vars(self).values():
            for mote in motes:
                mote.at += mote.velocity * dt
                mote.age += dt


def take_older(motes: list[Mote], age: float) -> list[Mote]:
    """Remove and return those that have reached `age`."""
    older = [mote for mote in motes if mote.age >= age]
    motes[:] = [mote for mote in motes if mote.age < age]
    return older
