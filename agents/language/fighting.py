"""Fighter: hand-to-hand fighting with whatever mobs the task has, going only by what is in sight."""

import math
from collections import Counter

import numpy as np

from ..skills.actions import Script, SkillFailed
from ..skills.geometry import SIDES, bearing, cell_of, direction, wrapped
from ..skills.self_defence import STRIKING_RANGE, Defender
from .controls import Hands
from .navigation import Navigator
from .seen_world import Sighting

WATCH_RANGE = 12.0  # blocks, within which entities are looked for between looks into the distance
_ALARM_RANGE, _ARCHER_RANGE, _CLOSE = 5.0, 9.0, 8.0  # blocks
_TOO_CLOSE = 2.6  # blocks from a monster, at which to give ground
_SHORT_FUSE = 24  # ticks left, at which to back off
_FIGHT_TICKS, _IGNORE_TICKS, _CHASE_TICKS = 240, 160, 900
_TOOL_DAMAGE = {"sword": 5, "axe": 4, "pickaxe": 3, "shovel": 2}  # to which the tier is added


class Fighter(Defender):
    """Fights and chases.

    Attributes:
        kills: How many of each kind it has killed.
    """

    def __init__(self, hands: Hands, navigator: Navigator) -> None:
        super().__init__(hands)
        self._hands, self._seen, self._navigator = hands, hands.seen, navigator
        self._monsters = {kind.name for kind in hands.content.kinds.values() if kind.group == "monster"}
        self.kills = Counter[str]()

    def attacker(self) -> Sighting | None:
        """Return the nearest monster that is close, in sight and after the player, as of the last scan."""
        eye, is_wary = self._hands.eye, self._seen.tick > self._ignore_until
        for monster in self._seen.sightings(self._monsters):
            if monster.in_sight and monster.view.exists and monster.view.goal != "wander":
                limit = (_ARCHER_RANGE if monster.kind == "skeleton" else _ALARM_RANGE) if is_wary else STRIKING_RANGE
                if math.dist(eye, monster.chest) < limit and self._hands.rays().sees(monster.chest):
                    return monster
        return None

    def arm(self) -> Script:
        """Equip the usable tool that does the most damage."""
        rows = [self._hands.content.items[tool] for tool in self._hands.tools()]
        if rows := [row for row in rows if row.tool in _TOOL_DAMAGE]:
            yield from self._hands.equip(max(rows, key=lambda row: _TOOL_DAMAGE[row.tool or ""] + (row.tier or 0)).name)

    def fight(self) -> Script:
        """Fight until nothing attacks. After a stand-off, ignore the monsters that are out of reach for a while."""
        deadline, kills = self._seen.tick + _FIGHT_TICKS, self.kills.total()
        yield from self.arm()
        while monster := self.attacker():
            if self._seen.tick > deadline + _FIGHT_TICKS * (self.kills.total() - kills):
                self._ignore_until = self._seen.tick + _IGNORE_TICKS
                return
            yield from self._strike(monster)

    def _can_step(self, sign: int, rise: int = 0) -> bool:
        """Return whether the ground just ahead or, with a `sign` of -1, behind is safe, and has nothing shunned."""
        if shunned := self._navigator.shunned:
            (x, y, z), (dx, _, dz) = self._hands.player.pos, direction(self._hands.player.yaw)
            x, y, z = cell_of((x + sign * dx, y, z + sign * dz))
            if np.isin(self._seen.memory.read((x - 1, y - 1, z - 1), (x + 1, y + 2, z + 1)), shunned).any():
                return False
        return super()._can_step(sign, rise)

    def _footwork(self, target: Sighting, distance: float) -> str:
        """Return the move to make while facing a target: away from a blast or a blow, or else into range."""
        fuse, keeps_away = target.view.fuse, target.kind == "skeleton" or target.kind not in self._monsters
        if fuse is not None and (fuse < _SHORT_FUSE or distance > STRIKING_RANGE) and self._can_step(-1):
            return "back"
        if distance < _TOO_CLOSE:
            return "back" if not keeps_away and self._can_step(-1) else "noop"
        if not keeps_away and target.view.goal != "wander" and distance < _ALARM_RANGE:
            return "noop"
        if self._can_step(1):
            return "sprint" if keeps_away else "forward"
        return "jump" if self._can_step(1, rise=1) else "noop"

    def _strike(self, target: Sighting) -> Script:
        """Take one step against a target that is in sight: turn, move and attack at once."""
        hands = self._hands
        (yaw, pitch), distance = bearing(hands.eye, target.chest), math.dist(hands.eye, target.chest)
        is_facing = abs(wrapped(yaw - hands.player.yaw)) < 50
        attacks = is_facing and distance < STRIKING_RANGE + 0.2
        move = self._footwork(target, distance) if is_facing else "noop"
        yield "+".join([hands.turn(yaw, pitch, slack=2) or "noop", move, "attack" if attacks else "noop"])
        is_alive = hands.content.kinds[target.kind].group in ("monster", "animal")
        if attacks and target.view.health <= 0 and (target.view.exists or not is_alive):
            self.kills[target.kind] += 1
        self._seen.scan(WATCH_RANGE)

    def close_on(self, target: Sighting) -> Script:
        """Go a few cells towards where a target was last seen."""
        (x, y, z), distance = cell_of(target.pos), math.dist(self._hands.player.pos, target.pos)
        stands = [(x + dx, y + dy, z + dz) for dx, dz in (*SIDES, (0, 0)) for dy in (-1, 0, 1)]
        yield from self._navigator.travel(stands, max_cells=max(int(distance) - 3, 3))
        yield "noop"
        self._seen.scan(distance + WATCH_RANGE)

    def kill(self, first: Sighting) -> Script:
        """Chase one entity and attack it, until it is dead or lost. Fails if that takes too long."""
        deadline = self._seen.tick + _CHASE_TICKS + 10 * math.dist(self._hands.player.pos, first.pos)
        yield from self.arm()
        self._seen.scan(math.dist(self._hands.eye, first.pos) + WATCH_RANGE)
        while target := self._seen.latest(first):
            if self._seen.tick > deadline:
                raise SkillFailed
            distance = math.dist(self._hands.eye, target.chest)
            is_near = target.in_sight and distance < _CLOSE and self._hands.rays().sees(target.chest)
            if is_near and (distance < STRIKING_RANGE or self._can_step(1) or self._can_step(1, rise=1)):
                yield from self._strike(target)
            else:
                yield from self.close_on(target)
