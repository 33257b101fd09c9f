"""Build a task's structures at the start of an episode, as edits."""

from voxelgym.content.tables import Behaviour
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.blocks.neighbour_updates import wake, wake_redstone
from voxelgym.sim.rule_params import sample_int
from voxelgym.sim.scenario.places import ScenarioPart, sample_position, scenario_key, set_box
from voxelgym.sim.world.set_block import set_block
from voxelgym.state.scenario import UNTOUCHED, Structure
from voxelgym.state.world import HEIGHT, World


@rule
def _build_chunk(
    w: World, structure: Structure, corner: tuple[int, int, int], chunk_x: int, chunk_z: int, waking: bool
) -> None:
    """Set the blocks of a structure that lie in one chunk; or, if `waking`, schedule their updates.

    It goes in the sort order of the edits, so that few of them have to shift.
    """
    size, (left, bottom, back) = structure.size, corner
    for y in range(bottom, bottom + size.y):
        for z in range(max(back, chunk_z), min(back + size.z, chunk_z + 16)):
            for x in range(max(left, chunk_x), min(left + size.x, chunk_x + 16)):
                cell = w.task.stage.cells[structure.first_cell + ((y - bottom) * size.z + z - back) * size.x + x - left]
                if cell != UNTOUCHED and not waking:
                    set_block(w, x, y, z, cell & 255, cell >> 8)
                elif cell != UNTOUCHED and w.content.blocks[cell & 255].behaviour != Behaviour.NONE:
                    behaviour = wake(w, x, y, z, False)
                    if behaviour >= Behaviour.WIRE:
                        wake_redstone(w, x, y, z, True)


@rare_rule
def _build(w: World, structure: Structure, corner: tuple[int, int, int]) -> None:
    """Set all of a structure's blocks, and then wake them, so that water flows and crops grow."""
    for waking in (False, True):
        for chunk_x in range(corner[0] & ~15, corner[0] + structure.size.x, 16):
            for chunk_z in range(corner[2] & ~15, corner[2] + structure.size.z, 16):
                _build_chunk(w, structure, corner, chunk_x, chunk_z, waking)


@rule
def build_structures(w: World) -> None:
    """Build every copy of every structure at a random position, and record the goal's box."""
    for number in range(w.task.stage.structure_count):
        structure = w.task.stage.structures[number]
        for copy in range(sample_int(structure.count, scenario_key(w, ScenarioPart.STRUCTURE, number, -1))):
            corner = sample_position(w, structure.place, scenario_key(w, ScenarioPart.STRUCTURE, number, copy), 0.0)
            corner = corner[0], min(max(corner[1], 0), HEIGHT - structure.size.y), corner[2]
            _build(w, structure, corner)
            if structure.is_goal:
                set_box(w.state.scenery.goal, corner, structure.size)
