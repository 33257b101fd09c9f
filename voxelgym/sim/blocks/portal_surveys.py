"""The search of portal_sites.py in parts that threads can do side by side. It finds the same site.

A *survey* maps every floor round the target, finds the nearest site of each column from that map, and picks the best.
That is many times the work of one thread's search, but no part reads more than about 20 blocks.
"""

import math

from voxelgym.jit import claim, copy, floor, optional, rule
from voxelgym.sim.blocks.portal_frames import NO_FRAME
from voxelgym.sim.blocks.portal_sites import (
    FAR,
    HIGHEST_SITE,
    Point,
    best_site_with,
    highest_site_at,
    is_on_lattice,
    next_floor,
    ring_cell,
)
from voxelgym.state.portal_survey import SURVEY_COLUMNS, SURVEY_REACH, SURVEY_SIDE, PortalSurvey
from voxelgym.state.world import World

COLUMN_SEARCHES = 2 * SURVEY_COLUMNS  # for wide sites, and then for narrow ones


@rule
def open_survey(w: World, survey: PortalSurvey, target: Point, axis: int) -> None:
    """Begin a survey for a body that comes from a portal along `axis`. `close_survey` must follow in this tick."""
    found = w.search[0].portal
    found.target.x, found.target.y, found.target.z = target
    found.axis, found.revision = axis, w.cache.revision
    survey.is_open, survey.site_count[0] = True, 0


@optional
@rule
def map_floors(w: World, survey: PortalSurvey, index: int) -> None:
    """Fill one byte of `survey.rooms`."""
    target, layer, column = w.search[0].portal.target, index // SURVEY_COLUMNS, index % SURVEY_COLUMNS
    x, z = target.x + column % SURVEY_SIDE - SURVEY_REACH, target.z + column // SURVEY_SIDE - SURVEY_REACH
    y, bottom, bits = min(8 * layer + 7, HIGHEST_SITE), max(8 * layer, 1), 0
    while y >= bottom:
        y = next_floor(w, x, y, bottom, z)
        bits |= int(y >= bottom) << (y & 7)
        y -= 1
    survey.rooms[index] = bits


@rule
def _mapped_byte(survey: PortalSurvey, dx: int, y: int, dz: int) -> int:
    return survey.rooms[(y >> 3) * SURVEY_COLUMNS + (dz + SURVEY_REACH) * SURVEY_SIDE + dx + SURVEY_REACH]


@rule
def _next_mapped_floor(survey: PortalSurvey, dx: int, y: int, dz: int) -> int:
    """Return the highest mapped y of a column, from this one down, or 0 or less if there is none."""
    while y > 0 and _mapped_byte(survey, dx, y, dz) >> (y & 7) & 1 == 0:
        y -= 1 if _mapped_byte(survey, dx, y, dz) else (y & 7) + 1
    return y


@rule
def _rooms_round(survey: PortalSurvey, dx: int, y: int, dz: int) -> int:
    """Return the mapped cells within 3 of a column at one height, as `best_site_with` takes them."""
    bits = 0
    for row in range(max(dz - 3, -SURVEY_REACH), min(dz + 3, SURVEY_REACH) + 1):
        for along in range(max(dx - 3, -SURVEY_REACH), min(dx + 3, SURVEY_REACH) + 1):
            bits |= (_mapped_byte(survey, along, y, row) >> (y & 7) & 1) << 7 * (row - dz + 3) + along - dx + 3
    return bits


@optional
@rule
def search_column(w: World, survey: PortalSurvey, number: int) -> None:
    """Add to `survey.sites` the nearest site that includes one column. `number` is below COLUMN_SEARCHES.

    Columns are numbered in the order in which one thread visits them, which settles ties.
    """
    found, wide, order = w.search[0].portal, number < SURVEY_COLUMNS, number % SURVEY_COLUMNS
    ring = floor(math.sqrt(order)) + 1 >> 1
    dx, dz = ring_cell(ring, max(order - (2 * ring - 1) * (2 * ring - 1), 0))
    if not is_on_lattice(dx, dz, wide):
        return
    target, least, best = (found.target.x, found.target.y, found.target.z), FAR, (0, 0, 0, NO_FRAME)
    x, z = target[0] + dx, target[2] + dz
    y = _next_mapped_floor(survey, dx, highest_site_at(w, x, z), dz)
    while y > 0:
        good = _rooms_round(survey, dx, y, dz)
        least, place = best_site_with(w, (x, y, z), target, found.axis, wide, least, (good, ~good))
        best, y = best if place[3] == NO_FRAME else place, _next_mapped_floor(survey, dx, y - 1, dz)
    if best[3] != NO_FRAME:
        site = survey.sites[claim(survey.site_count, 1)]
        site.cell.x, site.cell.y, site.cell.z, site.axis = best
        site.rank = (least if wide else FAR + least) * SURVEY_COLUMNS + order


@rule
def close_survey(w: World, survey: PortalSurvey) -> None:
    """Leave a survey's best site, or that it found none, for `build_portal`."""
    best, site = 0, w.search[0].portal.site
    for index in range(1, survey.site_count[0]):
        best = index if survey.sites[index].rank < survey.sites[best].rank else best
    if survey.site_count[0] > 0:
        copy(site, survey.sites[best])
    else:
        site.axis = NO_FRAME
    survey.is_open = False
