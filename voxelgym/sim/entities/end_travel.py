"""Travel through end portals: to the End, or from the End to the spawn point."""

from voxelgym.content.ids import Kind
from voxelgym.content.tables import Group
from voxelgym.jit import optional, rare_rule, rule
from voxelgym.sim.blocks.end_portals import ARRIVAL_X, ARRIVAL_Y, ARRIVAL_YAW, ARRIVAL_Z, build_arrival_floor
from voxelgym.sim.body.respawning import lift_out_of_blocks, spawn_point
from voxelgym.sim.entities.portal_travel import END_PORTAL_BIT
from voxelgym.sim.entities.travel import can_travel, send_body
from voxelgym.sim.physics.collision import touches
from voxelgym.sim.world.dimensions import dimension_at
from voxelgym.state.dimensions import Dimension
from voxelgym.state.world import World


@rare_rule
def _leave_the_end(w: World, index: int) -> None:
    """Send a player to its spawn point, with all that it has. Any other entity goes to the first player's start."""
    is_player = index < len(w.players)
    x, y, z = spawn_point(w, w.players[index if is_player else 0], is_player)
    send_body(w, index, x, y, z)
    lift_out_of_blocks(w, w.entities[index])


@optional
@rule
def use_end_portals(w: World) -> None:
    """Send on every body that is in an end portal block, apart from the dragon and fixtures."""
    has_arrivals = False
    for index in range(w.state.entity_end):
        e = w.entities[index]
        if touches(e, END_PORTAL_BIT) and can_travel(e):
            if e.kind == Kind.ENDER_DRAGON or w.content.kinds[e.kind].group == Group.FIXTURE:
                continue
            if dimension_at(int(e.x)) == Dimension.END:
                _leave_the_end(w, index)
            else:
                send_body(w, index, ARRIVAL_X + 0.5, ARRIVAL_Y + 1.0, ARRIVAL_Z + 0.5)
                e.yaw, e.pitch, has_arrivals = float(ARRIVAL_YAW), 0.0, True
    if has_arrivals:
        build_arrival_floor(w)
