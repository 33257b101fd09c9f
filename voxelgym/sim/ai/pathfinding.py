"""Pathfinding for mobs: a grid search over the cells that a mob can stand in.

A world runs one search at a time, a few nodes in each tick, so that no tick is slow. The open list is a deque: a step
towards the target goes to the front and any other to the back, which tries paths in order of their detour. A search
that fails gives the path to the nearest cell that it found. Nodes are relative to the start, and a `side` is 0 to 3 for
west, east, north and south.
"""

from voxelgym.content.tables import Behaviour
from voxelgym.jit import clear, floor, rare_rule, rule
from voxelgym.sim.ai.sensing import Footing, footing_in, standing_level, step_into
from voxelgym.sim.world.blocks import side_neighbour
from voxelgym.state.entity import Entity, MobState
from voxelgym.state.world import HEIGHT, MAX_PATH_NODES, Node, Pathfinder, World

_RADIUS = 15  # of the search, along each axis
_CELLS_PER_TICK = 12  # a node of a wide mob counts as four
_LONGEST_PATH = 31  # steps; a mob that has taken them asks again
_TURN_INTERVAL = 4  # a mob may ask on one tick in this many, so that those with low indices do not always win
_COOLDOWN, _COOLDOWN_AFTER_FAILURE = 5, 60  # ticks until the mob may ask again


@rule
def footprint_size(w: World, e: Entity) -> int:
    """Return the side, in cells, of the square that a mob needs: 1 or 2."""
    return 1 if w.content.kinds[e.kind].half_width <= 0.5 else 2


@rule
def _heuristic(search: Pathfinder, node: Node) -> int:
    """Return a node's estimated distance to the target: steps along the ground, plus twice the height out of reach."""
    return abs(node.x - search.end.x) + abs(node.z - search.end.z) + 2 * max(abs(node.y - search.end.y) - 1, 0)


@rule
def _add_node(search: Pathfinder, x: int, y: int, z: int, side: int, parent: int) -> None:
    """Add a node to the search, unless its cell has been seen or the nodes have run out."""
    column, index = (z & 31) << 5 | x & 31, search.node_count
    if search.seen[column] >> (y & 7) & 1 or index == MAX_PATH_NODES:
        return
    search.seen[column] |= 1 << (y & 7)
    node = search.nodes[index]
    node.x, node.y, node.z, node.side, node.parent = x, y, z, side, parent
    search.node_count += 1
    if _heuristic(search, node) < _heuristic(search, search.nodes[search.best]):
        search.best = index
    if _heuristic(search, node) < _heuristic(search, search.nodes[parent]):
        search.front -= 1
        search.queue[search.front % MAX_PATH_NODES] = index
    else:
        search.queue[search.back % MAX_PATH_NODES] = index
        search.back += 1


@rare_rule
def _begin_search(w: World, index: int) -> None:
    """Start a search from mob `index` to its target."""
    search, e = w.pathfinders[0], w.entities[index]
    target, shift = w.entities[e.mind.prey - 1], 0.5 * (footprint_size(w, e) - 1)
    clear(search)
    start, end, w.state.pathfinder_count = search.start, search.end, 1
    search.serial, search.seeker = e.serial, index
    start.x, start.y, start.z = floor(e.x - shift), standing_level(e), floor(e.z - shift)
    end.x, end.z = floor(target.x - shift) - start.x, floor(target.z - shift) - start.z
    end.y, e.mind.end_x, e.mind.end_z = standing_level(target) - start.y, floor(target.x), floor(target.z)
    _add_node(search, 0, 0, 0, 0, 0)


@rule
def request_path(w: World, index: int) -> None:
    """Start a search for mob `index`, if none is running and it is this mob's turn.

    A mob in mid-air waits, or its path would start from a height at which it cannot stand.
    """
    e = w.entities[index]
    if w.state.pathfinder_count == 0 and (w.state.tick + index) % _TURN_INTERVAL == 0:
        if e.on_ground or e.fluid != Behaviour.NONE:
            _begin_search(w, index)


@rule
def _has_headroom(w: World, e: Entity, x: int, y: int, z: int) -> bool:
    """Return whether a mob at this position has room to jump, over the whole of its square."""
    span, over_head = footprint_size(w, e), y + floor(w.content.kinds[e.kind].height) + 1
    for cell in range(span * span):
        if footing_in(w, x + (cell & 1), over_head, z + (cell >> 1)) >= Footing.WALL:
            return False
    return True


@rule
def _step(w: World, e: Entity, x: int, y: int, z: int, side: int) -> tuple[bool, int]:
    """Return whether a mob can move one cell towards `side`, and the height at which it would then stand."""
    span, feet = footprint_size(w, e), y - HEIGHT
    to_x, to_z = side_neighbour(x, z, side)
    for cell in range(span * span):
        footing, height = step_into(w, e, to_x + (cell & 1), y, to_z + (cell >> 1))
        if footing >= Footing.WALL:
            return False, y
        feet = max(feet, height)
    return feet <= y or (_has_headroom(w, e, x, y, z) and _has_headroom(w, e, to_x, y, to_z)), feet


@rule
def _expand(w: World, e: Entity, search: Pathfinder, index: int) -> None:
    """Add a node's neighbours. Straight on is tried last, which puts it first in the queue, so paths have few turns."""
    node, start = search.nodes[index], search.start
    for turn in range(3, -1, -1):
        side = node.side ^ turn
        x, z = side_neighbour(node.x, node.z, side)
        if max(abs(x), abs(z)) <= _RADIUS and not search.seen[(z & 31) << 5 | x & 31] >> (node.y & 7) & 1:
            possible, y = _step(w, e, start.x + node.x, start.y + node.y, start.z + node.z, side)
            if possible and abs(y - start.y) <= _RADIUS:
                _add_node(search, x, y - start.y, z, side, index)


@rule
def _deliver_path(mind: MobState, search: Pathfinder, arrived: bool) -> None:
    """Give the mob the path to the best node, as 2 bits for each step. The first waypoint is the start cell."""
    path, steps, index = 0, 0, search.best
    while index != 0:
        path = (path & (1 << 2 * _LONGEST_PATH - 2) - 1) << 2 | search.nodes[index].side
        steps, index = steps + 1, search.nodes[index].parent
    mind.path, mind.path_steps = path, min(steps, _LONGEST_PATH) + 1 if steps > 0 else 0
    mind.way_x, mind.way_z, mind.stuck_ticks = search.start.x, search.start.z, 0
    mind.lost, mind.search_timer = False, _COOLDOWN if arrived and steps > 0 else _COOLDOWN_AFTER_FAILURE


@rare_rule
def continue_search(w: World) -> None:
    """Expand a few nodes of the running search, and deliver its path if it ends.

    The search is cancelled if its mob has gone, or no longer wants a path.
    """
    search = w.pathfinders[0]
    e = w.entities[search.seeker]
    if e.serial != search.serial or not e.mind.lost:
        w.state.pathfinder_count = 0
        return
    for _ in range(_CELLS_PER_TICK if footprint_size(w, e) == 1 else _CELLS_PER_TICK // 4):
        arrived = _heuristic(search, search.nodes[search.best]) <= 1
        if arrived or search.front == search.back or search.node_count == MAX_PATH_NODES:
            _deliver_path(e.mind, search, arrived)
            w.state.pathfinder_count = 0
            return
        search.front += 1
        _expand(w, e, search, search.queue[(search.front - 1) % MAX_PATH_NODES])
