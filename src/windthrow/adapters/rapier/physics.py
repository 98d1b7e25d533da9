"""The adapter itself. It owns only the bodies that it adds; the world stays the user's."""

import math

import numpy as np
import rapier3d
from numpy.typing import ArrayLike

from windthrow.adapters.rapier import pushes, saved
from windthrow.adapters.rapier.bodies import Bodies, Body, Mode, set_velocity, velocity_of
from windthrow.adapters.rapier.events import Event, Impact, Pick, Vanished
from windthrow.adapters.rapier.frames import (
    FARTHEST,
    UPRIGHT,
    ZERO,
    Frame,
    quaternion,
    world_vector,
)
from windthrow.adapters.rapier.impacts import Contact, Impacts
from windthrow.adapters.rapier.resting import rest
from windthrow.adapters.rapier.settings import Settings
from windthrow.adapters.rapier.structure import Structure
from windthrow.adapters.rapier.trees import Hinge, TreeBody, way_down
from windthrow.core.arrays import Vec3
from windthrow.core.checks import direction3, number
from windthrow.core.errors import WindthrowError
from windthrow.fracture import Blast, Blow, Breakable, Island, Projectile
from windthrow.fracture.damage.blows import as_blow, corners
from windthrow.geometry.vectors import add_scaled, scale
from windthrow.trees import Felled, GrownTree

_SHATTERING_SPEED = 8.0  # m/s at which stone that stops dead breaks into all its pieces
_FOLLOW_THROUGH = 0.7  # of the velocity lost in a contact, what comes back if a side gave way
_SLIGHTEST_CRACK = 0.2  # of a bond's health; contacts that would do less do nothing


class Physics:
    """Keeps breakables and trees in a `rapier3d.PhysicsWorld`. All here is in the world's frame."""

    def __init__(self, world: rapier3d.PhysicsWorld, settings: Settings | None = None) -> None:
        if not isinstance(world, rapier3d.PhysicsWorld):
            raise WindthrowError(f"expected a rapier3d.PhysicsWorld, not {type(world).__name__}")
        self.world, self._settings = world, settings or Settings()
        self._bodies = Bodies(world, self._settings.friction)
        self._impacts = Impacts(self._bodies, self._settings)
        self._structures: dict[Breakable, Structure] = {}
        self._settling: dict[Structure, None] = {}  # in the order of their turns
        self._hinges: list[Hinge] = []
        self._moving: set[Structure | TreeBody] = set()
        self._events: list[Event] = []

    @property
    def structures(self) -> list[Structure]:
        return list(self._structures.values())

    def add(
        self,
        breakable: Breakable,
        *,
        position: ArrayLike = ZERO,
        rotation: ArrayLike = UPRIGHT,
        scale: float = 1.0,
        velocity: ArrayLike = ZERO,
        spin: ArrayLike = ZERO,
        state: bytes | None = None,
    ) -> Structure:
        """Put the model's origin at `position`, turned by the xyzw `rotation`.

        `velocity` and `spin` (rad/s) move what is not anchored. `state`, from `Structure.save`,
        brings back the damage and the debris.
        """
        if not isinstance(breakable, Breakable):
            raise WindthrowError(f"expected a Breakable, not {type(breakable).__name__}")
        if breakable in self._structures:
            raise WindthrowError("this Breakable is already in the world; make another of its bake")
        size = number("scale", scale, 1 / FARTHEST, FARTHEST)
        placement = Frame(world_vector("position", position), quaternion(rotation), ZERO, size)
        motion = world_vector("velocity", velocity), world_vector("spin", spin)
        unsettled, rows = False, None
        if state is not None:
            damage, unsettled, rows = saved.decode(state)
            breakable.restore(damage)
        structure = Structure(breakable, placement, self._bodies, self._settings, self._events)
        structure._enter(motion, rows)
        self._structures[breakable] = structure
        if unsettled:
            self.settle(structure)
        return structure

    def add_tree(
        self,
        tree: GrownTree,
        *,
        position: ArrayLike = ZERO,
        rotation: ArrayLike = UPRIGHT,
        limb_radius: float = 0.06,
        at_rest: bool = False,
    ) -> TreeBody:
        """Put the tree's own origin at `position`, turned by the xyzw `rotation`.

        A fallen part drops from there, unless it is `at_rest`, as when it comes from a saved pose.
        """
        frame = Frame(world_vector("position", position), quaternion(rotation))
        added = TreeBody(self._bodies, tree, limb_radius)
        added._enter(frame, Mode.FROZEN if at_rest else Mode.DEBRIS)
        return added

    def fell(self, target: TreeBody, cut: Felled, *, toward: ArrayLike | None = None) -> TreeBody:
        """Make `target` the standing side of `cut`, and return the fallen side.

        An upright part topples over the edge of its stump, `toward` a direction or as it leans.
        """
        if not isinstance(cut, Felled) or cut.standing.tree is not target.tree.tree:
            raise WindthrowError("the cut must come from this tree: target.tree.cut(...)")
        if target._body is None:
            raise WindthrowError("this tree is no longer in the world")
        frame, velocity = target._frame(), velocity_of(target._body.rigid)
        way = way_down(cut, None if toward is None else frame.unturn(direction3("toward", toward)))
        fallen = TreeBody(self._bodies, cut.fallen, target._limb_radius)
        target._leave()
        target._tree, target.changed = cut.standing, True
        for part in (target, fallen):
            part._enter(frame, Mode.DEBRIS, velocity if part.tree.is_fallen else (ZERO, ZERO))
        if way and target._body and fallen._body:
            self._hinges.append(Hinge(self._bodies, target._body, fallen._body, cut, way))
        return fallen

    def remove(self, target: Structure | TreeBody) -> None:
        """Free all its bodies. To remove it again does nothing."""
        if isinstance(target, TreeBody):
            target._leave()
        elif self._structures.get(target.breakable) is target:
            del self._structures[target.breakable]
            self._settling.pop(target, None)
            target._leave()

    def clear(self) -> None:
        """Remove everything that was added."""
        for target in [*self.structures, *(body.owner for body in self._bodies.by_slot.values())]:
            self.remove(target)

    def step(self) -> list[Event]:
        """Step the world, then `update`."""
        self.world.step()
        return self.update()

    def update(self) -> list[Event]:
        """Follow one step of the world, and return all that has happened since the last call."""
        dt = self.world.integration_parameters.dt
        fall = scale(self.world.gravity.to_tuple(), dt)
        motion = self._bodies.read()
        moving = {body.owner for body in motion.bodies}
        for target in self._moving - moving:
            target.moving = False
        for target in moving:
            target.moving = target.changed = True
        self._moving = moving
        contacts = self._impacts.find(motion, fall)
        self._hinges = [hinge for hinge in self._hinges if hinge.holds(dt)]
        for contact in contacts:
            self._collide(contact)
        for body in rest(self._bodies, motion, self._settings, fall, dt):
            self._vanish(body)
        if self._settling:
            self._settle_next()
        events = self._events.copy()
        self._events.clear()
        return events

    def hit(self, blow: Blow, *, push: float = 5.0) -> None:
        """Deal a blow to all in its reach, and throw what is loose there at up to `push` m/s."""
        blow, push = as_blow(blow), number("push", push, 0, FARTHEST)
        slots = pushes.within(self._bodies.table, corners(blow), blow.radius)
        self._bodies.thaw(slots)
        struck = [self._bodies.by_slot[slot] for slot in slots.tolist()]
        if isinstance(blow, Projectile):
            struck = self._nearest(struck, blow.at, blow.radius)
        loose = [part for body in struck for part in self._strike(body, blow)]
        pushes.throw(self._bodies, loose, blow, push)

    def settle(self, structure: Structure) -> None:
        """Let the next steps break what is overloaded, as they do by themselves after damage."""
        if self._structures.get(structure.breakable) is structure:
            structure._needs_settling, self._settling[structure] = True, None

    def thaw(self, at: ArrayLike, radius: float) -> None:
        """Free the frozen debris near `at`, as when you take away the ground that it lies on."""
        point = world_vector("at", at)
        near = pushes.within(self._bodies.table, (point, point, point), number("radius", radius, 0))
        self._bodies.thaw(near)

    def pick(
        self,
        origin: ArrayLike,
        direction: ArrayLike,
        *,
        max_distance: float = FARTHEST,
        filter: rapier3d.QueryFilter | None = None,
    ) -> Pick | None:
        """The first collider along a ray. Pass a `filter` to leave out your character's."""
        start, along = world_vector("origin", origin), direction3("direction", direction)
        reach = FARTHEST if max_distance == math.inf else number("max_distance", max_distance, 0)
        among = filter or rapier3d.QueryFilter().exclude_sensors()
        found = self._queries().cast_ray_and_get_normal(
            rapier3d.Ray(start, along), min(reach, FARTHEST), True, among
        )
        if found is None:
            return None
        collider, crossing = found
        point, body = add_scaled(start, along, crossing.toi), self._body_of(collider)
        leaf = None
        if body is not None and isinstance(body.part, Island):
            inside = self._bodies.frame(body).to_model(point)
            leaf = body.owner.breakable.leaf_at(inside, island=body.part)
        normal = crossing.normal.to_tuple()
        return Pick(body.owner if body else None, leaf, point, normal, crossing.toi, collider)

    def _queries(self) -> rapier3d.QueryPipeline:
        if self._bodies.queries_are_stale:
            self.world.update_query_pipeline()
            self._bodies.queries_are_stale = False
        return self.world.query_pipeline

    def _vanish(self, body: Body) -> None:
        fragments = body.part.fragments if isinstance(body.part, Island) else ()
        point, mass = self._bodies.frame(body).position, self._bodies.table.masses[body.slot]
        self._events.append(Vanished(body.owner, fragments, point, float(mass)))
        if isinstance(body.owner, TreeBody):
            body.owner._leave()
        else:
            body.owner._forget(body)

    def _body_of(self, collider: rapier3d.ColliderHandle) -> Body | None:
        parent = self.world.colliders[collider].parent
        return None if parent is None else self._bodies.by_handle.get(parent)

    def _nearest(self, bodies: list[Body], point: Vec3, radius: float) -> list[Body]:
        """The one of `bodies` whose surface is nearest to `point`, if there are any."""
        handles = {body.handle for body in bodies}
        among = rapier3d.QueryFilter(predicate=lambda _, collider: collider.parent in handles)
        found = self._queries().project_point(point, True, among, radius + 0.01)
        body = found and self._body_of(found[0])
        return [body] if body else []

    def _strike(self, body: Body, blow: Blow) -> list[Body]:
        """The bodies that `body` has become; just itself, if it has not split."""
        if not _can_break(body):
            return [body]
        structure, frame, island = body.owner, self._bodies.frame(body), body.part
        breakage = structure.breakable.hit(frame.blow_to_model(blow), island=island)
        if not structure.breakable.settled:
            self._note_damage(structure, island.held)
        born: list[Body] = structure._apply(breakage, frame)
        return born if breakage.splits else [body]

    def _note_damage(self, structure: Structure, held: bool) -> None:
        structure.changed = True
        if held:
            self.settle(structure)

    def _collide(self, contact: Contact) -> None:
        """Turn a contact into a blow on each side, and let what gave way be followed through."""
        self._events.append(Impact(contact.point, contact.speed, contact.impulse / contact.speed))
        cracks = []
        for body, _, _ in contact.sides:
            if body and body.slot >= 0 and _can_break(body) and (blow := self._blow(body, contact)):
                frame = self._bodies.frame(body)
                breakage = body.owner.breakable.hit(frame.blow_to_model(blow), island=body.part)
                self._note_damage(body.owner, body.part.held)
                cracks.append((body.owner, breakage, frame))
        if any(breakage.detached for _, breakage, _ in cracks):
            for body, rigid, earlier in contact.sides:
                if rigid is None or (body and body.slot < 0):
                    continue
                now = np.ravel(velocity_of(rigid))
                velocity = now + _FOLLOW_THROUGH * (earlier - now)
                if body:
                    self._bodies.set_velocity(body, velocity)
                else:
                    set_velocity(rigid, velocity)
        for structure, breakage, frame in cracks:
            structure._apply(breakage, frame)

    def _blow(self, body: Body, contact: Contact) -> Blast | None:
        """A blow that breaks as much of the body as the contact's energy pays for."""
        breakable = body.owner.breakable
        toughness, cube = breakable.substance.toughness, body.scale**3
        shattered = contact.impulse * contact.speed / (_SHATTERING_SPEED**2 * toughness)  # kg
        leaves = shattered / (body.owner._leaf_mass * cube)
        if leaves < _SLIGHTEST_CRACK:
            return None
        share = min(1.0, shattered / (body.part.mass * cube))
        radius = float(self._bodies.table.radii[body.slot]) * (math.sqrt(share) + share)
        radius = max(radius, 0.1 * body.owner._leaf_size)
        damage = toughness * min(leaves, 1.5)
        return Blast(at=contact.point, radius=radius, inner_radius=radius / 2, damage=damage)

    def _settle_next(self) -> None:
        structure = next(iter(self._settling))
        del self._settling[structure]
        placement, breakable = structure._placement, structure.breakable
        # Stress grows with size as it does with gravity.
        gravity = scale(placement.unturn(self.world.gravity.to_tuple()), placement.scale)
        structure._apply(breakable.settle(gravity, budget=self._settings.settle_budget), placement)
        structure._needs_settling, structure.changed = False, True
        if not breakable.settled:
            self.settle(structure)


def _can_break(body: Body) -> bool:
    """Whether it is an island of more than one leaf."""
    if not isinstance(body.part, Island):
        return False
    fragments = body.part.fragments
    return len(fragments) > 1 or bool(body.owner.bake.hierarchy.children[fragments[0], 0] >= 0)
