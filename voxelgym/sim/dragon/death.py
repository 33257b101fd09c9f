"""The dragon's death: the credit for the kill, its experience, and the exit portal after 200 ticks."""

from voxelgym.jit import floor, optional, rare_rule, rule
from voxelgym.sim.dragon.exit_portal import build_exit_portal
from voxelgym.sim.entities.drops import drop_xp
from voxelgym.sim.entities.pool import distance_between
from voxelgym.sim.events import record_event
from voxelgym.sim.world.dimensions import dimension_at
from voxelgym.state.capacity import has_work_budget
from voxelgym.state.dimensions import Dimension, DragonStage
from voxelgym.state.entity import NOBODY, Entity
from voxelgym.state.events import Event
from voxelgym.state.world import World

DRAGON_DYING_TICKS = 200
_FIRST_ORB_TICK, _ORB_INTERVAL, _ORB_POINTS = 155, 5, 1000
_LAST_POINTS = 2000  # on the last tick, beside that tick's orb


@rule
def _killer_of(w: World, e: Entity) -> int:
    """Return the player who hurt the dragon last or, failing that, the nearest. One who is out does not count.

    There is one dragon, so its death must count for somebody, even if a blast caused it.
    """
    if e.attacked_timer > 0 and not w.players[e.attacker].score.out:
        return e.attacker
    nearest = NOBODY
    for index in range(len(w.players)):
        if not w.players[index].score.out:
            if nearest == NOBODY or distance_between(e, w.entities[index]) < distance_between(e, w.entities[nearest]):
                nearest = index
    return nearest


@optional
@rare_rule
def update_dragon_death(w: World, e: Entity) -> None:
    """Run one tick of a dragon that has no health left. A tick that adds to the world waits for the work budget."""
    tick = e.death_timer + 1
    if tick == 1:
        e.shooter, killer = 0, _killer_of(w, e)
        if killer != NOBODY:
            record_event(w, w.players[killer], Event.KILLED, e.kind, 1.0)
    if tick >= DRAGON_DYING_TICKS and not build_exit_portal(w, floor(e.x), floor(e.z)):
        return
    if tick >= _FIRST_ORB_TICK and tick % _ORB_INTERVAL == 0:
        if not has_work_budget(w):
            return
        drop_xp(w, _ORB_POINTS, e.x, e.y, e.z)
    e.death_timer = tick
    if tick >= DRAGON_DYING_TICKS:
        drop_xp(w, _LAST_POINTS, e.x, e.y, e.z)
        e.removed = True
        if dimension_at(floor(e.x)) == Dimension.END:
            w.state.dragon = DragonStage.DEAD
