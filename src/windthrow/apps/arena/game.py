"""The rules: a minute to gather coins, while robots chew their way towards you."""

import math
import random

from pymunk import Vec2d

from windthrow.apps.arena import actors, figures
from windthrow.apps.arena.actors import Controls, Mote, Motes, Score, Walker, take_older
from windthrow.apps.arena.stage import FRAME, Stage
from windthrow.boxes import MATERIALS, Destructible, Drop, Event, Particles, Split

RELOAD_SECONDS, FLIGHT_SECONDS, ARRIVAL_SECONDS, BLAST_SECONDS = 2.2, 0.5, 0.9, 0.45
MERCY_SECONDS = 1.2  # after a bite, in which no other hurts
MUZZLE = 34  # px from the hero's centre

_START_NAMES = {"player", "player-start", "hero", "start", "spawn"}
_SHOT_SECONDS, _BULLET_SPEED, _BULLET_DAMAGE = 0.085, 1300, 24
_BLAST_RADIUS, _BLAST_DAMAGE, _THROW_RANGE = 150, 430, 420
_MAGNET_RANGE = 150
_MOST_ROBOTS, _MOST_COINS = 28, 60  # at once, and in one drop
_BURNT = (128, 132, 144)  # so that no wreck is taken for a live robot
_SPARKS = Particles(color=(255, 226, 140), count=5, speed=320, size=3, lifetime=0.25)
_EMBERS = Particles(color=(255, 160, 60), count=70, speed=720, size=7, lifetime=0.7)
_WRECK = Destructible(
    max_health=1,
    disable_below_area=330,
    material=MATERIALS["metal"],
    push_apart=0.3,
    density=0.0003,
)


class Game:
    def __init__(self, stage: Stage, seed: int = 0) -> None:
        self.stage, self._random = stage, random.Random(seed)
        starts = (
            item.center
            for item in stage.level.objects
            if {item.name.lower(), item.type.lower()} & _START_NAMES
        )
        start = stage.free_spot_near(Vec2d(*next(starts, stage.bounds.center)), 24)
        self.hero = Walker.enter(stage.space, actors.HERO, start)
        self.robots: list[Walker] = []
        self.motes, self.score = Motes(), Score()
        self.time = self.shake = 0.0
        self.clock: float = actors.ROUND_SECONDS  # it starts with the player's first move
        self.fired_at = self.thrown_at = -9.0
        self.events: list[Event] = []  # of the last frame
        self.noises: list[str] = []  # likewise
        self._next_arrival = actors.ROUND_SECONDS - 2.0

    @property
    def started(self) -> bool:
        return self.clock < actors.ROUND_SECONDS

    @property
    def over(self) -> bool:
        return self.clock <= 0 or self.hero.health <= 0

    @property
    def can_throw(self) -> bool:
        return self.time - self.thrown_at >= RELOAD_SECONDS

    def step(self, controls: Controls) -> None:
        self.time += FRAME
        self.shake *= 0.88
        self.noises = []
        if self.started or controls.fire or controls.throw or controls.move.length:
            self._play(controls)
        self._fly_bullets()
        for bomb in take_older(self.motes.grenades, FLIGHT_SECONDS) + take_older(
            self.motes.fuses, 0.1
        ):
            self._explode(bomb.at)
        take_older(self.motes.explosions, BLAST_SECONDS)
        self._gather_coins()
        self.motes.advance(FRAME)
        self.events = self.stage.step()
        for event in self.events:
            self._notice(event)

    def _play(self, controls: Controls) -> None:
        if self.over:
            return
        self.clock = max(0.0, self.clock - FRAME)
        self._obey(controls)
        self._send_robots()
        for robot in list(self.robots):
            if robot.health <= 0:
                self._wreck(robot)
            else:
                self._chase(robot)
        if self.over:
            self.noises.append("won" if self.hero.health > 0 else "lost")

    def _obey(self, controls: Controls) -> None:
        hero, reach = self.hero, controls.aim - self.hero.at
        hero.steer(controls.move, 0.3, FRAME)
        hero.heading = reach.angle
        if controls.fire and self.time - self.fired_at >= _SHOT_SECONDS:
            velocity = Vec2d(_BULLET_SPEED, 0).rotated(hero.heading + self._random.gauss(0, 0.03))
            self.motes.bullets.append(Mote(hero.at, velocity))
            self.fired_at, self.shake = self.time, max(self.shake, 1.5)
            self.noises.append("shot")
        if controls.throw and self.can_throw:
            flight = reach.normalized() * min(reach.length, _THROW_RANGE)
            self.motes.grenades.append(Mote(hero.at, flight / FLIGHT_SECONDS))
            self.thrown_at = self.time
            self.noises.append("throw")

    def _fly_bullets(self) -> None:
        take_older(self.motes.bullets, 0.8)
        for bullet in list(self.motes.bullets):
            ahead = bullet.at + bullet.velocity * FRAME
            shot = self.stage.physics.shoot(
                bullet.at, ahead, _BULLET_DAMAGE, shape_filter=actors.HERO_FILTER
            )
            if shot is None:
                continue
            self.motes.bullets.remove(bullet)
            self.stage.painter.burst(_SPARKS, shot.at)
            for robot in self.robots:
                if robot.shape is shot.shape:
                    self._hurt(robot, _BULLET_DAMAGE, bullet.velocity)
                    self.noises.append("metal_hit")

    def _explode(self, at: Vec2d) -> None:
        self.stage.physics.blast(at, _BLAST_RADIUS, _BLAST_DAMAGE)
        for robot in self.robots:
            if (falloff := 1 - robot.at.get_distance(at) / (_BLAST_RADIUS + 30)) > 0:
                self._hurt(robot, _BLAST_DAMAGE * falloff, robot.at - at)
        self.stage.painter.burst(_EMBERS, at)
        self.stage.below.blit(figures.glow(76, (8, 6, 10, 120)), at - self.stage.corner - (76, 76))
        self.motes.explosions.append(Mote(at, value=_BLAST_RADIUS))
        self.shake = 13
        self.noises.append("boom")

    def _hurt(self, robot: Walker, damage: float, direction: Vec2d) -> None:
        robot.health -= damage
        robot.hurt_at = self.time
        robot.body.velocity += direction.normalized() * min(500, 30 * damage / robot.body.mass)

    def _send_robots(self) -> None:
        progress = 1 - self.clock / actors.ROUND_SECONDS
        if self.clock <= self._next_arrival and len(self.robots) < _MOST_ROBOTS:
            for _ in range(12):
                away = Vec2d(self._random.uniform(220, 480), 0).rotated(self._random.uniform(0, 7))
                if self.stage.is_free(self.hero.at + away, 24):
                    self.motes.arrivals.append(Mote(self.hero.at + away))
                    break
            self._next_arrival = self.clock - (1.0 - 0.76 * progress)
        for arrival in take_older(self.motes.arrivals, ARRIVAL_SECONDS):
            breed = actors.BRUTE if self._random.random() < 0.06 + 0.16 * progress else actors.MITE
            self.robots.append(Walker.enter(self.stage.space, breed, arrival.at))

    def _chase(self, robot: Walker) -> None:
        hero, gap = self.hero, self.hero.at - robot.at
        robot.heading = gap.angle
        robot.steer(gap.rotated(0.45 * math.sin(robot.walked / 60)), 0.2, FRAME)
        if gap.length < robot.breed.radius + hero.breed.radius + 3:
            if self.time - hero.hurt_at >= MERCY_SECONDS:
                hero.health -= 1
                hero.hurt_at, self.shake = self.time, 10
                hero.body.velocity += gap.normalized() * 600
                self._hurt(robot, actors.MITE.health, -gap)
                self.noises.append("hurt")
        elif self.time >= robot.next_bite:
            robot.next_bite = self.time + 0.3
            jaws = robot.at + gap.normalized() * (robot.breed.radius + 1)
            self.stage.physics.shoot(jaws, jaws + gap.normalized() * 14, robot.breed.bite)

    def _wreck(self, robot: Walker) -> None:
        """A dead robot becomes a box, so that it shatters like everything else."""
        breed, stage = robot.breed, self.stage
        self.robots.remove(robot)
        stage.space.remove(robot.shape, robot.body)
        whole = figures.crawler(0, breed.radius, _BURNT)
        margin = breed.radius * 3 // 4
        picture = whole.crop((margin, margin, whole.width - margin, whole.height - margin))
        stage.sprites[breed.name] = picture
        wreck = stage.field.add(
            _WRECK, robot.at, picture.size, robot.heading, False, sprite=breed.name
        )
        stage.field.hit(wreck, robot.at, breed.radius**2 / 2, robot.at - self.hero.at)
        self.motes.explosions.append(Mote(robot.at, value=2 * breed.radius + 10))
        self._scatter(robot.at, breed.bounty)
        self.score.robots += 1

    def _scatter(self, at: Vec2d, coins: tuple[int, ...]) -> None:
        if len(coins) > _MOST_COINS:
            coins = (*coins[:_MOST_COINS], sum(coins[_MOST_COINS:]))
        for value in coins:
            velocity = Vec2d(self._random.uniform(80, 280), 0).rotated(self._random.uniform(0, 7))
            self.motes.coins.append(Mote(at, velocity, value))

    def _gather_coins(self) -> None:
        for coin in list(self.motes.coins):
            gap = self.hero.at - coin.at
            coin.velocity *= 0.9
            if coin.age < 0.3 or self.over:
                continue
            if gap.length < 22:
                self.motes.coins.remove(coin)
                self.score.coins += coin.value
                self.noises.append("coin")
            elif gap.length < _MAGNET_RANGE:
                coin.velocity += gap.normalized() * 70

    def _notice(self, event: Event) -> None:
        if isinstance(event, Drop):
            self._scatter(Vec2d(*event.at), event.coins)
        elif isinstance(event, Split):
            self.score.splits += 1
            if event.first and (item := self.stage.objects.get(event.kept)):
                self.score.boxes += 1
                if item.type.lower() == "explosive":
                    self.motes.fuses.append(
                        Mote(Vec2d(*event.crack[0]).interpolate_to(event.crack[1], 0.5))
                    )
