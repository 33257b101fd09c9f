"""Crafter: obtaining an item by mining, smelting or crafting it, after first obtaining whatever that takes."""

import math

from voxelgym import Block

from .actions import Script, SkillFailed
from .body import REACH
from .gathering import Gatherer
from .geometry import SIDES, Cell, centre_of
from .pathfinding import BlockMap
from .walking import Walker

_MINED = (  # the blocks that are mined for their drops
    *(Block.LOG, Block.LEAVES, Block.DIRT, Block.SAND, Block.STONE),
    *(Block.COAL_ORE, Block.IRON_ORE, Block.GOLD_ORE, Block.REDSTONE_ORE, Block.DIAMOND_ORE),
)
_PICKAXES = "wooden_pickaxe", "stone_pickaxe", "iron_pickaxe"  # the one to craft for each tier
_STATIONS = {"crafting_table": (Block.CRAFTING_TABLE,), "furnace": (Block.FURNACE, Block.LIT_FURNACE)}
_COOK_TICKS = 200  # for one item in a furnace


class Crafter:
    """Works through the task's recipes, and burns the item `fuel` in furnaces.

    Its scripts keep no state but the inventory and the world, so one that was interrupted can simply be started again.
    """

    def __init__(self, walker: Walker, fuel: str = "coal") -> None:
        self.walker, self.controller, self.gatherer = walker, walker.controller, Gatherer(walker)
        self._world, self._player, self._fuel = self.controller.world, self.controller.player, fuel
        self._content = content = self.controller.content
        self._mined_from = {drop.item: block for block in _MINED for drop in content.blocks[block.name.lower()].drops}
        self._smelted_from = {product: raw for raw, product in content.smelting.items() if raw in self._mined_from}

    def obtain(self, item: str, count: int = 1) -> Script:
        """Mine, smelt or craft an item until the player has `count` of it. Fails if it can do none of those."""
        while (missing := count - self._player.count(item)) > 0:
            if block := self._mined_from.get(item):
                if (tier := self.controller.tier_for(block)) is not None and not self.controller.pickaxe(tier):
                    yield from self.craft(_PICKAXES[tier])
                yield from self.pick_up_table()
                yield from self.gatherer.gather(block, item, count)
            elif item in self._smelted_from:
                yield from self.smelt(self._smelted_from[item], missing)
            else:
                yield from self.craft(item)

    def needed_for(self, product: str, item: str) -> int:
        """Return how many of an item the recipe of `product` uses up."""
        return sum(part.count for part in self._content.recipes[product].ingredients if item in part.items)

    def craft(self, item: str) -> Script:
        """Craft an item once, first obtaining its ingredients and placing a crafting table if it needs one."""
        if not (recipe := self._content.recipes.get(item)):
            raise SkillFailed
        while True:
            table = recipe.needs_table and not self._station("crafting_table")
            needs = [(part.items, part.count) for part in recipe.ingredients] + [(("crafting_table",), int(table))]
            if not (lacking := [(names[0], n) for names, n in needs if sum(map(self._player.count, names)) < n]):
                break
            yield from self.obtain(*lacking[0])
        if table:
            yield from self._set_up("crafting_table")
        before = self._player.count(item)
        yield f"craft_{item}"
        if self._player.count(item) <= before:
            raise SkillFailed

    def smelt(self, raw: str, count: int = 1) -> Script:
        """Smelt `count` of an item and take the result, first obtaining the item, the fuel and a furnace."""
        product = self._content.smelting[raw]
        wanted = self._player.count(product) + count
        action = f"smelt_{raw}" if f"smelt_{raw}" in self.controller.actions else f"smelt_{product}"
        while (unloaded := count - self._in_furnace(raw, product)) > 0:
            fuel = math.ceil(unloaded * _COOK_TICKS / self._content.items[self._fuel].burn_ticks)
            needs = {raw: unloaded, self._fuel: fuel, "furnace": int(not self._station("furnace"))}
            if not (lacking := [(name, n) for name, n in needs.items() if self._player.count(name) < n]):
                break
            yield from self.obtain(*lacking[0])
        if not self._station("furnace"):
            yield from self._set_up("furnace")
        for _ in range(unloaded):
            yield action
        deadline = self._world.tick + _COOK_TICKS * (count + 2)
        while self._player.count(product) < wanted:
            if self._world.tick > deadline:
                raise SkillFailed
            if self._in_furnace(raw):
                yield from self.controller.wait(20)
            else:
                yield action

    def _in_furnace(self, *items: str) -> int:
        cell = self._station("furnace")
        return sum(self._world.container(*cell).count(item) for item in items) if cell else 0

    def _station(self, item: str) -> Cell | None:
        """Return the nearest crafting table or furnace within reach, or None."""
        (x, y, z), eye = self.controller.feet, self.controller.eye
        block_map = BlockMap(self._world, (x - 4, y - 3, z - 4), (x + 4, y + 5, z + 4))
        cells = [cell for cell in block_map.find(*_STATIONS[item]) if math.dist(eye, centre_of(cell)) < REACH + 0.3]
        return min(cells, key=lambda cell: math.dist(eye, centre_of(cell)), default=None)

    def _set_up(self, item: str) -> Script:
        """Place a crafting table or a furnace close by."""
        x, _, z = self.controller.feet
        try:
            yield from self.controller.place(item, lambda _, cell: max(abs(cell[0] - x), abs(cell[2] - z)) < 3)
        except SkillFailed:
            yield from self.step_aside()
            raise

    def step_aside(self) -> Script:
        """Go two cells to any side, which in a tunnel leaves room behind to place something."""
        x, y, z = self.controller.feet
        yield from self.walker.travel([(x + 2 * dx, y, z + 2 * dz) for dx, dz in SIDES])

    def pick_up_table(self) -> Script:
        """Take along any crafting table within reach, since there is no wood underground."""
        if (cell := self._station("crafting_table")) and self.controller.rays().aim_at(cell):
            yield from self.controller.dig(cell)
            for drop in self.gatherer.drops("crafting_table")[:1]:
                yield from self.gatherer.fetch(drop)

    def needs_pickaxe(self) -> bool:
        """Return whether there is no pickaxe of stone or better, and a stone one can be made on the spot."""
        count, needed_for = self._player.count, self.needed_for
        has_pickaxe = self.controller.pickaxe(self._content.items["stone_pickaxe"].tier)
        if has_pickaxe or count("cobblestone") < needed_for("stone_pickaxe", "cobblestone"):
            return False
        planks = needed_for("stick", "planks") * (count("stick") < needed_for("stone_pickaxe", "stick"))
        if not count("crafting_table") and not self._station("crafting_table"):
            planks += needed_for("crafting_table", "planks")
        return self.planks_in_stock() >= planks

    def planks_in_stock(self) -> int:
        """Return the planks that the player has, or can make from its logs."""
        return self._player.count("planks") + self._content.recipes["planks"].count * self._player.count("log")
