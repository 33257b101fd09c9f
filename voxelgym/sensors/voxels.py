"""The voxels sensor: block ids round the feet, indexed [up, forward, right] and turned to the nearest quarter."""

from voxelgym.jit import floor, lanes, rule, teams
from voxelgym.sim.angles import facing_quarter
from voxelgym.sim.world.blocks import find_column, get_block
from voxelgym.sim.world.edits import cell_index
from voxelgym.state.entity import Entity
from voxelgym.state.shard import Shard, agent_of
from voxelgym.state.world import AIR_SLOT, HEIGHT, MISSING, World


@rule
def _copy_pillar(shard: Shard, w: World, x: int, bottom: int, z: int, at: int, stride: int) -> None:
    """Upwards from a block."""
    out, place, top = shard.voxels, find_column(w, x, z), bottom + shard.sensors.voxel_height
    slots, missed, y = w.columns[max(place, 0)].slots, place == MISSING or bottom < 0 or top > HEIGHT, bottom
    while y < top and not missed:
        slot = slots[y >> 4]
        out[at + (y - bottom) * stride] = w.sections[max(slot, AIR_SLOT)].cells[cell_index(x, y, z)]
        y, missed = y + 1, slot == MISSING
    for y in range(bottom, top if missed else bottom):  # apart, to keep the loop above tight
        out[at + (y - bottom) * stride] = get_block(w, x, y, z)


@rule
def crop_heading(body: Entity) -> tuple[int, int]:
    """The x and z of one step forward in the crop."""
    quarter = facing_quarter(body.yaw)
    return (quarter & 1) * ((quarter & 2) - 1), (~quarter & 1) * (1 - (quarter & 2))


@rule
def _crop(shard: Shard, w: World, player: int, agent: int) -> None:
    body, settings = w.entities[player], shard.sensors
    height, length, width = settings.voxel_height, settings.voxel_length, settings.voxel_width
    ahead_x, ahead_z = crop_heading(body)
    x, y, z = floor(body.x), floor(body.y) - (height >> 1), floor(body.z)
    for pillar in lanes(length * width):  # so that a GPU's lanes write side by side
        row = int((pillar + 0.5) * (1.0 / width))
        ahead, right = row - (length >> 1), pillar - row * width - (width >> 1)
        at_x, at_z = x + ahead * ahead_x - right * ahead_z, z + ahead * ahead_z + right * ahead_x
        _copy_pillar(shard, w, at_x, y, at_z, agent * height * length * width + pillar, length * width)


@rule
def sense_voxels(shard: Shard) -> None:
    for offset in teams(shard.count * shard.players):
        world, player, agent = agent_of(shard, offset)
        if shard.active[world]:
            _crop(shard, shard.worlds[world], player, agent)
