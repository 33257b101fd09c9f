"""The blueprint sensor: the shape that a building task asks for, over the same cells as the voxels sensor."""

from voxelgym.jit import barrier, floor, lanes, rule, teams
from voxelgym.sensors.voxels import crop_heading
from voxelgym.sim.scenario.blueprint import is_in_shape
from voxelgym.state.entity import Entity
from voxelgym.state.shard import Shard, agent_of
from voxelgym.state.world import World

OFF_SITE, EMPTY, FILLED = 0, 1, 2  # a cell is outside the building site, should stay empty, or should hold a block


@rule
def _write_blueprint(shard: Shard, w: World, body: Entity, agent: int) -> None:
    """Write one agent's blueprint, indexed [up, forward, right] like its voxels."""
    height, length, width = shard.sensors.voxel_height, shard.sensors.voxel_length, shard.sensors.voxel_width
    ahead_x, ahead_z = crop_heading(body)
    site, first = w.state.scenery.site, agent * height * length * width
    for cell in lanes(height * length * width):
        shard.blueprint[first + cell] = OFF_SITE
    barrier()
    for cell in lanes(site.size_x * site.size_y * site.size_z):
        x, z = site.x + cell % site.size_x, site.z + cell // site.size_x % site.size_z
        y = site.y + cell // (site.size_x * site.size_z)
        dx, up, dz = x - floor(body.x), y - floor(body.y) + (height >> 1), z - floor(body.z)
        ahead, right = dx * ahead_x + dz * ahead_z + (length >> 1), dz * ahead_x - dx * ahead_z + (width >> 1)
        if 0 <= up < height and 0 <= ahead < length and 0 <= right < width:
            shard.blueprint[first + (up * length + ahead) * width + right] = (
                FILLED if is_in_shape(w, x, y, z) else EMPTY
            )


@rule
def sense_blueprint(shard: Shard) -> None:
    """Kernel: fill `shard.blueprint` for each agent of the active worlds."""
    for offset in teams(shard.count * shard.players):
        world, player, agent = agent_of(shard, offset)
        if shard.active[world]:
            _write_blueprint(shard, shard.worlds[world], shard.worlds[world].entities[player], agent)
