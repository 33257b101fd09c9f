"""What a player does on the spot with named actions: turning, digging and placing.

A script is a generator that yields the name of an action for each step, and raises Setback when it cannot go on.
"""

import math
from collections.abc import Callable, Generator
from dataclasses import dataclass

from voxelgym import Block, WorldView

from ..experts.base import Script
from .aiming import PASSABLE, Sightlines
from .body import AT_REST, TURN, eye_of
from .geometry import Aim, Cell, Point, cell_of, wrapped
from .survey import WATER

_PICKAXES = {  # the best first: tier, speed and durability
    "diamond_pickaxe": (4, 8, 1561),
    "iron_pickaxe": (3, 6, 250),
    "stone_pickaxe": (2, 4, 131),
    "wooden_pickaxe": (1, 2, 59),
}
_IRON_RESERVE = 25  # uses of an iron pickaxe that are kept for the ores that need it
_ROCKS: dict[int, tuple[float, int]] = {  # hardness, and the tier that harvests it
    Block.STONE: (1.5, 1),
    Block.COBBLESTONE: (2, 1),
    Block.FURNACE: (3.5, 1),
    Block.LIT_FURNACE: (3.5, 1),
    Block.COAL_ORE: (3, 1),
    Block.IRON_ORE: (3, 2),
    Block.GOLD_ORE: (3, 3),
    Block.REDSTONE_ORE: (3, 3),
    Block.DIAMOND_ORE: (3, 3),
}
_SOFT: dict[int, float] = {
    **dict.fromkeys((Block.DIRT, Block.GRASS, Block.SAND, Block.GRAVEL, Block.FARMLAND), 0.6),
    **dict.fromkeys((Block.LEAVES, Block.SNOW, Block.BED), 0.2),
    **dict.fromkeys((Block.LOG, Block.CRAFTING_TABLE, Block.CHEST), 2.5),
}
_DIG_PAUSE, _SPARE_TICKS = 6, 100
_WIDE_TURN = 45


class Setback(Exception):
    """A script cannot go on. Whoever runs it looks at the world afresh."""


@dataclass(frozen=True)
class Rules:
    """What differs between the tasks."""

    break_speed: float
    pitch_limit: int
    ticks_per_step: int
    jump_steps: int  # for which the jump action is held


class Limbs:
    def __init__(self, world: WorldView, rules: Rules, actions: frozenset[str]) -> None:
        self.world, self.player, self.rules, self.actions = world, world.players[0], rules, actions
        self.dug: set[Cell] = set()

    @property
    def feet(self) -> Cell:
        x, y, z = self.player.pos
        return cell_of((x, y + 0.2, z))

    @property
    def eye(self) -> Point:
        return eye_of(self.player)

    @property
    def swimming(self) -> bool:
        return self.world.get_block(*cell_of(self.player.pos)) in WATER

    def view(self) -> Sightlines:
        return Sightlines(self.world, self.eye, (self.player.yaw, self.player.pitch), self.rules.pitch_limit)

    def wait(self, ticks: int) -> Script:
        for _ in range(math.ceil(ticks / self.rules.ticks_per_step)):
            yield "noop"

    def turn(self, yaw: float, pitch: float | None = None, slack: float = TURN / 2 + 0.01) -> str | None:
        """The next turn towards a direction, if one is needed."""
        limit = self.rules.pitch_limit
        down = 0 if pitch is None else min(max(pitch, -limit), limit) - self.player.pitch
        right = wrapped(yaw - self.player.yaw)
        for error, names in ((right, ("turn_left", "turn_right")), (down, ("turn_up", "turn_down"))):
            if abs(error) > slack:
                name = names[error > 0]
                wide = f"{name}_{_WIDE_TURN}"
                return wide if abs(error) > _WIDE_TURN - TURN / 2 and wide in self.actions else name
        return None

    def face(self, yaw: float, pitch: float | None = None) -> Script:
        while turn := self.turn(yaw, pitch):
            yield turn

    def equip(self, item: str) -> Script:
        if (held := self.player.held) is None or held[0] != item:
            yield f"equip_{item}"

    def pickaxe(self, tier: int = 1) -> str | None:
        """The best one to hand for a block of a tier."""
        slots = self.player.slots
        for name, (own_tier, _, durability) in _PICKAXES.items():
            wears = [slot[2] for slot in slots if slot and slot[0] == name]
            reserve = _IRON_RESERVE if name == "iron_pickaxe" and tier < own_tier else 0
            if own_tier >= tier and sum(durability - wear for wear in wears) > reserve:
                return name
        return None

    def dig_ticks(self) -> dict[int, int]:
        """The time to get through each block that may be dug. A diamond is never wasted."""
        pickaxe = self.pickaxe()
        tier, speed, _ = _PICKAXES[pickaxe] if pickaxe else (0, 1, 0)
        work = {block: 30 * hardness for block, hardness in _SOFT.items()}
        work |= {block: (30 if tier >= need else 100) * hard / speed for block, (hard, need) in _ROCKS.items()}
        if not self.pickaxe(_ROCKS[Block.DIAMOND_ORE][1]):
            del work[Block.DIAMOND_ORE]
        pause = _DIG_PAUSE + self.rules.ticks_per_step
        return {block: math.ceil(ticks / self.rules.break_speed) + pause for block, ticks in work.items()}

    def dig(self, cell: Cell) -> Script:
        block = self.world.get_block(*cell)
        if block in _ROCKS and (pickaxe := self.pickaxe(_ROCKS[block][1]) or self.pickaxe()):
            yield from self.equip(pickaxe)
        deadline = self.world.tick + _SPARE_TICKS + 300 / self.rules.break_speed
        aim: Aim | None = None
        aimed_from = self.player.pos
        while self.world.get_block(*cell) == block:
            if aim is None or math.dist(aimed_from, self.player.pos) > 0.01:
                aim, aimed_from = self.view().aim_at(cell), self.player.pos
            if self.world.tick > deadline or (aim is None and self._at_rest()):
                raise Setback
            yield (self.turn(*aim) or "attack") if aim else "noop"
        self.dug.add(cell)

    def is_buried(self) -> bool:
        return self.world.get_block(*cell_of(self.eye)) in (Block.SAND, Block.GRAVEL, Block.STONE, Block.DIRT)

    def dig_out(self) -> Script:
        deadline = self.world.tick + _SPARE_TICKS
        while self.is_buried() and self.world.tick < deadline:
            yield "attack"

    def _at_rest(self) -> bool:
        vx, _, vz = self.player.vel
        return abs(vx) + abs(vz) < AT_REST and (self.player.on_ground or self.swimming)

    def settle(self) -> Script:
        for _ in range(20):
            if self._at_rest():
                return
            yield "noop"

    def _touches(self, cell: Cell) -> bool:
        x, y, z = self.player.pos
        return abs(cell[0] + 0.5 - x) < 0.82 and abs(cell[2] + 0.5 - z) < 0.82 and -1 < cell[1] - y < 1.8

    def place(self, item: str, suits: Callable[[Cell, Cell], bool] | None = None) -> Generator[str, None, Cell]:
        """Puts an item down, and returns where. `suits` judges the block that is aimed at and the cell to be filled."""
        yield from self.settle()
        view, count, failed = self.view(), self.player.count(item), set()
        for aim in view.aims():
            if not (hit := view.hit(aim)) or hit in failed or self._touches(hit[1]) or (suits and not suits(*hit)):
                continue
            if self.world.get_block(*hit[1]) not in (Block.AIR, Block.SNOW_LAYER):
                continue
            yield from self.face(*aim)
            if f"place_{item}" not in self.actions:
                yield from self.equip(item)
            yield f"place_{item}" if f"place_{item}" in self.actions else "use"
            if self.player.count(item) < count:
                return hit[1]
            failed.add(hit)
            if len(failed) > 5:
                break
        raise Setback

    def is_clear(self, cell: Cell) -> bool:
        return self.world.get_block(*cell) in PASSABLE
