"""The text of an observation. It is made from templates, and has under 400 words whatever the world holds."""

import math
import re
import string
from collections import Counter
from collections.abc import Iterable, Sequence

from voxelgym import Block

from ..skills.geometry import Cell, Point, centre_of
from .dimension_view import DIMENSION_WORDS
from .making import plan_for
from .memory import nearest_of_each
from .names import DIRECTIONS, WORD, count_words, place_name
from .parsing import USAGE
from .placing import wrong_cells
from .recipe_book import known_recipes
from .seen_world import Sighting
from .session import Session

CHARACTERS = string.ascii_letters + string.digits + string.punctuation + " \n"
MAX_WORDS, MAX_TEXT = 399, 16_384  # of an observation, in words and in characters
_INSTRUCTION_WORDS, _RESULT_WORDS = 80, 170
_MOST_ENTRIES = 24  # of a list, but for the inventory
_COMMON = ("dirt", "grass", "leaves", "flower", "snow_layer", "bedrock", "vine", "bush", "sapling")  # listed last
_MAX_AIR = 300  # ticks


def _plain(text: str) -> str:
    return re.sub(r"[^ -~\n]", "?", text)


def _clipped(text: str, words: int) -> str:
    text = _plain(text)  # first, since a "?" within a word makes two of it
    ends = [found.end() for found in WORD.finditer(text)]
    return text if len(ends) <= words else f"{text[: ends[words - 1]]}..."


def _whereabouts(session: Session, place: Point) -> str:
    """Return "at 3 64 -9 (12 north)"."""
    pos = session.player.pos
    dx, dz = place[0] - pos[0], place[2] - pos[2]
    way = max(
        DIRECTIONS, key=lambda way: (dx * DIRECTIONS[way][0] + dz * DIRECTIONS[way][1]) / math.hypot(*DIRECTIONS[way])
    )
    if abs(rise := place[1] - pos[1]) > math.hypot(dx, dz):
        way = "up" if rise > 0 else "down"
    return f"at {place_name(place)} ({max(math.dist(pos, place), 1):.0f} {way})"


def _status(session: Session, clock: str) -> str:
    player, time = session.player, session.seen.time
    states = {
        f"in {DIMENSION_WORDS[session.dimension]}": session.hands.content.has_dimensions,
        "underground": session.is_underground() and session.dimension != "nether",
        "in water": session.hands.swimming,
        "on fire": player.on_fire,
        "short of air": player.air < _MAX_AIR / 2,
        "riding": player.vehicle is not None,
    }
    where = ", ".join([f"You are at {place_name(session.hands.feet)}", *(name for name, on in states.items() if on)])
    light = "day" if time < 12000 else "dusk" if time < 13500 else "night" if time < 22500 else "dawn"
    armour = f", armour {player.armour}" * (player.armour > 0)
    daylight = f" It is {light}." * (session.dimension == "overworld")
    return f"{where}. Health {math.ceil(player.health)}/20, food {player.food}/20{armour}.{daylight} {clock}"


def _inventory(session: Session) -> list[str]:
    rows, uses = session.hands.content.items, Counter[str]()
    for item, _, wear in filter(None, session.player.slots):
        uses[item] += (rows[item].durability or 0) - wear
    held, counts = session.player.held, session.hands.inventory()
    notes = {item: [f"{uses[item]} uses"] * bool(rows[item].tool and len(counts) < 24) for item in counts}
    if held:
        notes[held[0]].append("held")
    return [f"{count} {item}" + f" ({', '.join(notes[item])})" * bool(notes[item]) for item, count in counts.items()]


def _entities(session: Session, sightings: Iterable[Sighting]) -> list[str]:
    """Return an entry for the nearest of each kind of mob, and of each dropped item, with how many there are."""
    groups: dict[str, list[Sighting]] = {}
    for one in sightings:
        groups.setdefault(f"dropped {one.item}" if one.kind == "item" else one.kind, []).append(one)
    kinds = session.hands.content.kinds
    ordered = sorted(groups.items(), key=lambda entry: kinds[entry[1][0].kind].group != "monster")
    return [
        f"{sum(one.count if one.kind == 'item' else 1 for one in group)} {name}"
        + ", nearest" * (len(group) > 1)
        + f" {_whereabouts(session, group[0].pos)}"
        for name, group in ordered
    ]


def _blocks(session: Session, nearest: dict[int, Cell]) -> list[str]:
    """Return an entry for each block, those that are worth going to first."""
    names, entries = session.hands.block_names, []
    for block in sorted(nearest, key=lambda block: names[block].endswith(_COMMON)):
        name = names[block]
        if block == Block.WHEAT_CROP:
            crops = [(x, y, z) for x, y, z in session.seen.memory.find([block]).tolist()]
            name += f" ({len(session.seen.ripe.intersection(crops))} of {len(crops)} ripe)"
        is_plain = name.endswith(_COMMON)
        entries.append(name if is_plain else f"{name} {_whereabouts(session, centre_of(nearest[block]))}")
    return entries


def _craftable(session: Session) -> list[str]:
    recipes = known_recipes(session.hands.content)
    return [item for item in recipes if item in session.hands.items and not plan_for(session, item).missing]


def _progress(session: Session) -> list[str]:
    """Return an entry for each clause of the goal, in a task that sets goals."""
    entries = []
    for one in session.player.clauses:
        what = " ".join(filter(None, (one.verb, one.subject, one.shape)))
        waits = " (not yet)" * (not one.active and one.progress < one.amount)
        entries.append(f"never {what}" if one.forbidden else f"{what} {one.progress}/{one.amount}{waits}")
    return entries


def _lists(session: Session) -> dict[str, list[str]]:
    """Return the entries of each list by its heading, in the order in which they are shown."""
    seen, names = session.seen, session.hands.block_names
    sightings, in_sight = seen.sightings(), seen.blocks_in_sight()
    remembered = nearest_of_each(*seen.memory.everything(), session.hands.feet)
    earlier = {block: cell for block, cell in remembered.items() if block not in in_sight}
    earlier = {block: cell for block, cell in earlier.items() if not names[block].endswith(_COMMON)}
    wrong = wrong_cells(session) if seen.goal else {}
    return {
        "Progress": _progress(session),
        "Blueprint still needs": [f"{names[block]} at {place_name(cell)}" for cell, block in wrong.items()],
        "Inventory": _inventory(session) or ["nothing"],
        "Mobs and items in sight": _entities(session, (one for one in sightings if one.in_sight)),
        "Nearest blocks in sight": _blocks(session, in_sight),
        "Seen earlier": _blocks(session, earlier) + _entities(session, (one for one in sightings if not one.in_sight)),
        "You can craft": _craftable(session),
    }


def _list_line(heading: str, entries: Sequence[str], shown: int) -> str:
    more = [f"{len(entries) - shown} more"] * (shown < len(entries))
    return f"{heading}: {'; '.join([*entries[:shown], *more])}."


def _fitted(lists: dict[str, list[str]], words: int) -> list[str]:
    """Return a line for each list that has entries. The longest are cut until all fit, and the inventory last."""
    shown = {
        name: len(all) if name == "Inventory" else min(len(all), _MOST_ENTRIES) for name, all in lists.items() if all
    }
    while True:
        lines = {name: _list_line(name, lists[name], count) for name, count in shown.items()}
        sizes = {name: count_words(line) for name, line in lines.items()}
        if sum(sizes.values()) <= words or not (cuttable := [name for name in shown if shown[name]]):
            return list(lines.values())
        shown[max(cuttable, key=lambda name: (name != "Inventory", sizes[name]))] -= 1


def describe(session: Session, instruction: str, result: str, clock: str) -> str:
    """Return an observation, as of the session's last look. `result` says what has just happened."""
    head = [f"Task: {_clipped(' '.join(instruction.split()), _INSTRUCTION_WORDS)}", _clipped(result, _RESULT_WORDS)]
    head.append(_status(session, clock))
    if goal := session.seen.goal:
        head.append(f"The goal is {_whereabouts(session, goal)}.")
    tail = [] if "Commands" in result else [f"Commands: {', '.join(USAGE)}."]
    lines = _fitted(_lists(session), MAX_WORDS - count_words(" ".join(head + tail)))
    return _plain("\n".join(filter(None, head + lines + tail)))[:MAX_TEXT]
