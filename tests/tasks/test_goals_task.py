"""Goals-v0: how many goals it has, its splits, its sentences, and a start that allows any goal and betrays none."""

import dataclasses
import itertools
import math
import re
from collections import Counter

import numpy as np
import pytest
from goal_scenes import drawn, goal_task, meaning
from scenes import ROOT, make_vec

import voxelgym
from voxelgym import Block
from voxelgym.api.registry import load_task
from voxelgym.state.goals import BAN, MAX_CHOICES, Relation

SMALL = {
    "obtain": {"of": ["log", "sand"], "count": [1, 2]},
    "craft": {"of": "stick"},
    "place": {"of": ["sand", "glass"]},
    "without": {"defeat": "pig", "reach": "sand"},
    "held_out": ["place sand", ["obtain log", "glass"]],
    "tiers": {"a": ["A", "A and B"], "b": ["A then B without C", "A and B then C"]},
}


def count_goals(grammar, tier, worst):
    """The exact number of a tier's goals whose worst relation is at most `worst`. Order within a stage is ignored."""
    size = len(grammar.choices)
    fits = np.frombuffer(grammar.relations, np.uint8).reshape(MAX_CHOICES, -1)[:size, :size] <= worst
    counts = np.array([one.most - one.least + 1 for one in grammar.choices]) * fits.diagonal()
    together, is_ban = (fits & ~np.eye(size, dtype=bool)).astype(int), np.array([c.is_ban for c in grammar.choices])

    def ordered(weights, stages):
        first = weights * (is_ban == (stages[0] == BAN))
        if len(stages) <= 2:
            return int(
                first.sum() if len(stages) == 1 else first @ together @ (weights * (is_ban == (stages[1] == BAN)))
            )
        return sum(int(first[at]) * ordered(weights * together[at], stages[1:]) for at in np.flatnonzero(first))

    orders = (math.prod(map(math.factorial, Counter(stages).values())) for stages in grammar.tiers[tier])
    return sum(ordered(counts, stages) // order for stages, order in zip(grammar.tiers[tier], orders, strict=True))


def test_the_kernel_draws_exactly_the_goals_that_are_counted_and_the_splits_divide_them():
    task = goal_task(SMALL)
    train, test, both = (
        set(map(meaning, drawn(task, 3000, goal_split=split, terrain="flat", mobs=False)))
        for split in ("train", "test", "all")
    )
    grammar = load_task(task).grammar
    for goals, worst in ((train, Relation.ALLOWED), (both, Relation.HELD_OUT)):
        assert len(goals) == sum(count_goals(grammar, tier, worst) for tier in grammar.tiers) > 15
    assert train.isdisjoint(test) and train | test == both


def test_there_are_over_a_million_goals_in_each_split_as_the_manual_says():
    grammar, manual = load_task("Goals").grammar, (ROOT / "docs/goals.md").read_text(encoding="utf-8")
    train = {tier: count_goals(grammar, tier, Relation.ALLOWED) for tier in grammar.tiers}
    test = {tier: count_goals(grammar, tier, Relation.HELD_OUT) - train[tier] for tier in grammar.tiers}
    assert min(sum(train.values()), sum(test.values())) > 10**6 and min(test.values()) > 0
    for tier in grammar.tiers:
        assert re.search(rf"\| `{tier}` \|.*\| {train[tier]:,} \| {test[tier]:,} \|", manual), (train, test)


@pytest.fixture(scope="module")
def splits():
    return {split: list(map(meaning, drawn("Goals", 2000, goal_split=split))) for split in ("train", "test")}


def test_test_goals_are_new_combinations_of_parts_that_training_has(splits):
    def parts(goals):
        return {(field, value) for goal in goals for row in goal for field, value in enumerate(row)}

    def combinations(goal):
        return set(itertools.combinations_with_replacement(sorted((*row[:5], row[6] == BAN) for row in goal), 2))

    assert parts(splits["test"]) <= parts(splits["train"])
    trained = set().union(*map(combinations, splits["train"]))
    assert all(combinations(goal) - trained for goal in splits["test"])
    assert len(set(splits["train"])) > 1450  # a quarter are easy, and there are few of those


def test_the_start_is_the_same_whatever_the_goal():
    images, goals = [], set()
    for options in ({}, {"goal_split": "test"}, {"goal_tiers": "easy"}, {"goal_tiers": "extreme"}):
        envs = make_vec("Goals", 8, **options)
        goals.add(envs.reset(seed=0)[0]["goal"].tobytes())
        images.append([dataclasses.replace(image, goals=b"") for image in envs._batch.images(range(8))])
    assert len(goals) == 4 and all(one == images[0] for one in images)


def test_every_start_has_enough_for_the_greediest_goal():
    envs = make_vec("Goals", 100)
    recipes, choices = envs.content.recipes, load_task("Goals").grammar.choices

    def raw(item, count):
        if item not in recipes or item == "diamond":
            return Counter({item: count})
        times = -(-count // recipes[item].count)
        return sum((raw(part.items[0], times * part.count) for part in recipes[item].ingredients), Counter())

    needs = [raw(one.name, one.most * one.unit) for one in choices if one.words[0] in ("obtain", "craft")]
    mined = {"cobblestone": "stone", "coal": "coal_ore", "diamond": "diamond_ore"}
    wanted = Counter({one.name: 1 for one in choices if one.words[0] == "reach"})
    for item in set().union(*needs):
        for_crafts = sorted(need[item] for need, one in zip(needs, choices, strict=False) if one.words[0] == "craft")
        wanted[mined.get(item, item)] = max(sum(for_crafts[-4:]), *(need[item] for need in needs))
    for first in range(0, 500, 100):
        envs.reset(seed=first)
        for world in envs.worlds:
            blocks = np.bincount(world.get_blocks((-11, 64, -11), (11, 66, 11)).ravel(), minlength=128)
            assert all(blocks[Block[name.upper()]] >= count for name, count in wanted.items())
            assert Counter(mob.kind for mob in world.entities()) == dict.fromkeys(("pig", "cow", "sheep", "chicken"), 2)


def test_sentences_vary_name_each_subject_in_order_and_mean_one_goal():
    envs = make_vec("Goals", 250, obs=["goal", "instruction"], goal_split="all")
    meant, wordings = {}, {}
    for seed in range(0, 1000, 250):
        obs, _ = envs.reset(seed=seed)
        for world, rows, tokens in zip(envs.worlds, obs["goal"], obs["instruction"], strict=True):
            sentence, goal, clauses = world.instruction, meaning(rows), world.players[0].clauses
            assert voxelgym.tokenize(sentence) == tokens[tokens > 0].tolist()
            pieces = {voxelgym.VOCABULARY[token] for token in tokens}
            assert {piece for piece in pieces if piece.startswith("##") and not piece[2:].isdigit()} <= {"##s", "##e"}
            assert re.search(".*".join(one.subject.replace("_", " ") for one in clauses), sentence)
            assert len(re.findall("then|after that|next", sentence.lower())) == max(one.stage for one in clauses) - 1
            assert meant.setdefault(sentence, goal) == goal
            wordings.setdefault(goal, set()).add(sentence)
    assert max(map(len, wordings.values())) >= 5


def test_an_evaluation_reports_by_tier():
    envs = make_vec("Goals", 24, max_episode_steps=2, goal_tiers="easy,hard", goal_split="test")
    report = voxelgym.evaluate(envs, lambda _: np.zeros(24, int), seeds=range(24))
    lengths = Counter(len(meaning(rows)) for rows in drawn("Goals", 24, goal_tiers="easy,hard", goal_split="test"))
    assert {tier: row["episodes"] for tier, row in report["by"]["tier"].items()} == {
        "easy": lengths[1],
        "hard": lengths[3],
    }
    assert report["options"]["goal_split"] == "test"
