"""Choosing worlds: `seed_pool`, `world_seed`, `set_next_seeds` and `evaluate(seeds=)`."""

import copy
import dataclasses
import itertools
import json
import pickle
from collections import Counter
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from far_envs import use_far_backend
from scenes import MODES, assert_same, make, make_vec, random_actions, task_file

import voxelgym
from voxelgym.api.levels import set_next_seeds

QUICK = {"terrain": "flat", "mobs": False, "obs": ["vitals"], "max_episode_steps": 1}
LARGEST = 2**64 - 1


def quick(num_envs, **options):
    return make_vec("Sandbox", num_envs, **QUICK | options)


def next_episode(envs):
    """Ends every world's episode of one step, and returns the seeds of the next ones."""
    actions, mode = np.zeros(envs.action_space.shape, int), envs.metadata["autoreset_mode"].value
    info = envs.step(actions)[4]
    if mode != "SameStep":
        info = envs.step(actions)[4] if mode == "NextStep" else envs.reset()[1]
    return info["seed"].astype(np.uint64).tolist()


def played(envs, episodes, **reset):
    """The seeds of each world's episodes, with a row for each world."""
    first = envs.reset(**reset)[1]["seed"].astype(np.uint64).tolist()
    return [list(row) for row in zip(first, *(next_episode(envs) for _ in range(episodes - 1)), strict=True)]


@pytest.fixture(params=["host", "far"])
def backend(request, monkeypatch):
    if request.param == "far":
        use_far_backend(monkeypatch)


def test_draws_are_uniform_and_do_not_depend_on_the_last_level():
    rows = played(quick(30, seed_pool=[7, 8, 9], autoreset_mode="SameStep"), 301, seed=0)
    pairs = Counter(pair for row in rows for pair in itertools.pairwise(row))
    assert len(pairs) == 9 and all(880 < count < 1120 for count in pairs.values())
    assert len({tuple(row[start : start + 30]) for row in rows for start in range(270)}) == 30 * 270


@pytest.mark.parametrize("mode", MODES)
def test_draws_are_the_same_in_every_kind_of_env(mode, backend):
    single = make("Sandbox", seed_pool=range(200), **QUICK)
    team = voxelgym.parallel_env("Sandbox", num_agents=2, seed_pool=list(range(200)), **QUICK)
    expected = [single.reset(seed=seed)[1]["seed"] for seed in (5, None, None, None)]
    assert expected == [team.reset(seed=seed)[1]["agent_1"]["seed"] for seed in (5, None, None, None)]
    assert len(set(expected)) > 2
    assert played(quick(4, seed_pool=np.arange(200), autoreset_mode=mode), 4, seed=2)[3] == expected
    sync = quick(2, seed_pool="0:200", vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode})
    assert played(sync, 4, seed=4)[1] == expected


@pytest.mark.parametrize(
    "pool",
    [
        voxelgym.TRAIN_SEEDS,
        range(2**64),
        range(LARGEST, 0, -(2**61 + 1)),
        range(3, 3 * 2**32, 2),
        range(5, LARGEST, 2**63),
        (LARGEST, 1, 2**63),
    ],
    ids=repr,
)
def test_a_pool_may_be_huge_and_hold_any_seed(pool):
    envs = quick(64, seed_pool=pool)
    seeds = [seed for row in played(envs, 4, seed=0) for seed in row]
    assert all(seed in pool for seed in seeds) and envs.options["seed_pool"] == pool
    middle = (pool[0] + pool[-1]) // 2 if isinstance(pool, range) else 2
    assert 60 < sum(seed > middle for seed in seeds) < 196
    again = gym.make_vec(gym.envs.registration.EnvSpec.from_json(envs.spec.to_json()))
    assert played(again, 4, seed=0) == played(envs, 4, seed=0)


def test_a_level_is_the_world_of_its_seed():
    pooled, plain = make_vec("Gather", 3, seed_pool=range(9), max_episode_steps=20), make_vec("Gather", 3)
    pooled.reset(seed=0)
    for _ in range(2):
        assert_same(plain.reset(seed=pooled.seeds)[0], pooled.observe())
        for actions in random_actions(plain.single_action_space, 20, 3):
            assert_same(pooled.step(actions)[:3], plain.step(actions)[:3])
        assert_same(pooled.state_hash(), plain.state_hash())
        pooled.step(actions)


def test_draws_and_next_seeds_go_on_alike_after_restore_pickle_and_close(backend):
    envs, other = (quick(3, seed_pool=range(1000), autoreset_mode="Disabled") for _ in "ab")
    played(envs, 3, seed=0)
    envs.set_next_seeds(5000, 1)
    other.restore(pickle.loads(pickle.dumps(envs.snapshot())))
    twins = [other, copy.deepcopy(envs), pickle.loads(pickle.dumps(envs)), copy.deepcopy(envs)]
    twins[-1].close()
    expected = played(envs, 4)
    assert expected[1][0] == 5000 and [played(twin, 4) for twin in twins] == [expected] * 4
    assert [twin.episode_counts.tolist() for twin in twins] == [[7] * 3] * 4


def test_a_snapshot_from_before_seed_pools_draws_from_its_seed():
    envs = quick(1, seed_pool=range(1000))
    envs.reset(options={"world_seed": 7})
    envs.restore(dataclasses.replace(envs.snapshot(), _levels=()))
    assert played(envs, 3) == played(envs, 3, seed=7)


def test_unseeded_envs_draw_differently():
    assert len({tuple(played(quick(1, seed_pool=range(10**6)), 2)[0]) for _ in range(3)}) == 3


@pytest.mark.parametrize("pool", [None, range(10)])
def test_world_seed_starts_exactly_that_world(pool, backend):
    envs = quick(3, seed_pool=pool)
    envs.reset(seed=0, options={"world_seed": [50, LARGEST, 70]})
    assert [world.seed for world in envs.worlds] == [50, LARGEST, 70]
    envs.reset(options={"world_seed": np.array([1, 2, 3]), "reset_mask": np.array([False, True, False])})
    assert envs.seeds.tolist() == [50, 2, 70]
    assert envs.reset(options={"world_seed": 99})[1]["seed"].tolist() == [99] * 3
    assert all((seed < 10) == bool(pool) for seed in next_episode(envs))
    assert make("Sandbox", seed_pool=pool, **QUICK).reset(options={"world_seed": 50})[1]["seed"] == 50
    team = voxelgym.parallel_env("Sandbox", seed_pool=pool, **QUICK)
    assert team.reset(seed=1, options={"world_seed": 50})[1]["agent_0"]["seed"] == 50


def test_sb3_chooses_worlds():
    envs = pytest.importorskip("voxelgym.sb3").VoxelVecEnv("Sandbox", 2, seed_pool=[1], num_agents=2, **QUICK)
    for options, expected in (({"world_seed": 4}, [4, 4]), ([{}] * 2 + [{"world_seed": LARGEST}] * 2, [1, LARGEST])):
        envs.set_options(options), envs.reset()
        assert envs.envs.seeds.tolist() == expected
    assert envs.env_method("reset", options={"world_seed": 6}, indices=[0, 1])[1][1]["seed"] == 6
    envs.env_method("set_next_seeds", 8, indices=[2, 3])
    envs.step(np.zeros(4, int))
    assert envs.envs.seeds.tolist() == [1, 8]


@pytest.mark.parametrize("mode", MODES)
def test_a_next_seed_lasts_one_episode_and_wins_over_the_pool(mode, backend):
    envs = quick(3, seed_pool=range(100), autoreset_mode=mode, tasks=["WoodenPickaxe", "Diamond"], terrain="natural")
    drawn = played(envs, 3, seed=0)
    envs.reset(seed=0)
    envs.set_next_seeds([LARGEST, 500], [2, 0])
    assert next_episode(envs) == [500, drawn[1][1], LARGEST]
    assert next_episode(envs) == [drawn[0][1], drawn[1][2], drawn[2][1]]


def test_which_seed_wins_at_a_reset():
    for pool, seeded in ((None, 3), ([1], 500)):
        env = voxelgym.VoxelEnv(terrain="flat", seed_pool=pool)
        for reset, expected in (({}, 500), ({"seed": 3}, seeded), ({"options": {"world_seed": 4}}, 4)):
            env.set_next_seeds(500)
            env = copy.deepcopy(env)
            assert env.reset(**reset)[1]["seed"] == expected and env.reset()[1]["seed"] != 500


NEXT_SEEDS = [
    (7, None, [7, 7, 7]),
    ([4, 5, 6], None, [4, 5, 6]),
    ([4, 5], [2, 0], [5, 1, 4]),
    (7, 1, [1, 7, 1]),
    ([4, 5], [True, False, True], [4, 1, 5]),
    ([4, 5, 6], [True, False, True], [4, 1, 6]),
    (7, [False, False, True], [1, 1, 7]),
]


@pytest.mark.parametrize(("seeds", "indices", "expected"), [*NEXT_SEEDS, ([], [], [1, 1, 1])])
def test_the_forms_of_next_seeds(seeds, indices, expected, backend):
    envs = quick(3, seed_pool=[1])
    envs.set_next_seeds(seeds, indices)
    assert played(envs, 2, seed=0) == [[seed, 1] for seed in expected]


@pytest.mark.parametrize(
    ("seeds", "indices", "expected", "device_indices"),
    [(*case, on) for case in NEXT_SEEDS for on in (False, True)] + [([4, 5, -1], [-1, 3, 1], [1, LARGEST, 1], True)],
)
def test_next_seeds_as_tensors_on_the_device(seeds, indices, expected, device_indices):
    torch, envs = pytest.importorskip("torch"), quick(3, seed_pool=[1])
    buffers = {"levels": torch.from_numpy(envs._batch.buffers["levels"])}
    batch = SimpleNamespace(count=3, buffers=buffers, backend=SimpleNamespace(holds=torch.is_tensor), check_open=bool)
    indices = torch.tensor(indices) if device_indices and indices is not None else indices
    set_next_seeds(batch, torch.tensor(seeds), indices, envs._indices)
    assert played(envs, 2, seed=0) == [[seed, 1] for seed in expected]


@pytest.mark.parametrize("pool", [[], range(0), 5, "5", "1:5:0", "ab", [-1], [1.5], [True], [[1]], {1}, range(-1, 3)])
def test_a_bad_pool_is_refused(pool):
    with pytest.raises(ValueError, match="seed_pool"):
        quick(1, seed_pool=pool)


@pytest.mark.parametrize("seeds", [-1, 2**64, 1.5, "1", [1], [1, 2, 3], [1, -1], np.array([1, -1]), range(2**64)])
def test_bad_seeds_change_nothing(seeds):
    envs = quick(2, seed_pool=range(100))
    expected = played(envs, 2, seed=0)
    envs.reset(seed=0)
    for call in (lambda: envs.set_next_seeds(seeds), lambda: envs.reset(seed=9, options={"world_seed": seeds})):
        with pytest.raises(ValueError, match="seed"):
            call()
    assert next_episode(envs) == [row[1] for row in expected]


def test_a_task_file_may_have_a_pool_that_its_batch_must_share(tmp_path):
    path = task_file(tmp_path, 'extends = "Sandbox"\n[options]\nseed_pool = "40:42"')
    assert set(played(make_vec(path, 1, **QUICK), 20)[0]) == {40, 41}
    with pytest.raises(ValueError, match="differ in seed_pool"):
        quick(2, tasks=["Sandbox", path])


def test_a_repeated_seed_is_a_new_episode(backend):
    envs = quick(1, seed_pool=[3], autoreset_mode="SameStep")
    envs.reset(seed=0)
    pig, snapshot = envs.worlds[0].spawn("pig", (3, 64, 0)), envs.snapshot()
    envs.step([0])
    other = envs.worlds[0].spawn("pig", (3, 64, 0))
    assert envs.episode_counts.tolist() == [2] and other.exists and not pig.exists and pig != other
    envs.restore(snapshot)
    assert pig.exists and not other.exists


def test_a_learned_policy_forgets_when_the_same_level_starts_again():
    pytest.importorskip("torch")
    import voxelgym_agents

    envs = make_vec("Diamond", 1, seed_pool=[3], **voxelgym_agents.env_options("diamond-ppo"))
    policy, states = voxelgym_agents.load_policy("diamond-ppo", envs), []
    for _ in range(2):
        observations = envs.reset()[0]
        for _ in range(policy._repeat):
            policy(observations)
        states.append(policy._state.numpy().copy())
    assert_same(*states)


@pytest.mark.parametrize("pool", [None, range(3)])
def test_evaluate_plays_exactly_the_given_seeds_or_else_test_seeds(pool):
    started = []
    envs = quick(2, seed_pool=pool, on_reset=lambda envs, indices: started.append(envs.seeds.tolist()))
    envs.set_next_seeds(77)
    report = voxelgym.evaluate(envs, lambda _: [0, 0], seeds=np.array([9, 9, 400]))
    assert started == [[9, 9], [400, 400]] and json.loads(json.dumps(report))["seeds"] == [9, 9, 400]
    assert report["episodes"] == len(report["returns"]) == 3 and "seed_pool" not in report["options"]
    assert "seeds" not in voxelgym.evaluate(envs, lambda _: [0, 0], 2)
    assert started[2:] == [list(voxelgym.TEST_SEEDS[:2])]
    for seeds in ([], [-1], 5, voxelgym.TEST_SEEDS):
        with pytest.raises(ValueError, match="seeds"):
            voxelgym.evaluate(envs, lambda _: [0, 0], seeds=seeds)
