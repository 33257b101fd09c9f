"""The kernels that search for the sites of new Nether portals ahead of `close_ticks`. They cannot change a trajectory.

A search reads thousands of blocks that are not cached. On a GPU the whole batch would wait for the one thread that
ends a world's tick, so here all threads share it: see sim/blocks/portal_surveys.py. A CPU does not run them.
"""

from voxelgym.jit import claim, rule, threads
from voxelgym.sim.blocks.portal_frames import NO_FRAME
from voxelgym.sim.blocks.portal_surveys import COLUMN_SEARCHES, close_survey, map_floors, open_survey, search_column
from voxelgym.sim.entities.portal_travel import next_portal_to_build
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.state.portal_survey import SURVEY_BYTES
from voxelgym.state.shard import Shard


@rule
def open_portal_surveys(shard: Shard) -> None:
    """Kernel: begin a survey for each world that is about to build a portal, as far as `shard.surveys` has room."""
    for offset in threads(shard.count):
        world = shard.first + offset
        if shard.ticks_left[world] > 0 and has_dimensions(shard.worlds[world]):
            x, y, z, axis = next_portal_to_build(shard.worlds[world])
            number = len(shard.surveys) if axis == NO_FRAME else claim(shard.survey_count, 1)
            if number < len(shard.surveys):
                shard.surveys[number].world = world
                open_survey(shard.worlds[world], shard.surveys[number], (x, y, z), axis)


@rule
def _open_count(shard: Shard) -> int:
    return min(shard.survey_count[0], len(shard.surveys))


@rule
def map_portal_floors(shard: Shard) -> None:
    """Kernel: map the floors of each survey, with a thread for 8 cells."""
    for job in threads(_open_count(shard) * SURVEY_BYTES):
        survey = shard.surveys[job // SURVEY_BYTES]
        map_floors(shard.worlds[survey.world], survey, job % SURVEY_BYTES)


@rule
def find_portal_sites(shard: Shard) -> None:
    """Kernel: list the sites of each survey, with a thread for a column."""
    for job in threads(_open_count(shard) * COLUMN_SEARCHES):
        survey = shard.surveys[job // COLUMN_SEARCHES]
        search_column(shard.worlds[survey.world], survey, job % COLUMN_SEARCHES)


@rule
def close_portal_surveys(shard: Shard) -> None:
    """Kernel: give each survey's best site to its world."""
    for _ in threads(1):
        shard.survey_count[0] = 0  # so the other threads must not read it
    for number in threads(len(shard.surveys)):
        if shard.surveys[number].is_open:
            close_survey(shard.worlds[shard.surveys[number].world], shard.surveys[number])


SURVEY_KERNELS = (open_portal_surveys, map_portal_floors, find_portal_sites, close_portal_surveys)
