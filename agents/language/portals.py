"""The scripts that lead to other dimensions: walking into a portal, and throwing an eye of ender to find one."""

import math

from ..skills.actions import Script
from ..skills.geometry import SIDES, Cell, bearing
from .names import CommandFailed
from .session import Job, Session

PORTALS = ("portal", "end_portal")
_INSIDE = 0.3  # blocks from the middle of a portal's cell
_WALKING_TICKS, _COOLING_TICKS, _WAITING_TICKS = 60, 12, 100
_WATCHING_TICKS = 60  # by which an eye has got as far as it goes


def _step_in(session: Session, cell: Cell) -> Script:
    hands, player, middle = session.hands, session.player, (cell[0] + 0.5, cell[1], cell[2] + 0.5)
    deadline = session.seen.tick + _WALKING_TICKS
    while math.dist(player.pos[::2], middle[::2]) > _INSIDE and session.seen.tick < deadline:
        move = "jump" if player.on_ground and player.pos[1] < cell[1] - 0.5 else "forward"
        yield hands.turn(bearing(hands.eye, middle)[0], slack=10) or move


def enter_portal(session: Session, cell: Cell) -> Job:
    """Go into the portal that has a block in a cell. If it works, the env ends the command in the other dimension."""
    seen, (x, y, z) = session.seen, cell
    while seen.get_block(x, y - 1, z) == seen.get_block(*cell):
        y -= 1
    stands = [(x + dx, y + dy, z + dz) for dx, dz in SIDES for dy in (-1, 0, 1)]
    stands = [stand for stand in stands if session.hands.is_clear(stand) and session.navigator.can_stand(stand)]
    if not stands:
        raise CommandFailed("you see no place to step into it from")
    yield from session.finish(lambda: session.navigator.travel(stands), "you found no way to it")
    yield from session.hands.wait(_COOLING_TICKS)  # a player who has just come through must be out of it for a while
    yield from _step_in(session, (x, y, z))
    yield from session.hands.wait(_WAITING_TICKS)
    raise CommandFailed("it did not take you anywhere")


def throw_eye(session: Session) -> Job:
    """Throw the eye of ender that is held, and tell where it flies."""
    if session.dimension != "overworld":
        raise CommandFailed("an eye flies only in the overworld")
    hands, player = session.hands, session.player
    yield from hands.face(player.yaw, -45)  # away from any frame, door or bed, which use would act on
    start, eyes = hands.eye, player.count("eye_of_ender")
    yield "use"
    yield from hands.wait(_WATCHING_TICKS)
    if player.count("eye_of_ender") == eyes or not (end := session.seen.eye_in_flight()):
        raise CommandFailed("you could not throw it here")
    dx, dy, dz = (there - here for there, here in zip(end, start, strict=True))
    way = f"it flew {dx:+.1f} along x and {dz:+.1f} along z"
    return f"{way}, and down: the stronghold is under that place" if dy < 0 else f"{way}, towards a stronghold"
