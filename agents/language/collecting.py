"""The scripts of collect and attack: pick up, mine or hunt what has been seen, and search when nothing has."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from voxelgym import Block

from ..skills.actions import Script, SkillFailed
from ..skills.block_types import FALLING
from ..skills.geometry import SIDES, Cell, cell_of
from .fighting import WATCH_RANGE
from .names import CommandFailed, listed
from .recipe_book import blocks_with, mobs_with, pickaxe_of, sources_text, verb_for
from .seen_world import Sighting
from .session import Job, Session
from .travelling import EXPLORE_BLOCKS, climb_out, roam, tunnel

_PICKUP_RANGE, _PICKUP_TICKS = 1.2, 12  # blocks along x and z; and ticks before a drop can be picked up
_LOOT_RANGE, _CANDIDATES = 8, 400  # blocks; and the nearest cells that are considered
_MINING_HEIGHT, _UNDER_THE_TOP, _LOWEST = 54, 8, 12  # where to tunnel for ore: under the soil, and within its layer
_NEAR_STONE = 16  # blocks, beyond which it is quicker to dig down to stone than to go to it
_MOST_MOVES = 400  # of a search over the surface


def pick_up(session: Session, first: Sighting) -> Script:
    """Go to a dropped stack and pick it up. If that fails, this command does not try it again."""
    seen, is_there = session.seen, False
    for _ in range(3):
        deadline = seen.tick + _PICKUP_TICKS
        while (drop := seen.latest(first)) and drop.in_sight and seen.tick < deadline + 2 * _PICKUP_TICKS:
            if drop.view.exists and drop.view.on_ground and (seen.tick >= deadline or not is_there):
                break
            yield "noop"
            seen.scan(WATCH_RANGE)
        if not drop:
            return
        (x, _, z), (i, y, k) = drop.pos, cell_of(drop.pos)
        columns = [(i + dx, k + dz) for dx in (-1, 0, 1) for dz in (-1, 0, 1)]
        reach = 0.75 if is_there else _PICKUP_RANGE
        near = [(i, k) for i, k in columns if max(abs(i + 0.5 - x), abs(k + 0.5 - z)) < reach]
        stands = [cell for i, k in near for rise in range(3) if session.navigator.can_stand(cell := (i, y - rise, k))]
        try:
            if not stands:
                raise SkillFailed
            moves = 12 + 3 * round(math.dist(drop.pos, session.player.pos))
            yield from session.navigator.travel(stands, session.navigator.can_tunnel_to((i, y, k)), moves)
        except SkillFailed:
            break
        is_there = True
        seen.scan(WATCH_RANGE)
    session.tried.add(first.view)


def _drops(session: Session, items: Collection[str] | None) -> list[Sighting]:
    found = session.seen.sightings(["item"])
    return [one for one in found if (items is None or one.item in items) and one.view not in session.tried]


def loot(session: Session) -> Script:
    """Pick up the dropped items that lie near."""
    yield from session.hands.wait(4)
    session.seen.scan(WATCH_RANGE)
    for drop in _drops(session, None):
        if math.dist(drop.pos, session.player.pos) < _LOOT_RANGE and session.hands.has_room_for(frozenset()):
            yield from pick_up(session, drop)


def _hunt(session: Session, target: Sighting) -> Script:
    try:
        yield from session.fighter.kill(target)
    except SkillFailed:
        session.tried.add(target.view)
        raise


def attack(session: Session, name: str, kinds: Collection[str], count: int) -> Job:
    """Kill some entities of some kinds that have been seen, and pick up what they drop."""
    kills = session.fighter.kills
    wanted = count + sum(kills[kind] for kind in kinds)

    def attempt() -> Script:
        session.seen.look()
        if not (known := session.seen.sightings(kinds)):
            raise CommandFailed(f"you know of no {name}. Explore or wait to find one")
        if not (targets := [one for one in known if one.view not in session.tried]):
            raise CommandFailed(f"you could not reach the {name}")
        return _hunt(session, targets[0])

    yield from session.repeat(
        attempt, lambda: wanted - sum(kills[kind] for kind in kinds), f"you could not reach the {name}"
    )
    yield from session.watching(loot(session))
    return ""


def stands_to_dig(session: Session, cell: Cell) -> list[Cell]:
    """Return the places from which a cell could be dug, as far as is known."""
    (x, y, z), hands, names = cell, session.hands, session.hands.block_names
    stands = []
    for dx, dz in SIDES:
        for rise in range(-hands.is_clear((x, y + 1, z)), 5):
            stand = x + dx, y - rise, z + dz
            over = session.seen.get_block(x + dx, y - rise + 2, z + dz)
            if rise > 1 and not (hands.is_clear((x + dx, y - rise + 2, z + dz)) or names[over].endswith("leaves")):
                break
            floor = names[session.seen.get_block(x + dx, y - rise - 1, z + dz)]
            if session.navigator.can_stand(stand) and not floor.endswith("leaves"):
                stands.append(stand)
    return stands


def break_block(session: Session, cell: Cell) -> Script:
    """Go within reach of a cell, and dig it. On a failure, avoid the cell for a while."""
    navigator, hands, block = session.navigator, session.hands, session.seen.get_block(*cell)
    hands.require_digging()
    try:
        if math.dist(hands.feet[::2], cell[::2]) > 2.3 or hands.swimming or not hands.rays().aim_at(cell):
            if not (stands := stands_to_dig(session, cell)):
                raise SkillFailed
            moves = 20 + 4 * round(math.dist(hands.feet, cell))
            yield from navigator.travel(stands, navigator.can_tunnel_to(cell), moves)
        if session.seen.get_block(*cell) == block:
            yield from hands.dig(cell)
    except SkillFailed:
        navigator.avoid(cell)
        raise


def on_the_spot(session: Session, cell: Cell, action: str) -> Script:
    """Stand in a cell and act on what is underfoot, which spares the crops round it."""
    yield from session.navigator.travel([cell])
    yield from session.hands.settle()
    yield from session.hands.face(session.player.yaw, 90)
    yield action


class _Collector:
    """Gets some items from the nearest source: a dropped stack, a block or a mob."""

    def __init__(self, session: Session, name: str, items: frozenset[str], blocks: list[Any], count: int) -> None:
        self._session, self._name, self._items, self._blocks = session, name, items, blocks
        self._content, self._seen = session.hands.content, session.seen
        self._mobs = mobs_with(self._content, items)
        self._wanted, self._searched = count + self._carried(), 0

    def _carried(self) -> int:
        return sum(map(self._session.player.count, self._items))

    def left(self) -> int:
        """Return how many are still to be got."""
        return self._wanted - self._carried()

    def attempt(self) -> Script:
        """Return the script that gets the next few, or looks for them. Raise CommandFailed if none could."""
        session = self._session
        if not session.hands.has_room_for(self._items):
            raise CommandFailed("your inventory is full. Drop something")
        self._seen.scan(WATCH_RANGE)
        drops, minable = _drops(session, self._items), self._minable()
        cell, feet = self._nearest_block([block.id for block in minable]), session.hands.feet
        if drops and (not cell or math.dist(drops[0].pos, feet) < max(math.dist(cell, feet), _LOOT_RANGE)):
            is_handy = cell and math.dist(cell[::2], feet[::2]) < 1.5 and session.hands.rays().aim_at(cell)
            if not (is_handy and sum(drop.count for drop in drops) < self.left()):
                return pick_up(session, drops[0])
        if cell:
            return self._mine(cell)
        if targets := [one for one in self._seen.sightings(self._mobs) if one.view not in session.tried]:
            return self._hunt(targets[0])
        if self._name == "wheat":
            return self._harvest()
        return self._search(minable)

    def _minable(self) -> list[Any]:
        pickaxe = self._session.hands.pickaxe()
        tier = self._content.items[pickaxe].tier or 0 if pickaxe else -1
        return [block for block in self._blocks if block.tier is None or block.tier <= tier]

    def _nearest_block(self, blocks: list[int]) -> Cell | None:
        """Return the nearest seen cell of some blocks that is safe to dig, and that has a place to stand by it."""
        session = self._session
        cells, navigator = self._seen.memory.find(blocks), session.navigator
        across, up, along = (cells - session.hands.feet).T
        effort = np.abs(across) + np.abs(along) + np.where(up < 0, -2.5 * up, 0.3 * up + np.maximum(up - 3, 0))
        effort += 9 * ((across == 0) & (along == 0) & (up < 0))
        order = effort.argsort(kind="stable")[:_CANDIDATES]
        for x, y, z in cells[order[effort[order] < (_NEAR_STONE if Block.STONE in blocks else math.inf)]].tolist():
            is_safe = not navigator.touches_fluid((x, y, z)) and self._seen.memory[x, y + 1, z] not in FALLING
            if is_safe and not navigator.is_avoided((x, y, z)) and stands_to_dig(session, (x, y, z)):
                return x, y, z
        return None

    def _mine(self, cell: Cell) -> Script:
        self._searched = 0
        yield from break_block(self._session, cell)
        yield "noop"

    def _hunt(self, target: Sighting) -> Script:
        self._searched = 0
        yield from _hunt(self._session, target)
        yield from loot(self._session)

    def _harvest(self) -> Script:
        self._seen.look()
        crops = [(x, y, z) for x, y, z in self._seen.memory.find([Block.WHEAT_CROP]).tolist()]
        if not (ripe := [cell for cell in crops if cell in self._seen.ripe]):
            unripe = f"none of the {len(crops)} wheat_crop that you have seen is ripe. Wait"
            raise CommandFailed(unripe if crops else "you have seen no wheat_crop. Till, and place seeds, or explore")
        yield from on_the_spot(
            self._session, min(ripe, key=lambda at: math.dist(at, self._session.hands.feet)), "attack"
        )
        yield from self._session.hands.wait(4)

    def _search(self, minable: list[Any]) -> Script:
        """Return a script that tunnels or roams until a source comes into sight. Raise CommandFailed if none would."""
        session, ores = self._session, self._content.ores
        if not self._mobs:
            session.hands.require_digging()
        if self._blocks and not minable and not self._mobs:
            tier = min(block.tier for block in self._blocks)
            raise CommandFailed(f"it needs a pickaxe. Missing: 1 {pickaxe_of(self._content, tier)} (craft) or better")
        if not self._mobs and (not minable or verb_for(self._content, self._name) in ("craft", "smelt")):
            raise CommandFailed(f"you have seen none to collect. To get it: {sources_text(self._content, self._name)}")
        names, walked = [block.name for block in minable], session.navigator.cells_walked
        if "stone" in names:
            script = tunnel(session, session.hands.feet[1] - 6, 3)
        elif (tops := [ores[name] for name in names if name in ores]) and session.hands.pickaxe():
            script = tunnel(session, max(min(max(tops) - _UNDER_THE_TOP, _MINING_HEIGHT), _LOWEST))
        elif self._searched >= _MOST_MOVES:
            raise CommandFailed(f"you found no {listed([*names, *self._mobs][:3], 'or')} in {self._searched} blocks")
        elif session.is_underground() and session.hands.pickaxe():
            script = climb_out(session)
        else:
            script = roam(session, EXPLORE_BLOCKS)
        ids = [block.id for block in minable]
        known = self._seen.memory.found[ids].sum(), len(self._seen.sightings(self._mobs))
        try:
            for action in script:
                yield action
                if self._seen.memory.found[ids].sum() > known[0] or len(self._seen.sightings(self._mobs)) > known[1]:
                    return
        finally:
            self._searched += session.navigator.cells_walked - walked


def collect(session: Session, name: str, items: frozenset[str], count: int, blocks: list[Any] | None = None) -> Job:
    """Get some more of any of `items`: from `blocks`, or else from whatever drops them."""
    blocks = blocks_with(session.hands.content, items) if blocks is None else blocks
    collector = _Collector(session, name, items, [block for block in blocks if block.hardness is not None], count)
    yield from session.repeat(collector.attempt, collector.left, f"you found no way to reach any {name}")
    return ""
