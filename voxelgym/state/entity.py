"""Entity and player state: bodies, mob AI, inventories and scores.

Lengths are in blocks, times in ticks, angles in degrees and health in half hearts, unless a field says otherwise. A
field named `*_timer` counts down to 0, unless it says otherwise.
"""

from typing import Annotated

from voxelgym.content.ids import BLOCK_IDS, ITEM_IDS
from voxelgym.jit import Array, Struct, f64, flag, i16, i32, i64, struct, u8, u16, u32
from voxelgym.state.events import MAX_TERMS
from voxelgym.state.task import ARMOUR_SLOTS, INVENTORY_SLOTS, Action

HOTBAR_SLOTS = 9
MAX_AIR = 300  # ticks of breath
MAX_FOOD = 20  # food points
DYING_TICKS = 20  # the length of the death animation
MAX_AXIS_SPEED = 10.0  # the speed limit, in blocks per tick along each axis
NOBODY = -1  # in place of an entity's index: no entity


@struct
class Stack(Struct):
    """A stack of items in one inventory slot. An empty stack is all zeros."""

    item: u16  # an Item id
    count: u16
    wear: u16  # durability used up


@struct
class MobState(Struct):
    """The AI state of a mob: its goal, target, timers and path."""

    goal: u8  # the Goal that it is following
    acting: flag  # it attacks, shoots or lays an egg later in this tick: see sim/ai/mob_actions.py
    in_dark: flag  # the light at its eyes is low enough for a `night_hunter` kind to be hostile
    strolling: flag  # while wandering, it is walking and not pausing
    balked: flag  # the way ahead was blocked or dangerous when it last checked
    lost: flag  # it needs a path, and is waiting for the pathfinder
    path_steps: u8  # waypoints left in `path`
    prey: u8  # its target: 1 + the index of a player, or 0 for none
    strike_timer: i16  # until it can attack or shoot again
    idle_timer: i16  # until a wandering mob next starts or stops walking, or a fleeing one ends a detour
    panic_timer: i16  # until it stops fleeing
    egg_timer: i16  # until a chicken lays an egg, which it does at 1; 0 if not yet set
    search_timer: i16  # until it may request another path
    stuck_ticks: i16  # spent blocked by a wall, or on the way to one waypoint
    way_x: i32  # the cell of the next waypoint
    way_z: i32
    end_x: i32  # the cell of the target when the path was found
    end_z: i32
    way_y: i32  # the height of the waypoint of a mob that flies
    # two bits for each waypoint, the next in the lowest: the side to step to, as `side_neighbour` numbers them
    path: i64
    turn: f64  # the turning rate of its random walk, in radians per tick


@struct
class Entity(Struct):
    """One entity of any kind: a player, mob, dropped item, projectile or vehicle. A free slot is all zeros."""

    kind: u8  # a Kind id, or 0 in a free slot
    removed: flag  # its slot is freed at the end of the tick
    on_ground: flag  # for an arrow, stuck in a block
    blocked: flag  # its last move hit something sideways
    fluid: u8  # the Behaviour of the fluid that it is in, or 0
    flying: flag
    invulnerable: flag
    jumping: flag
    sneaking: flag
    sprinting: flag
    critical: flag  # an arrow shot from a fully drawn bow
    in_wave: flag  # it was spawned by one of the task's waves
    crashed: flag  # a boat that hit something fast enough to break
    serial: u32  # a unique id, counting up through an episode; it keys random draws, and survives parking
    age: i32  # in ticks
    touching: u32  # bit b is set if it overlaps a block whose Behaviour is b
    portal_timer: i16  # until it can go through a portal again
    anger_timer: i16  # until a neutral mob calms down
    x: f64  # the position of the centre of its feet
    y: f64
    z: f64
    vx: f64  # velocity, in blocks per tick
    vy: f64
    vz: f64
    yaw: f64  # 0 faces +z and 90 faces -x
    pitch: f64  # positive looks down
    head_yaw: f64  # a mob's head, relative to `yaw`
    forward: f64  # movement input, -1 to 1
    leftward: f64  # sideways movement input, -1 to 1
    fall_distance: f64  # of the current fall, for fall damage
    stride: f64  # total distance walked, which drives the walk animation
    throttle: f64  # a boat's throttle, above its minimum
    health: f64
    last_damage: f64  # of the hit that started `hurt_timer`; soon after a hit, only the excess over this counts
    air: i16  # ticks of breath left, up to MAX_AIR
    fire_timer: i16  # until it stops burning
    scorch_ticks: i16  # spent in a fire block without a break
    hurt_timer: i16  # set by a hit; drives the red flash and the brief immunity to more damage
    attacker: i16  # the index of the player that hit it last; valid while `attacked_timer` is above 0
    attacked_timer: i16  # until it forgets `attacker`
    death_timer: i16  # counts up from its death
    jump_timer: i16  # until a held jump fires again
    pickup_timer: i16  # until a dropped item can be picked up
    fuse_ticks: i16  # how much of a creeper's or TNT's fuse has burnt
    battering: i16  # a vehicle's accumulated damage, which decays by 1 each tick
    xp: i16  # the experience points in an orb
    vehicle: i16  # what it rides: 1 + the index of an entity, or 0
    rider: i16  # what rides it: 1 + the index of an entity, or 0
    next_near: i16  # the next entity in its bucket of sim/entities/spatial_hash.py: 1 + an index, or 0
    charge_ticks: i16  # spent in the present part of a ranged attack, or under a player's gaze
    shooter: u32  # 1 + the serial of the entity that launched it, or 0
    stack: Stack  # the item that an object is, or a mob carries; a shorn sheep keeps its wool's id, with a count of 0
    mind: MobState  # AI state, for mobs only


@struct
class Cell(Struct):
    """The integer position of a block."""

    x: i32
    y: i32
    z: i32


@struct
class Score(Struct):
    """A player's reward, episode outcome and progress on each of the task's reward terms."""

    reward: f64  # accumulated since the last step
    succeeded: flag  # a success term has reached its limit
    finished: flag  # a term has ended this player's episode
    out: flag  # its episode has terminated, though the world may go on for other players
    built: flag  # the BUILT event has been recorded
    won: flag  # the WON event has been recorded
    last_dimension: u8  # the Dimension that it was in at the last step
    entered_dimensions: u8  # bit d is set if ENTERED has been recorded for Dimension d
    achieved: i32  # achievements unlocked since the last step
    hurt: f64  # damage taken since the last step
    tick: i64  # the world's tick at the last step
    health: f64  # the player's health at the last step
    stride: f64  # its Entity.stride at the last step
    distance: f64  # its distance from the goal at the last step
    matches: i64  # the cells that agreed with the blueprint at the last step
    reached: Annotated[Array[flag], BLOCK_IDS]  # by block id, or THE_GOAL: touched in this episode
    progress: Annotated[Array[f64], MAX_TERMS]  # by reward term: the amount that it has counted


@struct
class Player(Struct):
    """A player's state beyond its Entity: action, inventory, hunger and score. Player i is entity i, with serial i."""

    action: Action  # of the current step
    held_action: Action  # an earlier action whose movement is still held: see Action.hold
    index: u8  # its place in World.players and World.entities
    team: u8
    selected: u8  # the hotbar slot that is in its hand
    food: u8  # food points, 0 to MAX_FOOD
    has_bed: flag  # it respawns at `bed`, and not at `start`
    manual: flag  # the host has written `action` for the next step, and it replaces the entry of Shard.actions
    portal_ticks: i16  # how long it has stood in a portal
    saturation: f64  # a hidden reserve of food points, used up before `food`
    exhaustion: f64  # builds up with activity, and is paid for in saturation or food
    drain: f64  # the task's hunger drain, summed over the ticks since it last took a food point
    food_timer: i16  # counts up to the next point of regeneration or starvation damage
    eating_ticks: i16  # spent eating the held item
    draw_ticks: i16  # spent drawing the bow
    sleep_ticks: i16  # spent in bed; 0 when awake
    xp: i32  # total experience points
    smelting_xp: f64  # the fraction of an experience point that instant smelting has earned
    start: Cell  # where it started the episode
    bed: Cell  # its respawn point, if `has_bed`
    lair: Cell  # where a monster will spawn on the next tick
    lair_light: u8  # that spawn is cancelled if the block light there is at least this; 0 if no spawn is pending
    dig_pause: i16  # ticks until it can mine again after breaking a block
    use_pause: i16  # ticks until it can use or place again
    dig_x: i32  # the block that it is mining
    dig_y: i32
    dig_z: i32
    dig_progress: f64  # 0 to 1
    burn_ticks: i32  # ticks left of the last fuel, for instant smelting
    wake_x: i32  # its block position when parked entities near it were last looked for
    wake_y: i32
    wake_z: i32
    slots: Annotated[Array[Stack], INVENTORY_SLOTS + ARMOUR_SLOTS]  # the hotbar first, and armour last
    score: Score
    # by item id: how many it has dropped, placed or stored. Getting that many back is not counted as COLLECTED
    owed: Annotated[Array[i32], ITEM_IDS]
