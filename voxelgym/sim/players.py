"""Multiplayer rules: the order in which players act in a tick, and their teams."""

from voxelgym.content.ids import Kind
from voxelgym.jit import rule
from voxelgym.sim.rng import RngStream, randint, rng_tick
from voxelgym.state.entity import DYING_TICKS, Entity
from voxelgym.state.world import World

_IN_ORDER = 0x76543210  # the identity permutation, with 4 bits for each turn


@rule
def shuffle_turns(w: World) -> None:
    """Draw a new random order of the players for this tick, so that no index is favoured where they compete."""
    turns = _IN_ORDER
    for last in range(1, len(w.players)):
        other = randint(rng_tick(w, RngStream.PLAYER_ORDER, last, 0), 0, last)
        difference = (turns >> 4 * last ^ turns >> 4 * other) & 15
        turns ^= difference << 4 * last ^ difference << 4 * other
    w.state.turns = turns


@rule
def whose_turn(w: World, turn: int) -> int:
    """Return the index of the player who goes at position `turn` in this tick."""
    return w.state.turns >> 4 * turn & 15


@rule
def are_allies(w: World, first: int, second: int) -> bool:
    """Return whether the players with these two indices are on the same team."""
    return w.players[first].team == w.players[second].team


@rule
def has_vanished(e: Entity) -> bool:
    """Return whether an entity's death animation is over. A dead player keeps its slot, but its body is then gone.

    The dragon's is longer, and it is removed at the end of that.
    """
    return e.death_timer == DYING_TICKS and e.kind != Kind.ENDER_DRAGON
