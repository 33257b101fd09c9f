"""Fighting off the monsters that come close."""

import math

from voxelgym import EntityView

from ..experts.base import Script
from .controller import Limbs
from .enemy_tracking import MONSTERS
from .geometry import Point, bearing, cell_of, direction
from .survey import LAVA

STRIKING_RANGE = 3.2  # from the eyes to the middle of a body
_WEAPONS = "iron_sword", "stone_sword", "iron_pickaxe", "wooden_sword", "stone_pickaxe", "wooden_pickaxe"
_CHEST_HEIGHTS = {"spider": 0.55, "pig": 0.55, "chicken": 0.4, "cow": 0.9, "sheep": 0.9, "boat": 0.3, "minecart": 0.4}
_ALARM_RANGE, _ARCHER_RANGE = 5.5, 9.0
_SHORT_FUSE = 24  # ticks left, at which to back off from a creeper
_FIGHT_TICKS, _TRUCE_TICKS = 200, 120
_NEAREST_SPAWN, _CLOSING_SPEED = 20.0, 0.4  # blocks, and blocks a tick


def chest_of(entity: EntityView) -> Point:
    x, y, z = entity.pos
    return x, y + _CHEST_HEIGHTS.get(entity.kind, 1.3), z


class Guard:
    def __init__(self, limbs: Limbs) -> None:
        self._limbs, self._world, self._player = limbs, limbs.world, limbs.player
        self._truce = self._calm_until = 0
        self.retreating = False  # from archers, instead of charging them

    def threat(self) -> EntityView | None:
        """The nearest monster that is close, in sight and after the player."""
        if (tick := self._world.tick) < self._calm_until:
            return None
        eye = self._limbs.eye
        monsters = [(math.dist(eye, chest_of(e)), e) for e in self._world.entities() if e.kind in MONSTERS]
        monsters.sort(key=lambda pair: pair[0])
        gap = min(monsters[0][0] if monsters else _NEAREST_SPAWN, _NEAREST_SPAWN) - _ARCHER_RANGE
        self._calm_until = tick + int(gap / _CLOSING_SPEED)
        for distance, monster in monsters:
            archer = monster.kind == "skeleton"
            wary = tick > self._truce and not (archer and self.retreating)
            limit = (_ARCHER_RANGE if archer else _ALARM_RANGE) if wary else STRIKING_RANGE
            if distance < limit and monster.health > 0:
                if monster.goal != "wander" and self._limbs.view().sees(chest_of(monster)):
                    return monster
        return None

    def arm(self) -> Script:
        if weapon := next((weapon for weapon in _WEAPONS if self._player.count(weapon)), None):
            yield from self._limbs.equip(weapon)

    def fight(self) -> Script:
        """After a stand-off it gets on with its work for a while."""
        deadline = self._world.tick + _FIGHT_TICKS
        yield from self.arm()
        while foe := self.threat():
            action = self._move_against(foe)
            if self._world.tick > deadline or (action == "noop" and foe.kind == "skeleton"):
                self._truce = self._world.tick + _TRUCE_TICKS
                return
            if action == "noop":
                deadline -= 3 * self._limbs.rules.ticks_per_step
            yield action

    def _move_against(self, foe: EntityView) -> str:
        distance = math.dist(self._limbs.eye, chest_of(foe))
        if foe.fuse is not None and (foe.fuse < _SHORT_FUSE or distance > STRIKING_RANGE) and self._can_step(-1):
            return self._limbs.turn(bearing(self._limbs.eye, foe.pos)[0], slack=40) or "back"
        if distance < STRIKING_RANGE:
            return self.turn_to(foe) or "attack"
        return (self.close_in(foe) if foe.kind == "skeleton" else self.turn_to(foe)) or "noop"

    def close_in(self, entity: EntityView) -> str | None:
        """The next move straight towards it, if the ground allows."""
        if turn := self._limbs.turn(bearing(self._limbs.eye, entity.pos)[0], slack=20):
            return turn
        if self._can_step(1):
            return "forward"
        return "jump" if self._player.on_ground and self._can_step(1, rise=1) else None

    def turn_to(self, entity: EntityView) -> str | None:
        eye, chest = self._limbs.eye, chest_of(entity)
        slack = max(8.0, math.degrees(math.atan2(0.3, math.dist(eye, chest))))
        return self._limbs.turn(*bearing(eye, chest), slack=slack)

    def _can_step(self, sign: int, rise: int = 0) -> bool:
        """Whether there is safe ground just ahead, or with -1 behind."""
        (x, y, z), (dx, _, dz) = self._player.pos, direction(self._player.yaw)
        for distance in (0.7 * sign, 1.4 * sign):
            column = [cell_of((x + dx * distance, y + rise + dy + 0.2, z + dz * distance)) for dy in range(1, -4, -1)]
            clear = [self._limbs.is_clear(cell) for cell in column]
            if all(clear) or any(self._world.get_block(*cell) in LAVA for cell in column):
                return False
            if abs(distance) < 1 and not all(clear[:2]):
                return False
        return True
