"""Angering and calming neutral mobs, such as zombie pigmen and endermen. sim/ai/anger.py acts on their anger."""

from voxelgym.jit import optional, rare_rule, rule
from voxelgym.sim.entities.pool import distance_between
from voxelgym.sim.rng import RngStream, randint, rng_tick
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

_SHORTEST_ANGER, _LONGEST_ANGER = 400, 799  # ticks
_ANGER_DRAW = 2


@rule
def anger(w: World, e: Entity, index: int) -> None:
    """Make a neutral mob angry, with player `index` as its target."""
    e.anger_timer = randint(rng_tick(w, RngStream.MOB_ACTIONS, e.serial, _ANGER_DRAW), _SHORTEST_ANGER, _LONGEST_ANGER)
    e.mind.prey, e.charge_ticks = index + 1, 0


@rule
def calm(e: Entity) -> None:
    """End a mob's anger, and drop its target and whatever it was about to do to that."""
    e.anger_timer = e.charge_ticks = e.mind.prey = 0
    e.mind.acting = e.mind.lost = False


@optional
@rare_rule
def provoke(w: World, victim: Entity, index: int) -> None:
    """Anger a neutral mob that player `index` has hit, and all of its kind within its `rally`.

    Call it only where one thread runs the world.
    """
    for other in range(w.state.entity_end):
        e = w.entities[other]
        if e.kind == victim.kind and distance_between(e, victim) <= w.content.kinds[e.kind].rally:
            anger(w, e, index)
