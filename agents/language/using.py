"""The scripts of eat, equip, drop, use and wait."""

import math
from collections.abc import Collection

from ..skills.actions import Script
from ..skills.body import FULL_FOOD
from ..skills.geometry import Cell, bearing
from .names import CommandFailed
from .placing import require_item, take_aim
from .session import Job, Session
from .travelling import reach_mob

_USE_RANGE = 2.0  # blocks from a mob
_ARMOUR_SLOTS = 4


def eat(session: Session, item: str | None) -> Job:
    """Eat one of an item or, with None, of the most filling food that is carried."""
    hands, rows = session.hands, session.hands.content.items
    if not (
        item := item
        or max(filter(lambda one: rows[one].food, hands.usable()), key=lambda one: rows[one].food, default=None)
    ):
        raise CommandFailed("you carry no food. Attack an animal, or collect apple")
    if not rows[item].food:
        raise CommandFailed(f"{item} is not food")
    require_item(session, item)
    if session.player.food >= FULL_FOOD and item != "golden_apple":
        raise CommandFailed("you are not hungry")
    before, food = session.player.count(item), item

    def attempt() -> Script:
        yield from hands.face(session.player.yaw, -45)  # away from any door, bed or animal, which use would act on
        yield from hands.eat(food)

    yield from session.finish(lambda: attempt() if session.player.count(food) >= before else iter(()), "you could not")
    if session.player.count(item) >= before:
        raise CommandFailed(f"you could not eat {item} here")
    return ""


def hold(session: Session, item: str) -> Job:
    """Take an item in hand."""
    require_item(session, item)
    yield from session.hands.equip(item)
    return f"you hold {item}"


def equip(session: Session, item: str) -> Job:
    """Take an item in hand or, if it is armour, put it on."""
    if not session.hands.content.items[item].armour:
        return (yield from hold(session, item))
    require_item(session, item)
    yield f"wear_{item}"
    if not any(slot and slot[0] == item for slot in session.player.slots[-_ARMOUR_SLOTS:]):
        raise CommandFailed(f"you could not put {item} on")
    return f"you wear {item}"


def drop(session: Session, item: str, count: int) -> Job:
    """Throw away some of an item."""
    require_item(session, item, count)
    kept = session.player.count(item) - count
    yield from session.hands.face(session.player.yaw, -15)
    while (left := session.player.count(item) - kept) > 0:
        yield from session.hands.equip(item)
        held = session.player.held
        yield "drop_stack" if held and held[1] <= left else "drop"
    return ""


def use_now(session: Session) -> Job:
    """Use the held item on what is in the crosshair, and sleep on if that is a bed."""
    player, memory = session.player, session.seen.memory
    before = player.slots, player.vehicle, memory.found.sum()
    yield "use"
    slept = player.asleep
    while player.asleep:
        yield "noop"
    yield "noop"
    if slept or player.vehicle:
        return "you slept" if slept else "you are riding"
    return (
        "" if before != (player.slots, player.vehicle, memory.found.sum()) else "nothing else changed that you can tell"
    )


def use_block(session: Session, cell: Cell) -> Job:
    """Use the held item on a block, or operate it."""
    yield from session.finish(lambda: take_aim(session, cell, lambda rays: rays.aim_at(cell)), "you could not reach it")
    name = session.hands.block_names[session.seen.get_block(*cell)]
    result = yield from use_now(session)
    if name == "bed" and session.dimension != "overworld":
        return "it exploded, as beds do here"
    if name == "bed" and result != "you slept":
        raise CommandFailed("sleep needs night, and no monster near")
    return result


def use_mob(session: Session, name: str, kinds: Collection[str]) -> Job:
    """Use the held item on the nearest entity of some kinds: milk it, shear it, saddle it or mount it."""
    yield from reach_mob(session, kinds, name, _USE_RANGE)
    for _ in range(12):
        session.seen.scan(2 * _USE_RANGE + 4)
        if not (found := session.seen.sightings(kinds)):
            raise CommandFailed(f"the {name} got away")
        if not (turn := session.hands.turn(*bearing(session.hands.eye, found[0].chest), slack=4)):
            break
        yield turn
    return (yield from use_now(session))


def wait(session: Session, steps: int) -> Job:
    """Stay where the player is for some steps, fighting off what attacks."""
    per_step = session.hands.actions.ticks_per_step
    until = session.seen.tick + steps * per_step

    def left() -> int:
        return math.ceil((until - session.seen.tick) / per_step)

    while left() > 0:
        yield from session.watching(session.hands.wait(left() * per_step))
    return ""
