"""xray=False, and the compass, blueprint and text sensors."""

import re

import numpy as np
import pytest
from pytest import approx
from scenes import TASKS, Scene, make, make_vec, random_actions, task_file

from voxelgym import UNKNOWN_BLOCK, Block, Kind

HEADINGS = {0: (0, 1), 90: (-1, 0), -180: (0, -1), -90: (1, 0)}  # x and z of what is ahead


@pytest.mark.parametrize("yaw", HEADINGS)
@pytest.mark.parametrize(("wall", "hides"), [("stone", True), ("glass", False)])
def test_a_room_shows_its_floor_and_walls_and_nothing_behind_them(yaw, wall, hides):
    seeing, blind = Scene(), Scene(xray=False)
    for scene in (seeing, blind):
        scene.world.fill((-3, 64, -3), (3, 67, 3), wall)
        scene.world.fill((-2, 64, -2), (2, 66, 2), "air")
        scene.world.spawn("pig", (2, 64, 2))
        scene.world.spawn("cow", (0.5, 64, 5))
        scene.player.yaw = yaw
        scene.step()
    faces = np.zeros((9, 9, 9), bool)
    faces[3:8, 2:7, 2:7] = faces[4:7, 1:8, 2:7] = faces[4:7, 2:7, 1:8] = True
    known = blind.obs["voxels"] != UNKNOWN_BLOCK
    assert (blind.obs["voxels"] == seeing.obs["voxels"])[known].all() and not known[:3].any()
    assert (known == faces).all() if hides else known[3:].all()
    assert blind.obs["entities"][:2, 0].tolist() == [Kind.PIG, 0 if hides else Kind.COW]
    assert seeing.obs["entities"][1, 0] == Kind.COW


def grown(cells):
    padded = np.pad(cells, [(0, 0)] + [(1, 1)] * 3)
    return np.any([np.roll(padded, by, axis) for axis in (1, 2, 3) for by in (-1, 0, 1)], 0)[:, 1:-1, 1:-1, 1:-1]


@pytest.mark.parametrize("size", [(9, 9, 9), (3, 15, 7)])
def test_no_cell_shows_that_is_sealed_off_in_a_cave(size):
    options = {"start": "cave", "voxel_size": size, "obs": ["voxels"]}
    truth, seen = (make_vec("Sandbox", 64, xray=xray, **options).reset(seed=0)[0]["voxels"] for xray in (True, False))
    rock = np.isin(truth, [Block.STONE, Block.DIRT, Block.GRAVEL, Block.COAL_ORE, Block.IRON_ORE])
    joined = np.zeros_like(rock)
    joined[:, size[0] // 2 + 1, size[1] // 2, size[2] // 2] = True
    for _ in range(sum(size)):
        joined = grown(joined) & ~rock
    known = seen != UNKNOWN_BLOCK
    assert not (known & ~grown(joined)).any() and (seen == truth)[known].all()
    assert known[:, size[0] // 2 - 1, size[1] // 2, size[2] // 2].all()


@pytest.mark.parametrize("yaw", HEADINGS)
def test_the_compass(tmp_path, yaw):
    scene = Scene(task_file(tmp_path, 'structures.a = { block = "log", at = [3, 12, 4], goal = true }'))
    (x, z), scene.player.yaw = HEADINGS[yaw], yaw
    scene.step()
    right, ahead = 4 * x - 3 * z, 3 * x + 4 * z
    assert scene.obs["compass"] == approx(
        [np.arctan2(right, ahead) / np.pi, right / 13, 12 / 13, ahead / 13, 13 / 128], abs=2e-3
    )


@pytest.mark.parametrize("yaw", HEADINGS)
def test_the_blueprint_lies_over_the_voxels_and_building_it_succeeds(yaw):
    scene = Scene("Build", seed=3, voxel_size=(5, 11, 13))
    shape = [cell for cell, block in scene.world.blueprint.items() if block]
    spare = next(cell for cell in scene.world.blueprint if cell not in shape)
    scene.player.yaw = yaw
    for cell in (spare, *shape):
        scene.world.set_block(*cell, "planks")
    assert scene.step() == len(shape) - 1 and not scene.terminated
    scene.world.set_block(*spare, "air")
    assert scene.step() == 1 and scene.terminated and scene.info["success"]
    assert ((scene.obs["blueprint"] == 2) == (scene.obs["voxels"] == Block.PLANKS)).all()
    assert np.count_nonzero(scene.obs["blueprint"]) == 18


def test_the_text_says_what_is_seen_held_and_craftable():
    scene = Scene("Diamond", obs="text", actions="discrete", start_time=6000)
    scene.world.set_block(0, 65, 2, "log")
    scene.world.set_block(0, 65, -2, "gold_block")
    scene.world.spawn("pig", (-2.5, 64, 6.5))
    scene.player.give("log", 2)
    lines = scene.env.step(" Noop\n")[0].splitlines()
    assert lines[:3] == [
        "Health 20/20, food 20/20, armour 0.",
        "At x 0.5, y 64.0, z 0.5, facing +z (yaw 0). It is day.",
        "Crosshair: log, 1.5 blocks.",
    ]
    assert re.fullmatch(r"- pig: 6\.\d blocks, 2\d degrees right and \d+ degrees down", lines[4])
    assert [line.split(":")[0] for line in lines[5:-4]] == ["- log", "- stone"]
    assert lines[-4:-1] == ["Holding: log.", "Inventory: 2 log.", "Craftable: planks."]
    assert "craft_planks" in lines[-1] and "craft_stick" not in lines[-1]
    assert "4 planks" in scene.env.step("craft_planks")[0]
    with pytest.raises(ValueError, match="mean 'craft_planks'"):
        scene.env.step("craft_plank")


@pytest.mark.parametrize("pitch", [-25, 0, 30])
def test_the_turn_in_the_text_brings_a_thing_to_the_crosshair(tmp_path, pitch):
    scene = Scene(task_file(tmp_path, 'structures.a = { block = "log", at = [2, 1, 4], goal = true }'), obs="text")
    scene.player.pitch = pitch
    scene.step()
    assert re.search("Goal: 4.6 blocks, 2[67] degrees left, 1 higher.", scene.obs)
    for degrees, way in re.findall(r"(\d+) degrees (\w+)", re.search("- log: .*", scene.obs)[0]):
        scene.player.yaw += int(degrees) * {"right": 1, "left": -1}.get(way, 0)
        scene.player.pitch += int(degrees) * {"down": 1, "up": -1}.get(way, 0)
    scene.step()
    assert "Crosshair: log" in scene.obs


@pytest.mark.parametrize("task", TASKS)
def test_the_text_lies_in_its_space(task):
    env = make(task, obs=["text", "vitals"], image_size=16)
    env.reset(seed=0)
    for action in random_actions(env.action_space, 10):
        assert env.step(action)[0] in env.observation_space
