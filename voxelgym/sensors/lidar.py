"""The lidar sensor: rings of rays from the eyes, which turn with the agent's yaw and ignore its pitch."""

from voxelgym.jit import lanes, rule, teams
from voxelgym.sensors.camera.output import ENTITY_LABELS
from voxelgym.sim.angles import direction
from voxelgym.sim.entities.hazards import eyes_in_water
from voxelgym.sim.entities.pool import eye_y
from voxelgym.sim.physics.raycast import NEVER, RayFilter, hit_block, hit_entity
from voxelgym.sim.world.blocks import get_block
from voxelgym.state.entity import NOBODY
from voxelgym.state.shard import Shard, agent_of
from voxelgym.state.world import World

_VERTICAL_FOV = 150.0  # degrees of pitch that are divided evenly among the rings


@rule
def _scan(shard: Shard, w: World, player: int, agent: int) -> None:
    """Write a distance and a segmentation label for each ray. A miss gives the view distance and label 0."""
    body, reach = w.entities[player], shard.sensors.view_distance
    rings, beams = shard.sensors.lidar_rings, shard.sensors.lidar_beams
    ray_filter = RayFilter.SHAPES if eyes_in_water(w, body) else RayFilter.FLUIDS
    for index in lanes(rings * beams):
        pitch = _VERTICAL_FOV * ((index // beams + 0.5) / rings - 0.5)
        dx, dy, dz = direction(body.yaw + 360.0 * (index % beams) / beams, pitch)
        ray = body.x, eye_y(w, body), body.z, dx, dy, dz
        distance, x, y, z, _ = hit_block(w, ray, reach, ray_filter)
        nearest, entity = hit_entity(w, ray, min(distance, reach), player, 0.0, True)
        label = 0 if distance == NEVER else get_block(w, x, y, z)
        at = 2 * (agent * rings * beams + index)
        shard.lidar[at] = nearest
        shard.lidar[at + 1] = label if entity == NOBODY else ENTITY_LABELS + w.entities[entity].kind


@rule
def sense_lidar(shard: Shard) -> None:
    """Kernel: fill `shard.lidar`, shaped (rings, beams, 2) for each agent, in the active worlds."""
    for offset in teams(shard.count * shard.players):
        world, player, agent = agent_of(shard, offset)
        if shard.active[world]:
            _scan(shard, shard.worlds[world], player, agent)
