"""Controller: what a player does on the spot. It turns, equips, digs, places and eats."""

import math
from collections.abc import Callable, Generator
from functools import cached_property

from voxelgym import Block, WorldView

from .actions import TURN, ActionSet, Script, SkillFailed
from .aiming import RayCaster, best_turn
from .block_types import PASSABLE, WATER
from .body import AT_REST, EATING_TICKS, FULL_FOOD, eye_of, feet_of
from .geometry import Aim, Cell, Point, cell_of, wrapped

# The blocks that a route may go through. Those that need no pickaxe are in groups, each costed as its slowest.
_ROCKS = (
    *(Block.STONE, Block.COBBLESTONE, Block.FURNACE, Block.LIT_FURNACE, Block.SANDSTONE, Block.STONE_BRICKS),
    *(Block.COAL_ORE, Block.IRON_ORE, Block.GOLD_ORE, Block.REDSTONE_ORE, Block.DIAMOND_ORE),
)
_SOFT_GROUPS = (
    (Block.DIRT, Block.GRASS, Block.SAND, Block.GRAVEL, Block.FARMLAND, Block.CLAY),
    (Block.LEAVES, Block.SNOW, Block.BED),
    (Block.LOG, Block.CRAFTING_TABLE, Block.CHEST),
)
_IRON_RESERVE = 25  # uses of an iron pickaxe that are kept for the ores that need it
DIG_PAUSE = 6  # ticks after one block breaks, before the next can be started
_SPARE_TICKS = 100  # added to a time limit
_MOST_FAILED_PLACES = 5


class Controller:
    """Drives `world.players[0]` for one episode. The other skills are built on it.

    Attributes:
        world: The world that it reads.
        player: The player that it drives.
        content: The task's blocks, items and recipes.
        actions: The actions that it may yield.
        pitch_limit: The degrees that the task lets a player look up and down.
        jump_steps: The steps for which the task holds the action "jump".
        dug: The cells that it has dug, which tells its own tunnels from caves.
    """

    def __init__(self, world: WorldView, actions: ActionSet, pitch_limit: int = 90, jump_steps: int = 1) -> None:
        self.world, self.player, self.content = world, world.players[0], world.content
        self.actions, self.pitch_limit, self.jump_steps = actions, pitch_limit, jump_steps
        self.dug: set[Cell] = set()
        self._smallest_turn = min(actions.turns.values())

    @property
    def feet(self) -> Cell:
        """The cell of the player's feet."""
        return feet_of(self.player)

    @property
    def eye(self) -> Point:
        """The position of the player's eyes."""
        return eye_of(self.player)

    @property
    def swimming(self) -> bool:
        """Whether the player's feet are in water."""
        return self.world.get_block(*cell_of(self.player.pos)) in WATER

    def is_clear(self, cell: Cell) -> bool:
        """Return whether the player can walk through a cell."""
        return self.world.get_block(*cell) in PASSABLE

    def rays(self, unit: int | None = None) -> RayCaster:
        """Return a ray caster for the player's eyes as they are now, whose aims are `unit` degrees apart.

        The default is the smallest turn or, if that is a single degree, 15: there would be too many aims to try.
        """
        unit = unit or (TURN if self._smallest_turn == 1 else self._smallest_turn)
        return RayCaster(self.world, self.eye, (self.player.yaw, self.player.pitch), self.pitch_limit, unit)

    def wait(self, ticks: int) -> Script:
        """Do nothing for at least some ticks."""
        for _ in range(math.ceil(ticks / self.actions.ticks_per_step)):
            yield "noop"

    def turn(self, yaw: float, pitch: float | None = None, slack: float = 0.0) -> str | None:
        """Return the next turn towards a direction, or None if it is within `slack` degrees or no turn would help.

        Yaw comes before pitch, unless one action can change both. With no `pitch`, the pitch stays.
        """
        limit, slack = self.pitch_limit, max(slack, self._smallest_turn / 2 + 0.01)
        down = 0 if pitch is None else min(max(pitch, -limit), limit) - self.player.pitch
        errors = (wrapped(yaw - self.player.yaw), ("left", "right")), (down, ("up", "down"))
        turns = [best_turn(error, self.actions.turns_within(error), way) for error, way in errors if abs(error) > slack]
        return "+".join(filter(None, turns if self.actions.is_multi else turns[:1])) or None

    def face(self, yaw: float, pitch: float | None = None) -> Script:
        """Turn as near to a direction as the turns allow."""
        while turn := self.turn(yaw, pitch):
            yield turn

    def equip(self, item: str) -> Script:
        """Take an item in hand, unless it is there already."""
        if (held := self.player.held) is None or held[0] != item:
            yield f"equip_{item}"

    def has_appetite_for(self, food: str) -> bool:
        """Return whether the food bar has room for all that an item restores."""
        return self.player.food + self.content.items[food].food <= FULL_FOOD

    def eat(self, food: str) -> Script:
        """Eat one of an item."""
        yield from self.equip(food)
        count = self.player.count(food)
        for _ in range(EATING_TICKS // self.actions.ticks_per_step + 1):
            if self.player.count(food) == count:
                yield "use"

    @cached_property
    def _pickaxes(self) -> list[tuple[str, int, int]]:
        """The name, tier and durability of every pickaxe, the best first."""
        items = (item for item in self.content.items.values() if item.tool == "pickaxe")
        rows = ((item.name, item.tier or 0, item.durability or 0) for item in items)
        return sorted(rows, key=lambda row: row[1:], reverse=True)

    def tier_for(self, block: Block) -> int | None:
        """Return the lowest tier of pickaxe that gets a block's drop, or None if a bare hand does."""
        return self.content.blocks[block.name.lower()].tier

    def pickaxe(self, tier: int | None = None) -> str | None:
        """Return the best pickaxe in the inventory, of at least `tier` if that is given, or None."""
        slots, tier = self.player.slots, tier or 0
        for name, own_tier, durability in self._pickaxes:
            wears = [slot[2] for slot in slots if slot and slot[0] == name]
            reserve = _IRON_RESERVE if name == "iron_pickaxe" and tier < own_tier else 0
            if own_tier >= tier and sum(durability - wear for wear in wears) > reserve:
                return name
        return None

    def _break_ticks(self, block: Block, tool: str | None = None) -> int:
        return self.content.break_ticks(block, tool) or 0

    def dig_ticks(self) -> dict[int, int]:
        """Return the ticks to dig through each block that may be dug. Diamond ore may be only if it would drop."""
        pickaxe, pause = self.pickaxe(), DIG_PAUSE + self.actions.ticks_per_step
        ticks = {block: self._break_ticks(block, pickaxe) for block in _ROCKS}
        for group in _SOFT_GROUPS:
            ticks |= dict.fromkeys(group, max(map(self._break_ticks, group)))
        if not self.pickaxe(self.tier_for(Block.DIAMOND_ORE)):
            del ticks[Block.DIAMOND_ORE]
        return {block: breaking + pause for block, breaking in ticks.items()}

    def equip_for(self, block: Block) -> Script:
        """Take in hand what to dig a block with: the best pickaxe, if it needs one."""
        if (tier := self.tier_for(block)) is not None and (pickaxe := self.pickaxe(tier) or self.pickaxe()):
            yield from self.equip(pickaxe)

    def dig(self, cell: Cell) -> Script:
        """Break the block in a cell, with a pickaxe if it needs one. Fails if it cannot be hit, or takes too long."""
        block = self.world.get_block(*cell)
        yield from self.equip_for(block)
        deadline = self.world.tick + _SPARE_TICKS + self._break_ticks(Block.IRON_ORE)  # enough for an ore by hand
        aim: Aim | None = None
        aimed_from = self.player.pos
        while self.world.get_block(*cell) == block:
            if aim is None or math.dist(aimed_from, self.player.pos) > 0.01:
                aim, aimed_from = self.rays().aim_at(cell), self.player.pos
            if self.world.tick > deadline or (aim is None and self._at_rest()):
                raise SkillFailed
            yield self._attack_along(aim) if aim else "noop"
        self.dug.add(cell)

    def _attack_along(self, aim: Aim) -> str:
        """Return the next turn towards an aim, or the attack. In a "multi" space the last turn attacks as well."""
        if not (turn := self.turn(*aim)):
            return "attack"
        errors = wrapped(aim[0] - self.player.yaw), aim[1] - self.player.pitch
        is_last = all(round(abs(error)) in (0, *self.actions.turns_within(error).values()) for error in errors)
        return f"{turn}+attack" if self.actions.is_multi and is_last else turn

    def is_buried(self) -> bool:
        """Return whether the player's head is inside a block of ground, as after sand has fallen on it."""
        return self.world.get_block(*cell_of(self.eye)) in (Block.SAND, Block.GRAVEL, Block.STONE, Block.DIRT)

    def dig_out(self) -> Script:
        """Attack until the player's head is free, or for 100 ticks."""
        deadline = self.world.tick + _SPARE_TICKS
        while self.is_buried() and self.world.tick < deadline:
            yield "attack"

    def _at_rest(self) -> bool:
        vx, _, vz = self.player.vel
        return abs(vx) + abs(vz) < AT_REST and (self.player.on_ground or self.swimming)

    def settle(self) -> Script:
        """Wait until the player has stopped moving, or for 20 steps."""
        for _ in range(20):
            if self._at_rest():
                return
            yield "noop"

    def _touches(self, cell: Cell) -> bool:
        x, y, z = self.player.pos
        return abs(cell[0] + 0.5 - x) < 0.82 and abs(cell[2] + 0.5 - z) < 0.82 and -1 < cell[1] - y < 1.8

    def place(self, item: str, suits: Callable[[Cell, Cell], bool] | None = None) -> Generator[str, None, Cell]:
        """Put an item down where it takes the fewest turns, and return the cell. Fails if no place will do.

        `suits` is given the cell that is aimed at and the cell to be filled, and says whether that place is wanted.
        """
        yield from self.settle()
        rays, count, failed = self.rays(), self.player.count(item), set()
        for aim in rays.aims():
            if not (hit := rays.hit(aim)) or hit in failed or self._touches(hit[1]) or (suits and not suits(*hit)):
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
            if len(failed) > _MOST_FAILED_PLACES:
                break
        raise SkillFailed
