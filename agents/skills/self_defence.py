"""Defender: watching for monsters while another skill runs, and fighting off those that come close."""

import math
from collections.abc import Callable, Generator

from voxelgym import EntityView

from .actions import Script, SkillFailed
from .block_types import LAVA
from .body import EYE_HEIGHT
from .controller import Controller
from .crosshair import first_hit
from .enemy_tracking import MONSTERS
from .fireballs import strike_back
from .geometry import Point, bearing, cell_of, direction, level_distance

Outcome = Generator[str, None, bool | None]  # a script that returns how it ended
STRIKING_RANGE = 3.2  # blocks from the eyes to the middle of a body
_NEUTRAL = frozenset({"zombie_pigman", "enderman"})
DEFENDED_KINDS = MONSTERS | _NEUTRAL | {"blaze"}
_ARCHERS = "skeleton", "blaze"
_WEAPONS = (
    "diamond_sword",
    "iron_sword",
    "stone_sword",
    "iron_pickaxe",
    "wooden_sword",
    "stone_pickaxe",
    "wooden_pickaxe",
)
_CHEST_HEIGHTS = {"spider": 0.55, "pig": 0.55, "chicken": 0.4, "cow": 0.9, "sheep": 0.9, "boat": 0.3, "minecart": 0.4}
_CHEST_HEIGHTS["enderman"] = 0.75  # its legs: a look at its middle from nearby makes it teleport
_ALARM_RANGE, _ARCHER_RANGE = 5.5, 9.0  # blocks, within which a monster is a threat, and an archer or an enderman
_ENDERMAN_REACH = 3.3  # blocks between the feet, at which a blow first lands
_SHORT_FUSE = 24  # ticks left, at which to back off from a creeper
_FIGHT_TICKS, _IGNORE_TICKS = 200, 120  # the longest fight, and the time for which it then ignores distant monsters
_NEAREST_SPAWN, _CLOSING_SPEED = 20.0, 0.4  # blocks, and blocks a tick: they bound how soon a threat can come
_WATCH_TICKS = 4  # between checks for monsters
_WATCHES_PER_REVIEW = 5  # such checks between calls of `should_stop`
_REST_TICKS = 4  # after a failure


def chest_of(entity: EntityView) -> Point:
    """Return the point of an entity to aim at."""
    x, y, z = entity.pos
    return x, y + _CHEST_HEIGHTS.get(entity.kind, 1.3), z


class Defender:
    """Fights at close quarters on any terrain, with the best weapon in the inventory.

    It leaves calm pigmen and endermen alone: it holds a blow that would hit one, and looks away from an enderman.
    """

    def __init__(self, controller: Controller) -> None:
        self._controller, self._world, self._player = controller, controller.world, controller.player
        self._ignore_until = self._calm_until = 0  # ticks
        self.retreating = False  # set it to get away from skeletons, instead of charging them
        self.spares_endermen = True  # clear it to let a script stare at one
        self._bystanders: list[EntityView] = []  # the calm pigmen and endermen

    def protect(self, script: Script, should_stop: Callable[[], bool] = lambda: False) -> Outcome:
        """Run a script, but break it off to fight a monster, to dig out of fallen sand, or if `should_stop` says so.

        Returns True if the script finished, False if it failed, and None if it was broken off.
        """
        controller = self._controller
        period = max(_WATCH_TICKS // controller.actions.ticks_per_step, 1)
        try:
            for step, action in enumerate(script):
                yield self._harmless(action)
                if step % period == 0:
                    if self.threat():
                        yield from self.fight()
                        return None
                    if self._is_staring():
                        yield "turn_down" if self._player.pitch < controller.pitch_limit else "turn_up"
                        return None
                    if controller.is_buried():
                        yield from controller.dig_out()
                        return None
                if step % (_WATCHES_PER_REVIEW * period) == period and should_stop():
                    return None
        except SkillFailed:
            yield from controller.wait(_REST_TICKS)
            yield from controller.dig_out()
            if self.threat():
                yield from self.fight()
            return False
        return True

    def _harmless(self, action: str) -> str:
        """Return an action, or "noop" in place of an attack that has a bystander in the crosshair."""
        if action == "attack" and self._bystanders and (hit := first_hit(self._controller, self._bystanders)):
            if not hit.angry and (self.spares_endermen or hit.kind != "enderman"):
                return "noop"
        return action

    def _is_staring(self) -> bool:
        endermen = (e for e in self._bystanders if self.spares_endermen and e.kind == "enderman")
        return any(enderman.exists and enderman.charge for enderman in endermen)

    def threat(self) -> EntityView | None:
        """Return a ghast's fireball that is coming, or the nearest monster that is close, in sight and hostile."""
        if (tick := self._world.tick) < self._calm_until:
            return None
        eye = self._controller.eye
        found = [(e.kind, e) for e in self._world.entities()]
        for fireball in (e for kind, e in found if kind == "ghast_fireball" and strike_back(self._controller, e)):
            return fireball
        mobs = [(kind, e) for kind, e in found if kind in DEFENDED_KINDS]
        self._bystanders = [e for kind, e in mobs if kind in _NEUTRAL and not e.angry]
        monsters = [(math.dist(eye, chest_of(e)), e) for kind, e in mobs if kind not in _NEUTRAL or e.angry]
        monsters.sort(key=lambda pair: pair[0])
        gap = min(monsters[0][0] if monsters else _NEAREST_SPAWN, _NEAREST_SPAWN) - _ARCHER_RANGE
        is_sudden = any(kind in ("enderman", "ghast") for kind, _ in found)  # one teleports, the other shoots from afar
        self._calm_until = tick + (0 if is_sudden else int(gap / _CLOSING_SPEED))
        for distance, monster in monsters:
            archer = monster.kind in _ARCHERS
            wary = tick > self._ignore_until and not (archer and self.retreating)
            limit = (
                (_ARCHER_RANGE if archer or monster.kind == "enderman" else _ALARM_RANGE) if wary else STRIKING_RANGE
            )
            if distance < limit and monster.health > 0:
                if monster.goal != "wander" and self._controller.rays().sees(chest_of(monster)):
                    return monster
        return None

    def arm(self) -> Script:
        """Equip the best weapon that the player has."""
        if weapon := next((weapon for weapon in _WEAPONS if self._player.count(weapon)), None):
            yield from self._controller.equip(weapon)

    def fight(self) -> Script:
        """Fight until there is no threat. After a stand-off, ignore the monsters that are out of reach for a while."""
        deadline = self._world.tick + _FIGHT_TICKS
        yield from self.arm()
        while monster := self.threat():
            action = self._harmless(self._move_against(monster))
            if self._world.tick > deadline or (action == "noop" and monster.kind in _ARCHERS):
                self._ignore_until = self._world.tick + _IGNORE_TICKS
                return
            if action == "noop":
                deadline -= 3 * self._controller.actions.ticks_per_step
            yield action

    def _move_against(self, monster: EntityView) -> str:
        """Return the next action: back away from a creeper's blast, attack, charge an archer, or wait."""
        if monster.kind == "ghast_fireball":
            return strike_back(self._controller, monster) or "noop"
        if monster.kind == "enderman":
            return self.move_against_enderman(monster) or "noop"
        distance = math.dist(self._controller.eye, chest_of(monster))
        if (
            monster.fuse is not None
            and (monster.fuse < _SHORT_FUSE or distance > STRIKING_RANGE)
            and self._can_step(-1)
        ):
            return self._controller.turn(bearing(self._controller.eye, monster.pos)[0], slack=40) or "back"
        if distance < STRIKING_RANGE:
            return self.turn_to(monster) or "attack"
        return (self.close_in(monster) if monster.kind in _ARCHERS else self.turn_to(monster)) or "noop"

    def move_against_enderman(self, enderman: EntityView) -> str | None:
        """Return a blow, or a turn towards where an enderman's legs will come within reach, or None to wait.

        It comes back from each blow just as it can be hurt again, so a player who is ready is not hit.
        """
        controller, (x, y, z), here = self._controller, enderman.pos, self._player.pos
        distance = level_distance(here, (x, y, z))
        if distance < _ENDERMAN_REACH + 1 and first_hit(controller, [enderman]):
            return "attack"
        rise = y - here[1] if enderman.on_ground or abs(y - here[1]) > 1.5 else min(y - here[1], 0.0)
        drop = EYE_HEIGHT - _CHEST_HEIGHTS["enderman"] - rise * (distance < 2 * _ENDERMAN_REACH)
        pitch = math.degrees(math.atan2(drop, min(distance, _ENDERMAN_REACH)))
        return controller.turn(bearing(here, (x, y, z))[0], slack=4) or controller.turn(self._player.yaw, pitch, 4)

    def close_in(self, entity: EntityView) -> str | None:
        """Return the next action straight towards an entity, or None if the ground is not safe."""
        if turn := self._controller.turn(bearing(self._controller.eye, entity.pos)[0], slack=20):
            return turn
        if self._can_step(1):
            return "forward"
        return "jump" if self._player.on_ground and self._can_step(1, rise=1) else None

    def turn_to(self, entity: EntityView) -> str | None:
        """Return the next turn towards an entity, or None if the crosshair is on it."""
        eye, chest = self._controller.eye, chest_of(entity)
        slack = max(8.0, math.degrees(math.atan2(0.3, math.dist(eye, chest))))
        return self._controller.turn(*bearing(eye, chest), slack=slack)

    def _can_step(self, sign: int, rise: int = 0) -> bool:
        """Return whether there is safe ground just ahead or, with a `sign` of -1, behind; `rise` blocks up."""
        (x, y, z), (dx, _, dz) = self._player.pos, direction(self._player.yaw)
        for distance in (0.7 * sign, 1.4 * sign):
            column = [cell_of((x + dx * distance, y + rise + dy + 0.2, z + dz * distance)) for dy in range(1, -4, -1)]
            clear = [self._controller.is_clear(cell) for cell in column]
            if all(clear) or any(self._world.get_block(*cell) in LAVA for cell in column):
                return False
            if abs(distance) < 1 and not all(clear[:2]):
                return False
        return True
