"""Fire spread: fire burns away flammable neighbours, and ignites the air next to flammable blocks near it.

A fire block's data value is its age, 0 to 15.
"""

from voxelgym.content.ids import Block
from voxelgym.content.tables import Behaviour, Face
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.blocks.changes import change_block
from voxelgym.sim.blocks.neighbour_updates import FIRE_DELAY
from voxelgym.sim.blocks.schedule import schedule
from voxelgym.sim.blocks.tnt import light_tnt
from voxelgym.sim.rng import RngStream, randint, rng_cell_tick
from voxelgym.sim.world.blocks import block_def_at, face_neighbour, get_block, get_data, neighbour_def
from voxelgym.sim.world.dimensions import dimension_at, has_dimensions
from voxelgym.sim.world.set_block import set_block
from voxelgym.state.dimensions import Dimension
from voxelgym.state.world import World

_MAX_AGE = 15
_MAX_AGE_WITHOUT_FUEL = 3  # with nothing flammable next to it, fire goes out once it is older than this
_MAX_FLAMMABILITY = 30  # the highest BlockDef.catches of any block


@rare_rule
def neighbour_flammability(w: World, x: int, y: int, z: int) -> int:
    """Return the highest flammability (BlockDef.catches) among a cell's six neighbours; 0 if none can burn."""
    most = 0
    for face in range(6):
        most = max(most, neighbour_def(w, x, y, z, face).catches)
    return most


@rule
def _is_everlasting(w: World, x: int, y: int, z: int) -> bool:
    """Return whether a fire is on netherrack, or on bedrock in the End."""
    under = get_block(w, x, y - 1, z)
    return under == Block.NETHERRACK or (under == Block.BEDROCK and dimension_at(x) == Dimension.END)


@rule
def _goes_out(w: World, x: int, y: int, z: int, age: int) -> bool:
    under = block_def_at(w, x, y - 1, z)
    if neighbour_flammability(w, x, y, z) == 0:
        return not under.solid or age > _MAX_AGE_WITHOUT_FUEL
    return age == _MAX_AGE and under.catches == 0 and rng_cell_tick(w, RngStream.FIRE, x, y, z, 0) & 3 == 0


@rule
def _burn_neighbours(w: World, x: int, y: int, z: int) -> None:
    """Give each flammable neighbour its chance to burn away, leaving fire or air. TNT is lit instead."""
    for face in range(6):
        bits, odds = rng_cell_tick(w, RngStream.FIRE, x, y, z, 1 + face), 250 if face >> 1 == Face.TOP >> 1 else 300
        if randint(bits, 0, odds - 1) < neighbour_def(w, x, y, z, face).burns:
            next_x, next_y, next_z = face_neighbour(x, y, z, face)
            if get_block(w, next_x, next_y, next_z) == Block.TNT:
                light_tnt(w, next_x, next_y, next_z, False)
            else:
                change_block(w, next_x, next_y, next_z, Block.FIRE if bits & 1 else Block.AIR, 0)


@rule
def _spread_to_air(w: World, x: int, y: int, z: int) -> None:
    """Try to ignite the air in the 3 x 3 cells from one below to four above; the higher, the less likely."""
    for cell in range(3 * 3 * 6):
        next_x, rise, next_z = x + cell % 3 - 1, cell // 9 - 1, z + cell // 3 % 3 - 1
        roll = randint(rng_cell_tick(w, RngStream.FIRE, x, y, z, 7 + cell), 0, 100 * max(rise, 1) - 1)
        if roll < _MAX_FLAMMABILITY and get_block(w, next_x, y + rise, next_z) == Block.AIR:
            if roll < neighbour_flammability(w, next_x, y + rise, next_z):
                change_block(w, next_x, y + rise, next_z, Block.FIRE, 0)


@rare_rule
def update_fire(w: World, x: int, y: int, z: int) -> None:
    """Run a fire block's update: it goes out, or ages, schedules its next update and may spread.

    An everlasting fire with nothing flammable next to it has no more updates, until a neighbour changes.
    """
    age = get_data(w, x, y, z)
    if has_dimensions(w) and _is_everlasting(w, x, y, z):
        if neighbour_flammability(w, x, y, z) == 0:
            return
    elif _goes_out(w, x, y, z, age):
        change_block(w, x, y, z, Block.AIR, 0)
        return
    set_block(w, x, y, z, Block.FIRE, min(age + 1, _MAX_AGE))
    schedule(w, x, y, z, Behaviour.FIRE, FIRE_DELAY)
    if age > 2 and (age % 2 == 0 or age == _MAX_AGE):
        w.state.effort -= 4
        _burn_neighbours(w, x, y, z)
        _spread_to_air(w, x, y, z)
