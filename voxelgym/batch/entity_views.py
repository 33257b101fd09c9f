"""Live views of entities: `EntityView` for mobs and objects, and the base class that it shares with `PlayerView`."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from voxelgym.batch.batch import Batch
from voxelgym.batch.coordinates import Vector, checked_position, checked_vector, dimension_name, in_dimension
from voxelgym.batch.locking import holding_lock, synchronized
from voxelgym.batch.view import View
from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import Kind
from voxelgym.content.tables import Goal, Group
from voxelgym.errors import check_bool, check_float, check_int
from voxelgym.signals import defer_interrupts
from voxelgym.sim.angles import wrap_degrees
from voxelgym.sim.clamp import clamp_abs
from voxelgym.sim.physics.dragon_parts import DragonPart, part_bounds
from voxelgym.sim.scenes.bodies import place_body
from voxelgym.sim.world.dimensions import border_of, dimension_at, origin_at, origin_of
from voxelgym.state.dimensions import DIMENSION_NAMES
from voxelgym.state.entity import MAX_AIR, MAX_AXIS_SPEED, Entity, Stack
from voxelgym.state.world import all_entities


def field_property(owner: str, name: str, check: Callable[[Any], Any], doc: str) -> Any:
    """Return a property for the field `name` of a view's `_body` or `_player`. `check` validates a new value."""
    return property(
        lambda view: getattr(getattr(view, owner), name),
        lambda view, value: setattr(getattr(view, owner), name, check(value)),
        doc=doc,
    )


def stack_as_tuple(content: ContentSet, stack: Stack) -> tuple[str, int, int] | None:
    """Return a stack as (item name, count, wear), or None if it is empty."""
    return (content.item_names[stack.item], stack.count, stack.wear) if stack.count else None


@synchronized
class BodyView(View):
    """What players and other entities have in common: position, motion and health.

    Setting a property to a value outside its range raises ValueError.
    """

    __slots__ = ("_kind",)

    def __init__(self, batch: Batch, index: int, kind: int) -> None:
        super().__init__(batch, index)
        self._kind = kind

    @property
    def _body(self) -> Entity:
        raise NotImplementedError

    @property
    def kind(self) -> str:
        """The name of its `Kind`, in lower case, such as "pig" or "player"."""
        return self._content.Kind(self._kind).name.lower()

    @property
    def instance(self) -> int:
        """Its number in the `instances` sensor, which no other entity of the episode has."""
        return self._body.serial + 1

    @property
    def pos(self) -> Vector:
        """The (x, y, z) of the centre of its feet, in blocks, within its dimension.

        Setting it ends any fall or ride, and clears `on_ground` if there is no block under the new position.
        """
        body = self._body
        return body.x - origin_at(body.x), body.y, body.z

    @pos.setter
    @defer_interrupts
    def pos(self, value: Sequence[float]) -> None:
        body = self._body
        place_body(self._world, body, *checked_position(value, dimension_at(math.floor(body.x))))

    @property
    def dimension(self) -> str:
        """The dimension that it is in: "overworld", "nether" or "end".

        Setting it keeps `pos`, as far as that dimension's border allows, and builds no portal and no floor.
        """
        return dimension_name(self._body.x)

    @dimension.setter
    @defer_interrupts
    def dimension(self, value: str) -> None:
        dimension, (x, y, z) = self._dimension(value), self.pos
        if DIMENSION_NAMES[dimension] != self.dimension:
            border = border_of(dimension)
            place_body(self._world, self._body, origin_of(dimension) + clamp_abs(x, border), y, clamp_abs(z, border))

    @property
    def vel(self) -> Vector:
        """Its (x, y, z) velocity, in blocks per tick. Settable."""
        body = self._body
        return body.vx, body.vy, body.vz

    @vel.setter
    def vel(self, value: Sequence[float]) -> None:
        body = self._body
        body.vx, body.vy, body.vz = checked_vector("vel", value, [MAX_AXIS_SPEED] * 3)

    @property
    def health(self) -> float:
        """Its health in half hearts, or 0 for an entity that is gone. Settable, up to its kind's maximum."""
        try:
            return self._body.health
        except LookupError:
            return 0.0

    @health.setter
    def health(self, value: float) -> None:
        body = self._body
        body.health, body.death_timer = (
            check_float("health", value, 0, self._content.tables.kinds[self._kind].health),
            0,
        )

    yaw = field_property(
        "_body",
        "yaw",
        lambda value: wrap_degrees(check_float("yaw", value, -1e9, 1e9)),
        "Its heading in degrees: 0 faces +z, and 90 faces -x. Settable.",
    )
    pitch = field_property(
        "_body",
        "pitch",
        lambda value: check_float("pitch", value, -90, 90),
        "Degrees from -90 (looking up) to 90 (looking down). Settable.",
    )
    on_ground = field_property(
        "_body", "on_ground", lambda value: check_bool("on_ground", value), "Whether it stands on a block. Settable."
    )
    on_fire = property(lambda view: view._body.fire_timer > 0, doc="Whether it is burning.")
    invulnerable = field_property(
        "_body",
        "invulnerable",
        lambda value: check_bool("invulnerable", value),
        "Whether it is immune to all damage. Settable.",
    )
    air = field_property(
        "_body",
        "air",
        lambda value: check_int("air", value, -19, MAX_AIR),
        "The ticks of breath that it has left under water. Settable.",
    )


@synchronized
class EntityView(BodyView):
    """A live view of one mob or object, from `world.spawn` or `world.entities`.

    Once the entity is gone, `exists` is False, `health` is 0, and all other properties but `kind` raise LookupError.
    """

    __slots__ = ("_branch", "_episode", "_seed", "_serial", "_slot", "_trial")

    def __init__(self, batch: Batch, index: int, entity: Entity) -> None:
        super().__init__(batch, index, entity.kind)
        self._seed, self._serial, self._slot = self._world.state.seed, entity.serial, 0
        self._branch, self._episode = batch.lineages.branch_of(index, entity.serial), batch.episode_of(index)
        self._trial = self._world.state.trial

    def _find(self) -> Entity | None:
        """Return the entity's struct, whether it is active or parked, or None if it is gone."""
        if self._batch.closed or self._batch.lineages.branch_of(self._index, self._serial) != self._branch:
            return None
        world = self._world
        now = world.state.seed, self._batch.episode_of(self._index), world.state.trial
        if now != (self._seed, self._episode, self._trial):
            return None
        for pool, count in ((world.entities, world.state.entity_end), (world.parked, world.state.parked_count)):
            if self._slot < count and self._is_mine(last := pool[self._slot]):
                return last
            for slot in np.flatnonzero(pool.numpy()["serial"][:count] == self._serial).tolist():
                if self._is_mine(found := pool[slot]):
                    self._slot = slot  # where to look first from now on
                    return found
        return None

    def _is_mine(self, entity: Entity) -> bool:
        return entity.serial == self._serial and entity.kind == self._kind

    @property
    def _body(self) -> Entity:
        if (entity := self._find()) is None:
            raise LookupError(f"This {self.kind} is no longer in the world. {self._batch.closed}".strip())
        return entity

    @property
    def exists(self) -> bool:
        """Whether it is still in the world. It is False once it is removed, by the game, a reset or a restore."""
        return self._find() is not None

    @property
    def item(self) -> str | None:
        """The item of a dropped stack or a falling block, or a sheep's wool or a pig's saddle. Otherwise None."""
        stack = stack_as_tuple(self._content, self._body.stack)
        return stack[0] if stack else None

    @property
    def count(self) -> int:
        """The number of items in a dropped stack, or the experience points in an orb."""
        return self._body.xp if self._kind == Kind.XP_ORB else self._body.stack.count

    @property
    def fuse(self) -> int | None:
        """The ticks until it explodes, or None if its fuse is not burning."""
        body = self._body
        burning = body.fuse_ticks > 0 or self._kind == Kind.TNT
        return self._content.tables.kinds[self._kind].fuse - body.fuse_ticks if burning else None

    @property
    def goal(self) -> str | None:
        """A mob's current AI goal, such as "wander" or "chase". It is None for an entity that is not a mob."""
        return (
            Goal(self._body.mind.goal).name.lower()
            if self._content.tables.kinds[self._kind].group >= Group.MONSTER
            else None
        )

    @property
    def parts(self) -> dict[str, Vector]:
        """The centre of the base of each of a dragon's parts, by name, such as "head". Other kinds have none."""
        body = self._body
        boxes = {part: part_bounds(body, part) for part in DragonPart} if self._kind == Kind.ENDER_DRAGON else {}
        return {
            part.name.lower(): ((x0 + x1) / 2 - origin_at(body.x), y0, (z0 + z1) / 2)
            for part, (x0, y0, z0, x1, _, z1) in boxes.items()
        }

    @property
    def crystal(self) -> "EntityView | None":
        """The end crystal that heals a dragon. It is None if there is none, and for other kinds."""
        body = self._body
        serial = body.shooter - 1 if self._kind == Kind.ENDER_DRAGON else -1
        for entity in all_entities(self._world) if serial >= 0 else ():
            if entity.serial == serial and entity.kind == Kind.END_CRYSTAL:
                return EntityView(self._batch, self._index, entity)
        return None

    @property
    def angry(self) -> bool:
        """Whether it is a neutral mob, such as a zombie pigman or an enderman, that a player has provoked."""
        return self._body.anger_timer > 0 and bool(self._content.tables.kinds[self._kind].neutral)

    @property
    def charge(self) -> int:
        """The ticks that a blaze or a ghast has charged its shot, or that a calm enderman has been looked at.

        A blaze shoots at 60, 66 and 72, and a ghast at 20. It is then negative, and counts up through their rest. It is
        0 for other entities.
        """
        ticks, kind = self._body.charge_ticks, self._content.tables.kinds[self._kind]
        shoots = any(kind.goals[index] >= Goal.VOLLEY for index in range(len(kind.goals)))
        return ticks if shoots or (kind.teleports and not self.angry) else 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, EntityView) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[Any, ...]:
        return self._batch, self._index, self._branch, self._episode, self._trial, self._seed, self._serial

    @holding_lock
    def __repr__(self) -> str:
        if not self.exists:
            return f"<{self.kind}, gone>"
        x, y, z = self.pos
        return f"<{self.kind} at ({x:.2f}, {y:.2f}, {z:.2f}){in_dimension(self._body.x)}>"
