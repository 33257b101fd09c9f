"""Build a task's structures at the start of an episode, as edits."""

from voxelgym.content.ids import Block
from voxelgym.content.tables import Behaviour
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.blocks.neighbour_updates import wake, wake_redstone
from voxelgym.sim.rule_params import sample_int
from voxelgym.sim.scenario.places import ScenarioPart, sample_position, scenario_key, set_box
from voxelgym.sim.world.edit_batches import add_to_batch, begin_batch, end_batch
from voxelgym.sim.world.edits import edit_run
from voxelgym.sim.worldgen.base import block_at
from voxelgym.sim.worldgen.heightmap import is_buildable
from voxelgym.state.scenario import UNTOUCHED, Structure
from voxelgym.state.world import HEIGHT, World

Triple = tuple[int, int, int]


@rule
def _row_start(structure: Structure, corner: Triple, y: int, z: int) -> int:
    """Return what to add to an x for the index in `Scenario.cells` of the structure's block at (x, y, z)."""
    return structure.first_cell + ((y - corner[1]) * structure.size.z + z - corner[2]) * structure.size.x - corner[0]


@rule
def _write_part(w: World, structure: Structure, corner: Triple, low: Triple, high: Triple) -> None:
    """Set the blocks of a structure from `low` up to `high`, which are in one chunk, in the order of their keys."""
    batch, cells = begin_batch(w), w.task.stage.cells
    for y in range(low[1], high[1]):
        for z in range(low[2], high[2]):
            row = _row_start(structure, corner, y, z)
            for x in range(low[0], high[0]):
                if cells[row + x] != UNTOUCHED and is_buildable(w, x, y, z):
                    batch = add_to_batch(w, batch, (x, y, z), cells[row + x] & 255, cells[row + x] >> 8)
    end_batch(w, batch)


@rule
def _wake_part(w: World, structure: Structure, corner: Triple, low: Triple, high: Triple) -> None:
    """Schedule the updates of those blocks. Grass under open air needs none, which is quick to tell in a lawn."""
    cells = w.task.stage.cells
    for y in range(low[1], high[1]):
        first, end = edit_run(w, low[0], low[2], y + 1, min(y + 2, HEIGHT))
        for z in range(low[2], high[2]):
            row = _row_start(structure, corner, y, z)
            for x in range(low[0], high[0]):
                if cells[row + x] == UNTOUCHED or w.content.blocks[cells[row + x] & 255].behaviour == Behaviour.NONE:
                    continue
                if cells[row + x] == Block.GRASS and first == end and block_at(w, x, y + 1, z) == Block.AIR:
                    continue
                if wake(w, x, y, z, False) >= Behaviour.WIRE:
                    wake_redstone(w, x, y, z, True)


@rare_rule
def _build(w: World, structure: Structure, corner: Triple) -> None:
    """Set all of a structure's blocks, and then wake them, so that water flows and crops grow."""
    (left, bottom, back), size = corner, structure.size
    for waking in (False, True):
        for chunk_x in range(left & ~15, left + size.x, 16):
            for chunk_z in range(back & ~15, back + size.z, 16):
                low = max(left, chunk_x), bottom, max(back, chunk_z)
                high = min(left + size.x, chunk_x + 16), bottom + size.y, min(back + size.z, chunk_z + 16)
                if waking:
                    _wake_part(w, structure, corner, low, high)
                else:
                    _write_part(w, structure, corner, low, high)


@rule
def build_structures(w: World) -> None:
    """Build every copy of every structure at a random position, and record the goal's box. Nothing is cached."""
    for number in range(w.task.stage.structure_count):
        structure = w.task.stage.structures[number]
        for copy in range(sample_int(structure.count, scenario_key(w, ScenarioPart.STRUCTURE, number, -1))):
            corner = sample_position(w, structure.place, scenario_key(w, ScenarioPart.STRUCTURE, number, copy), 0.0)
            corner = corner[0], min(max(corner[1], 0), HEIGHT - structure.size.y), corner[2]
            _build(w, structure, corner)
            if structure.is_goal:
                set_box(w.state.scenery.goal, corner, structure.size)
