"""Fire ages from 0 to 15, eats what burns beside it, and jumps to the air round things that catch."""

from voxelgym.content.ids import Block
from voxelgym.content.tables import Behaviour, Face
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.blocks.changes import change_block
from voxelgym.sim.blocks.neighbour_updates import FIRE_DELAY
from voxelgym.sim.blocks.schedule import schedule
from voxelgym.sim.blocks.tnt import light_tnt
from voxelgym.sim.rng import RngStream, randint, rng_place
from voxelgym.sim.world.blocks import beyond_face, block_def_at, get_block, get_data, row_beyond
from voxelgym.sim.world.editing import set_block
from voxelgym.state.world import World

_OLDEST = 15
_UNFED_AGE = 3  # how old it gets with nothing to burn
_READIEST = 30  # the most readily that any block catches


@rare_rule
def catch_chance(w: World, x: int, y: int, z: int) -> int:
    """How readily the most flammable block beside a cell catches."""
    most = 0
    for face in range(6):
        most = max(most, row_beyond(w, x, y, z, face).catches)
    return most


@rule
def _goes_out(w: World, x: int, y: int, z: int, age: int) -> bool:
    under = block_def_at(w, x, y - 1, z)
    if catch_chance(w, x, y, z) == 0:
        return not under.solid or age > _UNFED_AGE
    return age == _OLDEST and under.catches == 0 and rng_place(w, RngStream.FIRE, x, y, z, 0) & 3 == 0


@rule
def _consume_neighbours(w: World, x: int, y: int, z: int) -> None:
    for face in range(6):
        bits, odds = rng_place(w, RngStream.FIRE, x, y, z, 1 + face), 250 if face >> 1 == Face.TOP >> 1 else 300
        if randint(bits, 0, odds - 1) < row_beyond(w, x, y, z, face).burns:
            next_x, next_y, next_z = beyond_face(x, y, z, face)
            if get_block(w, next_x, next_y, next_z) == Block.TNT:
                light_tnt(w, next_x, next_y, next_z, False)
            else:
                change_block(w, next_x, next_y, next_z, Block.FIRE if bits & 1 else Block.AIR, 0)


@rule
def _throw_sparks(w: World, x: int, y: int, z: int) -> None:
    """To the cells from one below to four above, less readily the higher they are."""
    for cell in range(3 * 3 * 6):
        next_x, rise, next_z = x + cell % 3 - 1, cell // 9 - 1, z + cell // 3 % 3 - 1
        roll = randint(rng_place(w, RngStream.FIRE, x, y, z, 7 + cell), 0, 100 * max(rise, 1) - 1)
        if roll < _READIEST and get_block(w, next_x, y + rise, next_z) == Block.AIR:
            if roll < catch_chance(w, next_x, y + rise, next_z):
                change_block(w, next_x, y + rise, next_z, Block.FIRE, 0)


@rare_rule
def update_fire(w: World, x: int, y: int, z: int) -> None:
    age = get_data(w, x, y, z)
    if _goes_out(w, x, y, z, age):
        change_block(w, x, y, z, Block.AIR, 0)
        return
    set_block(w, x, y, z, Block.FIRE, min(age + 1, _OLDEST))
    schedule(w, x, y, z, Behaviour.FIRE, FIRE_DELAY)
    if age > 2 and (age % 2 == 0 or age == _OLDEST):
        w.state.effort -= 4
        _consume_neighbours(w, x, y, z)
        _throw_sparks(w, x, y, z)
