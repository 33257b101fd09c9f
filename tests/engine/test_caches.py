"""The caches of the cells round each entity, and of each agent's last voxels, never show."""

import numpy as np
import pytest
from scenes import BUSY, assert_same, make_vec, random_actions

from voxelgym import Block
from voxelgym.batch import memory

FLAT = {"terrain": "flat", "mobs": False, "obs": ["voxels", "pose"]}
CHANGES = {
    "set_block": lambda envs, hole: envs.worlds[0].set_block(0, 63, 0, "air"),
    "fill": lambda envs, hole: envs.worlds[0].fill((0, 63, 0), (0, 63, 0), "air"),
    "set_blocks": lambda envs, hole: envs.set_blocks([0], [(0, 63, 0)], "air"),
    "restore": lambda envs, hole: envs.restore(hole),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_body_at_rest_notices_that_its_floor_is_gone(change):
    envs, other = make_vec("Sandbox", 1, **FLAT), make_vec("Sandbox", 1, **FLAT)
    for one in (envs, other):
        one.reset(seed=0)
        one.worlds[0].players[0].pos = (0.5, 64, 0.5)
        for _ in range(5):
            obs = one.step([0])[0]
    assert obs["pose"][0, 1] == 64 and obs["voxels"][0, 3, 4, 4] == Block.STONE
    other.worlds[0].set_block(0, 63, 0, "air")
    CHANGES[change](envs, other.snapshot())
    assert envs.observe()["voxels"][0, 3, 4, 4] == Block.AIR
    assert [envs.step([0])[0] for _ in range(10)][-1]["pose"][0, 1] == 63


@pytest.mark.parametrize("xray", [True, False])
def test_voxels_that_the_user_has_overwritten_are_not_used_again(xray):
    envs = make_vec("Sandbox", 2, copy=False, xray=xray, **FLAT)
    first = envs.reset(seed=0)[0]["voxels"]
    expected = first.copy()
    first[...] = 99
    assert_same(envs.step([0, 0])[0]["voxels"], expected)


@pytest.mark.parametrize("size", [(1, 1, 1), (5, 3, 65), (33, 65, 7)])
def test_a_crop_of_any_size_holds_the_blocks_round_the_agent(size):
    envs = make_vec("Sandbox", 1, voxel_size=size, obs=["voxels"], mobs=False)
    envs.reset(seed=3)
    player = envs.worlds[0].players[0]
    up, ahead, right = np.indices(size).reshape(3, -1) - np.array(size)[:, None] // 2
    for yaw, (dx, dz) in {0: (0, 1), 90: (-1, 0), -180: (0, -1), -90: (1, 0)}.items():
        player.yaw = yaw
        cells = np.floor(player.pos).astype(int) + np.stack([ahead * dx - right * dz, up, ahead * dz + right * dx], 1)
        assert envs.observe()["voxels"].ravel().tolist() == envs.blocks_at(np.zeros(len(up), int), cells).tolist()


@pytest.mark.parametrize(("task", "options"), [(BUSY, {}), ("Diamond", {"start_time": 14_000}), ("Arena", {})])
def test_a_trajectory_is_the_same_with_no_cache_of_surroundings(monkeypatch, task, options):
    cached = make_vec(task, 16, **options)
    monkeypatch.setattr(memory, "_SURROUNDINGS", 0)
    plain = make_vec(task, 16, **options)
    cached.reset(seed=0), plain.reset(seed=0)
    for step, actions in enumerate(random_actions(cached.single_action_space, 1000, 16)):
        cached.step(actions), plain.step(actions)
        if step % 100 == 99:
            assert_same(cached.state_hash(), plain.state_hash(), f"step {step}")
