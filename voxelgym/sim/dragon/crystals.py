"""End crystals: the dragon links to one and is healed by it, and one that is destroyed explodes."""

import math

from voxelgym.content.ids import Kind
from voxelgym.jit import rule
from voxelgym.sim.dragon.hits import hurt_dragon
from voxelgym.sim.entities.pool import distance_between
from voxelgym.sim.events import record_event
from voxelgym.sim.physics.collision import bounds_of, inflate, overlap
from voxelgym.sim.rng import RngStream, randint, rng_tick
from voxelgym.state.capacity import has_work_budget
from voxelgym.state.entity import NOBODY, Entity
from voxelgym.state.events import Event
from voxelgym.state.world import World

_LINK_RANGE = 32.0  # from the dragon's box
_RELINK_ODDS = 10  # it links anew on one tick in this many
_HEALING_INTERVAL = 10  # ticks for each half heart
_LINK_DAMAGE = 10.0


@rule
def linked_crystal(w: World, e: Entity) -> int:
    """Return the index of the crystal that heals a dragon, or NOBODY."""
    for index in range(w.state.entity_end if e.shooter != 0 else 0):
        other = w.entities[index]
        if other.kind == Kind.END_CRYSTAL and other.serial + 1 == e.shooter:
            return index
    return NOBODY


@rule
def _link_to_nearest(w: World, e: Entity) -> None:
    reach, least, e.shooter = inflate(bounds_of(w, e), _LINK_RANGE, _LINK_RANGE), math.inf, 0
    for index in range(w.state.entity_end):
        other = w.entities[index]
        if other.kind == Kind.END_CRYSTAL and other.health > 0.0 and overlap(reach, bounds_of(w, other)):
            if distance_between(e, other) < least:
                least, e.shooter = distance_between(e, other), other.serial + 1


@rule
def heal_dragon(w: World, e: Entity) -> None:
    """Run one tick of a living dragon's healing, and of its choice of a crystal."""
    if e.age % _HEALING_INTERVAL == 0 and linked_crystal(w, e) != NOBODY:
        e.health = min(e.health + 1.0, w.content.kinds[e.kind].health)
    if randint(rng_tick(w, RngStream.DRAGON, e.serial, 3), 1, _RELINK_ODDS) == 1:
        _link_to_nearest(w, e)


@rule
def set_off_crystal(w: World, index: int) -> None:
    """Make a destroyed crystal this tick's explosion, and hurt the dragons linked to it. If it cannot be, it waits."""
    if w.state.exploding != 0 or not has_work_budget(w):
        return
    crystal, w.state.exploding = w.entities[index], index + 1
    attacker = crystal.attacker if crystal.attacked_timer > 0 else NOBODY
    if attacker != NOBODY:
        record_event(w, w.players[attacker], Event.KILLED, crystal.kind, 1.0)
    for other in range(w.state.entity_end):
        e = w.entities[other]
        if e.kind == Kind.ENDER_DRAGON and e.shooter == crystal.serial + 1:
            e.shooter = 0
            hurt_dragon(w, e, _LINK_DAMAGE, attacker)
