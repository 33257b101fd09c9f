"""The scripted expert of Diamond, and of ObtainDiamond, Coop and the three pickaxe tasks, which extend it."""

from voxelgym import WorldView

from ..skills.actions import Script
from ..skills.controller import Controller
from ..skills.crafting import Crafter
from ..skills.self_defence import Defender
from ..skills.walking import Walker
from .base import ScriptedExpert

_PITCH_LIMIT, _JUMP_STEPS = 60, 10  # as in envs/diamond.toml
_LOGS = {"voxelgym/WoodenPickaxe-v0": 3, "voxelgym/StonePickaxe-v0": 3}  # to collect first, in the short tasks
_PLENTY_OF_LOGS = 5  # in the others
_MILESTONES = {  # what to obtain after the logs, in order, and how many
    "wooden_pickaxe": 1,
    "cobblestone": 11,
    "furnace": 1,
    "stone_pickaxe": 1,
    "iron_ingot": 3,
    "iron_pickaxe": 1,
    "diamond": 1,
}


class DiamondExpert(ScriptedExpert):
    """Climbs the tech tree from logs to a diamond, replaces worn-out pickaxes, and stops to fight when it must."""

    def play(self, world: WorldView) -> Script:
        """Obtain each milestone in turn, until the task's success."""
        controller = Controller(world, self.actions, _PITCH_LIMIT, _JUMP_STEPS)
        crafter, defender, player = Crafter(Walker(controller), fuel="planks"), Defender(controller), controller.player
        for item, count in ({"log": _LOGS.get(world.task, _PLENTY_OF_LOGS)} | _MILESTONES).items():
            while player.count(item) < count and not player.succeeded:
                worn_out = "stone_pickaxe" in player.achievements and crafter.needs_pickaxe()
                script = crafter.craft("stone_pickaxe") if worn_out else crafter.obtain(item, count)
                yield from defender.protect(script, lambda: player.succeeded)
