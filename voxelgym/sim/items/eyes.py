"""Using an eye of ender: putting it in the frame of an end portal, or throwing it."""

from voxelgym.content.ids import Block, Item, Kind
from voxelgym.jit import optional, rare_rule, rule
from voxelgym.sim.blocks.changes import change_block
from voxelgym.sim.blocks.end_portals import open_end_portal
from voxelgym.sim.entities.pool import NO_SLOT, add_entity, eye_y
from voxelgym.sim.events import record_event
from voxelgym.sim.items.aiming import aim_of, is_on_block
from voxelgym.sim.items.inventory import held_stack, remove_recoverable
from voxelgym.sim.items.stacks import shrink
from voxelgym.sim.world.blocks import get_block, get_data
from voxelgym.sim.world.dimensions import is_beyond_overworld
from voxelgym.sim.worldgen.strongholds import HAS_EYE
from voxelgym.state.events import Event
from voxelgym.state.world import World


@rule
def _use_on_frame(w: World, index: int, x: int, y: int, z: int) -> bool:
    """Put the held eye in a frame that has none, and open the portal if its ring is full."""
    player, data = w.players[index], get_data(w, x, y, z)
    placed = data & HAS_EYE == 0 and change_block(w, x, y, z, Block.END_PORTAL_FRAME, data | HAS_EYE)
    if placed:
        shrink(held_stack(player), 1)
        record_event(w, player, Event.PLACED, Item.EYE_OF_ENDER, 1.0)
    opened = open_end_portal(w, x, y, z)
    if opened:
        record_event(w, player, Event.OPENED, Block.END_PORTAL, 1.0)
    return placed or opened


@optional
@rare_rule
def use_eye(w: World, index: int) -> bool:
    """Use player `index`'s held eye, and return whether anything happened. It is thrown only in the overworld."""
    player, body, aim = w.players[index], w.entities[index], aim_of(w, index)
    if is_on_block(aim) and get_block(w, aim[2], aim[3], aim[4]) == Block.END_PORTAL_FRAME:
        return _use_on_frame(w, index, aim[2], aim[3], aim[4])
    if is_beyond_overworld(body.x) or add_entity(w, Kind.EYE_OF_ENDER, body.x, eye_y(w, body), body.z) == NO_SLOT:
        return False
    remove_recoverable(player, held_stack(player), 1)
    record_event(w, player, Event.THROWN, Kind.EYE_OF_ENDER, 1.0)
    return True
