"""The kernels that save worlds in numbered slots and restore them, on the device. JAX and the trainer use them.

A save or a restore has a kernel that checks every world's request, and then one that copies, if all have passed.
"""

from voxelgym.extensions.budget import RESERVE
from voxelgym.jit import claim, clear, copy, rule, threads
from voxelgym.sim.world.blocks import find_column
from voxelgym.sim.world.chunk_cache import evict_column, flush_cache
from voxelgym.sim.world.edits import VALUE_BITS, key_position
from voxelgym.sim.world.loans import reclaim
from voxelgym.state.calls import NO_SLOT, REFUSAL_BITS, Call, Refusal, is_accepted
from voxelgym.state.capacity import Counts, required_capacity
from voxelgym.state.shard import Shard
from voxelgym.state.world import MISSING, World

_SPARE_ENTITIES, _, _SPARE_EDITS, _SPARE_UPDATES, _SPARE_CONTAINERS = RESERVE


@rule
def _used(w: World) -> Counts:
    state = w.state
    return state.entity_end, state.parked_count, state.edit_count, state.update_count, state.container_count


@rule
def _needed_to_play(w: World) -> Counts:
    """Return the capacities with which a world in this state can go on stepping, as `WorldMemory.make_room` gives."""
    entities, parked, edits, updates, containers = _used(w)
    if len(w.extension) > 0:
        entities, edits = entities + _SPARE_ENTITIES, edits + _SPARE_EDITS
        updates, containers = updates + _SPARE_UPDATES, containers + _SPARE_CONTAINERS
    return required_capacity((entities, parked, edits, updates, containers), len(w.players))


@rule
def _fits(counts: Counts, w: World) -> bool:
    entities, parked, edits, updates, containers = counts
    bodies_fit = entities <= len(w.entities) and parked <= len(w.parked)
    return bodies_fit and edits <= len(w.edits) and updates <= len(w.updates) and containers <= len(w.containers)


@rule
def _copy_state(target: World, source: World) -> None:
    """Copy all that a snapshot holds, and point `target` at the same task. Its cache is not brought up to date."""
    state = source.state
    reclaim(target, target.parked_loan, 0, state.parked_count)
    reclaim(target, target.updates_loan, 0, state.update_count)
    reclaim(target, target.containers_loan, 0, state.container_count)
    for index in range(state.entity_end, target.state.entity_end):
        clear(target.entities[index])
    for index in range(state.entity_end):
        copy(target.entities[index], source.entities[index])
    for index in range(len(source.players)):
        copy(target.players[index], source.players[index])
        copy(target.goals[index], source.goals[index])
    for index in range(state.parked_count):
        copy(target.parked[index], source.parked[index])
    for index in range(state.edit_count):
        target.edits[index] = source.edits[index]
    for index in range(state.update_count):
        copy(target.updates[index], source.updates[index])
    for index in range(state.container_count):
        copy(target.containers[index], source.containers[index])
    for index in range(state.pathfinder_count):
        copy(target.pathfinders[index], source.pathfinders[index])
    for index in range(len(source.extension)):
        copy(target.extension[index], source.extension[index])
    for index in range(len(source.packs)):
        copy(target.packs[index], source.packs[index])
    copy(target.state, state)
    target.task, target.content, target.map = source.task, source.content, source.map


@rule
def _evict_changed_chunks(w: World, saved: World) -> None:
    """Evict each chunk in which two worlds of one terrain differ, by merging their sorted edits."""
    ours = theirs = 0
    while ours < w.state.edit_count or theirs < saved.state.edit_count:
        have_ours, have_theirs = ours < w.state.edit_count, theirs < saved.state.edit_count
        if have_ours and have_theirs and w.edits[ours] == saved.edits[theirs]:
            ours, theirs = ours + 1, theirs + 1
            continue
        if have_ours and (not have_theirs or w.edits[ours] < saved.edits[theirs]):
            edit, ours = w.edits[ours], ours + 1
        else:
            edit, theirs = saved.edits[theirs], theirs + 1
        x, _, z = key_position(edit >> VALUE_BITS)
        column = find_column(w, x, z)
        if column != MISSING:
            evict_column(w, w.columns[column])
        w.cache.revision += 1


@rule
def _checked_slot(call: Call, world: int) -> int:
    """Return the slot that a world names, or NO_SLOT. One that does not exist refuses the call."""
    number = call.inputs[world].slot
    if 0 <= number < len(call.slots):
        return number
    if number != NO_SLOT:
        call.refusal = world << REFUSAL_BITS | Refusal.NO_SUCH_SLOT
    return NO_SLOT


@rule
def check_saves(shard: Shard) -> None:
    """Refuse the call unless each world names a slot of its own, and ask for room where one is too small."""
    call = shard.call[0]
    for offset in threads(shard.count):
        world = shard.first + offset
        number = _checked_slot(call, world)
        if number != NO_SLOT:
            if claim(call.slots[number].claims, 1) > 0:
                call.refusal = world << REFUSAL_BITS | Refusal.SHARED_SLOT
            if not _fits(_used(shard.worlds[world]), call.slots[number].world):
                call.lacks_room = True


@rule
def save_worlds(shard: Shard) -> None:
    """Copy each world that names a slot into it."""
    call = shard.call[0]
    for offset in threads(shard.count):
        world = shard.first + offset
        if not 0 <= call.inputs[world].slot < len(call.slots):
            continue
        slot = call.slots[call.inputs[world].slot]
        slot.claims[0] = 0
        if is_accepted(call):
            _copy_state(slot.world, shard.worlds[world])
            copy(slot.level, shard.levels[world])
            for index in range(shard.players):
                copy(slot.tallies[index], call.tallies[world * shard.players + index])
            slot.task, slot.filled = shard.task[world], True


@rule
def check_restores(shard: Shard) -> None:
    """Refuse the call unless each slot that is named holds a world, and ask for room where one would not fit."""
    call = shard.call[0]
    for offset in threads(shard.count):
        world = shard.first + offset
        number = _checked_slot(call, world)
        if number != NO_SLOT:
            if not call.slots[number].filled:
                call.refusal = world << REFUSAL_BITS | Refusal.EMPTY_SLOT
            elif not _fits(_needed_to_play(call.slots[number].world), shard.worlds[world]):
                call.lacks_room = True


@rule
def restore_worlds(shard: Shard) -> None:
    """Load each world that names a slot from it. Those become the only active worlds."""
    call = shard.call[0]
    for offset in threads(shard.count):
        world = shard.first + offset
        shard.active[world] = is_accepted(call) and call.inputs[world].slot != NO_SLOT
        if shard.active[world]:
            w, slot = shard.worlds[world], call.slots[call.inputs[world].slot]
            if w.state.seed == slot.world.state.seed and shard.task[world] == slot.task:
                _evict_changed_chunks(w, slot.world)
            else:
                flush_cache(w)
            _copy_state(w, slot.world)
            copy(shard.levels[world], slot.level)
            for index in range(shard.players):
                copy(call.tallies[world * shard.players + index], slot.tallies[index])
            shard.task[world] = slot.task


@rule
def empty_slots(shard: Shard) -> None:
    """Mark every slot as empty. The first shard does it for all."""
    call = shard.call[0]
    for number in threads(len(call.slots) if shard.first == 0 else 0):
        call.slots[number].filled = False


KERNELS = check_saves, save_worlds, check_restores, restore_worlds, empty_slots
