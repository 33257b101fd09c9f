"""The fight as a whole: the dragon and the crystals appear, and in each tick act on what is round them."""

from voxelgym.content.ids import Kind
from voxelgym.jit import floor, optional, rare_rule, rule
from voxelgym.sim.dragon.contact import touch_bodies
from voxelgym.sim.dragon.crystals import heal_dragon, set_off_crystal
from voxelgym.sim.dragon.erasing import erase_blocks
from voxelgym.sim.entities.pool import NO_SLOT, add_entity
from voxelgym.sim.world.dimensions import dimension_at
from voxelgym.sim.worldgen.end import PILLAR_SQUARES, crystal_cell
from voxelgym.state.capacity import has_work_budget
from voxelgym.state.dimensions import END_X, Dimension, DragonStage
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

_START_Y = 128.0
_CREDIT_TICKS = 2  # a dragon's `attacked_timer` is set back to this in each tick, so that it never runs out


@optional
@rare_rule
def _add_dragon_and_crystals(w: World) -> None:
    w.state.dragon = DragonStage.ALIVE
    add_entity(w, Kind.ENDER_DRAGON, float(END_X), _START_Y, 0.0)
    for square in range(PILLAR_SQUARES):
        has_pillar, x, y, z = crystal_cell(w, square)
        index = add_entity(w, Kind.END_CRYSTAL, x + 0.5, float(y), z + 0.5) if has_pillar else NO_SLOT
        if index != NO_SLOT:
            w.entities[index].on_ground = True  # so that the terrain round it is not prefetched


@optional
@rule
def begin_fight(w: World) -> None:
    """Add the dragon and the crystals, if a player is in the End and none has been before."""
    for index in range(len(w.players)):
        if w.state.dragon == DragonStage.UNSPAWNED and dimension_at(floor(w.entities[index].x)) == Dimension.END:
            if has_work_budget(w):
                _add_dragon_and_crystals(w)


@rare_rule
def _run_dragon(w: World, e: Entity) -> None:
    if e.attacked_timer > 0:
        e.attacked_timer = _CREDIT_TICKS
    heal_dragon(w, e)
    touch_bodies(w, e)
    erase_blocks(w, e)


@optional
@rare_rule
def update_fight(w: World) -> None:
    """Let each living dragon heal and act on bodies and blocks, and set off a crystal that has been destroyed."""
    for index in range(w.state.entity_end):
        e = w.entities[index]
        if e.kind == Kind.ENDER_DRAGON and e.health > 0.0:
            _run_dragon(w, e)
        elif e.kind == Kind.END_CRYSTAL and e.health <= 0.0:
            set_off_crystal(w, index)
