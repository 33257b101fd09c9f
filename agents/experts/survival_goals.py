"""The goals of the Survival expert: a script for each achievement that it goes after, in order of priority."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from voxelgym import Block, EntityView

from ..skills.actions import Script, SkillFailed
from ..skills.crafting import Crafter
from ..skills.geometry import Cell
from ..skills.hunting import Hunter
from ..skills.self_defence import Defender

ANIMALS = "cow", "pig", "sheep", "chicken"
_ARMOUR = "iron_chestplate", "iron_leggings", "iron_helmet", "iron_boots"
_SAPLING_GROUND = Block.GRASS, Block.DIRT
_RIDE_STEPS, _TRACK_LENGTH = 60, 3
_FIT_TO_FIGHT = 19  # health
_ARCHER_COVER = 16  # blocks; it hunts no monster this near a skeleton


@dataclass(frozen=True)
class Goal:
    """One job of the Survival expert.

    Attributes:
        name: The achievement that ends it for good. Under any other name, `is_due` alone says when it is over.
        script: Makes a new script that works at it.
        outdoors: Whether it has to wait for the day.
        is_due: Whether it is worth working at now.
    """

    name: str
    script: Callable[[], Script]
    outdoors: bool = False
    is_due: Callable[[], object] = lambda: True


def _is_floor_of(wanted: Cell, aimed: Cell, cell: Cell) -> bool:
    return cell == wanted and aimed[1] < cell[1]


class SurvivalGoals:
    """Makes the lists of goals, and holds the scripts that only they need."""

    def __init__(self, crafter: Crafter, defender: Defender) -> None:
        self._crafter, self._controller, self.hunter = crafter, crafter.controller, Hunter(crafter, defender)
        self._world, self._player = crafter.controller.world, crafter.controller.player

    def first_tools(self) -> list[Goal]:
        """Return the goals that come before finding food: wood, and wooden and stone tools."""
        obtain = self._crafter.obtain
        return [
            Goal("craft_planks", partial(self._stock_wood, 8), outdoors=True),
            *self._craft_goals("wooden_pickaxe", "wooden_sword"),
            Goal("craft_stone_pickaxe", lambda: self._both(obtain("cobblestone", 18), obtain("stone_pickaxe"))),
            *self._craft_goals("stone_sword", "stone_axe"),
            Goal("wood", partial(self._stock_wood, 14), True, lambda: self._crafter.planks_in_stock() < 16),
        ]

    def later(self) -> list[Goal]:
        """Return the goals that come after finding food."""
        crafter, count, has = self._crafter, self._player.count, self._has
        bow_string = crafter.needed_for("bow", "string")
        return [
            Goal("collect_sapling", partial(crafter.obtain, "sapling"), outdoors=True),
            Goal("place_sapling", self._plant, outdoors=True),
            Goal("sow", self._sow, outdoors=True),
            Goal("mine_coal_ore", partial(crafter.obtain, "coal", 6)),
            Goal("place_torch", partial(self._place, "torch")),
            Goal("place_chest", partial(self._place, "chest")),
            Goal("smelt_iron_ingot", partial(crafter.obtain, "iron_ingot", 10)),
            *self._craft_goals("iron_pickaxe", "iron_sword", "bucket", "shears"),
            Goal("smelt_charcoal", partial(crafter.smelt, "log"), is_due=lambda: count("log")),
            Goal("craft_iron_armour", partial(self._wear, "iron_chestplate")),
            Goal("bed", self._make_bed, True, lambda: not count("bed") and not has("sleep")),
            Goal("collect_milk", self._milk, outdoors=True),
            Goal("ride_boat", self._ride_boat, outdoors=True),
            Goal("collect_sand", partial(crafter.obtain, "sand"), outdoors=True),
            Goal("smelt_glass", partial(crafter.smelt, "sand"), is_due=lambda: has("collect_sand")),
            Goal("mine_gold_ore", partial(crafter.obtain, "gold_ore")),
            Goal("mine_redstone_ore", partial(crafter.obtain, "redstone")),
            *self._craft_goals("diamond_pickaxe"),
            *(Goal(piece, partial(self._wear, piece), is_due=partial(self._lacks, piece)) for piece in _ARMOUR),
            Goal("ride_minecart", self._ride_minecart),
            Goal("craft_bow", partial(crafter.craft, "bow"), is_due=lambda: count("string") >= bow_string),
            Goal("eat_apple", partial(crafter.obtain, "apple"), True, lambda: not count("apple")),
            *(self._kill_goal(f"kill_{kind}", kind) for kind in ("zombie", "spider", "skeleton", "creeper")),
            self._kill_goal("craft_bow", "spider"),
        ]

    def _craft_goals(self, *items: str) -> list[Goal]:
        return [Goal(f"craft_{item}", partial(self._crafter.craft, item)) for item in items]

    def _kill_goal(self, name: str, kind: str) -> Goal:
        """Return the goal of killing a kind of monster, which is due only in good health and full iron armour."""

        def is_due() -> object:
            points = sum(self._controller.content.items[piece].armour for piece in _ARMOUR)
            fit = self._player.health >= _FIT_TO_FIGHT and self._player.armour == points
            return fit and self.hunter.find_target([kind], self._is_unguarded)

        return Goal(name, partial(self.hunter.hunt, [kind], self._is_unguarded), True, is_due)

    def _is_unguarded(self, monster: EntityView) -> bool:
        archers = (entity for entity in self._world.entities() if entity.kind == "skeleton" and entity != monster)
        return all(math.dist(archer.pos, monster.pos) > _ARCHER_COVER for archer in archers)

    @staticmethod
    def _both(first: Script, second: Script) -> Script:
        yield from first
        yield from second

    def _has(self, achievement: str) -> bool:
        return achievement in self._player.achievements

    def _stock_wood(self, logs: int) -> Script:
        yield from self._crafter.obtain("log", logs)
        yield "craft_planks"

    def _lacks(self, piece: str) -> bool:
        return not any(slot and slot[0] == piece for slot in self._player.slots[-len(_ARMOUR) :])

    def _wear(self, piece: str) -> Script:
        yield from self._crafter.obtain(piece)
        yield f"wear_{piece}"

    def _place(self, item: str, suits: Callable[[Cell, Cell], bool] | None = None) -> Script:
        yield from self._crafter.obtain(item)
        try:
            yield from self._controller.place(item, suits)
        except SkillFailed:
            yield from self._crafter.step_aside()
            raise

    def _is_top_of(self, blocks: tuple[int, ...], aimed: Cell, cell: Cell) -> bool:
        return cell[1] > aimed[1] and self._world.get_block(*aimed) in blocks

    def _go_to_grass(self) -> Script:
        yield from self._crafter.pick_up_table()
        if not (cell := self._crafter.gatherer.nearest(Block.GRASS)):
            raise SkillFailed
        self._crafter.walker.avoid(cell)
        yield from self._crafter.walker.travel([(cell[0], cell[1] + 1, cell[2])])

    def _plant(self) -> Script:
        yield from self._crafter.obtain("sapling")
        yield from self._go_to_grass()
        yield from self._controller.place("sapling", partial(self._is_top_of, _SAPLING_GROUND))

    def _sow(self) -> Script:
        """Till grass until it drops seeds, which one cell in eight does, and plant them."""
        yield from self._crafter.obtain("stone_hoe")
        yield from self._go_to_grass()
        yield from self._controller.settle()
        yield from self._controller.equip("stone_hoe")
        rays, tilled = self._controller.rays(), 0
        for aim in rays.aims():
            if (hit := rays.hit(aim)) and hit[1][1] > hit[0][1] and self._world.get_block(*hit[0]) == Block.GRASS:
                yield from self._controller.face(*aim)
                yield "use"
                tilled += 1
                if self._player.count("seeds") or self._crafter.gatherer.drops("seeds"):
                    break
        for drop in self._crafter.gatherer.drops("seeds"):
            yield from self._crafter.gatherer.fetch(drop)
        if self._player.count("seeds"):
            yield from self._controller.place("seeds", partial(self._is_top_of, (Block.FARMLAND,)))
        elif not tilled:
            raise SkillFailed

    def _wool(self) -> int:
        return sum(slot[1] for slot in self._player.slots if slot and slot[0].endswith("wool"))

    def _make_bed(self) -> Script:
        if self._wool() >= self._crafter.needed_for("bed", "white_wool"):
            yield from self._crafter.craft("bed")
            return
        yield from self._crafter.pick_up_table()
        if not self._player.count("shears"):
            yield from self.hunter.hunt(["sheep"])
        elif sheep := self.hunter.find_target(["sheep"], lambda sheep: sheep.item):
            yield from self.hunter.pursue(sheep, "shears", lambda: not sheep.item)
            yield from self.hunter.loot()
        else:
            yield from self._crafter.gatherer.explore()

    def _milk(self) -> Script:
        yield from self._crafter.obtain("bucket")
        yield from self._crafter.pick_up_table()
        if cow := self.hunter.find_target(["cow"]):
            yield from self.hunter.pursue(cow, "bucket", lambda: self._player.count("milk"))
        else:
            yield from self._crafter.gatherer.explore()

    def _ride(self, kind: str) -> Script:
        """Get into a vehicle, ride until the achievement is won, and get out."""
        if not (vehicle := self.hunter.find_target([kind])):
            raise SkillFailed
        yield from self.hunter.pursue(vehicle, "stone_sword", lambda: self._player.vehicle)
        for _ in range(_RIDE_STEPS):
            if not self._has(f"ride_{kind}"):
                yield "forward"
        yield "sneak"

    def _has_room_for_boat(self, aimed: Cell, cell: Cell) -> bool:
        x, y, z = cell
        return y > aimed[1] and not self._world.get_blocks((x - 1, y, z - 1), (x + 1, y + 1, z + 1)).any()

    def _ride_boat(self) -> Script:
        yield from self._crafter.obtain("boat")
        yield from self._go_to_grass()
        yield from self._controller.place("boat", self._has_room_for_boat)
        yield from self._ride("boat")

    def _ride_minecart(self) -> Script:
        yield from self._crafter.obtain("rail", _TRACK_LENGTH)
        yield from self._crafter.obtain("minecart")
        yield from self._crafter.pick_up_table()
        track = yield from self._crafter.walker.clear_corridor(_TRACK_LENGTH)
        for cell in reversed(track):
            yield from self._controller.place("rail", partial(_is_floor_of, cell))
        yield from self._controller.face(self._player.yaw, 60)
        yield from self._controller.equip("minecart")
        yield "use"
        yield from self._ride("minecart")
