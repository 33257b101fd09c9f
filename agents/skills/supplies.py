"""Supplies: getting wood, food, blocks, tools, armour, water, flint and a bow, anywhere in the overworld."""

import math
from collections.abc import Callable, Collection, Sequence

import numpy as np

from voxelgym import Block, EntityView

from .actions import Script, SkillFailed
from .crafting import Crafter
from .geometry import GOLDEN_ANGLE, SIDES, Cell, bearing, level_distance
from .hunting import RAW_MEATS, Hunter
from .overland import Overland
from .pathfinding import BlockMap, beside, under
from .self_defence import Defender
from .tool_saving import ToolSavingController
from .walking import Walker

MEALS = "cooked_beef", "cooked_porkchop", "cooked_mutton", "cooked_chicken"  # the most filling first
ARMOUR = "iron_chestplate", "iron_leggings", "iron_helmet", "iron_boots"  # the most useful first
DIAMOND_ARMOUR = "diamond_chestplate", "diamond_leggings", "diamond_helmet", "diamond_boots"
CARRIED_SLOTS = 36
_WOODED = "forest", "birch_forest", "taiga", "jungle", "swamp"
_GRAZED = "plains", "forest", "birch_forest", "taiga", "swamp", "mountains", "jungle"
_WET = "river", "ocean", "swamp"
_ANIMALS = "cow", "pig", "sheep", "chicken"
_LOOT = *RAW_MEATS, "feather", "string", "arrow"
_WORKING_RANGE = 24  # blocks: what is further is walked to over the surface first
_MOST_RISE = 12  # blocks up or down to a creature
_SEA_LEVELS = 54, 70  # the heights between which to look for open water
_LOOT_TICKS = 8  # until a dead mob's drops have landed


class Supplies:
    """Each script goes on until the player has what was asked for. It may fail, and can be started again."""

    def __init__(self, controller: ToolSavingController) -> None:
        self.controller, self._world, self._player = controller, controller.world, controller.player
        self.walker, self.defender, self.overland = Walker(controller), Defender(controller), Overland(controller)
        self.crafter = Crafter(self.walker, fuel="coal")
        self._hunter, self._gatherer = Hunter(self.crafter, self.defender), self.crafter.gatherer
        self._heading: float = self._player.yaw
        self._destinations: dict[Collection[str], Cell | None] = {}  # by the biomes that it is making for

    def total(self, *items: str) -> int:
        """Return how many of some items the player carries in all."""
        return sum(map(self._player.count, items))

    def uses_left(self, *tools: str) -> int:
        """Return the durability that is left in all that the player carries or wears of some tools or armour."""
        items = self.controller.content.items
        return sum((items[s[0]].durability or 0) - s[2] for s in self._player.slots if s and s[0] in tools)

    def _search(self, biomes: Collection[str]) -> Script:
        """Go one leg: onward within some biomes, or else towards the nearest of them."""
        place = self._destinations.get(biomes)
        if self.overland.biome() in biomes:
            self._destinations.pop(biomes, None)
        else:
            if place is None or level_distance(self._player.pos, place) < _WORKING_RANGE:
                place = self._destinations[biomes] = self.overland.nearest_of(biomes)
            self._heading = bearing(self._player.pos, place)[0] if place else self._heading
        try:
            yield from self.overland.leg(self._heading)
        except SkillFailed:
            self._heading += GOLDEN_ANGLE / 4
            raise

    def wood(self, logs: int) -> Script:
        """Cut logs, first travelling to the nearest woods if there is no tree near."""
        yield from self.overland.climb_out()
        while (held := self._player.count("log")) < logs:
            if not (cell := self._gatherer.nearest(Block.LOG)):
                yield from self._search(_WOODED)
                yield from self._search(_WOODED)
            elif level_distance(self._player.pos, cell) > _WORKING_RANGE:
                yield from self.overland.leg(bearing(self._player.pos, cell)[0], _WORKING_RANGE - 4)
            else:
                yield from self._gatherer.gather(Block.LOG, "log", min(held + 4, logs))

    def mine(self, item: str, count: int) -> Script:
        """Obtain something that is mined or made underground, first fetching wood if there is too little for tools."""
        if self.crafter.planks_in_stock() < 4 and not self._player.count("crafting_table"):
            yield from self.wood(6)
        if item in self.controller.wanted:
            self.controller.wanted = self.controller.wanted | {item: max(count, self.controller.wanted[item])}
        yield from self.crafter.obtain(item, count)

    def tool(self, name: str, uses: int = 1) -> Script:
        """Craft another of a tool, if those that the player has have fewer uses left than some number."""
        if self.uses_left(name) < uses:
            yield from self.mine(name, self._player.count(name) + 1)

    def worn(self) -> set[str]:
        """Return the pieces of armour that the player has on."""
        return {slot[0] for slot in self._player.slots[CARRIED_SLOTS:] if slot}

    def armour(self, pieces: Sequence[str] = ARMOUR) -> Script:
        """Craft and put on each piece of a suit, unless the player wears that or the diamond one already."""
        for piece, best in zip(pieces, DIAMOND_ARMOUR, strict=True):
            if not {piece, best} & self.worn():
                yield from self.mine(piece, 1)
                yield f"wear_{piece}"

    def _is_worth_hunting(self, entity: EntityView) -> bool:
        """Return whether a creature is not far above or below, and drops no wool that could not be thrown away."""
        is_junk = (
            entity.item and f"equip_{entity.item}" not in self.controller.actions and self.total(*MEALS, *RAW_MEATS)
        )
        return abs(entity.pos[1] - self._player.pos[1]) < _MOST_RISE and not is_junk

    def hunt(self, kinds: Collection[str], is_done: Callable[[], object]) -> Script:
        """Kill creatures of some kinds on the surface, and take their meat, feathers, string and arrows."""
        yield from self.crafter.pick_up_table()
        yield from self.overland.climb_out()
        while not is_done():
            if entity := self._hunter.find_target(kinds, self._is_worth_hunting):
                yield from self._hunter.pursue(entity, None, lambda: False)
                yield from self.controller.wait(_LOOT_TICKS)
                yield from self.loot()
            else:
                yield from self._search(_GRAZED)

    def loot(self) -> Script:
        """Pick up the meat, feathers, string and arrows that lie near."""
        lying = {entity.item for entity in self._world.entities() if entity.kind == "item"}
        for item in (item for item in _LOOT if item in lying):
            for drop in self._gatherer.drops(item):
                yield from self._gatherer.fetch(drop)

    def meat(self, count: int) -> Script:
        """Hunt until the player has some number of pieces of meat, raw or cooked."""
        yield from self.hunt(_ANIMALS, lambda: self.total(*MEALS, *RAW_MEATS) >= count)

    def cook(self) -> Script:
        """Cook all the raw meat."""
        for raw in filter(self._player.count, RAW_MEATS):
            yield from self.crafter.smelt(raw, self._player.count(raw))

    def food(self, meals: int) -> Script:
        """Hunt and cook until the player has some number of meals."""
        if self.total(*MEALS, *RAW_MEATS) < meals:
            yield from self.meat(meals)
        yield from self.cook()

    def flint(self, count: int) -> Script:
        """Dig gravel until enough flint has dropped."""
        yield from self.crafter.pick_up_table()
        yield from self._gatherer.gather(Block.GRAVEL, "flint", count)

    def flint_and_steel(self) -> Script:
        """Craft a flint and steel."""
        yield from self.flint(1)
        yield from self.mine("flint_and_steel", 1)

    def _shore(self) -> tuple[Cell, list[Cell]] | None:
        """Return the nearest cell of open water or ice that has a bank, with the cells to stand in, or None."""
        (x, y, z), (low, high) = self.controller.feet, _SEA_LEVELS
        block_map = BlockMap(self._world, (x - 40, low, z - 40), (x + 40, high, z + 40))
        dry = block_map.open & ~block_map.water
        stands = dry & under(dry) & under(block_map.solid, -1)
        water = block_map.any_of((Block.WATER, Block.ICE)) & under(dry) & beside(under(stands))
        water &= ~self.walker.blocked(block_map)
        water[:, -2:] = False
        if not len(cells := block_map.cells(water)):
            return None
        x, y, z = cells[np.abs(cells - (x, y, z)).sum(axis=1).argmin()].tolist()
        return (x, y, z), [(x + dx, y + 1, z + dz) for dx, dz in SIDES if block_map[x + dx, y, z + dz] != Block.WATER]

    def water(self, buckets: int) -> Script:
        """Craft buckets, and fill them at the nearest shore."""
        count = self._player.count
        yield from self.mine("bucket", buckets - count("water_bucket"))
        yield from self.crafter.pick_up_table()
        yield from self.overland.climb_out()
        while count("water_bucket") < buckets:
            if not (shore := self._shore()):
                yield from self._search(_WET)
            elif math.dist(self._player.pos, shore[0]) > _WORKING_RANGE:
                yield from self.overland.leg(bearing(self._player.pos, shore[0])[0], _WORKING_RANGE - 8)
            else:
                try:
                    yield from self._scoop(*shore)
                finally:
                    self.walker.avoid(shore[0])

    def _scoop(self, cell: Cell, stands: list[Cell]) -> Script:
        """Fill a bucket from a cell of water, or of ice that is broken first."""
        controller = self.controller
        yield from self.walker.travel(stands)
        if self._world.get_block(*cell) == Block.ICE:
            yield from controller.dig(cell)
        yield from controller.settle()
        if not (aim := controller.rays().aim_at(cell)):
            raise SkillFailed
        yield from controller.face(*aim)
        yield from controller.equip("bucket")
        yield "use"

    def arrows(self, count: int) -> Script:
        """Hunt chickens for feathers, dig gravel for flint, and craft arrows."""
        has, each = self._player.count, self.controller.content.recipes["arrow"].count
        if (batches := math.ceil((count - has("arrow")) / each)) > 0:
            if has("feather") < batches:
                yield from self.hunt(["chicken"], lambda: has("feather") >= batches)
            yield from self.flint(batches)
            yield from self.mine("arrow", count)
