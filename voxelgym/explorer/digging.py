"""The explorer's digging: felling trees and digging soil, collecting what drops, and cutting a stair out of a pit."""

from voxelgym.content.ids import Kind
from voxelgym.content.tables import Behaviour, BlockDef, Tool
from voxelgym.explorer.memory import Activity, Memory, begin, chance, draw
from voxelgym.explorer.steering import aim_at, ground_distance, hold, walk_on
from voxelgym.explorer.surveying import behaviour_at, first_block, free_run, is_roofed, is_solid
from voxelgym.jit import floor, rare_rule, rule
from voxelgym.sim.items.aiming import distance_to_block
from voxelgym.sim.physics.raycast import NEVER
from voxelgym.sim.rule_params import rule_param
from voxelgym.sim.world.blocks import block_def_at, face_neighbour, side_neighbour
from voxelgym.state.entity import HOTBAR_SLOTS
from voxelgym.state.keyboard import Key
from voxelgym.state.task import RuleParam
from voxelgym.state.world import World

_SIGHT, _WORKING_DISTANCE = 9.0, 3.0  # blocks
_LONGEST_DIG = 70.0  # ticks: a block that takes longer is dug only to escape, or now and then in a cave
_LONGEST_CAVE_DIG = 160.0  # enough for stone by hand
_BLOCK_TICKS = 130  # to reach one block and dig it
_COLLECTING_TICKS = 40
_DEEPEST_JUMP = 8  # blocks, when there is no other way out


@rule
def _best_tool(w: World, memory: Memory, block_def: BlockDef) -> tuple[int, float]:
    """Return the hotbar slot that digs a block fastest, and about how many ticks that takes."""
    player = w.players[memory.index]
    best, speed, harvests = player.selected, 1.0, block_def.tier < 0
    for slot in range(HOTBAR_SLOTS):
        tool = w.content.items[player.slots[slot].item]
        if block_def.tool != Tool.NONE and tool.tool == block_def.tool and tool.speed > speed:
            best, speed, harvests = slot, tool.speed, tool.level >= block_def.tier
    ticks = block_def.hardness * (30.0 if harvests else 100.0) / (speed * rule_param(w, RuleParam.BREAK_SPEED))
    return best, ticks if ticks >= 0.0 else NEVER


@rare_rule
def _dig_ticks(w: World, memory: Memory, x: int, y: int, z: int) -> float:
    """Return about how long it takes to clear a cell: 0 if it is not solid, and NEVER if lava would flow in."""
    for face in range(6):
        next_x, next_y, next_z = face_neighbour(x, y, z, face)
        if behaviour_at(w, next_x, next_y, next_z) == Behaviour.LAVA:
            return NEVER
    return _best_tool(w, memory, block_def_at(w, x, y, z))[1] if is_solid(w, x, y, z) else 0.0


@rare_rule
def _choose_block(w: World, memory: Memory, spread: float, reach: float, longest: float) -> bool:
    """Choose a block in view that takes at most `longest` ticks, and best of all wood. Return whether there is one."""
    body, best = w.entities[memory.index], 0.0
    for _ in range(20):
        yaw = body.yaw + draw(w, memory, -spread, spread)
        distance, x, y, z, face = first_block(w, body, yaw, draw(w, memory, -15.0, 35.0), reach)
        if distance == NEVER or not -1 <= y - memory.ground <= 3 or ground_distance(body, x + 0.5, z + 0.5) < 1.2:
            continue
        block_def, walk = block_def_at(w, x, y, z), distance - _WORKING_DISTANCE
        worth = 0.2 if block_def.behaviour == Behaviour.LEAVES else 2.0 if block_def.tool == Tool.AXE else 1.0
        score = worth + (0.3 if y >= memory.ground else 0.0) + draw(w, memory, 0.0, 1.0) - 0.05 * distance
        if score > best and _dig_ticks(w, memory, x, y, z) <= longest and free_run(w, memory, yaw, walk) >= walk:
            best, memory.x, memory.y, memory.z, memory.side = score, x, y, z, face
    return best > 0.0


@rule
def _start_digging_rock(w: World, memory: Memory) -> bool:
    """Start to dig one slow block, half of the time, in a cave. There may be nothing else to dig there."""
    body = w.entities[memory.index]
    if not (is_roofed(w, floor(body.x), memory.ground, floor(body.z)) and chance(w, memory, 0.5)):
        return False
    if not _choose_block(w, memory, 100.0, _SIGHT, _LONGEST_CAVE_DIG):
        return False
    begin(memory, Activity.DIG, _BLOCK_TICKS + int(_LONGEST_CAVE_DIG), 1)
    return True


@rule
def start_digging(w: World, memory: Memory) -> bool:
    """Start to dig a few blocks, if there is one that suits."""
    if not _choose_block(w, memory, 100.0, _SIGHT, _LONGEST_DIG):
        return _start_digging_rock(w, memory)
    is_wood = block_def_at(w, memory.x, memory.y, memory.z).tool == Tool.AXE
    begin(memory, Activity.DIG, _BLOCK_TICKS, 1 if is_wood else floor(draw(w, memory, 2.0, 5.0)))
    return True


@rare_rule
def _strike(w: World, memory: Memory, x: int, y: int, z: int, error: float) -> None:
    """Take the best tool for a block, and attack once the view is within a few degrees of its aim."""
    is_ready = hold(w, memory, _best_tool(w, memory, block_def_at(w, x, y, z))[0])
    memory.keys[Key.ATTACK] = int(is_ready and error < 5.0)


@rule
def start_collecting(memory: Memory) -> None:
    """Start to pick up the items nearby."""
    begin(memory, Activity.COLLECT, _COLLECTING_TICKS, 0)


@rule
def dig(w: World, memory: Memory) -> None:
    """Walk up to the chosen block and dig it. Then choose one beside it, or collect the drops."""
    if not is_solid(w, memory.x, memory.y, memory.z):
        memory.parts, memory.timer = memory.parts - 1, _BLOCK_TICKS
        if memory.parts == 0 or not _choose_block(w, memory, 30.0, 4.0, _LONGEST_DIG):
            start_collecting(memory)
            return
    x, y, z = memory.x, memory.y, memory.z
    out_x, out_y, out_z = face_neighbour(0, 0, 0, memory.side)
    error = aim_at(w, memory, x + 0.5 + 0.45 * out_x, y + 0.5 + 0.45 * out_y, z + 0.5 + 0.45 * out_z)
    if distance_to_block(w, memory.index, x, y, z) <= _WORKING_DISTANCE:
        _strike(w, memory, x, y, z, error)
        is_futile = memory.still_ticks > 30 and w.players[memory.index].dig_progress == 0.0
        memory.still_ticks *= int(w.players[memory.index].dig_progress == 0.0)
    else:
        walk_on(w, memory)
        is_futile = memory.still_ticks > 25
    if is_futile:
        memory.timer = 0


@rule
def collect(w: World, memory: Memory) -> None:
    """Walk to the nearest dropped item, until there is none."""
    body, nearest = w.entities[memory.index], 6.0
    for index in range(w.state.entity_end):
        e = w.entities[index]
        if e.kind == Kind.ITEM and abs(e.y - body.y) < 2.5 and ground_distance(body, e.x, e.z) < nearest:
            nearest = ground_distance(body, e.x, e.z)
            aim_at(w, memory, e.x, e.y, e.z)
    memory.aim_pitch = min(memory.aim_pitch, 30.0)
    if nearest == 6.0:
        memory.timer = 0
    elif nearest > 0.3:
        walk_on(w, memory)


@rule
def _step_cost(w: World, x: int, y: int, z: int) -> float:
    """Return the cost, in ticks, of leaving by a column: 0 for a step at `y`, more for a drop, and NEVER for harm."""
    for depth in range(_DEEPEST_JUMP + 2):
        behaviour = behaviour_at(w, x, y - depth, z)
        if Behaviour.LAVA <= behaviour <= Behaviour.FIRE:
            break
        if behaviour == Behaviour.WATER or is_solid(w, x, y - depth, z):
            return 100.0 * depth
    return NEVER


@rule
def start_escaping(w: World, memory: Memory) -> None:
    """Start to cut one step of a stair, on the side where that is quickest."""
    body, least = w.entities[memory.index], 10.0 * NEVER
    memory.x, memory.y, memory.z = floor(body.x), memory.ground, floor(body.z)
    for side in range(4):
        x, z = side_neighbour(memory.x, memory.z, side)
        cost = _dig_ticks(w, memory, x, memory.y + 1, z) + _dig_ticks(w, memory, x, memory.y + 2, z)
        cost += draw(w, memory, 0.0, 20.0) + _step_cost(w, x, memory.y, z)
        if cost < least:
            least, memory.side = cost, side
    begin(memory, Activity.ESCAPE if least < NEVER else Activity.LOOK, 500 if least < NEVER else 0, 1)


@rule
def escape(w: World, memory: Memory) -> None:
    """Clear the two cells over the step and the one overhead, and climb the step."""
    body = w.entities[memory.index]
    x, z = side_neighbour(memory.x, memory.z, memory.side)
    if body.on_ground and (floor(body.x) != memory.x or floor(body.z) != memory.z):
        memory.timer, memory.course = 0, body.yaw
        return
    for part in range(3):
        at_x, at_y, at_z = (memory.x, memory.y + 2, memory.z) if part == 1 else (x, memory.y + 1 + part // 2, z)
        if is_solid(w, at_x, at_y, at_z):
            _strike(w, memory, at_x, at_y, at_z, aim_at(w, memory, at_x + 0.5, at_y + 0.5, at_z + 0.5))
            return
    memory.timer = min(memory.timer, 50)
    if aim_at(w, memory, x + 0.5, body.y + 1.5, z + 0.5) < 20.0:
        memory.keys[Key.FORWARD], memory.keys[Key.JUMP] = 1, int(body.blocked)
