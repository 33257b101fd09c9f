"""The section [goals]: its checks, its options, packs' names, and goals in the rest of the API."""

import copy
import pickle

import numpy as np
import pytest
from goal_scenes import drawn, goal_task, meaning
from net_scenes import Table
from pack_files import write_pack
from scenes import make_vec, random_actions

import voxelgym
from voxelgym.api.registry import load_task
from voxelgym.render.draw2d import Draw2D
from voxelgym.render.overlays import Overlays

THREE = {"obtain": {"of": ["log", "sand", "dirt"]}, "place": {"of": ["log", "sand"]}}
LONG_NAMES = "".join(f'items.{"q" * 40}{number} = {{ like = "apple" }}\n' for number in range(3))


@pytest.mark.parametrize(
    ("goals", "message"),
    [
        ({}, "at least one of the keys obtain"),
        ({"fetch": {"of": "log"}}, "Unknown key 'fetch'"),
        ({"obtain": {"of": "lgo"}}, "obtain: of: .*Did you mean 'log'"),
        ({"obtain": "log"}, "Expected a table"),
        ({"obtain": {"of": "log", "count": [3, 1]}}, "is empty"),
        ({"obtain": {"of": "log", "count": 256}}, "from 1 to 255"),
        ({"obtain": [{"of": "log"}, {"of": "log", "count": 2}]}, "'obtain log' is there 2 times"),
        ({"craft": {"of": "log"}}, "Unknown thing to craft 'log'"),
        ({"craft": {"of": "stick", "count": 64}}, "from 1 to 63"),
        ({"place": {"of": "apple"}}, "thing to place"),
        ({"reach": {"of": "air"}}, "thing to reach"),
        ({"reach": {"of": "sand", "count": 2}}, "Unknown key 'count'"),
        ({"defeat": {"of": "arrow"}}, "thing to defeat"),
        ({"build": {"of": "glass"}}, "'shape' is missing"),
        ({"build": {"of": "glass", "shape": "dome"}}, "Valid choices: tower, row, wall, square"),
        ({"build": {"of": "torch", "shape": "row"}}, "thing to build"),
        ({"build": {"of": "glass", "shape": "row", "count": 1}}, "from 2 to 7"),
        ({"build": [{"of": "wool", "shape": one} for one in ("row", "wall", "tower", "square")]} | {
            verb: {"of": "wool"} for verb in ("obtain", "place", "reach")} | {
            "without": {"reach": "wool", "place": "wool"}}, "128 subjects in all, not 144"),
        (THREE | {"without": {"build": "glass"}}, "without: Unknown key 'build'"),
        (THREE | {"tiers": {}}, "1 to 16 tiers"),
        (THREE | {"tiers": {"easy": []}}, "at least one form"),
        (THREE | {"tiers": {"easy": "A or B"}}, "A form is different letters"),
        (THREE | {"tiers": {"easy": "A and A"}}, "A form is different letters"),
        (THREE | {"tiers": {"easy": " then ".join("ABCDEFG")}}, "may have 6 letters"),
        (THREE | {"tiers": {"easy": "A without B"}}, "needs the key without"),
        (THREE | {"tiers": {"easy": "A and B", "hard": ["x AND y"]}}, "hard: The form 'x AND y' is there twice"),
        (THREE | {"tiers": {"easy": ["A", "A and B and C and D"]}}, "Form 2 of the tier easy has too few"),
        ({"craft": {"of": "torch"}, "without": {"obtain": "log"}, "tiers": {"x": "A without B"}}, "too few"),
        ({"obtain": {"of": "beef"}, "without": {"defeat": "cow"}, "tiers": {"x": "A without B"}}, "too few"),
        (THREE | {"held_out": ["obtain snad"]}, "Did you mean 'sand'"),
        (THREE | {"held_out": ["place dirt"]}, "No clause is 'place dirt'"),
        (THREE | {"held_out": [["obtain log", "place log"]]}, "No goal has both"),
        (THREE | {"held_out": [["log", "sand", "dirt"]]}, "a list of two"),
        (THREE | {"held_out": ["dirt"]}, "no training goal with 'dirt'"),
        (THREE | {"held_out": ["place"]}, "no training goal with 'place'"),
    ],
)  # fmt: skip
def test_a_bad_grammar_is_refused(goals, message):
    with pytest.raises(ValueError, match=rf"\[goals\]: .*{message}"):
        load_task(goal_task(goals))


def test_the_events_of_goals_need_a_grammar():
    with pytest.raises(ValueError, match=r"fulfilled needs \[goals\]"):
        load_task({"success": {"event": "fulfilled"}})


def test_a_flat_start_that_lacks_something_gets_a_warning():
    goals = {"obtain": {"of": ["beef", "sand"]}, "craft": {"of": ["stick", "bucket"]}, "defeat": {"of": ["cow", "pig"]}}
    start = {"options": {"terrain": "flat", "mobs": False}, "mobs": {"cow": {"kind": "cow"}}}
    with pytest.warns(UserWarning, match="allows: obtain sand, craft bucket, defeat pig[.]"):
        load_task(goal_task(goals, structures={"tree": {"block": "log"}}, **start))


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("Gather", {"goal_split": "test"}, r"need a task that has \[goals\]"),
        ("Gather", {"goal_tiers": "easy"}, r"need a task that has \[goals\]"),
        ("Goals", {"goal_split": "tset"}, "Did you mean 'test'"),
        ("Goals", {"goal_tiers": ["esay"]}, "Did you mean 'easy'"),
        ("Goals", {"goal_tiers": []}, "one or more names"),
        ("Goals", {"goal_tiers": 2}, "one or more names"),
        (goal_task(THREE), {"goal_split": "test"}, "needs held-out goals"),
        (
            goal_task(THREE | {"held_out": [["log", "sand"]], "tiers": {"one": "A", "two": "A and B"}}),
            {"goal_split": "test", "goal_tiers": "one"},
            "one has no held-out goals. Those that have: two",
        ),
    ],
)
def test_bad_options_are_refused(task, options, message):
    with pytest.raises(ValueError, match=message):
        voxelgym.VoxelEnv(task, **options)


@pytest.mark.parametrize(("tiers", "lengths"), [("easy", {1}), ("Medium, easy", {1, 2}), (np.array(["hard"]), {3})])
def test_goal_tiers_picks_the_tiers(tiers, lengths):
    assert {len(meaning(rows)) for rows in drawn("Goals", 40, goal_tiers=tiers)} == lengths


def test_a_pack_gives_subjects_and_words(tmp_path):
    goals = {"obtain": {"of": "ruby", "count": 2}, "defeat": {"of": "brute"}, "reach": {"of": "ruby_ore"}}
    goals |= {"build": {"shape": "row", "of": "jade"}}
    options = {"packs": [write_pack(tmp_path / "ruby")], "terrain": "flat", "obs": ["goal", "instruction"]}
    env, sentences = voxelgym.VoxelEnv(goal_task(goals), **options), []
    for seed in range(30):
        obs, _ = env.reset(seed=seed)
        assert obs in env.observation_space and voxelgym.detokenize(obs["instruction"]) == env.world.instruction
        sentences.append(env.world.instruction)
        if env.world.players[0].clauses[0].subject == "ruby":
            env.world.players[0].give("ruby", 2)
            assert env.step(0)[4]["success"]
    assert all(words in " ".join(sentences) for words in ("two rubies", "a brute", "the ruby ore", "jades"))


def test_a_sentence_that_might_not_fit_is_refused(tmp_path):
    task = goal_task({"obtain": {"of": [f"{'q' * 40}{number}" for number in range(3)]}}, "A and B and C")
    with pytest.raises(ValueError, match="an instruction may have 96"):
        voxelgym.VoxelEnv(task, packs=[write_pack(tmp_path / "long", LONG_NAMES)])


def test_copies_and_snapshots_keep_the_goal_and_its_progress():
    envs, other = (make_vec("Goals", 8, max_episode_steps=90, obs=["goal", "instruction"]) for _ in range(2))
    actions = random_actions(envs.single_action_space, 160, 8)
    envs.reset(seed=0), other.reset(seed=99)
    rows = [envs.step(action)[0]["goal"] for action in actions[:80]][-1]
    assert rows[..., 8].any()
    other.restore(envs.snapshot())
    twins = [other, copy.deepcopy(envs), pickle.loads(pickle.dumps(envs))]
    for action in actions[80:]:
        expected = envs.step(action)[0]
        for twin in twins:
            found = twin.step(action)[0]
            assert all((found[name] == expected[name]).all() for name in expected)
    assert all((twin.state_hash() == envs.state_hash()).all() for twin in twins)


def test_a_task_with_goals_joins_a_running_batch_and_leaves_no_trace_in_the_others():
    options = {"obs": ["goal", "instruction"], "terrain": "flat"}
    envs, alone = (voxelgym.VoxelVectorEnv({"name": "Plain"}, 2, **options) for _ in range(2))
    envs.reset(seed=0), alone.reset(seed=0)
    envs.set_tasks([0, envs.add_task(goal_task({"obtain": {"of": "log"}}))])
    obs, _ = envs.reset(seed=0)
    assert obs["goal"].any((1, 2)).tolist() == [False, True] and envs.worlds[0].instruction == "Do as you like."
    envs.worlds[1].spawn("item", envs.worlds[1].players[0].pos, item="log")
    assert envs.step([0, 0])[1].tolist() == [0, 11]
    envs.reset(seed=0, options={"tasks": [0, 0]})
    assert (envs.state_hash() == alone.state_hash()).all()


def test_a_network_client_is_told_the_goal_and_its_progress():
    with Table(goal_task({"obtain": {"of": "log", "count": 2}}), terrain="flat", mobs=False) as table:
        session = table.join()
        table.world.players[0].give("log")
        table.step(3)
        assert session.state.player._caption == (table.world.instruction, (("obtain log 1/2", 1),))


def test_the_overlay_shows_the_whole_instruction_within_the_frame():
    env = voxelgym.VoxelEnv("Goals", goal_tiers="extreme")
    env.reset(seed=0)
    canvas = Draw2D(np.zeros((240, 200, 3), np.uint8))
    Overlays(["instruction"]).draw(canvas, env.world.players[0], "", 0.0, None, 0.0)
    lines = canvas.wrap(env.world.instruction, 195)
    assert " ".join(lines) == env.world.instruction and len(lines) > 2
    assert canvas.frame[12 * len(lines) - 9 : 12 * len(lines)].max() > 200 and not canvas.frame[:, -1].any()
