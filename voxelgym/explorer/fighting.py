"""The explorer's fights with monsters and animals, and its meals."""

from voxelgym.content.ids import Kind
from voxelgym.content.tables import Group
from voxelgym.explorer.digging import start_collecting
from voxelgym.explorer.memory import Activity, Memory, begin
from voxelgym.explorer.roaming import FLIGHT_TICKS, start_fleeing
from voxelgym.explorer.steering import aim_at, ground_distance, hold, step_aside, walk_on
from voxelgym.explorer.surveying import can_see
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.angles import yaw_towards
from voxelgym.sim.items.aiming import aim_of
from voxelgym.sim.items.using import EATING_TICKS
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.state.entity import HOTBAR_SLOTS, Entity
from voxelgym.state.keyboard import Key
from voxelgym.state.world import World

_STRIKING_DISTANCE, _LOST_DISTANCE = 2.2, 20.0  # blocks
_CALM_TICKS = 40  # after a fight that is given up
_REPLANNING_TICKS = 15  # between two choices of the way to flee
_FLEEING_HEALTH = 14.0  # half hearts
_HUNGRY = 14  # food points


@rule
def _is_left_alone(w: World, memory: Memory, e: Entity) -> bool:
    """Return whether a mob is the dragon, or is neutral and not after the explorer: a hit would anger its pack."""
    is_calm = w.content.kinds[e.kind].neutral and e.mind.prey != memory.index + 1
    return has_dimensions(w) and (is_calm or e.kind == Kind.ENDER_DRAGON)


@rare_rule
def start_fighting(w: World, memory: Memory, group: int, radius: float) -> bool:
    """Start a fight with the nearest mob of a Group that is within a radius and in sight, if there is one."""
    body, nearest = w.entities[memory.index], radius
    for index in range(w.state.entity_end):
        e = w.entities[index]
        if e.kind != 0 and w.content.kinds[e.kind].group == group and e.health > 0.0 and abs(e.y - body.y) < 4.0:
            if ground_distance(body, e.x, e.z) < nearest and not _is_left_alone(w, memory, e) and can_see(w, body, e):
                nearest, memory.prey, memory.prey_serial = ground_distance(body, e.x, e.z), index, e.serial
    if nearest < radius:
        begin(memory, Activity.FIGHT, 400 if group == Group.MONSTER else 160, 0)
        memory.still_ticks = 0
    return nearest < radius


@rare_rule
def flee_if_outmatched(w: World, memory: Memory) -> bool:
    """Run from the monsters that hunt the explorer, if it is hurt or they are several. Return whether it must."""
    body, hunters, away_x, away_z = w.entities[memory.index], 0, 0.0, 0.0
    for index in range(w.state.entity_end):
        e = w.entities[index]
        is_hunting = w.content.kinds[e.kind].group == Group.MONSTER and e.mind.prey == memory.index + 1
        if is_hunting and e.health > 0.0 and abs(e.y - body.y) < 8.0:
            distance = ground_distance(body, e.x, e.z)
            weight = 1.0 / (0.1 + distance * distance)
            hunters, away_x, away_z = hunters + 1, away_x + weight * (body.x - e.x), away_z + weight * (body.z - e.z)
    if hunters == 0 or (hunters == 1 and body.health > _FLEEING_HEALTH):
        return False
    if memory.activity != Activity.WANDER or memory.calm_timer < FLIGHT_TICKS - _REPLANNING_TICKS:
        start_fleeing(w, memory, yaw_towards(away_x, away_z))
    return True


@rule
def _best_weapon(w: World, memory: Memory) -> int:
    player = w.players[memory.index]
    best = player.selected
    for slot in range(HOTBAR_SLOTS):
        if w.content.items[player.slots[slot].item].damage > w.content.items[player.slots[best].item].damage:
            best = slot
    return best


@rule
def fight(w: World, memory: Memory) -> None:
    """Chase the prey and hit it. Back away from a monster that is too close, and flee from one if badly hurt."""
    body, prey = w.entities[memory.index], w.entities[memory.prey]
    if prey.kind == 0 or prey.serial != memory.prey_serial or prey.health <= 0.0:
        start_collecting(memory)
        return
    kind, distance = w.content.kinds[prey.kind], ground_distance(body, prey.x, prey.z)
    if distance > _LOST_DISTANCE or memory.still_ticks > 20 or memory.timer <= 0:
        memory.timer, memory.calm_timer = 0, _CALM_TICKS
        return
    error = aim_at(w, memory, prey.x, prey.y + 0.75 * kind.height, prey.z)
    if kind.group == Group.MONSTER and body.health <= _FLEEING_HEALTH:
        start_fleeing(w, memory, memory.aim_yaw + 180.0)
        return
    hold(w, memory, _best_weapon(w, memory))
    if aim_of(w, memory.index)[1] == memory.prey:
        memory.keys[Key.ATTACK], memory.still_ticks = int(prey.hurt_timer <= 10), 0
    if kind.group == Group.MONSTER and (prey.fuse_ticks > 0 or distance < _STRIKING_DISTANCE):
        memory.keys[Key.JUMP] = int(step_aside(w, memory, Key.BACK) and body.blocked)
    elif distance > _STRIKING_DISTANCE + (0.6 if kind.group == Group.MONSTER else 0.0):
        if walk_on(w, memory):
            memory.keys[Key.SPRINT] = int(distance > 4.0 and memory.keys[Key.JUMP] == 0)
        elif error < 20.0:  # something is in the way
            step_aside(w, memory, Key.LEFT + (prey.serial & 1))


@rule
def start_eating(w: World, memory: Memory) -> bool:
    """Start a meal, if the explorer is hungry and has food in its hotbar."""
    player = w.players[memory.index]
    for slot in range(HOTBAR_SLOTS if player.food <= _HUNGRY else 0):
        if w.content.items[player.slots[slot].item].hunger > 0:
            begin(memory, Activity.EAT, EATING_TICKS + 2 * w.task.ticks_per_step, slot)
            return True
    return False


@rule
def eat(w: World, memory: Memory) -> None:
    """Hold the food, whose slot is in `parts`, and use it."""
    memory.keys[Key.USE] = int(hold(w, memory, memory.parts))
