"""The explorer's ways of getting about: wandering, looking round, and swimming to a shore."""

from voxelgym.explorer.memory import Activity, Memory, begin, chance, draw
from voxelgym.explorer.steering import ground_distance, step_aside, walk_on
from voxelgym.explorer.surveying import first_block, free_run, is_roofed, shore_distance
from voxelgym.jit import floor, rare_rule, rule
from voxelgym.sim.angles import wrap_degrees
from voxelgym.state.keyboard import Key
from voxelgym.state.world import World

_DIRECTIONS = 12  # the headings that are compared
_LOOKAHEAD, _SURVEY = 3.5, 9.0  # blocks: an obstacle this near causes a turn; a heading is judged this far
_ANCHOR_RADIUS = 5.0
_TRAPPED_TICKS = 100  # of wandering within that radius
_STILL_TICKS = 10
FLIGHT_TICKS = 70
_STAND = -1  # in place of the Key that is held during a glance


@rule
def _turn_size(first: float, second: float) -> float:
    """Return the angle between two yaws, as a share of a half turn."""
    return abs(wrap_degrees(first - second)) / 180.0


@rare_rule
def _choose_heading(w: World, memory: Memory, inertia: float) -> float:
    """Choose a heading that is open, and near the course and the present view. Return how far it is free.

    `inertia` is the weight of the view, and the course has what that leaves of 1.
    """
    first, best, best_run = draw(w, memory, 0.0, 360.0), -100.0, 0.0
    for number in range(_DIRECTIONS):
        yaw = first + 360.0 * number / _DIRECTIONS
        run = free_run(w, memory, yaw, _SURVEY)
        turns = (1.0 - inertia) * _turn_size(yaw, memory.course) + inertia * _turn_size(
            yaw, w.entities[memory.index].yaw
        )
        score = run - 8.0 * turns + draw(w, memory, 0.0, 1.0) - (8.0 if run < 1.5 else 0.0)
        if score > best:
            best, best_run, memory.heading = score, run, wrap_degrees(yaw)
    memory.course += 0.3 * wrap_degrees(memory.heading - memory.course)
    memory.heading_timer = 8
    return best_run


@rule
def start_wandering(w: World, memory: Memory) -> None:
    """Set off for a few seconds, on a course near the last one."""
    begin(memory, Activity.WANDER, floor(draw(w, memory, 50.0, 150.0)), 0)
    memory.course += draw(w, memory, -50.0, 50.0)
    memory.hurries, memory.gaze, memory.still_ticks = chance(w, memory, 0.3), draw(w, memory, -3.0, 15.0), 0
    _choose_heading(w, memory, 0.5)


@rule
def start_fleeing(w: World, memory: Memory, yaw: float) -> None:
    """Sprint away along a yaw, and start no fight meanwhile."""
    inertia = 0.35 if memory.calm_timer > 0 else 0.0  # once it runs, a sharp turn would stop it
    begin(memory, Activity.WANDER, FLIGHT_TICKS, 0)
    memory.course, memory.hurries, memory.calm_timer, memory.still_ticks = yaw, True, FLIGHT_TICKS, 0
    _choose_heading(w, memory, inertia)


@rule
def wander(w: World, memory: Memory) -> bool:
    """Walk on in gentle curves, and round obstacles. Return False if the explorer is trapped."""
    body, ticks = w.entities[memory.index], w.task.ticks_per_step
    if ground_distance(body, memory.anchor_x, memory.anchor_z) > _ANCHOR_RADIUS:
        memory.anchor_x, memory.anchor_z, memory.lingering_ticks = body.x, body.z, 0
    memory.lingering_ticks += ticks
    if chance(w, memory, 0.04 * ticks):
        memory.curve, memory.gaze = draw(w, memory, -1.0, 1.0), draw(w, memory, -5.0, 18.0)
    memory.heading += memory.curve * ticks
    is_stuck = memory.still_ticks > _STILL_TICKS and _turn_size(memory.heading, body.yaw) < 0.1
    if is_stuck:
        memory.course, memory.still_ticks = body.yaw + draw(w, memory, 90.0, 270.0), 0
    if is_stuck or (memory.heading_timer <= 0 and free_run(w, memory, memory.heading, _LOOKAHEAD) < _LOOKAHEAD):
        if _choose_heading(w, memory, 0.5) < 1.5 and body.on_ground:
            return False
    memory.aim_yaw, memory.aim_pitch = memory.heading, memory.gaze
    if walk_on(w, memory):
        memory.keys[Key.SPRINT] = int(memory.hurries)
    if memory.lingering_ticks < _TRAPPED_TICKS or not body.on_ground:
        return True
    # Rock takes long to dig, so in a cave it looks longer for a way on.
    return memory.lingering_ticks < 4 * _TRAPPED_TICKS and is_roofed(w, floor(body.x), memory.ground, floor(body.z))


@rule
def _glance(w: World, memory: Memory) -> None:
    """Aim at the most open of a few random views, for about a second."""
    body, longest = w.entities[memory.index], -1.0
    for _ in range(4):
        yaw, pitch = body.yaw + draw(w, memory, -110.0, 110.0), draw(w, memory, -22.0, 22.0)
        distance = min(first_block(w, body, yaw, pitch, 6.0)[0], 6.0)
        if distance > longest:
            longest, memory.aim_yaw, memory.aim_pitch = distance, yaw, pitch
    memory.timer, pick = floor(draw(w, memory, 14.0, 28.0)), floor(draw(w, memory, 0.0, 7.0))
    memory.side = Key.LEFT + pick if pick < 3 else Key.BACK if pick == 3 else _STAND  # RIGHT and SNEAK follow LEFT


@rule
def look_round(w: World, memory: Memory) -> None:
    """Take one glance after another, standing, crouching or stepping aside."""
    if memory.timer <= 0 and memory.parts > 0:
        memory.parts -= 1
        _glance(w, memory)
    if memory.side == Key.SNEAK:
        memory.keys[Key.SNEAK] = 1
    elif memory.side != _STAND:
        step_aside(w, memory, memory.side)


@rule
def swim(w: World, memory: Memory) -> None:
    """Stay at the surface, and make for the nearest low bank."""
    body = w.entities[memory.index]
    if memory.heading_timer <= 0:
        first, best = draw(w, memory, 0.0, 360.0), 1000.0
        for number in range(_DIRECTIONS):
            yaw = first + 360.0 * number / _DIRECTIONS
            cost = shore_distance(w, body, yaw) + 4.0 * _turn_size(yaw, body.yaw) + draw(w, memory, 0.0, 1.0)
            if cost < best:
                best, memory.heading = cost, wrap_degrees(yaw)
        memory.heading_timer, memory.course = 30, memory.heading
    memory.aim_yaw, memory.aim_pitch = memory.heading, 3.0
    memory.keys[Key.JUMP] = memory.keys[Key.FORWARD] = 1
