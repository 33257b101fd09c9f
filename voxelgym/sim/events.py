"""Recording game events (mined, crafted, killed ...) and turning them into rewards through the task's terms.

An event has a subject (an item, block or entity kind, or 0) and an amount. Items and blocks are tracked so that
dropping and picking up, or placing and mining, cannot earn a reward twice.

These rules are not thread-safe: only one thread may call them for a world at a time.
"""

from voxelgym.content.ids import BLOCK_IDS, Block
from voxelgym.jit import floor, rare_rule, rule
from voxelgym.sim.goals.counting import count_event
from voxelgym.sim.players import are_allies
from voxelgym.state.entity import Player, Score
from voxelgym.state.events import EVENT_STARTS, PACK_EVENT_STARTS, Event, PlacedCounts, RewardTerm, Role
from voxelgym.state.world import World

_ROUNDING_TOLERANCE = 1e-9  # n amounts of 1 / n may sum to just under 1


@rule
def _units(term: RewardTerm, progress: float) -> float:
    """Return how many units of a term `progress` is worth, up to the term's limit."""
    if term.every > 0.0:  # round towards zero, or a tiny negative amount would cost a whole unit
        units = floor(abs(progress) / term.every + _ROUNDING_TOLERANCE)
        progress = float(units if progress > 0.0 else -units)
    return min(progress, term.limit)


@rule
def has_reached_limit(term: RewardTerm, progress: float) -> bool:
    """Return whether `progress` is worth the most units that a term pays for."""
    return _units(term, progress) == term.limit


@rule
def _matches_subject(term: RewardTerm, subject: int, counts_as: int) -> bool:
    """Return whether a term counts this subject, or what it is a species of. One that lists none counts them all."""
    for index in range(term.subject_count):
        if term.subjects[index] == subject or term.subjects[index] == counts_as:
            return True
    return term.subject_count == 0


@rule
def _add_progress(score: Score, term: RewardTerm, term_index: int, amount: float) -> None:
    """Add to a term's progress and pay its reward. At its limit the term applies its Role, and stays there."""
    before = _units(term, score.progress[term_index])
    if before < term.limit:
        score.progress[term_index] += amount
        after = _units(term, score.progress[term_index])
        score.reward += term.value * (after - before)
        if after == term.limit:
            score.achieved += term.role == Role.ACHIEVEMENT
            score.succeeded |= term.role == Role.SUCCESS or term.role == Role.FINAL_SUCCESS
            score.finished |= term.role >= Role.FINAL_SUCCESS


@rule
def _is_counted_by_ally(w: World, player: Player, term: RewardTerm) -> bool:
    """Return whether a teammate has counted this already: every living player clears a wave, but a team only once."""
    for index in range(player.index if term.shared and term.event == Event.CLEARED else 0):
        if are_allies(w, index, player.index) and w.entities[index].health > 0.0:
            return True
    return False


@rare_rule
def _record(w: World, player: Player, event: int, subject: int, amount: float) -> None:
    """Add an event to `w.events` and to each matching term of the player and, if the term is shared, its team."""
    if len(w.events):
        starts = PACK_EVENT_STARTS if len(w.packs) else EVENT_STARTS
        w.events[player.index * starts[-1] + starts[event] + subject] += amount
    plain = w.content.blocks[subject].counts_as if event < Event.KILLED and subject < BLOCK_IDS else subject
    if len(w.task.grammar):
        count_event(w, player.index, event, subject, amount)
    for term_index in range(w.task.term_count):
        term = w.task.terms[term_index]
        if term.event == event and _matches_subject(term, subject, plain) and not _is_counted_by_ally(w, player, term):
            for index in range(len(w.players)):
                if index == player.index or (term.shared and are_allies(w, index, player.index)):
                    _add_progress(w.players[index].score, term, term_index, amount)


@rule
def is_counted(w: World, event: int) -> bool:
    """Return whether an Event is needed: some reward term counts it, or the user asked for all events."""
    return w.task.counted_events >> event & 1 == 1 or len(w.events) > 0


@rule
def record_event(w: World, player: Player, event: int, subject: int, amount: float) -> None:
    """Record `amount` of an Event for a player, and pay whatever rewards the task gives for it."""
    if amount != 0.0 and is_counted(w, event):
        _record(w, player, event, subject, amount)


@rare_rule
def record_collected(w: World, player: Player, item: int, count: int) -> None:
    """Record COLLECTED for items that have entered the inventory.

    Items that the player's team dropped, placed or stored earlier (`Player.owed`) are subtracted first.
    """
    for offset in range(len(w.players)):
        other = w.players[(player.index + offset) % len(w.players)]
        repaid = min(other.owed[item], count) if other.team == player.team else 0
        other.owed[item], count = other.owed[item] - repaid, count - repaid
    record_event(w, player, Event.COLLECTED, item, count)


@rule
def _as_placed(w: World, block: int) -> int:
    """Return the id under which a block was counted when it was placed.

    A block that is not an item, such as a lit furnace, counts as the block that its drop would place.
    """
    placed = w.content.items[w.content.blocks[block].drops[0].item].block
    return placed if w.content.items[block].stack == 0 and placed != Block.AIR else block


@rule
def _ledger(w: World, block: int) -> PlacedCounts:
    """Return the counts that hold a block, at its id modulo BLOCK_IDS."""
    return w.state.ledger if block < BLOCK_IDS else w.packs[0].ledger


@rule
def record_placed(w: World, player: Player, item: int) -> None:
    """Record PLACED for an item, unless it is one that was placed before and picked up again."""
    counts, block = _ledger(w, w.content.items[item].block), w.content.items[item].block % BLOCK_IDS
    counts.unmined[block] += 1
    counts.unrecovered[block] += 1
    if counts.recovered[block] > 0:
        counts.recovered[block] -= 1
    else:
        record_event(w, player, Event.PLACED, item, 1.0)


@rule
def record_recovered(w: World, item: int, count: int) -> None:
    """Note that items were picked up or scooped, so that placing again those that were placed earns nothing."""
    counts, block = _ledger(w, w.content.items[item].block), w.content.items[item].block % BLOCK_IDS
    count = min(count, counts.unrecovered[block])
    counts.unrecovered[block] -= count
    counts.recovered[block] += count


@rule
def record_mined(w: World, player: Player, block: int, harvested: bool) -> None:
    """Record MINED for a block that was harvested, unless players have placed blocks of its type and not mined them."""
    placed = _as_placed(w, block)
    if block == Block.GRASS and w.state.ledger.unmined[block] == 0:  # it may have spread to dirt that was placed
        placed = Block.DIRT
    counts, placed = _ledger(w, placed), placed % BLOCK_IDS
    if counts.unmined[placed] > 0:
        counts.unmined[placed] -= 2 if block == Block.DOUBLE_SLAB and counts.unmined[placed] > 1 else 1
    elif harvested:
        record_event(w, player, Event.MINED, block, 1.0)
