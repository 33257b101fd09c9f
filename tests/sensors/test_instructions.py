"""`world.instruction`, the vocabulary, and the `instruction` and `goal` sensors, apart from goal grammars."""

import dataclasses
import pickle

import numpy as np
import pytest
from scenes import ALL_TASKS, make_vec

import voxelgym
from voxelgym import VOCABULARY, Block, Item, Kind, detokenize, tokenize
from voxelgym.api.base_env import make_config
from voxelgym.api.registry import load_task
from voxelgym.backends.cpu import CpuBackend
from voxelgym.batch.batch import Batch
from voxelgym.batch.world_view import WorldView
from voxelgym.content.vocabulary import MAX_VOCABULARY
from voxelgym.sensors.phrasebook import pack_phrases
from voxelgym.sim.goals.clauses import add_clause, begin_goal
from voxelgym.state.goals import GoalVerb


def pieces(text):
    return [VOCABULARY[token] for token in tokenize(text)]


def test_the_vocabulary_has_each_token_once_and_fits_the_space():
    assert len(set(VOCABULARY)) == len(VOCABULARY) <= MAX_VOCABULARY and VOCABULARY[:2] == ("<pad>", "<unk>")


def test_unknown_words_are_spelt_and_nothing_but_letter_case_is_lost():
    assert pieces("Kill 12 PIGS, é") == ["kill", "1", "##2", "pig", "##s", ",", "<unk>"]
    text = "Don't fetch (any) half-ripe zyzzyvas! Why? Because: 1234."
    assert detokenize(np.array([*tokenize(text), 0, 0], np.int16)) == text
    for name in (member.name.lower() for enum in (Block, Item, Kind) for member in enum):
        assert detokenize(tokenize(name)).lower() == name.replace("_", " ")


@pytest.mark.parametrize("tokens", [[-1], [len(VOCABULARY)], [1.5], "pig", 3, [[1, 2]]])
def test_bad_tokens_are_refused(tokens):
    with pytest.raises(ValueError, match="token"):
        detokenize(tokens)


@pytest.mark.parametrize("task", ALL_TASKS)
def test_every_task_has_an_instruction_that_agrees_with_its_tokens(task):
    envs = make_vec(task, 2, obs=["instruction", "goal"])
    obs, _ = envs.reset(seed=0)
    assert obs in envs.observation_space and load_task(task).tests
    for world, tokens, rows in zip(envs.worlds, obs["instruction"], obs["goal"], strict=True):
        own = tokens.reshape(-1, tokens.shape[-1])[0]
        assert own[own > 0].tolist() == tokenize(world.instruction) and detokenize(own) == world.instruction
        assert rows.any() == bool(world.players[0].clauses)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"instruction": " Mind\nthe  gap! "}, "Mind the gap!"),
        ({"extends": "Gather", "success": {"of": ["gold_ore", "torch"]}}, "Collect 5 gold ore or torches."),
        ({"success": {"event": "crafted", "of": "iron_axe"}}, "Craft an iron axe."),
        ({"success": {"event": "killed", "of": "monster", "count": 3}}, "Defeat 3 monsters."),
        ({"success": {"event": "died"}, "description": "Come to a bad end"}, "Come to a bad end."),
        ({"rewards": {"walk": {"event": "moved"}}, "description": "word " * 200}, "Earn as much reward as you can."),
        ({}, "Do as you like."),
    ],
)
def test_a_task_gives_its_instruction_or_gets_one(keys, expected):
    env = voxelgym.VoxelEnv(keys, obs=["instruction"], terrain="flat")
    assert detokenize(env.reset(seed=0)[0]["instruction"]) == env.world.instruction == expected


@pytest.mark.parametrize(
    ("keys", "message"),
    [({"instruction": "go " * 97}, "1 to 96 tokens"), ({"instruction": 3}, "some text"), ({"tests": " "}, "some text")],
)
def test_a_bad_instruction_is_refused(keys, message):
    with pytest.raises(ValueError, match=message):
        load_task(keys)


def test_each_world_of_a_mixed_batch_has_its_own_instruction():
    envs = make_vec("Diamond", 2, tasks=["Diamond", "WoodenPickaxe"], obs=["instruction"])
    tokens = envs.reset(seed=0)[0]["instruction"]
    assert [detokenize(row) for row in tokens] == [load_task(task).instruction for task in envs.task_ids]


def test_a_goal_that_a_rule_sets_shows_in_both_sensors_and_is_state():
    config = make_config("Build", {"obs": ["goal", "instruction"]})
    arrays = config.file.arrays._replace(phrases=pack_phrases(config.content, "", True))
    batch = Batch([dataclasses.replace(config, file=dataclasses.replace(config.file, arrays=arrays))], 1, CpuBackend(1))
    batch.reset(np.ones(1, bool), [0])
    plain, goal = batch.hashes([0]), batch.on_host(0)[0].goals[0]
    begin_goal(goal, 0)
    add_clause(goal, GoalVerb.REACH, 0, Block.RED_WOOL, 1, 1)
    saved = pickle.loads(pickle.dumps(batch.snapshot([0])))
    assert batch.hashes([0]) != plain
    batch.reset(np.ones(1, bool), [0])
    assert batch.hashes([0]) == plain and not batch.buffers["goal"].any()
    batch.restore(saved, [0])
    assert batch.buffers["goal"][0, 0].tolist() == [4, 0, Block.RED_WOOL, 0, 0, 1, 1, 0, 0, 1]
    assert detokenize(batch.buffers["instruction"][0]) == WorldView(batch, 0).instruction == "Reach the red wool."


@pytest.mark.parametrize("task", ["Goals", "Maze", "Return", "Gather"])
def test_the_text_has_the_goal_that_an_episode_sets_and_its_progress(task):
    env = voxelgym.VoxelEnv(task, obs="text", image_size=8)
    first, second, *_ = env.reset(seed=1)[0].splitlines()
    assert (first == f"Instruction: {env.world.instruction}") == second.startswith("Progress: ") == (task != "Gather")
    assert all(f" 0/{one.amount}" in second for one in env.world.players[0].clauses if not one.forbidden)
