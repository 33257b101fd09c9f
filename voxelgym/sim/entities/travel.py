"""Moving a body to another dimension: the one rule that the Nether's portals and the End's share."""

from voxelgym.jit import optional, rare_rule, rule
from voxelgym.sim.entities.parking import unpark_entities
from voxelgym.state.entity import Entity
from voxelgym.state.world import World


@rule
def can_travel(e: Entity) -> bool:
    """Return whether a portal may take an entity: it is alive, and neither rides nor is ridden."""
    return e.kind != 0 and not e.removed and e.health > 0.0 and e.vehicle == 0 and e.rider == 0


@optional
@rare_rule
def send_body(w: World, index: int, x: float, y: float, z: float) -> None:
    """Put entity `index`, which `can_travel`, at rest at a stored position in another dimension.

    A player finds there at once what was parked. Anything else is parked or despawns, unless a player is near. Call it
    only where one thread runs the world.
    """
    e = w.entities[index]
    e.x, e.y, e.z = x, y, z
    e.vx = e.vy = e.vz = e.fall_distance = 0.0
    e.on_ground = e.blocked = e.mind.lost = False
    e.touching = e.fluid = e.attacked_timer = e.mind.prey = e.mind.path_steps = 0
    if index < len(w.players):
        player = w.players[index]
        player.portal_ticks = player.sleep_ticks = 0
        unpark_entities(w)
