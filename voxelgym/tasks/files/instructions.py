"""A task's own instruction: the key `instruction` or, without it, a sentence that a template makes from [success]."""

import functools
from typing import Any

from voxelgym.content.nouns import noun_forms
from voxelgym.content.vocabulary import tokenize
from voxelgym.sensors.phrasebook import INSTRUCTION_TOKENS
from voxelgym.tasks.files.encoding import Encoded, decode_tables
from voxelgym.toml_files import Table

INSTRUCTION_KEYS = ("instruction", "success", "description")  # all that it is made from
_TEMPLATES = {  # by event: the sentence, and the noun for a row with no `of`
    "collected": ("Collect {things}", "item"),
    "crafted": ("Craft {things}", "item"),
    "smelted": ("Take {things} from a furnace", "item"),
    "placed": ("Place {things}", "block"),
    "eaten": ("Eat {things}", "item"),
    "mined": ("Mine {things}", "block"),
    "reached": ("Reach the {names}", "goal"),
    "killed": ("Defeat {things}", "mob"),
    "moved": ("Walk {things}", "block"),
    "approached": ("Get {things} closer to the goal", "block"),
    "survived": ("Stay alive for {things}", "tick"),
    "tilled": ("Till {things}", "block"),
    "slept": ("Sleep through {things}", "night"),
    "built": ("Build the shape of the blueprint", ""),
    "cleared": ("Defeat {things} of mobs", "wave"),
    "achieved": ("Earn {things}", "achievement"),
    "won": ("Defeat the other team", ""),
    "entered": ("Enter the {names}", "next dimension"),
    "opened": ("Open {things}", "portal"),
    "thrown": ("Throw {things}", "item"),
}


def _from_success(success: Table) -> str:
    """Return the sentence for a checked [success], or "" if its event has no template."""
    template, anything = _TEMPLATES.get(str(success.get("event")).lower(), ("", ""))
    count, given = success.get("count", 1), success.get("of", anything)
    names = given if isinstance(given, list) else [given]
    if not template or not all(isinstance(name, str) for name in names):
        return ""
    singular, plural, one = (" or ".join(forms) for forms in zip(*map(noun_forms, names), strict=True))
    return template.format(things=one if count == 1 else f"{count:.12g} {plural}", names=singular) + "."


def _fits(text: str) -> bool:
    return 0 < len(tokenize(text)) <= INSTRUCTION_TOKENS


def check_line(what: str, value: Any) -> str:
    """Check that a value is text that is not blank, and return it on one line."""
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"{what} must be some text, not {value!r:.80}.")
    return " ".join(value.split())


@functools.lru_cache(256)
def read_instruction(entries: Encoded, is_rewarded: bool) -> str:
    """Return the instruction of a task whose [success] has been checked, given its INSTRUCTION_KEYS."""
    file = decode_tables(entries)
    if "instruction" in file:
        if not _fits(text := check_line("instruction", file["instruction"])):
            raise ValueError(f"instruction may have 1 to {INSTRUCTION_TOKENS} tokens, and has {len(tokenize(text)):,}.")
        return text
    description = " ".join(str(file.get("description", "")).split())
    candidates = _from_success(file.get("success", {})), description and description.rstrip(".") + "."
    return next(filter(_fits, candidates), "Earn as much reward as you can." if is_rewarded else "Do as you like.")
