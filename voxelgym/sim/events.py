"""Counts what happens to a player against the task's terms. Only one lane of a world may call these at a time."""

from voxelgym.content.ids import Block
from voxelgym.jit import floor, rare_rule, rule
from voxelgym.sim.players import are_allies
from voxelgym.state.entity import Player, Score
from voxelgym.state.events import EVENT_COLUMNS, EVENT_STARTS, Event, RewardTerm, Role
from voxelgym.state.world import World

_SLACK = 1e-9  # n amounts of 1 / n may sum to just under 1


@rule
def _units(term: RewardTerm, progress: float) -> float:
    if term.every > 0.0:  # towards zero, so that the least step back is not a whole unit lost
        units = floor(abs(progress) / term.every + _SLACK)
        progress = float(units if progress > 0.0 else -units)
    return min(progress, term.limit)


@rule
def has_reached_limit(term: RewardTerm, progress: float) -> bool:
    return _units(term, progress) == term.limit


@rule
def _is_about(term: RewardTerm, subject: int) -> bool:
    for place in range(term.subject_count):
        if term.subjects[place] == subject:
            return True
    return term.subject_count == 0


@rule
def _advance(score: Score, term: RewardTerm, place: int, amount: float) -> None:
    """A term that has reached its limit stays there."""
    before = _units(term, score.progress[place])
    if before < term.limit:
        score.progress[place] += amount
        after = _units(term, score.progress[place])
        score.reward += term.value * (after - before)
        if after == term.limit:
            score.achieved += term.role == Role.ACHIEVEMENT
            score.succeeded |= term.role == Role.SUCCESS or term.role == Role.FINAL_SUCCESS
            score.finished |= term.role >= Role.FINAL_SUCCESS


@rule
def _is_counted_by_ally(w: World, player: Player, term: RewardTerm) -> bool:
    """Returns whether a teammate has counted this already: every living player clears a wave, but a team only once."""
    for index in range(player.index if term.shared and term.event == Event.CLEARED else 0):
        if are_allies(w, index, player.index) and w.entities[index].health > 0.0:
            return True
    return False


@rare_rule
def _record(w: World, player: Player, event: int, subject: int, amount: float) -> None:
    if len(w.events):
        w.events[player.index * EVENT_COLUMNS + EVENT_STARTS[event] + subject] += amount
    for place in range(w.task.term_count):
        term = w.task.terms[place]
        if term.event == event and _is_about(term, subject) and not _is_counted_by_ally(w, player, term):
            for index in range(len(w.players)):
                if index == player.index or (term.shared and are_allies(w, index, player.index)):
                    _advance(w.players[index].score, term, place, amount)


@rule
def is_counted(w: World, event: int) -> bool:
    return w.task.counted_events >> event & 1 == 1 or len(w.events) > 0


@rule
def record(w: World, player: Player, event: int, subject: int, amount: float) -> None:
    if amount != 0.0 and is_counted(w, event):
        _record(w, player, event, subject, amount)


@rare_rule
def gain(w: World, player: Player, item: int, count: int) -> None:
    """Items have come into the inventory. Only those beyond what its team has parted with count as collected."""
    for turn in range(len(w.players)):
        mate = w.players[(player.index + turn) % len(w.players)]
        repaid = min(mate.owed[item], count) if mate.team == player.team else 0
        mate.owed[item], count = mate.owed[item] - repaid, count - repaid
    record(w, player, Event.COLLECTED, item, count)


@rule
def _as_placed(w: World, block: int) -> int:
    """A block that is no item, such as a lit furnace, counts as the one that its drop would place."""
    placed = w.content.items[w.content.blocks[block].drops[0].item].block
    return placed if w.content.items[block].stack == 0 and placed != Block.AIR else block


@rule
def note_placed(w: World, player: Player, item: int) -> None:
    ledger, block = w.state.ledger, w.content.items[item].block
    ledger.unmined[block] += 1
    ledger.unrecovered[block] += 1
    if ledger.recovered[block] > 0:
        ledger.recovered[block] -= 1
    else:
        record(w, player, Event.PLACED, item, 1.0)


@rule
def note_recovered(w: World, item: int, count: int) -> None:
    """Items have been picked up or scooped, and may be some that were placed."""
    ledger, block = w.state.ledger, w.content.items[item].block
    count = min(count, ledger.unrecovered[block])
    ledger.unrecovered[block] -= count
    ledger.recovered[block] += count


@rule
def note_mined(w: World, player: Player, block: int, harvested: bool) -> None:
    ledger, placed = w.state.ledger, _as_placed(w, block)
    if block == Block.GRASS and ledger.unmined[block] == 0:  # it may have spread to dirt that was placed
        placed = Block.DIRT
    if ledger.unmined[placed] > 0:
        ledger.unmined[placed] -= 2 if block == Block.DOUBLE_SLAB and ledger.unmined[placed] > 1 else 1
    elif harvested:
        record(w, player, Event.MINED, block, 1.0)
