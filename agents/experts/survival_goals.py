"""A script for each of Survival's achievements that the expert goes after, in the order in which it does."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from voxelgym import Block, EntityView

from ..skills.controller import Setback
from ..skills.crafting import Workshop
from ..skills.geometry import Cell
from ..skills.hunting import Hunter
from ..skills.self_defence import Guard
from .base import Script

ANIMALS = "cow", "pig", "sheep", "chicken"
_ARMOUR = {"iron_chestplate": 6, "iron_leggings": 5, "iron_helmet": 2, "iron_boots": 2}  # and its points
_SOIL = Block.GRASS, Block.DIRT
_BED_WOOL, _BOW_STRING = 3, 3
_RIDE_STEPS, _TRACK_LENGTH = 60, 3
_FIT_TO_FIGHT = 19  # health
_ARCHER_COVER = 16  # blocks


@dataclass(frozen=True)
class Chore:
    name: str  # of its achievement, unless `is_due` alone says when it is over
    script: Callable[[], Script]
    outdoors: bool = False
    is_due: Callable[[], object] = lambda: True


def _is_floor_of(wanted: Cell, aimed: Cell, cell: Cell) -> bool:
    return cell == wanted and aimed[1] < cell[1]


class Chores:
    def __init__(self, shop: Workshop, guard: Guard) -> None:
        self._shop, self._limbs, self.hunter = shop, shop.limbs, Hunter(shop, guard)
        self._world, self._player = shop.limbs.world, shop.limbs.player

    def first_tools(self) -> list[Chore]:
        obtain = self._shop.obtain
        return [
            Chore("craft_planks", partial(self._stock_wood, 8), outdoors=True),
            *self._crafts("wooden_pickaxe", "wooden_sword"),
            Chore("craft_stone_pickaxe", lambda: self._both(obtain("cobblestone", 18), obtain("stone_pickaxe"))),
            *self._crafts("stone_sword", "stone_axe"),
            Chore("wood", partial(self._stock_wood, 14), True, lambda: self._wood() < 4),
        ]

    def later(self) -> list[Chore]:
        shop, count, has = self._shop, self._player.count, self._has
        return [
            Chore("collect_sapling", partial(shop.obtain, "sapling"), outdoors=True),
            Chore("place_sapling", self._plant, outdoors=True),
            Chore("sow", self._sow, outdoors=True),
            Chore("mine_coal_ore", partial(shop.obtain, "coal", 6)),
            Chore("place_torch", partial(self._place, "torch")),
            Chore("place_chest", partial(self._place, "chest")),
            Chore("smelt_iron_ingot", partial(shop.obtain, "iron_ingot", 10)),
            *self._crafts("iron_pickaxe", "iron_sword", "bucket", "shears"),
            Chore("smelt_charcoal", partial(shop.smelt, "log", "coal"), is_due=lambda: count("log")),
            Chore("craft_iron_armour", partial(self._wear, "iron_chestplate")),
            Chore("bed", self._make_bed, True, lambda: not count("bed") and not has("sleep")),
            Chore("collect_milk", self._milk, outdoors=True),
            Chore("ride_boat", self._ride_boat, outdoors=True),
            Chore("collect_sand", partial(shop.obtain, "sand"), outdoors=True),
            Chore("smelt_glass", partial(shop.smelt, "sand", "glass"), is_due=lambda: has("collect_sand")),
            Chore("mine_gold_ore", partial(shop.obtain, "gold_ore")),
            Chore("mine_redstone_ore", partial(shop.obtain, "redstone")),
            *self._crafts("diamond_pickaxe"),
            *(Chore(piece, partial(self._wear, piece), is_due=partial(self._lacks, piece)) for piece in _ARMOUR),
            Chore("ride_minecart", self._ride_minecart),
            Chore("craft_bow", partial(shop.craft, "bow"), is_due=lambda: count("string") >= _BOW_STRING),
            Chore("eat_apple", partial(shop.obtain, "apple"), True, lambda: not count("apple")),
            *(self._slay(f"kill_{kind}", kind) for kind in ("zombie", "spider", "skeleton", "creeper")),
            self._slay("craft_bow", "spider"),
        ]

    def _crafts(self, *items: str) -> list[Chore]:
        return [Chore(f"craft_{item}", partial(self._shop.craft, item)) for item in items]

    def _slay(self, name: str, kind: str) -> Chore:
        def is_due() -> object:
            fit = self._player.health >= _FIT_TO_FIGHT and self._player.armour == sum(_ARMOUR.values())
            return fit and self.hunter.quarry([kind], self._is_unguarded)

        return Chore(name, partial(self.hunter.hunt, [kind], self._is_unguarded), True, is_due)

    def _is_unguarded(self, monster: EntityView) -> bool:
        archers = (entity for entity in self._world.entities() if entity.kind == "skeleton" and entity != monster)
        return all(math.dist(archer.pos, monster.pos) > _ARCHER_COVER for archer in archers)

    @staticmethod
    def _both(first: Script, second: Script) -> Script:
        yield from first
        yield from second

    def _has(self, achievement: str) -> bool:
        return achievement in self._player.achievements

    def _wood(self) -> float:
        return self._player.count("log") + self._player.count("planks") / 4

    def _stock_wood(self, logs: int) -> Script:
        yield from self._shop.obtain("log", logs)
        yield "craft_planks"

    def _lacks(self, piece: str) -> bool:
        return not any(slot and slot[0] == piece for slot in self._player.slots[-len(_ARMOUR) :])

    def _wear(self, piece: str) -> Script:
        yield from self._shop.obtain(piece)
        yield f"wear_{piece}"

    def _place(self, item: str, suits: Callable[[Cell, Cell], bool] | None = None) -> Script:
        yield from self._shop.obtain(item)
        try:
            yield from self._limbs.place(item, suits)
        except Setback:
            yield from self._shop.move_over()
            raise

    def _is_top_of(self, blocks: tuple[int, ...], aimed: Cell, cell: Cell) -> bool:
        return cell[1] > aimed[1] and self._world.get_block(*aimed) in blocks

    def _go_to_grass(self) -> Script:
        yield from self._shop.pack_up()
        if not (cell := self._shop.gatherer.nearest(Block.GRASS)):
            raise Setback
        self._shop.trekker.shun(cell)
        yield from self._shop.trekker.travel([(cell[0], cell[1] + 1, cell[2])])

    def _plant(self) -> Script:
        yield from self._shop.obtain("sapling")
        yield from self._go_to_grass()
        yield from self._limbs.place("sapling", partial(self._is_top_of, _SOIL))

    def _sow(self) -> Script:
        """Seeds turn up in one tilled cell of grass in eight."""
        yield from self._shop.obtain("stone_hoe")
        yield from self._go_to_grass()
        yield from self._limbs.settle()
        yield from self._limbs.equip("stone_hoe")
        view, tilled = self._limbs.view(), 0
        for aim in view.aims():
            if (hit := view.hit(aim)) and hit[1][1] > hit[0][1] and self._world.get_block(*hit[0]) == Block.GRASS:
                yield from self._limbs.face(*aim)
                yield "use"
                tilled += 1
                if self._player.count("seeds") or self._shop.gatherer.drops("seeds"):
                    break
        for drop in self._shop.gatherer.drops("seeds"):
            yield from self._shop.gatherer.fetch(drop)
        if self._player.count("seeds"):
            yield from self._limbs.place("seeds", partial(self._is_top_of, (Block.FARMLAND,)))
        elif not tilled:
            raise Setback

    def _wool(self) -> int:
        return sum(slot[1] for slot in self._player.slots if slot and slot[0].endswith("wool"))

    def _make_bed(self) -> Script:
        if self._wool() >= _BED_WOOL:
            yield from self._shop.craft("bed")
            return
        yield from self._shop.pack_up()
        if not self._player.count("shears"):
            yield from self.hunter.hunt(["sheep"])
        elif sheep := self.hunter.quarry(["sheep"], lambda sheep: sheep.item):
            yield from self.hunter.pursue(sheep, "shears", lambda: not sheep.item)
            yield from self.hunter.loot()
        else:
            yield from self._shop.gatherer.explore()

    def _milk(self) -> Script:
        yield from self._shop.obtain("bucket")
        yield from self._shop.pack_up()
        if cow := self.hunter.quarry(["cow"]):
            yield from self.hunter.pursue(cow, "bucket", lambda: self._player.count("milk"))
        else:
            yield from self._shop.gatherer.explore()

    def _ride(self, kind: str) -> Script:
        """Gets in, and out again."""
        if not (vehicle := self.hunter.quarry([kind])):
            raise Setback
        yield from self.hunter.pursue(vehicle, "stone_sword", lambda: self._player.vehicle)
        for _ in range(_RIDE_STEPS):
            if not self._has(f"ride_{kind}"):
                yield "forward"
        yield "sneak"

    def _has_room_for_boat(self, aimed: Cell, cell: Cell) -> bool:
        x, y, z = cell
        return y > aimed[1] and not self._world.get_blocks((x - 1, y, z - 1), (x + 1, y + 1, z + 1)).any()

    def _ride_boat(self) -> Script:
        yield from self._shop.obtain("boat")
        yield from self._go_to_grass()
        yield from self._limbs.place("boat", self._has_room_for_boat)
        yield from self._ride("boat")

    def _ride_minecart(self) -> Script:
        yield from self._shop.obtain("rail", _TRACK_LENGTH)
        yield from self._shop.obtain("minecart")
        yield from self._shop.pack_up()
        track = yield from self._shop.trekker.clear_alley(_TRACK_LENGTH)
        for cell in reversed(track):
            yield from self._limbs.place("rail", partial(_is_floor_of, cell))
        yield from self._limbs.face(self._player.yaw, 60)
        yield from self._limbs.equip("minecart")
        yield "use"
        yield from self._ride("minecart")
