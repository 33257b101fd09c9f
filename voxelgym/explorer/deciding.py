"""The explorer's kernel. It wanders, and between walks it looks round, digs, builds, hunts or eats."""

from voxelgym.content.tables import Behaviour, Group
from voxelgym.explorer.building import build, building_blocks, craft_planks, raise_tower, start_building, start_tower
from voxelgym.explorer.digging import collect, dig, escape, start_digging, start_escaping
from voxelgym.explorer.fighting import eat, fight, flee_if_outmatched, start_eating, start_fighting
from voxelgym.explorer.memory import KEYS, Activity, ExplorerCall, Memory, begin, chance, draw
from voxelgym.explorer.roaming import look_round, start_wandering, swim, wander
from voxelgym.explorer.steering import turn
from voxelgym.explorer.surveying import is_solid
from voxelgym.jit import clear, floor, rule, threads
from voxelgym.sim.body.sleep import can_act
from voxelgym.sim.world.blocks import side_neighbour
from voxelgym.sim.world.dimensions import origin_at
from voxelgym.state.keyboard import Key
from voxelgym.state.world import World

_ALARM_RADIUS, _HUNTING_RADIUS = 7.0, 14.0  # blocks


@rule
def _start_episode(w: World, memory: Memory, index: int) -> None:
    body = w.entities[index]
    clear(memory)
    memory.seed, memory.index, memory.ground = w.state.seed, index, floor(body.y + 0.1)
    memory.course, memory.aim_yaw, memory.anchor_x, memory.anchor_z = body.yaw, body.yaw, body.x, body.z
    memory.has_wandered = chance(w, memory, 0.4)


@rule
def _start_work(w: World, memory: Memory) -> None:
    """Choose what to do between two walks."""
    if start_eating(w, memory) or (chance(w, memory, 0.4) and start_fighting(w, memory, Group.ANIMAL, _HUNTING_RADIUS)):
        return
    if building_blocks(w, memory)[1] >= 2 and chance(w, memory, 0.7):
        if (chance(w, memory, 0.2) and start_tower(w, memory, 3)) or start_building(w, memory):
            return
    if not (chance(w, memory, 0.65) and start_digging(w, memory)):
        begin(memory, Activity.LOOK, 0, floor(draw(w, memory, 2.0, 4.0)))


@rule
def _get_out(w: World, memory: Memory) -> None:
    """Start to climb out of a trap: on a tower as high as the lowest wall if there are blocks, or else by a stair."""
    body, lowest = w.entities[memory.index], 4
    for side in range(4):
        x, z = side_neighbour(floor(body.x), floor(body.z), side)
        height = 0
        while height < 4 and is_solid(w, x, memory.ground + height, z):
            height += 1
        lowest = min(lowest, height) if height > 1 else lowest
    memory.lingering_ticks //= 2
    if not (lowest < 4 and start_tower(w, memory, lowest - 1)):
        start_escaping(w, memory)


@rule
def _choose_activity(w: World, memory: Memory) -> None:
    """Swim or fight a monster if that is needed now. Otherwise start the next activity, if the last is over."""
    if w.entities[memory.index].fluid != Behaviour.NONE:
        memory.heading_timer *= int(memory.activity == Activity.SWIM)
        begin(memory, Activity.SWIM, 8, 0)  # it outlasts the moments in which a swimmer bobs out of the water
        memory.has_wandered = False
    elif memory.activity != Activity.ESCAPE and flee_if_outmatched(w, memory):
        memory.has_wandered = False
    elif memory.activity == Activity.FIGHT or memory.calm_timer > 0:
        pass
    elif start_fighting(w, memory, Group.MONSTER, _ALARM_RADIUS):
        memory.has_wandered = False
    if memory.activity == Activity.NONE:
        memory.still_ticks = 0
        if memory.has_wandered:
            _start_work(w, memory)
        else:
            start_wandering(w, memory)
        memory.has_wandered = not memory.has_wandered


@rule
def _act(w: World, memory: Memory) -> None:
    """Press the keys, and set the aim, for the present activity."""
    activity = memory.activity
    if activity == Activity.WANDER:
        craft_planks(w, memory)
        if not wander(w, memory):
            _get_out(w, memory)
            memory.has_wandered = False
    elif activity == Activity.LOOK:
        look_round(w, memory)
    elif activity == Activity.SWIM:
        swim(w, memory)
    elif activity == Activity.DIG:
        dig(w, memory)
    elif activity == Activity.COLLECT:
        collect(w, memory)
    elif activity == Activity.BUILD:
        build(w, memory)
    elif activity == Activity.TOWER:
        raise_tower(w, memory)
    elif activity == Activity.ESCAPE:
        escape(w, memory)
    elif activity == Activity.FIGHT:
        fight(w, memory)
    else:
        eat(w, memory)


@rule
def _decide(w: World, memory: Memory) -> None:
    """Choose one step's keys and turn."""
    body, ticks = w.entities[memory.index], w.task.ticks_per_step
    if body.on_ground or body.fluid != Behaviour.NONE:
        memory.ground = floor(body.y + 0.1)
    memory.still_ticks = memory.still_ticks + ticks if abs(body.vx) + abs(body.vz) < 0.02 else 0
    memory.timer, memory.heading_timer = memory.timer - ticks, max(memory.heading_timer - ticks, 0)
    memory.calm_timer = max(memory.calm_timer - ticks, 0)
    _choose_activity(w, memory)
    _act(w, memory)
    if memory.timer <= 0 and (memory.activity != Activity.LOOK or memory.parts == 0):
        memory.activity = Activity.NONE
    if body.vehicle != 0:
        memory.keys[Key.SNEAK] = 1  # which dismounts
    turn(w, memory)


@rule
def explore(call: ExplorerCall) -> None:
    """Kernel: write the next keyboard action of every agent."""
    agents = len(call.memories)
    players = agents // len(call.worlds)
    for agent in threads(agents):
        w, memory = call.worlds[agent // players], call.memories[agent]
        is_new = w.state.tick == 0 or w.state.tick < memory.tick or w.state.seed != memory.seed or memory.draws == 0
        if is_new or origin_at(w.entities[agent % players].x) != origin_at(memory.anchor_x):  # or in another dimension
            _start_episode(w, memory, agent % players)
        memory.tick = w.state.tick
        for key in range(KEYS):
            memory.keys[key] = 0
        if can_act(w, memory.index):
            _decide(w, memory)
        else:
            memory.activity, memory.yaw_speed, memory.pitch_speed = Activity.NONE, 0.0, 0.0
        for key in range(KEYS):
            call.keys[key * agents + agent] = memory.keys[key]
        call.camera[2 * agent], call.camera[2 * agent + 1] = memory.pitch_speed, memory.yaw_speed
