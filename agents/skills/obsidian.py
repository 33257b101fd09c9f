"""ObsidianMiner: finding a pool of lava in the deep caves, pouring water on it, and mining what that makes."""

import math

import numpy as np

from voxelgym import Block

from .actions import Script, SkillFailed
from .geometry import GOLDEN_ANGLE, SIDES, Cell, bearing, direction, level_distance
from .pathfinding import BlockMap, beside, under
from .shafts import descend, find_shaft, step_to_middle
from .supplies import Supplies

_POOL = 10  # the y of the surface of every pool
_RADII = 16, 48  # blocks round the player, in which to look for one
_FLOOD, _PLENTY, _WORTH = 3, 14, 3  # blocks that water is sure to reach; cells; and blocks of tunnel that each is worth
_NEAR, _LEG = 10, 20  # blocks: the reach of one pouring, and of one route
_LOWEST_SHAFT = 40  # from below this height it takes the stairs
_SPREADING_TICKS, _DRAINING_TICKS, _PICKUP_TICKS = 40, 60, 14


def _sums_within(values: np.ndarray, reach: int) -> np.ndarray:
    """Return, for each cell of a layer, the sum over the square round it."""
    for axis in (0, 1):
        values = sum(np.roll(values, shift, axis) for shift in range(-reach, reach + 1)) + np.zeros_like(values)
    return values


class ObsidianMiner:
    """Gets obsidian with a water bucket, which it keeps, and a diamond pickaxe. It mines none that touches lava."""

    def __init__(self, supplies: Supplies) -> None:
        self._supplies, self._walker, self._controller = supplies, supplies.walker, supplies.controller
        self._world, self._player = self._controller.world, self._controller.player
        self._bank: Cell | None = None  # where it is going to pour
        self._poured: Cell | None = None  # where its water is, until it has scooped that up
        self._spent: set[Cell] = set()  # banks that it has poured from, or could not reach
        self._heading: float = self._player.yaw

    def mine(self, count: int) -> Script:
        """Go on until the player has some number of blocks. It may fail, and can be started again."""
        player, gatherer = self._player, self._supplies.crafter.gatherer
        while player.count("obsidian") < count or self._poured:
            if self._poured:
                yield from self._scoop(self._poured)
            elif drops := gatherer.drops("obsidian"):
                yield from gatherer.fetch(drops[0])
            elif not player.count("diamond_pickaxe"):
                yield from self._supplies.tool("diamond_pickaxe")
            elif cell := self._nearest_obsidian():
                yield from self._dig(cell)
            elif not player.count("water_bucket"):
                yield from self._supplies.water(1)
            else:
                yield from self._go_and_pour()

    def _layers(self, radius: int) -> BlockMap:
        """Return the map round the player whose layer 2 is the surface of the pools."""
        x, _, z = self._controller.feet
        return BlockMap(self._world, (x - radius, _POOL - 2, z - radius), (x + radius, _POOL + 3, z + radius))

    def _nearest_obsidian(self) -> Cell | None:
        """Return the nearest obsidian of a pool whose drop can neither burn nor float away, or None."""
        feet = self._controller.feet
        if abs(feet[1] - _POOL) > _NEAR:
            return None
        block_map = self._layers(_NEAR)
        safe = (block_map.blocks == Block.OBSIDIAN) & ~block_map.leaky & under(block_map.open)
        safe &= under(block_map.solid, -1) & ~self._walker.blocked(block_map)
        safe[[0, -1]] = safe[:, 3:] = safe[:, :, [0, -1]] = False
        cells: list[Cell] = [tuple(cell) for cell in block_map.cells(safe).tolist()]
        return min(cells, key=lambda cell: math.dist(cell, feet), default=None)

    def _dig(self, cell: Cell) -> Script:
        """Dig a block and stand where it was, which picks it up."""
        (x, y, z), controller, held = cell, self._controller, self._player.count("obsidian")
        try:
            if controller.feet in [(x + dx, y, z + dz) for dx, dz in SIDES]:
                yield from self._walker.follow([controller.feet, cell])
            else:
                yield from self._walker.travel([(x, y + 1, z)])
                yield from controller.dig(cell)
        except SkillFailed:
            self._walker.avoid(cell)
            raise
        for _ in range(_PICKUP_TICKS):
            if self._player.count("obsidian") == held:
                yield "noop"

    def _best_bank(self) -> Cell | None:
        """Return the cell beside a pool to pour from: one that is near, and has much shallow lava round it."""
        for radius in _RADII:
            block_map = self._layers(radius)
            bare = block_map.lava & under(block_map.open)
            shallow = bare & under(block_map.solid, -1) & ~beside(block_map.lava & ~bare)
            banks = under(beside(bare) & block_map.solid, -1) & ~block_map.water & ~block_map.mask(self._spent)
            yields = np.minimum(_sums_within(shallow[:, 2].astype(int), _FLOOD), _PLENTY)
            banks[[0, -1]] = banks[:, :, [0, -1]] = False
            if len(places := np.argwhere(banks[:, 3] & (yields > _FLOOD))):
                costs = np.abs(places - radius).sum(axis=1) - _WORTH * yields[tuple(places.T)]
                i, k = places[costs.argmin()].tolist()
                return block_map.corner[0] + i, _POOL + 1, block_map.corner[2] + k
        return None

    def _go_and_pour(self) -> Script:
        """Go one stage of the way to a bank, and pour if that reaches it."""
        if not (bank := self._bank or self._best_bank()):
            yield from self._explore()
            return
        self._bank = bank
        try:
            if self._controller.feet[1] > _LOWEST_SHAFT and not self._supplies.overland.is_underground():
                yield from self._sink_shaft(bank)
            elif math.dist(self._controller.feet, bank) > _LEG:
                yield from self._tunnel_towards(bank)
            else:
                yield from self._walker.travel([bank], buried=True)
                yield from self._pour(bank)
        except SkillFailed:
            self._spent |= {(bank[0] + dx, bank[1], bank[2] + dz) for dx in range(-2, 3) for dz in range(-2, 3)}
            self._bank = None
            raise

    def _explore(self) -> Script:
        """Move on along one heading, until that fails, over the surface or by a tunnel."""
        (x, y, z), (dx, _, dz) = self._controller.feet, direction(self._heading)
        try:
            if self._supplies.overland.is_underground():
                yield from self._tunnel_towards((x + round(2 * _LEG * dx), y, z + round(2 * _LEG * dz)))
            else:
                yield from self._supplies.overland.leg(self._heading)
        except SkillFailed:
            self._heading += GOLDEN_ANGLE
            raise

    def _sink_shaft(self, bank: Cell) -> Script:
        """Walk to the surface over a bank, and dig straight down as near to it as is safe."""
        if not (shaft := find_shaft(self._walker, (bank[0], bank[1] + 1, bank[2]))):
            yield from self._tunnel_towards(bank)
            return
        while (distance := level_distance(self._player.pos, shaft.mouth)) > _LEG:
            yield from self._supplies.overland.leg(bearing(self._player.pos, shaft.mouth)[0], distance - _NEAR)
        try:
            yield from self._walker.travel([shaft.mouth])
            yield from descend(self._controller, shaft)
        except SkillFailed:
            self._walker.avoid(shaft.mouth)
            raise

    def _tunnel_towards(self, place: Cell) -> Script:
        """Dig part of the way to a place, keeping over the pools."""
        feet = self._controller.feet
        x, y, z = (start + min(max(end - start, -_NEAR), _NEAR) for start, end in zip(feet, place, strict=True))
        goals = [(x + i, max(y, _POOL + 2) + j, z + k) for i in range(-2, 3) for j in range(3) for k in range(-2, 3)]
        yield from self._walker.travel(goals, buried=True)

    def _hold_still(self, cell: Cell, ticks: int) -> Script:
        """Stay in the middle of a cell, against any current."""
        for _ in range(ticks):
            yield step_to_middle(self._controller, cell) or "noop"

    def _pour(self, bank: Cell) -> Script:
        """Empty the bucket at the player's feet, and wait for the water to cover the pool."""
        yield from self._controller.face(self._player.yaw, 90)
        self._poured, self._bank = bank, None
        self._spent.add(bank)
        yield "place_water_bucket"
        yield from self._hold_still(bank, _SPREADING_TICKS)

    def _scoop(self, cell: Cell) -> Script:
        """Take back the water that was poured, and wait for the rest to drain. It tries once."""
        controller, self._poured = self._controller, None
        if not self._player.count("bucket"):
            return
        yield from controller.equip("bucket")
        if controller.feet == cell:
            yield from controller.face(self._player.yaw, 90)
        else:
            if not controller.rays().aim_at(cell):
                yield from self._walker.travel([cell])
            yield from controller.face(*controller.rays().aim_at(cell) or (self._player.yaw, 90))
        yield "use"
        for _ in range(0, _DRAINING_TICKS, 5):
            if self._layers(_NEAR).water[:, 2:4].any():
                yield from self._hold_still(controller.feet, 5)
