"""The scripted expert of Speedrun: a list of stages, each with a script and a test of whether it is done."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from voxelgym import WorldView

from ..skills.actions import ActionSet, Script
from ..skills.controller import Controller
from ..skills.dragon_slaying import DragonSlayer
from ..skills.eye_throwing import EYE
from ..skills.hunting import RAW_MEATS
from ..skills.nether_travel import NetherTraveller
from ..skills.pearl_hunting import PearlHunter
from ..skills.portals import Portals, enter_nether
from ..skills.stronghold import Attempt, StrongholdSeeker
from ..skills.supplies import ARMOUR, DIAMOND_ARMOUR, MEALS, Supplies
from ..skills.tool_saving import ToolSavingController
from ..skills.upkeep import Upkeep
from ..skills.world_around import around_player
from .base import ScriptedExpert

Steps = Iterator[tuple[str, Callable[[], Attempt]]]  # each has a name, and makes a script that looks after itself
_LOGS, _MEALS, _COAL, _BLOCKS, _WATER_BUCKETS = 12, 24, 12, 192, 2
_IRON = 37  # ingots: 24 for armour, 3 for a pickaxe and for each bucket, 2 for a sword, 1 for flint and steel, 1 spare
_FEW_MEALS, _FEW_BLOCKS, _FEW_PLANKS, _FEW_USES = 12, 128, 12, 100  # with less, it restocks
_HUNTING_USES, _CLIMBING_USES = 500, 1600  # of a sword, for blazes and endermen; of pickaxes, for the End's pillars
_SWORDS = "iron_sword", "diamond_sword"
_STAGE_TICKS, _ARROW_TICKS, _SHORT_TICKS = 24_000, 8000, 600
_MOST_ROUNDS, _MOST_TRIES = 3, 20
_RODS, _ARROWS = 7, 24  # enough for twelve frames and two eyes that break; and for the crystals
_EVENING, _SUNRISE = 11_000, 21_000  # times of day, between which a fit player goes hunting at once
_MOST_SETBACKS = 6


class Stage(NamedTuple):
    """One step of the plan. The script is started again until the stage is done, or its ticks have run out."""

    name: str
    script: Callable[[], Script]
    is_done: Callable[[], object]
    ticks: int = _STAGE_TICKS
    by_day: bool = False  # it is on the surface, and waits for the morning


def first_stages(supplies: Supplies) -> list[Stage]:
    """Return the stages from empty hands to the iron for a whole kit. Meat comes early, while it is still day."""
    count, total = supplies.controller.player.count, supplies.total

    def obtain(item: str, wanted: int = 1) -> Stage:
        return Stage(item, partial(supplies.mine, item, wanted), lambda: count(item) >= wanted)

    return [
        Stage("wood", partial(supplies.wood, _LOGS), lambda: count("log") >= _LOGS, by_day=True),
        obtain("wooden_pickaxe"),
        obtain("cobblestone", 14),
        obtain("stone_pickaxe"),
        obtain("stone_sword"),
        Stage("meat", partial(supplies.meat, _MEALS), lambda: total(*MEALS, *RAW_MEATS) >= _MEALS, 5000, by_day=True),
        obtain("coal", _COAL),
        obtain("iron_ore", _IRON),
        Stage("smelt", partial(_smelt_all, supplies), lambda: not total("iron_ore", *RAW_MEATS)),
        obtain("iron_pickaxe"),
    ]


def _smelt_all(supplies: Supplies) -> Script:
    if ore := supplies.total("iron_ore"):
        yield from supplies.crafter.smelt("iron_ore", ore)
    yield from supplies.cook()


def camp_stages(supplies: Supplies) -> list[Stage]:
    """Return the stages that renew what any part of the run uses up. Each is skipped if the player has enough."""
    total, uses, planks = supplies.total, supplies.uses_left, supplies.crafter.planks_in_stock
    return [
        Stage("sword", partial(supplies.tool, "iron_sword", _FEW_USES), lambda: uses(*_SWORDS) >= _FEW_USES),
        Stage("armour", supplies.armour, lambda: len(supplies.worn()) == len(ARMOUR)),
        Stage("food", partial(supplies.food, _MEALS), lambda: total(*MEALS) >= _FEW_MEALS, by_day=True),
        Stage("more wood", partial(supplies.wood, _LOGS // 2), lambda: planks() >= _FEW_PLANKS, by_day=True),
    ]


def diamond_stages(supplies: Supplies, pickaxe_uses: int) -> list[Stage]:
    """Return the stages that make or renew a diamond pickaxe, sword and armour, and then the blocks to build with."""
    count, uses = supplies.controller.player.count, supplies.uses_left

    def tool(name: str, wanted: int) -> Stage:
        return Stage(name, partial(supplies.tool, name, wanted), lambda: uses(name) >= wanted)

    return [
        tool("diamond_pickaxe", pickaxe_uses),
        tool("diamond_sword", _HUNTING_USES),
        Stage("diamond_armour", partial(supplies.armour, DIAMOND_ARMOUR), lambda: supplies.worn() == {*DIAMOND_ARMOUR}),
        Stage("blocks", partial(supplies.mine, "cobblestone", _BLOCKS), lambda: count("cobblestone") >= _FEW_BLOCKS),
    ]


def kit_stages(supplies: Supplies) -> list[Stage]:
    """Return the stages that make or renew the kit for the Nether.

    Flint comes before diamonds: at their depth, gravel that is dug may collapse and let lava in.
    """
    count, (sword, armour, *others) = supplies.controller.player.count, camp_stages(supplies)
    return [
        *(sword, armour),
        Stage("flint_and_steel", supplies.flint_and_steel, lambda: count("flint_and_steel")),
        Stage("water", partial(supplies.water, _WATER_BUCKETS), lambda: count("water_bucket"), by_day=True),
        *others,
        *diamond_stages(supplies, _CLIMBING_USES),
    ]


def bow_stages(supplies: Supplies, ticks: int) -> list[Stage]:
    """Return the stages that make a bow if the player has the string, and then arrows for some ticks at most."""
    count, string = supplies.controller.player.count, supplies.crafter.needed_for("bow", "string")
    arrows = partial(supplies.arrows, _ARROWS)
    return [
        Stage("bow", partial(supplies.mine, "bow", 1), lambda: count("bow") or count("string") < string, _SHORT_TICKS),
        Stage("arrows", arrows, lambda: count("arrow") >= _ARROWS or not count("bow"), ticks, by_day=True),
    ]


class _Run:
    """The skills of one episode, and the choice of what to do next, which it makes from the player's state."""

    def __init__(self, world: WorldView, actions: ActionSet) -> None:
        self._supplies = supplies = Supplies(ToolSavingController(around_player(world), actions))
        self._world, self._upkeep, self._player = world, Upkeep(supplies), supplies.controller.player
        self._portals, self._traveller = Portals(supplies.walker), NetherTraveller(world, actions)
        self._seeker, self._pearl_hunter = StrongholdSeeker(supplies, self._upkeep), PearlHunter(supplies, self._upkeep)
        self._slayer = DragonSlayer(Controller(world, actions))

    def next_steps(self) -> Steps:
        """Return the name and the script of each step of the part of the run that the player is at."""
        count, seeker = self._player.count, self._seeker
        lacking = seeker.eyes_needed() - count(EYE)
        if self._player.dimension == "end":
            return iter([("dragon", self._kill_dragon)])
        if self._player.dimension == "nether":
            return self._in_nether()
        if 2 * count("blaze_rod") + count("blaze_powder") < lacking:
            return self._to_nether()
        return self._to_eyes() if lacking > 0 or not seeker.hole else self._to_end()

    def _to_nether(self) -> Steps:
        if not self._supplies.total("iron_pickaxe", "diamond_pickaxe"):
            yield from self._trying(first_stages(self._supplies))
        yield from self._restocking(kit_stages(self._supplies))
        self._portals.known.clear()  # an earlier portal may be far away
        yield "portal", partial(enter_nether, self._supplies, self._upkeep, self._portals)

    def _in_nether(self) -> Steps:
        yield "rods", partial(self._traveller.fetch_rods, _RODS)
        yield "way back", self._traveller.go_back
        yield "home", self._leave_nether

    def _to_eyes(self) -> Steps:
        """Yield one day's steps and one night's. The first eye shows how many more the frames need."""
        supplies, seeker, hunter = self._supplies, self._seeker, self._pearl_hunter
        is_fit = supplies.total(*MEALS) >= _FEW_MEALS // 2 and len(supplies.worn()) == len(ARMOUR)
        if not (is_fit and _EVENING < self._world.time < _SUNRISE):
            if not seeker.hole and self._player.count(EYE):
                yield "find", seeker.find
            yield from self._restocking(camp_stages(supplies))
            if (daylight := _EVENING - self._world.time) > 0:
                yield from self._trying(bow_stages(supplies, daylight))
        hunter.home = seeker.hole or hunter.home or self._player.pos
        hunter.string_wanted = 0 if self._player.count("bow") else supplies.crafter.needed_for("bow", "string")
        yield "pearls", partial(self._hunt, seeker.eyes_needed() - self._player.count(EYE))
        if not seeker.hole and self._player.count(EYE) >= seeker.eyes_needed():
            yield "find", seeker.find

    def _to_end(self) -> Steps:
        yield from self._trying(bow_stages(self._supplies, _ARROW_TICKS))
        yield from self._restocking(camp_stages(self._supplies) + diamond_stages(self._supplies, _CLIMBING_USES))
        yield "stronghold", self._seeker.reach_room
        yield from self._restocking([])
        yield "end portal", self._seeker.enter

    def _restocking(self, stages: list[Stage]) -> Steps:
        """Yield some stages several times over, since one may use up what another got, and then throw out the junk."""
        tidying = Stage("tidy", self._upkeep.tidy, lambda: not self._upkeep.junk(), _SHORT_TICKS)
        return self._trying([*stages * _MOST_ROUNDS, tidying])

    def _trying(self, stages: list[Stage]) -> Steps:
        """Yield those of some stages that are not done, as steps that count as passed even if their time runs out."""

        def attempt(stage: Stage) -> Attempt:
            yield from self._upkeep.work(stage.script, stage.is_done, stage.ticks, stage.by_day)
            return True

        return ((stage.name, partial(attempt, stage)) for stage in stages if not stage.is_done())

    def _leave_nether(self) -> Attempt:
        for _ in range(_MOST_TRIES):
            if self._player.dimension == "nether":
                yield from self._traveller.guard.protect(self._portals.enter())
        return self._player.dimension == "overworld"

    def _kill_dragon(self) -> Attempt:
        yield from self._slayer.kill_dragon()
        return self._player.succeeded

    def _hunt(self, pearls: int) -> Attempt:
        """Hunt for one night or until the player has some pearls, and craft eyes. Return whether it made any."""
        count, before = self._player.count, self._player.count(EYE)
        yield from self._pearl_hunter.hunt_tonight(pearls)
        for _ in range(count("ender_pearl")):
            if not count("blaze_powder"):
                yield "craft_blaze_powder"
            yield "craft_eye_of_ender"
        return count(EYE) > before or pearls <= 0


class SpeedrunExpert(ScriptedExpert):
    """Plays Speedrun from empty hands.

    Attributes:
        stage: The name of the step of the plan that it is at.
    """

    stage = ""

    def play(self, world: WorldView) -> Script:
        """Go through the gates in order. After a step that fails it plans again, up to six times."""
        run, setbacks = _Run(world, self.actions), 0
        while setbacks < _MOST_SETBACKS:
            for name, gate in run.next_steps():
                self.stage = name
                if not (yield from gate()):
                    setbacks += 1
                    break
            yield "noop"
