"""The scripts of craft and smelt, which use the nearest crafting table or furnace, or put one down."""

import itertools
import math
from collections import Counter
from typing import Any

from voxelgym import Block

from ..skills.actions import Script
from ..skills.body import REACH
from ..skills.geometry import Cell
from .names import CommandFailed, listed
from .placing import require_allowed, set_down
from .recipe_book import TABLE, Plan, recipe_text, sources_text, with_hints
from .session import Job, Session
from .travelling import approach, nearest_block

_STATIONS = {TABLE: (Block.CRAFTING_TABLE,), "furnace": (Block.FURNACE, Block.LIT_FURNACE)}
_WORTH_THE_WALK = 40  # blocks to a station, beyond which a new one is made if it can be
_COOK_TICKS = 200
_NO_FUEL = "there is no fuel. Missing: 1 coal for every 8 items, or 2 planks or log for every 3"


def _in_reach(session: Session, station: str) -> Cell | None:
    if cell := nearest_block(session, _STATIONS[station]):
        gaps = (max(low - eye, eye - low - 1, 0) for low, eye in zip(cell, session.hands.eye, strict=True))
        return cell if math.hypot(*gaps) < REACH - 0.2 else None
    return None


def _reach_station(session: Session, station: str) -> Script:
    """Get within reach of a station: by putting down one that is carried, or by going to one that has been seen."""
    for _ in range(4):
        if _in_reach(session, station):
            return
        if session.player.count(station) and station in session.hands.items:
            yield from set_down(session, station)
        elif cell := nearest_block(session, _STATIONS[station]):
            yield from _go_to_station(session, station, cell)
    if not _in_reach(session, station):
        raise CommandFailed(f"no {station} is within reach. Missing: 1 {station} (craft)")


def _go_to_station(session: Session, station: str, cell: Cell) -> Script:
    def left() -> int:
        return int(session.seen.memory[cell] in _STATIONS[station] and not _in_reach(session, station))

    def attempt() -> Script:
        (x, y, z), hands, navigator = cell, session.hands, session.navigator
        near = itertools.product(range(x - 2, x + 3), range(y - 3, y + 2), range(z - 2, z + 3))
        stands = [stand for stand in near if hands.is_clear(stand) and navigator.can_stand(stand)]
        return navigator.travel(stands, navigator.can_tunnel_to(hands.feet)) if stands else approach(session, cell)

    return session.repeat(attempt, left, f"you found no way to the {station}. Craft another")


def _walk_to(session: Session, cell: Cell) -> float:
    """Return the effort of going to a cell, in blocks on the level."""
    feet = session.hands.feet
    return math.dist(feet[::2], cell[::2]) + 3 * abs(feet[1] - cell[1])


def _craftable(session: Session) -> frozenset[str]:
    """Return the items that may be crafted on the way to another."""
    return session.hands.items if session.auto_craft else frozenset()


def _plan_with_station(session: Session, station: str, goal: tuple[str, int] | None, stock: Counter[str]) -> Plan:
    """Return the plan for a goal (an item, and how many crafts), after crafting a station if that is called for."""
    content, craftable = session.hands.content, _craftable(session)
    plain, longer = Plan(stock.copy()), Plan(stock.copy())
    if goal:
        plain.add(content, *goal, craftable)
    is_needed = not goal or any(content.recipes[item].needs_table for item, _ in plain.crafts)
    if not is_needed or stock[station]:
        return plain
    known = nearest_block(session, _STATIONS[station])
    if known and _walk_to(session, known) < _WORTH_THE_WALK:
        return plain
    if station not in craftable or station not in content.recipes or (goal and goal[0] == station):
        plain.missing += Counter({station: int(not known)})
        return plain
    if station == TABLE:
        longer.add(content, TABLE, 1, craftable)
        longer.stock[TABLE] -= 1
    else:
        longer = _plan_with_station(session, TABLE, (station, 1), stock)
    if goal:
        longer.add(content, *goal, craftable)
    return plain if known and longer.missing else longer


def plan_for(session: Session, item: str, times: int = 1) -> Plan:
    """Return the plan to craft an item some times from the inventory."""
    return _plan_with_station(session, TABLE, (item, times), session.hands.inventory())


def _carry_out(session: Session, plan: Plan) -> Script:
    for item, times in plan.crafts:
        if session.hands.content.recipes[item].needs_table:
            yield from _reach_station(session, TABLE)
        for _ in range(times):
            if not (yield from _try(session, f"craft_{item}")):
                raise CommandFailed(f"the game would not craft {item} here")


def _try(session: Session, action: str) -> Any:
    """Take an action, and return whether it changed the inventory."""
    before = session.player.slots
    yield action
    return session.player.slots != before


def craft(session: Session, item: str, count: int) -> Job:
    """Craft at least `count` of an item."""
    content = session.hands.content
    if item in content.shuffled:
        return (yield from _craft_unknown_recipe(session, item, count))
    if item not in content.recipes:
        raise CommandFailed(f"it has no recipe. To get it: {sources_text(content, item)}")
    require_allowed(session, item)
    plan = plan_for(session, item, math.ceil(count / content.recipes[item].count))
    if plan.missing:
        raise CommandFailed(f"{recipe_text(content, item)}. Missing: {with_hints(content, plan.missing)}")
    yield from _carry_out(session, plan)
    made = [name for name, _ in plan.crafts[:-1]]
    return f"you first crafted {listed(list(dict.fromkeys(made)))}" * bool(made)


def _craft_unknown_recipe(session: Session, item: str, count: int) -> Job:
    """Try to craft an item whose recipe is hidden, at a crafting table if there is one."""
    require_allowed(session, item)
    if session.player.count(TABLE) or nearest_block(session, _STATIONS[TABLE]):
        yield from _reach_station(session, TABLE)
    wanted = session.player.count(item) + count
    while (before := session.player.count(item)) < wanted:
        yield f"craft_{item}"
        if session.player.count(item) <= before:
            lacks_table = TABLE in session.hands.items and not _in_reach(session, TABLE)
            table = f", or it needs a {TABLE}" * lacks_table
            raise CommandFailed(f"what you carry does not make it{table}")
    return ""


def _furnace(session: Session) -> Any:
    """Return the view of the furnace within reach."""
    try:
        return session.seen.container(*_in_reach(session, "furnace") or session.hands.feet)
    except ValueError:
        raise CommandFailed("the furnace is gone") from None


def smelt(session: Session, raw: str, count: int) -> Job:
    """Smelt `count` of an item, counting any that are in the furnace already, and take what it makes."""
    hands, content = session.hands, session.hands.content
    require_allowed(session, raw)
    product, stock = content.smelting[raw], hands.inventory()
    loaded = sum(map(_furnace(session).count, (raw, product))) if _in_reach(session, "furnace") else 0
    missing = Counter({raw: count - loaded - stock[raw]})
    stock[raw] = max(stock[raw] - count, 0)
    plan = _plan_with_station(session, "furnace", None, stock)
    if missing := missing + plan.missing:
        raise CommandFailed(f"it takes {count} {raw}, fuel and a furnace. Missing: {with_hints(content, missing)}")
    yield from _carry_out(session, plan)
    wanted = session.player.count(product) + count

    def left() -> int:
        return wanted - session.player.count(product)

    yield from _reach_station(session, "furnace")
    while left() > 0:
        yield from session.watching(_tend(session, raw, product, left()))
        if left() > 0:
            yield from _reach_station(session, "furnace")
    return ""


def _tend(session: Session, raw: str, product: str, left: int) -> Script:
    """Do the next thing that a furnace needs: load it, wait for it, or take what it has made."""
    furnace = _furnace(session)
    inside, fuel, output = furnace.slots
    if inside and inside[0] != raw:
        raise CommandFailed(f"the furnace is busy with {inside[0]}")
    made, is_lit = furnace.count(product) if output else 0, furnace.burn_ticks > 0 or fuel is not None
    cooking = inside[1] if inside else 0
    has_fuel = any(session.hands.content.items[item].burn_ticks for item in session.hands.inventory())
    if cooking and not (is_lit or has_fuel or made):
        raise CommandFailed(_NO_FUEL)
    if made + cooking < left and session.player.count(raw) and (is_lit or has_fuel or not made):
        if not (yield from _try(session, f"smelt_{raw}")):
            yield from session.hands.wait(_COOK_TICKS if is_lit else 0)
            if not is_lit:
                raise CommandFailed(_NO_FUEL)
    elif cooking and is_lit and made < min(left, 64):
        yield from session.hands.wait(20)
    elif made:
        if not session.hands.has_room_for(frozenset([product])):
            raise CommandFailed("your inventory is full. Drop something")
        cell = _in_reach(session, "furnace")
        if cell and product in session.hands.items and (aim := session.hands.rays().aim_at(cell)):
            yield from session.hands.face(*aim)
            if (yield from _try(session, f"take_{product}")):  # unlike smelt, it loads no more
                return
        yield f"smelt_{raw}"
    elif not cooking:
        raise CommandFailed(f"you have no more {raw}")
    elif not (yield from _try(session, f"smelt_{raw}")):
        raise CommandFailed(_NO_FUEL)
