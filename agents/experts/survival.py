"""The scripted player of Survival: it eats, digs in at dusk, and spends the rest of its time on achievements."""

from collections import Counter
from functools import partial

from voxelgym import WorldView

from ..skills.controller import Limbs, Rules
from ..skills.crafting import Workshop
from ..skills.enemy_tracking import MONSTERS
from ..skills.hunting import RAW_MEATS
from ..skills.self_defence import Guard
from ..skills.shelter import Burrow
from ..skills.walking import Trekker
from .base import Script, Scripted
from .diamond import Attempt, attempt
from .survival_goals import ANIMALS, Chore, Chores

_RULES = Rules(break_speed=5, pitch_limit=90, ticks_per_step=4, jump_steps=1)
_DUSK, _MORNING, _BEDTIME = 11800, 300, range(12600, 23000)
_MEALS = {"cooked_beef": 8, "cooked_porkchop": 8, "cooked_mutton": 6, "cooked_chicken": 6}  # and their food points
_SCRAPS = "apple", "rotten_flesh", *RAW_MEATS
_FULL, _HEALING_FOOD, _PECKISH, _STARVING = 20, 18, 13, 6
_WOUNDED, _MENDED = 14, 19  # health
_FEW_MEALS, _MANY_MEALS = 4, 9
_EATING_TICKS = 36
_CHORE_TICKS, _PUT_OFF_TICKS, _IDLE_TICKS = 5000, 2500, 200
_MOST_SETBACKS = 8
_SPARE_SLOTS, _CARRIED_SLOTS = 3, 36
_JUNK = {  # and how many are worth keeping
    "cobblestone": 64,
    "dirt": 64,
    **dict.fromkeys(("gravel", "flint", "wooden_pickaxe", "wooden_sword", "stone_axe", "leather", "feather"), 0),
    **dict.fromkeys(("bone", "arrow", "gunpowder", "egg", "snowball", "glass", "milk", "redstone", "gold_ore"), 0),
    **dict.fromkeys(("yellow_flower", "red_flower", "brown_mushroom", "red_mushroom"), 0),
}


class Survivor(Scripted):
    def play(self, world: WorldView) -> Script:
        actions = frozenset(self._actions)
        return _Life(Limbs(world, _RULES, actions)).run()


class _Life:
    """One episode."""

    def __init__(self, limbs: Limbs) -> None:
        self._limbs, self._world, self._player = limbs, limbs.world, limbs.player
        self._trekker, self._guard = Trekker(limbs), Guard(limbs)
        self._shop = Workshop(self._trekker, fuel="coal")
        self._burrow, chores, count = Burrow(self._shop), Chores(self._shop, self._guard), limbs.player.count
        self._hunter = chores.hunter
        self._chores = [
            Chore("tidy", self._throw_out_junk, is_due=self._is_laden),
            Chore("pickaxe", partial(self._shop.craft, "stone_pickaxe"), is_due=self._needs_pickaxe),
            Chore("bed down", self._burrow.sleep, is_due=lambda: self._world.time in _BEDTIME and count("bed")),
            *chores.first_tools(),
            Chore("hunt", self._stock_meat, True, lambda: self._meat() < _FEW_MEALS),
            Chore("cook", self._cook, is_due=lambda: self._meat_to_cook() and not any(map(count, _MEALS))),
            *chores.later(),
        ]
        self._put_off: Counter[str] = Counter()  # until a tick
        self._setbacks: Counter[str] = Counter()
        self._spent: Counter[str] = Counter()  # ticks

    def _is_night(self) -> bool:
        return not _MORNING <= self._world.time < _DUSK and self._world.tick > _MORNING

    def run(self) -> Script:
        while True:
            if not self._is_night():
                self._trekker.indoors = False
            if self._is_night() and not self._trekker.indoors:
                safe = self._burrow.is_deep() or (yield from self._attempt(self._burrow.dig_in()))
                self._trekker.indoors = bool(safe)
            elif self._needs_cover():
                self._guard.retreating = True
                yield from self._attempt(self._burrow.dig_in())
                self._guard.retreating = False
            elif food := self._next_meal():
                yield from self._attempt(self._eat(food))
            elif not self._is_mending() and (chore := self._next_chore()):
                yield from self._work_at(chore)
            else:
                yield from self._attempt(self._idle())

    def _is_mending(self) -> bool:
        return self._player.health < _MENDED and self._player.food >= _HEALING_FOOD and self._burrow.is_sealed()

    def _needs_cover(self) -> bool:
        if self._player.health >= _WOUNDED or self._burrow.is_sealed():
            return False
        return self._hunter.quarry(MONSTERS, lambda monster: monster.goal != "wander") is not None

    def _attempt(self, script: Script, optional: bool = False) -> Attempt:
        night, start = self._is_night(), self._world.tick

        def is_over() -> bool:
            urgent = optional and self._player.on_ground and (self._needs_cover() or self._next_meal())
            return self._is_night() > night or self._world.tick > start + _CHORE_TICKS or bool(urgent)

        outcome = yield from attempt(script, self._guard, self._limbs, is_over)
        if self._world.tick == start:
            yield "noop"
        return outcome

    def _idle(self) -> Script:
        if not self._burrow.is_sealed():
            yield from self._hunter.loot()
            yield from self._burrow.dig_in()
        yield from self._limbs.wait(_IDLE_TICKS)

    def _next_chore(self) -> Chore | None:
        done, tick, indoors = set(self._player.achievements), self._world.tick, self._trekker.indoors
        free = (chore for chore in self._chores if chore.name not in done and self._put_off[chore.name] <= tick)
        return next((chore for chore in free if not (chore.outdoors and indoors) and chore.is_due()), None)

    def _work_at(self, chore: Chore) -> Script:
        """One that drags on or keeps failing is put off, and the rest get their turn."""
        name, start = chore.name, self._world.tick
        outcome = yield from self._attempt(chore.script(), optional=True)
        self._spent[name] += self._world.tick - start
        self._setbacks[name] += outcome is False
        if outcome and not chore.is_due():
            self._spent[name] = self._setbacks[name] = 0
        elif self._spent[name] > _CHORE_TICKS or self._setbacks[name] > _MOST_SETBACKS:
            self._put_off[name] = self._world.tick + _PUT_OFF_TICKS + 2 * self._spent[name]
            self._spent[name] = self._setbacks[name] = 0

    def _needs_pickaxe(self) -> bool:
        return self._shop.needs_pickaxe() and "craft_stone_pickaxe" in self._player.achievements

    def _next_meal(self) -> str | None:
        player, food = self._player, self._player.food
        if food == _FULL:
            return None
        held, done = {slot[0] for slot in player.slots if slot}, player.achievements
        menu = [*(["apple"] * ("eat_apple" not in done)), *(RAW_MEATS * ("eat_raw_meat" not in done))]
        healing = food < _HEALING_FOOD and player.health < _FULL - 2
        if healing or food <= _PECKISH:
            menu += _MEALS
        if food <= _STARVING or (healing and player.health < _FULL / 2):
            menu += _SCRAPS
        return next((item for item in menu if item in held), None)

    def _eat(self, food: str) -> Script:
        yield from self._limbs.equip(food)
        count = self._player.count(food)
        for _ in range(_EATING_TICKS // _RULES.ticks_per_step):
            if self._player.count(food) == count:
                yield "use"

    def _meat(self) -> int:
        return sum(map(self._player.count, (*_MEALS, *RAW_MEATS)))

    def _stock_meat(self) -> Script:
        while self._meat() < _MANY_MEALS:
            yield from self._hunter.hunt(ANIMALS)

    def _meat_to_cook(self) -> str | None:
        return max(filter(self._player.count, RAW_MEATS), key=self._player.count, default=None)

    def _cook(self) -> Script:
        if raw := self._meat_to_cook():
            yield from self._shop.smelt(raw, f"cooked_{raw}", self._player.count(raw))

    def _junk(self) -> str | None:
        return next((item for item, kept in _JUNK.items() if self._player.count(item) > 2 * kept), None)

    def _is_laden(self) -> bool:
        return self._player.slots[:_CARRIED_SLOTS].count(None) < _SPARE_SLOTS and bool(self._junk())

    def _throw_out_junk(self) -> Script:
        """Backwards, where it will not be picked up again."""
        yield from self._trekker.clear_alley(4)
        yield from self._limbs.face(self._player.yaw, 0)
        for _ in range(_CARRIED_SLOTS):
            if item := self._junk():
                yield from self._limbs.equip(item)
                yield "drop_stack"
