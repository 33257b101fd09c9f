"""Kernels that check the rows of a scene call before any is applied, and that measure the spare room in the pools."""

from voxelgym.content.tables import DATA_VALUES
from voxelgym.jit import claim, copy, floor, rule, threads
from voxelgym.sim.world.dimensions import border_of, dimension_at, has_dimensions
from voxelgym.sim.worldgen.heightmap import is_buildable
from voxelgym.state.capacity import required_capacity
from voxelgym.state.dimensions import Dimension
from voxelgym.state.scene_call import Operation, PoolSurvey, Problem, SceneCall, places_of
from voxelgym.state.world import BORDER, HEIGHT, MAX_ABS_Y, MAX_EDITS, MAX_ENTITIES, MAX_PARKED, MAX_UPDATES, World

MAX_GIVEN = 2**31 - 1  # items in one row
UNLIMITED = 1 << 40  # the spare room of a pool that has reached its greatest size, and so never needs to grow


@rule
def _has_valid_values(call: SceneCall, number: int) -> bool:
    row = call.rows[number]
    if not 0 <= row.world < len(call.worlds) or not 0 <= row.agent < len(call.worlds[0].players):
        return False
    w = call.worlds[row.world]
    if call.keeps_dimension:
        row.dimension = dimension_at(floor(w.entities[row.agent].x))
    if not 0 <= row.dimension <= (Dimension.END if has_dimensions(w) else Dimension.OVERWORLD):
        return False
    border = border_of(row.dimension)
    if len(call.allowed) > 0 and not (0 <= row.id < len(call.allowed) and call.allowed[row.id]):
        return False
    if len(call.positions) > 0:
        at = call.positions[number]
        return abs(at.x) <= border and abs(at.y) <= MAX_ABS_Y and abs(at.z) <= border  # False for NaN
    if not (-border <= row.x <= border and -BORDER <= row.y <= BORDER and -border <= row.z <= border):
        return False
    if call.operation == Operation.SET_BLOCKS:
        return 0 <= row.y < HEIGHT and 0 <= row.amount < DATA_VALUES
    return 0 <= row.amount <= MAX_GIVEN


@rule
def _refuse(call: SceneCall, number: int, problem: int) -> None:
    call.problems[number] = problem
    claim(call.bad_rows, 1)


@rule
def _free_entity_slots(w: World) -> int:
    free = MAX_ENTITIES
    for index in range(w.state.entity_end):
        free -= int(w.entities[index].kind != 0)
    return free


@rule
def check_rows(call: SceneCall) -> None:
    """Kernel: mark the rows that have a bad value, and in each world the first row for which there can be no room."""
    for number in threads(len(call.rows)):
        row = call.rows[number]
        if not _has_valid_values(call, number):
            _refuse(call, number, Problem.VALUE)
        elif call.operation == Operation.SET_BLOCKS and not is_buildable(call.worlds[row.world], row.x, row.y, row.z):
            _refuse(call, number, Problem.OUTSIDE)
    if call.operation == Operation.SET_BLOCKS or call.operation == Operation.SPAWN:
        for world in threads(len(call.worlds)):
            first, end = places_of(call, world)
            if first < end:
                w = call.worlds[world]
                free = _free_entity_slots(w) if call.operation == Operation.SPAWN else MAX_EDITS - w.state.edit_count
                if first + free < end:
                    _refuse(call, call.order[first + free], Problem.FULL)


@rule
def record_refusal(call: SceneCall) -> None:
    """Kernel: copy the first bad row to where the host will find it, unless an earlier call's is still there."""
    for _ in threads(1):
        refusal, number = call.refusal[0], 0
        if call.bad_rows[0] > 0 and refusal.problem == Problem.NONE:
            while call.problems[number] == Problem.NONE:
                number += 1
            refusal.problem, refusal.operation, refusal.number = call.problems[number], call.operation, number
            refusal.item, refusal.count = call.item, call.count
            copy(refusal.row, call.rows[number])
            if len(call.positions) > 0:
                copy(refusal.position, call.positions[number])


@rule
def _spare(length: int, required: int, most: int) -> int:
    return UNLIMITED if length == most else length - required


@rule
def survey_pools(survey: PoolSurvey) -> None:
    """Kernel: report each world's counts, and how many entities, edits and updates can be added to it as it is."""
    least, kept = survey.least, survey.kept
    for world in threads(len(survey.worlds)):
        w, counts, spare = survey.worlds[world], survey.uses[world].counts, survey.uses[world].spare
        counts[0], counts[1], counts[2] = w.state.entity_end, w.state.parked_count, w.state.edit_count
        counts[3], counts[4] = w.state.update_count, w.state.container_count
        for pool in range(5):
            counts[pool] = max(counts[pool], least[pool])
        used = counts[0] + kept[0], counts[1], counts[2] + kept[2], counts[3] + kept[3], counts[4] + kept[4]
        entities, parked, edits, updates, _ = required_capacity(used, len(w.players))
        active_room = _spare(len(w.entities), entities, MAX_ENTITIES) >> 1  # an active entity counts twice there
        spare[0] = min(active_room, _spare(len(w.parked), parked, MAX_PARKED))
        spare[2], spare[3] = _spare(len(w.edits), edits, MAX_EDITS), _spare(len(w.updates), updates, MAX_UPDATES)
