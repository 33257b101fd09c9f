"""The functions of `voxelgym.ext` that read a world. They use no scratch memory, so sensors can run side by side.

Each checks its arguments with `require`, in its own body: only the direct caller, the user's code, sees a failure.
Users' code has local x, which these functions convert to and from stored x: see state/dimensions.py.
"""

import math
from typing import Annotated

from voxelgym.content.ids import Block
from voxelgym.jit import floor, rule
from voxelgym.jit.language import require
from voxelgym.sim import angles
from voxelgym.sim.entities.pool import distance_between, eye_y
from voxelgym.sim.items.inventory import count_of, held_stack
from voxelgym.sim.physics.raycast import NEVER, RayFilter, hit_block
from voxelgym.sim.rng import RngStream, hash32, rng_tick, uniform
from voxelgym.sim.world.blocks import get_block, get_data
from voxelgym.sim.world.dimensions import border_of, dimension_at, has_dimensions, origin_at, origin_of
from voxelgym.state.dimensions import Dimension
from voxelgym.state.entity import NOBODY
from voxelgym.state.extension import STATE_SIZE
from voxelgym.state.world import BORDER, SIMULATED_RADIUS, World

# What users know as a world: one dimension of a World. The Dimension is nested, so that an Entity does not fit.
Region = Annotated[tuple[World, tuple[int]], "World"]
Entity = tuple[World, int]  # a world, and an index in its pool of entities
MAX_RAY = 128.0  # blocks


@rule
def is_dimension(w: World, number: int) -> bool:
    """Tell whether a world has the Dimension with this number."""
    return 0 <= number <= (Dimension.END if has_dimensions(w) else Dimension.OVERWORLD)


@rule
def is_inside(world: Region, x: float, y: float, z: float) -> bool:
    """Tell whether a point is within its dimension's border on each axis. NaN is not."""
    border = border_of(world[1][0])
    return is_dimension(world[0], world[1][0]) and abs(x) <= border and abs(y) <= BORDER and abs(z) <= border


@rule
def is_player(entity: Entity) -> bool:
    """Tell whether an entity is one of the players."""
    return 0 <= entity[1] < len(entity[0].players)


@rule
def in_dimension(world: Region, dimension: int) -> Region:
    """Return `world` with its places in another `dimension`, a `Dimension`.

    The world that a sensor or a reward is given has its places in the dimension of its player. A tick rule's has them
    in that of player 0.
    """
    require(is_dimension(world[0], dimension))
    return world[0], (dimension,)


@rule
def tick(world: Region) -> int:
    """Return the number of ticks that `world` has finished in this episode. There are 20 in a second."""
    return world[0].state.tick


@rule
def time(world: Region) -> int:
    """Return the time of day in `world`, in ticks: 0 is sunrise, 6000 noon, 12000 sunset and 18000 midnight."""
    return world[0].state.time


@rule
def random(world: Region, key: int) -> float:
    """Return a random number from 0 up to 1, which depends only on the seed of `world`, its tick and `key`.

    So two calls with the same key in one tick agree. Give each draw an int of its own.
    """
    return uniform(hash32(rng_tick(world[0], RngStream.EXTENSION, key, key >> 32)))


@rule
def get_state(world: Region, index: int) -> float:
    """Return the number that `set_state` stored in `world` at `index`, from 0 to 15. It is 0.0 in a new episode."""
    require(0 <= index < STATE_SIZE)
    return world[0].extension[0].values[index] if len(world[0].extension) else 0.0


@rule
def block_at(world: Region, x: int, y: int, z: int) -> int:
    """Return the id of the block at (`x`, `y`, `z`) in `world`. Above, below and beyond the world there is air."""
    return get_block(world[0], origin_of(world[1][0]) + x, y, z) if is_inside(world, x, y, z) else Block.AIR


@rule
def data_at(world: Region, x: int, y: int, z: int) -> int:
    """Return the data value, from 0 to 15, of the block at (`x`, `y`, `z`) in `world`."""
    return get_data(world[0], origin_of(world[1][0]) + x, y, z) if is_inside(world, x, y, z) else 0


@rule
def raycast(
    world: Region, origin: tuple[float, float, float], direction: tuple[float, float, float], reach: float
) -> tuple[float, int, int, int, int]:
    """Find the first block along a ray. Fluids do not stop it.

    Args:
        world: The world.
        origin: The point (x, y, z) where the ray starts, such as `eyes(player)`.
        direction: A vector of any length but 0, such as `look(player)`.
        reach: How far to look, up to 128 blocks.

    Returns:
        The distance, the block's id, and its x, y and z. With no block in reach, that is `reach` and air.
    """
    (x, y, z), (dx, dy, dz) = origin, direction
    length = math.sqrt(dx * dx + dy * dy + dz * dz)
    require(is_inside(world, x, y, z) and 0.0 < length < NEVER and 0.0 <= reach <= MAX_RAY)
    w, shift = world[0], origin_of(world[1][0])
    ray = x + shift, y, z, dx / length, dy / length, dz / length
    far, at_x, at_y, at_z, _ = hit_block(w, ray, reach, RayFilter.SHAPES)
    block = get_block(w, at_x, at_y, at_z) if far <= reach else Block.AIR
    return min(far, reach), block, at_x - origin_at(at_x), at_y, at_z


@rule
def num_players(world: Region) -> int:
    """Return the number of players in `world`, living or dead."""
    return len(world[0].players)


@rule
def player(world: Region, index: int) -> Entity:
    """Return the player of `world` with this `index`, from 0 up to `num_players(world)`."""
    require(0 <= index < len(world[0].players))
    return world[0], index


@rule
def num_slots(world: Region) -> int:
    """Return how many slots of `world` may hold an entity. They hold those near a player, in any dimension."""
    return world[0].state.entity_end


@rule
def entity(world: Region, slot: int) -> Entity:
    """Return the entity in a `slot` of `world`. The players have the first slots. Others may be empty: see `exists`."""
    return world[0], slot


@rule
def slot(entity: Entity) -> int:
    """Return the slot of an `entity`, which for a player is its index."""
    return entity[1]


@rule
def exists(entity: Entity) -> bool:
    """Tell whether there is an `entity`. If not, `kind` gives 0, and any other use of it is an error."""
    world, index = entity
    return 0 <= index < world.state.entity_end and world.entities[index].kind != 0 and not world.entities[index].removed


@rule
def kind(entity: Entity) -> int:
    """Return the id of the `Kind` of an `entity`, or 0 if there is none."""
    return entity[0].entities[entity[1]].kind if exists(entity) else 0


@rule
def _is_match(centre: Entity, other: int, wanted: int) -> bool:
    """Tell whether a slot holds a living entity of the wanted kind, or of any for 0, in the centre's dimension."""
    world, index = centre
    found = kind((world, other))
    if other == index or found == 0 or wanted not in (0, found):
        return False
    return world.entities[other].health > 0.0 and origin_at(world.entities[other].x) == origin_at(
        world.entities[index].x
    )


@rule
def nearest(entity: Entity, kind: int = 0, radius: float = SIMULATED_RADIUS) -> Entity:
    """Return the living entity of a `kind`, or of any for 0, that is nearest to `entity` and within `radius` blocks.

    There may be none: see `exists`.
    """
    require(exists(entity))
    (world, index), found, least = entity, NOBODY, radius
    for other in range(world.state.entity_end):
        if _is_match(entity, other, kind):
            gap = distance_between(world.entities[index], world.entities[other])
            if gap < least or (gap == least and found == NOBODY):
                found, least = other, gap
    return world, found


@rule
def count_near(entity: Entity, kind: int = 0, radius: float = SIMULATED_RADIUS) -> int:
    """Return how many other living entities of a `kind`, or of any for 0, are within `radius` blocks of `entity`."""
    require(exists(entity))
    (world, index), total = entity, 0
    for other in range(world.state.entity_end):
        if _is_match(entity, other, kind) and distance_between(world.entities[index], world.entities[other]) <= radius:
            total += 1
    return total


@rule
def dimension(entity: Entity) -> int:
    """Return the `Dimension` that an `entity` is in. Its position is measured there."""
    require(exists(entity))
    return dimension_at(floor(entity[0].entities[entity[1]].x))


@rule
def position(entity: Entity) -> tuple[float, float, float]:
    """Return the (x, y, z) of the centre of the feet of an `entity`, in blocks."""
    require(exists(entity))
    body = entity[0].entities[entity[1]]
    return body.x - origin_at(body.x), body.y, body.z


@rule
def cell(entity: Entity) -> tuple[int, int, int]:
    """Return the (x, y, z) of the block that holds the feet of an `entity`."""
    require(exists(entity))
    body = entity[0].entities[entity[1]]
    return floor(body.x) - origin_at(body.x), floor(body.y), floor(body.z)


@rule
def eyes(entity: Entity) -> tuple[float, float, float]:
    """Return the (x, y, z) of the eyes of an `entity`."""
    require(exists(entity))
    body = entity[0].entities[entity[1]]
    return body.x - origin_at(body.x), eye_y(entity[0], body), body.z


@rule
def velocity(entity: Entity) -> tuple[float, float, float]:
    """Return the velocity of an `entity`, in blocks a tick along x, y and z."""
    require(exists(entity))
    body = entity[0].entities[entity[1]]
    return body.vx, body.vy, body.vz


@rule
def rotation(entity: Entity) -> tuple[float, float]:
    """Return the yaw and pitch of an `entity`, in degrees. Yaw 0 faces +z and 90 faces -x; positive pitch is down."""
    require(exists(entity))
    body = entity[0].entities[entity[1]]
    return body.yaw, body.pitch


@rule
def look(entity: Entity) -> tuple[float, float, float]:
    """Return the unit vector along which an `entity` looks."""
    require(exists(entity))
    body = entity[0].entities[entity[1]]
    return angles.direction(body.yaw, body.pitch)


@rule
def health(entity: Entity) -> float:
    """Return the health of an `entity`, in half hearts. A player has up to 20."""
    require(exists(entity))
    return entity[0].entities[entity[1]].health


@rule
def food(player: Entity) -> int:
    """Return the food level of a `player`, from 0 to 20."""
    require(is_player(player))
    return player[0].players[player[1]].food


@rule
def count(player: Entity, item: int) -> int:
    """Return how many of an `item` a `player` has in its inventory."""
    require(is_player(player))
    return count_of(player[0].players[player[1]], item)


@rule
def held(player: Entity) -> int:
    """Return the id of the item in the hand of a `player`, or 0 for none."""
    require(is_player(player))
    return held_stack(player[0].players[player[1]]).item
