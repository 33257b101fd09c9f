"""A scripted fighter of waves of monsters, or of another team, in a walled arena."""

from voxelgym import Block, EntityView, WorldView

from ..skills.body import feet_of
from ..skills.enemy_tracking import MONSTERS
from ..skills.positioning import Ring
from ..skills.survey import Survey
from ..skills.tactics import Tactics
from .base import Script, Scripted

_HOSTILE = MONSTERS | {"arrow"}
_SURVEYED = 24


def _ring(world: WorldView) -> Ring:
    feet = feet_of(world.players[0])
    walls = [cell for cell in Survey(world, feet, _SURVEYED).find(Block.BEDROCK) if cell[1] == feet[1]]
    (left, _, front), (right, _, back) = min(walls), max(walls)
    return Ring(left + 1, front + 1, right, back)


class Gladiator(Scripted):
    def play(self, world: WorldView) -> Script:
        player, ring = world.players[0], _ring(world)
        tactics, rivals = Tactics(ring), [other for other in world.players if other.team != player.team]
        spent: set[EntityView] = set()
        while True:
            present = [entity for entity in world.entities() if entity.kind in _HOSTILE and entity not in spent]
            spent.update(
                entity for entity in present if (entity.on_ground if entity.kind == "arrow" else entity.health <= 0)
            )
            enemies = [entity for entity in present if entity not in spent]
            yield tactics.choose(player, [*enemies, *(rival for rival in rivals if rival.health > 0)])
