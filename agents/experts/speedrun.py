"""The scripted expert of Speedrun: a list of stages, each with a script and a test of whether it is done."""

from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import NamedTuple

from voxelgym import WorldView

from ..skills.actions import ActionSet, Script
from ..skills.controller import Controller
from ..skills.dragon_slaying import DragonSlayer
from ..skills.hunting import RAW_MEATS
from ..skills.nether_travel import NetherTraveller
from ..skills.pearl_hunting import PearlHunter
from ..skills.portals import Portals, enter_nether
from ..skills.stronghold import StrongholdSeeker
from ..skills.supplies import ARMOUR, MEALS, Supplies
from ..skills.tool_saving import ToolSavingController
from ..skills.upkeep import Upkeep
from ..skills.world_around import around_player
from .base import ScriptedExpert

Gate = Callable[[], Generator[str, None, bool]]  # makes a script that looks after itself, and returns whether it worked
_LOGS, _MEALS, _COAL, _BLOCKS, _WATER_BUCKETS = 12, 24, 12, 192, 2
_IRON = 37  # ingots: 24 for armour, 3 for a pickaxe and for each bucket, 2 for a sword, 1 for flint and steel, 1 spare
_FEW_MEALS, _FEW_BLOCKS, _FEW_PLANKS, _FEW_USES = 12, 128, 12, 100  # with less, it restocks
_HUNTING_USES = 500  # of a sword, for the blazes and the endermen
_SWORDS = "iron_sword", "diamond_sword"
_STAGE_TICKS, _TIDY_TICKS = 24_000, 600
_MOST_ROUNDS, _MOST_TRIES = 3, 20
_RODS, _FIRST_EYES = 7, 2  # enough for twelve frames and two eyes that break; enough to find the stronghold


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


def kit_stages(supplies: Supplies) -> list[Stage]:
    """Return the stages that make or renew the kit for the Nether. Each is skipped if the player has enough.

    Flint comes before diamonds: at their depth, gravel that is dug may collapse and let lava in.
    """
    count, total, uses = supplies.controller.player.count, supplies.total, supplies.uses_left
    return [
        Stage("sword", partial(supplies.tool, "iron_sword", _FEW_USES), lambda: uses(*_SWORDS) >= _FEW_USES),
        Stage("armour", supplies.armour, lambda: len(supplies.worn()) == len(ARMOUR)),
        Stage("flint_and_steel", supplies.flint_and_steel, lambda: count("flint_and_steel")),
        Stage(
            "water",
            partial(supplies.water, _WATER_BUCKETS),
            lambda: count("water_bucket") >= _WATER_BUCKETS,
            by_day=True,
        ),
        Stage("food", partial(supplies.food, _MEALS), lambda: total(*MEALS) >= _FEW_MEALS, by_day=True),
        Stage(
            "more wood",
            partial(supplies.wood, _LOGS // 2),
            lambda: supplies.crafter.planks_in_stock() >= _FEW_PLANKS,
            by_day=True,
        ),
        Stage(
            "diamond_pickaxe",
            partial(supplies.tool, "diamond_pickaxe", _FEW_USES),
            lambda: uses("diamond_pickaxe") >= _FEW_USES,
        ),
        Stage(
            "diamond_sword",
            partial(supplies.tool, "diamond_sword", _HUNTING_USES),
            lambda: uses(*_SWORDS) >= _HUNTING_USES,
        ),
        Stage("blocks", partial(supplies.mine, "cobblestone", _BLOCKS), lambda: count("cobblestone") >= _FEW_BLOCKS),
    ]


def bow_stages(supplies: Supplies, arrows: int = 32) -> list[Stage]:
    """Return the stages that get a bow and arrows, if spiders and chickens are to be found."""
    count = supplies.controller.player.count
    return [
        Stage("bow", supplies.bow, lambda: count("bow"), 18_000),
        Stage(
            "arrows",
            partial(supplies.arrows, arrows),
            lambda: count("arrow") >= arrows or not count("bow"),
            18_000,
            by_day=True,
        ),
    ]


def restocking_stages(supplies: Supplies, upkeep: Upkeep) -> list[Stage]:
    """Return `kit_stages` several times over, since one may use up what another got, and then throw out the junk."""
    tidying = Stage("tidy", upkeep.tidy, lambda: not upkeep.junk(), _TIDY_TICKS)
    return [*kit_stages(supplies) * _MOST_ROUNDS, tidying]


class _Run:
    """The skills of one episode, and the gates that take more than one of them."""

    def __init__(self, world: WorldView, actions: ActionSet) -> None:
        self._supplies = supplies = Supplies(ToolSavingController(around_player(world), actions))
        self._upkeep, self._player = Upkeep(supplies), supplies.controller.player
        self._portals, self._traveller = Portals(supplies.walker), NetherTraveller(world, actions)
        self._seeker, self._pearl_hunter = StrongholdSeeker(supplies, self._upkeep), PearlHunter(supplies, self._upkeep)
        self._slayer = DragonSlayer(Controller(world, actions))

    def plan(self) -> Iterator[tuple[str, Gate]]:
        """Yield the name and the script of each step of the run."""
        supplies, upkeep = self._supplies, self._upkeep
        yield from self._trying(first_stages(supplies) + restocking_stages(supplies, upkeep))
        yield "portal", partial(enter_nether, supplies, upkeep, self._portals)
        yield "rods", partial(self._traveller.fetch_rods, _RODS)
        yield "way back", self._traveller.go_back
        yield "home", self._leave_nether
        yield from self._trying(restocking_stages(supplies, upkeep))
        yield from self._trying(bow_stages(supplies))
        yield "first eyes", partial(self._make_eyes, _FIRST_EYES)
        yield "find", self._seeker.find
        yield "eyes", lambda: self._make_eyes(self._seeker.eyes_needed())
        yield from self._trying(restocking_stages(supplies, upkeep))
        yield "stronghold", self._seeker.enter
        yield "dragon", self._kill_dragon

    def _trying(self, stages: list[Stage]) -> Iterator[tuple[str, Gate]]:
        """Yield steps that count as passed even if their time runs out."""

        def attempt(stage: Stage) -> Generator[str, None, bool]:
            yield from self._upkeep.work(stage.script, stage.is_done, stage.ticks, stage.by_day)
            return True

        return ((stage.name, partial(attempt, stage)) for stage in stages)

    def _leave_nether(self) -> Generator[str, None, bool]:
        for _ in range(_MOST_TRIES):
            if self._player.dimension == "nether":
                yield from self._traveller.guard.protect(self._portals.enter())
        return self._player.dimension == "overworld"

    def _kill_dragon(self) -> Generator[str, None, bool]:
        yield from self._slayer.kill_dragon()
        return self._player.succeeded

    def _make_eyes(self, wanted: int) -> Generator[str, None, bool]:
        """Hunt for the pearls that are lacking, and craft eyes until the player has some number."""
        count = self._player.count
        yield from self._pearl_hunter.collect_pearls(wanted - count("eye_of_ender"))
        for _ in range(min(wanted - count("eye_of_ender"), count("ender_pearl"))):
            if not count("blaze_powder"):
                yield "craft_blaze_powder"
            yield "craft_eye_of_ender"
        return count("eye_of_ender") >= wanted


class SpeedrunExpert(ScriptedExpert):
    """Plays Speedrun from empty hands.

    Attributes:
        stage: The name of the step of the plan that it is at.
    """

    stage = ""

    def play(self, world: WorldView) -> Script:
        """Equip the player, and then go through the gates in order. It stops at one that fails."""
        for name, gate in _Run(world, self.actions).plan():
            self.stage = name
            if not (yield from gate()):
                return
        self.stage = "done"
