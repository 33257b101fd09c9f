"""The scripted expert of Combat and Arena: it fights waves of monsters, or another team, in a walled arena."""

from voxelgym import Block, EntityView, WorldView

from ..skills.actions import Script
from ..skills.body import feet_of
from ..skills.enemy_tracking import MONSTERS
from ..skills.pathfinding import BlockMap
from ..skills.positioning import Bounds
from ..skills.tactics import Tactics
from .base import ScriptedExpert

_HOSTILE = MONSTERS | {"arrow"}
_MAP_RADIUS = 24  # blocks


def _arena_bounds(world: WorldView) -> Bounds:
    """Return the floor inside the bedrock walls."""
    walls = BlockMap.centred(world, feet_of(world.players[0]), _MAP_RADIUS, half_height=0).find(Block.BEDROCK)
    (left, _, front), (right, _, back) = min(walls), max(walls)
    return Bounds(left + 1, front + 1, right, back)


class CombatExpert(ScriptedExpert):
    """Plays Combat and Arena."""

    def play(self, world: WorldView) -> Script:
        """Fight the living monsters and rivals, and dodge the arrows in flight."""
        player, tactics = world.players[0], Tactics(_arena_bounds(world))
        rivals = [other for other in world.players if other.team != player.team]
        harmless: set[EntityView] = set()  # dead monsters, and arrows that have landed
        while True:
            present = [entity for entity in world.entities() if entity.kind in _HOSTILE and entity not in harmless]
            harmless.update(
                entity for entity in present if (entity.on_ground if entity.kind == "arrow" else entity.health <= 0)
            )
            enemies = [entity for entity in present if entity not in harmless]
            yield tactics.choose(player, [*enemies, *(rival for rival in rivals if rival.health > 0)])
