"""The scripts of place, build, dig, till and shelter: changing chosen cells."""

import itertools
import math
from collections.abc import Callable, Collection, Generator
from typing import cast

from voxelgym import UNKNOWN_BLOCK, Block

from ..skills.actions import Script, SkillFailed
from ..skills.aiming import RayCaster
from ..skills.block_types import PASSABLE, WATER
from ..skills.body import EYE_HEIGHT
from ..skills.crafting import Crafter
from ..skills.geometry import SIDES, Aim, Cell
from ..skills.shelter import Shelter
from .collecting import break_block, on_the_spot
from .names import CommandFailed, listed, place_name
from .session import Job, Session
from .travelling import approach

_STAND_RANGE, _MOST_STANDS = 3, 24  # blocks from a cell along x and z; and how many places to stand are tried
_WATERED_WITHIN, _FIELD_RANGE = 4, 16  # blocks from water; and from the player, for a watered plot to be preferred
_JUMP_RISE, _JUMP_TICKS = 1.17, 4  # blocks that a jump has risen after so many ticks
_STEEP = 80  # degrees of pitch that it takes to aim at what is underfoot


def require_item(session: Session, item: str, count: int = 1) -> None:
    """Raise CommandFailed unless the player has some of an item, and the task lets an action name it."""
    if (carried := session.player.count(item)) < count:
        raise CommandFailed(f"you have {f'only {carried}' if carried else 'no'} {item}")
    require_allowed(session, item)


def require_allowed(session: Session, item: str) -> None:
    """Raise CommandFailed unless the task lets an action name an item."""
    if item not in (items := session.hands.items):
        raise CommandFailed(f"this task has no actions for {item}, only for {listed(sorted(items)[:24])}")


def _require_placeable(session: Session, item: str, count: int) -> None:
    if not session.hands.content.items[item].places:
        raise CommandFailed(f"{item} is not a thing to place. Equip it, and use it")
    require_item(session, item, count)


def _require_steep_aim(session: Session) -> None:
    if (limit := session.hands.pitch_limit) < _STEEP:
        raise CommandFailed(f"it needs to look straight down, and this task allows only {limit} degrees")


def take_aim(
    session: Session,
    cell: Cell,
    aim_from: Callable[[RayCaster], Aim | None],
    keep_off: Collection[Cell] = (),
    rise: float = 0.0,
) -> Script:
    """Go where `aim_from` finds an aim for a cell, out of its way and that of `keep_off`, and face that way.

    The aim is for eyes that are `rise` blocks higher than they are when standing.
    """
    hands = session.hands

    def aim_at(x: float, y: float, z: float) -> Aim | None:
        return aim_from(hands.rays_from((x, y + EYE_HEIGHT + rise, z)))

    if math.dist(hands.feet, cell) > 2 * _STAND_RANGE:
        yield from approach(session, cell, radius=4)
    yield from hands.settle()
    x, y, z = session.player.pos
    is_in_the_way = max(abs(x - cell[0] - 0.5), abs(z - cell[2] - 0.5)) < 0.82 and -1 < cell[1] - y < 1.8 + rise
    if is_in_the_way or not (aim := aim_at(x, y, z)):
        stands = _stands_round(session, cell, keep_off)
        if not (stand := next(((x, y, z) for x, y, z in stands if aim_at(x + 0.5, y, z + 0.5)), None)):
            raise SkillFailed
        yield from session.navigator.travel([stand], max_cells=40)
        yield from hands.settle()
        if not (aim := aim_at(*session.player.pos)):
            raise SkillFailed
    yield from hands.face(*aim)


def _stands_round(session: Session, cell: Cell, keep_off: Collection[Cell]) -> list[Cell]:
    """Return the handiest places to stand near a cell, but for where the player is."""
    hands, (x, y, z) = session.hands, cell
    span, taken = range(-_STAND_RANGE, _STAND_RANGE + 1), {other[::2] for other in (cell, *keep_off)}
    cells = [(x + dx, y + dy, z + dz) for dx, dz in itertools.product(span, span) for dy in range(-4, 2)]
    stands = [(i, j, k) for i, j, k in cells if hands.is_clear((i, j, k)) and hands.is_clear((i, j + 1, k))]
    stands = [one for one in stands if session.navigator.can_stand(one) and one[::2] not in taken]
    if math.dist(hands.feet, cell) < 2 * _STAND_RANGE:  # a place that is much higher may be the top of a pillar
        stands = [one for one in stands if one != hands.feet and one[1] <= hands.feet[1] + 1]
    stands.sort(key=lambda stand: math.dist(stand, hands.feet) + 2 * math.dist(stand, cell))
    return stands[:_MOST_STANDS]


def _fill(session: Session, item: str, cell: Cell, keep_off: Collection[Cell] = ()) -> Script:
    """Place an item in a cell: from the ground or, if no face to rest it on can be seen from there, from a jump."""
    try:
        yield from take_aim(session, cell, lambda rays: rays.aim_to_fill(cell), keep_off)
    except SkillFailed:
        yield from take_aim(session, cell, lambda rays: rays.aim_to_fill(cell), keep_off, _JUMP_RISE)
        yield "hop"
        yield from session.hands.wait(_JUMP_TICKS - session.hands.actions.ticks_per_step)
    before = session.player.slots
    yield f"place_{item}"
    if session.player.slots == before:
        raise SkillFailed


def place_at(session: Session, item: str, cell: Cell) -> Job:
    """Place an item in a chosen cell."""
    _require_placeable(session, item, 1)
    if (block := session.seen.memory[cell]) != UNKNOWN_BLOCK and block not in PASSABLE:
        raise CommandFailed(f"{session.hands.block_names[block]} is already there")
    why = "it cannot go there: it needs a free cell, a block to rest against and a place to stand within reach"
    yield from session.finish(lambda: _fill(session, item, cell), why)
    return f"it is at {place_name(cell)}"


def set_down(session: Session, item: str) -> Generator[str, None, Cell]:
    """Place an item close by, making room if there is none, and return its cell."""
    hands, placed = session.hands, list[Cell]()

    def attempt() -> Script:
        x, y, z = hands.feet
        try:
            script = hands.place(item, lambda _, cell: max(abs(cell[0] - x), abs(cell[2] - z)) < 3 and cell[1] < y + 2)
            placed.append((yield from script))
        except SkillFailed:
            x, y, z = hands.feet
            yield from session.navigator.travel([(x + 2 * dx, y, z + 2 * dz) for dx, dz in SIDES], max_cells=6)
            raise

    before = session.player.count(item)
    why = f"you found no place where {item} can go"
    yield from session.finish(lambda: attempt() if session.player.count(item) >= before else iter(()), why)
    return placed[0] if placed else hands.feet


def place(session: Session, item: str, count: int) -> Job:
    """Place some of an item close by. Seeds go on the nearest farmland."""
    _require_placeable(session, item, count)
    cells = []
    for _ in range(count):
        cells.append((yield from (_sow(session) if item == "seeds" else set_down(session, item))))
    return f"at {listed([place_name(cell) for cell in cells[:6]])}"


def _bare_plots(session: Session, blocks: Collection[int]) -> list[Cell]:
    """Return the empty cells that are over some blocks, the nearest first."""
    seen, feet = session.seen, session.hands.feet
    cells = [(x, y + 1, z) for x, y, z in seen.memory.find(blocks).tolist() if seen.memory[x, y + 1, z] == Block.AIR]
    return sorted(cells, key=lambda cell: math.dist(cell, feet))


def _sow(session: Session) -> Generator[str, None, Cell]:
    _require_steep_aim(session)
    if not (plots := _bare_plots(session, [Block.FARMLAND])):
        raise CommandFailed("seeds need bare farmland. Till first")
    yield from session.finish(lambda: on_the_spot(session, plots[0], "place_seeds"), "you found no way to the farmland")
    if session.seen.memory[plots[0]] != Block.WHEAT_CROP:
        raise CommandFailed(f"the seeds would not go in at {place_name(plots[0])}")
    return plots[0]


def till(session: Session, count: int) -> Job:
    """Turn some grass or dirt into farmland, by water if there is any near."""
    hands, seen, tilled = session.hands, session.seen, list[Cell]()
    if not (hoe := next((tool for tool in hands.tools() if hands.content.items[tool].tool == "hoe"), None)):
        raise CommandFailed("it needs a hoe, and you have none")
    _require_steep_aim(session)

    def is_watered(plot: Cell) -> bool:
        (x, y, z), r = plot, _WATERED_WITHIN
        return not WATER.isdisjoint(seen.memory.read((x - r, y - 1, z - r), (x + r, y, z + r)).ravel().tolist())

    def attempt() -> Script:
        require_item(session, hoe)
        if not (plots := [at for at in _bare_plots(session, [Block.GRASS, Block.DIRT]) if at not in session.tried]):
            raise CommandFailed("you have seen no bare grass or dirt")
        near = itertools.takewhile(lambda plot: math.dist(plot, hands.feet) < _FIELD_RANGE, plots)
        session.tried.add(plot := next(filter(is_watered, near), plots[0]))
        yield from hands.equip(hoe)
        yield from on_the_spot(session, plot, "use")
        if seen.memory[plot[0], plot[1] - 1, plot[2]] != Block.FARMLAND:
            raise SkillFailed

    def left() -> int:
        plots = cast(set[Cell], session.tried)
        tilled[:] = sorted((x, y - 1, z) for x, y, z in plots if seen.memory[x, y - 1, z] == Block.FARMLAND)
        return count - len(tilled)

    yield from session.repeat(attempt, left, "you found no ground that could be tilled")
    return f"there is farmland at {listed([place_name(cell) for cell in tilled[:6]])}"


def dig(session: Session, cell: Cell) -> Job:
    """Break the block in a chosen cell. What it drops is picked up only if it falls near."""
    hands, memory = session.hands, session.seen.memory
    if memory[cell] == UNKNOWN_BLOCK:
        yield from session.finish(lambda: approach(session, cell), "you found no way there")
    name = hands.block_names[block := session.seen.get_block(*cell)]
    if block == Block.AIR and cell not in hands.dug:
        raise CommandFailed("there is only air there")
    if block != Block.AIR:
        if hands.content.blocks[name].hardness is None:
            raise CommandFailed(f"{name} cannot be broken")
        yield from session.finish(
            lambda: break_block(session, cell) if memory[cell] == block else iter(()), "you could not reach it"
        )
    return f"you broke {name}" * (block != Block.AIR)


def wrong_cells(session: Session) -> dict[Cell, int]:
    """Return what the blueprint wants in each cell that has not been seen to hold it."""
    memory = session.seen.memory
    wanted = session.seen.blueprint.items()
    return {cell: block for cell, block in wanted if memory[cell] != block and (block or memory[cell] != UNKNOWN_BLOCK)}


def build(session: Session) -> Job:
    """Make the building site agree with the blueprint, from its middle outwards, so that nothing gets walled in."""
    site = list(session.seen.blueprint)
    names, memory = session.hands.block_names, session.seen.memory
    middle = [sum(cell[axis] for cell in site) / len(site) for axis in (0, 2)]
    if blocks := [names[block] for block in wrong_cells(session).values() if block]:
        require_item(session, blocks[0], len(blocks))

    def attempt() -> Script:
        wrong = wrong_cells(session)
        session.tried -= set(wrong) if session.tried >= set(wrong) else set()
        cells = (cell for cell in wrong if cell not in session.tried)
        cell = min(cells, key=lambda at: (bool(wrong[at]), math.dist(at[::2], middle), at[::2], at[1]))
        session.tried.add(cell)
        if memory[cell] not in (Block.AIR, UNKNOWN_BLOCK):
            return break_block(session, cell)
        return _fill(session, names[wrong[cell]], cell, site)

    yield from session.repeat(attempt, lambda: len(wrong_cells(session)), "some of its cells could not be reached")
    return "the blueprint is complete"


def shelter(session: Session) -> Job:
    """Dig three blocks down, and close the hole overhead."""
    session.hands.require_digging()
    _require_steep_aim(session)
    hole, hands = Shelter(Crafter(session.navigator)), session.hands
    if not hands.items & {"dirt", "cobblestone"}:
        raise CommandFailed("this task has no actions for dirt or cobblestone, to close it with")
    yield from session.repeat(hole.dig_in, lambda: int(not hole.is_sealed()), "you found no firm ground to dig into")
    return "you are sealed in. Any command that travels digs you out"
