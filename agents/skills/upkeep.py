"""Upkeep: working towards a goal in the overworld while staying alive, fed, equipped and with room to carry more."""

from collections.abc import Callable, Generator

from .actions import Script, SkillFailed
from .block_types import WATER
from .body import FULL_FOOD
from .geometry import cell_of
from .hunting import RAW_MEATS
from .shelter import Shelter
from .supplies import ARMOUR, CARRIED_SLOTS, DIAMOND_ARMOUR, MEALS, Supplies

_SCRAPS = "apple", "beef", "porkchop", "rotten_flesh"  # eaten only in need
_HEALING_FOOD, _HUNGRY, _STARVING = 18, 12, 8  # food points
_WOUNDED, _HEALED, _FULL_HEALTH = 12, 18, 20  # health
_DUSK, _MORNING = 12_200, 1000  # times of day, in ticks
_DOUSING_TICKS = 3  # fewer than water takes to spread
_SAFE_ARMOUR = 10  # points
_SHORT_OF_AIR = 150  # ticks of breath
_SPARE_SLOTS, _MOST_FAILURES = 5, 10
_REST_TICKS, _TRY_TICKS, _TIDY_TICKS = 40, 3000, 1500
_JUNK = {  # and how many are worth keeping
    "cobblestone": 192,
    **dict.fromkeys(("dirt", "netherrack"), 64),
    **dict.fromkeys(("gravel", "sand", "rotten_flesh", "apple", "leather", "white_wool", "bone", "gunpowder"), 0),
    **dict.fromkeys(("seeds", "sapling", "egg", "gold_nugget", "sandstone", "yellow_flower", "red_flower"), 0),
}
_OUTGROWN = {  # tools, each with those that make it junk
    "wooden_pickaxe": ("iron_pickaxe", "diamond_pickaxe"),
    "stone_pickaxe": ("diamond_pickaxe",),
    "stone_sword": ("iron_sword", "diamond_sword"),
    "iron_sword": ("diamond_sword",),
}


class Upkeep:
    """Runs any script, and breaks it off to fight, breathe, put out fire, eat, heal, hide or tidy."""

    def __init__(self, supplies: Supplies) -> None:
        self._supplies, self._controller, self._shelter = supplies, supplies.controller, Shelter(supplies.crafter)
        self._world, self._player = supplies.controller.world, supplies.controller.player
        self._is_healing, self._tidy_after = False, 0

    def work(
        self, script: Callable[[], Script], is_done: Callable[[], object], ticks: int, by_day: bool = False
    ) -> Generator[str, None, bool]:
        """Start a script again and again until `is_done`, or for some ticks. Return whether it is done.

        The player hides for the night, which takes none of the ticks, if the work is to be done `by_day`, or if it has
        no armour and is not deep underground.
        """
        world, failures = self._world, 0
        deadline = world.tick + ticks
        while not is_done() and world.tick < deadline:
            start, hides = world.tick, self._must_hide(by_day)
            chore, until = self._next_chore(hides), start + (_TRY_TICKS if hides else min(_TRY_TICKS, deadline - start))

            def should_stop(until: int = until, is_chore: bool = chore is not None, hides: bool = hides) -> bool:
                return world.tick > until or self._must_hide(by_day) > hides or (not is_chore and self._has_need())

            if chore is None and failures >= _MOST_FAILURES:
                chore, failures = self._move_on(), 0
            outcome = yield from self._supplies.defender.protect(chore or script(), should_stop)
            failures = failures + 1 if outcome is False or world.tick == start else 0
            if world.tick == start:
                yield "noop"
            deadline += (world.tick - start) * hides
        return bool(is_done())

    def _must_hide(self, by_day: bool) -> bool:
        world = self._world
        if _MORNING <= world.time < _DUSK or (world.time < _MORNING and world.tick <= world.time):
            return False
        return by_day or (self._player.armour < _SAFE_ARMOUR and not self._shelter.is_deep())

    def _has_need(self) -> bool:
        """Return whether something is urgent enough to break off the work."""
        player = self._player
        if player.air < _SHORT_OF_AIR or self._can_douse():
            return True
        return player.on_ground and bool(self._next_meal() or self._can_heal())

    def _next_chore(self, hides: bool) -> Script | None:
        supplies, player = self._supplies, self._player
        if player.air < _SHORT_OF_AIR:
            return self._surface()
        if self._can_douse():
            return self._douse()
        if not self._controller.swimming:
            if food := self._next_meal():
                return self._controller.eat(food)
            if self._can_heal():
                return self._rest(not supplies.total("dirt", "cobblestone"))
            if self._world.tick >= self._tidy_after and self.free_slots() < _SPARE_SLOTS and self.junk():
                self._tidy_after = self._world.tick + _TIDY_TICKS
                return self.tidy()
        if hides:
            return self._rest(self._shelter.is_deep())
        if player.food <= _HUNGRY and not supplies.total(*MEALS, *_SCRAPS):
            return supplies.cook() if supplies.total(*RAW_MEATS) else supplies.meat(3)
        return None

    def _next_meal(self) -> str | None:
        """Return the item to eat now, or None."""
        food, health = self._player.food, self._player.health
        if food == FULL_FOOD or not (food <= _HUNGRY or (food < _HEALING_FOOD and health < _FULL_HEALTH - 2)):
            return None
        menu = MEALS + _SCRAPS * (food <= _HUNGRY or health < _WOUNDED)
        return next(filter(self._player.count, menu), None)

    def _can_heal(self) -> bool:
        self._is_healing = self._player.health < (_HEALED if self._is_healing else _WOUNDED)
        return self._is_healing and self._player.food >= _HEALING_FOOD

    def _rest(self, in_the_open: bool) -> Script:
        """Wait for a moment: where the player stands, or else in a sealed hole."""
        if not (in_the_open or self._shelter.is_sealed()):
            self._supplies.defender.retreating = True
            try:
                yield from self._shelter.dig_in()
            finally:
                self._supplies.defender.retreating = False
        yield from self._controller.wait(_REST_TICKS)

    def _surface(self) -> Script:
        """Swim up for air, and dig through ice or anything else that is in the way."""
        controller = self._controller
        for _ in range(_REST_TICKS):
            x, y, z = cell_of(controller.eye)
            if self._world.get_block(x, y, z) in WATER and not controller.is_clear((x, y + 1, z)):
                if pickaxe := controller.pickaxe():
                    yield from controller.equip(pickaxe)
                yield controller.turn(self._player.yaw, -90, slack=10) or "attack"  # a hop would restart the digging
            else:
                yield "hop"

    def _can_douse(self) -> bool:
        player = self._player
        return player.on_fire and player.dimension != "nether" and player.count("water_bucket") > 0

    def _douse(self) -> Script:
        """Pour water underfoot, which puts the player out and hardens any lava, and scoop it up again."""
        controller = self._controller
        yield from controller.face(self._player.yaw, 90)
        yield "place_water_bucket"
        yield from controller.wait(_DOUSING_TICKS)
        if self._player.count("bucket"):
            yield from controller.equip("bucket")
            yield "use"

    def _move_on(self) -> Script:
        """Leave a place where everything fails."""
        try:
            yield from self._supplies.walker.tunnel_away()
        except SkillFailed:
            yield from self._controller.face(self._player.yaw + 135, 30)
            yield from ["attack", "jump", "jump"] * 10

    def free_slots(self) -> int:
        """Return the number of empty slots of the inventory."""
        return self._player.slots[:CARRIED_SLOTS].count(None)

    def junk(self) -> str | None:
        """Return an item that the player has too much of and has an action to throw away, or None."""
        count, total = self._player.count, self._supplies.total
        spare = [item for item, kept in _JUNK.items() if count(item) > kept + 63 * (kept > 0)]
        spare += [tool for tool, better in _OUTGROWN.items() if count(tool) and total(*better)]
        worn = self._supplies.worn()
        spare += [piece for piece, best in zip(ARMOUR, DIAMOND_ARMOUR, strict=True) if best in worn and count(piece)]
        return next((item for item in spare if f"equip_{item}" in self._controller.actions), None)

    def tidy(self) -> Script:
        """Throw the junk back down a corridor, where it will not be picked up again."""
        controller = self._controller
        yield from self._supplies.walker.clear_corridor(4)
        yield from controller.face(self._player.yaw, 0)
        for _ in range(CARRIED_SLOTS):
            if item := self.junk():
                yield from controller.equip(item)
                yield "drop_stack"
