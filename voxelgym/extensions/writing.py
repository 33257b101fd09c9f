"""The functions of `voxelgym.ext` that change a world. Only tick rules may call them.

While a tick rule runs, `world.state.effort` is what is left of the tick rules' own budget: see budget.py.
"""

from voxelgym.content.ids import Block, Kind
from voxelgym.content.tables import DATA_VALUES, Form, Group
from voxelgym.extensions.reading import Entity, exists, is_inside, is_player
from voxelgym.jit import rule
from voxelgym.jit.language import require
from voxelgym.sim.blocks.changes import change_block
from voxelgym.sim.entities.damage import apply_damage
from voxelgym.sim.entities.pool import add_entity
from voxelgym.sim.items import inventory
from voxelgym.sim.vehicles.riding import dismount
from voxelgym.sim.world.blocks import get_block, get_data
from voxelgym.sim.worldgen.heightmap import is_buildable
from voxelgym.state.extension import STATE_SIZE
from voxelgym.state.task import INVENTORY_SLOTS
from voxelgym.state.world import MAX_ABS_Y, World


@rule
def _is_item(world: World, item: int) -> bool:
    return 0 < item < len(world.content.items) and world.content.items[item].stack > 0


@rule
def set_state(world: World, index: int, value: float) -> None:
    """Store a `value` in `world` at `index`, from 0 to 15. Snapshots keep it, and a new episode starts with zeros."""
    require(0 <= index < STATE_SIZE and value <= value)  # NaN has different bits on different processors
    world.extension[0].values[index] = value


@rule
def set_block(world: World, x: int, y: int, z: int, block: int, data: int = 0) -> bool:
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
    require(0 <= block < len(world.content.blocks) and 0 <= data < DATA_VALUES)
    require(block == Block.AIR or world.content.blocks[block].form != Form.NONE)
    if not (is_inside(x, y, z) and is_buildable(world, x, y, z)):
        return False
    if get_block(world, x, y, z) == block and get_data(world, x, y, z) == data:
        return True
    require(world.state.effort > 0)
    return change_block(world, x, y, z, block, data)


@rule
def spawn(world: World, kind: int, x: float, y: float, z: float) -> Entity:
    """Add a mob, a vehicle or lit TNT of this `kind` to `world`, with its feet at (`x`, `y`, `z`), and return it."""
    require(0 < kind < len(world.content.kinds) and kind != Kind.PLAYER and is_inside(x, y, z) and abs(y) <= MAX_ABS_Y)
    require((world.content.kinds[kind].group >= Group.VEHICLE or kind == Kind.TNT) and world.state.effort > 0)
    return world, add_entity(world, kind, x, y, z)


@rule
def teleport(entity: Entity, x: float, y: float, z: float) -> None:
    """Move the feet of an `entity` to (`x`, `y`, `z`). That ends any fall or ride."""
    require(exists(entity) and is_inside(x, y, z) and abs(y) <= MAX_ABS_Y)
    body = entity[0].entities[entity[1]]
    if body.vehicle != 0:
        dismount(entity[0], body)
    body.x, body.y, body.z, body.fall_distance, body.on_ground = x, y, z, 0.0, False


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
def end_episode(world: World, success: bool = False) -> None:
    """Terminate the episode of `world` at the end of this step, for every player, as a `success` or not."""
    for index in range(len(world.players)):
        score = world.players[index].score
        score.finished, score.succeeded = True, score.succeeded or (success and not score.out)
