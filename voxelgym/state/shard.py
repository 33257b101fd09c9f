"""`Shard`, the one argument of every kernel: a range of worlds, with the batch's input and output buffers.

A batch is split into shards, which a CPU's threads or a GPU's streams share out. Pools are flat arrays, and the
comments give their logical shapes. There, `worlds` is the number of worlds in the whole batch, and `agents` is worlds *
players: player p of world i is row i * players + p. `batch/buffers.py` allocates them.
"""

from typing import Annotated

from voxelgym.content.tables import Content
from voxelgym.content.texels import Skin, Texture
from voxelgym.jit import Array, Pool, Ref, Struct, f32, f64, flag, i8, i16, i32, i64, rule, struct, table, u8, u16, u32
from voxelgym.state.calls import Call
from voxelgym.state.entity import Cell
from voxelgym.state.history import PoseHistory
from voxelgym.state.hud import HudLayout, Sprite
from voxelgym.state.levels import Level, SeedPool
from voxelgym.state.map import Map
from voxelgym.state.portal_survey import PortalSurvey
from voxelgym.state.task import Task
from voxelgym.state.world import LEVELS, World

BAND = 4  # frames are drawn this many pixel rows at a time, in square tiles
TILE_PIXELS = BAND * BAND
MAX_SENSOR_DISTANCE = 128  # the greatest view distance, in blocks
SECTION_TABLE_LEVELS = LEVELS + 2  # levels in the camera's section table, with one of air below the world and one above
OCCUPANCY_CHUNKS = 5  # along a side of the camera's occupancy map
OCCUPANCY_BOXES = 2 * OCCUPANCY_CHUNKS  # along a side of that map
FACE_CACHE_SIZE = 16
SIGHTINGS = 32  # for each agent. Entities share them by index, modulo this power of 2
OCCUPANCY_WORDS = 8192  # in each of that map's two copies
LIGHT_VOLUME_SIDE = 64  # of a LightVolume's cube, in blocks
LIGHT_VOLUME_ROWS = LIGHT_VOLUME_SIDE * LIGHT_VOLUME_SIDE  # rows of blocks along x in that cube


@struct
class Job(Struct):
    """A request to generate one column or one section of a world's chunk cache."""

    world: i32  # an index into Shard.worlds
    column: u16  # an index into World.columns
    level: u8  # y // 16, for a section


@table
class SensorSettings(Struct):
    """The sizes and options of the sensors, which are the same for a whole batch."""

    image_height: i32  # in pixels
    image_width: i32
    voxel_height: i32  # the voxel grid's size, in blocks
    voxel_length: i32
    voxel_width: i32
    lidar_rings: i32
    lidar_beams: i32  # in each ring
    reach: i32  # the radius, in blocks, of the ball round each player's eyes that must be in the chunk cache
    core: i32  # half the side, in blocks, of the cube round the eyes that must be cached too
    view_distance: f64  # in blocks
    half_fov_tangent: f64  # the tangent of half the vertical field of view
    gamma: f64  # the camera's brightness setting
    xray: flag  # the voxels and entities sensors also report what is out of sight
    has_camera: flag


@struct
class CropKey(Struct):
    """All that one agent's voxels depend on."""

    x: i32  # the cell of its feet
    y: i32
    z: i32
    quarter: i32  # its heading, in quarter turns
    revision: i64  # the world's Cache.revision
    sight_level: i64  # 1 + the level of the eyes for which Shard.sight was worked out from this crop, or 0


@struct
class Vector(Struct):
    """A position or a direction in world coordinates."""

    x: f64
    y: f64
    z: f64


@struct
class Sighting(Struct):
    """Whether an agent last saw an entity, and all that this depended on: see sensors/sight_lines.py."""

    revision: i64  # the world's Cache.revision
    eye: Vector  # the agent's
    feet: Vector  # the entity's
    part: f64  # how much of each line was tested
    cubes: Annotated[Array[Cell], 2]  # for each end of the entity, a cube that stops sight, or a y of -1
    kind: u8
    is_seen: flag


@struct
class NarrowVector(Struct):
    """A Vector in 32 bits, as packets of rays use it."""

    x: f32
    y: f32
    z: f32


@struct
class CloudAxis(Struct):
    """Where the eye is among the clouds' cells, along x or z. A packet's floats are too coarse to hold the sum."""

    whole: i32
    fraction: f32


@struct
class RayConstants(Struct):
    """What all the rays of a frame share, in the form that packets use, so that it is converted only once."""

    origin: NarrowVector  # the eye, with x and z counted from the corner of the section table
    cell: Cell  # the eye's cell, likewise
    forward: NarrowVector
    right: NarrowVector
    up: NarrowVector
    fog_start: f32  # in blocks
    fog_density: f32  # the weight that each further block adds, out of 256
    cloud_height: f32  # above the eye
    cloud_x: CloudAxis
    cloud_z: CloudAxis
    skips: flag  # rays start by skipping empty cells
    medium: u8  # the Block that they start in: air, or water if they skip that
    tint: i32  # that water's colour


@struct
class Occupancy(Struct):
    """Which cells round one agent may hold a block, cached for its camera: see sensors/camera/occupancy.py."""

    x: i32  # the lowest corner of the map
    z: i32
    bottom: i32
    medium: u8  # the Block that counts as empty: air, or the water that the eyes are in
    tops: Annotated[Array[u8], OCCUPANCY_BOXES**2]  # by box, as [z, x]: it is empty from this height up
    # By chunk, as [z, x].
    levels: Annotated[Array[u16], OCCUPANCY_CHUNKS**2]  # a bit for each section that was read, and one for the column
    revisions: Annotated[Array[i64], OCCUPANCY_CHUNKS**2]  # its Column.revision when it was read
    pillars: Annotated[Array[i32], 2 * OCCUPANCY_WORDS]  # a word for each x and z, with a bit for each height


@struct
class FigureTile(Struct):
    """The nearest entity at each pixel of a tile, or else the pixels that are kept for the next frame."""

    colours: Annotated[Array[u32], TILE_PIXELS]  # with labels, as 0xLLRRGGBB
    depths: Annotated[Array[f32], TILE_PIXELS]  # in blocks


@struct
class StaleChunk(Struct):
    """A request to read one chunk into an agent's occupancy map."""

    world: i32  # an index into Shard.worlds
    column: u16  # an index into World.columns
    player: u8


@struct
class SkylineBox(Struct):
    """A box of terrain in view, relative to the eye: see sensors/camera/skyline.py."""

    x: f32  # of its middle
    z: f32
    half_side: f32
    height: f32  # of its top


@struct
class FaceCache(Struct):
    """The faces that a frame's rays hit lately, by a hash of their keys: see sensors/camera/faces.py."""

    keys: Annotated[Array[i32], FACE_CACHE_SIZE]
    blocks: Annotated[Array[i32], FACE_CACHE_SIZE]
    materials: Annotated[Array[i32], FACE_CACHE_SIZE]
    lights: Annotated[Array[i32], FACE_CACHE_SIZE]


@struct
class SkyStyle(Struct):
    """The sky's look for a whole episode. Colours are 0xRRGGBB, and are those of the day unless the name says not."""

    zenith: u32
    horizon: u32
    night_zenith: u32
    night_horizon: u32
    twilight: u32  # of the horizon
    cloud: u32
    cloud_cover: i32  # the chance of a patch of clouds, out of 256


@struct
class CameraFrame(Struct):
    """One agent's latest frame: the camera's pose, the sky and lighting, and the tables of the terrain in view."""

    eye: Vector  # the camera's position
    forward: Vector  # this and the next two are the camera's axes
    right: Vector
    up: Vector
    sun: Vector  # the direction of the sun
    pixel_size: f64  # in blocks, on a plane one block ahead
    distance: f64  # the view distance, in blocks
    cloud_drift: f64  # how far the clouds have moved along x, in blocks
    first_pixel: i64  # the index of the frame's first pixel in the outputs: rgb, depth and segmentation
    first_entry: i64  # the index of its section table in Shard.section_tables
    first_tile: i64  # the index of its first tile in Shard.figures
    number: i64  # counts the agent's frames
    keeps: flag  # this frame's pixels are kept for the next: see sensors/camera/reuse.py
    reuses: flag  # the last frame's were, and they are still right
    inputs: Annotated[Array[f64], 13]  # what they depend on
    last_brightness: Annotated[Array[i32], 16]  # and the `brightness` that they were drawn with
    corner_x: i32  # the lowest corner, in blocks, of the square of chunks that its section table covers
    corner_z: i32
    chunks: i32  # the number of chunks along a side of that square
    player: i32  # an index into World.players
    agent: i32  # its row in the pools that are kept by agent
    eye_block: u8  # the Block that the eye is in
    texture_key: i32  # 0 for the default textures: see sensors/camera/random_textures.py
    sky: SkyStyle
    daylight: i32  # 0 to 256
    zenith: u32  # the sky's colour overhead, as 0xRRGGBB
    horizon: u32  # and at the horizon
    brightness: Annotated[Array[i32], 16]  # 0 to 256, by level of sky light
    block_brightness: Annotated[Array[i32], 16]  # 0 to 256, by level of block light
    rays: RayConstants
    faces: FaceCache
    box_count: Annotated[Array[i32], 1]  # entries of `boxes` in use
    boxes: Annotated[Array[SkylineBox], OCCUPANCY_BOXES**2]
    occupancy: Occupancy


@struct
class LightVolume(Struct):
    """The block light in a cube round one agent, cached for its camera: see sensors/camera/block_light.py."""

    x: i32  # the lowest corner of the cube
    y: i32
    z: i32
    bottom: i32  # only cells with bottom <= y < top can be lit
    top: i32
    revision: i64  # the world's Cache.revision when the light was computed
    # bit planes, as [y - bottom, z, bit of the light level]: each word has one bit for each x
    levels: Annotated[Array[i64], 4 * LIGHT_VOLUME_ROWS]


@struct
class LightFloodScratch(Struct):
    """One thread team's scratch memory for flood-filling a LightVolume. Each word is a row, with a bit for each x."""

    passable: Annotated[Array[i64], LIGHT_VOLUME_ROWS]  # cells that let light through
    sources: Annotated[Array[i64], LIGHT_VOLUME_ROWS]  # cells that emit light
    reached: Annotated[Array[i64], 2 * LIGHT_VOLUME_ROWS]  # cells lit so far; double-buffered


@table
class TaskRefs(Struct):
    """One task of a batch: its number, and the tables that a world points to while it plays it."""

    number: i64
    task: Ref[Task]
    content: Ref[Content]
    map: Ref[Map]


@struct
class Shard(Struct):
    """The worlds `first` to `first + count` of a batch, with pointers to the batch's buffers and its own scratch."""

    first: i64  # the index of its first world
    count: i64  # of its worlds
    players: i64  # in each world
    autoreset: flag  # a step starts a new episode in a world that has ended
    worlds: Pool[World]  # (worlds,): all of the batch's, and not only this shard's
    seed_pool: Pool[SeedPool]  # (1,), or empty without that option
    listed_seeds: Pool[i64]  # that pool's entries; empty if it is a range

    # By world: each has the shape (worlds,).
    active: Pool[flag]  # sensors and terrain generation skip a world that is not active
    ended: Pool[flag]  # its episode is over: truncated, or terminated for every player
    restart: Pool[flag]  # `restart_worlds` is to start a new episode in it
    reseed: Pool[flag]  # that restart uses `seed`; otherwise tasks/levels.py chooses one
    seed: Pool[i64]  # in: the seed for a reseeded restart; out: the seed of the current episode
    levels: Pool[Level]  # what chooses the seeds of its later episodes
    elapsed_steps: Pool[i64]  # the value that the next restart gives the step counter
    overflow: Pool[i64]  # out: the Overflow that truncated the episode, or 0
    trial: Pool[i64]  # out: the number of the trial that its last step was part of
    task: Pool[i64]  # the number of its current task
    next_task: Pool[TaskRefs]  # its task from the next restart on
    needs_room: Pool[flag]  # out: the host should grow one of its pools; see capacity.py
    ticks_left: Pool[u8]  # game ticks still to run in this step

    # By agent: the step's inputs and results.
    actions: Pool[i64]  # (agents,) for discrete actions, or (agents, Task.head_count) for "multi"
    bad_action: Pool[flag]  # (agents,): its action was outside the action space, and was replaced by the no-op
    reward: Pool[f64]  # (agents,)
    terminated: Pool[flag]  # (agents,)
    truncated: Pool[flag]  # (agents,)
    alive: Pool[flag]  # (agents,): it has not terminated
    success: Pool[flag]  # (agents,): it has met the task's success condition
    achievements: Pool[flag]  # (agents, achievements): those unlocked in this episode
    events: Pool[f32]  # (agents, event columns): this step's event amounts; empty unless they are asked for

    # For users' extensions: see extensions/kernels.py. They are empty in an env that has none.
    playing: Pool[flag]  # (agents,): this step can pay it a reward
    extension_outputs: Pool[i64]  # (extensions,): the address of a sensor's array, which has a row for each agent
    extension_errors: Pool[u8]  # (extensions,): 0, or why it has failed since the host last looked

    # By agent: the observations. A sensor that is off has an empty pool. sensors/registry.py names the columns.
    sensors: SensorSettings
    voxels: Pool[u8]  # (agents, voxel_height, voxel_length, voxel_width): block ids
    crops: Pool[u8]  # the same shape: the last voxels, which neither `hide_voxels` nor a user can change
    crop_keys: Pool[CropKey]  # (agents,): what those were made from
    sight: Pool[u8]  # the same shape, with xray off: which cells of `crops` are seen
    entities: Pool[f32]  # (agents, ENTITY_ROWS, 8): the nearest entities
    sightings: Pool[Sighting]  # (agents, SIGHTINGS), with dimensions and xray off: scratch memory for those
    target: Pool[f32]  # (agents, 5): the block or entity under the crosshair
    inventory: Pool[i16]  # (agents, items that the task lists): item counts
    vitals: Pool[f32]  # (agents, 15): health, food, air, the held item and the like
    pose: Pool[f32]  # (agents, 9): position, orientation and velocity, in world coordinates
    aim: Pool[f32]  # (agents, 11): the pose, scaled to -1 to 1 and relative to the agent's cell and yaw
    compass: Pool[f32]  # (agents, 5): the direction and distance of the goal
    dimension: Pool[f32]  # (agents, 3): which Dimension it is in, one-hot
    blueprint: Pool[u8]  # (agents, voxel_height, voxel_length, voxel_width): the shape to build
    goal: Pool[f32]  # (agents, MAX_CLAUSES, GOAL_FIELDS): the clauses of its goal
    instruction: Pool[i16]  # (agents, INSTRUCTION_TOKENS): indices into VOCABULARY
    trials: Pool[f32]  # (agents, 4): where it stands in the episode's trials
    messages: Pool[i16]  # (agents, players): each player's message
    lidar: Pool[f32]  # (agents, lidar_rings, lidar_beams, 2): the distance and label of each beam's hit
    action_mask: Pool[i8]  # (agents, actions): 0 or 1
    item_mask: Pool[i8]  # (agents, ITEM_VERBS, choices of the item head): 0 or 1
    rgb: Pool[u8]  # (agents, image_height, image_width, 3)
    depth: Pool[f32]  # (agents, image_height, image_width), in blocks
    segmentation: Pool[u8]  # (agents, image_height, image_width): a block id, or ENTITY_LABELS + a kind
    z_depth: Pool[f32]  # the same shape, in blocks along the camera's axis
    instances: Pool[i32]  # the same shape: 1 + an entity's serial, or 0
    normals: Pool[f32]  # (agents, image_height, image_width, 3), in the world's axes
    flow: Pool[f32]  # (agents, image_height, image_width, 2), in pixels
    camera_to_world: Pool[f32]  # (agents, 4, 4)
    intrinsics: Pool[f32]  # (agents, 3, 3)

    # For the labels and the HUD. Each is empty unless one of those needs it.
    mismatches: Pool[f32]  # the shape of `depth`: see sensors/camera/entity_labels.py
    histories: Pool[PoseHistory]  # (worlds,)
    hud_layout: Pool[HudLayout]  # (1,)
    hud_sprites: Pool[Sprite]  # in the order of HudSprite
    hud_texels: Pool[u32]  # 0xAARRGGBB, by row from the top of each sprite

    # The ray-cast camera's tables and scratch memory; empty if it is off.
    textures: Pool[Texture]  # (textures,), in the order of `texture_numbers`
    skins: Pool[Skin]  # (kinds,)
    texture_materials: Pool[Texture]  # like `textures` with textures="random", or empty: see content/art/materials.py
    skin_materials: Pool[Skin]  # the same for `skins`
    glows: Pool[LightVolume]  # (agents,): block light round each agent
    views: Pool[CameraFrame]  # (agents,)
    section_tables: Pool[i32]  # (agents, chunks, SECTION_TABLE_LEVELS): see sensors/camera/section_table.py
    figures: Pool[FigureTile]  # (agents, tiles)
    figure_frames: Pool[i64]  # the same shape: the CameraFrame.number at which a tile last had entities
    skylines: Pool[f32]  # the same shape: the distance beyond which a tile's rays are above the terrain
    floods: Pool[LightFloodScratch]  # (thread teams,)
    stale_chunks: Pool[StaleChunk]  # (count * players * OCCUPANCY_CHUNKS ** 2,): this shard's, for `read_occupancy`
    stale_chunk_count: Annotated[Array[i32], 1]  # entries of `stale_chunks` in use

    # This shard's own work queues. A counter is an array of one, so that `claim` can add to it atomically.
    # The entities that are simulated in this tick, each as MAX_ENTITIES * (its world - `first`) + its index.
    movers: Pool[u32]  # (count * MAX_ENTITIES,): creatures fill it from the front, and objects from the back
    creature_count: Annotated[Array[i32], 1]  # entries at the front of `movers`
    object_count: Annotated[Array[i32], 1]  # entries at the back
    blast_count: Annotated[Array[i32], 1]  # explosions in this tick
    column_jobs: Pool[Job]  # (count * len(World.columns),): columns to generate
    section_jobs: Pool[Job]  # (count * len(World.sections),): sections to generate
    column_job_count: Annotated[Array[i32], 1]  # entries of `column_jobs` in use
    section_job_count: Annotated[Array[i32], 1]  # entries of `section_jobs` in use
    surveys: Pool[PortalSurvey]  # (up to MOST_SURVEYS,) on a GPU with dimensions, and otherwise empty
    survey_count: Annotated[Array[i32], 1]  # worlds that have asked for one in this tick

    call: Pool[Call]  # (1,) in an env of voxelgym.jax, and otherwise empty


@rule
def agent_of(shard: Shard, offset: int) -> tuple[int, int, int]:
    """Return (world, player, agent row) for the shard's agent number `offset`. World and row are batch-wide indices."""
    world, player = (offset, 0) if shard.players == 1 else (offset // shard.players, offset % shard.players)
    return shard.first + world, player, shard.first * shard.players + offset
