"""`WorldView`: reading and editing one world's blocks, entities and time, for scenes, curricula and debugging."""

import itertools
import math
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from voxelgym.batch.batch import Batch
from voxelgym.batch.block_fill import fill_box
from voxelgym.batch.container_view import ContainerView, read_sign
from voxelgym.batch.content_view import ContentView, Recipe, content_view, episode_recipes
from voxelgym.batch.coordinates import Cell, Vector, checked_cell, checked_position, dimension_name, local_cell
from voxelgym.batch.entity_views import EntityView
from voxelgym.batch.landmarks import locate
from voxelgym.batch.locking import synchronized
from voxelgym.batch.player_view import PlayerView
from voxelgym.batch.spawning import spawn_entity
from voxelgym.batch.view import View
from voxelgym.content.ids import Biome, Block, lookup
from voxelgym.content.tables import DATA_VALUES
from voxelgym.errors import check_int
from voxelgym.saves.writing import save_world
from voxelgym.sim.scenario.blueprint import is_in_shape
from voxelgym.sim.scenario.places import goal_point
from voxelgym.sim.world.blocks import get_data
from voxelgym.sim.world.dimensions import dimension_at, origin_at, origin_of
from voxelgym.sim.world.read_region import read_biomes, read_blocks
from voxelgym.sim.worldgen.heightmap import is_buildable
from voxelgym.state.dimensions import DIMENSION_NAMES, Dimension
from voxelgym.state.task import Terrain
from voxelgym.state.world import BORDER, CLASSIC_HEIGHT, CLASSIC_SIDE, DAY_TICKS, HEIGHT, MAX_EDITS, all_entities


def _checked_box(
    lo: Any, hi: Any, dimension: int, lowest: int = -BORDER, highest: int = BORDER
) -> tuple[Cell, list[int]]:
    """Return the stored lowest corner and the size of a user's box, or raise ValueError if it is empty or too large."""
    ends = [checked_cell(what, cell, lowest, highest, dimension) for what, cell in (("lo", lo), ("hi", hi))]
    lo, hi = ((x - origin_of(dimension), y, z) for x, y, z in ends)
    size = [high - low + 1 for low, high in zip(lo, hi, strict=True)]
    if min(size) < 1:
        raise ValueError(f"lo must not be above hi on any axis, but lo is {lo} and hi is {hi}.")
    if math.prod(size) > MAX_EDITS:
        raise ValueError(f"A box may hold {MAX_EDITS:,} blocks, and {lo} to {hi} holds {math.prod(size):,}.")
    return ends[0], size


@synchronized
class WorldView(View):
    """A live view of one world, from `env.unwrapped.world` or `envs.unwrapped.worlds[i]`, on any device.

    Changes show in the next step's observation, and a reset discards them. Coordinates are in blocks, with y up.
    """

    __slots__ = ()

    @property
    def seed(self) -> int:
        """The seed of this episode. `reset(seed=seed)` starts the episode again."""
        return self._world.state.seed % 2**64

    @property
    def task(self) -> str:
        """The id of this episode's task."""
        return self._batch.config_of(self._index).file.id

    @property
    def content(self) -> ContentView:
        """The blocks, items and recipes of this episode's task, read-only."""
        return content_view(self._batch.config_of(self._index))

    @property
    def goal(self) -> Vector | None:
        """The (x, y, z) that the compass points at, or None: the middle of the floor of the goal or the blueprint."""
        if "compass" not in self._batch.config_of(self._index).file.extra_sensors:
            return None
        x, y, z = goal_point(self._world)
        return x - origin_at(x), y, z

    @property
    def start_dimension(self) -> str:
        """The dimension in which this episode started, and which `goal` and `blueprint` are in."""
        return dimension_name(self._world.state.scenery.origin_x)

    @property
    def instruction(self) -> str:
        """What to do in this episode, in English: the first player's `instruction`."""
        return PlayerView(self._batch, self._index, 0).instruction

    @property
    def blueprint(self) -> dict[Cell, Any]:
        """The `Block` that each (x, y, z) cell of the building site must hold. Cells outside the shape map to air."""
        world = self._world
        site, block = world.state.scenery.site, self._content.block(world.task.stage.blueprint.block)
        spans = (
            range(site.x, site.x + site.size_x),
            range(site.y, site.y + site.size_y),
            range(site.z, site.z + site.size_z),
        )
        cells = itertools.product(*spans)
        return {local_cell(cell): block if is_in_shape(world, *cell) else Block.AIR for cell in cells}

    @property
    def tick(self) -> int:
        """The ticks since the episode began or, in a task with trials, this trial. There are 20 in a second."""
        return self._world.state.tick

    @property
    def trial(self) -> int:
        """The number of this episode's present trial, from 0. It is always 0 in a task with no trials."""
        return self._world.state.trial

    @property
    def time(self) -> int:
        """The time of day in ticks: 0 is sunrise, 6000 noon, 12000 sunset and 18000 midnight. Settable."""
        return self._world.state.time

    @time.setter
    def time(self, value: int) -> None:
        self._world.state.time = check_int("time", value, 0, 2**62) % DAY_TICKS

    @property
    def players(self) -> tuple[PlayerView, ...]:
        """A view of each player, in the order of the agents."""
        return tuple(PlayerView(self._batch, self._index, player) for player in range(self._batch.players))

    def _cell(self, cell: Any, dimension: str) -> Cell:
        """Check a user's (x, y, z) and dimension, and return the stored cell."""
        return checked_cell("The place", cell, dimension=self._dimension(dimension))

    def reveal_recipes(self) -> dict[str, Recipe]:
        """Look up this episode's shuffled recipes. They are privileged information, which an agent must find by trying.

        Returns:
            The recipe of each item of `content.shuffled`, by its name.
        """
        return episode_recipes(self._batch.config_of(self._index), self.seed)

    def get_block(self, x: int, y: int, z: int, *, dimension: str = "overworld") -> Any:
        """Read one block. Above and below the world there is air.

        Args:
            x: The block's x coordinate, an integer.
            y: Its height.
            z: Its z coordinate.
            dimension: "overworld", "nether" or "end".

        Returns:
            A `Block` or, for a block of a content pack, a member of `content.Block`.

        Raises:
            ValueError: A coordinate is not an integer, or is beyond the world border.
        """
        return self._content.block(read_blocks(self._world, self._cell((x, y, z), dimension), [1, 1, 1]).item())

    def biome(self, x: int, z: int, *, dimension: str = "overworld") -> str | None:
        """Name the biome at a place.

        Args:
            x: The x coordinate of a block, an integer.
            z: Its z coordinate.
            dimension: "overworld", "nether" or "end".

        Returns:
            A name such as `"desert"` or `"snowy_tundra"`, or None if the terrain is not `"biomes"`. The Nether and the
            End are one biome each, `"nether"` and `"end"`.

        Raises:
            ValueError: A coordinate is not an integer, or is beyond the world border.
        """
        (x, _, z), world = self._cell((x, 0, z), dimension), self._world
        if dimension_at(x) != Dimension.OVERWORLD:
            return DIMENSION_NAMES[dimension_at(x)]
        return Biome(read_biomes(world, x, z).item()).name.lower() if world.task.terrain == Terrain.BIOMES else None

    def locate(self, name: str, near: Sequence[float] | None = None) -> Cell:
        """Find the nearest generated structure. It is privileged information, for curricula, experts and tests.

        Args:
            name: "stronghold" for the top of its spiral stair, which eyes of ender fly to; "portal_room" for the middle
                of that stronghold's twelve frames; and in the Nether, "fortress" for the air over the middle of its
                first crossing, or "blaze_spawner" for the nearer of that fortress's spawners.
            near: An (x, y, z) or (x, z) in the structure's dimension. By default it is the first player's position,
                scaled by 8 if a Nether portal lies between.

        Returns:
            The (x, y, z) of a block in the structure's dimension. Edits and a saved world's chunks are ignored.

        Raises:
            ValueError: An argument is invalid, or the world has no dimensions.
        """
        return locate(self._world, name, near)

    def get_data(self, x: int, y: int, z: int, *, dimension: str = "overworld") -> int:
        """Read a block's data value, which holds such things as its facing or a fluid's level.

        Args:
            x: The block's x coordinate, an integer.
            y: Its height.
            z: Its z coordinate.
            dimension: "overworld", "nether" or "end".

        Returns:
            A number from 0 to 15.

        Raises:
            ValueError: A coordinate is not an integer, or is beyond the world border.
        """
        return get_data(self._world, *self._cell((x, y, z), dimension))

    def get_blocks(self, lo: Sequence[int], hi: Sequence[int], *, dimension: str = "overworld") -> np.ndarray:
        """Read a box of blocks.

        Args:
            lo: The (x, y, z) of the lowest corner.
            hi: The (x, y, z) of the highest corner, inclusive.
            dimension: "overworld", "nether" or "end".

        Returns:
            An array of block ids, indexed `[x, y, z]` from `lo`.

        Raises:
            ValueError: A corner is invalid, `lo` is above `hi` on some axis, or the box is too large.
        """
        corner, size = _checked_box(lo, hi, self._dimension(dimension))
        return read_blocks(self._world, corner, size)

    def set_block(
        self, x: int, y: int, z: int, block: str | int, data: int = 0, *, dimension: str = "overworld"
    ) -> None:
        """Set one block, as `fill` does.

        Args:
            x: The block's x coordinate, an integer.
            y: Its height, from 0 to 127.
            z: Its z coordinate.
            block: A block's name or id.
            data: Its data value, from 0 to 15.
            dimension: "overworld", "nether" or "end".

        Raises:
            ValueError: An argument is invalid, or the world can store no more edits.
        """
        self.fill((x, y, z), (x, y, z), block, data, dimension=dimension)

    def fill(
        self, lo: Sequence[int], hi: Sequence[int], block: str | int, data: int = 0, *, dimension: str = "overworld"
    ) -> None:
        """Set every block of a box. Fluids, sand and redstone then react, and a replaced container loses its contents.

        Args:
            lo: The (x, y, z) of the lowest corner, with y from 0 to 127.
            hi: The (x, y, z) of the highest corner, inclusive.
            block: A block's name or id.
            data: Its data value, from 0 to 15.
            dimension: "overworld", "nether" or "end".

        Raises:
            ValueError: An argument is invalid, the box is outside the world, or the world cannot store so many edits.
        """
        corner, size = _checked_box(lo, hi, self._dimension(dimension), 0, HEIGHT - 1)
        for cell in (corner, tuple(low + side - 1 for low, side in zip(corner, size, strict=True))):
            if not is_buildable(self._world, *cell):
                raise ValueError(
                    f"{cell} is outside classic terrain, which is {CLASSIC_SIDE} wide and {CLASSIC_HEIGHT} high."
                )
        block, data = int(lookup(self._content.Block, block)), check_int("data", data, 0, DATA_VALUES - 1)
        fill_box(*self._batch.on_host(self._index), corner, size, block, data)

    def container(self, x: int, y: int, z: int, *, dimension: str = "overworld") -> ContainerView:
        """Get a view of a chest or a furnace.

        Args:
            x: The block's x coordinate, an integer.
            y: Its height.
            z: Its z coordinate.
            dimension: "overworld", "nether" or "end".

        Returns:
            A live `ContainerView`.

        Raises:
            ValueError: The block there is neither a chest nor a furnace.
        """
        return ContainerView(self._batch, self._index, self._cell((x, y, z), dimension))

    def sign(self, x: int, y: int, z: int, *, dimension: str = "overworld") -> tuple[str, ...]:
        """Read the text of a sign.

        Args:
            x: The block's x coordinate, an integer.
            y: Its height.
            z: Its z coordinate.
            dimension: "overworld", "nether" or "end".

        Returns:
            Its four lines.

        Raises:
            ValueError: The block there is not a sign.
        """
        return read_sign(self._content, self._world, self._cell((x, y, z), dimension))

    def spawn(
        self,
        kind: str | int,
        pos: Sequence[float],
        *,
        item: str | int | None = None,
        count: int = 1,
        dimension: str = "overworld",
    ) -> EntityView:
        """Add an entity.

        Args:
            kind: The name or id of a `Kind`, such as "pig".
            pos: The (x, y, z) of the centre of its feet.
            item: The item of a dropped stack or a falling block, or a sheep's wool or a pig's saddle.
            count: The number of items in a dropped stack, or the experience points in an orb.
            dimension: "overworld", "nether" or "end".

        Returns:
            A live view of the new entity.

        Raises:
            ValueError: An argument is invalid or does not suit the kind, or the world has no room for more entities.
        """
        found, place = lookup(self._content.Kind, kind), checked_position(pos, self._dimension(dimension))
        entity = spawn_entity(self._content, *self._batch.on_host(self._index), found, place, item, count)
        return EntityView(self._batch, self._index, entity)

    def entities(self, *, dimension: str | None = None) -> list[EntityView]:
        """List every entity but the players, including those that are parked (paused, as they are far from players).

        Args:
            dimension: "overworld", "nether" or "end" for only those that are there, or None for all.

        Returns:
            A live view of each, oldest first.

        Raises:
            ValueError: The world has no such dimension.
        """
        found = all_entities(self._world)
        if dimension is not None:
            origin = origin_of(self._dimension(dimension))
            found = [entity for entity in found if origin_at(entity.x) == origin]
        return [EntityView(self._batch, self._index, entity) for entity in found]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Save the world as a folder in the layout of Minecraft Alpha, which the option `terrain=path` opens.

        Args:
            path: A new or empty folder, or a saved world to replace.

        Raises:
            ValueError: `path` holds something other than a readable world, or cannot be written.
            OSError: Writing failed, as on a full disk. An earlier world at `path` is unchanged.
        """
        config = self._batch.config_of(self._index)
        save_world(path, self._world, config.map, self._content, config.generator_settings)


class WorldViews(Sequence[WorldView]):
    """The sequence that `VoxelVectorEnv.worlds` returns. It makes each view on demand."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch

    def __len__(self) -> int:
        return self._batch.count

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        return [self[one] for one in chosen] if isinstance(chosen, range) else WorldView(self._batch, chosen)
