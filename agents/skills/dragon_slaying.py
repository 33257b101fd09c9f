"""DragonSlayer: the whole fight in the End, from the arrival floor to the dragon's death.

It needs armour, a sword, food, a pickaxe and about 25 blocks for the bridge. With a bow and 20 arrows it shoots the
crystals, and takes about 200 uses of the pickaxe and 8,000 ticks. With none it climbs inside each pillar, which takes
up to 1,400 uses and 24,000 ticks. It must have a free slot for end stone.
"""

import math

from voxelgym import EntityView

from .actions import Script, SkillFailed
from .body import FULL_FOOD
from .controller import Controller
from .crystal_breaking import CrystalBreaker
from .end_travel import INLAND, EndTravel
from .enderman_watch import EndermanWatch
from .geometry import Point, bearing, direction, level_distance

_SWORDS = "diamond_sword", "iron_sword", "stone_sword", "diamond_pickaxe", "iron_pickaxe"
_FOODS = "cooked_beef", "cooked_porkchop", "cooked_mutton", "cooked_chicken", "beef", "porkchop", "apple"
_HEALING_FOOD, _HUNGRY = 18, 12  # food points
_SIZES = {"head": (1.5, 3), "body": (2.5, 3), "left_wing": (2, 2), "right_wing": (2, 2)}  # half the width, and height
_TAIL_SIZE, _HEAD_AHEAD = (1, 2), 5.5
_REACH, _MARGIN, _HIT_INTERVAL = 3.0, 0.1, 10  # of a blow: blocks, blocks and ticks
_CHARGING_RANGE, _PASSING_RANGE = 32.0, 15.0  # blocks, within which the dragon has to be faced
_WATCHING_PITCH = -20  # at most, so as not to look at an enderman
_DIGGING_RANGE = 60.0  # the same under cover, where it needs time to dig a hole towards the dragon
_DIGGING_PITCHES = -42, 15  # between which that hole leaves the roof, and the wall round the feet
_WAITING_TICKS, _TRY_TICKS = 40, 3000
_MOST_LEAD = 8.0  # ticks
_FIT = 18  # the health that it waits for, before it climbs a pillar
_HOME_RANGE = 12.0  # it waits for the dragon within this of the middle

Box = tuple[Point, Point]


def _box_of(name: str, base: Point) -> Box:
    (half, height), (x, y, z) = _SIZES.get(name, _TAIL_SIZE), base
    half += _MARGIN
    return (x - half, y - _MARGIN, z - half), (x + half, y + height + _MARGIN, z + half)


def _distance_along(eye: Point, heading: Point, box: Box) -> float:
    """Return the distance at which a ray enters a box, which is 0 from inside it and infinite for a miss."""
    enter, leave = 0.0, math.inf
    for start, step, low, high in zip(eye, heading, *box, strict=True):
        near, far = sorted(((low - start) / (step or 1e-12), (high - start) / (step or 1e-12)))
        enter, leave = max(enter, near), min(leave, far)
    return enter if enter <= leave else math.inf


def _nearest_point(eye: Point, box: Box, inset: float) -> Point:
    x, y, z = (min(max(at, low + inset), high - inset) for at, low, high in zip(eye, *box, strict=True))
    return x, y, z


def _coming_head(eye: Point, dragon: EntityView) -> Point:
    """Return where the middle of the head will be in a few ticks, or as it comes within reach."""
    (x, y, z), (vx, vy, vz), (dx, _, dz) = dragon.pos, dragon.vel, direction(dragon.yaw)
    head = x + _HEAD_AHEAD * dx, y + _SIZES["head"][1] / 2, z + _HEAD_AHEAD * dz
    lead = min(max(math.dist(eye, head) - _REACH - _SIZES["head"][0], 0.0), _MOST_LEAD)  # it flies a block a tick
    return head[0] + lead * vx, head[1] + lead * vy, head[2] + lead * vz


class DragonSlayer:
    """Plays the fight for a controller's player, who is anywhere in the End. It eats, and fights off endermen."""

    def __init__(self, controller: Controller) -> None:
        self._controller, self._world, self._player = controller, controller.world, controller.player
        self._travel = EndTravel(controller)
        self._breaker = CrystalBreaker(controller, self._travel)
        self._endermen = EndermanWatch(controller)
        self._next_blow = 0  # a tick

    def _of_kind(self, kind: str) -> list[EntityView]:
        return [entity for entity in self._world.entities(dimension="end") if entity.kind == kind and entity.health > 0]

    def kill_dragon(self, ticks: int = 60_000) -> Script:
        """Destroy the crystals, and then meet each charge with the sword. It ends when the dragon has no health left.

        It also ends if the player dies or leaves the End, or after `ticks`.
        """
        world, player, deadline = self._world, self._player, self._world.tick + ticks
        yield "noop"  # the dragon appears within a tick
        for dragon in self._of_kind("ender_dragon"):
            while dragon.health > 0 and player.health > 0 and player.dimension == "end" and world.tick < deadline:
                start = world.tick
                try:
                    yield from self._reaction(dragon) or self._guarded(self._next_job(dragon), dragon)
                except SkillFailed:
                    yield "noop"
                if world.tick == start:
                    yield "noop"

    def _next_job(self, dragon: EntityView) -> Script:
        player, travel = self._player, self._travel
        if food := self._next_meal():
            return self._controller.eat(food)
        is_healing = player.health < _FIT and player.food >= _HEALING_FOOD and travel.is_in_the_open()
        if (crystals := self._of_kind("end_crystal")) and not is_healing:
            return self._breaker.break_one(crystals)
        if level_distance(player.pos, (0, 0, 0)) > (INLAND if crystals else _HOME_RANGE) or not travel.is_in_the_open():
            return travel.go_to((0, 0, 0), INLAND - 4 if crystals else _HOME_RANGE / 3)
        return self._watch(dragon)

    def _next_meal(self) -> str | None:
        """Return what to eat now, if anything. It does not stop for that at the coast."""
        player = self._player
        if player.food <= _HUNGRY or (player.food < _HEALING_FOOD and player.health < FULL_FOOD):
            if not self._travel.is_at_coast():
                return next((food for food in _FOODS if player.count(food)), None)
        return None

    def _guarded(self, script: Script, dragon: EntityView) -> Script:
        """Run a script until something needs a reaction, or a meal is due that was not at its start."""
        is_meal = self._next_meal() is not None
        for step, action in zip(range(_TRY_TICKS), script, strict=False):
            yield action
            if step % 2 and self._reaction(dragon):
                return
            if step % 50 == 49 and not is_meal and self._next_meal():
                return

    def _reaction(self, dragon: EntityView) -> Script | None:
        """Return what cannot wait: meeting the dragon, fighting an angry enderman, or looking away from a calm one."""
        travel = self._travel
        if self._is_upon_us(dragon, _DIGGING_RANGE) and not travel.is_at_coast():  # where hurrying on is safer
            if travel.is_under_cover():
                return self._meet_under_cover(dragon)
            if self._is_upon_us(dragon):
                return self._meet(dragon)
        if (enderman := self._endermen.attacker()) and travel.is_in_the_open():
            return self._fight_off(enderman, dragon)
        return iter(["turn_up"]) if self._endermen.is_staring() and travel.is_in_the_open() else None

    def _is_upon_us(self, dragon: EntityView, charging_range: float = _CHARGING_RANGE) -> bool:
        distance = math.dist(dragon.pos, self._player.pos) if dragon.health > 0 else math.inf
        return distance < _PASSING_RANGE or (distance < charging_range and dragon.goal == "chase")

    def _arm(self) -> Script:
        if weapon := next((weapon for weapon in _SWORDS if self._player.count(weapon)), None):
            yield from self._controller.equip(weapon)

    def _fight_off(self, enderman: EntityView, dragon: EntityView) -> Script:
        yield from self._arm()
        for _ in range(_WAITING_TICKS):
            if enderman.health <= 0 or self._is_upon_us(dragon, _PASSING_RANGE + 5):
                return
            yield self._endermen.move_against(enderman)

    def _watch(self, dragon: EntityView) -> Script:
        yield from self._arm()
        for _ in range(_WAITING_TICKS):
            yield self._turn_to(dragon) or "noop"

    def _turn_to(self, dragon: EntityView) -> str | None:
        yaw, pitch = bearing(self._controller.eye, dragon.pos)
        return self._controller.turn(yaw, min(pitch, _WATCHING_PITCH), slack=8)

    def _meet(self, dragon: EntityView) -> Script:
        """Face the dragon while it passes, and strike whenever a blow counts: each also stills its head and wings."""
        yield from self._arm()
        for _ in range(_TRY_TICKS):
            if not self._is_upon_us(dragon):
                return
            distance = math.dist(dragon.pos, self._player.pos)
            if distance > _PASSING_RANGE + 2 and (enderman := self._endermen.attacker()):
                yield self._endermen.move_against(enderman)
                continue
            action = self._strike(dragon) if distance < _PASSING_RANGE + 2 else self._turn_to(dragon)
            yield action or ("turn_up" if self._endermen.is_staring() else "noop")

    def _meet_under_cover(self, dragon: EntityView) -> Script:
        """Dig a hole towards the dragon, which bites through any block, and strike its head through that."""
        controller, player = self._controller, self._player
        yield from self._travel.close_shaft()
        if pickaxe := controller.pickaxe():
            yield from controller.equip(pickaxe)
        yield from controller.face(bearing(player.pos, dragon.pos)[0], 0)
        yield from ["forward"] * 3  # from against the wall, looking up does not dig the roof
        for _ in range(_TRY_TICKS):
            if not self._is_upon_us(dragon, _DIGGING_RANGE) or not self._travel.is_under_cover():
                return
            eye = controller.eye
            if math.dist(eye, dragon.pos) < _PASSING_RANGE and self._is_in_reach(self._boxes(dragon)):
                yield "attack"
                continue
            yaw, pitch = bearing(eye, _coming_head(eye, dragon))
            yield controller.turn(yaw, min(max(pitch, _DIGGING_PITCHES[0]), _DIGGING_PITCHES[1]), 7) or "attack"

    @staticmethod
    def _boxes(dragon: EntityView) -> list[Box]:
        return [_box_of(name, base) for name, base in dragon.parts.items()]

    def _is_in_reach(self, boxes: list[Box]) -> bool:
        eye, look = self._controller.eye, direction(self._player.yaw, self._player.pitch)
        return any(_distance_along(eye, look, box) < _REACH for box in boxes)

    def _strike(self, dragon: EntityView) -> str | None:
        """Return the attack if it would count, or else a turn towards the nearest part."""
        eye, boxes = self._controller.eye, self._boxes(dragon)
        if self._world.tick >= self._next_blow and self._is_in_reach(boxes):
            self._next_blow = self._world.tick + _HIT_INTERVAL
            return "attack"
        lead = min(max(self._next_blow - self._world.tick, 1), 3)  # ticks
        x, y, z = (at - lead * (its - own) for at, its, own in zip(eye, dragon.vel, self._player.vel, strict=True))
        point = min((_nearest_point((x, y, z), box, 0.7) for box in boxes), key=lambda at: math.dist(at, (x, y, z)))
        return self._controller.turn(*bearing((x, y, z), point), slack=8) if point != (x, y, z) else None
