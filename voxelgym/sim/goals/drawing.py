"""Draw an episode's goal from its task's grammar. It depends only on the seed, and the start does not depend on it."""

from voxelgym.jit import copy, optional, rare_rule, rule
from voxelgym.sim.goals.clauses import add_clause, begin_goal
from voxelgym.sim.rng import RngStream, randint, rng_cell
from voxelgym.state.goals import BAN, MAX_CHOICES, Form, Relation, Split, Tier
from voxelgym.state.world import World

_TIER, _FORM, _CHOICE, _COUNT, _WORDING = range(5)  # what a draw is for


@rule
def _draw(w: World, purpose: int, attempt: int, clause: int, least: int, most: int) -> int:
    return randint(rng_cell(w, RngStream.GOALS, attempt, purpose, clause), least, most)


@rule
def _form_of(w: World, tier: Tier, attempt: int) -> Form:
    return tier.forms[_draw(w, _FORM, attempt, 0, 0, tier.form_count - 1)]


@rule
def _choice_of(w: World, form: Form, attempt: int, clause: int) -> int:
    """Return the index of the choice that an attempt has for one clause."""
    grammar = w.task.grammar[0]
    if form.stages[clause] == BAN:
        return _draw(w, _CHOICE, attempt, clause, grammar.first_ban, grammar.choice_count - 1)
    return _draw(w, _CHOICE, attempt, clause, 0, grammar.first_ban - 1)


@rule
def _is_accepted(w: World, form: Form, attempt: int) -> bool:
    """Return whether an attempt's choices go together, and make a goal of the split that is wanted."""
    grammar, is_held_out = w.task.grammar[0], False
    for clause in range(form.clause_count):
        choice = _choice_of(w, form, attempt, clause)
        for earlier in range(clause + 1):
            other = _choice_of(w, form, attempt, earlier)
            relation = grammar.relations[choice * MAX_CHOICES + other]
            if relation == Relation.CONFLICT or (other == choice and earlier < clause):
                return False
            is_held_out |= relation == Relation.HELD_OUT
    return grammar.split == Split.ALL or is_held_out == (grammar.split == Split.TEST)


@optional
@rare_rule
def draw_goals(w: World) -> None:
    """Give every player the episode's goal: a tier is drawn uniformly, and then a goal in it by rejection sampling.

    The task's reader has made sure that a fair share of the attempts is accepted.
    """
    grammar, goal, attempt = w.task.grammar[0], w.goals[0], 0
    tier = grammar.tiers[_draw(w, _TIER, 0, 0, 0, grammar.tier_count - 1)]
    while not _is_accepted(w, _form_of(w, tier, attempt), attempt):
        attempt += 1
    form = _form_of(w, tier, attempt)
    begin_goal(goal, rng_cell(w, RngStream.GOALS, 0, _WORDING, 0))
    goal.tier = tier.number
    for clause in range(form.clause_count):
        choice = grammar.choices[_choice_of(w, form, attempt, clause)]
        count = choice.unit * _draw(w, _COUNT, attempt, clause, choice.least, choice.most)
        add_clause(goal, choice.verb, choice.shape, choice.subject, count, form.stages[clause])
    for index in range(1, len(w.players)):
        copy(w.goals[index], goal)
