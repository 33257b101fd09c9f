"""NetherGuard: running a skill while striking back fireballs, fending off monsters and sparing pigmen."""

import math

from voxelgym import EntityView

from .actions import Script, SkillFailed
from .controller import Controller
from .crosshair import first_hit
from .geometry import Point, bearing
from .self_defence import DEFENDED_KINDS, STRIKING_RANGE, Defender, Outcome, chest_of

_SHOOTERS = frozenset({"blaze", "skeleton"})
_AT_AN_EDGE = "sneak", "sneak_back"  # actions after which the player might slide off, if its script stopped
_NEAR = 12  # blocks, within which a monster is watched in every step
_QUICK_WATCH, _SLOW_WATCH = 3, 10  # ticks between looks round, with a ghast about and without
_DANGEROUS_MISS = 2.8  # blocks by which a fireball may pass the eyes, and still be worth striking
_STRIKE_AT, _IN_REACH = 2.6, 4.2  # blocks from the eyes to a fireball's middle
_FIGHT_TICKS, _TRUCE_TICKS = 200, 80  # the longest fight, and the time for which it then charges no skeleton


class NetherGuard:
    """Keeps watch for a controller's player. It dodges nothing, since the player may be on a narrow bridge."""

    def __init__(self, controller: Controller) -> None:
        self._controller, self._world, self._player = controller, controller.world, controller.player
        self._defender, self._next_look, self._next_charge = Defender(controller), 0, 0
        self._fireballs: list[EntityView] = []
        self._near: list[EntityView] = []

    def protect(self, script: Script) -> Outcome:
        """Run a script, but hold back any blow that would hit a calm pigman, and break it off to meet a threat.

        Returns True if the script finished, False if it failed, and None if it was broken off.
        """
        try:
            for action in script:
                yield self._harmless(action)
                if self._player.on_ground and action not in _AT_AN_EDGE and self._defence():
                    yield from self._defend()
                    return None
        except SkillFailed:
            yield "noop"
            return False
        return True

    def is_under_fire(self) -> bool:
        """Return whether a blaze or a skeleton is after the player, so that it is no place to rest."""
        return any(e.kind in _SHOOTERS and e.goal != "wander" for e in self._world.entities())

    def _look_round(self) -> None:
        if (tick := self._world.tick) < self._next_look:
            return
        entities, pos = [(e.kind, e) for e in self._world.entities()], self._player.pos
        self._fireballs = [e for kind, e in entities if kind == "ghast_fireball"]
        self._near = [e for kind, e in entities if kind in DEFENDED_KINDS and math.dist(e.pos, pos) < _NEAR]
        has_ghast = self._fireballs or any(kind == "ghast" for kind, _ in entities)
        self._next_look = tick + (_QUICK_WATCH if has_ghast else _SLOW_WATCH)

    def _harmless(self, action: str) -> str:
        """Return an action, or "noop" in place of an attack that has a calm pigman in its crosshair."""
        if action == "attack" and self._near and (hit := first_hit(self._controller, self._near)):
            return "noop" if hit.kind == "zombie_pigman" and not hit.angry else action
        return action

    def _defend(self) -> Script:
        deadline = self._world.tick + _FIGHT_TICKS
        while self._world.tick < deadline and (action := self._defence()):
            yield self._harmless(action)
        if self._world.tick >= deadline:
            self._next_charge = deadline + _TRUCE_TICKS

    def _defence(self) -> str | None:
        """Return the next action against the most pressing threat, or None if there is none."""
        self._look_round()
        for fireball in self._fireballs:
            if fireball.exists and (action := self._strike_back(fireball)):
                return action
        eye = self._controller.eye if self._near else (0, 0, 0)
        for monster in self._near:
            if monster.exists and math.dist(eye, chest := chest_of(monster)) < STRIKING_RANGE and monster.health > 0:
                if monster.goal != "wander" and self._controller.rays().sees(chest):
                    return next(self._defender.arm(), None) or self._defender.turn_to(monster) or "attack"
        return self._charge() if self._world.tick >= self._next_charge else None

    def _charge(self) -> str | None:
        """Return the next action towards a skeleton that is shooting from the same floor, if the ground is safe."""
        if not (shooting := [e for e in self._near if e.kind == "skeleton" and e.exists and e.goal == "shoot"]):
            return None
        pos = self._player.pos
        skeleton = min(shooting, key=lambda e: math.dist(e.pos, pos))
        if abs(skeleton.pos[1] - pos[1]) < 1.5 and (action := self._defender.close_in(skeleton)):
            return next(self._defender.arm(), "sprint" if action == "forward" else action)  # it backs away at a walk
        self._next_charge = self._world.tick + _TRUCE_TICKS
        return None

    def _strike_back(self, fireball: EntityView) -> str | None:
        """Return the next action to meet a fireball where it will come within reach, or None if it will not."""
        (x, y, z), velocity, eye = fireball.pos, fireball.vel, self._controller.eye
        if not (speed := math.hypot(*velocity)):
            return None
        middle: Point = x, y + 0.5, z
        way, distance = [part / speed for part in velocity], math.dist(middle, eye)
        ahead = sum(part * (to - at) for part, to, at in zip(way, eye, middle, strict=True))
        miss_squared = distance**2 - ahead**2
        if ahead < 0 or miss_squared > _DANGEROUS_MISS**2:
            return None
        flight = max(ahead - math.sqrt(max(_STRIKE_AT**2 - miss_squared, 0)), 0)
        yaw, pitch = bearing(eye, (x + flight * way[0], y + 0.5 + flight * way[1], z + flight * way[2]))
        return "attack" if distance < _IN_REACH else self._controller.turn(yaw, pitch, slack=2) or "noop"
