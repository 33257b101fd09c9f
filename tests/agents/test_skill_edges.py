"""SkillEnv at its edges: scripts that take no step, odd text, and the ends of trials and episodes."""

import pytest
from skill_scenes import does, flat, refuses
from voxelgym_agents import SkillEnv
from voxelgym_agents.language import using
from voxelgym_agents.language.describing import _clipped, _plain
from voxelgym_agents.language.names import count_words
from voxelgym_agents.skills.actions import SkillFailed


@pytest.mark.parametrize(
    "body",
    [
        lambda session: session.hands.wait(0 * session.seen.tick),
        lambda session: session.hands.wait(0 * session.hands.feet[0]),
        lambda session: session.watching(iter(())),
    ],
)
def test_a_script_that_loops_without_a_step_fails(monkeypatch, body):
    def stuck(session, steps):
        for _ in range(200_000):
            yield from body(session)
        return ""

    env = flat()
    monkeypatch.setattr(using, "wait", stuck)
    assert "stuck" in refuses(env, "wait")
    does(env, "go 2 64 0")


def test_a_skill_that_gives_up_fails_its_command_and_raises_nothing(monkeypatch):
    def gives_up(session, steps):
        raise SkillFailed

    monkeypatch.setattr(using, "wait", gives_up)
    assert "wait failed" in refuses(flat(), "wait")


def test_odd_numbers_and_several_commands_are_not_taken_for_something_else():
    env = flat()
    for command in ("go 1e9 64 0", "go nan 64 0", "go 3 64 NaN", "go 5 inf 5", "dig 0 63 nan", "go 1e999 2"):
        assert "within 1900000" in refuses(env, command)
    assert "a count is" in refuses(env, "wait nan")
    for command in ("collect log 1\ncollect log 2\ncollect log 3", "go 1 64 3; kill pig", "go 1 64 3 then mine log"):
        assert "one command at a time" in refuses(env, command)
    assert "you are at 3 64 -5" in does(env, "Action:\ngo 3 64 \u20135\n")
    assert "flint_and_steel" in does(env, "recipes flint and steel")


def test_words_are_counted_after_other_alphabets_are_replaced():
    assert count_words(_plain(_clipped("aéaéa " * 200, 80))) == 80


def test_the_text_tells_the_trial_and_its_steps():
    env = SkillEnv("Recipes")
    assert "Step 0 of 2000. Trial 1 of 5, with 400 steps left." in env.reset(seed=0)[0]
    env.step("wait 1000")
    assert "Step 403 of 2000. Trial 2 of 5, with 397 steps left." in does(env, "wait 3")
    assert "Trial" not in does(flat(), "look")


def test_a_goals_shape_is_explained_and_can_be_placed():
    env = SkillEnv("Goals")
    assert "purple_wool tower 0/3" in env.reset(seed=5)[0]
    assert "place ITEM X Y Z for each block" in refuses(env, "build a tower of 3 purple wool")
    assert "You completed" in [does(env, f"place purple_wool 2 {y} 0") for y in (64, 65, 66)][-1]


def test_a_lost_goal_says_why_even_to_text_that_is_no_command():
    env = SkillEnv("Goals")
    assert "never reach brick_block" in env.reset(seed=9)[0]
    text, _, terminated, _, info = env.step("go brick_block")
    assert terminated and not info["ok"] and "You did what the goal forbids" in text
    assert "the episode is over" in refuses(env, "dance")


def test_a_command_that_is_cut_short_by_surviving_to_the_end_has_worked():
    env = SkillEnv({"extends": "Survival", "max_steps": 5, "success": {"event": "survived", "count": 20}})
    env.reset(seed=0)
    text, *_, info = env.step("wait 50")
    assert info["success"] and info["ok"] and "failed" not in text
