"""Sleeping in beds, which skips the night and sets the respawn point."""

from voxelgym.content.ids import Block
from voxelgym.content.tables import Group
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.events import record_event
from voxelgym.sim.world.blocks import get_block
from voxelgym.sim.world.daylight import NIGHT_DARKENING, sky_darkening
from voxelgym.sim.world.dimensions import is_beyond_overworld
from voxelgym.state.events import Event
from voxelgym.state.world import World

SLEEP_TICKS = 100  # that everyone must sleep before the night is skipped
BED_HEIGHT = 9 / 16


@rule
def can_act(w: World, index: int) -> bool:
    """Return whether player `index` can act: it is alive, awake and still in the episode."""
    return w.entities[index].health > 0.0 and w.players[index].sleep_ticks == 0 and not w.players[index].score.out


@rule
def _monster_near(w: World, x: float, y: float, z: float) -> bool:
    for index in range(w.state.entity_end):
        e = w.entities[index]
        if w.content.kinds[e.kind].group == Group.MONSTER and e.health > 0.0:
            if abs(e.x - x) <= 8.0 and abs(e.y - y) <= 5.0 and abs(e.z - z) <= 8.0:
                return True
    return False


@rare_rule
def try_sleep(w: World, index: int, x: int, y: int, z: int) -> None:
    """Put player `index` to sleep in the bed at (x, y, z), if it is night and no monster is near. It respawns there."""
    if sky_darkening(w.state.time) >= NIGHT_DARKENING and not _monster_near(w, x + 0.5, y, z + 0.5):
        player, body = w.players[index], w.entities[index]
        player.sleep_ticks, player.has_bed, player.bed.x, player.bed.y, player.bed.z = 1, True, x, y, z
        body.vx = body.vz = body.forward = body.leftward = 0.0
        body.jumping = False


@rule
def update_sleep(w: World) -> None:
    """Run one tick of sleep, and skip to morning once every living player in the overworld has slept long enough.

    Daylight or a broken bed wakes a player here. Damage does so in entities/damage.py.
    """
    sleepers, all_rested = 0, True
    for index in range(len(w.players)):
        player = w.players[index]
        is_away = is_beyond_overworld(w.entities[index].x)
        if player.sleep_ticks > 0:
            in_bed = not is_away and get_block(w, player.bed.x, player.bed.y, player.bed.z) == Block.BED
            asleep = in_bed and w.entities[index].health > 0.0 and sky_darkening(w.state.time) >= NIGHT_DARKENING
            player.sleep_ticks = min(player.sleep_ticks + 1, SLEEP_TICKS + 1) if asleep else 0
            sleepers += int(asleep)
        all_rested &= player.sleep_ticks > SLEEP_TICKS or w.entities[index].health <= 0.0 or player.score.out or is_away
    if sleepers > 0 and all_rested:
        for index in range(len(w.players)):
            record_event(w, w.players[index], Event.SLEPT, 0, int(w.players[index].sleep_ticks > 0))
            w.players[index].sleep_ticks = 0
        if not w.task.time_frozen:
            w.state.time = 0
