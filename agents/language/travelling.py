"""The scripts of go and explore: travel to a cell, to something that has been seen, or into the unknown."""

import contextlib
import math
from collections.abc import Collection

import numpy as np

from voxelgym import UNKNOWN_BLOCK, Block

from ..skills.actions import Script, SkillFailed
from ..skills.geometry import SIDES, Cell, cell_of, centre_of
from .names import DIRECTIONS, CommandFailed, place_name
from .session import Job, Session

EXPLORE_BLOCKS = 32
_FAR = 200  # blocks to the goal of a search that has only a direction
_LOWEST = 12  # a height that is clear of the lava and bedrock
_LEG = 10  # moves of a tunnel
_NO_WAY = "you found no way there"


def beside_or_in(session: Session, cell: Cell, radius: int = 1) -> list[Cell]:
    """Return a cell if it is open and has a floor, or else the places to stand round it, as far as is known.

    They are within `radius` blocks of its height. With a radius of 1, one just over or under it is enough.
    """
    (x, y, z), hands, can_stand = cell, session.hands, session.navigator.can_stand
    if hands.is_clear(cell) and can_stand(cell):
        return [cell]
    below = (session.seen.memory[x, level, z] for level in range(y, -1, -1))
    if session.seen.memory[cell] == UNKNOWN_BLOCK and next(filter(UNKNOWN_BLOCK.__ne__, below), None) == Block.AIR:
        return []  # it is in the sky, beyond what has been seen
    columns = [(x + dx, z + dz) for dx, dz in ((0, 0), *SIDES)]
    near = [(i, y + dy, k) for i, k in columns for dy in range(-radius, radius + 1) if can_stand((i, y + dy, k))]
    clear = [other for other in near if hands.is_clear(other)]
    in_column = [other for other in clear if other[::2] == (x, z) and radius == 1]
    return in_column or clear or [other for other in near if other != cell]


def approach(session: Session, cell: Cell, radius: int = 1) -> Script:
    """Go to a cell, or next to it if it is no place to stand. The places are chosen again as they come into sight."""
    navigator = session.navigator
    while True:
        is_far = math.dist(session.hands.feet, cell) > 6
        if not (goals := beside_or_in(session, cell, radius)):
            raise SkillFailed
        if session.hands.feet in goals:
            return
        walked = navigator.cells_walked
        yield from navigator.travel(goals, navigator.can_tunnel_to(cell), max_cells=14 if is_far else 6)
        if navigator.cells_walked == walked:
            return


def go_to_cell(session: Session, cell: Cell) -> Job:
    """Go to a cell. If it proves to be in the air, go to the ground under it, and fail if that is far below."""

    def attempt() -> Script:
        while not beside_or_in(session, cell) or math.dist(session.hands.feet, cell) > 6:
            walked, navigator = session.navigator.cells_walked, session.navigator
            if goals := beside_or_in(session, cell):
                yield from navigator.travel(goals, navigator.can_tunnel_to(cell), max_cells=14)
            else:
                yield from navigator.travel([cell], any_height=True, max_cells=14)
            if navigator.cells_walked == walked:
                break
        if beside_or_in(session, cell):
            yield from approach(session, cell)

    yield from session.finish(attempt, _NO_WAY)
    if (below := cell[1] - session.hands.feet[1]) > 3:
        raise CommandFailed(f"{place_name(cell)} is in the air, and you are {below} blocks under it")
    return f"you are at {place_name(session.hands.feet)}"


def go_to_column(session: Session, cell: Cell) -> Job:
    """Go to a cell's x and z, at any height."""
    yield from session.finish(lambda: session.navigator.travel([cell], any_height=True), _NO_WAY)
    return f"you are at {place_name(session.hands.feet)}"


def touch(session: Session, cell: Cell) -> Job:
    """Go to a cell, and walk up against any block in it. A player that is there already tries another side."""
    x, y, z = cell
    session.navigator.spared += [(x, y + dy, z) for dy in range(-2, 3)]
    stands, feet = beside_or_in(session, cell, radius=2), session.hands.feet
    if feet in stands and (others := [stand for stand in stands if stand[1] == feet[1] and stand != feet]):
        with contextlib.suppress(SkillFailed):
            yield from session.watching(session.navigator.travel(others, max_cells=8))
    yield from session.finish(lambda: approach(session, cell, radius=2), _NO_WAY)
    for _ in range(0 if session.hands.feet[::2] == cell[::2] else 12 // session.hands.actions.ticks_per_step + 2):
        yield session.navigator.step_towards(centre_of(cell), jump=cell[1] > session.hands.feet[1] + 1)
    return f"you are at {place_name(session.hands.feet)}"


def nearest_block(session: Session, blocks: Collection[int]) -> Cell | None:
    """Return the nearest cell in which one of some blocks has been seen, or None."""
    if not len(cells := session.seen.memory.find(blocks)):
        return None
    x, y, z = cells[np.square(cells + 0.5 - session.hands.eye).sum(axis=1).argmin()].tolist()
    return x, y, z


def reach_mob(session: Session, kinds: Collection[str], name: str, within: float = 2.5) -> Script:
    """Go to within some blocks of the nearest entity of some kinds that has been seen."""

    def left() -> int:
        if not (found := session.seen.sightings(kinds)):
            raise CommandFailed(f"you know of no {name}. Explore to find one")
        return int(not found[0].in_sight or math.dist(found[0].pos, session.player.pos) > within)

    return session.repeat(lambda: session.fighter.close_on(session.seen.sightings(kinds)[0]), left, _NO_WAY)


def climb_out(session: Session) -> Script:
    """Go up until there is sky overhead: towards where the player last had it, or else by a new staircase."""
    while session.is_underground():
        (x, y, z), (dx, dz) = session.hands.feet, session.heading
        if session.surface and not session.navigator.is_roofed(session.surface) and session.surface != (x, y, z):
            walked = session.navigator.cells_walked
            with contextlib.suppress(SkillFailed):
                yield from session.navigator.travel([session.surface], bool(session.hands.pickaxe()), _LEG)
            if session.navigator.cells_walked == walked:
                session.surface = None
        else:
            yield from _dig_towards(session, (x + _FAR * dx, y + _FAR, z + _FAR * dz))


def _dig_towards(session: Session, target: Cell, moves: int = _LEG) -> Script:
    """Tunnel a few moves towards a far cell. On a failure, turn the heading to the right for the next try."""
    try:
        yield from session.navigator.travel([target], buried=True, max_cells=moves)
    except SkillFailed:
        dx, dz = session.heading
        session.heading = -dz, dx
        raise


def tunnel(session: Session, height: int, moves: int = _LEG) -> Script:
    """Dig a few moves along the heading: down or up a staircase to a height, and from there on the level."""
    session.is_underground()  # records `session.surface`
    (x, y, z), (dx, dz) = session.hands.feet, session.heading
    dx, dz = session.heading = (dx, 0) if dx else (0, dz)
    run = max(abs(y - height), 32)
    yield from _dig_towards(session, (x + run * dx, max(height, min(y, _LOWEST)), z + run * dz), moves)


def _least_seen_heading(session: Session) -> tuple[int, int]:
    """Return the direction in which the least has been seen. The present heading wins a tie."""
    (x, _, z), known_near = session.hands.feet, session.seen.memory.known_near

    def known(way: tuple[int, int]) -> int:
        length = math.hypot(*way)
        return sum(known_near(x + round(way[0] * far / length), z + round(way[1] * far / length)) for far in (48, 72))

    return min((session.heading, *DIRECTIONS.values()), key=known)


def roam(session: Session, moves: int, way: tuple[int, int] | None = None) -> Script:
    """Travel over the ground for some moves: in a direction, or else where the least has been seen."""
    (x, y, z), (dx, dz) = session.hands.feet, way or _least_seen_heading(session)
    session.heading = dx, dz
    yield from session.navigator.travel([(x + _FAR * dx, y, z + _FAR * dz)], max_cells=moves, any_height=True)


def explore(session: Session, way: str | None, blocks: int) -> Job:
    """Travel some blocks in a direction. Underground, with a pickaxe, that is by a level tunnel."""
    navigator, hands, start = session.navigator, session.hands, session.hands.feet
    walked, found = navigator.cells_walked, session.seen.memory.found > 0
    if way == "up":
        yield from session.finish(lambda: climb_out(session), "you found no way up", patience=6)
    elif way == "down":
        if start[1] <= (depth := max(start[1] - blocks, _LOWEST)):
            raise CommandFailed(f"it goes no lower than y {_LOWEST}, where lava begins")
        yield from session.repeat(
            lambda: tunnel(session, depth, min(hands.feet[1] - depth, _LEG)),
            lambda: hands.feet[1] - depth,
            "you found no way down",
        )
    else:
        session.heading = DIRECTIONS[way] if way else session.heading
        digs = session.is_underground() and hands.pickaxe()

        def left() -> int:
            covered = math.dist(start[::2], hands.feet[::2])
            return min(math.ceil(blocks - covered), 2 * blocks + walked - navigator.cells_walked)

        def attempt() -> Script:
            moves = max(left(), 1)
            return tunnel(session, start[1], moves) if digs else roam(session, moves, DIRECTIONS.get(way or ""))

        yield from session.repeat(attempt, left, "you found no way to go on, and nothing more to see")
    yield from hands.settle()
    new = np.flatnonzero((session.seen.memory.found > 0) & ~found).tolist()
    names = [hands.block_names[block] for block in new if block][:8]
    return f"you are at {place_name(cell_of(session.player.pos))}" + f". New: {', '.join(names)}" * bool(names)
