"""Live views of bodies and entities."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from voxelgym.batch.batch import Batch
from voxelgym.batch.locking import holding_lock, synchronized
from voxelgym.batch.places import Vector, checked_position, checked_vector
from voxelgym.batch.view import View
from voxelgym.content.ids import Item, Kind
from voxelgym.content.packing import content
from voxelgym.content.tables import Goal, Group
from voxelgym.errors import check_bool, check_float, check_int
from voxelgym.signals import uninterruptible
from voxelgym.sim.angles import wrap
from voxelgym.sim.physics.collision import bounds_of, query_box, shifted
from voxelgym.sim.vehicles.riding import dismount
from voxelgym.state.entity import FASTEST, MAX_AIR, Entity, Stack


def field(owner: str, name: str, check: Callable[[Any], Any], doc: str) -> Any:
    """A property over one field of the view's `_body` or `_player`."""
    return property(
        lambda view: getattr(getattr(view, owner), name),
        lambda view, value: setattr(getattr(view, owner), name, check(value)),
        doc=doc,
    )


def described(stack: Stack) -> tuple[str, int, int] | None:
    return (Item(stack.item).name.lower(), stack.count, stack.wear) if stack.count else None


@synchronized
class BodyView(View):
    __slots__ = ("_kind",)

    def __init__(self, batch: Batch, index: int, kind: int) -> None:
        super().__init__(batch, index)
        self._kind = kind

    @property
    def _body(self) -> Entity:
        raise NotImplementedError

    @property
    def kind(self) -> str:
        return Kind(self._kind).name.lower()

    @property
    def pos(self) -> Vector:
        """The centre of the feet. Setting it ends any fall or ride, and clears `on_ground` if nothing is under it."""
        body = self._body
        return body.x, body.y, body.z

    @pos.setter
    @uninterruptible
    def pos(self, value: Sequence[float]) -> None:
        body, place = self._body, checked_position(value)
        if body.vehicle:
            dismount(self._world, body)
        body.x, body.y, body.z = place
        body.fall_distance = 0.0
        body.on_ground = (
            body.on_ground and query_box(self._world, shifted(bounds_of(self._world, body), 0, -0.01, 0))[0]
        )

    @property
    def vel(self) -> Vector:
        """In blocks a tick."""
        body = self._body
        return body.vx, body.vy, body.vz

    @vel.setter
    def vel(self, value: Sequence[float]) -> None:
        body = self._body
        body.vx, body.vy, body.vz = checked_vector("vel", value, [FASTEST] * 3)

    @property
    def health(self) -> float:
        """In half hearts; 0 for an entity that is gone."""
        try:
            return self._body.health
        except LookupError:
            return 0.0

    @health.setter
    def health(self, value: float) -> None:
        body = self._body
        body.health, body.death_timer = check_float("health", value, 0, content().kinds[self._kind].health), 0

    yaw = field(
        "_body", "yaw", lambda value: wrap(check_float("yaw", value, -1e9, 1e9)), "0 faces +z, and 90 faces -x."
    )
    pitch = field("_body", "pitch", lambda value: check_float("pitch", value, -90, 90), "Positive looks down.")
    on_ground = field(
        "_body", "on_ground", lambda value: check_bool("on_ground", value), "Whether it stands on a block."
    )
    on_fire = property(lambda view: view._body.fire_timer > 0, doc="Whether it is alight.")
    invulnerable = field("_body", "invulnerable", lambda value: check_bool("invulnerable", value), "Nothing hurts it.")
    air = field("_body", "air", lambda value: check_int("air", value, -19, MAX_AIR), "Ticks of breath.")


@synchronized
class EntityView(BodyView):
    """One mob or object. Once it is gone, `exists` is False, `health` is 0, and the rest raise LookupError."""

    __slots__ = ("_branch", "_seed", "_serial", "_slot")

    def __init__(self, batch: Batch, index: int, entity: Entity) -> None:
        super().__init__(batch, index, entity.kind)
        self._seed, self._serial, self._slot = self._world.state.seed, entity.serial, 0
        self._branch = batch.lineages.branch_of(index, entity.serial)

    def _find(self) -> Entity | None:
        if self._batch.closed or self._batch.lineages.branch_of(self._index, self._serial) != self._branch:
            return None
        world = self._world
        if world.state.seed != self._seed:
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
        return self._find() is not None

    @property
    def item(self) -> str | None:
        """What a dropped item or a falling block is, or what a mob carries: a sheep's wool or a pig's saddle."""
        stack = described(self._body.stack)
        return stack[0] if stack else None

    @property
    def count(self) -> int:
        """How many a dropped item holds, or the points in an orb."""
        return self._body.xp if self._kind == Kind.XP_ORB else self._body.stack.count

    @property
    def fuse(self) -> int | None:
        """The ticks until it explodes; None unless its fuse is burning."""
        body = self._body
        burning = body.fuse_ticks > 0 or self._kind == Kind.TNT
        return content().kinds[self._kind].fuse - body.fuse_ticks if burning else None

    @property
    def goal(self) -> str | None:
        """What a mob is doing, such as "wander" or "chase"."""
        return Goal(self._body.mind.goal).name.lower() if content().kinds[self._kind].group >= Group.MONSTER else None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, EntityView) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[Any, ...]:
        return self._batch, self._index, self._branch, self._seed, self._serial

    @holding_lock
    def __repr__(self) -> str:
        return (
            "<{} at ({:.2f}, {:.2f}, {:.2f})>".format(self.kind, *self.pos) if self.exists else f"<{self.kind}, gone>"
        )
