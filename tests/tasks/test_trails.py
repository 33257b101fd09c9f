"""[trail] and Return-v0: the markers, the guess, and that nothing gives home away."""

import math

import numpy as np
import pytest
from scenes import Scene, make_vec

import voxelgym
from voxelgym import Block

LOCATING = ["pose", "compass", "camera_to_world"]


def edits(scene):
    return scene.env._batch.on_host(0)[0].state.edit_count


def walk_out(scene):
    """Go from marker to marker by the voxels alone. Return the cells of the markers, and the reward."""
    cells, total = [], 0
    while scene.player.clauses[0].verb == "reach":
        scene.player.yaw = 0
        total += scene.step()
        (up, ahead, right), *_ = marker = np.argwhere(scene.obs["voxels"] == Block.RED_WOOL) - 4
        assert len(marker) == edits(scene) == 2
        x, y, z = np.add(np.floor(scene.player.pos), (-right, up, ahead))
        cells.append((x, z))
        scene.player.pos = x + 0.5, y + 2, z + 0.5
        total += scene.step()
    return cells, total


def test_the_trail_pays_once_leaves_nothing_behind_and_ends_far_from_home():
    for seed in range(6):
        scene = Scene("Return", seed, terrain="biomes", xray=True)
        home, markers = scene.player.pos, scene.player.clauses[0].amount
        assert "red wool" in scene.world.instruction and scene.step(3, use=True) == 0 and not scene.terminated
        cells, reward = walk_out(scene)
        assert len(cells) == markers and reward == pytest.approx(1) and edits(scene) == 0
        assert 15 < math.dist(cells[-1], home[::2]) < 45 and [one.verb for one in scene.player.clauses] == ["return"]
        assert "start" in scene.world.instruction and "wool" not in scene.world.instruction


@pytest.mark.parametrize(("miss", "reward"), [(3.9, 10), (4.1, 0)])
def test_there_is_one_guess_and_passing_through_home_is_none(miss, reward):
    scene = Scene("Return")
    x, y, z = scene.player.pos
    walk_out(scene)
    scene.player.pos = x, y, z
    assert scene.step(3) == 0 and not scene.terminated
    scene.player.pos = x + miss, y, z
    assert scene.step(use=True) == reward and scene.terminated and scene.info["success"] == (reward > 0)


def test_a_wrong_guess_is_final_even_if_it_does_not_end_the_episode():
    scene = Scene({"extends": "Return", "ends": False})
    home = scene.player.pos
    walk_out(scene)
    scene.step(use=True)
    scene.player.pos = home
    assert scene.step(3, use=True) == 0 and not scene.info["success"]


def test_on_the_way_back_no_sensor_depends_on_where_home_is():
    scene = Scene("Return", obs=["voxels", "aim", "goal", "instruction", "target", "lidar", "text", *LOCATING])
    home = scene.player.pos
    walk_out(scene)
    seen = []
    for offset, yaw in [((0, 0, 0), 0), ((20, 0, -7), 90), ((-300, 0, 45), -180)]:
        scene.player.pos, scene.player.yaw = np.add(home, offset), yaw
        scene.step(8)
        seen.append(scene.obs)
    for obs in seen[1:]:
        assert obs["text"] == seen[0]["text"] and "yaw" not in obs["text"]
        assert all(np.allclose(obs[name], seen[0][name], atol=1e-4) for name in obs if name != "text")


def test_gps_brings_those_sensors_back():
    blind, told = (Scene("Return", obs=[*LOCATING, "text"], gps=gps) for gps in (False, True))
    for scene in (blind, told):
        scene.player.yaw = 30
        scene.step(3, forward=True)
    assert not blind.obs["compass"].any() and told.obs["compass"].any() and "At x" in told.obs["text"]
    assert [
        name for name, value in blind.read("pose").items() if value != told.read("pose")[name]
    ] == "x z yaw vx vz".split()
    assert blind.env.state_hash() == told.env.state_hash()


def test_the_ground_cannot_be_marked():
    scene = Scene("Return", terrain="biomes", break_speed=1000)
    scene.player.pitch = 90
    scene.step(20, attack=True)
    assert edits(scene) == 2 and not scene.loot()


def test_each_agent_of_a_team_has_its_own_guess():
    envs = make_vec("Return", 1, num_agents=2, terrain="flat", obs=["compass"], gps=True)
    envs.reset(seed=0)
    (first, second), box = envs.worlds[0].players, envs._batch.on_host(0)[0].state.scenery.goal
    while first.clauses[0].verb == "reach":
        second.pos = box.x + 0.5, 64, box.z + 0.5
        assert envs.step(np.zeros((1, 2), int))[1][0, 0] == 0
    _, reward, terminated, *_ = envs.step(np.full((1, 2), envs.action_names.index("use")))
    assert reward.tolist() == [[10, 0]] and terminated.all()


@pytest.mark.parametrize(
    ("trail", "message"),
    [
        ({"distance": [5, 30]}, "at least 10"),
        ({"legs": 16}, "the limit is 255"),
        ({"legs": 0}, "legs"),
        ({"marker": "tnt"}, "marker: tnt is not a plain block"),
        ({"marker": False}, "marker"),
        ({"radius": "near"}, "radius"),
    ],
)
def test_a_bad_trail_is_refused(trail, message):
    with pytest.raises(ValueError, match=message):
        voxelgym.register_task({"name": "BadTrail", "extends": "Return", "trail": trail})


def test_the_instruction_asks_for_the_whole_trail_and_not_for_one_marker():
    envs = make_vec("Return", 8, obs=["instruction"])
    for tokens in envs.reset(seed=0)[0]["instruction"]:
        assert "trail of red wool" in voxelgym.detokenize(tokens) and " end" in voxelgym.detokenize(tokens)
