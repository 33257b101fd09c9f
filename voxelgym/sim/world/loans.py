"""The unused parts of a world's parked, updates and containers pools, which are lent to its section cache.

Those pools keep room for the most that can be added before the host next looks (see state/capacity.py), and seldom use
it. So they start out inside `World.sections`, where each of their 4,096-byte pages is a slot until the pool needs it.

Any code that writes an element beyond the used part of one of them must call `reclaim` first. That evicts sections, so
no other thread may be reading the world's blocks. `batch/loans.py` has the host's side.
"""

from voxelgym.jit import rare_rule, rule
from voxelgym.state.world import MISSING, RECLAIMED, SECTION_BYTES, Loan, World

_UPDATES_AHEAD = 128  # more than a felled tree or a creeper's crater schedules


@rare_rule  # the call also keeps the compiler from moving a read of the section past the pool's write
def _reclaim_slot(w: World, slot: int) -> None:
    owner = w.slot_owners[slot]
    if owner.stamp != 0:
        w.columns[owner.column].slots[owner.level] = MISSING
        w.cache.revision += 1  # so that `list_needs` requests the section again
    owner.stamp = RECLAIMED
    w.cache.reclaimed_slots += 1


@rule
def reclaim(w: World, loan: Loan, first: int, end: int) -> None:
    """Take back from the section cache the memory of a pool's elements from index `first` to just before `end`."""
    if loan.first_slot != 0 and first < end:
        for page in range(
            first * loan.element_size // SECTION_BYTES, (end * loan.element_size - 1) // SECTION_BYTES + 1
        ):
            if w.slot_owners[loan.first_slot + page].stamp != RECLAIMED:
                _reclaim_slot(w, loan.first_slot + page)


@rule
def reclaim_ahead(w: World) -> None:
    """Take back the memory that the next tick's updates are likely to need, while its sections can be generated again.

    A section that is evicted during a tick is read from the generator, block by block, for the rest of that tick.
    """
    count = w.state.update_count
    reclaim(w, w.updates_loan, count, min(count + _UPDATES_AHEAD, len(w.updates)))


@rule
def renew_loans(w: World) -> None:
    """Lend all of the pools' memory to the section cache again. The pools must be empty."""
    for slot in range(len(w.slot_owners) if w.cache.reclaimed_slots > 0 else 0):
        if w.slot_owners[slot].stamp == RECLAIMED:
            w.slot_owners[slot].stamp = 0
    w.cache.reclaimed_slots = 0
