"""What an explorer remembers between steps, its random draws, and the argument of its kernel."""

from enum import IntEnum
from typing import Annotated

from voxelgym.jit import Array, Pool, Struct, f32, f64, flag, i32, i64, rule, struct, u16
from voxelgym.sim.rng import rng_cell, uniform
from voxelgym.state.keyboard import Key
from voxelgym.state.world import World

KEYS = Key.TURN_DOWN + 0  # the columns of a keyboard's row that come before the camera
_STREAM = 1000  # far above those of `RngStream`, so that no draw repeats one of the game's


class Activity(IntEnum):
    """What an explorer is doing."""

    NONE = 0  # the last one is over, and the next is chosen in the next step
    WANDER = 1
    LOOK = 2
    SWIM = 3
    DIG = 4
    COLLECT = 5  # walk to the items that have dropped
    BUILD = 6  # a wall
    TOWER = 7  # jump, and place blocks underfoot
    ESCAPE = 8  # dig a stair out of a pit
    FIGHT = 9
    EAT = 10


@struct
class Memory(Struct):
    """One explorer's state. It is cleared when an episode starts."""

    seed: i64  # of the episode
    tick: i64  # of the last step
    draws: i64  # the random numbers used so far
    prey_serial: i64
    index: i32  # of its player
    activity: i32  # an Activity
    timer: i32  # ticks until the activity, or its present part, is given up
    parts: i32  # the glances, blocks or the like that the activity has left
    has_wandered: flag  # the last activity was WANDER
    hurries: flag  # it sprints while it wanders
    ground: i32  # the y of the feet when they last stood or swam
    x: i32  # the block that it digs, the middle of its wall, or the cell that it climbs from
    y: i32
    z: i32
    side: i32  # the Face of that block that it aims at, the wall's or the stair's direction, or a glance's Key
    width: i32  # of the wall
    prey: i32  # an index into World.entities
    calm_timer: i32  # ticks until it starts another fight
    heading_timer: i32  # ticks until it may choose another heading
    still_ticks: i32  # spent wandering with no movement
    lingering_ticks: i32  # spent wandering near the anchor
    anchor_x: f64
    anchor_z: f64
    course: f64  # the yaw along which it means to travel
    heading: f64  # the yaw along which it walks now, round obstacles
    curve: f64  # how fast the heading drifts, in degrees a tick
    gaze: f64  # the pitch at which it wanders
    aim_yaw: f64  # the view that it turns to
    aim_pitch: f64
    yaw_speed: f64  # the last turn, in degrees
    pitch_speed: f64
    keys: Annotated[Array[u16], KEYS]  # by Key: this step's


@struct
class ExplorerCall(Struct):
    """The argument of the `explore` kernel."""

    worlds: Pool[World]
    memories: Pool[Memory]  # (agents,)
    keys: Pool[i64]  # (KEYS, agents): out
    camera: Pool[f32]  # (agents, 2): out, the turns of pitch and yaw in degrees


@rule
def draw(w: World, memory: Memory, least: float, most: float) -> float:
    """Return an explorer's next random number in a range. It depends on the seed, the player and the count of draws."""
    memory.draws += 1
    return least + (most - least) * uniform(rng_cell(w, _STREAM, memory.draws, memory.index, 0))


@rule
def chance(w: World, memory: Memory, probability: float) -> bool:
    """Return True with this probability."""
    return draw(w, memory, 0.0, 1.0) < probability


@rule
def begin(memory: Memory, activity: int, ticks: int, parts: int) -> None:
    """Start an activity."""
    memory.activity, memory.timer, memory.parts = activity, ticks, parts
