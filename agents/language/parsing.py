"""Parsing a command: text becomes a verb, words and numbers. Nothing is evaluated, and punctuation is ignored."""

import math
import re
from dataclasses import dataclass

from ..skills.geometry import Cell
from ..skills.pathfinding import TOP
from .names import CommandFailed, without_fillers

MAX_COMMAND = 500  # characters
_MAX_COUNT, _MAX_COORDINATE = 1_000_000, 1_900_000
USAGE = {
    "collect": "collect ITEM [COUNT]: find, mine and pick up that many more",
    "craft": "craft ITEM [COUNT]",
    "smelt": "smelt ITEM [COUNT]",
    "place": "place ITEM [X Y Z]",
    "go": "go X Y Z, or go to a BLOCK, a MOB, the goal, start or surface",
    "explore": "explore [north|south|east|west|down|up] [BLOCKS]",
    "attack": "attack MOB [COUNT]",
    "eat": "eat [ITEM]",
    "wait": "wait [STEPS]",
    "equip": "equip ITEM",
    "drop": "drop ITEM [COUNT]",
    "dig": "dig X Y Z",
    "use": "use [ITEM] [X Y Z], or use a BLOCK or MOB with what you hold",
    "avoid": "avoid BLOCK: never touch it",
    "till": "till [COUNT]: make farmland",
    "build": "build: complete the blueprint, if one is listed",
    "shelter": "shelter: dig a sealed hole",
    "recipes": "recipes [ITEM]",
    "look": "look",
    "help": "help",
}
_SYNONYMS = {
    "collect": "mine gather get chop cut harvest pick pickup take fetch obtain",
    "craft": "make create",
    "smelt": "cook",
    "place": "put plant sow",
    "go": "goto walk move travel return head find",
    "explore": "wander",
    "attack": "kill fight hit hunt defeat",
    "equip": "hold wield wear select",
    "dig": "break",
    "use": "open press",
    "wait": "rest noop",
    "recipes": "recipe",
    "look": "inventory status observe",
    "help": "commands",
}
_VERBS = {verb: verb for verb in USAGE} | {word: verb for verb, words in _SYNONYMS.items() for word in words.split()}
_PREAMBLE = frozenset("command action next answer please i will ll now".split())
_NUMBERS = {word: number for number, word in enumerate("one two three four five six seven eight nine ten".split(), 1)}
_TOKEN = re.compile(r"-?[0-9]+(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?|[^\W\d]\w*")
_NOT_PLAIN = re.compile(r"nan|inf|infinity|[-0-9.]+e[-+]?[0-9]+")  # refused, rather than passed over as words
_MINUS_SIGNS = dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2212"), "-")
_BULLET = re.compile(r"\s*[0-9]+[.)]\s")


class NotACommand(CommandFailed):
    """The text has no verb that is known, or is not one command."""


@dataclass(frozen=True)
class Command:
    """A verb of `USAGE`, and the words and numbers that follow it."""

    verb: str
    words: tuple[str, ...]
    numbers: tuple[float, ...]

    def misuse(self) -> CommandFailed:
        """Return the error that shows how the command is written."""
        return CommandFailed(f"write it as {USAGE[self.verb].partition(':')[0]}")

    def count(self, default: int = 1) -> int:
        """Return the one number, as a count. Raise CommandFailed if there are more, or it is no count."""
        if len(self.numbers) > 1:
            raise self.misuse()
        if self.numbers and not (1 <= self.numbers[0] <= _MAX_COUNT and self.numbers[0].is_integer()):
            raise CommandFailed(f"a count is a whole number from 1 to {_MAX_COUNT}")
        return int(self.numbers[0]) if self.numbers else default

    def cell(self) -> Cell:
        """Return the three numbers, as a cell. Raise CommandFailed if they are not one in the world."""
        if len(self.numbers) != 3:
            raise self.misuse()
        x, y, z = self.numbers
        if not 0 <= y < TOP + 1 or not (abs(x) <= _MAX_COORDINATE and abs(z) <= _MAX_COORDINATE):
            raise CommandFailed(f"Y is a height from 0 to {TOP}, and X and Z are within {_MAX_COORDINATE} of 0")
        return math.floor(x), math.floor(y), math.floor(z)

    def refuse(self, words: bool = False, numbers: bool = False) -> None:
        """Raise CommandFailed if it has any words that matter, or any numbers, as chosen."""
        if (words and without_fillers(self.words)) or (numbers and self.numbers):
            raise self.misuse()


def _tokens(text: str) -> list[str]:
    """Return the words and numbers of some text, without any bullet or preamble."""
    bullet = _BULLET.match(text)
    tokens = _TOKEN.findall(text[bullet.end() if bullet else 0 :].lower().translate(_MINUS_SIGNS))
    while tokens and tokens[0] in _PREAMBLE:
        del tokens[0]
    return tokens


def _count_commands(text: str) -> int:
    """Return how many of some text's lines, and of their parts after ";", "and" or "then", start with a verb."""
    parts = map(_tokens, re.split(r"(?i)[\r\n;]|\b(?:and|then)\b", text))
    return sum(tokens[0].partition("_")[0] in _VERBS for tokens in parts if tokens)


def parse(text: str) -> Command:
    """Read one command, such as "collect log 3" or "Chop three logs.", or raise NotACommand."""
    if len(text) > MAX_COMMAND:
        raise NotACommand(f"a command has at most {MAX_COMMAND} characters")
    tokens = _tokens(text)
    verb, _, joined = tokens[0].partition("_") if tokens else ("", "", "")  # as in craft_planks, or go_to
    if verb not in _VERBS:
        raise NotACommand("it does not start with a command")
    rest = [joined] * bool(joined) + tokens[1:]
    if _count_commands(text) > 1 or any(word in USAGE and word not in (verb, "place") for word in rest):
        raise NotACommand("give one command at a time")
    words: list[str] = []
    numbers: list[float] = []
    for token in rest:
        if re.fullmatch(r"x[0-9]+", token) and words:
            numbers.append(float(token[1:]))
        elif _NOT_PLAIN.fullmatch(token):
            numbers.append(math.nan)
        elif token in _NUMBERS or token[0] in "-0123456789":
            numbers.append(float(_NUMBERS.get(token, token)))
        else:
            words.append(token)
    return Command(_VERBS[verb], tuple(words), tuple(numbers))
