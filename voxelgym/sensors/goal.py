"""The `goal` and `instruction` sensors: a player's `GoalState` as rows of numbers, and as the tokens of a sentence."""

from voxelgym.content.vocabulary import PADDING
from voxelgym.jit import Pool, i16, i32, rare_rule, rule, threads
from voxelgym.sensors.phrasebook import (
    FIRST_BLOCK,
    FIRST_ITEM,
    FIRST_KIND,
    FIRST_NUMBER,
    FIRST_TEMPLATE,
    INSTRUCTION_TOKENS,
    NOUN_FORMS,
    NUMBER_FORMS,
    PLURAL,
    SINGULAR,
    WITH_ARTICLE,
    WORDINGS,
    Part,
    Slot,
)
from voxelgym.sim.goals.clauses import is_active
from voxelgym.sim.rng import hash32, randint
from voxelgym.state.goals import BAN, MAX_CLAUSES, Clause, GoalState, GoalVerb
from voxelgym.state.shard import Shard, agent_of

GOAL_FIELDS = 10  # `FIELDS` in registry.py names them


@rule
def _write_goal(shard: Shard, goal: GoalState, start: int) -> None:
    """Write a row for each clause. Those that are not in use are zeros in the state too."""
    out = shard.goal
    for number in range(MAX_CLAUSES):
        clause, at = goal.clauses[number], start + number * GOAL_FIELDS
        verb, subject = clause.verb, clause.subject
        out[at], out[at + 1] = verb, subject if verb <= GoalVerb.PLACE else 0
        out[at + 2] = subject if verb == GoalVerb.REACH or verb == GoalVerb.BUILD else 0
        out[at + 3], out[at + 4] = subject if verb == GoalVerb.DEFEAT else 0, clause.shape
        out[at + 5], out[at + 6] = clause.count, clause.stage
        out[at + 7] = verb != GoalVerb.NONE and clause.stage == BAN
        out[at + 8], out[at + 9] = clause.progress / max(clause.count, 1), is_active(goal, clause)


@rule
def sense_goal(shard: Shard) -> None:
    """Kernel: fill `shard.goal` for each agent of the active worlds."""
    for offset in threads(shard.count * shard.players):
        world, player, agent = agent_of(shard, offset)
        if shard.active[world]:
            _write_goal(shard, shard.worlds[world].goals[player], agent * MAX_CLAUSES * GOAL_FIELDS)


@rule
def _append(phrases: Pool[i32], phrase: int, out: Pool[i16], at: int, end: int) -> int:
    """Copy a phrase that has no slots to `out[at:end]`, as far as it fits. Return the index after it."""
    first = phrases[phrase]
    length = min(phrases[phrase + 1] - first, end - at)
    for offset in range(length):
        out[at + offset] = phrases[first + offset]
    return at + length


@rare_rule
def _append_part(phrases: Pool[i32], part: int, clause: Clause, bits: int, out: Pool[i16], at: int, end: int) -> int:
    """Append one wording of a `Part`, with its slots filled from a clause. Return the index after it."""
    template = FIRST_TEMPLATE + WORDINGS * part + randint(bits, 0, WORDINGS - 1)
    names = (
        FIRST_ITEM if clause.verb <= GoalVerb.PLACE else FIRST_KIND if clause.verb == GoalVerb.DEFEAT else FIRST_BLOCK
    )
    noun, number = names + NOUN_FORMS * clause.subject, FIRST_NUMBER + NUMBER_FORMS * clause.count + (bits & 1)
    for index in range(phrases[template], phrases[template + 1]):
        token = phrases[index]
        if token == Slot.AMOUNT and clause.count == 1 and bits & 2 != 0:
            at = _append(phrases, noun + WITH_ARTICLE, out, at, end)
        elif token < 0:
            if token == Slot.AMOUNT or token == Slot.NUMBER:
                at = _append(phrases, number, out, at, end)
            if token != Slot.NUMBER:
                is_one = token == Slot.NOUN or (token == Slot.AMOUNT and clause.count == 1)
                at = _append(phrases, noun + (SINGULAR if is_one else PLURAL), out, at, end)
        elif at < end:
            out[at] = token
            at += 1
    return at


@rule
def _part_of(clause: Clause) -> int:
    """Return the `Part` that asks for a clause."""
    if clause.verb == GoalVerb.REACH and clause.count > 1:
        return int(Part.FOLLOW)
    return int(Part.RETURN) if clause.verb == GoalVerb.RETURN else Part.DO + clause.verb + clause.shape


@rule
def write_instruction(phrases: Pool[i32], goal: GoalState, out: Pool[i16], at: int, end: int) -> int:
    """Write the tokens of a goal, or else of the task's instruction, to `out[at:end]`. Return their end."""
    if goal.clause_count == 0:
        return _append(phrases, 0, out, at, end)
    last_stage = 0
    for number in range(goal.clause_count):
        last_stage = max(last_stage, goal.clauses[number].stage)
    link = int(Part.OPENING_OF_STAGES if last_stage > 1 else Part.OPENING)
    for number in range(goal.clause_count):
        clause, bits = goal.clauses[number], hash32(goal.wording + number)
        if number > 0:
            link = int(Part.AND if clause.stage == goal.clauses[number - 1].stage else Part.THEN)
        if clause.stage == BAN:
            at = _append_part(phrases, Part.AVOID + clause.verb, clause, bits, out, at, end)
        else:
            at = _append_part(phrases, link, clause, hash32(bits), out, at, end)
            at = _append_part(phrases, _part_of(clause), clause, bits, out, at, end)
    return _append(phrases, FIRST_TEMPLATE + WORDINGS * Part.END, out, at, end)


@rule
def sense_instruction(shard: Shard) -> None:
    """Kernel: fill `shard.instruction` for each agent of the active worlds."""
    for offset in threads(shard.count * shard.players):
        world, player, agent = agent_of(shard, offset)
        if shard.active[world]:
            w, out, start = shard.worlds[world], shard.instruction, agent * INSTRUCTION_TOKENS
            end = start + INSTRUCTION_TOKENS
            for index in range(write_instruction(w.task.phrases, w.goals[player], out, start, end), end):
                out[index] = PADDING
