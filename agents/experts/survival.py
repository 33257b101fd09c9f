"""The scripted expert of Survival: it eats, digs in at dusk, and spends the rest of its time on achievements."""

from collections import Counter
from functools import partial

from voxelgym import WorldView

from ..skills.actions import Script
from ..skills.body import FULL_FOOD
from ..skills.controller import Controller
from ..skills.crafting import Crafter
from ..skills.enemy_tracking import MONSTERS
from ..skills.hunting import RAW_MEATS
from ..skills.self_defence import Defender, Outcome
from ..skills.shelter import Shelter
from ..skills.walking import Walker
from .base import ScriptedExpert
from .survival_goals import ANIMALS, Goal, SurvivalGoals

_DUSK, _MORNING, _BEDTIME = 11800, 300, range(12600, 23000)  # times of day, in ticks
_MEALS = "cooked_beef", "cooked_porkchop", "cooked_mutton", "cooked_chicken"  # the most filling first
_SCRAPS = "apple", "rotten_flesh", *RAW_MEATS  # eaten only in need
_HEALING_FOOD, _HUNGRY, _STARVING = 18, 13, 6  # food points
_WOUNDED, _HEALED, _FULL_HEALTH = 14, 19, 20  # health
_FEW_MEALS, _MANY_MEALS = 4, 9
_GOAL_TICKS, _POSTPONE_TICKS, _IDLE_TICKS = 5000, 2500, 200
_MOST_FAILURES = 8
_SPARE_SLOTS, _CARRIED_SLOTS = 3, 36
_JUNK = {  # and how many are worth keeping
    "cobblestone": 64,
    "dirt": 64,
    **dict.fromkeys(("gravel", "flint", "wooden_pickaxe", "wooden_sword", "stone_axe", "leather", "feather"), 0),
    **dict.fromkeys(("bone", "arrow", "gunpowder", "egg", "snowball", "glass", "milk", "redstone", "gold_ore"), 0),
    **dict.fromkeys(("yellow_flower", "red_flower", "brown_mushroom", "red_mushroom"), 0),
}


class SurvivalExpert(ScriptedExpert):
    """Plays Survival."""

    def play(self, world: WorldView) -> Script:
        """Survive, and win achievements."""
        return _Episode(Controller(world, self.actions)).run()


class _Episode:
    """The expert's state in one episode."""

    def __init__(self, controller: Controller) -> None:
        self._controller, self._world, self._player = controller, controller.world, controller.player
        self._walker, self._defender = Walker(controller), Defender(controller)
        self._crafter = Crafter(self._walker, fuel="coal")
        self._shelter, goals, count = (
            Shelter(self._crafter),
            SurvivalGoals(self._crafter, self._defender),
            controller.player.count,
        )
        self._hunter = goals.hunter
        self._goals = [
            Goal("tidy", self._throw_out_junk, is_due=self._is_inventory_full),
            Goal("pickaxe", partial(self._crafter.craft, "stone_pickaxe"), is_due=self._needs_pickaxe),
            Goal("bed down", self._shelter.sleep, is_due=lambda: self._world.time in _BEDTIME and count("bed")),
            *goals.first_tools(),
            Goal("hunt", self._stock_meat, True, lambda: self._meat() < _FEW_MEALS),
            Goal("cook", self._cook, is_due=lambda: self._meat_to_cook() and not any(map(count, _MEALS))),
            *goals.later(),
        ]
        self._postponed: Counter[str] = Counter()  # by goal: until which tick
        self._failures: Counter[str] = Counter()
        self._spent: Counter[str] = Counter()  # ticks spent on each goal

    def _is_night(self) -> bool:
        return not _MORNING <= self._world.time < _DUSK and self._world.tick > _MORNING

    def run(self) -> Script:
        """Do the most urgent thing, for ever: take shelter, eat, work at a goal, or wait."""
        while True:
            if not self._is_night():
                self._walker.indoors = False
            if self._is_night() and not self._walker.indoors:
                safe = self._shelter.is_deep() or (yield from self._attempt(self._shelter.dig_in()))
                self._walker.indoors = bool(safe)
            elif self._needs_cover():
                self._defender.retreating = True
                yield from self._attempt(self._shelter.dig_in())
                self._defender.retreating = False
            elif food := self._next_meal():
                yield from self._attempt(self._controller.eat(food))
            elif not self._is_healing() and (goal := self._next_goal()):
                yield from self._work_at(goal)
            else:
                yield from self._attempt(self._idle())

    def _is_healing(self) -> bool:
        return self._player.health < _HEALED and self._player.food >= _HEALING_FOOD and self._shelter.is_sealed()

    def _needs_cover(self) -> bool:
        if self._player.health >= _WOUNDED or self._shelter.is_sealed():
            return False
        return self._hunter.find_target(MONSTERS, lambda monster: monster.goal != "wander") is not None

    def _attempt(self, script: Script, optional: bool = False) -> Outcome:
        """Run a script for at least a step, until night falls or time is up. An `optional` one yields to needs."""
        night, start = self._is_night(), self._world.tick

        def should_stop() -> bool:
            urgent = optional and self._player.on_ground and (self._needs_cover() or self._next_meal())
            return self._is_night() > night or self._world.tick > start + _GOAL_TICKS or bool(urgent)

        outcome = yield from self._defender.protect(script, should_stop)
        if self._world.tick == start:
            yield "noop"
        return outcome

    def _idle(self) -> Script:
        if not self._shelter.is_sealed():
            yield from self._hunter.loot()
            yield from self._shelter.dig_in()
        yield from self._controller.wait(_IDLE_TICKS)

    def _next_goal(self) -> Goal | None:
        done, tick, indoors = set(self._player.achievements), self._world.tick, self._walker.indoors
        free = (goal for goal in self._goals if goal.name not in done and self._postponed[goal.name] <= tick)
        return next((goal for goal in free if not (goal.outdoors and indoors) and goal.is_due()), None)

    def _work_at(self, goal: Goal) -> Script:
        """Work at a goal. One that drags on or keeps failing is postponed, so that the others get their turn."""
        name, start = goal.name, self._world.tick
        outcome = yield from self._attempt(goal.script(), optional=True)
        self._spent[name] += self._world.tick - start
        self._failures[name] += outcome is False
        if outcome and not goal.is_due():
            self._spent[name] = self._failures[name] = 0
        elif self._spent[name] > _GOAL_TICKS or self._failures[name] > _MOST_FAILURES:
            self._postponed[name] = self._world.tick + _POSTPONE_TICKS + 2 * self._spent[name]
            self._spent[name] = self._failures[name] = 0

    def _needs_pickaxe(self) -> bool:
        return self._crafter.needs_pickaxe() and "craft_stone_pickaxe" in self._player.achievements

    def _next_meal(self) -> str | None:
        """Return the item to eat now, for hunger, healing or an achievement, or None."""
        player, food = self._player, self._player.food
        if food == FULL_FOOD:
            return None
        held, done = {slot[0] for slot in player.slots if slot}, player.achievements
        menu = [*(["apple"] * ("eat_apple" not in done)), *(RAW_MEATS * ("eat_raw_meat" not in done))]
        healing = food < _HEALING_FOOD and player.health < _FULL_HEALTH - 2
        if healing or food <= _HUNGRY:
            menu += _MEALS
        if food <= _STARVING or (healing and player.health < _FULL_HEALTH / 2):
            menu += _SCRAPS
        return next((item for item in menu if item in held), None)

    def _meat(self) -> int:
        return sum(map(self._player.count, (*_MEALS, *RAW_MEATS)))

    def _stock_meat(self) -> Script:
        while self._meat() < _MANY_MEALS:
            yield from self._hunter.hunt(ANIMALS)

    def _meat_to_cook(self) -> str | None:
        return max(filter(self._player.count, RAW_MEATS), key=self._player.count, default=None)

    def _cook(self) -> Script:
        if raw := self._meat_to_cook():
            yield from self._crafter.smelt(raw, self._player.count(raw))

    def _junk(self) -> str | None:
        return next((item for item, kept in _JUNK.items() if self._player.count(item) > 2 * kept), None)

    def _is_inventory_full(self) -> bool:
        return self._player.slots[:_CARRIED_SLOTS].count(None) < _SPARE_SLOTS and bool(self._junk())

    def _throw_out_junk(self) -> Script:
        """Throw junk back down a corridor, where it will not be picked up again."""
        yield from self._walker.clear_corridor(4)
        yield from self._controller.face(self._player.yaw, 0)
        for _ in range(_CARRIED_SLOTS):
            if item := self._junk():
                yield from self._controller.equip(item)
                yield "drop_stack"
