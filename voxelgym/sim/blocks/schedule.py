"""The schedule of block updates (scheduled ticks and random ticks): at most one for each block, sorted by cell key."""

from voxelgym.content.tables import Behaviour
from voxelgym.jit import copy, rare_rule, rule
from voxelgym.sim.rng import RngStream, rng_cell_tick
from voxelgym.sim.rule_params import rule_param
from voxelgym.sim.world.edits import cell_key
from voxelgym.sim.world.loans import reclaim
from voxelgym.state.task import RuleParam
from voxelgym.state.world import Overflow, Update, World

RANDOM_TICK_INTERVAL = 1365  # the mean ticks between a block's random ticks
_LONGEST_WAIT = 2.0**40  # in ticks
SHATTER, SHATTER_AND_DROP = 254, 255  # in place of a Behaviour: an explosion is to break the block, whatever it is
CHECK_PORTAL = 252  # the same: see portals.py. These three run at any distance from the players


@rule
def due_tick(update: Update) -> int:
    """Return the tick on which an update is due."""
    return update.entry >> 8


@rule
def scheduled_behaviour(update: Update) -> int:
    """Return the Behaviour that an update was scheduled for, or SHATTER, SHATTER_AND_DROP or CHECK_PORTAL."""
    return update.entry & 255


@rule
def first_update_from(w: World, key: int) -> int:
    """Return the index of the first update whose cell key is at least `key`."""
    low, high = 0, w.state.update_count
    while low < high:
        middle = (low + high) >> 1
        if w.updates[middle].key < key:
            low = middle + 1
        else:
            high = middle
    return low


@rare_rule
def insert_update(w: World, key: int, behaviour: int, delay: int, bring_forward: bool) -> None:
    """Insert or replace a block's update. A new entry costs 1 effort, and sets Overflow.UPDATES if the pool is full.

    A pending SHATTER is never replaced. An update for the same Behaviour is replaced only by an earlier one, and only
    if `bring_forward`. While `w.deferring`, the request is only listed, for `apply_requests`.
    """
    if w.deferring:
        w.deferred_count += 1
        place = len(w.updates) - w.deferred_count
        reclaim(w, w.updates_loan, place, place + 1)
        request = w.updates[place]
        request.key, request.entry = key, delay << 9 | int(bring_forward) << 8 | behaviour
        return
    count, index, due = w.state.update_count, first_update_from(w, key), w.state.tick + delay
    if index == count or w.updates[index].key != key:
        if count == len(w.updates):
            w.state.overflow = Overflow.UPDATES
            return
        reclaim(w, w.updates_loan, count, count + 1)
        for later in range(count, index, -1):
            copy(w.updates[later], w.updates[later - 1])
        w.state.update_count += 1
        w.state.effort -= 1
    elif scheduled_behaviour(w.updates[index]) >= SHATTER:
        return
    elif scheduled_behaviour(w.updates[index]) == behaviour and (
        due_tick(w.updates[index]) <= due or not bring_forward
    ):
        return
    update = w.updates[index]
    update.key, update.entry = key, due << 8 | behaviour
    w.state.next_due = min(w.state.next_due, due)


@rule
def schedule(w: World, x: int, y: int, z: int, behaviour: int, delay: int) -> None:
    """Schedule a block's update in `delay` ticks, unless it has an earlier one. A delay of 0 is later in this tick."""
    insert_update(w, cell_key(x, y, z), behaviour, delay, True)


@rule
def keep_scheduled(w: World, x: int, y: int, z: int, behaviour: int, delay: int) -> None:
    """Schedule a block's update in `delay` ticks, unless it already has one."""
    insert_update(w, cell_key(x, y, z), behaviour, delay, False)


@rare_rule
def schedule_random_tick(w: World, x: int, y: int, z: int, behaviour: int) -> None:
    """Schedule an update after an exponentially distributed wait, as if each tick gave the block the same chance.

    RuleParam.GROWTH divides the wait of crops and saplings; if it is 0, they are not scheduled.
    """
    left, halvings = (rng_cell_tick(w, RngStream.RANDOM_TICK, x, y, z, 0) + 1) / 2.0**32, 0
    while left <= 0.5:
        left, halvings = 2.0 * left, halvings + 1
    ratio = (1.0 - left) / (1.0 + left)
    wait = 0.693147 * halvings + 2.0 * ratio * (1.0 + ratio * ratio / 3.0)  # -ln(draw), by a series
    rate = rule_param(w, RuleParam.GROWTH) if behaviour == Behaviour.CROP or behaviour == Behaviour.SAPLING else 1.0
    if rate > 0.0:
        keep_scheduled(w, x, y, z, behaviour, 1 + int(min(RANDOM_TICK_INTERVAL * wait / rate, _LONGEST_WAIT)))


@rule
def unschedule(w: World, index: int) -> None:
    """Remove the update at `index` from the schedule."""
    w.state.update_count -= 1
    for later in range(index, w.state.update_count):
        copy(w.updates[later], w.updates[later + 1])
