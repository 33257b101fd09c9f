"""The section [goals] of a task file: a grammar from which each episode draws a goal. docs/goals.md describes it."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import Block
from voxelgym.content.tables import Content, Group
from voxelgym.errors import check_choice, choice_error
from voxelgym.sensors.phrasebook import INSTRUCTION_TOKENS, Part, longest_part, subject_enum
from voxelgym.state.events import Event
from voxelgym.state.goals import (
    BAN,
    MAX_CHOICES,
    MAX_CLAUSES,
    MAX_COUNT,
    MAX_FORMS,
    MAX_TIERS,
    BuildShape,
    Choice,
    Form,
    GoalVerb,
    Grammar,
    Split,
    Tier,
)
from voxelgym.state.task import Task
from voxelgym.state.world import World
from voxelgym.tasks import breakdowns
from voxelgym.tasks.files.arrays import TaskArrays
from voxelgym.tasks.files.checks import check_name, fill, lookup_ids, read_int_range
from voxelgym.tasks.files.goal_sources import lacking
from voxelgym.tasks.files.goal_splits import NamedChoice, Stages, relations_of, tiers_with_test_goals
from voxelgym.toml_files import Table, check_list, check_table, error_context

_VERBS = {verb.name.lower(): verb for verb in GoalVerb if verb not in (GoalVerb.NONE, GoalVerb.RETURN)}
_SHAPES = {shape.name.lower(): shape for shape in BuildShape if shape}
_BANNED_VERBS = [verb for verb in _VERBS if verb != "build"]
_FORM = re.compile(r"[a-z]( (and|then) [a-z])*( without [a-z])*")
_LARGEST_SHAPE = 7
_COUNTED = Event.COLLECTED, Event.CRAFTED, Event.PLACED, Event.KILLED  # by the verbs
_RECORDED = Event.PROGRESSED, Event.FULFILLED, Event.VIOLATED


class GoalGrammar(NamedTuple):
    """A checked [goals].

    Attributes:
        tiers: The stages of the clauses of each form, by the name of its tier.
        test_tiers: The names of the tiers that have held-out goals.
        choices: What can fill a clause, and then what can fill a ban.
        relations: The bytes of `Grammar.relations`.
    """

    tiers: dict[str, tuple[Stages, ...]]
    test_tiers: tuple[str, ...]
    choices: tuple[NamedChoice, ...]
    relations: bytes

    @property
    def breakdown(self) -> breakdowns.Breakdown:
        """The grouping of episodes by tier."""
        return breakdowns.Breakdown("tier", tuple(self.tiers), _tier_of)

    def tiers_for(self, split: str, wanted: Sequence[str] | None) -> list[str]:
        """Return the tiers to draw from with the options `goal_split` and `goal_tiers`, or raise ValueError."""
        names = {check_choice("tier in goal_tiers", name, self.tiers) for name in wanted or ()}
        usable = self.test_tiers if split == "test" else tuple(self.tiers)
        if not usable:
            raise ValueError('goal_split="test" needs held-out goals: list some under held_out in [goals].')
        for name in sorted(names.difference(usable)):
            raise ValueError(f"The tier {name} has no held-out goals. Those that have: {', '.join(usable)}.")
        return [name for name in usable if name in names or not names]

    def pack(self, split: str, wanted: Sequence[str] | None) -> bytes:
        """Return the `Grammar` that kernels read, with those two options applied."""
        names, first_ban = self.tiers_for(split, wanted), sum(not one.is_ban for one in self.choices)
        grammar = Grammar(Split[split.upper()], len(names), first_ban, len(self.choices))
        fill(grammar.choices, (Choice(*one[: len(Choice.layout)]) for one in self.choices))
        fill(grammar.tiers, (Tier(list(self.tiers).index(name), len(self.tiers[name])) for name in names))
        for place, name in enumerate(names):
            fill(grammar.tiers[place].forms, (Form(len(stages), stages) for stages in self.tiers[name]))
        data = bytearray(grammar)
        offset = Grammar.layout["relations"].offset
        data[offset : offset + len(self.relations)] = self.relations
        return bytes(data)


def _tier_of(world: World) -> list[breakdowns.Part]:
    return [breakdowns.Part(world.goals[0].tier)]


def _is_possible(tables: Content, verb: int, subject: int) -> bool:
    """Return whether the rules let a verb be done to a subject."""
    if verb == GoalVerb.DEFEAT:
        return tables.kinds[subject].group >= Group.MONSTER
    if verb == GoalVerb.CRAFT:
        return tables.items[subject].recipe.count > 0
    if verb == GoalVerb.PLACE:
        return tables.items[subject].block != Block.AIR
    if verb == GoalVerb.BUILD:
        block = tables.blocks[subject]
        return tables.items[subject].block == subject and block.solid and subject != Block.SLAB  # two slabs merge
    return subject != Block.AIR


def _choices(content: ContentSet, tables: Content, verb: GoalVerb, row: Table, is_ban: bool) -> list[NamedChoice]:
    """Read one row of a verb: a choice for each of its subjects."""
    is_build, enum = verb == GoalVerb.BUILD, subject_enum(content, verb)
    keys = ["of", *["shape"] * is_build]
    check_table(row, keys + ["count"] * (verb != GoalVerb.REACH), required=keys)
    shape = _SHAPES[check_choice("shape", row["shape"], _SHAPES)] if is_build else BuildShape.NONE
    found = []
    with error_context("of"):
        subjects = lookup_ids(content, enum, row["of"])
    for subject in subjects:
        name = enum(subject).name.lower()
        if not _is_possible(tables, verb, subject):
            valid = (one.name.lower() for one in enum if _is_possible(tables, verb, one))
            raise choice_error(f"thing to {verb.name.lower()}", name, valid)
        unit = tables.items[subject].recipe.count if verb == GoalVerb.CRAFT and not is_ban else 1
        least, most = (2, _LARGEST_SHAPE) if is_build else (1, MAX_COUNT // unit)
        count = read_int_range(row, "count", least, least, most)
        found.append(NamedChoice(verb, shape, subject, int(count.least), int(count.most), unit, is_ban, name))
    return found


def _read_choices(content: ContentSet, tables: Content, section: Table) -> tuple[NamedChoice, ...]:
    """Read the keys that are verbs, and then `without`."""
    found = []
    for word, verb in _VERBS.items():
        with error_context(word):
            rows = section.get(word, [])
            for row in check_list(rows, MAX_CHOICES) if isinstance(rows, list) else [rows]:
                own = {str(key).lower(): value for key, value in check_table(row).items()}
                found += _choices(content, tables, verb, own, False)
    if not found:
        raise ValueError(f"It needs at least one of the keys {', '.join(_VERBS)}.")
    with error_context("without"):
        for word, names in check_table(section.get("without", {}), _BANNED_VERBS).items():
            with error_context(word):
                found += _choices(content, tables, _VERBS[word], {"of": names}, True)
    if len(found) > MAX_CHOICES:
        raise ValueError(f"Its verbs may have {MAX_CHOICES} subjects in all, not {len(found):,}.")
    for words, times in Counter(one.words for one in found).items():
        if times > 1:
            raise ValueError(f"{' '.join(words)!r} is there {times} times.")
    return tuple(found)


def _stages(form: Any) -> Stages:
    """Return the stage of each clause of a form such as "A and B then C without D"."""
    words = form.lower().split() if isinstance(form, str) else []
    if not _FORM.fullmatch(" ".join(words)) or len(set(words[::2])) < len(words[::2]):
        raise ValueError(
            f'A form is different letters joined by "and" or "then", with any "without" last, such as '
            f'"A and B then C without D", and not {form!r:.80}.'
        )
    links = words[1::2]
    if len(links) >= MAX_CLAUSES:
        raise ValueError(f"A form may have {MAX_CLAUSES} letters, and {form!r:.80} has {len(links) + 1}.")
    return 1, *(BAN if link == "without" else 1 + links[:place].count("then") for place, link in enumerate(links, 1))


def _read_tiers(value: Any, has_bans: bool) -> dict[str, tuple[Stages, ...]]:
    tiers: dict[str, tuple[Stages, ...]] = {}
    seen: set[Stages] = set()
    if not 1 <= len(check_table(value)) <= MAX_TIERS:
        raise ValueError(f"There may be 1 to {MAX_TIERS} tiers, not {len(value):,}.")
    for name, given in value.items():
        with error_context(check_name("A tier's name", name)):
            if not (forms := [given] if isinstance(given, str) else check_list(given, MAX_FORMS)):
                raise ValueError("A tier needs at least one form.")
            tiers[name] = tuple(map(_stages, forms))
            for form, stages in zip(forms, tiers[name], strict=True):
                if stages in seen:
                    raise ValueError(f"The form {form!r} is there twice. Each goal belongs to one tier.")
                if BAN in stages and not has_bans:
                    raise ValueError(f"The form {form!r} needs the key without.")
                seen.add(stages)
    return tiers


def _check_length(choices: Sequence[NamedChoice], forms: Sequence[Stages]) -> None:
    """Raise ValueError unless every sentence is sure to fit the `instruction` sensor."""
    link = max(map(longest_part, (Part.OPENING, Part.OPENING_OF_STAGES, Part.AND, Part.THEN)))
    clauses, bans = [], []
    for one in choices:
        if one.is_ban:
            bans.append(longest_part(Part.AVOID + one.verb, one.name))
        else:
            clauses.append(link + longest_part(Part.DO + one.verb + one.shape, one.name, one.most * one.unit))
    for stages in forms:
        banned = stages.count(BAN)
        longest = sorted(clauses, reverse=True)[: len(stages) - banned] + sorted(bans, reverse=True)[:banned]
        if (length := sum(longest) + longest_part(Part.END)) > INSTRUCTION_TOKENS:
            raise ValueError(
                f"A goal of {len(stages)} clauses could take {length} tokens, and an instruction may have "
                f"{INSTRUCTION_TOKENS}. Use shorter forms or names."
            )


def read_grammar(content: ContentSet, tables: Content, value: Any) -> GoalGrammar:
    """Check the section, for a task whose content has these tables, or raise ValueError."""
    with error_context("[goals]"):
        section = check_table(value, [*_VERBS, "without", "tiers", "held_out"])
        choices = _read_choices(content, tables, section)
        with error_context("tiers"):
            tiers = _read_tiers(section.get("tiers", {"single": "A"}), choices[-1].is_ban)
            _check_length(choices, [stages for forms in tiers.values() for stages in forms])
        with error_context("held_out"):
            relations = relations_of(tables, choices, section.get("held_out", []))
        return GoalGrammar(tiers, tiers_with_test_goals(choices, relations, tiers), choices, relations.tobytes())


def count_goal_events(grammar: GoalGrammar | None, task: Task, has_targets: bool) -> None:
    """Make a task record the events that its goals count. Raise ValueError if a term needs goals that it lacks."""
    if grammar:
        task.counted_events |= sum(1 << event for event in _COUNTED)
    elif task.counted_events >> min(_RECORDED) and not has_targets:
        for event in (event for event in _RECORDED if task.counted_events >> event & 1):
            raise ValueError(f"The event {event.name.lower()} needs [goals], a [trail], or a [maze] with objects.")


def check_craftable(grammar: GoalGrammar, items: Sequence[int] | None) -> None:
    """Raise ValueError if a goal could ask to craft what is not among the task's `items`, and so has no action."""
    for one in grammar.choices:
        if items is not None and one.verb == GoalVerb.CRAFT and not one.is_ban and one.subject not in items:
            raise ValueError(f"[goals]: craft: {one.name} is not among the task's `items`, so no action can craft it.")


def warn_of_lacking(grammar: GoalGrammar, tables: Content, arrays: TaskArrays) -> None:
    """Warn of the clauses that a start on flat terrain has nothing for. It is no error: `on_reset` may add the rest."""
    clauses = ((one.verb, one.subject, " ".join(one.words)) for one in grammar.choices if not one.is_ban)
    if names := lacking(tables, arrays, clauses):
        warnings.warn(f"[goals]: Nothing in [start], [structures] or [mobs] allows: {', '.join(names)}.", stacklevel=2)
