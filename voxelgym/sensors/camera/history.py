"""Remembers the entities of each world as they were last observed, for the `flow` sensor.

The flow is measured from the last observation before the last step. So observing a world again, with no tick, gives the
same flow again.
"""

from voxelgym.jit import copy, rule, threads
from voxelgym.sim.world.dimensions import origin_at
from voxelgym.state.calls import NO_SLOT, is_accepted
from voxelgym.state.entity import Entity
from voxelgym.state.history import TRACKED_ENTITIES, PoseHistory
from voxelgym.state.shard import Shard
from voxelgym.state.world import World


@rule
def _record(history: PoseHistory, w: World) -> None:
    if w.state.tick == 0:  # a new episode
        history.earlier_count = 0
    elif w.state.tick != history.tick:
        history.earlier_count = history.latest_count
        for index in range(history.latest_count):
            copy(history.entities[index].earlier, history.entities[index].latest)
    history.tick, history.latest_count = w.state.tick, min(w.state.entity_end, TRACKED_ENTITIES)
    for index in range(history.latest_count):
        copy(history.entities[index].latest, w.entities[index])


@rule
def record_poses(shard: Shard) -> None:
    """Kernel: bring each active world's `PoseHistory` up to date with the observation that is being made."""
    for offset in threads(shard.count):
        world = shard.first + offset
        if shard.active[world]:
            history = shard.histories[world]
            if not history.is_restored:
                _record(history, shard.worlds[world])
            history.is_restored = False


@rule
def _copy_history(target: PoseHistory, source: PoseHistory) -> None:
    """Copy the part of a history that is in use, to or from a saved world."""
    target.tick, target.is_restored = source.tick, True
    target.earlier_count, target.latest_count = source.earlier_count, source.latest_count
    for index in range(max(source.earlier_count, source.latest_count)):
        copy(target.entities[index], source.entities[index])


@rule
def save_histories(shard: Shard) -> None:
    """Kernel: copy the history of each world that `save_worlds` has saved into its slot. Only JAX runs it."""
    call = shard.call[0]
    for offset in threads(shard.count if is_accepted(call) else 0):
        number = call.inputs[shard.first + offset].slot
        if number != NO_SLOT:
            _copy_history(call.slots[number].history[0], shard.histories[shard.first + offset])


@rule
def restore_histories(shard: Shard) -> None:
    """Kernel: copy the history of each world that `restore_worlds` has loaded from its slot. Only JAX runs it."""
    call = shard.call[0]
    for offset in threads(shard.count if is_accepted(call) else 0):
        number = call.inputs[shard.first + offset].slot
        if number != NO_SLOT:
            _copy_history(shard.histories[shard.first + offset], call.slots[number].history[0])


@rule
def earlier_entity(shard: Shard, world: int, index: int) -> Entity:
    """Return the entity in a slot as the flow's earlier frame had it, or as it is now if that did not have it.

    Nothing in one dimension has a place in another, so a change of dimension gives no flow, as a reset gives none.
    """
    e = shard.worlds[world].entities[index]
    if len(shard.histories) > 0 and index < shard.histories[world].earlier_count:
        earlier = shard.histories[world].entities[index].earlier
        if earlier.serial == e.serial and earlier.kind == e.kind and origin_at(earlier.x) == origin_at(e.x):
            return earlier
    return e
