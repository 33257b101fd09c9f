"""The templates of instructions, and their packing into `Task.phrases`, from which sensors/goal.py makes sentences.

That pool holds phrase k at the indices from `phrases[k]` up to `phrases[k + 1]`, as tokens and as negative `Slot`s.
"""

import functools
import itertools
import re
from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import numpy as np

from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import ITEM_IDS
from voxelgym.content.nouns import NUMBER_WORDS, noun_forms
from voxelgym.content.vocabulary import tokenize
from voxelgym.state.goals import MAX_COUNT, BuildShape, GoalVerb

INSTRUCTION_TOKENS = 96  # the length of the `instruction` sensor


class Slot(IntEnum):
    """What a template leaves open."""

    AMOUNT = -1  # "a pig", "one pig" or "3 pigs"
    NOUN = -2
    PLURAL = -3
    NUMBER = -4


class Part(IntEnum):
    """The parts of a sentence. Each has WORDINGS templates."""

    OPENING = 0
    OPENING_OF_STAGES = 1
    AND = 2
    THEN = 3
    END = 4
    RETURN = 5
    FOLLOW = 6  # REACH with a count above 1, which is that of a trail's markers
    DO = 7  # plus a GoalVerb, and plus a BuildShape
    AVOID = DO + GoalVerb.BUILD + len(BuildShape)  # plus a GoalVerb


def _bans(bare: str, gerund: str) -> list[str]:
    starts = f", all without {gerund}", f". never {bare}", f". do not {bare}", f". avoid {gerund}"
    return [f"{start} any {{plural}}" for start in starts]


def _with_amount(*verbs: str) -> list[str]:
    return [f"{verb} {{amount}}" for verb in verbs]


_BUILD = Part.DO + GoalVerb.BUILD
_TEMPLATES: dict[int, Sequence[str]] = {
    Part.OPENING: ("", "please", "your goal is to", "you must"),
    Part.OPENING_OF_STAGES: ("", "first", "to begin,", "first of all,"),
    Part.AND: ("and", "and also"),
    Part.THEN: (", then", ". then", ". after that,", ". next,"),
    Part.END: (".",),
    Part.RETURN: [f"{verb} the start and press use" for verb in ("return to", "go back to", "walk back to", "find")],
    Part.FOLLOW: ("follow the trail of {plural} to the end", "walk to the end of the trail of {plural}"),
    Part.DO + GoalVerb.OBTAIN: _with_amount("obtain", "collect", "gather", "get"),
    Part.DO + GoalVerb.CRAFT: _with_amount("craft", "make"),
    Part.DO + GoalVerb.PLACE: _with_amount("place", "put down", "set down", "lay down"),
    Part.DO + GoalVerb.REACH: [f"{verb} the {{noun}}" for verb in ("reach", "go to", "touch", "walk up to")],
    Part.DO + GoalVerb.DEFEAT: _with_amount("defeat", "kill", "hunt down", "slay"),
    _BUILD + BuildShape.TOWER: ("build a tower of {amount}", "stack {amount} into a tower"),
    _BUILD + BuildShape.ROW: ("build a row of {amount}", "line up {amount} in a row"),
    _BUILD + BuildShape.WALL: (
        "build a wall of {plural} that is {number} wide and two high",
        "put up a wall of {plural} that is {number} long and two high",
    ),
    _BUILD + BuildShape.SQUARE: (
        "build a flat {number} by {number} square of {plural}",
        "lay out a square of {plural} with sides of {number}",
    ),
    Part.AVOID + GoalVerb.OBTAIN: _bans("collect", "collecting"),
    Part.AVOID + GoalVerb.CRAFT: _bans("craft", "crafting"),
    Part.AVOID + GoalVerb.PLACE: _bans("place", "placing"),
    Part.AVOID + GoalVerb.REACH: _bans("touch", "touching"),
    Part.AVOID + GoalVerb.DEFEAT: _bans("kill", "killing"),
}

# The numbers of the phrases. Phrase 0 is the task's own instruction.
WORDINGS, NUMBER_FORMS, NOUN_FORMS = 4, 2, 3
SINGULAR, PLURAL, WITH_ARTICLE = range(NOUN_FORMS)
_PARTS, _BYTE = Part.AVOID + len(GoalVerb), 256
FIRST_TEMPLATE = 1
FIRST_NUMBER = FIRST_TEMPLATE + WORDINGS * _PARTS
FIRST_ITEM = FIRST_NUMBER + NUMBER_FORMS * (MAX_COUNT + 1)
FIRST_BLOCK = FIRST_ITEM + NOUN_FORMS * ITEM_IDS
FIRST_KIND = FIRST_BLOCK + NOUN_FORMS * _BYTE


def subject_enum(content: ContentSet, verb: int) -> Any:
    """Return the enum of a `GoalVerb`'s subjects: the Item, Block or Kind of `content`."""
    return content.Item if verb <= GoalVerb.PLACE else content.Kind if verb == GoalVerb.DEFEAT else content.Block


def _template_tokens(template: str) -> list[int]:
    pieces = re.split(r"\{(\w+)\}", template)  # text and the names of slots, in turn
    return [
        token
        for place, piece in enumerate(pieces)
        for token in ([Slot[piece.upper()]] if place % 2 else tokenize(piece))
    ]


@functools.lru_cache(8)
def _goal_phrases(content: ContentSet) -> list[list[int]]:
    """Return every phrase from FIRST_TEMPLATE on."""
    wordings = (itertools.islice(itertools.cycle(_TEMPLATES.get(part, [""])), WORDINGS) for part in range(_PARTS))
    texts = [text for n in range(MAX_COUNT + 1) for text in (str(n), NUMBER_WORDS.get(n, str(n)))]
    for enum, ids in ((content.Item, ITEM_IDS), (content.Block, _BYTE), (content.Kind, content.kind_ids)):
        forms = {int(member): noun_forms(member.name) for member in enum}
        texts += [text for id in range(ids) for text in forms.get(id, [""] * NOUN_FORMS)]
    return [*map(_template_tokens, itertools.chain(*wordings)), *map(tokenize, texts)]


@functools.lru_cache(256)
def pack_phrases(content: ContentSet, instruction: str, sets_goals: bool) -> bytes:
    """Return a task's pool `phrases`. Only a task that sets goals has more than its own instruction."""
    phrases = [tokenize(instruction), *(_goal_phrases(content) if sets_goals else ())]
    starts = itertools.accumulate(map(len, phrases), initial=len(phrases) + 1)
    return np.array([*starts, *itertools.chain(*phrases)], np.int32).tobytes()


def longest_part(part: int, name: str = "", count: int = 1) -> int:
    """Return an upper bound on the tokens of a `Part` whose slots hold a subject of this name, and this count."""
    noun, number = max(len(tokenize(form)) for form in noun_forms(name)), len(str(count))
    slots: dict[int, int] = {Slot.AMOUNT: number + noun, Slot.NOUN: noun, Slot.PLURAL: noun, Slot.NUMBER: number}
    return max(sum(slots.get(token, 1) for token in _template_tokens(one)) for one in _TEMPLATES[part])
