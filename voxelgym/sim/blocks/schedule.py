"""The blocks that are due an update: at most one entry for a cell, sorted by cell like the edits."""

from voxelgym.content.tables import Behaviour
from voxelgym.jit import copy, rare_rule, rule
from voxelgym.sim.rng import RngStream, rng_place
from voxelgym.sim.rule_params import dial
from voxelgym.sim.world.edits import cell_key
from voxelgym.state.task import RuleParam
from voxelgym.state.world import Overflow, Update, World

RANDOM_TICK_INTERVAL = 1365  # on average
_LONGEST_WAIT = 2.0**40
SHATTER, SHATTER_AND_DROP = 254, 255  # in place of a Behaviour: a blast has broken the block, whatever it is


@rule
def due_tick(update: Update) -> int:
    return update.entry >> 8


@rule
def asked_by(update: Update) -> int:
    return update.entry & 255


@rule
def first_update_from(w: World, key: int) -> int:
    low, high = 0, w.state.update_count
    while low < high:
        middle = (low + high) >> 1
        if w.updates[middle].key < key:
            low = middle + 1
        else:
            high = middle
    return low


@rare_rule
def _enter(w: World, key: int, behaviour: int, delay: int, hurry: bool) -> None:
    count, index, due = w.state.update_count, first_update_from(w, key), w.state.tick + delay
    if index == count or w.updates[index].key != key:
        if count == len(w.updates):
            w.state.overflow = Overflow.UPDATES
            return
        for later in range(count, index, -1):
            copy(w.updates[later], w.updates[later - 1])
        w.state.update_count += 1
        w.state.effort -= 1
    elif asked_by(w.updates[index]) >= SHATTER:
        return
    elif asked_by(w.updates[index]) == behaviour and (due_tick(w.updates[index]) <= due or not hurry):
        return
    update = w.updates[index]
    update.key, update.entry = key, due << 8 | behaviour
    w.state.next_due = min(w.state.next_due, due)


@rule
def schedule(w: World, x: int, y: int, z: int, behaviour: int, delay: int) -> None:
    """An update in `delay` ticks, unless the block has an earlier one. A delay of 0 is later in this tick."""
    _enter(w, cell_key(x, y, z), behaviour, delay, True)


@rule
def keep_scheduled(w: World, x: int, y: int, z: int, behaviour: int, delay: int) -> None:
    """An update in `delay` ticks, unless the block has one already."""
    _enter(w, cell_key(x, y, z), behaviour, delay, False)


@rare_rule
def schedule_random_tick(w: World, x: int, y: int, z: int, behaviour: int) -> None:
    """An update after a memoryless wait, as if every block had the same small chance on each tick."""
    left, halvings = (rng_place(w, RngStream.RANDOM_TICK, x, y, z, 0) + 1) / 2.0**32, 0
    while left <= 0.5:
        left, halvings = 2.0 * left, halvings + 1
    ratio = (1.0 - left) / (1.0 + left)
    wait = 0.693147 * halvings + 2.0 * ratio * (1.0 + ratio * ratio / 3.0)  # minus the logarithm of the draw
    haste = dial(w, RuleParam.GROWTH) if behaviour == Behaviour.CROP or behaviour == Behaviour.SAPLING else 1.0
    if haste > 0.0:
        keep_scheduled(w, x, y, z, behaviour, 1 + int(min(RANDOM_TICK_INTERVAL * wait / haste, _LONGEST_WAIT)))


@rule
def unschedule(w: World, index: int) -> None:
    w.state.update_count -= 1
    for later in range(index, w.state.update_count):
        copy(w.updates[later], w.updates[later + 1])
