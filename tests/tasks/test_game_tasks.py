"""Speedrun, its four gates and Sandbox-v1, and the events and keys of task files that they are made of."""

import numpy as np
import pytest
from dimension_scenes import DIMENSION_TASKS, GAME_TASKS
from scenes import Scene, make, make_vec, random_actions

import voxelgym
from voxelgym import Kind
from voxelgym.api.registry import load_task

STARTS = {"Fortress": "nether", "Dragon": "end"}


def counting(event, of=None, **keys):
    """A task with dimensions that pays 1 for each of an event."""
    row = {"event": event} | ({"of": of} if of else {})
    return {"options": {"dimensions": True}, "rewards": {"it": row}} | keys


def visit(scene, dimension):
    scene.player.invulnerable, scene.player.dimension = True, dimension
    return scene.step()


def test_the_five_share_their_spaces_and_have_no_x_ray():
    speedrun = make("Speedrun").unwrapped
    for env in (make(task).unwrapped for task in GAME_TASKS):
        assert (env.observation_space, env.action_names) == (speedrun.observation_space, speedrun.action_names)
        assert env.item_names == speedrun.item_names and not env.options["xray"]
        assert set(env.achievement_names) <= set(speedrun.achievement_names)
    assert len(speedrun.achievement_names) == 31


def test_sandbox_v1_keeps_the_indices_of_v0_and_can_equip_every_item():
    old, new = load_task("Sandbox-v0").action_names, load_task("Sandbox-v1").action_names
    assert new[: len(old)] == old and {f"equip_{item.name.lower()}" for item in voxelgym.Item} <= set(new)


@pytest.mark.parametrize("task", DIMENSION_TASKS)
def test_starts_are_safe_and_earn_nothing(task):
    envs = make_vec(task, 150, obs=["vitals"], num_threads=1)
    envs.reset(seed=0)
    for _ in range(20):
        _, reward, terminated, truncated, info = envs.step(np.zeros(150, int))
        assert not np.any([reward, terminated, truncated]) and not np.any(info.get("achievements"))
    players = [world.players[0] for world in envs.worlds]
    assert {(p.dimension, p.health, p.on_ground) for p in players} == {(STARTS.get(task, "overworld"), 20, True)}


def test_a_batch_of_the_five_plays_as_each_does_alone():
    mixed, alone = make_vec("Speedrun", 5, tasks=GAME_TASKS), [make_vec(task, 1) for task in GAME_TASKS]
    mixed.reset(seed=3)
    for index, envs in enumerate(alone):
        envs.reset(seed=3 + index)
    for actions in random_actions(mixed.single_action_space, 100, 5):
        rewards = [envs.step(actions[[index]])[1][0] for index, envs in enumerate(alone)]
        assert mixed.step(actions)[1].tolist() == rewards
    assert mixed.state_hash().tolist() == [envs.state_hash()[0] for envs in alone]


def test_tasks_with_and_without_dimensions_mix_if_the_env_gives_them_to_all():
    with pytest.raises(ValueError, match=r"only one has dimensions.*dimensions=True"):
        make_vec("Sandbox", 2, actions="multi").add_task("Sandbox-v1")
    mixed, old, new = (make_vec(t, 2, actions="multi", dimensions=True) for t in ("Sandbox", "Sandbox", "Sandbox-v1"))
    mixed.reset(seed=0)
    mixed.set_tasks(mixed.add_task("Sandbox-v1"), [1])
    for envs in (mixed, old, new):
        envs.reset(seed=0)
        envs.worlds[1].players[0].dimension = "nether"
        for actions in random_actions(mixed.single_action_space, 60, 2):
            envs.step(actions)
    assert mixed.state_hash().tolist() == [old.state_hash()[0], new.state_hash()[1]]


def test_each_dimension_is_entered_once_and_not_by_starting_in_it():
    scene = Scene(counting("entered"))
    assert scene.step() == 0
    assert [visit(scene, name) for name in ("nether", "overworld", "nether", "end", "overworld")] == [1, 1, 0, 1, 0]
    scene.env.reset(seed=0)
    assert (scene.step(), visit(scene, "end")) == (0, 1)
    assert Scene(counting("entered"), start="nether").step() == 0


def test_portal_is_won_in_the_nether_only():
    scene = Scene("Portal")
    assert visit(scene, "end") == 0 and not scene.terminated
    assert visit(scene, "nether") == 1 and scene.terminated and scene.info["success"]


def test_a_move_in_on_reset_is_not_an_entry():
    def move(envs, indices):
        for index in indices:
            envs.worlds[index].players[0].dimension = "nether"

    envs = voxelgym.VoxelVectorEnv(counting("entered"), 1, terrain="flat", on_reset=move)
    envs.reset(seed=0)
    assert envs.step([0])[1].tolist() == [0]


def test_each_trial_counts_its_own_entry():
    scene = Scene(counting("entered", "nether", max_steps=2, trials={"count": 2}))
    assert [visit(scene, "nether"), scene.step(), scene.step(), visit(scene, "nether")] == [1, 0, 0, 1]


def test_a_team_is_paid_for_each_players_own_entry():
    envs = make_vec("Portal", 1, num_agents=2, terrain="flat")
    envs.reset(seed=0)
    envs.worlds[0].players[1].dimension = "nether"
    _, reward, terminated, *_ = envs.step(np.zeros((1, 2), int))
    assert (reward.tolist(), terminated.tolist()) == ([[0, 1]], [[False, True]])


def test_a_reward_fn_sees_entries_and_throws():
    seen = []

    def note(events):
        seen.append((events.entered[0].tolist(), events.thrown[0, Kind.ENDER_PEARL]))
        return events.reward

    scene = Scene("Sandbox-v1", reward_fn=note)
    scene.hold("ender_pearl")
    scene.step(use=True)
    visit(scene, "end")
    assert seen == [([0, 0, 0], 1), ([0, 0, 1], 0)]


def test_a_milestone_pays_once():
    scene = Scene("Speedrun")
    scene.hold("eye_of_ender", 5)
    assert scene.step() == 1 and scene.step(20, use=True) == 1 and scene.player.count("eye_of_ender") < 4
    assert scene.player.achievements == ["eye_of_ender", "eye_thrown"]


@pytest.mark.parametrize(("own", "paid"), [(True, 1), (False, 0)])
def test_a_blaze_is_a_monster_in_a_task_that_has_dimensions(own, paid):
    scene = Scene(counting("killed", "monster") | {"options": {"dimensions": own}}, dimensions=True)
    scene.world.spawn("blaze", (0.5, 64, 2.5)).health = 1
    assert scene.step(attack=True) == paid


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("Portal", {"dimensions": False}, "counts the event .* needs dimensions=True"),
        (counting("killed", "ghast"), {"dimensions": False}, "counts the kind ghast"),
        (counting("crafted", "blaze_powder"), {"dimensions": False}, "counts crafting blaze_powder"),
        (counting("placed", "eye_of_ender"), {"dimensions": False}, "counts placing eye_of_ender"),
        ("Return", {"dimensions": True, "start": "end"}, "has its trail"),
        (counting("entered", "aether"), {}, "overworld, nether, end"),
        (counting("entered", 1), {}, "dimension"),
        (counting("opened", "wooden_door"), {}, "portal, end_portal"),
        (counting("thrown", "arrow"), {}, "ender_pearl"),
        ({"extends": "Speedrun", "replaces": ["achievments"]}, {}, "replaces.*achievements"),
        ({"extends": "Speedrun", "replaces": "achievements"}, {}, "replaces.*list"),
        ({"replaces": ["actions"]}, {}, "replaces.*extends"),
    ],
)
def test_what_cannot_work_is_refused(task, options, message):
    with pytest.raises(ValueError, match=message):
        voxelgym.VoxelEnv(task, **options)


def test_replaces_drops_only_the_sections_that_it_names_and_is_not_inherited():
    own = {"extends": "Diamond", "replaces": ["Achievements"], "achievements": {"dig": {"event": "mined"}}}
    child = load_task({"extends": own, "achievements": {"walk": {"event": "moved"}}})
    assert child.achievement_names == ("dig", "walk") and child.action_names == load_task("Diamond").action_names


def test_an_evaluation_of_a_gate_reports_its_own_milestones():
    envs = make_vec("Stronghold", 2, max_episode_steps=3)
    throw = iter(["equip_eye_of_ender", "use", "noop"])
    report = voxelgym.evaluate(envs, lambda _: np.full(2, envs.action_names.index(next(throw))), 2)
    rates = {name: row["rate"] for name, row in report["achievements"].items()}
    assert rates == dict.fromkeys(envs.achievement_names, 0.0) | {"eye_thrown": 1.0}
