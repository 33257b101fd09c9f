"""Routes through the Nether, a leg at a time: walking, tunnelling, bridging, pillaring up and digging down.

Nearly every cell can be entered somehow, so a best-first search would visit most of them. The costs to go are found
for a whole box at once instead, by value iteration. Costs are in ticks, with some added for risk.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from voxelgym import Block, WorldView

from .geometry import Cell
from .pathfinding import BlockMap, around, beside, swept, under

ROCK = frozenset({Block.NETHERRACK, Block.NETHER_BRICK, Block.COBBLESTONE, Block.GLOWSTONE, Block.DIRT, Block.STONE})
_FLOORS = ROCK | {Block.SOUL_SAND, Block.GRAVEL, Block.OBSIDIAN, Block.NETHER_BRICK_STAIRS, Block.BEDROCK}
_NEVER = 10_000  # a cost. The sum of three fits 16 bits
_WALK, _DIG, _STEP, _BRIDGE, _PILLAR, _SOUL_SAND, _TURN = 5, 8, 6, 26, 26, 8, 4
_EDGE, _SHORE, _BY_FIRE, _HALF_HEART, _AIRBORNE = 4, 14, 30, 80, 120
_ALONG, _UP, _DOWN = 34, 15, 45  # the estimated costs of each block that is left to go after a leg
_SAFE_FALL, _MOST_FALL = 3, 6
_AHEAD, _BEHIND, _ABOVE_AND_BELOW = 20, 6, 10  # how far a leg's box reaches
LEAST_PROGRESS = 6  # blocks by which a leg must end nearer to its goal
_MOST_ROUNDS, _QUIET_ROUNDS = 120, 10
_SHAFT_MARGINS = 20, 48, 96
_SHAFT_WORTH, _LEAST_SHAFT = 8, 4  # blocks of detour for each block of descent, and the least descent


def manhattan(start: Cell, end: Cell) -> int:
    """Return the number of moves along the axes from one cell to another."""
    return sum(abs(a - b) for a, b in zip(start, end, strict=True))


class Move(NamedTuple):
    """One kind of move in a box's flat arrays: how it changes the index, and its cost from each cell."""

    offset: int
    costs: np.ndarray


def _digging_costs(block_map: BlockMap, blocked: np.ndarray) -> np.ndarray:
    """Return the cost of making each cell clear. No cell may touch lava, or be under gravel or the box's top."""
    gravel = block_map.blocks == Block.GRAVEL
    costs = np.where(block_map.blocks == Block.AIR, 0, np.where(block_map.any_of(ROCK) | gravel, _DIG, _NEVER))
    costs[around(block_map.lava) | under(gravel) | blocked] = _NEVER
    for axis in range(3):
        np.moveaxis(costs, axis, 0)[[0, -1]] = _NEVER
    return costs


def _floors(block_map: BlockMap) -> np.ndarray:
    """Return the cells that have a floor. Gravel over a hollow is none."""
    blocks = block_map.blocks
    return under(block_map.any_of(_FLOORS) & ~((blocks == Block.GRAVEL) & under(~block_map.solid, -1)), -1)


def _moves(block_map: BlockMap, blocked: np.ndarray, can_build: bool) -> list[Move]:
    blocks, dig = block_map.blocks, _digging_costs(block_map, blocked)
    air, up, east = blocks == Block.AIR, blocks.shape[2], blocks[0].size
    risk = _EDGE * beside(air & under(air, -1) & under(air, -2)) + _SHORE * beside(air & under(block_map.lava, -1))
    risk += _BY_FIRE * beside(blocks == Block.FIRE) + _SOUL_SAND * under(blocks == Block.SOUL_SAND, -1)
    body, floor = _WALK + risk + dig + under(dig), np.where(_floors(block_map), 0, _NEVER)
    building = 0 if can_build else _NEVER
    level = body + np.minimum(floor, np.where(under(air, -1), _BRIDGE + building, _NEVER))

    def move(offset: int, at_end: np.ndarray, at_start: np.ndarray | int = 0) -> Move:
        costs = np.roll(at_end.ravel(), -offset) + np.ravel(at_start)
        return Move(offset, np.minimum(costs, _NEVER).astype(np.int16))

    headroom, stepping = under(dig, 2), body + floor + _STEP
    moves = [move(up, risk + under(dig) + _PILLAR + building)]
    for side in (1, -1, east, -east):
        moves += [move(side, level), move(side + up, stepping, headroom), move(side - up, stepping + headroom)]
    landing = floor + risk + _WALK + _DIG
    for fall in range(1, _MOST_FALL + 1):  # through the floor
        moves.append(move(-fall * up, landing + under(dig, fall - 1) + _HALF_HEART * max(fall - _SAFE_FALL, 0)))
        landing = landing + np.where(under(dig, fall - 1) == 0, 0, _NEVER)
    return moves


def _ends(block_map: BlockMap, start: Cell, goal: Cell) -> np.ndarray:
    """Return the estimated cost to go from each cell at which a leg may end: one that is well nearer to the goal."""
    (x, y, z), (width, height, length) = np.subtract(block_map.corner, goal).tolist(), block_map.blocks.shape
    dx, dy, dz = np.ogrid[x : x + width, y : y + height, z : z + length]
    left = abs(dx) + abs(dy) + abs(dz)
    costs = _ALONG * (abs(dx) + abs(dz)) + np.maximum(-_UP * dy, _DOWN * dy) + 2 * np.maximum(abs(dx), abs(dz))
    costs = costs + _AIRBORNE * (~_floors(block_map) & (left > 0))
    may_end = (left <= max(manhattan(start, goal) - LEAST_PROGRESS, 0)) & (dy <= max(start[1] - goal[1], 0) + 2)
    return np.where(may_end, costs - costs.min(), _NEVER).astype(np.int16).ravel()


def _costs_to_go(moves: list[Move], ends: np.ndarray, first: int) -> np.ndarray:
    """Relax every move until the cost from the cell `first` has stopped falling."""
    margin, size = max(abs(move.offset) for move in moves), len(ends)
    padded = np.pad(ends, margin, constant_values=_NEVER)
    values, total, quiet = padded[margin:-margin], np.empty_like(ends), 0
    for _ in range(_MOST_ROUNDS):
        before = values[first]
        for offset, costs in moves:
            np.minimum(values, np.add(costs, padded[margin + offset : margin + offset + size], out=total), out=values)
        quiet = quiet + 1 if before == values[first] < _NEVER else 0
        if quiet == _QUIET_ROUNDS:
            break
    return values


def plan_leg(
    world: WorldView, start: Cell, goal: Cell, can_build: bool, blocked: Callable[[BlockMap], np.ndarray]
) -> list[Cell] | None:
    """Return the cells of the feet from `start` to the goal, or to somewhere well nearer to it, or None.

    `blocked` gives the mask of a map's cells that must not be entered.
    """
    reach = np.array([_AHEAD, _ABOVE_AND_BELOW, _AHEAD])
    lo = np.maximum(np.minimum(start, goal) - _BEHIND, start - reach)
    hi = np.minimum(np.maximum(start, goal) + _BEHIND, start + reach)
    block_map = BlockMap(world, tuple(lo.tolist()), tuple(hi.tolist()))
    shape, corner = block_map.blocks.shape, np.array(block_map.corner)
    moves, ends = (
        _moves(block_map, blocked(block_map) & ~block_map.mask([goal]), can_build),
        _ends(block_map, start, goal),
    )
    path = [int(np.ravel_multi_index(tuple(start - corner), shape))]
    values, heading = _costs_to_go(moves, ends, path[0]), 0
    if values[path[0]] >= _NEVER:
        return None
    while values[here := path[-1]] < ends[here]:
        choices = ((o, costs.item(here)) for o, costs in moves if costs.item(here) < _NEVER)
        heading = min((cost + values.item(here + o) + _TURN * (o != heading), o) for o, cost in choices)[1]
        path.append(here + heading)
    return _cut_short([(x, y, z) for x, y, z in (np.stack(np.unravel_index(path, shape), axis=1) + corner).tolist()])


def _cut_short(route: list[Cell]) -> list[Cell]:
    """Return a route up to where it would step onto a block that it has dug out itself."""
    cleared: set[Cell] = set()
    for index, (here, (x, y, z)) in enumerate(pairwise(route)):
        if here[::2] != (x, z) and (x, y - 1, z) in cleared:
            return route[: index + 1]
        cleared.update(swept(here, (x, y, z)))
    return route


def find_shaft(world: WorldView, start: Cell, goal: Cell) -> tuple[Cell, Cell] | None:
    """Return the top and bottom cells of a way down through thick rock, from the height of `start` towards the goal's.

    A player cannot build downwards, so this is its only way down from a shelf or a bridge.
    """
    needed = start[1] - goal[1]
    for margin in _SHAFT_MARGINS:
        x0, _, z0 = (np.minimum(start, goal) - margin).tolist()
        x1, _, z1 = (np.maximum(start, goal) + margin).tolist()
        block_map = BlockMap(world, (x0, goal[1] - 1, z0), (x1, start[1] - 2, z1))
        rock = block_map.any_of(ROCK)
        depths = np.logical_and.accumulate((rock & ~beside(~rock))[:, ::-1], axis=1).sum(axis=1)
        x, z = np.ogrid[x0 : x1 + 1, z0 : z1 + 1]
        length = abs(x - start[0]) + abs(z - start[2]) + abs(x - goal[0]) + abs(z - goal[2])
        scores = np.where(depths >= min(needed, _LEAST_SHAFT), length - _SHAFT_WORTH * depths, _NEVER)
        i, k = map(int, np.unravel_index(scores.argmin(), scores.shape))
        if scores[i, k] < _NEVER and (depths[i, k] >= needed - _SAFE_FALL or margin == _SHAFT_MARGINS[-1]):
            return (x0 + i, start[1], z0 + k), (x0 + i, start[1] - int(depths[i, k]), z0 + k)
    return None


def find_quarry(world: WorldView, start: Cell, radius: int) -> Cell | None:
    """Return the nearest cell, not too near, that is deep in netherrack at about the height of `start`."""
    block_map = BlockMap.centred(world, start, radius, 6)
    hollow = around(around(block_map.blocks != Block.NETHERRACK))
    cells = block_map.cells(~(hollow | under(hollow)))
    distances = abs(cells - start) @ (1, 3, 1)
    distances[abs(cells - start)[:, ::2].sum(axis=1) < 2 * _BEHIND] = _NEVER
    if not len(cells) or distances.min() == _NEVER:
        return None
    x, y, z = cells[distances.argmin()].tolist()
    return x, y, z
