"""Spawn a task's groups of mobs and other entities: at the start, or in waves, each after the last is dead."""

from voxelgym.content.ids import Kind
from voxelgym.content.tables import Group
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.angles import wrap_degrees
from voxelgym.sim.entities.pool import NO_SLOT, add_entity
from voxelgym.sim.events import record_event
from voxelgym.sim.rng import uniform, weighted_choice
from voxelgym.sim.rule_params import sample_int
from voxelgym.sim.scenario.places import ScenarioPart, rng_scenario, sample_position, scenario_key
from voxelgym.state.capacity import has_work_budget
from voxelgym.state.entity import Entity
from voxelgym.state.events import Event
from voxelgym.state.world import World

WAVE_PAUSE = 40  # ticks before each wave


@rare_rule
def spawn_wave(w: World, wave: int) -> None:
    """Spawn every mob group of wave number `wave`. Wave 0 is the groups that are there from the start."""
    for number in range(w.task.stage.mob_group_count):
        group = w.task.stage.mob_groups[number]
        for copy in range(
            sample_int(group.count, scenario_key(w, ScenarioPart.MOB_GROUP, number, -1)) if group.wave == wave else 0
        ):
            key = scenario_key(w, ScenarioPart.MOB_GROUP, number, copy)
            x, y, z = sample_position(w, group.place, key, 0.0)
            index = add_entity(w, weighted_choice(group.kinds, rng_scenario(w, key, 5)), x + 0.5, y, z + 0.5)
            if index != NO_SLOT:
                e = w.entities[index]
                e.yaw, e.in_wave, e.xp = (
                    wrap_degrees(360.0 * uniform(rng_scenario(w, key, 6))),
                    wave > 0,
                    e.kind == Kind.XP_ORB,
                )
                if group.item != 0:
                    e.stack.item, e.stack.count = group.item, 1


@rule
def _lives_in_wave(e: Entity) -> bool:
    return e.in_wave and e.health > 0.0 and not e.removed


@rule
def _wave_remains(w: World) -> bool:
    """Return whether any member of a wave is still alive, active or parked."""
    for index in range(w.state.entity_end):
        if _lives_in_wave(w.entities[index]):
            return True
    for slot in range(w.state.parked_count):
        if _lives_in_wave(w.parked[slot]):
            return True
    return False


@rule
def _has_counted_kill(w: World) -> bool:
    """Return whether any reward term has counted a kill in this episode."""
    for slot in range(w.task.term_count):
        for index in range(len(w.players)):
            if w.task.terms[slot].event == Event.KILLED and w.players[index].score.progress[slot] > 0.0:
                return True
    return False


@rare_rule
def _wave_destroyed_itself(w: World) -> bool:
    """Return whether the wave's last mobs exploded or died of damage, with no player credited for any of them."""
    destroyed = False
    for index in range(w.state.entity_end):
        e = w.entities[index]
        if e.in_wave and w.content.kinds[e.kind].group >= Group.MONSTER:
            if e.health <= 0.0 and e.attacked_timer > 0:
                return False
            destroyed |= e.hurt_timer > 0 if e.health <= 0.0 else e.fuse_ticks > 0
    return destroyed


@rule
def repeat_unfought_wave(w: World) -> None:
    """Make the final wave spawn again if it has just destroyed itself and no kill has been counted.

    It reads the mobs that are about to be removed, so it must run before their slots are freed.
    """
    scenario = w.state.scenery
    if scenario.waves_cleared < scenario.wave == w.task.stage.waves and not _wave_remains(w):
        if _wave_destroyed_itself(w) and not _has_counted_kill(w):
            scenario.wave, scenario.wave_timer = scenario.waves_cleared, 0


@rule
def run_waves(w: World) -> None:
    """Advance the waves by one tick: record CLEARED when one is dead, and spawn the next after WAVE_PAUSE ticks."""
    scenario = w.state.scenery
    if scenario.waves_cleared < scenario.wave:
        if not _wave_remains(w):
            scenario.waves_cleared, scenario.wave_timer = scenario.wave, 0
            for index in range(len(w.players)):
                record_event(w, w.players[index], Event.CLEARED, 0, int(w.entities[index].health > 0.0))
    elif scenario.wave < w.task.stage.waves:
        scenario.wave_timer = min(scenario.wave_timer + 1, WAVE_PAUSE)
        if scenario.wave_timer == WAVE_PAUSE and has_work_budget(w):
            scenario.wave += 1
            spawn_wave(w, scenario.wave)
