"""Lighting TNT, setting off a bed, and what an explosion does to one block."""

from voxelgym.content.ids import Block, Item, Kind
from voxelgym.jit import optional, rare_rule
from voxelgym.sim.angles import direction
from voxelgym.sim.blocks.changes import break_block, change_block
from voxelgym.sim.entities.pool import NO_SLOT, add_entity
from voxelgym.sim.rng import RngStream, randint, rng_cell_tick
from voxelgym.sim.world.blocks import get_block
from voxelgym.state.world import World

_SHORTEST_FUSE, _LONGEST_FUSE = 10, 29  # in ticks, for TNT that another explosion lights


@rare_rule
def light_tnt(w: World, x: int, y: int, z: int, by_a_blast: bool) -> None:
    """Replace a TNT block with a lit TNT entity, which hops in a random direction. `by_a_blast` shortens its fuse."""
    index = add_entity(w, Kind.TNT, x + 0.5, y, z + 0.5) if change_block(w, x, y, z, Block.AIR, 0) else NO_SLOT
    if index != NO_SLOT:
        e, bits = w.entities[index], rng_cell_tick(w, RngStream.BLAST, x, y, z, 1)
        dx, _, dz = direction(bits & 511, 0.0)
        e.vx, e.vy, e.vz = 0.02 * dx, 0.2, 0.02 * dz
        if by_a_blast:
            e.fuse_ticks = w.content.kinds[Kind.TNT].fuse - randint(bits, _SHORTEST_FUSE, _LONGEST_FUSE)


@optional
@rare_rule
def explode_bed(w: World, player: int, x: int, y: int, z: int) -> None:
    """Remove a bed that a player has used, and leave TNT that carries it and whose fuse has burnt down."""
    index = add_entity(w, Kind.TNT, x + 0.5, y + 0.5, z + 0.5) if change_block(w, x, y, z, Block.AIR, 0) else NO_SLOT
    if index != NO_SLOT:
        e = w.entities[index]
        e.stack.item, e.shooter, e.fuse_ticks = Item.BED, 1 + player, w.content.kinds[Kind.TNT].fuse


@rare_rule
def shatter(w: World, x: int, y: int, z: int, drops: bool) -> None:
    """Break a block that an explosion has hit, with its item drops if `drops`. TNT is lit instead."""
    block = get_block(w, x, y, z)
    if block == Block.TNT:
        light_tnt(w, x, y, z, True)
    elif block != Block.AIR:
        break_block(w, x, y, z, drops)
