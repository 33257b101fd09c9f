"""`add_task` and `replace_task` on a running batch."""

import copy
import gc
import pickle
import tracemalloc

import cloudpickle
import gymnasium as gym
import numpy as np
import pytest
from far_envs import use_far_backend
from scenes import MODES, assert_same, task_file
from task_dicts import BASE, curriculum, demanding, play, variant

import voxelgym
from voxelgym import ext


def started(count=2, task=BASE, **options):
    envs = voxelgym.VoxelVectorEnv(task, count, **options)
    envs.reset(seed=0)
    return envs


def rewards(envs):
    return envs.step([0] * envs.num_envs)[1].tolist()


def unpickled(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("far", [False, True])
@pytest.mark.parametrize("make", [variant, demanding])
@pytest.mark.parametrize("mode", MODES)
def test_an_added_task_goes_as_it_does_alone(monkeypatch, mode, make, far):
    alone, untouched = started(1, make(7), autoreset_mode=mode), started(autoreset_mode=mode)
    if far:
        use_far_backend(monkeypatch)
    envs = started(autoreset_mode=mode)
    assert play(envs, 2) == play(untouched, 2)
    assert envs.add_task(make(7)) == 1 and envs.task_ids == ["voxelgym/Base-v0", "voxelgym/Variant7-v0"]
    envs.set_tasks(1, [0])
    assert [row[0] for row in play(envs, 3)] == [row[0] for row in play(untouched, 3)]
    envs.set_next_seeds(0, [0])
    assert play(envs, 1 + (mode == "NextStep")) and envs.worlds[0].task == "voxelgym/Variant7-v0"
    for action in [6, 10, 3, 11, 6]:
        (obs, reward, *_, info), (own_obs, own_reward, *_, own) = envs.step([action, 0]), alone.step([action])
        assert_same({key: rows[:1] for key, rows in obs.items()}, own_obs)
        assert reward[0] == own_reward[0] > 0 and info["task"].tolist() == [1, 0] and not info["overflow"].any()
        assert envs.state_hash(0) == alone.state_hash()
    if make is demanding:
        assert info["achievements"].tolist() == [[True], [False]] and own["achievements"].all()
        assert envs.achievement_names == ["last"] and envs.worlds[0].get_block(65, 66, 65) == voxelgym.Block.SAND


@pytest.mark.parametrize("mode", MODES)
def test_an_episode_finishes_under_the_task_that_was_replaced(mode):
    envs, untouched = (started(2, variant(1), autoreset_mode=mode) for _ in range(2))
    for number in range(2, 12):  # the memory of these is reused, and that of the task in play is not
        envs.replace_task(0, variant(number, max_steps=9))
    assert envs.task_ids == ["voxelgym/Variant11-v0"] and envs.worlds[0].task == "voxelgym/Variant1-v0"
    assert envs.get_attr("max_episode_steps") == (6, 6) and envs.max_episode_steps == 9
    assert play(envs, 5) == play(untouched, 5) and play(envs, 1)[0][1] == [1, 1]
    assert play(envs, 2)[-1][1] == [11, 11] and envs.get_attr("max_episode_steps") == (9, 9)


def test_growing_the_pools_keeps_a_world_that_has_outgrown_them():
    envs, untouched = started(3), started(3)
    for batch in (envs, untouched):
        batch.worlds[0].fill((2, 64, 2), (41, 66, 41), "planks")
        batch.worlds[1].fill((2, 64, 2), (101, 66, 101), "planks")
    envs.add_task(demanding(1))
    assert [row[0] for row in play(envs, 3)] == [row[0] for row in play(untouched, 3)]
    envs.reset(seed=0, options={"tasks": 1})
    assert_same(envs.state_hash(), started(3, demanding(1)).state_hash())


def test_a_task_gets_the_options_and_the_step_limit_of_the_env():
    envs = gym.make_vec("voxelgym/Navigate-v0", 1, terrain="classic", OBS=["pose"], max_episode_steps=3).unwrapped
    own_limits = gym.make_vec("voxelgym/Navigate-v0", 1, terrain="flat").unwrapped
    for batch in (envs, own_limits):
        batch.set_tasks(batch.add_task(variant(1, structures={"target": {"block": "log", "goal": True}})))
    assert envs.get_attr("options")[0]["terrain"] == "classic" and envs.get_attr("max_episode_steps") == (3,)
    assert own_limits.get_attr("max_episode_steps") == (6,)


def test_ids_and_files_can_be_added(tmp_path):
    envs, path = started(3, "Navigate"), task_file(tmp_path, 'extends = "Navigate"\nmax_steps = 4')
    assert [envs.add_task(task) for task in ("NavigateDense", path)] == [1, 2]
    envs.reset(options={"tasks": [path, "navigatedense", 0]})
    assert envs.get_attr("max_episode_steps") == (4, 6000, 6000)


def test_tasks_that_share_a_name_are_told_apart_by_number_or_by_dict():
    envs, tasks = started(), [variant(number, name="Maze") for number in (1, 2)]
    assert [envs.add_task(task) for task in tasks] == [1, 2]
    envs.reset(options={"tasks": tasks[::-1]})
    assert rewards(envs) == [2, 1]
    envs.restore(envs.snapshot(1), [0])
    assert rewards(envs) == [1, 1]
    with pytest.raises(ValueError, match="2 tasks of this batch have the id voxelgym/Maze-v0"):
        envs.set_tasks("Maze")
    with pytest.raises(ValueError, match="add_task"):
        envs.set_tasks(variant(3))


@pytest.mark.parametrize(
    ("task", "message"),
    [
        (demanding(1) | {"rules": {"gravty": 2}}, "Variant1.*mean 'gravity'"),
        (demanding(1) | {"items": ["dirt", "log"]}, "cannot share a batch"),
        (demanding(1) | {"actions": {"noop": {"jump": True}, "back": False}}, "number of actions"),
        (demanding(1) | {"options": {"num_agents": 2}}, "num_agents"),
        (demanding(1) | {"options": {"seed_pool": range(9)}}, "seed_pool"),
        ("Gather", "cannot share a batch"),
        (None, "A task is"),
    ],
)
def test_a_refused_task_changes_nothing(task, message):
    envs, untouched = started(), started()
    for call in (envs.add_task, lambda task: envs.replace_task(0, task)):
        with pytest.raises(ValueError, match=message):
            call(task)
    assert (envs.task_ids, envs.achievement_names, envs._batch.size) == (untouched.task_ids, [], untouched._batch.size)
    assert play(envs, 9) == play(untouched, 9) and envs.add_task(variant(1)) == 1


def test_a_task_that_would_not_fit_in_memory_changes_nothing(monkeypatch):
    envs, untouched = started(), started()
    monkeypatch.setattr(envs._batch.backend, "free_memory", lambda: 1000)
    with pytest.raises(MemoryError, match="structures and mobs"):
        envs.add_task(demanding(1))
    assert envs.achievement_names == [] and play(envs, 9) == play(untouched, 9)


@pytest.mark.parametrize("number", [-1, 1, 0.0, True, "Maze"])
def test_only_a_task_of_the_batch_can_be_replaced(number):
    with pytest.raises(ValueError, match=r"0 to 0|task of this batch"):
        started().replace_task(number, variant(1))


def test_the_number_of_tasks_is_limited(monkeypatch):
    envs = started()
    monkeypatch.setattr("voxelgym.api.next_episodes.MAX_TASKS", 1)
    with pytest.raises(ValueError, match="replace_task"):
        envs.add_task(variant(1))


@pytest.mark.parametrize("number", [0, 1])
def test_a_snapshot_brings_back_its_task_for_one_episode(number):
    envs = started(2, variant(1))
    envs.add_task(variant(2))
    envs.reset(seed=0, options={"tasks": number})
    snapshot, expected = unpickled(envs.snapshot()), play(envs, 6)
    for later in range(3, 9):
        envs.replace_task(number, variant(later))
        envs.reset()
    envs.restore(snapshot)
    assert play(envs, 6) == expected and play(envs, 2)[-1][1:] == ([8, 8], [number] * 2)


def test_a_snapshot_of_an_added_task_fits_only_where_that_task_is():
    envs, other = started(1), started(1, variant(1))
    envs.reset(options={"tasks": envs.add_task(variant(2))})
    snapshot, before = envs.snapshot(), other.state_hash()
    with pytest.raises(ValueError, match=r"Variant2-v0.*add_task"):
        other.restore(snapshot)
    assert other.state_hash() == before
    other.add_task(variant(3)), other.add_task(variant(2))
    other.restore(snapshot)
    single = voxelgym.VoxelEnv(variant(2))
    single.restore(snapshot)
    assert play(other, 1)[0][1:] == ([2], [2]) and single.step(0)[1] == 2


@pytest.mark.parametrize("clone", [copy.deepcopy, unpickled])
@pytest.mark.parametrize("mode", MODES)
def test_a_curriculum_in_on_reset_survives_a_copy(mode, clone):
    envs = voxelgym.VoxelVectorEnv(BASE, 4, autoreset_mode=mode, on_reset=curriculum, seed_pool=[3, 5])
    envs.reset(seed=0, options={"elapsed_steps": [0, 1, 3, 4]})
    play(envs, 9)
    assert any(world.task not in envs.task_ids for world in envs.worlds)
    twin, rows = clone(envs), play(envs, 20)
    assert play(twin, 20) == rows and twin.task_ids == envs.task_ids and set(envs.seeds.tolist()) <= {3, 5}
    assert len({reward for row in rows for reward in row[1]}) > 5


@pytest.mark.parametrize("mode", MODES)
def test_a_curriculum_goes_the_same_on_a_gpus_code_paths(monkeypatch, mode):
    def run():
        envs = voxelgym.VoxelVectorEnv(BASE, 4, autoreset_mode=mode, on_reset=curriculum)
        envs.reset(seed=0, options={"elapsed_steps": [0, 1, 3, 4]})
        return play(envs, 10) + play(unpickled(envs), 10)

    expected = run()
    use_far_backend(monkeypatch)
    assert run() == expected


def test_tasks_can_change_before_a_reset_and_while_closed():
    envs = voxelgym.VoxelVectorEnv(BASE, 2)
    envs.replace_task(0, variant(1))
    envs = unpickled(envs)
    envs.reset(seed=0)
    assert rewards(envs) == [1, 1]
    envs.close()
    envs.set_tasks(envs.add_task(demanding(2)), [1])
    envs.replace_task(0, variant(3))
    envs.reset()
    assert rewards(envs) == [3, 6]


@pytest.mark.slow
def test_added_tasks_run_with_extensions_and_callbacks():
    @ext.reward
    def bonus(world, player):
        return 100.0

    callbacks = {"reward_fn": lambda events: 2 * events.reward, "terminate_fn": lambda events: events.reward > 105}
    envs = started(extensions=[bonus], **callbacks)
    envs.replace_task(0, variant(1))
    envs.reset(options={"tasks": [0, envs.add_task(demanding(2))]})
    for batch in (pickle.loads(cloudpickle.dumps(envs)), envs):
        _, reward, terminated, *_ = batch.step([0, 0])
        assert reward.tolist() == [202, 212] and terminated.tolist() == [False, True]


def test_a_new_saved_map_is_shared_and_then_freed(tmp_path):
    envs = started()
    envs.worlds[0].set_block(0, 64, 9, "gold_block")
    envs.worlds[0].save(tmp_path / "map")
    numbers = [envs.add_task(variant(number, options={"terrain": tmp_path / "map"})) for number in (1, 2)]
    envs.reset(options={"tasks": numbers})
    assert [world.get_block(0, 64, 9) for world in envs.worlds] == [voxelgym.Block.GOLD_BLOCK] * 2
    assert envs._batch.configs[1].map is envs._batch.configs[2].map
    with_map = envs._batch.size
    envs.reset(options={"tasks": 0})
    for number in numbers:
        envs.replace_task(number, variant(number))
    assert envs._batch.size < with_map


def test_frames_specs_and_scores_follow_a_replaced_task():
    options = {"render_mode": "rgb_array", "render_size": 16}
    envs, task = started(1, demanding(1), **options), variant(2, name="Variant1", options={"terrain": "natural"})
    envs.render()
    envs.replace_task(0, task)
    envs.reset(seed=0)
    assert_same(envs.render(), started(1, task, **options).render())
    env = gym.make(envs.get_attr("spec")[0])
    env.reset(seed=0)
    assert env.unwrapped.state_hash() == envs.state_hash()[0] and envs.options["terrain"] == "natural"
    report = voxelgym.evaluate(envs, lambda obs: [0], episodes=1)
    assert (report["mean_return"], report["achievements"], report["options"]) == (12, {}, {"render_size": (16, 16)})


def test_a_call_for_each_world_adds_one_task():
    from voxelgym.sb3 import VoxelVecEnv

    envs = VoxelVecEnv(BASE, 2)
    assert envs.env_method("add_task", variant(1)) == [1, 1] and envs.envs.call("add_task", variant(2)) == (2, 2)
    envs.env_method("replace_task", 1, variant(3))
    envs.set_options([{"tasks": 1}, {"tasks": variant(2)}])
    envs.reset()
    assert envs.step(np.zeros(2, int))[1].tolist() == [3, 2]


def memory_taken(work):
    """The bytes that Python and NumPy still hold after `work()`."""
    tracemalloc.start()
    try:
        work()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()


@pytest.mark.slow
def test_each_task_takes_under_20_kb():
    envs = started()
    assert memory_taken(lambda: [envs.add_task(variant(number)) for number in range(400)]) < 400 * 20_000
    envs.reset(options={"tasks": [400, 124]})
    assert rewards(envs) == [399, 123]


@pytest.mark.slow
def test_replacing_and_restoring_do_not_grow_memory():
    envs, sizes = started(32), []
    snapshot = envs.snapshot(0)
    for number in range(1000):
        envs.replace_task(0, variant(number))
        if number % 5 == 0:
            envs.reset(options={"reset_mask": np.arange(32) == number % 32})
            envs.restore(snapshot, [0])
        sizes.append(envs._batch.size)
    assert sizes[-1] == sizes[400] and len(envs._batch.memory.tasks._stored) < 40
    assert len(pickle.dumps(envs._batch.configs)) < 2 * len(pickle.dumps(started()._batch.configs))
