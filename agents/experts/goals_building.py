"""Building the shapes of Goals: finding free ground, and placing blocks in an order that keeps the rest in sight."""

import math

from voxelgym import Block, GoalClause

from ..skills.actions import Script, SkillFailed
from ..skills.controller import Controller
from ..skills.geometry import SIDES, Cell
from .goals_yard import GROUND, Yard

_JUMP_STEPS = 20  # more than a jump lasts
_TRIES = 40  # at one cell, which an animal may be standing in


def _layout(shape: str | None, size: int) -> list[Cell]:
    """Return the cells of a shape as (aside, up, ahead) from the builder's feet, in the order in which to fill them."""
    if shape == "tower":
        return [(0, up, 0) for up in range(size)]
    across = sorted(range(-(size // 2), size - size // 2), key=abs, reverse=True)
    if shape == "square":
        return [(aside, 0, ahead) for ahead in range(size, 0, -1) for aside in across]
    return [(aside, up, 2) for up in range(2 if shape == "wall" else 1) for aside in across]


def _site(yard: Yard, layout: list[Cell]) -> tuple[Cell, list[Cell]]:
    """Return the nearest place to stand that has free and level ground for a layout, and the cells to fill from it."""
    block_map, feet = yard.survey(), yard.controller.feet
    columns = {(aside, ahead) for aside, _, far in layout for ahead in range(far + 1)}
    animals = [entity.pos for entity in yard.controller.world.entities() if entity.kind not in ("item", "xp_orb")]
    free = {
        (x, z)
        for x, y, z in block_map.find(Block.AIR)
        if y == GROUND
        and block_map[x, y - 1, z] != Block.AIR
        and block_map[x, y + 1, z] == block_map[x, y + 2, z] == Block.AIR
        and all(max(abs(x + 0.5 - i), abs(z + 0.5 - k)) > 1 for i, _, k in animals)
    }
    for x, z in sorted(free, key=lambda cell: (math.dist(cell, feet[::2]), cell)):
        for dx, dz in SIDES if (x, GROUND, z) not in yard.forbidden else ():
            if all((x + dx * ahead + dz * aside, z + dz * ahead - dx * aside) in free for aside, ahead in columns):
                cells = [
                    (x + dx * far + dz * aside, GROUND + up, z + dz * far - dx * aside) for aside, up, far in layout
                ]
                return (x, GROUND, z), cells
    raise SkillFailed


def _place_underfoot(controller: Controller, cell: Cell, item: str) -> Script:
    """Jump, and fill the cell that the feet have just left."""
    yield from controller.face(controller.player.yaw, 90)
    yield from controller.settle()
    yield "hop"
    for _ in range(_JUMP_STEPS):
        if not controller.is_clear(cell):
            return
        yield f"place_{item}" if controller.player.pos[1] > cell[1] + 1 else "noop"
    raise SkillFailed


def _place_ahead(controller: Controller, cell: Cell, item: str) -> Script:
    for _ in range(_TRIES):
        if not (aim := controller.rays().aim_to_fill(cell)):
            break
        yield from controller.face(*aim)
        yield f"place_{item}"
        if not controller.is_clear(cell):
            return
    raise SkillFailed


def build(yard: Yard, clause: GoalClause) -> Script:
    """Build a clause's shape. Fails if something gets in the way."""
    stand, cells = _site(yard, _layout(clause.shape, clause.amount))
    yield from yard.travel([stand])
    yield from yard.controller.settle()
    for cell in cells:
        yield from (_place_underfoot if clause.shape == "tower" else _place_ahead)(
            yard.controller, cell, clause.subject
        )
