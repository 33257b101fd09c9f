"""The mobs and other entities that a task brings: at the start, or in waves, each once the last is dead."""

from voxelgym.content.ids import Kind
from voxelgym.content.tables import Group
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.angles import wrap
from voxelgym.sim.entities.pool import NO_SLOT, add_entity
from voxelgym.sim.events import record
from voxelgym.sim.rng import uniform, weighted_choice
from voxelgym.sim.rule_params import pick_whole
from voxelgym.sim.scenario.places import Prop, locate, prop_key, stage_bits
from voxelgym.state.capacity import has_work_budget
from voxelgym.state.entity import Entity
from voxelgym.state.events import Event
from voxelgym.state.world import World

WAVE_PAUSE = 40  # ticks


@rare_rule
def spawn_wave(w: World, wave: int) -> None:
    for number in range(w.task.stage.troop_count):
        troop = w.task.stage.troops[number]
        for copy in range(pick_whole(troop.count, prop_key(w, Prop.TROOP, number, -1)) if troop.wave == wave else 0):
            key = prop_key(w, Prop.TROOP, number, copy)
            x, y, z = locate(w, troop.place, key, 0.0)
            index = add_entity(w, weighted_choice(troop.kinds, stage_bits(w, key, 5)), x + 0.5, y, z + 0.5)
            if index != NO_SLOT:
                e = w.entities[index]
                e.yaw, e.in_wave, e.xp = wrap(360.0 * uniform(stage_bits(w, key, 6))), wave > 0, e.kind == Kind.XP_ORB
                if troop.item != 0:
                    e.stack.item, e.stack.count = troop.item, 1


@rule
def _lives_in_wave(e: Entity) -> bool:
    return e.in_wave and e.health > 0.0 and not e.removed


@rule
def _wave_remains(w: World) -> bool:
    for index in range(w.state.entity_end):
        if _lives_in_wave(w.entities[index]):
            return True
    for place in range(w.state.parked_count):
        if _lives_in_wave(w.parked[place]):
            return True
    return False


@rule
def _has_counted_kill(w: World) -> bool:
    for place in range(w.task.term_count):
        for index in range(len(w.players)):
            if w.task.terms[place].event == Event.KILLED and w.players[index].score.progress[place] > 0.0:
                return True
    return False


@rare_rule
def _wave_destroyed_itself(w: World) -> bool:
    """Returns whether the wave's last mobs blew up or died of damage, and no player has the credit for any of them."""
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
    """Makes the last wave come again if it has just ended with no kill. It reads mobs that are about to be removed."""
    scenery = w.state.scenery
    if scenery.waves_cleared < scenery.wave == w.task.stage.waves and not _wave_remains(w):
        if _wave_destroyed_itself(w) and not _has_counted_kill(w):
            scenery.wave, scenery.wave_timer = scenery.waves_cleared, 0


@rule
def run_waves(w: World) -> None:
    scenery = w.state.scenery
    if scenery.waves_cleared < scenery.wave:
        if not _wave_remains(w):
            scenery.waves_cleared, scenery.wave_timer = scenery.wave, 0
            for index in range(len(w.players)):
                record(w, w.players[index], Event.CLEARED, 0, int(w.entities[index].health > 0.0))
    elif scenery.wave < w.task.stage.waves:
        scenery.wave_timer = min(scenery.wave_timer + 1, WAVE_PAUSE)
        if scenery.wave_timer == WAVE_PAUSE and has_work_budget(w):
            scenery.wave += 1
            spawn_wave(w, scenery.wave)
