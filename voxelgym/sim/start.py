"""Starting an episode: a new world from a seed, with the players on safe ground."""

from voxelgym.content.names import Kind
from voxelgym.jit import clear, rule
from voxelgym.sim.body.respawning import stand_up
from voxelgym.sim.chance import Purpose, between, cell_bits, set_seed
from voxelgym.sim.classic import MIDDLE, gather_crowd
from voxelgym.sim.entities.pool import add_entity
from voxelgym.sim.entities.spawning import spawn_first_animals, standing_room
from voxelgym.sim.items.inventory import give
from voxelgym.sim.world.caves import is_carved
from voxelgym.sim.world.plants import TREE_GRID, tree_density, tree_in_square
from voxelgym.sim.world.relief import CLASSIC_GROUND, FLAT_GROUND, TOP_LAVA, TOP_WATER, ground_height
from voxelgym.sim.world.residency import flush_cache
from voxelgym.state.room import MOST_EFFORT
from voxelgym.state.task import Site, Terrain
from voxelgym.state.world import World

_FOREST_DENSITY = 0.5
_WOODLAND_DENSITY = 0.15
_CAVE_COVER = 12  # the least depth of a start in a cave
_CROWD_DISTANCE = 8  # on classic terrain, the player starts facing the zombies from this far
_NO_SITE = -1


@rule
def _tree_beside(w: World, x: int, z: int) -> bool:
    for square in range(9):
        if tree_in_square(w, x // TREE_GRID + square % 3 - 1, z // TREE_GRID + square // 3 - 1)[3] > 0:
            return True
    return False


@rule
def _footing(w: World, x: int, z: int, bits: int) -> int:
    """The height at which a player may start at (x, z), or _NO_SITE. The cheap tests come first."""
    site, ground = w.task.site, ground_height(w, x, z)
    if ground <= TOP_WATER:
        return _NO_SITE
    if site == Site.CAVE:
        y = between(bits, TOP_LAVA + 4, ground - _CAVE_COVER)
        roofed = is_carved(w, x, y, z, ground) and not is_carved(w, x, ground, z, ground)
        return standing_room(w, x, y, z, 8) if roofed else _NO_SITE
    if site != Site.LAND:
        density = _FOREST_DENSITY if site == Site.FOREST else _WOODLAND_DENSITY
        if tree_density(w, x, z) < density or not _tree_beside(w, x, z):
            return _NO_SITE
    return standing_room(w, x, ground + 1, z, 0)


@rule
def _find_site(w: World) -> tuple[int, int, int, int]:
    """x, y, z and yaw. The search widens until it succeeds, which about one place in ten does on the surface."""
    if w.task.terrain == Terrain.FLAT:
        return 0, FLAT_GROUND + 1, 0, 0
    if w.task.terrain == Terrain.CLASSIC:
        return MIDDLE, CLASSIC_GROUND + 1, MIDDLE - _CROWD_DISTANCE, 0
    attempt = 0
    while True:
        radius = 64 * min(attempt, 64)
        x = between(cell_bits(w, Purpose.START, attempt, 0, 0), -radius, radius)
        z = between(cell_bits(w, Purpose.START, attempt, 1, 0), -radius, radius)
        y = _footing(w, x, z, cell_bits(w, Purpose.START, attempt, 2, 0))
        if y != _NO_SITE:
            return x, y, z, 15 * between(cell_bits(w, Purpose.START, attempt, 3, 0), -12, 11)
        attempt += 1


@rule
def _add_player(w: World, x: int, y: int, z: int, yaw: int) -> None:
    index = add_entity(w, Kind.PLAYER, x + 0.5, y, z + 0.5)
    player, body = w.players[index], w.entities[index]
    clear(player)
    stand_up(w, player, body, x + 0.5, y, z + 0.5)
    body.yaw, player.scored_health, player.start.x, player.start.y, player.start.z = yaw, body.health, x, y, z
    for place in range(len(w.task.kit)):
        amount = w.task.kit[place]
        if amount.item != 0:
            give(w, player, amount.item, amount.count, 0)
            player.gained[amount.item] = 0


@rule
def start_episode(w: World, seed: int) -> None:
    for index in range(w.state.entity_end):
        clear(w.entities[index])
    clear(w.state)
    flush_cache(w)
    set_seed(w, seed)
    w.state.time = w.task.start_time
    x, y, z, yaw = _find_site(w)
    for _ in range(len(w.players)):
        _add_player(w, x, y, z, yaw)
    if w.task.mobs and w.task.terrain == Terrain.CLASSIC:
        gather_crowd(w)
    elif w.task.mobs:
        spawn_first_animals(w)
    w.state.effort = MOST_EFFORT
