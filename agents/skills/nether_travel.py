"""NetherTraveller: crossing the Nether to any cell, to a fortress's spawner, and back the way it came."""

import math
from collections.abc import Callable, Generator

import numpy as np

from voxelgym import Block, WorldView

from .actions import ActionSet, Script, SkillFailed
from .blaze_hunting import BlazeHunter
from .block_types import LAVA
from .bridging import BUILDING_BLOCKS, Bridger
from .controller import Controller
from .geometry import SIDES, Cell, cell_of, level_distance
from .nether_guard import NetherGuard
from .nether_routes import LEAST_PROGRESS, find_quarry, find_shaft, manhattan, plan_leg
from .supplies import MEALS
from .walking import Walker
from .world_around import around_player

Trip = Generator[str, None, bool]  # a script that returns whether it arrived
_TRIP_TICKS = 30_000
_FULL_STOCK, _SPARE_BLOCKS = 256, 24
_QUARRY_RADIUS, _LONG_BUILD = 16, 6  # blocks to look for rock in, before a leg that uses this many
_SHAFT_RANGE, _DROP = 40, 3  # this near to a goal and more than this above it, the way down comes first
_SAFE_DISTANCE, _LAST_STOP = 36, 10  # from a spawner: where to get onto its bridge, and where to end
_BERTH, _HALF_PLATFORM = 26, 3  # blocks: how far aside it passes a spawner, and how far that one's floor reaches
_HUNGRY, _HEALING_FOOD, _WOUNDED, _FULL_HEALTH = 12, 18, 16, 20
_DESPAWN_RANGE, _DEADLY_DROP, _MOST_RETREATS = 35, 8, 12  # blocks, with a margin; blocks; and retreats in one trip
_REST_TICKS, _MOST_FAILURES = 20, 30


def _stops_to_spawner(here: Cell, start: Cell, spawner: Cell) -> list[Cell]:
    """Return the cells by which to get onto a spawner's bridge and along it. Its fortress has this `start`."""
    (dx, _, dz), (x, _, z) = np.sign(np.subtract(spawner, start)).tolist(), np.subtract(here, start).tolist()
    length, along, aside = manhattan(start, (spawner[0], start[1], spawner[2])), x * dx + z * dz, z * dx - x * dz
    entry, berth = min(max(along, 0), length - _SAFE_DISTANCE), _BERTH if aside > 0 else -_BERTH
    stops = [(entry, 0), (length - _LAST_STOP, 0)]
    if abs(aside) <= _HALF_PLATFORM and entry < along <= length + _HALF_PLATFORM and 0 <= here[1] - start[1] <= _DROP:
        del stops[0]
    elif along > length - _BERTH:
        stops[:0] = [(min(along, length + _BERTH), berth)] * (abs(aside) < _BERTH) + [(entry, berth)]
    return [(start[0] + out * dx - side * dz, start[1], start[2] + out * dz + side * dx) for out, side in stops]


class NetherController(Controller):
    """Digs netherrack with a pickaxe while it is short of blocks to build with, and all else by hand."""

    def equip_for(self, block: Block) -> Script:
        """Take a pickaxe for a drop that is wanted, or else something that does not wear."""
        count = self.player.count
        if block in (Block.NETHERRACK, Block.COBBLESTONE) and sum(map(count, BUILDING_BLOCKS)) < _FULL_STOCK:
            yield from super().equip_for(block)
        elif (held := self.player.held) and self.content.items[held[0]].durability:
            if item := next(filter(count, BUILDING_BLOCKS), None):
                yield from self.equip(item)


class NetherTraveller:
    """Takes the first player across the Nether. It eats, rests and defends itself, and digs the blocks that it needs.

    It needs a pickaxe, and the actions of Speedrun, whose blocks break fast by hand.

    Attributes:
        controller: What it acts through. Its world reads the dimension that the player is in.
        walker: For short walks.
        guard: What runs its scripts.
        trail: The cells at which its legs ended, from where it set out.
    """

    def __init__(self, world: WorldView, actions: ActionSet) -> None:
        self.controller = NetherController(around_player(world), actions)
        self.walker, self.guard = Walker(self.controller), NetherGuard(self.controller)
        self._world, self._player, self._bridger = self.controller.world, self.controller.player, Bridger(self.walker)
        self.trail: list[Cell] = []
        self._deadline = self._retreats_left = 0

    def go_to(self, goal: Cell, ticks: int = _TRIP_TICKS) -> Trip:
        """Go to a cell, which need have no floor nor be open. Return whether it got there within some ticks."""
        self._deadline = self._world.tick + ticks
        return (yield from self._travel(goal))

    def go_to_spawner(self, ticks: int = _TRIP_TICKS) -> Trip:
        """Go to the nearest fortress, and along it to 10 blocks short of a spawner. Return whether it got there."""
        self._deadline, here = self._world.tick + ticks, self.controller.feet
        start, spawner = (self._world.locate(name, here) for name in ("fortress", "blaze_spawner"))
        stops = _stops_to_spawner(here, start, spawner)
        self._retreats_left = _MOST_RETREATS
        for index, stop in enumerate(stops):
            if not (yield from self._travel(stop, may_miss=True, may_be_above=index < len(stops) - 2, wary=True)):
                return False
        return True

    def fetch_rods(self, count: int, ticks: int = _TRIP_TICKS) -> Trip:
        """Go to a spawner and fight there, again if driven off, and withdraw. Return whether it has that many rods."""
        world, hunter, deadline = self._world, BlazeHunter(self.controller), self._world.tick + ticks
        while self._player.count("blaze_rod") < count:
            if world.tick >= deadline or not (yield from self.go_to_spawner(deadline - world.tick)):
                break
            yield "noop"
            yield from hunter.collect_rods(count, max(deadline - world.tick, 1))
        yield from hunter.withdraw()
        return self._player.count("blaze_rod") >= count

    def go_back(self, ticks: int = _TRIP_TICKS) -> Trip:
        """Retrace the trail, over its bridges and through its tunnels. Return whether it is back where it set out."""
        self._deadline, trail = self._world.tick + ticks, self.trail[:]
        while trail:
            nearest = min(range(len(trail)), key=lambda index: manhattan(trail[index], self.controller.feet) + index)
            if not (yield from self._travel(trail[nearest], may_miss=nearest > 0)):
                self.trail = trail
                return False
            del trail[nearest:]
        self.trail = []
        return True

    def _footing(self) -> Cell:
        """Return the cell that the player stands in. At an edge, that is not the one that its middle is over."""
        (x, _, z), feet = self._player.pos, self.controller.feet
        cells = [feet, *(cell_of((x + dx, feet[1], z + dz)) for dx in (-0.3, 0.3) for dz in (-0.3, 0.3))]
        return next((cell for cell in cells if not self.controller.is_clear((cell[0], cell[1] - 1, cell[2]))), feet)

    def _travel(self, goal: Cell, may_miss: bool = False, may_be_above: bool = False, wary: bool = False) -> Trip:
        """Go to a cell, or if allowed to somewhere near it or over it, by way of any detours that are needed.

        If `wary`, it does not stay on a bridge or a ledge near a shooter, one of whose hits would knock it off.
        """
        goals, failures = [goal], 0
        while goals:
            if self._world.tick > self._deadline or self._player.dimension != "nether" or failures > _MOST_FAILURES:
                return False
            if wary and self.guard.shooters and (way := self._way_out_of_range()):
                yield from self._fall_back(way)
            here = self._footing()
            if may_be_above:
                goals[0] = goal[0], max(goal[1], here[1]), goal[2]
            slack = 0 if not failures else _DROP if len(goals) > 1 else LEAST_PROGRESS * may_miss
            if self._player.on_ground and manhattan(here, goals[-1]) <= slack:
                goals.pop()
                continue
            script = self._chore() or self._leg(here, goals)
            outcome = yield from self.guard.protect(script, lambda: wary and self._way_out_of_range())
            failures = failures + 1 if outcome is False else 0 if outcome else failures
            if failures % 5 == 4:
                del goals[1:]
        return True

    def _is_over_a_drop(self) -> bool:
        """Return whether the player stands beside a deadly drop, and not on a fortress, which has parapets."""
        x, y, z = self._footing()
        blocks = self._world.get_blocks((x - 1, max(y - _DEADLY_DROP, 0), z - 1), (x + 1, y, z + 1))
        is_open = np.asarray(np.isin(blocks, (Block.AIR, *LAVA)).all(axis=1))
        return blocks[1, -2, 1] != Block.NETHER_BRICK and any(is_open[1 + dx, 1 + dz] for dx, dz in SIDES)

    def _way_out_of_range(self) -> list[Cell]:
        """Return the end of the trail, from a cell so far off that the shooters despawn, if the player must go back."""
        if not (self._retreats_left and self._player.on_ground and self._is_over_a_drop()):
            return []
        least = min(math.dist(self._player.pos, shooter) for shooter in self.guard.shooters) - _DROP
        for index in range(len(self.trail) - 1, -1, -1):
            gap = min(math.dist(self.trail[index], shooter) for shooter in self.guard.shooters)
            if not least < gap < _DESPAWN_RANGE:
                return self.trail[index:] if gap > least else []
        return []

    def _fall_back(self, way: list[Cell]) -> Script:
        """Retrace the end of the trail, and forget that part of it."""
        kept, self._retreats_left = self.trail[: len(self.trail) - len(way) + 1], self._retreats_left - 1
        for cell in way[::-1]:
            if not (yield from self._travel(cell, may_miss=True)):
                return
        self.trail = kept

    def _chore(self) -> Script | None:
        """Return what must be done before going on, if anything."""
        player = self._player
        if self._world.get_block(*self.controller.feet) in LAVA:
            return self._leave_lava()
        if not player.on_ground:
            return self.walker.land()
        if player.food <= _HUNGRY or (player.food < _HEALING_FOOD and player.health < _FULL_HEALTH):
            if meal := next(filter(player.count, MEALS), None):
                return self.controller.eat(meal)
        if player.health < _WOUNDED and player.food >= _HEALING_FOOD and not self.guard.is_under_fire():
            return self.controller.wait(_REST_TICKS)
        return None

    def _leave_lava(self) -> Script:
        """Swim for the last place that was safe."""
        yield self.walker.step_towards(self.trail[-1] if self.trail else self._player.pos, jump=True)

    def _leg(self, here: Cell, goals: list[Cell]) -> Script:
        """Go some way towards the last of the goals, or add to them a detour to a shaft or a quarry."""
        goal, stock = goals[-1], self._bridger.stock()
        if not self.trail or manhattan(here, self.trail[-1]) > _DROP:
            self.trail.append(here)
        route = plan_leg(self._world, here, goal, stock > 0, self.walker.blocked)
        if len(goals) == 1 and (detour := self._detour(here, goal, route, stock)):
            goals += detour
            yield "noop"
        elif route:
            yield from self._bridger.follow(route)
        else:
            yield from self.controller.wait(_REST_TICKS // 2)  # for a fire to go out, or a fluid to settle
            raise SkillFailed

    def _detour(self, here: Cell, goal: Cell, route: list[Cell] | None, stock: int) -> list[Cell]:
        """Return the cells to visit, last first, if the player must get down or get more blocks before a leg."""
        builds = sum(map(self._bridger.builds, route, route[1:])) if route else 0
        wanted = min(manhattan(here, goal) + _SPARE_BLOCKS, _FULL_STOCK - _SPARE_BLOCKS)
        if self.controller.pickaxe() and stock < wanted and (builds >= min(_LONG_BUILD, stock + 1) or not stock):
            if quarry := find_quarry(self._world, here, _QUARRY_RADIUS):
                return [quarry]
            if builds > stock or not stock:
                return self._retreat(lambda cell: find_quarry(self._world, cell, _QUARRY_RADIUS))
        is_high = here[1] > goal[1] + _DROP and (not route or route[-1][1] > max(here[1] - _DROP, goal[1]))
        if is_high and (not route or level_distance(here, goal) < _SHAFT_RANGE):
            return list(find_shaft(self._world, here, goal) or ())[::-1]
        return []

    def _retreat(self, find: Callable[[Cell], Cell | None]) -> list[Cell]:
        """Return the way back along the trail, last first, to the first cell that `find` gives for a part of it."""
        for index in range(len(self.trail) - 1, -1, -1):
            if found := find(self.trail[index]):
                return [found, *self.trail[index:]]
        return []
