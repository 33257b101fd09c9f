"""Lines of sight for the entities sensor with `xray=False`: an entity is seen if the line to either end of it is clear.

With dimensions, each agent keeps a `Sighting` of each entity. That spares the lines that have not moved, and those that
still pass through the cube that last stopped them. It holds only facts about blocks, so it cannot change a result.
"""

from voxelgym.content.ids import Block
from voxelgym.content.tables import Form
from voxelgym.jit import inline_rule, optional, prefetch, rare_rule, rule
from voxelgym.jit.packets import packet_width
from voxelgym.sim.entities.pool import eye_y
from voxelgym.sim.physics.collision import inflate
from voxelgym.sim.physics.raycast import NEVER, Ray, RayFilter, hit_block, hit_box, trace_sight
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.state.entity import Cell, Entity
from voxelgym.state.shard import SIGHTINGS, Shard, Sighting
from voxelgym.state.world import World

_ENDS = (0.9, 0.1)  # of an entity's height
_GRAZE = 1e-4  # blocks: a line that cuts less than this off a cube is traced, as rounding may decide it
_NO_CUBE = -1  # in place of a y


@inline_rule
def _line_to(w: World, body: Entity, e: Entity, end: int) -> Ray:
    """Return the ray from the eyes of `body` that reaches end 0 or 1 of `e` at a distance of 1."""
    eye = eye_y(w, body)
    return body.x, eye, body.z, e.x - body.x, e.y + _ENDS[end] * w.content.kinds[e.kind].height - eye, e.z - body.z


@rare_rule
def _trace_lines(w: World, body: Entity, e: Entity, part: float) -> bool:
    for end in range(len(_ENDS)):
        if hit_block(w, _line_to(w, body, e, end), part, RayFilter.OPAQUE)[0] == NEVER:
            return True
    return False


@rule
def _is_clear(w: World, ray: Ray, part: float, cube: Cell) -> bool:
    """Return whether a line is clear. `cube` is a cell that is known to stop sight, and becomes the one that did."""
    box = float(cube.x), float(cube.y), float(cube.z), cube.x + 1.0, cube.y + 1.0, cube.z + 1.0
    if cube.y != _NO_CUBE and hit_box(ray, inflate(box, -_GRAZE, -_GRAZE))[0] <= part:
        return False
    block, cube.x, y, cube.z = trace_sight(w, ray, part)
    cube.y = y if block != Block.AIR and w.content.blocks[block].form == Form.CUBE else _NO_CUBE
    return block == Block.AIR


@optional
@rule
def _update_sighting(w: World, last: Sighting, body: Entity, e: Entity, part: float) -> bool:
    """Bring a Sighting up to date, and return whether the entity is seen."""
    eye, feet = last.eye, last.feet
    same = (eye.x == body.x) & (eye.y == eye_y(w, body)) & (eye.z == body.z) & (last.part == part)
    same &= (feet.x == e.x) & (feet.y == e.y) & (feet.z == e.z) & (last.kind == e.kind)
    if last.revision != w.cache.revision:
        last.revision, last.cubes[0].y, last.cubes[1].y = w.cache.revision, _NO_CUBE, _NO_CUBE
    elif same:
        return last.is_seen
    eye.x, eye.y, eye.z, feet.x, feet.y, feet.z = body.x, eye_y(w, body), body.z, e.x, e.y, e.z
    last.part, last.kind, last.is_seen = part, e.kind, False
    for end in range(len(_ENDS)):
        last.is_seen = last.is_seen or _is_clear(w, _line_to(w, body, e, end), part, last.cubes[end])
    return last.is_seen


@inline_rule
def prefetch_sightings(shard: Shard, w: World, agent: int) -> None:
    """Start to load an agent's sightings into a CPU's cache."""
    if packet_width() > 1 and has_dimensions(w) and len(shard.sightings) > 0:
        for index in range(1, min(w.state.entity_end, SIGHTINGS)):
            prefetch(shard.sightings[agent * SIGHTINGS + index])


@inline_rule
def is_in_sight(shard: Shard, w: World, agent: int, body: Entity, index: int, part: float) -> bool:
    """Return whether the first `part`, up to 1, of a line from an agent's eyes to an end of entity `index` is clear."""
    if has_dimensions(w) and len(shard.sightings) > 0:
        sighting = shard.sightings[agent * SIGHTINGS + (index & SIGHTINGS - 1)]
        return _update_sighting(w, sighting, body, w.entities[index], part)
    return _trace_lines(w, body, w.entities[index], part)
