"""The script of "go portal" and "go end_portal": walking into a portal, and waiting there until it takes the player."""

import math

from ..skills.actions import Script
from ..skills.geometry import SIDES, Cell, bearing
from .names import CommandFailed
from .session import Job, Session

PORTALS = ("portal", "end_portal")
_INSIDE = 0.3  # blocks from the middle of a portal's cell
_WALKING_TICKS, _COOLING_TICKS, _WAITING_TICKS = 60, 12, 100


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
