"""The lidar sensor: rings of rays from the eyes, level with the ground and turned with the yaw."""

from voxelgym.jit import lanes, rule, teams
from voxelgym.sensors.camera.output import ENTITY_LABELS
from voxelgym.sim.angles import direction
from voxelgym.sim.entities.hazards import eyes_in_water
from voxelgym.sim.entities.pool import eye_y
from voxelgym.sim.physics.rays import NEVER, RayFilter, hit_block, hit_entity
from voxelgym.sim.world.blocks import get_block
from voxelgym.state.entity import NOBODY
from voxelgym.state.shard import Shard, agent_of
from voxelgym.state.world import World

_SPREAD = 150.0  # degrees of pitch that the rings share out


@rule
def _scan(shard: Shard, w: World, player: int, agent: int) -> None:
    body, reach = w.entities[player], shard.sensors.view_distance
    rings, beams = shard.sensors.lidar_rings, shard.sensors.lidar_beams
    stops = RayFilter.SHAPES if eyes_in_water(w, body) else RayFilter.FLUIDS
    for place in lanes(rings * beams):
        pitch = _SPREAD * ((place // beams + 0.5) / rings - 0.5)
        dx, dy, dz = direction(body.yaw + 360.0 * (place % beams) / beams, pitch)
        ray = body.x, eye_y(w, body), body.z, dx, dy, dz
        distance, x, y, z, _ = hit_block(w, ray, reach, stops)
        nearer, entity = hit_entity(w, ray, min(distance, reach), player, 0.0, True)
        label = 0 if distance == NEVER else get_block(w, x, y, z)
        at = 2 * (agent * rings * beams + place)
        shard.lidar[at], shard.lidar[at + 1] = (
            nearer,
            label if entity == NOBODY else ENTITY_LABELS + w.entities[entity].kind,
        )


@rule
def sense_lidar(shard: Shard) -> None:
    for offset in teams(shard.count * shard.players):
        world, player, agent = agent_of(shard, offset)
        if shard.active[world]:
            _scan(shard, shard.worlds[world], player, agent)
