"""NetherGuard: running a skill while striking back fireballs, fending off monsters and sparing pigmen."""

import math
from collections.abc import Callable

from voxelgym import EntityView

from .actions import Script, SkillFailed
from .body import COASTING
from .controller import Controller
from .crosshair import first_hit
from .fireballs import strike_back
from .footwork import MOVES, Footwork
from .geometry import Point, direction
from .self_defence import DEFENDED_KINDS, STRIKING_RANGE, Defender, Outcome, chest_of

_SHOOTERS = frozenset({"blaze", "skeleton"})
_AT_AN_EDGE = "sneak", "sneak_back"  # actions after which the player might slide off, if its script stopped
_NEAR = 12  # blocks, within which a monster is watched in every step
_SHOOTER_RANGE = 20  # blocks: a little more than those within which one notices the player
_QUICK_WATCH, _SLOW_WATCH = 3, 10  # ticks between looks round, with a ghast or a blaze about and without
_FLOOR_RADIUS, _STRIDE = 8, 0.3  # blocks: of the floor that it maps, and of one step with a margin
_FIGHT_TICKS, _TRUCE_TICKS = 200, 80  # the longest fight, and the time for which it then charges nothing


class NetherGuard:
    """Keeps watch for a controller's player.

    Attributes:
        shooters: Where the blazes and skeletons within 20 blocks were, when it last looked.
    """

    def __init__(self, controller: Controller) -> None:
        self._controller, self._world, self._player = controller, controller.world, controller.player
        self._defender, self._next_look, self._next_charge = Defender(controller), 0, 0
        self._fireballs: list[EntityView] = []
        self._volleys: list[EntityView] = []  # the fireballs of blazes
        self._near: list[EntityView] = []
        self.shooters: list[Point] = []
        self._footwork: Footwork | None = None

    def protect(self, script: Script, should_stop: Callable[[], object] = bool) -> Outcome:
        """Run a script, but hold back any blow that would hit a calm pigman, and break it off to meet a threat.

        It also breaks it off if a shooter is near and `should_stop` says so.

        Returns True if the script finished, False if it failed, and None if it was broken off.
        """
        try:
            for action in script:
                yield self._harmless(action)
                if self._player.on_ground and action not in _AT_AN_EDGE:
                    if self._defence():
                        yield from self._defend()
                        return None
                    if self.shooters and should_stop():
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
        self.shooters = [e.pos for kind, e in entities if kind in _SHOOTERS and math.dist(e.pos, pos) < _SHOOTER_RANGE]
        self._volleys = [e for kind, e in entities if kind == "small_fireball"]
        expects_fire = self._fireballs or any(kind in ("ghast", "blaze") for kind, _ in entities)
        self._next_look = tick + (_QUICK_WATCH if expects_fire else _SLOW_WATCH)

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
            if fireball.exists and (action := strike_back(self._controller, fireball)):
                return action
        action = self._fight() if self._near else None
        return self._dodging(action) if self._volleys else action

    def _dodging(self, action: str | None) -> str | None:
        """Return an action, or a step out of the line of a blaze's fireball if there is a floor to step onto."""
        player, (x, y, z) = self._player, self._controller.feet
        self._volleys = [e for e in self._volleys if e.exists]
        if not player.on_ground or self._controller.is_clear((x, y - 1, z)):
            return action
        if not self._footwork or self._footwork.heights.get((x, z)) != y:
            self._footwork = Footwork(self._controller, [(x, y, z)], _FLOOR_RADIUS)
        step = self._footwork.dodging(action or "noop", self._volleys) if self._footwork.heights else "noop"
        if step not in MOVES:
            return action
        (at_x, _, at_z), (vx, _, vz), (dx, _, dz) = player.pos, player.vel, direction(player.yaw + MOVES[step])
        tile = math.floor(at_x + COASTING * vx + _STRIDE * dx), math.floor(at_z + COASTING * vz + _STRIDE * dz)
        return step if tile in self._footwork.heights else "noop"

    def _fight(self) -> str | None:
        eye = self._controller.eye
        for monster in self._near:
            if monster.exists and math.dist(eye, chest := chest_of(monster)) < STRIKING_RANGE and monster.health > 0:
                if monster.goal != "wander" and self._controller.rays().sees(chest):
                    return next(self._defender.arm(), None) or self._defender.turn_to(monster) or "attack"
        return self._charge() if self._world.tick >= self._next_charge else None

    def _charge(self) -> str | None:
        """Return the next action towards a blaze or a skeleton that attacks from the same floor, if that is safe."""
        shooting = [e for e in self._near if e.kind in _SHOOTERS and e.health > 0 and e.goal != "wander"]
        if not shooting:
            return None
        pos = self._player.pos
        shooter = min(shooting, key=lambda e: math.dist(e.pos, pos))
        if abs(shooter.pos[1] - pos[1]) < 3 and (action := self._defender.close_in(shooter)):
            return next(self._defender.arm(), "sprint" if action == "forward" else action)  # skeletons back away
        self._next_charge = self._world.tick + _TRUCE_TICKS
        return None
