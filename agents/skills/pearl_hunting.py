"""PearlHunter: finding endermen on the overworld's surface by night, killing them, and picking up their pearls.

One spawn in 41 is a pack of endermen, and new monsters spawn only as old ones fall behind. So the hunter keeps running
over open country, and outruns all other monsters but spiders. When none is near, it calls one enderman with a stare.
"""

import math
from collections.abc import Callable, Generator

from voxelgym import EntityView

from .actions import Script
from .crosshair import first_hit
from .enemy_tracking import MONSTERS
from .geometry import Point, bearing, direction, level_distance
from .pathfinding import TOP, BlockMap
from .running import Danger, Runner
from .self_defence import chest_of
from .supplies import MEALS, Supplies
from .upkeep import Upkeep

_DUSK, _DAWN = 13_100, 22_800  # times of day, between which monsters spawn in the open
_ALL_CLEAR = 23_400  # by when it has outrun the last of them
_OPEN_BIOMES = "plains", "desert", "snowy_tundra"
_GROUND = {  # how good each biome is to hunt in. The others have 0
    **dict.fromkeys(_OPEN_BIOMES, 3),
    **{"beach": 1, "swamp": -1, "mountains": -1, "jungle": -3, "river": -3, "ocean": -8},
}
_LOOK_AHEAD = 14, 28, 48  # blocks at which a heading's biomes are read
_STRAIGHTNESS = 4  # the worth of going straight on, against _GROUND: turning back keeps the same monsters near
_HOME_RANGE, _PULL_RANGE, _MOST_PULL = 200, 80, 6  # beyond the first, each second makes going home worth 1 more
_BERTHS = {"zombie": 7.0, "spider": 8.0, "creeper": 9.0, "skeleton": 14.0}  # blocks to keep from each, on the run
# The blocks to have from each that is after the player, before standing still. Half of that is enough from the others.
_QUIET = {"zombie": 12.0, "spider": 14.0, "creeper": 16.0, "skeleton": 16.0}
_SEARCHING, _HEADING_FOR = 5.0, 12.0  # the pull of a heading: see Runner.step
_MIDDLE = 1.45  # the height on an enderman at which a gaze angers it
_NEAREST_STARE, _FARTHEST_STARE, _MOST_RISE = 4.5, 56, 16  # blocks
_FUSE_RANGE = 7.2  # blocks, beyond which a creeper does not explode
_LEASH = 42  # blocks from a calm enderman, beyond which it turns back to it
_DUEL_RANGE, _SPIDER_RANGE, _STRIKE_RANGE = 8.0, 5.5, 3.1  # blocks: of an angry enderman, a spider and other monsters
_PEARL_RANGE, _STRING_RANGE, _PICKUP_RANGE, _LEG = 100, 12, 4, 20  # blocks
_LOOK_TICKS, _COURSE_TICKS, _ERRAND_TICKS, _WAIT_TICKS = 10, 100, 300, 200
_PATIENCE, _COMING_TICKS = 1500, 80  # ticks to spend on one enderman or pearl, and to wait for an angry one
_LEAST_PROGRESS = 10  # blocks in _COURSE_TICKS of running
_FIT, _WOUNDED = 16, 9  # health: to go after an enderman or a pearl, and below which to dig in
_LOWERED_GAZE = 25  # degrees of pitch, at which it runs so as to anger no enderman by chance
_HEALING_FOOD, _SHORT_OF_AIR = 18, 150  # food points, and ticks of breath
_TICKS_FOR_A_PEARL, _DAY_TICKS = 6000, 24_000


class PearlHunter:
    """Hunts with the best sword in the inventory. Each pearl takes about 20 of an iron one's uses.

    Attributes:
        home: A place that it keeps near, or None.
        string_wanted: Until it has this much, it also picks up the string of the spiders that it kills.
    """

    def __init__(self, supplies: Supplies, upkeep: Upkeep) -> None:
        self._supplies, self._upkeep, self._controller = supplies, upkeep, supplies.controller
        self._world, self._player = supplies.controller.world, supplies.controller.player
        self._runner, self._defender = Runner(supplies.controller), supplies.defender
        self._heading: float = self._player.yaw
        self.home: Point | None = None
        self.string_wanted = 0
        self._monsters: list[tuple[str, Point, EntityView]] = []  # kind and position, at the last look
        self._angry: list[EntityView] = []
        self._calm: list[EntityView] = []
        self._quarry: EntityView | None = None  # a pearl or a calm enderman
        self._hidden: EntityView | None = None  # the quarry, if it has been out of sight since the last look
        self._is_swimming = False
        self._spent: dict[EntityView, int] = {}  # ticks, on each quarry and angry enderman
        self._next_look = self._ticks_run = self._ticks_waited = 0
        self._last_place: Point = self._player.pos  # where it last chose a heading

    def collect_pearls(self, count: int, ticks: int | None = None) -> Generator[str, None, bool]:
        """Hunt until the player has some pearls and no enderman is after it. By day it waits in open country.

        Returns whether it has them. It gives up after `ticks`, which default to a day, and 6,000 for each pearl.
        """
        world, player = self._world, self._player
        deadline = world.tick + (ticks or _DAY_TICKS + _TICKS_FOR_A_PEARL * count)
        while (player.count("ender_pearl") < count or self._angry) and world.tick < deadline:
            self._look_round()
            if player.health < _WOUNDED and self._can_heal() and not self._angry and self._is_quiet(0.6):
                yield from self._errand(lambda: self._controller.wait(_LOOK_TICKS), _WAIT_TICKS)
            elif _DUSK <= world.time <= _ALL_CLEAR or self._angry or self._quarry:
                yield from self._hunt()
            else:
                yield from self._errand(self._wait_for_night, _ERRAND_TICKS)
        return player.count("ender_pearl") >= count

    def hunt_tonight(self, count: int) -> Generator[str, None, bool]:
        """Run `collect_pearls` until the end of this night, or by day of the next."""
        return self.collect_pearls(count, (_ALL_CLEAR - self._world.time) % _DAY_TICKS + 1)

    def _can_heal(self) -> bool:
        return not self._is_swimming and (self._player.food >= _HEALING_FOOD or self._supplies.total(*MEALS) > 0)

    def _is_night(self) -> bool:
        return _DUSK <= self._world.time <= _DAWN

    def _errand(self, script: Callable[[], Script], ticks: int) -> Script:
        """Run a script once, or for some ticks, under the Upkeep, which fights, eats and heals."""
        finished = []

        def once() -> Script:
            yield from script()
            finished.append(True)

        yield from self._upkeep.work(once, lambda: finished, ticks)
        self._last_place, self._ticks_run = self._player.pos, 0

    def _look_round(self) -> None:
        """Every few ticks, list the monsters, and choose the quarry: a pearl, or else the nearest calm enderman."""
        if self._world.tick < self._next_look:
            return
        self._next_look, here = self._world.tick + _LOOK_TICKS, self._player.pos
        found = [
            (kind, e) for e in self._world.entities() if (kind := e.kind) in MONSTERS or kind in ("enderman", "item")
        ]
        self._is_swimming, self._hidden = self._controller.swimming, None
        monsters = ((kind, e.pos, e) for kind, e in found if kind in MONSTERS and e.health > 0)
        self._monsters = [row for row in monsters if abs(row[1][1] - here[1]) < _BERTHS[row[0]]]
        endermen = [e for kind, e in found if kind == "enderman" and e.health > 0]
        self._calm = [e for e in endermen if not e.angry]
        self._angry = [e for e in endermen if e.angry and (self._is_new(e) or math.dist(e.pos, here) < _DUEL_RANGE)]
        pearls = (e for kind, e in found if kind == "item" and e.item == "ender_pearl" and self._is_new(e))
        quarries = [e for e in pearls if math.dist(e.pos, here) < _PEARL_RANGE]
        if not quarries and self._player.count("string") < self.string_wanted:
            string = (e for kind, e in found if kind == "item" and e.item == "string" and self._is_new(e))
            quarries = [e for e in string if math.dist(e.pos, here) < _STRING_RANGE]
        quarries = quarries or [e for e in self._calm if self._is_night() and self._is_new(e) and self._is_outdoors(e)]
        self._quarry = min(quarries, key=lambda e: math.dist(e.pos, here), default=None)
        for entity in self._angry or filter(None, [self._quarry if self._player.health >= _FIT else None]):
            self._spent[entity] = self._spent.get(entity, 0) + _LOOK_TICKS

    def _is_new(self, entity: EntityView) -> bool:
        return self._spent.get(entity, 0) < _PATIENCE

    def _is_outdoors(self, enderman: EntityView) -> bool:
        x, y, z = map(math.floor, enderman.pos)
        if abs(y - self._player.pos[1]) > _MOST_RISE:
            return False
        return not BlockMap(self._world, (x, y + 1, z), (x, TOP, z)).roofed.any()

    def _nearest_monster(self, *kinds: str) -> tuple[float, EntityView | None]:
        here = self._player.pos
        near = (e for kind, pos, e in self._monsters if kind in kinds and math.dist(pos, here) < 10 and e.health > 0)
        return min(((math.dist(e.pos, here), e) for e in near), key=lambda pair: pair[0], default=(math.inf, None))

    def _is_quiet(self, share: float = 1.0) -> bool:
        """Return whether the player may stand still: no monster is within a share of its _QUIET distance."""
        here = self._player.pos
        gaps = ((math.dist(pos, here) / (share * _QUIET[kind]), e) for kind, pos, e in self._monsters)
        return not any(gap < 1 and e.health > 0 and (gap < 0.5 or e.goal != "wander") for gap, e in gaps)

    def _hunt(self) -> Script:
        """Take the next step or steps: fight, eat, pick up a pearl, stare, or run."""
        if self._world.tick + _LOOK_TICKS == self._next_look:
            yield from self._defender.arm()
        is_fit = self._player.health >= _FIT and not self._meal()  # or else it runs straight on, which is safest
        quarry = self._quarry if self._quarry and self._quarry.health > 0 and (is_fit or not self._is_night()) else None
        if self._player.air < _SHORT_OF_AIR:
            yield from self._walk_on()
        elif self._is_swimming:
            yield from self._run(quarry if quarry and quarry.kind == "item" else None)
        elif action := self._fight():
            yield action
        elif (meal := self._meal()) and self._is_quiet(0.8):
            yield from self._controller.eat(meal)
        elif quarry and quarry.kind == "item" and math.dist(quarry.pos, self._player.pos) < _PICKUP_RANGE:
            yield from self._pick_up(quarry) if self._is_quiet(0.4) else self._run(None)
        elif quarry and quarry.kind == "enderman" and not self._angry and (action := self._provoke(quarry)):
            yield action
        else:
            yield from self._run(next((e for e in self._angry if e.health > 0 and self._is_quiet()), quarry))

    def _fight(self) -> str | None:
        """Return the next action against what cannot be outrun, an angry enderman or a spider, or None to go on."""
        here, (creeper_gap, creeper) = self._player.pos, self._nearest_monster("creeper")
        if creeper and creeper.fuse is not None and creeper_gap < _FUSE_RANGE:
            return None
        endermen = ((math.dist(e.pos, here), e) for e in self._angry if e.health > 0)
        distance, enderman = min(endermen, key=lambda pair: pair[0], default=(math.inf, None))
        gap, other = self._nearest_monster(*MONSTERS)
        if other and enderman and gap < _STRIKE_RANGE and gap < distance - 1.5 and distance < _DUEL_RANGE:
            return self._strike(other)
        if enderman and distance < _DUEL_RANGE and (action := self._meet(enderman, distance)):
            return action
        if other and other.kind == "spider" and gap < _SPIDER_RANGE and creeper_gap > _BERTHS["creeper"]:
            if (
                other.goal != "wander"
                and abs(other.pos[1] - here[1]) < 2
                and self._controller.rays().sees(chest_of(other))
            ):
                return self._strike(other)
        return self._meet(enderman, distance) if enderman and self._is_quiet(0.5) else None

    def _strike(self, monster: EntityView) -> str:
        return "attack" if first_hit(self._controller, [monster]) else self._defender.turn_to(monster) or "noop"

    def _meet(self, enderman: EntityView, distance: float) -> str | None:
        """Return the next action while an angry enderman comes. If it seems stuck, return None for a while."""
        action = self._defender.move_against_enderman(enderman)
        self._ticks_waited = 0 if action == "attack" else (self._ticks_waited + 1) % (2 * _COMING_TICKS)
        return action or "noop" if self._ticks_waited < _COMING_TICKS or distance < _STRIKE_RANGE else None

    def _provoke(self, enderman: EntityView) -> str | None:
        """Return the next action to anger an enderman by a stare or a blow, or None if this is no time or place."""
        controller, (x, y, z), self._ticks_waited = self._controller, enderman.pos, 0
        distance = math.dist(controller.eye, middle := (x, y + _MIDDLE, z))
        if enderman.angry:
            self._angry, self._spent[enderman] = [enderman], 0
            return "noop"
        if distance > _FARTHEST_STARE or not self._is_quiet():
            return None
        if enderman == self._hidden or not controller.rays().sees(middle):
            self._hidden = enderman
            return None
        if any(other != enderman and other.health > 0 and other.charge > 2 for other in self._calm):
            return "turn_down"  # two at once are far more dangerous
        if distance < _NEAREST_STARE:
            return self._defender.move_against_enderman(enderman) or self._defender.close_in(enderman)
        return controller.turn(*bearing(controller.eye, middle), 7 / math.sqrt(distance)) or "noop"

    def _meal(self) -> str | None:
        is_due = not self._angry and self._player.food < _HEALING_FOOD
        return next(filter(self._player.count, (*MEALS, "rotten_flesh")), None) if is_due else None

    def _pick_up(self, pearl: EntityView) -> Script:
        """Step towards a pearl that lies near or, if that is not safe or has taken long, find a route to it."""
        here, pos = self._player.pos, pearl.pos
        if self._spent.get(pearl, 0) < _PATIENCE // 4:
            if level_distance(here, pos) < 1 and abs(pos[1] - here[1]) < 1:
                yield "noop"
                return
            if action := self._defender.close_in(pearl) or (None if self._player.on_ground else "noop"):
                yield action
                return
        self._spent[pearl] = self._spent.get(pearl, 0) + _PATIENCE // 3
        yield from self._errand(lambda: self._supplies.crafter.gatherer.fetch(pearl), _ERRAND_TICKS)
        yield "noop"

    def _worth(self, yaw: float) -> float:
        (x, _, z), (dx, _, dz) = self._controller.feet, direction(yaw)
        biomes = (self._world.biome(x + round(dx * far), z + round(dz * far)) for far in _LOOK_AHEAD)
        worth = sum(_GROUND.get(biome or "", 0) for biome in biomes) + _STRAIGHTNESS * direction(yaw - self._heading)[2]
        if self.home:
            pull = min(max(level_distance(self._player.pos, self.home) - _HOME_RANGE, 0) / _PULL_RANGE, _MOST_PULL)
            worth += pull * direction(yaw - bearing(self._player.pos, self.home)[0])[2]
        return worth

    def _choose_heading(self) -> None:
        self._heading = max((self._heading + turn for turn in range(0, 360, 30)), key=self._worth)

    def _run(self, quarry: EntityView | None) -> Script:
        """Run one step, towards the quarry or over the most open ground. Where running gets nowhere, find a route."""
        here, self._ticks_run = self._player.pos, self._ticks_run + 1
        if self._ticks_run >= _COURSE_TICKS:
            if level_distance(here, self._last_place) < (_LEAST_PROGRESS if not quarry and self._is_quiet(1.5) else 1):
                yield from self._walk_on()
                return
            self._heading = bearing(self._last_place, here)[0]
            self._last_place, self._ticks_run = here, 0
            self._choose_heading()
        dangers: list[Danger] = [(pos, _BERTHS[kind]) for kind, pos, _ in self._monsters]
        wish, pull = self._heading, _SEARCHING
        if quarry and (
            self._is_quiet(0.6 if quarry.kind == "item" else 1) or level_distance(here, quarry.pos) > _LEASH
        ):
            wish, pull = bearing(here, quarry.pos)[0], _HEADING_FOR
            self._heading = wish  # so that it runs on past, and does not circle
        if self._calm and not self._angry and self._player.pitch < _LOWERED_GAZE:
            yield "turn_down"
        elif action := self._runner.step(wish, pull, dangers):
            yield action
        else:
            yield from self._walk_on()

    def _walk_on(self) -> Script:
        """Go one leg by a route, which may dig and swim."""
        self._choose_heading()
        yield from self._errand(lambda: self._supplies.overland.leg(self._heading, _LEG), _ERRAND_TICKS)
        yield "noop"

    def _wait_for_night(self) -> Script:
        """Go one leg towards open country or, once there, wait a little."""
        overland = self._supplies.overland
        if overland.biome() not in _OPEN_BIOMES and (place := overland.nearest_of(_OPEN_BIOMES)):
            self._heading = bearing(self._player.pos, place)[0]
            yield from overland.leg(self._heading)
        elif self._controller.swimming or overland.is_underground():
            yield from overland.leg(self._heading)
        else:
            yield from self._controller.wait(_WAIT_TICKS)
