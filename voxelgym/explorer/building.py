"""The explorer's building, with the blocks that it has dug: low walls, and towers under its own feet."""

from voxelgym.content.ids import Item
from voxelgym.content.tables import Behaviour, Form
from voxelgym.explorer.memory import Activity, Memory, begin, draw
from voxelgym.explorer.steering import aim_at, hold
from voxelgym.explorer.surveying import is_solid
from voxelgym.jit import floor, rare_rule, rule
from voxelgym.sim.angles import direction, facing_quarter
from voxelgym.sim.items.aiming import aim_of, is_on_block
from voxelgym.state.entity import HOTBAR_SLOTS
from voxelgym.state.keyboard import Key
from voxelgym.state.task import Head
from voxelgym.state.world import World

_WALL_DISTANCE = 3  # blocks
_BLOCK_TICKS = 25  # to place one block
_NO_PLACE = -1000  # in place of a height


@rare_rule
def building_blocks(w: World, memory: Memory) -> tuple[int, int]:
    """Return the hotbar slot with the most plain blocks, and the number of such blocks in the whole hotbar."""
    player, best, most, total = w.players[memory.index], 0, 0, 0
    for slot in range(HOTBAR_SLOTS):
        stack = player.slots[slot]
        block_def = w.content.blocks[w.content.items[stack.item].block]
        if block_def.form == Form.CUBE and block_def.behaviour < Behaviour.SAPLING:
            total += stack.count
            if stack.count > most:
                best, most = slot, stack.count
    return best, total


@rule
def craft_planks(w: World, memory: Memory) -> None:
    """Craft planks, if there is a log in the hotbar and the task has them."""
    for slot in range(HOTBAR_SLOTS):
        if w.players[memory.index].slots[slot].item == Item.LOG:
            for choice in range(w.task.head_sizes[Head.ITEM]):
                if w.task.items[choice] == Item.PLANKS:
                    memory.keys[Key.CRAFT] = choice


@rare_rule
def _next_place(w: World, memory: Memory) -> tuple[int, int, int]:
    """Return the cell of the wall's next block: the top of its column. Its y is _NO_PLACE if that cannot be seen."""
    along = memory.parts % memory.width - (memory.width - 1) // 2
    x, z = (memory.x, memory.z + along) if memory.side & 1 else (memory.x + along, memory.z)
    for y in range(memory.ground + 1, memory.ground - 2, -1):
        if is_solid(w, x, y, z):
            break
        if is_solid(w, x, y - 1, z):
            return x, y, z
    return x, _NO_PLACE, z


@rule
def start_building(w: World, memory: Memory) -> bool:
    """Start a wall of one to three columns a little way ahead or to a side, if there is ground for it."""
    body, width = w.entities[memory.index], min((building_blocks(w, memory)[1] + 1) // 2, 3)
    memory.width, memory.parts = width, 0
    for attempt in range(3):
        memory.side = facing_quarter(body.yaw) + (attempt + 1) % 3 - 1
        dx, _, dz = direction(90.0 * memory.side, 0.0)
        memory.x, memory.z = floor(body.x + _WALL_DISTANCE * dx), floor(body.z + _WALL_DISTANCE * dz)
        is_clear = not is_solid(w, floor(body.x + dx), memory.ground, floor(body.z + dz))
        is_clear &= not is_solid(w, floor(body.x + 2.0 * dx), memory.ground, floor(body.z + 2.0 * dz))
        if is_clear and _next_place(w, memory)[1] != _NO_PLACE:
            begin(memory, Activity.BUILD, 2 * _BLOCK_TICKS, 2 * width)
            return True
    return False


@rule
def build(w: World, memory: Memory) -> None:
    """Aim at the top of the wall's next column, and place a block there."""
    slot, blocks = building_blocks(w, memory)
    x, y, z = _next_place(w, memory)
    is_done = y == _NO_PLACE or memory.timer <= 0
    if not is_done and aim_at(w, memory, x + 0.5, float(y), z + 0.5) < 1.5 and hold(w, memory, slot):
        aim, is_done = aim_of(w, memory.index), True
        memory.keys[Key.USE] = int(is_on_block(aim) and aim[2] == x and aim[4] == z)
    if is_done:
        memory.parts, memory.timer = memory.parts - 1, _BLOCK_TICKS
    if memory.parts == 0 or blocks == 0:
        memory.timer = 0


@rule
def start_tower(w: World, memory: Memory, most: int) -> bool:
    """Start a tower of up to `most` blocks, if there is room overhead."""
    body = w.entities[memory.index]
    height = min(building_blocks(w, memory)[1], floor(draw(w, memory, 2.0, 4.0)), most)
    for above in range(2, height + 3):
        if is_solid(w, floor(body.x), memory.ground + above, floor(body.z)):
            return False
    if height == 0 or w.task.pitch_limit < 85.0 or w.task.ticks_per_step > 2:
        return False
    memory.y = memory.ground + height
    begin(memory, Activity.TOWER, _BLOCK_TICKS * (1 + height), 0)
    return True


@rule
def raise_tower(w: World, memory: Memory) -> None:
    """Look down, jump, and place a block at the top of each jump. Look round at the end."""
    body = w.entities[memory.index]
    slot, blocks = building_blocks(w, memory)
    if memory.ground >= memory.y or (blocks == 0 and body.on_ground):
        begin(memory, Activity.LOOK, 0, 2)
        return
    memory.aim_yaw, memory.aim_pitch = body.yaw, 89.0
    if hold(w, memory, slot) and body.pitch > 82.0:
        memory.keys[Key.JUMP], memory.keys[Key.USE] = int(body.on_ground), int(body.y > memory.ground + 1.0)
