"""The scripted expert of Goals, which does the clauses of its goal in order and keeps off what the goal forbids."""

import contextlib
import math
from collections.abc import Callable, Sequence

from voxelgym import GoalClause, WorldView

from ..skills.actions import Script, SkillFailed
from ..skills.crafting import Crafter
from ..skills.geometry import SIDES, bearing, centre_of
from ..skills.hunting import Hunter
from .base import ScriptedExpert
from .goals_building import build
from .goals_yard import GROUND, Yard, YardDefender, YardGatherer

_PUSHING_STEPS = 4  # from the middle of a cell up against the next


def _persist(is_done: Callable[[], object], script: Callable[[], Script], yard: Yard) -> Script:
    """Run a script again and again until a condition holds. After a failure, it tries from somewhere else."""
    while not is_done():
        try:
            yield from script()
        except SkillFailed:
            yield "noop"
            with contextlib.suppress(SkillFailed):
                yield from yard.move_elsewhere()


class _Follower:
    """Does one clause at a time. It counts for itself, and so follows any goal, whether or not it is the world's."""

    def __init__(self, yard: Yard) -> None:
        self._yard, self._controller, self._player = yard, yard.controller, yard.controller.player
        self._crafter = Crafter(yard)
        self._crafter.gatherer = YardGatherer(yard)

    def obtain(self, clause: GoalClause) -> Script:
        """Mine more of an item."""
        item, wanted = clause.subject, self._player.count(clause.subject) + clause.amount
        return _persist(
            lambda: self._player.count(item) >= wanted, lambda: self._crafter.obtain(item, wanted), self._yard
        )

    craft = obtain  # what can be crafted here cannot be mined

    def place(self, clause: GoalClause) -> Script:
        """Put items on the ground."""
        item, left = clause.subject, self._player.count(clause.subject) - clause.amount

        def place_one() -> Script:
            yield from self._controller.place(item, lambda _, cell: cell[1] == GROUND)

        return _persist(lambda: self._player.count(item) <= left, place_one, self._yard)

    def reach(self, clause: GoalClause) -> Script:
        """Walk up against a block."""
        cells, touched = self._yard.find(clause.subject), []

        def touch() -> Script:
            x, y, z = min(cells, key=lambda cell: math.dist(cell, self._controller.feet))
            yield from self._yard.travel([(x + dx, y, z + dz) for dx, dz in SIDES])
            yield from self._controller.face(bearing(centre_of(self._controller.feet), centre_of((x, y, z)))[0])
            yield from ["forward"] * _PUSHING_STEPS
            touched.append(max(abs(self._player.pos[0] - x - 0.5), abs(self._player.pos[2] - z - 0.5)) < 0.85)

        return _persist(lambda: any(touched) or not cells, touch, self._yard)

    def defeat(self, clause: GoalClause) -> Script:
        """Hunt the nearest of a kind."""
        world = self._controller.world
        prey = [entity for entity in world.entities() if entity.kind == clause.subject]

        def hunt() -> Script:
            hunter = Hunter(self._crafter, YardDefender(self._yard))  # a new one, since it gives up on what got away
            if not (entity := hunter.find_target([clause.subject])):
                raise SkillFailed
            yield from hunter.pursue(entity, None, lambda: False)

        return _persist(
            lambda: sum(not one.exists or one.health <= 0 for one in prey) >= clause.amount, hunt, self._yard
        )

    def build(self, clause: GoalClause) -> Script:
        """Build a shape on free ground."""
        built = []

        def attempt() -> Script:
            yield from build(self._yard, clause)
            built.append(True)

        return _persist(lambda: built, attempt, self._yard)


class GoalsExpert(ScriptedExpert):
    """Plays Goals."""

    def goal_of(self, world: WorldView) -> Sequence[GoalClause]:
        """Return the goal to follow. A subclass may give another episode's, to measure how much the goal matters."""
        return world.players[0].clauses

    def play(self, world: WorldView) -> Script:
        """Do each clause in turn."""
        clauses = self.goal_of(world)
        banned = [clause.subject for clause in clauses if clause.forbidden and clause.verb == "reach"]
        follower = _Follower(Yard(world, self.actions, banned))
        for clause in clauses:
            if not clause.forbidden:
                yield from getattr(follower, clause.verb)(clause)
