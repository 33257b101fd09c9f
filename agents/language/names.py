"""Names: from the words of a command to an item, a block or a mob, and from those back to words."""

import difflib
import functools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from voxelgym import ContentView

from ..skills.geometry import Cell, Point, cell_of

_FILLERS = frozenset(
    "a an the some my more of to at on in into for with from up towards toward back please nearest closest nearby "
    "now here minecraft item items piece pieces unit units count x y z position coordinates".split()
)
_LOOSE_FILLERS = _FILLERS | {"block", "blocks", "oak", "raw", "dropped"}
_SYNONYMS = {  # tried only after the names themselves
    **dict.fromkeys(("wood", "tree", "woodlog", "woodenlog"), "log"),
    **dict.fromkeys(("woodplank", "woodenplank"), "planks"),
    **dict.fromkeys(("table", "workbench"), "crafting_table"),
    **{"leaf": "leaves", "cobble": "cobblestone", "rock": "stone", "pork": "porkchop", "steak": "cooked_beef"},
    **{"enemy": "monster", "mob": "monster"},
}
_MOST_CHOICES = 20
WORD = re.compile(r"\w+|(?<!\S)[^\w\s]+(?!\S)")
DIRECTIONS = {  # along x and z
    **{"north": (0, -1), "northeast": (1, -1), "east": (1, 0), "southeast": (1, 1)},
    **{"south": (0, 1), "southwest": (-1, 1), "west": (-1, 0), "northwest": (-1, -1)},
}


class CommandFailed(Exception):
    """A command cannot be understood, or cannot go on. The message tells the player why."""


def without_fillers(words: Iterable[str]) -> list[str]:
    """Return some words without articles, prepositions and the like."""
    return [word for word in words if word not in _FILLERS]


def spellings(enum: Any) -> dict[str, str]:
    """Return the name of each member of `Block`, `Item` or `Kind`, by its name and by each of its aliases."""
    return {alias.lower(): member.name.lower() for alias, member in enum.__members__.items() if member}


def _forms(words: Sequence[str]) -> Iterator[str]:
    """Yield the ways to read some words as a name with no underscores, the most literal first."""
    leading = next((index for index, word in enumerate(words) if word not in _FILLERS), len(words))
    for kept in (words, words[leading:], without_fillers(words), [one for one in words if one not in _LOOSE_FILLERS]):
        key = "".join(kept).replace("_", "")
        yield from (key, key.removesuffix("s"), key.removesuffix("es"), f"{key}s", f"{key.removesuffix('ies')}y")


def match(words: Sequence[str], names: Mapping[str, str], suffixes: Sequence[str] = ()) -> str | None:
    """Return the value in `names` whose key some words spell, perhaps with a suffix left off, or None."""
    squashed, forms = {key.replace("_", ""): name for key, name in names.items()}, list(_forms(words))
    forms += [_SYNONYMS[form].replace("_", "") for form in forms if form in _SYNONYMS]
    forms += [form + suffix for suffix in suffixes for form in forms]
    return next((squashed[form] for form in forms if form in squashed), None)


def resolve(words: Sequence[str], what: str, names: Mapping[str, str], suffixes: Sequence[str] = ()) -> str:
    """Return `match`, or raise CommandFailed with the likeliest names. `what` is the sort of thing, such as "item"."""
    if found := match(words, names, suffixes):
        return found
    if not (given := "_".join(without_fillers(words))[:40]):
        raise CommandFailed(f"it needs the name of {'an' if what[0] in 'aeiou' else 'a'} {what}")
    valid = list(dict.fromkeys(names.values()))
    likely = [name for name in valid if given.removesuffix("s") in name] or difflib.get_close_matches(given, valid)
    choices = valid if len(valid) <= _MOST_CHOICES and not likely else likely[:6]
    raise CommandFailed(f"there is no {what} called {given}" + f". Try {listed(choices, 'or')}" * bool(choices))


@functools.lru_cache(1024)
def species_of(content: ContentView, name: str) -> tuple[str, ...]:
    """Return a name, and those of its species: birch_log will do for a log."""
    return name, *(block.name for block in content.blocks.values() if block.counts_as == name != block.name)


def count_words(text: str) -> int:
    """Count words strictly: "20/20" is two, and a "+" that stands alone is one."""
    return len(WORD.findall(text))


def listed(parts: Sequence[str], joiner: str = "and") -> str:
    """Return "a, b and c"."""
    return f"{', '.join(parts[:-1])} {joiner} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def counted(counts: Mapping[str, int]) -> str:
    """Return "3 log and 1 stick"."""
    return listed([f"{count} {name}" for name, count in counts.items()])


def place_name(place: Point | Cell) -> str:
    """Return the coordinates of a cell as a command takes them: "10 64 -5"."""
    return "{} {} {}".format(*cell_of(place))
