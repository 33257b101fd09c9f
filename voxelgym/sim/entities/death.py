"""The death of an entity: its loot and XP, the credit for the kill, and its removal.

What a dead player drops, and how it respawns, is in sim/body/respawning.py.
"""

from voxelgym.content.ids import Kind
from voxelgym.content.tables import Group
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.entities.drops import drop_item, drop_xp
from voxelgym.sim.events import record_event
from voxelgym.sim.rng import RngStream, randint, rng_tick
from voxelgym.state.capacity import has_work_budget
from voxelgym.state.entity import DYING_TICKS, Entity
from voxelgym.state.events import Event
from voxelgym.state.world import World


@rule
def _drop_loot(w: World, e: Entity) -> None:
    """Drop the loot of an entity's kind, whatever it carries, and XP if a player killed it."""
    kind = w.content.kinds[e.kind]
    for index in range(len(kind.drops)):
        drop = kind.drops[index]
        count = randint(rng_tick(w, RngStream.LOOT, e.serial, index), drop.least, drop.most)
        if e.attacked_timer > 0 or not drop.by_player:
            drop_item(w, drop.item, count, 0, e.x, e.y + 0.3, e.z)
    drop_item(w, e.stack.item, e.stack.count, 0, e.x, e.y + 0.3, e.z)
    if e.attacked_timer > 0:
        drop_xp(w, randint(rng_tick(w, RngStream.XP, e.serial, 0), kind.least_xp, kind.most_xp), e.x, e.y + 0.3, e.z)


@rule
def _record_death(w: World, e: Entity) -> None:
    """Record KILLED for the player who gets the credit, and DIED if the entity is a player."""
    if e.attacked_timer > 0:
        record_event(w, w.players[e.attacker], Event.KILLED, e.kind, 1.0)
    if e.kind == Kind.PLAYER:
        record_event(w, w.players[e.serial], Event.DIED, 0, 1.0)


@rare_rule
def update_death(w: World, e: Entity) -> None:
    """Run one tick of an entity that has no health left.

    Mobs, vehicles and paintings drop their loot on the first tick, or wait if the world's work budget is spent. A mob
    is removed after DYING_TICKS, and an entity that was never alive at once. A player is never removed.
    """
    group = w.content.kinds[e.kind].group
    e.forward = e.leftward = 0.0
    e.jumping = e.mind.lost = False
    if e.death_timer == 0 and group >= Group.FIXTURE and group != Group.PLAYER:
        if not has_work_budget(w):
            return
        _drop_loot(w, e)
    if e.death_timer == 0 and group >= Group.PLAYER:
        _record_death(w, e)
    e.death_timer = min(e.death_timer + 1, DYING_TICKS)
    e.removed |= group < Group.PLAYER or (group > Group.PLAYER and e.death_timer == DYING_TICKS)
