"""The scripted player of Diamond and its kin: it works through the milestones, and stops to fight when it must."""

from collections.abc import Callable, Generator

from voxelgym import WorldView

from ..skills.controller import Limbs, Rules, Setback
from ..skills.crafting import Workshop
from ..skills.self_defence import Guard
from ..skills.walking import Trekker
from .base import Script, Scripted

Attempt = Generator[str, None, bool | None]
_WATCH_TICKS = 4  # between looks round for monsters
_REVIEW_WATCHES = 5  # such looks between reviews of the job
_REST_TICKS = 4  # after a setback
_LOGS = {"voxelgym/WoodenPickaxe-v0": 3, "voxelgym/StonePickaxe-v0": 3}
_PLENTY_OF_LOGS = 5
_MILESTONES = {
    "wooden_pickaxe": 1,
    "cobblestone": 11,
    "furnace": 1,
    "stone_pickaxe": 1,
    "iron_ingot": 3,
    "iron_pickaxe": 1,
    "diamond": 1,
}


def attempt(script: Script, guard: Guard, limbs: Limbs, is_over: Callable[[], bool]) -> Attempt:
    """Runs a script. Returns True if it ended well, False after a setback, and None if something came up."""
    period = max(_WATCH_TICKS // limbs.rules.ticks_per_step, 1)
    try:
        for step, action in enumerate(script):
            yield action
            if step % period == 0:
                if guard.threat():
                    yield from guard.fight()
                    return None
                if limbs.is_buried():
                    yield from limbs.dig_out()
                    return None
            if step % (_REVIEW_WATCHES * period) == period and is_over():
                return None
    except Setback:
        yield from limbs.wait(_REST_TICKS)
        yield from limbs.dig_out()
        if guard.threat():
            yield from guard.fight()
        return False
    return True


class Miner(Scripted):
    def play(self, world: WorldView) -> Script:
        actions = frozenset(self._actions)
        break_speed = 1 if world.task == "voxelgym/ObtainDiamond-v0" else 100
        limbs = Limbs(world, Rules(break_speed, pitch_limit=60, ticks_per_step=1, jump_steps=10), actions)
        shop, guard, player = Workshop(Trekker(limbs), fuel="planks"), Guard(limbs), limbs.player
        for item, count in ({"log": _LOGS.get(world.task, _PLENTY_OF_LOGS)} | _MILESTONES).items():
            while player.count(item) < count and not player.succeeded:
                worn_out = "stone_pickaxe" in player.achievements and shop.needs_pickaxe()
                script = shop.craft("stone_pickaxe") if worn_out else shop.obtain(item, count)
                yield from attempt(script, guard, limbs, lambda: player.succeeded)
