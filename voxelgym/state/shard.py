"""The one argument of every kernel: a run of worlds, with the batch's inputs and outputs.

A batch has several shards, for a CPU's threads or a GPU's streams to share out. Agent a of world i is row
i * players + a of each array that is kept by agent.
"""

from typing import Annotated

from voxelgym.content.tables import Content
from voxelgym.content.texels import Skin, Texture
from voxelgym.jit import Array, Pool, Struct, f32, f64, flag, i8, i16, i32, i64, rule, struct, table, u8, u16, u32
from voxelgym.state.map import Map
from voxelgym.state.task import Task
from voxelgym.state.world import LEVELS, World

BAND = 4  # frames are drawn this many rows at a time
FARTHEST_VIEW = 128
DIRECTORY_LEVELS = LEVELS + 2  # with the air below the world and above it
_DIRECTORY_SIDE = (2 * FARTHEST_VIEW + 1 >> 4) + 2
GLOW_SIDE = 64
GLOW_ROWS = GLOW_SIDE * GLOW_SIDE


@struct
class Job(Struct):
    """A column or a section to generate."""

    world: i32
    column: u16
    level: u8


@struct
class Mover(Struct):
    """An entity that takes part in this tick."""

    world: i32
    index: i32


@table
class SensorSettings(Struct):
    image_height: i32
    image_width: i32
    voxel_height: i32
    voxel_length: i32
    voxel_width: i32
    lidar_rings: i32
    lidar_beams: i32
    reach: i32  # the terrain must be resident in a ball of this radius round each player's eyes,
    core: i32  # and in a cube that reaches this far
    view_distance: f64
    half_fov_tangent: f64  # vertical
    gamma: f64
    xray: flag


@struct
class Vector(Struct):
    x: f64
    y: f64
    z: f64


@struct
class CameraFrame(Struct):
    """Scratch memory for the frame of one agent."""

    eye: Vector
    forward: Vector
    right: Vector
    up: Vector
    sun: Vector
    pixel_size: f64  # on a plane one block ahead
    distance: f64
    cloud_drift: f64
    first_pixel: i64  # of the agent's frame, in the output,
    first_figure: i64  # and in the shard's scratch memory
    has_figures: flag  # or else its part of Shard.figures is stale
    corner_x: i32  # of the chunks in the directory,
    corner_z: i32
    chunks: i32  # and how many there are along a side
    player: i32
    agent: i32
    eye_block: u8
    daylight: i32  # 0 to 256
    zenith: u32
    horizon: u32
    brightness: Annotated[Array[i32], 16]  # 0 to 256, by level of sky light
    block_brightness: Annotated[Array[i32], 16]
    directory: Annotated[Array[i32], _DIRECTORY_SIDE**2 * DIRECTORY_LEVELS]  # see sensors/camera/section_table.py


@struct
class Glow(Struct):
    """The block light round one agent: see sensors/camera/block_light.py."""

    x: i32  # the corner of the cube
    y: i32
    z: i32
    bottom: i32  # all is dark but from this height
    top: i32  # up to this one
    revision: i64  # of the world's cache
    levels: Annotated[Array[i64], 4 * GLOW_ROWS]  # a word for each bit of the levels of a row


@struct
class Flood(Struct):
    """A team's scratch memory for flooding a Glow: a word for each row."""

    passable: Annotated[Array[i64], GLOW_ROWS]
    sources: Annotated[Array[i64], GLOW_ROWS]
    reached: Annotated[Array[i64], 2 * GLOW_ROWS]


@struct
class Shard(Struct):
    first: i64
    count: i64
    players: i64
    autoreset: flag  # a step starts a new episode in a world that has ended
    worlds: Pool[World]
    tasks: Pool[Task]
    contents: Pool[Content]  # by task
    maps: Pool[Map]  # by task

    # By world. Sensors and terrain skip a world that is not active.
    active: Pool[flag]
    ended: Pool[flag]
    restart: Pool[flag]
    reseed: Pool[flag]  # the restart takes `seed`; otherwise the next seed follows from the last
    seed: Pool[i64]
    elapsed_steps: Pool[i64]  # what the restart sets the step counter to
    overflow: Pool[i64]
    task: Pool[i64]
    next_task: Pool[i64]  # from its next restart on
    needs_room: Pool[flag]  # some pool should grow
    ticks_left: Pool[u8]  # of this step

    # By agent.
    actions: Pool[i64]
    bad_action: Pool[flag]
    reward: Pool[f64]
    terminated: Pool[flag]
    truncated: Pool[flag]
    alive: Pool[flag]  # it has not terminated
    success: Pool[flag]
    achievements: Pool[flag]
    events: Pool[f32]

    # By agent; the pool of a sensor that is off is empty.
    sensors: SensorSettings
    voxels: Pool[u8]
    entities: Pool[f32]
    target: Pool[f32]
    inventory: Pool[i16]
    vitals: Pool[f32]
    pose: Pool[f32]
    aim: Pool[f32]
    compass: Pool[f32]
    blueprint: Pool[u8]
    messages: Pool[i16]
    lidar: Pool[f32]
    action_mask: Pool[i8]
    item_mask: Pool[i8]
    rgb: Pool[u8]
    depth: Pool[f32]
    segmentation: Pool[u8]

    textures: Pool[Texture]
    skins: Pool[Skin]
    glows: Pool[Glow]  # by agent
    views: Pool[CameraFrame]  # by agent, from the shard's first
    figures: Pool[u32]  # by pixel: the label and colour of the nearest entity, as 0xLLRRGGBB,
    figure_depths: Pool[f32]  # and its distance
    floods: Pool[Flood]  # by team

    movers: Pool[Mover]
    creature_count: Annotated[Array[i32], 1]
    object_count: Annotated[Array[i32], 1]
    blast_count: Annotated[Array[i32], 1]  # of this tick
    column_jobs: Pool[Job]
    section_jobs: Pool[Job]
    column_job_count: Annotated[Array[i32], 1]
    section_job_count: Annotated[Array[i32], 1]


@rule
def agent_of(shard: Shard, offset: int) -> tuple[int, int, int]:
    """The world, the player there and the row, for one of the shard's agents."""
    world, player = (offset, 0) if shard.players == 1 else (offset // shard.players, offset % shard.players)
    return shard.first + world, player, shard.first * shard.players + offset
