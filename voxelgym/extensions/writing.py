"""The functions of `voxelgym.ext` that change a world. Only tick rules may call them.

While a tick rule runs, `world.state.effort` is what is left of the tick rules' own budget: see budget.py.
"""

from voxelgym.content.ids import Block, Kind
from voxelgym.content.tables import DATA_VALUES, Form, Group
from voxelgym.extensions.reading import Entity, Region, exists, is_inside, is_player
from voxelgym.jit import floor, rule
from voxelgym.jit.language import require
from voxelgym.sim.blocks.changes import change_block
from voxelgym.sim.entities.damage import apply_damage
from voxelgym.sim.entities.pool import add_entity
from voxelgym.sim.items import inventory
from voxelgym.sim.vehicles.riding import dismount
from voxelgym.sim.world.blocks import get_block, get_data
from voxelgym.sim.world.dimensions import dimension_at, has_dimensions, origin_of
from voxelgym.sim.worldgen.heightmap import is_buildable
from voxelgym.state.extension import STATE_SIZE
from voxelgym.state.task import INVENTORY_SLOTS
from voxelgym.state.world import MAX_ABS_Y, World

_SAME_DIMENSION = -1


@rule
def _is_item(world: World, item: int) -> bool:
    return 0 < item < len(world.content.items) and world.content.items[item].stack > 0


@rule
def set_state(world: Region, index: int, value: float) -> None:
    """Store a `value` in `world` at `index`, from 0 to 15. Snapshots keep it, and a new episode starts with zeros."""
    require(0 <= index < STATE_SIZE and value <= value)  # NaN has different bits on different processors
    world[0].extension[0].values[index] = value


@rule
def set_block(world: Region, x: int, y: int, z: int, block: int, data: int = 0) -> bool:
    """Set a block, as if it had been placed or broken in play: its neighbours react, and a chest spills.

    Args:
        world: The world.
        x: The block's place, with `y` and `z`.
        y: From 0 to 127.
        z: See `x`.
        block: The new block's id.
        data: Its data value, from 0 to 15.

    Returns:
        False if the place is outside the world, where nothing is set.
    """
    w, stored_x = world[0], origin_of(world[1][0]) + x
    require(0 <= block < len(w.content.blocks) and 0 <= data < DATA_VALUES)
    require(block == Block.AIR or w.content.blocks[block].form != Form.NONE)
    if not (is_inside(world, x, y, z) and is_buildable(w, stored_x, y, z)):
        return False
    if get_block(w, stored_x, y, z) == block and get_data(w, stored_x, y, z) == data:
        return True
    require(w.state.effort > 0)
    return change_block(w, stored_x, y, z, block, data)


@rule
def spawn(world: Region, kind: int, x: float, y: float, z: float) -> Entity:
    """Add a mob, vehicle, crystal or lit TNT of a `kind` to `world`, with its feet at (`x`, `y`, `z`). Return it."""
    w, origin = world[0], origin_of(world[1][0])
    require(
        0 < kind < len(w.content.kinds) and kind != Kind.PLAYER and is_inside(world, x, y, z) and abs(y) <= MAX_ABS_Y
    )
    require(w.content.kinds[kind].group >= Group.VEHICLE or kind in (Kind.TNT, Kind.END_CRYSTAL))
    require((has_dimensions(w) or not w.content.kinds[kind].dimensional) and w.state.effort > 0)
    return w, add_entity(w, kind, x + origin if origin != 0 else x, y, z)


@rule
def teleport(entity: Entity, x: float, y: float, z: float, dimension: int = _SAME_DIMENSION) -> None:
    """Move the feet of an `entity` to (`x`, `y`, `z`), in its own or another `dimension`. Any fall or ride ends."""
    require(exists(entity))
    body = entity[0].entities[entity[1]]
    target = dimension_at(floor(body.x)) if dimension == _SAME_DIMENSION else dimension
    require(is_inside((entity[0], (target,)), x, y, z) and abs(y) <= MAX_ABS_Y)
    stored_x = x + origin_of(target) if target != 0 else x
    if body.vehicle != 0:
        dismount(entity[0], body)
    body.x, body.y, body.z, body.fall_distance, body.on_ground = stored_x, y, z, 0.0, False


@rule
def damage(entity: Entity, amount: float) -> None:
    """Hurt an `entity` by an `amount` of half hearts, as a fall does: for 10 ticks after, only a harder hit counts."""
    require(exists(entity) and 0.0 <= amount <= 1000.0)
    apply_damage(entity[0], entity[0].entities[entity[1]], amount, False)


@rule
def set_health(entity: Entity, health: float) -> None:
    """Set the `health` of a living `entity`, in half hearts, held between 0 and the most that its kind has."""
    require(exists(entity) and health <= health)
    body = entity[0].entities[entity[1]]
    if body.health > 0.0:
        body.health = min(max(health, 0.0), entity[0].content.kinds[body.kind].health)


@rule
def give(player: Entity, item: int, count: int = 1) -> int:
    """Add `count` of an `item` to the inventory of a `player`, as if picked up, and return how many fitted."""
    world, index = player
    require(is_player(player) and _is_item(world, item) and count >= 0)
    return inventory.give(world, world.players[index], item, min(count, 64 * INVENTORY_SLOTS), 0)


@rule
def take(player: Entity, item: int, count: int = 1) -> int:
    """Remove up to `count` of an `item` from the inventory of a `player`, and return how many there were to take."""
    world, index = player
    require(is_player(player) and _is_item(world, item) and count >= 0)
    taken = min(count, inventory.count_of(world.players[index], item))
    inventory.consume(world.players[index], item, item, taken, False)
    return taken


@rule
def end_episode(world: Region, success: bool = False) -> None:
    """Terminate the episode of `world` at the end of this step, for every player, as a `success` or not."""
    for index in range(len(world[0].players)):
        score = world[0].players[index].score
        score.finished, score.succeeded = True, score.succeeded or (success and not score.out)
