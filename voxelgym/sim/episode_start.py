"""Resetting a world: start an episode from a seed, with the task's scenario built and the players on safe ground."""

from voxelgym.content.ids import Kind
from voxelgym.jit import clear, copy, floor, optional, rare_rule, rule
from voxelgym.sim.angles import wrap_degrees
from voxelgym.sim.blocks.end_portals import ARRIVAL_X, ARRIVAL_Y, ARRIVAL_YAW, ARRIVAL_Z, build_first_arrival_floor
from voxelgym.sim.body.respawning import lift_out_of_blocks, reset_body
from voxelgym.sim.classic import MIDDLE, spawn_classic_zombies
from voxelgym.sim.dragon.fight import begin_fight
from voxelgym.sim.entities.pool import add_entity, eye_y
from voxelgym.sim.entities.spawning import find_standing_height, spawn_first_animals
from voxelgym.sim.from_save import load_saved_blocks, load_saved_entities, saved_start_position
from voxelgym.sim.goals.drawing import draw_goals
from voxelgym.sim.items.inventory import count_of, give, worn_slot
from voxelgym.sim.items.stacks import top_up
from voxelgym.sim.rng import RngStream, randint, rng_cell, set_seed
from voxelgym.sim.rule_params import sample_int
from voxelgym.sim.scenario.blueprint import generate_blueprint
from voxelgym.sim.scenario.mob_groups import spawn_wave
from voxelgym.sim.scenario.nether_start import build_nether_start, place_in_team
from voxelgym.sim.scenario.places import ScenarioPart, rng_scenario, sample_position, scenario_key
from voxelgym.sim.scenario.structures import build_structures
from voxelgym.sim.scenario.targets import maze_start, start_targets
from voxelgym.sim.scenario.trail import start_trail
from voxelgym.sim.world.blocks import block_def_at, is_opaque_cube
from voxelgym.sim.world.chunk_cache import flush_cache
from voxelgym.sim.world.dimensions import has_dimensions, is_cell_beyond_overworld
from voxelgym.sim.world.loans import renew_loans
from voxelgym.sim.worldgen.biome_start import NO_GROUND, has_biome_tree_nearby, propose_start
from voxelgym.sim.worldgen.caves import is_carved
from voxelgym.sim.worldgen.heightmap import CLASSIC_GROUND, TOP_LAVA, ground_height
from voxelgym.sim.worldgen.plants import TREE_GRID, tree_density, tree_in_square
from voxelgym.sim.worldgen.settings import factor, sea_level
from voxelgym.state.capacity import MAX_EFFORT
from voxelgym.state.entity import Cell, Player
from voxelgym.state.generator import FLAT_GROUND, Setting
from voxelgym.state.task import Site, Terrain
from voxelgym.state.world import World

_FOREST_DENSITY = 0.5  # the least tree density for Site.FOREST
_WOODLAND_DENSITY = 0.15  # the same for Site.TREES
_MIN_CAVE_DEPTH = 12  # the least depth of a start in a cave
CROWD_DISTANCE = 8  # on classic terrain, the player starts facing the zombies from this far
_NO_SITE = -1
_MOST_TRIES = 4096  # for a start by trees or in a cave, which a task can make very rare. After those, any land will do
_FIRST_BODY_DRAW, _FIRST_ITEM_DRAW = 1000, 2000  # draw numbers, above those that find a position


@rule
def _has_tree_nearby(w: World, x: int, z: int) -> bool:
    """Return whether the tree grid has a tree in the square of (x, z) or in the eight around it."""
    for square in range(9):
        if tree_in_square(w, x // TREE_GRID + square % 3 - 1, z // TREE_GRID + square // 3 - 1)[3] > 0:
            return True
    return False


@rule
def _is_wooded(w: World, site: int, x: int, z: int) -> bool:
    """Return whether a place suits Site.TREES or Site.FOREST. With biomes, `Task.start_biomes` tells the two apart."""
    if w.task.terrain == Terrain.BIOMES:
        return has_biome_tree_nearby(w, x, z)
    density = _FOREST_DENSITY if site == Site.FOREST else _WOODLAND_DENSITY
    return tree_density(w, x, z) >= density and _has_tree_nearby(w, x, z)


@rule
def _start_height(w: World, site: int, x: int, ground: int, z: int, bits: int) -> int:
    """Return the height at which a player may start at a dry (x, z), or _NO_SITE. The cheap tests come first."""
    if site == Site.CAVE:
        y = randint(bits, TOP_LAVA + 4, ground - _MIN_CAVE_DEPTH)
        roofed = is_carved(w, x, y, z, ground) and not is_carved(w, x, ground, z, ground)
        return find_standing_height(w, x, y, z, 8) if roofed else _NO_SITE
    if site != Site.LAND and not _is_wooded(w, site, x, z):
        return _NO_SITE
    return find_standing_height(w, x, ground + 1, z, 0)


@rule
def _propose_natural_start(w: World, attempt: int) -> tuple[int, int, int]:
    """Return an x, the y of the ground and a z, for try number `attempt`. The y is NO_GROUND unless it is dry."""
    radius = 64 * min(attempt, 64)
    x = randint(rng_cell(w, RngStream.START, attempt, 0, 0), -radius, radius)
    z = randint(rng_cell(w, RngStream.START, attempt, 1, 0), -radius, radius)
    ground = ground_height(w, x, z)
    return x, ground if ground > sea_level(w) else NO_GROUND, z


@rare_rule
def _find_overworld_site(w: World, wanted: int) -> tuple[int, int, int, int]:
    """Return the x, y, z and yaw of a start in the generated overworld, at a Site if the terrain has hills.

    There random positions are tried, ever further out, until one fits. On the surface about one in ten does.
    """
    if w.task.terrain == Terrain.FLAT:
        return 0, FLAT_GROUND + 1, 0, 0
    if w.task.terrain == Terrain.CLASSIC:
        return MIDDLE, CLASSIC_GROUND + 1, MIDDLE - CROWD_DISTANCE, 0
    attempt, is_possible = 0, factor(w, Setting.CAVES if wanted == Site.CAVE else Setting.TREES) > 0.0
    while True:
        x, y, z = propose_start(w, attempt) if w.task.terrain == Terrain.BIOMES else _propose_natural_start(w, attempt)
        site = wanted if is_possible and attempt < _MOST_TRIES else Site.LAND
        y = _NO_SITE if y == NO_GROUND else _start_height(w, site, x, y, z, rng_cell(w, RngStream.START, attempt, 2, 0))
        if y != _NO_SITE:
            return x, y, z, 15 * randint(rng_cell(w, RngStream.START, attempt, 3, 0), -12, 11)
        attempt += 1


@rule
def _find_site(w: World) -> tuple[int, int, int, int]:
    """Return the x, y, z and yaw of a start that suits the task's terrain and Site."""
    if w.map.has_spawn:
        x, y, z = saved_start_position(w)
        return x, y, z, 0
    if len(w.task.maze):
        return maze_start(w)
    if has_dimensions(w) and (w.task.site == Site.NETHER or w.task.site == Site.FORTRESS):
        x, y, z = build_nether_start(w)
        return x, y, z, 0
    if has_dimensions(w) and w.task.site == Site.END:
        build_first_arrival_floor(w)
        return ARRIVAL_X, ARRIVAL_Y + 1, ARRIVAL_Z, ARRIVAL_YAW
    return _find_overworld_site(w, w.task.site)


@optional
@rule
def _move_spawn_point_to_overworld(w: World, start: Cell) -> None:
    """Replace a player's start in the Nether or the End, as the dead and the exit portal lead to the overworld."""
    if w.map.has_spawn and not is_cell_beyond_overworld(w.map.spawn.x):
        copy(start, w.map.spawn)
    else:
        start.x, start.y, start.z, _ = _find_overworld_site(w, Site.LAND)


@rule
def _give_starting_items(w: World, player: Player, key: int) -> None:
    """Give a player the task's starting items and armour. They do not count as collected."""
    for index in range(len(w.task.start.kit)):
        supply = w.task.start.kit[index]
        if supply.item == 0:
            return
        count = sample_int(supply.count, rng_scenario(w, key, _FIRST_ITEM_DRAW + index))
        if supply.worn:
            top_up(w, worn_slot(w, player, supply.item), supply.item, count, 0)
        else:
            if player.index < len(w.map.players):  # or each save and load would add the items again
                count = max(count - count_of(w.map.players[player.index], supply.item), 0)
            player.owed[supply.item] += count  # so that they earn no reward
            give(w, player, supply.item, count, 0)


@rule
def _stand_at_start(w: World, index: int, key: int, team_angle: float) -> None:
    """Put a player at its start, clear of any blocks, and make that its respawn point.

    `team_angle` rotates the task's start position about the origin, so that teams start apart.
    """
    player, body, start, scenario = w.players[index], w.entities[index], w.task.start, w.state.scenery
    x, y, z = (
        sample_position(w, start.place, key, team_angle)
        if start.is_placed
        else (scenario.origin_x, scenario.origin_y, scenario.origin_z)
    )
    if is_cell_beyond_overworld(scenario.origin_x) and start.is_spread:  # only the start's own floor is sure to be safe
        dx, dz = place_in_team(index)
        x, y, z = scenario.origin_x + dx, scenario.origin_y, scenario.origin_z + dz
    reset_body(w, player, body, x + 0.5, y, z + 0.5)
    if start.is_placed or w.task.stage.structure_count > 0 or w.map.is_open:
        lift_out_of_blocks(w, body)
    player.start.x, player.start.y, player.start.z = x, floor(body.y), z


@rule
def _place_player(w: World, index: int, yaw: int) -> None:
    """Set up player `index` for a new episode. A saved player is restored, apart from what the task's start sets."""
    player, body, start, is_saved = w.players[index], w.entities[index], w.task.start, index < len(w.map.players)
    key, team = scenario_key(w, ScenarioPart.START, index, 0), index % w.task.teams
    team_angle = 360.0 * team / w.task.teams
    clear(player)
    body.yaw = yaw
    if is_saved:
        copy(player, w.map.players[index])
        copy(body, w.map.bodies[index])
        head = block_def_at(w, floor(body.x), floor(eye_y(w, body)), floor(body.z))
        if w.task.stage.structure_count > 0 or is_opaque_cube(head):  # not for a door, or a low seat
            lift_out_of_blocks(w, body)
    if not is_saved or (start.is_placed and not start.is_spread):
        _stand_at_start(w, index, key, team_angle)
    player.index, player.team = index, team
    if start.is_turned:
        body.yaw = wrap_degrees(team_angle + sample_int(start.yaw, rng_scenario(w, key, _FIRST_BODY_DRAW)))
    if start.pitch.least != 0.0 or start.pitch.most != 0.0:
        body.pitch = sample_int(start.pitch, rng_scenario(w, key, _FIRST_BODY_DRAW + 1))
    body.health = min(body.health, float(sample_int(start.health, rng_scenario(w, key, _FIRST_BODY_DRAW + 2))))
    player.food = min(player.food, sample_int(start.food, rng_scenario(w, key, _FIRST_BODY_DRAW + 3)))
    player.saturation = min(player.saturation, float(player.food))
    _give_starting_items(w, player, key)


@rule
def _build_scenario(w: World, x: int, y: int, z: int) -> None:
    """Set the scenario's origin, where the compass points unless there is a goal, and build its parts."""
    scenario, goal = w.state.scenery, w.state.scenery.goal
    scenario.origin_x, scenario.origin_y, scenario.origin_z = goal.x, goal.y, goal.z = x, y, z
    goal.size_x = goal.size_y = goal.size_z = 1
    build_structures(w)
    if w.task.stage.blueprint.block != 0:
        generate_blueprint(w)
    for index in range(len(w.players)):
        clear(w.goals[index])
    if len(w.task.maze):
        start_targets(w)
    if len(w.task.trail):
        start_trail(w)


@rule
def start_episode(w: World, seed: int) -> None:
    """Reset a world to the start of the episode with this seed: scenario, players and first mobs."""
    for index in range(w.state.entity_end):
        clear(w.entities[index])
    clear(w.state)
    if len(w.packs):
        clear(w.packs[0])
    flush_cache(w)
    renew_loans(w)
    set_seed(w, seed)
    w.state.time = sample_int(w.task.start.time, scenario_key(w, ScenarioPart.START, -1, 0))
    if w.map.is_open:
        load_saved_blocks(w)
    x, y, z, yaw = _find_site(w)
    _build_scenario(w, x, y, z)
    for index in range(len(w.players)):
        add_entity(w, Kind.PLAYER, 0.0, 0.0, 0.0)
        _place_player(w, index, yaw)
        if is_cell_beyond_overworld(w.players[index].start.x):
            _move_spawn_point_to_overworld(w, w.players[index].start)
    if w.map.is_open:
        load_saved_entities(w)
    spawn_wave(w, 0)
    if w.task.mobs and not w.map.is_open:
        if w.task.terrain == Terrain.CLASSIC:
            spawn_classic_zombies(w)
        else:
            spawn_first_animals(w)
    if len(w.task.grammar):
        draw_goals(w)
    w.state.effort = MAX_EFFORT
    if has_dimensions(w):
        begin_fight(w)
