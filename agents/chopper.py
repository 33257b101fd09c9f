"""A scripted tree-chopper.

Its plan is a generator that yields an intent for each step: fell what is in reach, pick up the logs, walk to the next
tree. Whatever it fails at, it shuns for a while, so that it never stays stuck.
"""

import math
from collections import Counter
from collections.abc import Generator, Iterator
from typing import Any

from voxelgym import Block, WorldView

from .steering import Intent, Point, Steering, bearing
from .survey import EYE_HEIGHT, OPEN, WATER, Cell, Survey, cell_of, centre_of, swept

_NEAR, _FAR = 14, 32  # blocks surveyed on each side
_DROP_DETOUR, _NEAR_BUDGET, _FAR_BUDGET = 14, 24, 400  # the dearest routes, in blocks walked
_HIGHEST_LOG = 5  # over the feet
_LOOK_AHEAD = 5  # cells of a route
_WALKING_PITCH = 6.0
_TURNING_STEPS = 20  # enough to face any way
_STRIKE_TICKS, _STUCK_TICKS, _SHUN_TICKS = 240, 30, 600
_MOST_APPROACHES = 3
_ROAM_DISTANCE = 20
_GOLDEN_ANGLE = 137.5  # headings this far apart never repeat


class Chopper:
    """Plays one world of `env`, which is an unwrapped env or vector env. Call `act` once before each step."""

    def __init__(self, env: Any) -> None:
        self._steering = Steering(env)
        self._seed, self._tick = -1, 0
        self._plan: Iterator[Intent] = iter(())

    def act(self, world: WorldView) -> Any:
        if world.seed != self._seed or world.tick <= self._tick:
            self._plan = _Plan(world, self._steering).run()
        self._seed, self._tick = world.seed, world.tick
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

    @property
    def _feet(self) -> Cell:
        x, y, z = self._player.pos
        return cell_of((x, y + 0.01, z))

    @property
    def _eye(self) -> Point:
        x, y, z = self._player.pos
        return x, y + EYE_HEIGHT, z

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
        if self._world.get_block(*cell_of(self._eye)) in WATER:
            yield Intent(self._player.yaw, _WALKING_PITCH, jump=True)
            return
        near = Survey(self._world, self._feet, _NEAR)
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
        far = Survey(self._world, self._feet, _FAR)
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

    def _aim(self, survey: Survey, cell: Cell) -> tuple[float, float] | None:
        eye, (x, y, z) = self._eye, centre_of(cell)
        for rise in (0.0, -0.35, 0.35):
            aim = self._steering.nearest_aim(self._player, *bearing(eye, (x, y + rise, z)))
            if survey.can_strike(eye, *aim, cell):
                return aim
        return None

    def _log_in_reach(self, survey: Survey, logs: list[Cell]) -> Cell | None:
        feet = self._feet
        logs = sorted((log for log in logs if math.dist(log, feet) < 6), key=lambda c: math.dist(c, feet))
        return next((log for log in logs if feet in _stands_for(log) and self._aim(survey, log)), None)

    def _route_to_drop(self, survey: Survey) -> list[Cell] | None:
        drops = [entity.pos for entity in self._world.entities() if entity.item == "log"]
        drops = [drop for drop in drops if math.dist(drop, self._player.pos) < _DROP_DETOUR / 2]

        def picks_up(cell: Cell) -> bool:
            x, _, z = centre_of(cell)
            close = (max(abs(dx - x), abs(dz - z)) < 0.9 and -0.5 < y - cell[1] < 2.2 for dx, y, dz in drops)
            return cell not in self._tried and any(close)

        return survey.route(self._feet, picks_up, self._shunned, _DROP_DETOUR) if drops else None

    def _route_to_log(self, survey: Survey, logs: list[Cell], budget: float) -> list[Cell] | None:
        stands = {cell for log in logs for cell in _stands_for(log)} - self._tried.keys()
        return survey.route(self._feet, stands.__contains__, self._shunned, budget) if stands else None

    def _route_away(self, survey: Survey) -> list[Cell] | None:
        """With no tree in sight, it holds one heading for as long as that leads anywhere."""
        x, _, z = feet = self._feet
        dx, dz = -math.sin(math.radians(self._heading)), math.cos(math.radians(self._heading))
        route = survey.route(
            feet, lambda cell: (cell[0] - x) * dx + (cell[2] - z) * dz > _ROAM_DISTANCE, self._shunned, _FAR_BUDGET
        )
        if not route:
            self._heading += _GOLDEN_ANGLE
        return route

    def _strike(self, survey: Survey, cell: Cell) -> Generator[Intent, None, bool]:
        """Breaks a block, and any leaves before it. Returns whether it is gone."""
        deadline = self._world.tick + _STRIKE_TICKS
        while self._world.get_block(*cell) not in OPEN:
            if self._world.tick > deadline:
                self._shunned[cell] = self._world.tick + _SHUN_TICKS
                return False
            if not (aim := self._aim(survey, cell)) or self._world.get_block(*cell_of(self._eye)) in WATER:
                return False
            yield Intent(*aim, attack=True)
        return True

    def _follow(self, route: list[Cell]) -> Iterator[Intent]:
        """Returns at the end of the route, or as soon as it no longer suits."""
        reached, steps, since = 0, 0, self._world.tick
        while reached < len(route) - 1:
            feet, survey = self._feet, Survey(self._world, self._feet, _LOOK_AHEAD + 1)
            if (progress := self._place_on(route, reached)) > reached:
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
            yield self._stride(survey, route[reached + 1 : reached + 1 + _LOOK_AHEAD])
            steps += 1
        if route:
            self._tried[route[-1]] = self._world.tick + _SHUN_TICKS

    def _place_on(self, route: list[Cell], reached: int) -> int:
        """The furthest cell of a route that the player has come to. It may pass beside all but the last."""
        x, y, z = self._player.pos
        for index in range(min(reached + _LOOK_AHEAD, len(route) - 1), reached, -1):
            to_x, _, to_z = centre_of(route[index])
            slack = 0.5 if index == len(route) - 1 else 0.65
            if max(abs(to_x - x), abs(to_z - z)) < slack and -0.3 < y - route[index][1] < 1.3:
                return index
        return reached

    def _stride(self, survey: Survey, cells: list[Cell]) -> Intent:
        """Heads for the furthest of the next cells that is a straight walk away, which cuts the grid's corners."""
        pos, feet = self._player.pos, self._feet
        level = (cell for cell in reversed(cells) if cell[1] == cells[0][1] == feet[1])
        goal = next((cell for cell in level if survey.is_plain_walk(pos, cell)), cells[0])
        yaw, _ = bearing(pos, centre_of(goal))
        return Intent(yaw, _WALKING_PITCH, walk=True, jump=goal[1] > feet[1] or survey[feet] in WATER)
