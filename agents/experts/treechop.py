"""A scripted tree-chopper.

Its plan is a generator that yields an intent for each step: fell what is in reach, pick up the logs, walk to the next
tree. Whatever it fails at, it shuns for a while, so that it never stays stuck.
"""

import math
from collections import Counter
from collections.abc import Generator, Iterator
from typing import Any

from voxelgym import Block, WorldView

from ..skills.body import eye_of, feet_of
from ..skills.geometry import GOLDEN_ANGLE, Aim, Cell, bearing, cell_of, centre_of, direction
from ..skills.steering import Intent, Steering
from ..skills.survey import LOOK_AHEAD, OPEN, WATER, Survey, place_on, swept
from .base import EpisodeWatch

_NEAR, _FAR = 14, 32  # blocks surveyed on each side
_DROP_DETOUR, _NEAR_BUDGET, _FAR_BUDGET = 14, 24, 400  # the dearest routes, in blocks walked
_HIGHEST_LOG = 5  # over the feet
_PASSING, _ARRIVING = 0.65, 0.5  # blocks off a cell's middle: it may pass beside all of a route but the end
_WALKING_PITCH = 6.0
_TURNING_STEPS = 20  # enough to face any way
_STRIKE_TICKS, _STUCK_TICKS, _SHUN_TICKS = 240, 30, 600
_MOST_APPROACHES = 3
_ROAM_DISTANCE = 20


class Chopper:
    """Plays one world of `env`, which is an unwrapped env or vector env. Call `act` once before each step."""

    def __init__(self, env: Any) -> None:
        self._steering = Steering(env)
        self._episodes = EpisodeWatch()
        self._plan: Iterator[Intent] = iter(())

    def act(self, world: WorldView) -> Any:
        if self._episodes.is_new(world):
            self._plan = _Plan(world, self._steering).run()
        return self._steering.action(world.players[0], next(self._plan))


def _stands_for(log: Cell) -> Iterator[Cell]:
    """Where to stand to cut a log: a little way off if it is low, and under the crown if it is high."""
    x, y, z = log
    for rise in range(-1, _HIGHEST_LOG + 1):
        span = 2 if rise <= 2 else 1
        for dx in range(-span, span + 1):
            yield from ((x + dx, y - rise, z + dz) for dz in range(-span, span + 1) if dx * dx + dz * dz <= 5)


class _Plan:
    """One episode."""

    def __init__(self, world: WorldView, steering: Steering) -> None:
        self._world, self._player, self._steering = world, world.players[0], steering
        self._shunned: dict[Cell, int] = {}  # logs and places, each with the tick at which to try it again
        self._tried: dict[Cell, int] = {}  # the same, for places that were reached in the hope of a log
        self._approaches: Counter[Cell] = Counter()
        self._heading: float = self._player.yaw

    def run(self) -> Iterator[Intent]:
        while True:
            tick = self._world.tick
            self._shunned, self._tried = (
                {cell: until for cell, until in cells.items() if until > tick} for cells in (self._shunned, self._tried)
            )
            yield from self._next_job()
            if self._world.tick == tick:  # the job was over before it began
                yield Intent(self._heading, _WALKING_PITCH, walk=True, jump=True)

    def _next_job(self) -> Iterator[Intent]:
        if self._world.get_block(*cell_of(eye_of(self._player))) in WATER:
            yield Intent(self._player.yaw, _WALKING_PITCH, jump=True)
            return
        near = Survey(self._world, feet_of(self._player), _NEAR)
        logs = self._logs(near)
        for wanted in ([log for log in logs if near.is_bare(log)], logs):  # crowns last: inside one, it sees nothing
            if log := self._log_in_reach(near, wanted):
                yield from self._strike(near, log)
                return
            if route := self._route_to_drop(near):
                yield from self._follow(route)
                return
            if route := self._route_to_log(near, wanted, _NEAR_BUDGET):
                yield from self._follow(route)
                if route[-1] in self._tried:
                    self._count_approach([log for log in wanted if route[-1] in _stands_for(log)])
                return
        far = Survey(self._world, feet_of(self._player), _FAR)
        yield from self._follow(self._route_to_log(far, self._logs(far), _FAR_BUDGET) or self._route_away(far) or [])

    def _count_approach(self, logs: list[Cell]) -> None:
        """A log that cannot be hit has dozens of places to try it from, so it is given up after a few."""
        self._approaches.update(logs)
        for log in logs:
            if self._approaches[log] > _MOST_APPROACHES:
                self._shunned[log] = self._world.tick + _SHUN_TICKS * self._approaches[log]

    def _logs(self, survey: Survey) -> list[Cell]:
        """The lowest log of each trunk: cut from below, the rest drop to the ground and not onto the leaves."""
        logs = set(survey.find(Block.LOG)) - self._shunned.keys()
        return sorted(log for log in logs if (log[0], log[1] - 1, log[2]) not in logs)

    def _aim(self, survey: Survey, cell: Cell) -> Aim | None:
        eye, (x, y, z) = eye_of(self._player), centre_of(cell)
        for rise in (0.0, -0.35, 0.35):
            aim = self._steering.nearest_aim(self._player, *bearing(eye, (x, y + rise, z)))
            if survey.can_strike(eye, *aim, cell):
                return aim
        return None

    def _log_in_reach(self, survey: Survey, logs: list[Cell]) -> Cell | None:
        feet = feet_of(self._player)
        logs = sorted((log for log in logs if math.dist(log, feet) < 6), key=lambda c: math.dist(c, feet))
        return next((log for log in logs if feet in _stands_for(log) and self._aim(survey, log)), None)

    def _route_to_drop(self, survey: Survey) -> list[Cell] | None:
        drops = [entity.pos for entity in self._world.entities() if entity.item == "log"]
        drops = [drop for drop in drops if math.dist(drop, self._player.pos) < _DROP_DETOUR / 2]

        def picks_up(cell: Cell) -> bool:
            x, _, z = centre_of(cell)
            close = (max(abs(dx - x), abs(dz - z)) < 0.9 and -0.5 < y - cell[1] < 2.2 for dx, y, dz in drops)
            return cell not in self._tried and any(close)

        return survey.route(feet_of(self._player), picks_up, self._shunned, _DROP_DETOUR) if drops else None

    def _route_to_log(self, survey: Survey, logs: list[Cell], budget: float) -> list[Cell] | None:
        stands = {cell for log in logs for cell in _stands_for(log)} - self._tried.keys()
        return survey.route(feet_of(self._player), stands.__contains__, self._shunned, budget) if stands else None

    def _route_away(self, survey: Survey) -> list[Cell] | None:
        """With no tree in sight, it holds one heading for as long as that leads anywhere."""
        x, _, z = feet = feet_of(self._player)
        dx, _, dz = direction(self._heading)
        route = survey.route(
            feet, lambda cell: (cell[0] - x) * dx + (cell[2] - z) * dz > _ROAM_DISTANCE, self._shunned, _FAR_BUDGET
        )
        if not route:
            self._heading += GOLDEN_ANGLE
        return route

    def _strike(self, survey: Survey, cell: Cell) -> Generator[Intent, None, bool]:
        """Breaks a block, and any leaves before it. Returns whether it is gone."""
        deadline = self._world.tick + _STRIKE_TICKS
        while self._world.get_block(*cell) not in OPEN:
            if self._world.tick > deadline:
                self._shunned[cell] = self._world.tick + _SHUN_TICKS
                return False
            if not (aim := self._aim(survey, cell)) or self._world.get_block(*cell_of(eye_of(self._player))) in WATER:
                return False
            yield Intent(*aim, attack=True)
        return True

    def _follow(self, route: list[Cell]) -> Iterator[Intent]:
        """Returns at the end of the route, or as soon as it no longer suits."""
        reached, steps, since = 0, 0, self._world.tick
        while reached < len(route) - 1:
            feet = feet_of(self._player)
            survey = Survey(self._world, feet, LOOK_AHEAD + 1)
            if (progress := place_on(route, reached, self._player.pos, _PASSING, _ARRIVING)) > reached:
                reached, steps, since = progress, 0, self._world.tick
                continue
            ahead = route[reached + 1]
            stuck = steps > _TURNING_STEPS and self._world.tick > since + _STUCK_TICKS
            obstacle = next((cell for cell in swept(route[reached], ahead) if survey[cell] not in OPEN), None)
            if obstacle and not stuck and self._aim(survey, obstacle):
                stuck = not (yield from self._strike(survey, obstacle))
                steps, since = 0, self._world.tick
                if not stuck:
                    continue
            if stuck:
                self._shunned[ahead] = self._world.tick + _SHUN_TICKS
            if stuck or feet[1] < min(route[reached][1], ahead[1]) - 1:
                return
            yield self._stride(survey, survey.waypoint(self._player, route, reached))
            steps += 1
        if route:
            self._tried[route[-1]] = self._world.tick + _SHUN_TICKS

    def _stride(self, survey: Survey, goal: Cell) -> Intent:
        feet = feet_of(self._player)
        yaw, _ = bearing(self._player.pos, centre_of(goal))
        return Intent(yaw, _WALKING_PITCH, walk=True, jump=goal[1] > feet[1] or survey[feet] in WATER)
