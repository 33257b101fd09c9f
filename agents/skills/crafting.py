"""Obtaining an item: by gathering, crafting or smelting it, after whatever that takes."""

import math

from voxelgym import Block

from ..experts.base import Script
from .body import REACH
from .controller import Setback
from .gathering import Gatherer
from .geometry import SIDES, Cell, centre_of
from .pathfinding import Ground, among
from .walking import Trekker

_SOURCES = {  # the block that drops an item, and the pickaxe that it takes
    "log": (Block.LOG, 0),
    "dirt": (Block.DIRT, 0),
    "sand": (Block.SAND, 0),
    "sapling": (Block.LEAVES, 0),
    "apple": (Block.LEAVES, 0),
    "cobblestone": (Block.STONE, 1),
    "coal": (Block.COAL_ORE, 1),
    "iron_ore": (Block.IRON_ORE, 2),
    "gold_ore": (Block.GOLD_ORE, 3),
    "redstone": (Block.REDSTONE_ORE, 3),
    "diamond": (Block.DIAMOND_ORE, 3),
}
_PICKAXE_OF_TIER = {1: "wooden_pickaxe", 2: "stone_pickaxe", 3: "iron_pickaxe"}
_MATERIALS = {"wooden": "planks", "stone": "cobblestone", "iron": "iron_ingot", "diamond": "diamond"}
_TOOLS = {"pickaxe": (3, 2), "axe": (3, 2), "sword": (2, 1), "hoe": (2, 2)}  # material and sticks
_BY_HAND = {
    "planks": {"log": 1},
    "stick": {"planks": 2},
    "crafting_table": {"planks": 4},
    "torch": {"coal": 1, "stick": 1},
    "shears": {"iron_ingot": 2},
}
_AT_A_TABLE = {
    **{
        f"{prefix}_{tool}": {material: count, "stick": sticks}
        for prefix, material in _MATERIALS.items()
        for tool, (count, sticks) in _TOOLS.items()
    },
    "furnace": {"cobblestone": 8},
    "chest": {"planks": 8},
    "boat": {"planks": 5},
    "bed": {"planks": 3},  # and wool of any colours, which the caller sees to
    "bow": {"string": 3, "stick": 3},
    "bucket": {"iron_ingot": 3},
    "rail": {"iron_ingot": 6, "stick": 1},
    "minecart": {"iron_ingot": 5},
    "iron_helmet": {"iron_ingot": 5},
    "iron_chestplate": {"iron_ingot": 8},
    "iron_leggings": {"iron_ingot": 7},
    "iron_boots": {"iron_ingot": 4},
}
_STATIONS = {"crafting_table": (Block.CRAFTING_TABLE,), "furnace": (Block.FURNACE, Block.LIT_FURNACE)}
_COOK_TICKS, _COAL_TICKS, _PLANK_TICKS = 200, 1600, 300


class Workshop:
    """Its scripts go by the inventory and the world, so one that was cut short can simply be started again."""

    def __init__(self, trekker: Trekker, fuel: str) -> None:
        self.trekker, self.limbs, self.gatherer = trekker, trekker.limbs, Gatherer(trekker)
        self._world, self._player, self._fuel = self.limbs.world, self.limbs.player, fuel

    def obtain(self, item: str, count: int = 1) -> Script:
        while (missing := count - self._player.count(item)) > 0:
            if item in _SOURCES:
                block, tier = _SOURCES[item]
                if tier and not self.limbs.pickaxe(tier):
                    yield from self.craft(_PICKAXE_OF_TIER[tier])
                yield from self.pack_up()
                yield from self.gatherer.gather(block, item, count, tier)
            elif item == "iron_ingot":
                yield from self.smelt("iron_ore", item, missing)
            elif item in _BY_HAND or item in _AT_A_TABLE:
                yield from self.craft(item)
            else:
                raise Setback

    def craft(self, item: str) -> Script:
        needs = dict(_BY_HAND.get(item) or _AT_A_TABLE[item])
        while True:
            table = {"crafting_table": 1} if item in _AT_A_TABLE and not self._station("crafting_table") else {}
            lacking = [(name, count) for name, count in (needs | table).items() if self._player.count(name) < count]
            if not lacking:
                break
            yield from self.obtain(*lacking[0])
        if table:
            yield from self._set_up("crafting_table")
        before = self._player.count(item)
        yield f"craft_{item}"
        if self._player.count(item) <= before:
            raise Setback

    def smelt(self, raw: str, product: str, count: int = 1) -> Script:
        wanted = self._player.count(product) + count
        action = f"smelt_{raw}" if f"smelt_{raw}" in self.limbs.actions else f"smelt_{product}"
        while (unloaded := count - self._in_furnace(raw, product)) > 0:
            fuel = math.ceil(unloaded * _COOK_TICKS / (_COAL_TICKS if self._fuel == "coal" else _PLANK_TICKS))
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
                raise Setback
            if self._in_furnace(raw):
                yield from self.limbs.wait(20)
            else:
                yield action

    def _in_furnace(self, *items: str) -> int:
        cell = self._station("furnace")
        return sum(self._world.container(*cell).count(item) for item in items) if cell else 0

    def _station(self, item: str) -> Cell | None:
        """The nearest within reach."""
        (x, y, z), eye = self.limbs.feet, self.limbs.eye
        ground = Ground(self._world, (x - 4, y - 3, z - 4), (x + 4, y + 5, z + 4))
        cells: list[Cell] = [tuple(cell) for cell in ground.cells(among(ground.blocks, _STATIONS[item])).tolist()]
        cells = [cell for cell in cells if math.dist(eye, centre_of(cell)) < REACH + 0.3]
        return min(cells, key=lambda cell: math.dist(eye, centre_of(cell)), default=None)

    def _set_up(self, item: str) -> Script:
        x, _, z = self.limbs.feet
        try:
            yield from self.limbs.place(item, lambda _, cell: max(abs(cell[0] - x), abs(cell[2] - z)) < 3)
        except Setback:
            yield from self.move_over()
            raise

    def move_over(self) -> Script:
        """Two cells to any side, which in a tunnel leaves room behind."""
        x, y, z = self.limbs.feet
        yield from self.trekker.travel([(x + 2 * dx, y, z + 2 * dz) for dx, dz in SIDES])

    def pack_up(self) -> Script:
        """Takes the crafting table along, since there is no wood underground."""
        if (cell := self._station("crafting_table")) and self.limbs.view().aim_at(cell):
            yield from self.limbs.dig(cell)
            for drop in self.gatherer.drops("crafting_table")[:1]:
                yield from self.gatherer.fetch(drop)

    def needs_pickaxe(self) -> bool:
        """Whether the last good one has worn out, and a stone one can be made on the spot."""
        count = self._player.count
        if self.limbs.pickaxe(2) or count("cobblestone") < 3:
            return False
        planks = 2 * (count("stick") < 2) + 4 * (not count("crafting_table") and not self._station("crafting_table"))
        return count("planks") + 4 * count("log") >= planks
