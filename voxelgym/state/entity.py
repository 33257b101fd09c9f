"""Entities and players. Lengths are in blocks, times in ticks, angles in degrees and health in half hearts."""

from typing import Annotated

from voxelgym.content.ids import BLOCK_IDS, ITEM_IDS
from voxelgym.jit import Array, Struct, f64, flag, i16, i32, i64, struct, u8, u16, u32
from voxelgym.state.events import MAX_TERMS
from voxelgym.state.task import ARMOUR_SLOTS, INVENTORY_SLOTS, Action

HOTBAR_SLOTS = 9
MAX_AIR = 300
MAX_FOOD = 20
DYING_TICKS = 20
FASTEST = 10.0  # blocks a tick, along each axis
NOBODY = -1  # in place of an entity's index


@struct
class Stack(Struct):
    item: u16  # an empty stack is all zeros
    count: u16
    wear: u16


@struct
class MobState(Struct):
    """What a mob has beyond a body."""

    goal: u8
    acting: flag  # its goal touches something else at the end of this tick
    in_dark: flag  # for a night hunter
    strolling: flag  # and not pausing
    balked: flag  # the way ahead was bad when it last looked
    lost: flag  # it is waiting for a path
    path_steps: u8  # the waypoints that are left
    prey: u8  # 1 + the index of a player, or 0
    strike_timer: i16
    idle_timer: i16  # until a wanderer next starts or stops
    panic_timer: i16
    egg_timer: i16
    search_timer: i16  # until it may ask for another path
    stuck_ticks: i16
    way_x: i32  # the cell of the next waypoint
    way_z: i32
    end_x: i32  # where the prey was when the path was found
    end_z: i32
    path: i64  # two bits for the side to take at each waypoint, the next lowest
    turn: f64  # the idle walk's drift, in radians a tick


@struct
class Entity(Struct):
    """One body, of any kind. A free slot is all zeros."""

    kind: u8
    removed: flag  # it goes at the end of the tick
    on_ground: flag  # for an arrow, stuck in a block
    blocked: flag  # its last move hit something sideways
    fluid: u8  # the Behaviour of the fluid that it is in, or 0
    flying: flag
    invulnerable: flag
    jumping: flag
    sneaking: flag
    sprinting: flag
    critical: flag  # an arrow from a full draw
    in_wave: flag
    crashed: flag  # a boat
    serial: u32  # counts up through an episode; keys its random draws, and survives parking
    age: i32
    touching: u32  # a bit for the Behaviour of each block that it overlaps
    x: f64  # the centre of the feet
    y: f64
    z: f64
    vx: f64  # blocks a tick
    vy: f64
    vz: f64
    yaw: f64  # 0 faces +z and 90 faces -x
    pitch: f64  # positive looks down
    head_yaw: f64  # a mob's head, from its yaw
    forward: f64  # movement input, -1 to 1
    leftward: f64
    fall_distance: f64
    stride: f64  # distance walked, which drives the walk cycle
    throttle: f64  # a boat's, above its least
    health: f64
    last_damage: f64
    air: i16
    fire_timer: i16
    scorch_ticks: i16  # spent in a fire block
    hurt_timer: i16
    attacker: i16  # the index of the player that hit it last,
    attacked_timer: i16  # while this runs
    death_timer: i16  # counts up from death
    jump_timer: i16
    pickup_timer: i16
    fuse_ticks: i16  # burnt so far
    battering: i16  # of a vehicle
    xp: i16  # what an orb is worth
    vehicle: i16  # each of these three is 1 + the index of an entity, or 0
    rider: i16
    next_near: i16  # see sim/entities/spatial_hash.py
    shooter: u32  # 1 + the serial of whoever launched it, or 0
    stack: Stack  # what an object is, or a mob carries; a shorn sheep keeps its wool's id, with a count of 0
    mind: MobState


@struct
class Cell(Struct):
    x: i32
    y: i32
    z: i32


@struct
class Score(Struct):
    reward: f64  # since the last step
    succeeded: flag
    finished: flag  # a term has ended its episode
    out: flag  # its episode has terminated, though the world may go on
    built: flag
    won: flag
    achieved: i32  # since the last step
    hurt: f64  # since the last step
    tick: i64  # this and the next four are as they were at the last step
    health: f64
    stride: f64
    distance: f64  # from the goal
    matches: i64  # cells of the blueprint
    reached: Annotated[Array[flag], BLOCK_IDS]
    progress: Annotated[Array[f64], MAX_TERMS]  # the amount that each term has counted


@struct
class Player(Struct):
    """What a player has beyond a body. The body of player i is entity i, and has the serial i."""

    action: Action
    held_action: Action
    index: u8
    team: u8
    selected: u8  # the hotbar slot in the hand
    food: u8
    has_bed: flag
    manual: flag  # `action` has been written for the next step, and stands in for what the batch is given
    saturation: f64
    exhaustion: f64
    drain: f64  # the task's hunger drain, summed over the ticks since it last took a point
    food_timer: i16
    eating_ticks: i16
    draw_ticks: i16  # of the bow
    sleep_ticks: i16  # 0 when awake
    xp: i32  # points in all
    smelting_xp: f64  # the part of a point that instant smelting has earned
    start: Cell
    bed: Cell
    lair: Cell  # where a monster will spawn on the next tick,
    lair_light: u8  # unless the block light there is this or more; 0 for no monster
    dig_pause: i16
    use_pause: i16
    dig_x: i32
    dig_y: i32
    dig_z: i32
    dig_progress: f64  # 0 to 1
    burn_ticks: i32  # what is left of the last fuel, for instant smelting
    wake_x: i32  # the block from which parked entities were last looked for
    wake_y: i32
    wake_z: i32
    slots: Annotated[Array[Stack], INVENTORY_SLOTS + ARMOUR_SLOTS]
    score: Score
    owed: Annotated[Array[i32], ITEM_IDS]  # dropped, placed or stored: getting that many back is no gain
