"""BlazeHunter: killing the blazes of a fortress's spawner, and picking up their rods.

A blaze stands still while it charges, and its fireballs start slowly. So the hunter walks up to one, strikes it from
beyond its reach, and steps out of the line of each fireball.
"""

import math
from collections.abc import Container, Generator

from voxelgym import Block, EntityView

from .actions import Script
from .body import EATING_TICKS
from .controller import Controller
from .crosshair import first_hit
from .fireballs import strike_back
from .footwork import Footwork, Tile
from .geometry import SIDES, Cell, Point, bearing
from .pathfinding import BlockMap
from .self_defence import DEFENDED_KINDS, Defender, chest_of
from .supplies import MEALS

_SEARCH_RADIUS, _FLOOR_RADIUS = 20, 40  # blocks: from the player to a spawner, and from that to the end of the floor
_SPAWNER_RANGE = 16  # blocks within which a spawner works
_RETREAT_RANGE = 38  # blocks from the spawner to where it heals, so that the blazes there despawn
_POST_STEPS = 6  # from the spawner to where it waits, just outside where blazes appear
_TOO_NEAR, _NEAR_ENOUGH = 2.3, 3.0  # blocks between the feet, for a mob that strikes within 2
_SPRINT_RANGE, _ABOUT_TO_FIRE = 3.4, 57  # blocks from an enemy, beyond which it sprints; ticks of a charge
_BEYOND_EDGE, _OFF_THE_FLOOR = 2.2, 2.0  # blocks past the floor's edge: of a mob in reach, and of a player who is lost
_PICKUP_RANGE = 0.9  # the same, of a rod
_DODGING_RANGE = 10  # blocks, from beyond which a volley is easy to dodge
_LOW_ENOUGH = 0.3  # blocks over the floor: a blow would knock a higher blaze over the fence
_BLOW_TICKS, _TARGET_TICKS, _IGNORE_TICKS = 10, 300, 200  # between blows; to spend on one thing; to leave it then
_QUICK_WATCH, _SLOW_WATCH = 2, 8  # ticks between looks round, with an enemy about and without
_HUNGRY, _HEALING_FOOD, _WOUNDED, _HEALED = 12, 18, 12, 17
_BURN = 2  # the health that a player who is alight must expect to lose
_SCORCH_TICKS, _FIRE_TICKS = 6, 400  # to stay in a fire, which sets a player alight in 20; that one may last
_KILLING_BLOW = 7  # the damage of an iron sword
_TICKS_FOR_A_ROD, _LEAVING_TICKS = 3000, 1500


class BlazeHunter:
    """Fights on a spawner's platform and its bridge. The controller's world must read the Nether: see WorldAround."""

    def __init__(self, controller: Controller) -> None:
        self._controller, self._world, self._player = controller, controller.world, controller.player
        self._defender, self._next_look, self._is_healing = Defender(controller), 0, False
        self._fires_until = self._ticks_in_fire = 0
        self._has_floor = self._is_leaving = False
        self._mobs: list[EntityView] = []
        self._enemies: list[EntityView] = []
        self._fireballs: list[EntityView] = []
        self._large: list[EntityView] = []  # the fireballs of ghasts
        self._rods: list[EntityView] = []
        self._next_blow: dict[EntityView, int] = {}  # ticks
        self._spent: dict[EntityView, int] = {}  # the ticks spent on each, since it was last hit or ignored
        self._ignored: dict[EntityView, int] = {}  # each with the tick until which

    def collect_rods(self, count: int, ticks: int | None = None) -> Generator[str, None, bool]:
        """Fight until the player has some rods, and return whether it has.

        It gives up after `ticks`, which default to 3,000 for each rod, or if no spawner is within 20 blocks, or if the
        player is not on the floor that leads to it.
        """
        player, world = self._player, self._world
        deadline = world.tick + (ticks or _TICKS_FOR_A_ROD * count)
        spawners = BlockMap.centred(world, feet := self._controller.feet, _SEARCH_RADIUS).find(Block.SPAWNER)
        self._has_floor = bool(spawners) and self._survey(min(spawners, key=lambda cell: math.dist(cell, feet)))
        while self._has_floor and player.count("blaze_rod") < count and world.tick < deadline:
            if not self._is_on_the_floor():
                break
            yield from self._act()
        return player.count("blaze_rod") >= count

    def withdraw(self) -> Script:
        """After `collect_rods`, walk out of the blazes' range while dodging them, and heal there."""
        deadline, self._is_leaving = self._world.tick + _LEAVING_TICKS, True
        while self._has_floor and self._world.tick < deadline and self._is_on_the_floor():
            if self._player.health >= _HEALED and math.dist(self._player.pos[::2], self._retreat) < _NEAR_ENOUGH:
                break
            yield from self._act()
        self._is_leaving = False

    def _survey(self, spawner: Cell) -> bool:
        """Map the floor round a spawner, and choose where to wait and where to heal. Return whether there is one."""
        x, y, z = self._spawner = spawner
        self._footwork = Footwork(self._controller, [(x + dx, y, z + dz) for dx, dz in SIDES], _FLOOR_RADIUS)
        if not (heights := self._footwork.heights):
            return False
        here = self._footwork.nearest_tile(self._player.pos)[0]
        ways = self._footwork.steps_to(here)
        self._posts = sorted(ways, key=lambda tile: (abs(math.dist(tile, (x, z)) - _POST_STEPS), ways[tile]))
        self._retreat = min(ways, key=lambda tile: ways[tile] + 3 * max(_RETREAT_RANGE - math.dist(tile, (x, z)), 0))
        return here in heights

    def _offside(self, point: Point) -> tuple[Tile, float, float]:
        """Return the floor's nearest tile to a point, and how far the point is beyond its edge and above it."""
        tile, beyond = self._footwork.nearest_tile(point)
        return tile, beyond, point[1] - self._footwork.heights[tile]

    def _is_on_the_floor(self) -> bool:
        _, beyond, above = self._offside(self._player.pos)
        return beyond < _OFF_THE_FLOOR and above > -1.5

    def _is_within(self, entity: EntityView, reach: float, highest: float) -> bool:
        """Return whether an entity is near enough to the floor to go after, and is not being ignored."""
        _, beyond, above = self._offside(entity.pos)
        return beyond < reach and -1.5 < above < highest and self._ignored.get(entity, 0) <= self._world.tick

    def _bars_retreat(self, blaze: EntityView) -> bool:
        """Return whether a wounded player must fight a blaze: it is in reach, or near and not at the spawner."""
        is_at_spawner = math.dist(blaze.pos, self._spawner) < _DODGING_RANGE
        return math.dist(blaze.pos, self._player.pos) < (_NEAR_ENOUGH if is_at_spawner else _DODGING_RANGE)

    def _look_round(self) -> None:
        if (tick := self._world.tick) < self._next_look:
            return
        found = [(entity.kind, entity) for entity in self._world.entities()]
        self._fireballs = [e for kind, e in found if kind.endswith("fireball")]
        self._large = [e for kind, e in found if kind == "ghast_fireball"]
        self._mobs = [e for kind, e in found if kind in DEFENDED_KINDS and e.health > 0]
        hostile = [e for e in self._mobs if e.goal != "wander"]
        self._next_look = tick + (_QUICK_WATCH if hostile or self._fireballs else _SLOW_WATCH)
        if any(e.charge >= _ABOUT_TO_FIRE for e in hostile):
            self._next_look = tick + 1
        if self._is_healing:
            hostile = [e for e in hostile if e.kind != "blaze" or self._bars_retreat(e)]
        prey = (
            []
            if self._is_healing
            else [e for e in self._mobs if e.kind == "blaze" and math.dist(e.pos, self._spawner) < _SPAWNER_RANGE]
        )
        self._enemies = [e for e in dict.fromkeys(hostile + prey) if self._is_within(e, _BEYOND_EDGE, 3.5)]
        rods = (e for kind, e in found if kind == "item" and e.item == "blaze_rod")
        self._rods = [e for e in rods if self._is_within(e, _PICKUP_RANGE, 2.0) and not self._is_healing]

    def _safely(self, action: str, but: Container[EntityView] = ()) -> str:
        """Return an action, or in its place a step out of a fire or out of the way of all fireballs `but` some."""
        self._fireballs = [fireball for fireball in self._fireballs if fireball.exists]
        refuge = self._footwork.way_out_of_fire() if self._world.tick < self._fires_until else None
        self._ticks_in_fire = self._ticks_in_fire + 1 if refuge else 0
        if refuge and self._ticks_in_fire > _SCORCH_TICKS:
            return self._footwork.step_to(refuge) or "noop"
        if not self._fireballs:
            return action
        self._fires_until = self._world.tick + _FIRE_TICKS
        return self._footwork.dodging(action, [fireball for fireball in self._fireballs if fireball not in but])

    def _nearest(self, entities: list[EntityView]) -> EntityView | None:
        """Return the nearest of some entities that is still there, and count one tick as spent on it."""
        pos = self._player.pos
        if entity := min((e for e in entities if e.health > 0), key=lambda e: math.dist(e.pos, pos), default=None):
            self._spent[entity] = self._spent.get(entity, 0) + 1
            if self._spent[entity] > _TARGET_TICKS:
                self._spent[entity], self._ignored[entity] = 0, self._world.tick + _IGNORE_TICKS
        return entity

    def _act(self) -> Script:
        """Take the next step or steps: fight, fetch a rod, eat, or wait."""
        self._look_round()
        health = self._player.health - _BURN * self._player.on_fire
        is_wounded = health < (_HEALED if self._is_healing else _WOUNDED)
        will_heal = is_wounded and (self._player.food >= _HEALING_FOOD or self._meal() is not None)
        self._is_healing = will_heal or self._is_leaving
        parries = (strike_back(self._controller, fireball) for fireball in self._large if fireball.exists)
        if parry := next(filter(None, parries), None):
            yield parry if parry == "attack" else self._safely(parry, but=self._large)
        elif enemy := self._nearest(self._enemies):
            action = self._safely(next(self._defender.arm(), None) or self._against(enemy))
            if action == "attack":
                self._next_blow[enemy], self._spent[enemy] = self._world.tick + _BLOW_TICKS, 0
            yield "sprint" if action == "forward" and math.dist(enemy.pos, self._player.pos) > _SPRINT_RANGE else action
        elif rod := self._nearest(self._rods):
            yield self._safely(self._footwork.step_to(self._offside(rod.pos)[0]) or "noop")
        elif move := self._footwork.step_to(self._retreat if self._is_healing else self._post()):
            yield self._safely(move)
        elif meal := self._meal():
            yield from self._eat(meal)
        else:
            yield self._safely(next(self._defender.arm(), "noop"))
            while self._world.tick < self._next_look and not self._fireballs:
                yield "noop"

    def _post(self) -> Tile:
        """Return the best tile to wait on that is not on fire."""
        return next((tile for tile in self._posts if not self._footwork.is_burning(tile)), self._retreat)

    def _meal(self) -> str | None:
        food, is_hurt = self._player.food, self._player.health < _HEALED + 2
        is_due = food <= _HUNGRY or (is_hurt and food < _HEALING_FOOD)
        return next(filter(self._player.count, (*MEALS, "rotten_flesh")), None) if is_due else None

    def _eat(self, meal: str) -> Script:
        """Eat one of an item, but stop to dodge, or if an enemy comes."""
        yield from self._controller.equip(meal)
        count = self._player.count(meal)
        for _ in range(EATING_TICKS + 1):
            self._look_round()
            if self._player.count(meal) < count:
                return
            yield (action := self._safely("use"))
            if action != "use" or self._enemies or self._large:
                return

    def _against(self, enemy: EntityView) -> str:
        """Return the next action of a fight: strike, turn, keep out of the enemy's reach, or close in."""
        controller, footwork, pos, here = self._controller, self._footwork, enemy.pos, self._player.pos
        (tile, beyond, above), distance = self._offside(pos), math.dist(pos, here)
        may_rise = above < _LOW_ENOUGH or enemy.on_ground or enemy.health <= _KILLING_BLOW or beyond > 0 or above > 1.5
        is_ready = self._world.tick >= self._next_blow.get(enemy, 0) and (may_rise or enemy.kind != "blaze")
        is_aimed = distance < _NEAR_ENOUGH + 1.5 and first_hit(controller, self._mobs) == enemy
        if is_ready and is_aimed:
            return "attack"
        yaw, pitch = bearing(controller.eye, chest_of(enemy))
        if not is_aimed and (turn := controller.turn(yaw, slack=max(20 / max(distance, 0.5), 6) + 10 * (distance > 5))):
            return turn
        if distance < _TOO_NEAR and not is_ready and enemy.kind != "skeleton":
            away = footwork.move_along(here[0] - pos[0], here[2] - pos[2])
            if math.dist(footwork.place_after(away), here[::2]) > 0.5:
                return away
        if not is_aimed and distance < _NEAR_ENOUGH + 1 and (turn := controller.turn(self._player.yaw, pitch, 12)):
            return turn
        if distance > _NEAR_ENOUGH or (not is_aimed and is_ready):
            return footwork.step_to(tile) or "noop"
        return "noop"
