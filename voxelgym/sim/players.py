"""Several players in one world: whose turn it is, and who is on whose side."""

from voxelgym.jit import rule
from voxelgym.sim.rng import RngStream, randint, rng_tick
from voxelgym.state.entity import DYING_TICKS, Entity
from voxelgym.state.world import World

_IN_ORDER = 0x76543210


@rule
def shuffle_turns(w: World) -> None:
    """Where players compete, they go in an order that is drawn anew each tick, so that no index is favoured."""
    turns = _IN_ORDER
    for last in range(1, len(w.players)):
        other = randint(rng_tick(w, RngStream.TURNS, last, 0), 0, last)
        difference = (turns >> 4 * last ^ turns >> 4 * other) & 15
        turns ^= difference << 4 * last ^ difference << 4 * other
    w.state.turns = turns


@rule
def whose_turn(w: World, turn: int) -> int:
    return w.state.turns >> 4 * turn & 15


@rule
def are_allies(w: World, first: int, second: int) -> bool:
    return w.players[first].team == w.players[second].team


@rule
def has_vanished(e: Entity) -> bool:
    """A dead player keeps its slot, but its body goes like any other."""
    return e.death_timer == DYING_TICKS
