"""One game tick of one world: its phases in order, and why that order. tasks/stepping.py makes kernels of them.

1. run_player_actions     Before anything moves, so that an action applies to the world that the agent observed.
2. tick_blocks            After the actions, so that redstone responds to a switch within the tick.
3. hazards.apply_hazards  In phases 3 to 5 an entity changes only itself, so entities can run in parallel.
4. update_ai
5. move_entity            Physics, fall damage and hunger.
6. resolve_interactions   What entities do to each other. In order of index, since they compete.
7. explosions.explode
8. end_tick               Deaths first: after all attacks and explosions, so that each counts in its own tick.
9. craters.dig_crater     After the step's rewards, if this tick is its last.
"""

from voxelgym.content.ids import Kind
from voxelgym.content.tables import Behaviour, Group
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.ai.flight import move_flier
from voxelgym.sim.ai.goals import update_mob
from voxelgym.sim.ai.mob_actions import apply_mob_actions
from voxelgym.sim.ai.pathfinding import continue_search
from voxelgym.sim.blocks.falling import land_falling_block
from voxelgym.sim.blocks.furnace import run_furnaces
from voxelgym.sim.blocks.redstone import press_plates
from voxelgym.sim.blocks.spawners import discover_dungeons
from voxelgym.sim.blocks.updates import update_blocks
from voxelgym.sim.body.metabolism import update_metabolism
from voxelgym.sim.body.respawning import drop_inventory, respawn
from voxelgym.sim.body.sleep import update_sleep
from voxelgym.sim.classic import uses_classic_physics, walk_classic, wander_classic
from voxelgym.sim.dragon.death import update_dragon_death
from voxelgym.sim.dragon.fight import begin_fight, update_fight
from voxelgym.sim.dragon.flight import move_dragon, steer_dragon
from voxelgym.sim.entities.death import update_death
from voxelgym.sim.entities.drops import attract_orb, merge_drops, move_object, try_pickup
from voxelgym.sim.entities.end_travel import use_end_portals
from voxelgym.sim.entities.explosions import request_explosion
from voxelgym.sim.entities.eye_of_ender import update_eye
from voxelgym.sim.entities.fall_damage import apply_fall_damage
from voxelgym.sim.entities.paintings import update_painting
from voxelgym.sim.entities.parking import have_players_moved, remove_or_park_entities, unpark_entities
from voxelgym.sim.entities.portal_travel import use_portals
from voxelgym.sim.entities.projectiles import update_projectile
from voxelgym.sim.entities.pushing import push_apart
from voxelgym.sim.entities.spatial_hash import rebuild_spatial_hash
from voxelgym.sim.entities.spawning import spawn_mobs
from voxelgym.sim.items.verbs import run_verb
from voxelgym.sim.physics.collision import touches
from voxelgym.sim.physics.dragon_parts import is_crystal, is_dragon
from voxelgym.sim.physics.walking import walk
from voxelgym.sim.players import has_vanished, shuffle_turns, whose_turn
from voxelgym.sim.scenario.mob_groups import repeat_unfought_wave, run_waves
from voxelgym.sim.vehicles.boats import break_boat, move_boat
from voxelgym.sim.vehicles.minecarts import move_minecart
from voxelgym.sim.vehicles.riding import update_rider
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.state.capacity import has_work_budget
from voxelgym.state.entity import Entity
from voxelgym.state.task import Terrain
from voxelgym.state.world import DAY_TICKS, World


@rule
def run_player_actions(w: World, first_of_step: bool) -> None:
    """Carry out each player's verb (attack, use, craft ...), in a random order of the players."""
    if have_players_moved(w):  # first, so that a player who has just arrived finds everything in place
        _activate_surroundings(w)
    shuffle_turns(w)
    for turn in range(len(w.players)):
        run_verb(w, whose_turn(w, turn), first_of_step)


@rule
def tick_blocks(w: World) -> None:
    """Run furnaces and block updates, then rebuild the spatial hash for the entity phases that follow."""
    run_furnaces(w)
    update_blocks(w)
    rebuild_spatial_hash(w)


@rare_rule
def _activate_surroundings(w: World) -> None:
    """Unpark the entities, and discover the dungeons, that players have come near."""
    unpark_entities(w)
    for index in range(len(w.players)):
        discover_dungeons(w, w.entities[index])


@rule
def update_ai(w: World, index: int) -> None:
    """Run the AI of entity `index`: a mob's decisions, an orb's attraction or TNT's fuse, and then pushing."""
    e, classic = w.entities[index], w.task.terrain == Terrain.CLASSIC
    group = w.content.kinds[e.kind].group
    if e.health <= 0.0:
        return
    if is_dragon(w, e):
        steer_dragon(w, e)
        return
    if group >= Group.MONSTER and classic:
        wander_classic(w, e)
    elif group >= Group.MONSTER:
        update_mob(w, e)
    elif e.kind == Kind.XP_ORB:
        attract_orb(w, e)
    elif e.kind == Kind.TNT:
        e.fuse_ticks = min(e.fuse_ticks + 1, w.content.kinds[e.kind].fuse)
    if group >= Group.VEHICLE and e.vehicle == 0 and not classic:
        push_apart(w, index)


@rule
def move_entity(w: World, e: Entity) -> None:
    """Run one tick of an entity's physics. Projectiles move later, in `resolve_interactions`."""
    group = w.content.kinds[e.kind].group
    if is_dragon(w, e):
        move_dragon(e)
    elif group >= Group.PLAYER:
        _move_creature(w, e)
    elif group == Group.OBJECT:
        move_object(w, e)
    elif group == Group.FIXTURE and not is_crystal(w, e):
        update_painting(w, e)
    elif e.kind == Kind.BOAT:
        move_boat(w, e)
    elif e.kind == Kind.MINECART:
        move_minecart(w, e)


@rule
def _move_creature(w: World, e: Entity) -> None:
    """Move a player or a mob, and apply fall damage and a player's hunger. A rider moves in `end_tick`."""
    x, y, z = e.x, e.y, e.z
    if e.vehicle == 0 and uses_classic_physics(w, e):
        walk_classic(w, e)
        return
    if has_dimensions(w) and w.content.kinds[e.kind].flies:
        move_flier(w, e)
    elif e.vehicle == 0:
        apply_fall_damage(w, e, walk(w, e))
    if e.kind == Kind.PLAYER and e.health > 0.0:
        update_metabolism(w, w.players[e.serial], e, e.x - x, e.y - y, e.z - z)


@rule
def resolve_interactions(w: World) -> None:
    """Let each entity affect the others and the blocks: attacks, projectiles, pickups, pressure plates and fuses."""
    for index in range(w.state.entity_end):
        e = w.entities[index]
        if e.kind != 0 and not e.removed and e.health > 0.0:
            _affect_others(w, index)
    if has_dimensions(w):
        update_fight(w)  # last, so that a crystal explodes in the tick in which an arrow hits it


@rule
def _affect_others(w: World, index: int) -> None:
    e = w.entities[index]
    group = w.content.kinds[e.kind].group
    if group >= Group.MONSTER:
        apply_mob_actions(w, index)
    elif has_dimensions(w) and e.kind == Kind.EYE_OF_ENDER:
        update_eye(w, e)
    elif group == Group.PROJECTILE:
        update_projectile(w, e)
    elif e.kind == Kind.ITEM or e.kind == Kind.XP_ORB:
        try_pickup(w, e)
        merge_drops(w, e)
    elif e.kind == Kind.FALLING_BLOCK:
        land_falling_block(w, e)
    elif e.crashed and has_work_budget(w):
        break_boat(w, e)
    if group >= Group.PLAYER and touches(e, Behaviour.PLATE):
        press_plates(w, e)
    if e.fuse_ticks > 0:
        request_explosion(w, index)


@rare_rule
def _die(w: World, index: int) -> None:
    """Run one tick of an entity's death. If the world goes on, a player drops its items and may respawn."""
    e = w.entities[index]
    if is_dragon(w, e):
        update_dragon_death(w, e)
    elif not is_crystal(w, e):  # which stays until it has exploded
        update_death(w, e)
    if e.kind == Kind.PLAYER and (w.task.respawn or len(w.players) > 1):
        drop_inventory(w, w.players[index], e)
    if e.kind == Kind.PLAYER and w.task.respawn and has_vanished(e):
        respawn(w, w.players[index], e)


@rule
def end_tick(w: World) -> None:
    """Finish a tick: deaths, riders, portals, pathfinding, despawning, spawning, waves, the clock and sleep."""
    for index in range(w.state.entity_end):
        e = w.entities[index]
        if e.kind != 0 and not e.removed and e.health <= 0.0:
            _die(w, index)
    for index in range(len(w.players)):
        if w.entities[index].vehicle != 0:
            update_rider(w, w.entities[index])
    if has_dimensions(w):
        use_end_portals(w)
        use_portals(w)
        begin_fight(w)
    if w.state.pathfinder_count != 0:
        continue_search(w)
    if w.task.stage.waves > 0:
        repeat_unfought_wave(w)
    remove_or_park_entities(w)  # late, so that an id means one entity for the whole tick
    if w.task.mobs and w.task.terrain != Terrain.CLASSIC:
        spawn_mobs(w)
    if w.task.stage.waves > 0:
        run_waves(w)
    w.state.tick += 1
    if not w.task.time_frozen:
        w.state.time = (w.state.time + 1) % DAY_TICKS
    update_sleep(w)
