"""Scratch memory in which many threads search for the site of one Nether portal: see sim/blocks/portal_surveys.py."""

from typing import Annotated

from voxelgym.jit import Array, Struct, flag, i32, struct, u8
from voxelgym.state.world import HEIGHT, PortalSite

SITE_RANGE = 16  # in blocks along x and z, from a target to the portal that is built for it
SURVEY_REACH = SITE_RANGE + 1  # the same to any cell of its site
SURVEY_SIDE = 2 * SURVEY_REACH + 1
SURVEY_COLUMNS = SURVEY_SIDE * SURVEY_SIDE
SURVEY_BYTES = SURVEY_COLUMNS * HEIGHT // 8
MOST_SURVEYS = 32  # in one tick of a shard. Any further world searches with its own thread


@struct
class PortalSurvey(Struct):
    """One search. Its target is in the world's `Search.portal`."""

    world: i32  # an index into Shard.worlds
    is_open: flag  # it is in use in this tick
    site_count: Annotated[Array[i32], 1]  # entries of `sites` in use
    sites: Annotated[Array[PortalSite], SURVEY_COLUMNS // 2]  # in no order: at most one for each column of two lattices
    rooms: Annotated[Array[u8], SURVEY_BYTES]  # by y // 8, z and x, with a bit for y % 8: a site may include the cell
