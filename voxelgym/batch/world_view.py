"""The live view of one world, for scenes, curricula and debugging."""

import itertools
import math
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from voxelgym.batch.batch import Batch
from voxelgym.batch.container_view import ContainerView, read_sign
from voxelgym.batch.entity_views import EntityView
from voxelgym.batch.filling import fill_box
from voxelgym.batch.locking import synchronized
from voxelgym.batch.places import Cell, Vector, checked_cell, checked_position
from voxelgym.batch.player_view import PlayerView
from voxelgym.batch.spawning import spawn_entity
from voxelgym.batch.view import View
from voxelgym.content.ids import Block, Kind, lookup
from voxelgym.content.tables import DATA_VALUES
from voxelgym.errors import check_int
from voxelgym.saves.writing import save_world
from voxelgym.sim.scenario.blueprint import is_in_shape
from voxelgym.sim.scenario.places import goal_point
from voxelgym.sim.world.blocks import get_data
from voxelgym.sim.world.read_region import read_blocks
from voxelgym.sim.worldgen.heightmap import is_buildable
from voxelgym.state.world import CLASSIC_HEIGHT, CLASSIC_SIDE, DAY_TICKS, HEIGHT, MAX_EDITS, all_entities


def _size(lo: Cell, hi: Cell) -> list[int]:
    size = [high - low + 1 for low, high in zip(lo, hi, strict=True)]
    if min(size) < 1:
        raise ValueError(f"lo must not be above hi on any axis, but lo is {lo} and hi is {hi}.")
    if math.prod(size) > MAX_EDITS:
        raise ValueError(f"A box may hold {MAX_EDITS:,} blocks, and {lo} to {hi} holds {math.prod(size):,}.")
    return size


@synchronized
class WorldView(View):
    """One world of an env, from `env.unwrapped.world` or `envs.unwrapped.worlds[i]`. Changes show in the next step."""

    __slots__ = ()

    @property
    def seed(self) -> int:
        """The seed of this episode: `reset(seed=seed)` starts it again."""
        return self._world.state.seed % 2**64

    @property
    def task(self) -> str:
        """The id of this episode's task."""
        return self._batch.setup_of(self._index).file.id

    @property
    def goal(self) -> Vector | None:
        """What the compass points at: the middle of the floor of the task's goal, or of its blueprint."""
        return goal_point(self._world) if self._batch.setup_of(self._index).file.extra_sensors else None

    @property
    def blueprint(self) -> dict[Cell, Any]:
        """Each cell of the site to build on, with the Block that it must hold; air for one that must not hold it."""
        world = self._world
        site, block = world.state.scenery.site, Block(world.task.stage.blueprint.block)
        spans = (
            range(site.x, site.x + site.size_x),
            range(site.y, site.y + site.size_y),
            range(site.z, site.z + site.size_z),
        )
        return {cell: block if is_in_shape(world, *cell) else Block.AIR for cell in itertools.product(*spans)}

    @property
    def tick(self) -> int:
        """Ticks since the episode began."""
        return self._world.state.tick

    @property
    def time(self) -> int:
        """The time of day in ticks: 0 is sunrise, 6000 noon, 12000 sunset and 18000 midnight."""
        return self._world.state.time

    @time.setter
    def time(self, value: int) -> None:
        self._world.state.time = check_int("time", value, 0, 2**62) % DAY_TICKS

    @property
    def players(self) -> tuple[PlayerView, ...]:
        return tuple(PlayerView(self._batch, self._index, player) for player in range(self._batch.players))

    def get_block(self, x: int, y: int, z: int) -> Any:
        """The Block at a place. Above and below the world there is air."""
        return Block(read_blocks(self._world, checked_cell("The place", (x, y, z)), [1, 1, 1]).item())

    def get_data(self, x: int, y: int, z: int) -> int:
        """The block's data value, from 0 to 15."""
        return get_data(self._world, *checked_cell("The place", (x, y, z)))

    def get_blocks(self, lo: Sequence[int], hi: Sequence[int]) -> np.ndarray:
        """The block ids from lo to hi inclusive, indexed [x, y, z]."""
        corner = checked_cell("lo", lo)
        return read_blocks(self._world, corner, _size(corner, checked_cell("hi", hi)))

    def set_block(self, x: int, y: int, z: int, block: str | int, data: int = 0) -> None:
        self.fill((x, y, z), (x, y, z), block, data)

    def fill(self, lo: Sequence[int], hi: Sequence[int], block: str | int, data: int = 0) -> None:
        """Sets every block from lo to hi inclusive."""
        corner, far_corner = checked_cell("lo", lo, 0, HEIGHT - 1), checked_cell("hi", hi, 0, HEIGHT - 1)
        size = _size(corner, far_corner)
        for cell in (corner, far_corner):
            if not is_buildable(self._world, *cell):
                raise ValueError(
                    f"{cell} is outside classic terrain, which is {CLASSIC_SIDE} wide and {CLASSIC_HEIGHT} high."
                )
        block, data = int(lookup(Block, block)), check_int("data", data, 0, DATA_VALUES - 1)
        fill_box(*self._batch.on_host(self._index), corner, size, block, data)

    def container(self, x: int, y: int, z: int) -> ContainerView:
        """A view of the chest or furnace at a place."""
        return ContainerView(self._batch, self._index, checked_cell("The place", (x, y, z)))

    def sign(self, x: int, y: int, z: int) -> tuple[str, ...]:
        """The four lines of the sign at a place."""
        return read_sign(self._world, checked_cell("The place", (x, y, z)))

    def spawn(
        self, kind: str | int, pos: Sequence[float], *, item: str | int | None = None, count: int = 1
    ) -> EntityView:
        """Adds an entity with its feet at `pos`.

        `item` is what a dropped item or a falling block is, a sheep's wool or a pig's saddle. `count` is the size of a
        dropped item, or the points in an orb.
        """
        found, place = lookup(Kind, kind), checked_position(pos)
        entity = spawn_entity(*self._batch.on_host(self._index), found, place, item, count)
        return EntityView(self._batch, self._index, entity)

    def entities(self) -> list[EntityView]:
        """Every entity but the players, oldest first, including those parked outside the simulated radius."""
        return [EntityView(self._batch, self._index, entity) for entity in all_entities(self._world)]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a folder that `terrain=path` opens, in the layout of Minecraft Alpha. It may replace only a world."""
        save_world(path, self._world, self._batch.setup_of(self._index).map)


class WorldViews(Sequence[WorldView]):
    def __init__(self, batch: Batch) -> None:
        self._batch = batch

    def __len__(self) -> int:
        return self._batch.count

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        return [self[one] for one in chosen] if isinstance(chosen, range) else WorldView(self._batch, chosen)
