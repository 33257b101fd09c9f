"""Which choices of a goal grammar may share a goal, which of those goals are held out, and checks of both splits.

A goal is in the test split if it has a choice or a pair of choices that `held_out` names, and otherwise in the training
split. That depends on neither order, counts nor wording, so no goal is in both.
"""

import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from voxelgym.content.ids import BLOCK_IDS
from voxelgym.content.tables import Content
from voxelgym.errors import check_choice
from voxelgym.state.goals import BAN, MAX_CHOICES, BuildShape, GoalVerb, Relation
from voxelgym.tasks.files.goal_sources import Thing, ingredients_and_sources, thing_of
from voxelgym.toml_files import check_list

Stages = tuple[int, ...]  # the `Clause.stage` of each clause of a form
_SAMPLES = 16_384  # of each form, to estimate how many of the kernel's attempts are accepted
_RAREST = 1 / 500  # the least share of them
_MOST_HELD_OUT = 1024


class NamedChoice(NamedTuple):
    """The fields of a `Choice`, and then whether it is for bans, and its subject's name."""

    verb: int
    shape: int
    subject: int
    least: int
    most: int
    unit: int
    is_ban: bool
    name: str

    @property
    def words(self) -> tuple[str, ...]:
        """The words by which `held_out` can name it, such as ("build", "tower", "glass")."""
        shape = [BuildShape(self.shape).name.lower()] * bool(self.shape)
        return *["without"] * self.is_ban, GoalVerb(self.verb).name.lower(), *shape, self.name


def _matching(choices: Sequence[NamedChoice], pattern: Any) -> list[int]:
    """Return the indices of the choices that have all of a pattern's words. Only "without" picks those for bans."""
    if not isinstance(pattern, str) or not pattern.split():
        raise ValueError(f'Expected words such as "build tower" or "defeat cow", not {pattern!r:.80}.')
    known = dict.fromkeys(word for one in choices for word in one.words)
    words = {check_choice("word", word, known) for word in pattern.split()}
    found = [at for at, one in enumerate(choices) if words.issubset(one.words) and one.is_ban == ("without" in words)]
    if not found:
        raise ValueError(f"No clause is {pattern!r}.")
    return found


def _conflicts(tables: Content, choices: Sequence[NamedChoice]) -> np.ndarray:
    """Return which pairs of choices have one subject, or one subject that the other is got from or is a species of.

    In a goal, one of such a pair could imply the other, use it up, or forbid it.
    """
    things = [thing_of(one.verb, one.subject) for one in choices]
    needs: list[set[Thing]] = [
        ingredients_and_sources(tables, thing) if one.verb <= GoalVerb.CRAFT and not one.is_ban else {thing}
        for one, thing in zip(choices, things, strict=True)
    ]
    for (is_kind, subject), needed in zip(things, needs, strict=True):
        if not is_kind and subject < BLOCK_IDS:
            needed.add((False, tables.blocks[subject].counts_as))
    uses = np.array([[thing in needed for thing in things] for needed in needs])
    return (uses | uses.T) & ~np.eye(len(choices), dtype=bool)


def relations_of(tables: Content, choices: Sequence[NamedChoice], held_out: Any) -> np.ndarray:
    """Return the `Relation` of each pair of choices, as uint8 of shape (MAX_CHOICES, MAX_CHOICES)."""
    relations, conflicts = np.zeros((MAX_CHOICES, MAX_CHOICES), np.uint8), _conflicts(tables, choices)
    for entry in check_list(held_out, _MOST_HELD_OUT):
        if not isinstance(entry, list):
            pairs = [(one, one) for one in _matching(choices, entry)]
        elif len(entry) == 2:
            every = itertools.product(*(_matching(choices, pattern) for pattern in entry))
            if not (pairs := [(one, other) for one, other in every if one != other and not conflicts[one, other]]):
                raise ValueError(f"No goal has both {entry[0]!r} and {entry[1]!r}.")
        else:
            raise ValueError(f"An entry is some words, or a list of two such, not {entry!r:.80}.")
        for one, other in pairs:
            relations[one, other] = relations[other, one] = Relation.HELD_OUT
    relations[: len(choices), : len(choices)][conflicts] = Relation.CONFLICT
    return relations


def _attempts(
    choices: Sequence[NamedChoice], relations: np.ndarray, clauses: int, bans: int
) -> tuple[np.ndarray, np.ndarray]:
    """Sample attempts as sim/goals/drawing.py does. Return their choices, a row for each clause, and worst relation."""
    first_ban, random = sum(not one.is_ban for one in choices), np.random.RandomState(0)  # whose stream never changes
    bounds = [(0, first_ban)] * clauses + [(first_ban, len(choices))] * bans
    drawn = np.array([random.randint(low, high, _SAMPLES, np.int64) for low, high in bounds])
    worst = relations[drawn, drawn].max(0)
    for one, other in itertools.combinations(drawn, 2):
        worst = np.maximum(worst, np.where(one == other, Relation.CONFLICT, relations[one, other]))
    return drawn, worst


def tiers_with_test_goals(
    choices: Sequence[NamedChoice], relations: np.ndarray, tiers: Mapping[str, Sequence[Stages]]
) -> tuple[str, ...]:
    """Return the names of the tiers that the test split can be drawn from.

    Raises:
        ValueError: If a form has too few training goals, or a word of a test goal is in no training goal.
    """
    attempts = functools.cache(functools.partial(_attempts, choices, relations))
    seen: dict[int, set[int]] = {Relation.ALLOWED: set(), Relation.HELD_OUT: set()}
    found = []
    for name, forms in tiers.items():
        share = 0.0
        for place, stages in enumerate(forms, 1):
            drawn, worst = attempts(len(stages) - stages.count(BAN), stages.count(BAN))
            if np.mean(worst == Relation.ALLOWED) < _RAREST:
                raise ValueError(
                    f"Form {place} of the tier {name} has too few training goals. Each of its clauses needs a subject "
                    "of its own, which is not got from another's: list more subjects, or hold out less."
                )
            share += float(np.mean(worst == Relation.HELD_OUT)) / len(forms)
            for relation, used in seen.items():
                used.update(np.unique(drawn[:, worst == relation]).tolist())
        found += [name] * (share >= _RAREST)
    trained, tested = ({word for at in used for word in choices[at].words} for used in seen.values())
    if unseen := sorted(tested - trained):
        raise ValueError(f"held_out leaves no training goal with {unseen[0]!r}. Hold out only combinations with it.")
    return tuple(found)
