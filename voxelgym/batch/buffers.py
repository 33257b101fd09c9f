"""Allocates a batch's input and output arrays, and builds the shards (the kernels' arguments) that point to them."""

import ctypes
import itertools
import math
from collections.abc import Sequence

import numpy as np

from voxelgym.backends.base import Backend, Tensor
from voxelgym.backends.launch_shapes import few_teams
from voxelgym.batch.levels import allocate_levels
from voxelgym.batch.memory import WorldMemory
from voxelgym.jit.structs import dtype_of
from voxelgym.sensors.camera.hud_layout import hud_tables
from voxelgym.sensors.camera.view import bands_in, table_side
from voxelgym.sensors.registry import SENSORS, SensorSet
from voxelgym.state.events import EVENT_STARTS, PACK_EVENT_STARTS
from voxelgym.state.keyboard import KEYBOARD_COLUMNS
from voxelgym.state.portal_survey import MOST_SURVEYS
from voxelgym.state.shard import OCCUPANCY_CHUNKS, SECTION_TABLE_LEVELS, SIGHTINGS, Shard
from voxelgym.state.world import MAX_ENTITIES
from voxelgym.tasks.env_config import EnvConfig

_BY_WORLD = (
    "active",
    "ended",
    "restart",
    "reseed",
    "seed",
    "elapsed_steps",
    "overflow",
    "needs_room",
    "ticks_left",
    "task",
    "trial",
)
_BY_AGENT = ("bad_action", "reward", "terminated", "truncated", "alive", "success")


def buffer_of(sensor: str) -> str:
    """Return the key of a sensor's array among the buffers. A user's sensor may share its name with another buffer."""
    return sensor if sensor in SENSORS else f"ext.{sensor}"


def _allocate_for_voxels(backend: Backend, sensor_set: SensorSet, agents: int) -> dict[str, Tensor]:
    """Return the arrays in which the voxels sensor, if it is on, keeps each agent's last crop."""
    shapes = dict.fromkeys(["crops", *["sight"] * (not sensor_set.xray)], (agents, *sensor_set.voxel_size))
    sizes = {**shapes, "crop_keys": (agents * _element_size("crop_keys"),)} if "voxels" in sensor_set.names else {}
    return {name: backend.zeros(shape, np.uint8) for name, shape in sizes.items()}


def allocate_buffers(
    backend: Backend, config: EnvConfig, achievements: int, worlds: int, events: bool
) -> dict[str, Tensor]:
    """Return the arrays that all shards share, by the name of their field in `Shard`."""
    agents, sensor_set = worlds * config.players, config.sensor_set
    shapes: dict[str, tuple[int, ...]] = {"achievements": (agents, achievements)}
    shapes |= {"events": (agents, (PACK_EVENT_STARTS if config.content.packs else EVENT_STARTS)[-1])} if events else {}
    shapes |= dict.fromkeys(_BY_WORLD, (worlds,)) | dict.fromkeys(_BY_AGENT, (agents,))
    columns = KEYBOARD_COLUMNS if config.options.actions == "keyboard" else len(config.head_sizes)
    shapes["actions"] = (agents,) if config.discrete else (agents, columns)
    shapes |= {name: (agents, *sensor_set.shape(name)) for name in sensor_set.names}
    buffers = {name: backend.zeros(shape, dtype_of(Shard.layout[name].element)) for name, shape in shapes.items()}
    buffers |= _allocate_for_voxels(backend, sensor_set, agents)
    if config.options.dimensions and "entities" in sensor_set.names and not sensor_set.xray:
        buffers["sightings"] = backend.zeros([agents * SIGHTINGS * _element_size("sightings")], np.uint8)
    if extensions := config.extension_set.extensions:
        spaces = {buffer_of(one.name): one.space for one in extensions if one.space is not None}
        buffers |= {name: backend.zeros([agents, *space.shape], space.dtype) for name, space in spaces.items()}
        addresses = [0 if one.space is None else backend.address(buffers[buffer_of(one.name)]) for one in extensions]
        buffers["extension_outputs"] = backend.upload(np.array(addresses, np.int64).tobytes())
        buffers["extension_errors"] = backend.zeros([len(extensions)], np.uint8)
        buffers["playing"] = backend.zeros([agents], bool)
    buffers |= allocate_levels(backend, config.options.seed_pool, worlds)
    buffers |= _allocate_for_labels(backend, config, worlds)
    if sensor_set.has_frames:
        tiles = agents * math.prod(map(bands_in, sensor_set.image_size))
        lengths = dict.fromkeys(("glows", "views"), agents)
        lengths |= dict.fromkeys(("figures", "figure_frames", "skylines"), tiles)
        lengths["section_tables"] = agents * table_side(sensor_set.reach) ** 2 * SECTION_TABLE_LEVELS
        buffers |= {name: backend.zeros([length * _element_size(name)], np.uint8) for name, length in lengths.items()}
        pictures = ["textures", "skins"]
        pictures += ["texture_materials", "skin_materials"] * (config.options.textures == "random")
        buffers |= {name: backend.upload(getattr(config.content, name).tobytes()) for name in pictures}
    return buffers


def _allocate_for_labels(backend: Backend, config: EnvConfig, worlds: int) -> dict[str, Tensor]:
    """Return the scratch memory and the tables of whichever labels are on, and of the HUD."""
    sensor_set, buffers = config.sensor_set, {}
    if sensor_set.labels_entities:
        buffers["mismatches"] = backend.zeros([worlds * config.players, *sensor_set.image_size], np.float32)
    if "flow" in sensor_set.names:
        buffers["histories"] = backend.zeros([worlds * _element_size("histories")], np.uint8)
    if sensor_set.hud:
        buffers |= {
            name: backend.upload(data) for name, data in hud_tables(config.content, sensor_set.image_size).items()
        }
    return buffers


def make_shards(
    backend: Backend, config: EnvConfig, memory: WorldMemory, buffers: dict[str, Tensor], autoreset: bool
) -> tuple[list[Shard], list[Tensor]]:
    """Split the worlds into shards. Return those, and their scratch memory, which must outlive them."""
    shards: list[Shard] = []
    scratch: list[Tensor] = []
    boundaries = np.linspace(0, memory.count, backend.shard_count(memory.count) + 1).astype(int)
    teams, sensor_set = backend.teams_of_each(len(boundaries) - 1), config.sensor_set
    for first, end in itertools.pairwise(boundaries.tolist()):
        shard = Shard(first=first, count=end - first, players=memory.lengths["players"], autoreset=autoreset)
        shard.sensors = sensor_set.settings()
        shard.worlds.address, shard.worlds.length = memory.address, memory.count
        frames = shard.count * shard.players * sensor_set.has_frames
        lengths = {
            "movers": shard.count * MAX_ENTITIES,
            "column_jobs": shard.count * memory.lengths["columns"],
            "section_jobs": shard.count * memory.lengths["sections"],
            "stale_chunks": frames * OCCUPANCY_CHUNKS**2,
            "floods": few_teams(teams, frames),
            "surveys": min(shard.count, MOST_SURVEYS) * (backend.has_idle_threads and config.options.dimensions),
        }
        own = {name: backend.zeros([length * _element_size(name)], np.uint8) for name, length in lengths.items()}
        for name, tensor in (buffers | memory.tables | own).items():
            if name in Shard.layout:  # the array of a user's sensor is reached through `extension_outputs`
                _attach(backend, shard, name, tensor)
        shards.append(shard)
        scratch += own.values()
    return shards, scratch


def widen_achievements(backend: Backend, buffers: dict[str, Tensor], shards: Sequence[Shard], width: int) -> None:
    """Replace the buffer of achievements with one of more columns, and point the shards at it."""
    old = buffers["achievements"]
    wider = backend.zeros([len(old), width], bool)
    backend.assign(wider[:, : old.shape[1]], old)
    for shard in shards:
        _attach(backend, shard, "achievements", wider)
    buffers["achievements"] = wider


def attach_sensors(
    backend: Backend, sensor_set: SensorSet, shards: Sequence[Shard], agents: int
) -> tuple[dict[str, Tensor], list[Shard]]:
    """Return new buffers for these sensors, and copies of the shards that fill only those buffers, for every world."""
    shapes = {name: (agents, *sensor_set.shape(name)) for name in sensor_set.names} | {
        "active": (len(shards[0].worlds),)
    }
    buffers = {name: backend.zeros(shape, dtype_of(Shard.layout[name].element)) for name, shape in shapes.items()}
    buffers |= _allocate_for_voxels(backend, sensor_set, agents)
    backend.assign(buffers["active"], True)
    copies = [Shard.from_buffer_copy(shard) for shard in shards]
    for copy in copies:
        for name in SENSORS:
            getattr(copy, name).length = 0
        for name, tensor in buffers.items():
            _attach(backend, copy, name, tensor)
    return buffers, copies


def _attach(backend: Backend, shard: Shard, name: str, tensor: Tensor) -> None:
    """Point one of a shard's pools at a tensor."""
    pool = getattr(shard, name)
    pool.address, pool.length = backend.address(tensor), tensor.nbytes // _element_size(name)


def _element_size(pool: str) -> int:
    return ctypes.sizeof(Shard.layout[pool].element)
