"""The options start="nether" and start="fortress"."""

import math

import numpy as np
import pytest
from scenes import Scene, task_file

import voxelgym
from voxelgym import Block


@pytest.mark.parametrize(("start", "terrain"), [("nether", "flat"), ("nether", "natural"), ("fortress", "biomes")])
def test_a_player_starts_on_a_safe_floor_with_a_lit_portal_behind(start, terrain):
    scene = Scene(dimensions=True, start=start, terrain=terrain)
    for seed in range(12):
        scene.env.reset(seed=seed)
        world, player = scene.env.world, scene.env.world.players[0]
        x, y, z = map(math.floor, began := player.pos)
        assert player.dimension == "nether" and player.yaw == 0
        assert (world.get_blocks((x, y, z - 2), (x + 1, y + 2, z - 2), dimension="nether") == Block.PORTAL).all()
        if start == "fortress":
            assert 32 <= math.dist(world.locate("fortress")[::2], (x, z)) <= 80
        scene.step(10)
        assert player.pos == began and player.health == 20


def test_the_portal_at_the_start_leads_to_the_overworld():
    scene = Scene(dimensions=True, start="nether")
    scene.player.pos = np.add(scene.player.pos, (0, 0, -2))
    scene.until(lambda: scene.player.dimension == "overworld", 100)


def test_a_team_starts_side_by_side():
    env = voxelgym.parallel_env("Sandbox-v1", num_agents=8, start="fortress", terrain="flat", obs=["pose"])
    for seed in range(3):
        env.reset(seed=seed)
        cells = {tuple(map(math.floor, player.pos)) for player in env.world.players}
        assert len(cells) == 8 and np.ptp(list(cells), axis=0).tolist() == [3, 0, 1]
        assert {env.world.get_block(x, y - 1, z, dimension="nether") for x, y, z in cells} == {Block.NETHERRACK}


def test_a_tasks_mobs_stand_on_the_caverns_floor(tmp_path):
    text = '[options]\ndimensions = true\nstart = "nether"\n[mobs.cows]\nkind = "cow"\ncount = 6\ndistance = [3, 9]\n'
    scene = Scene(task_file(tmp_path, text), terrain="natural")
    floors = [np.floor(np.subtract(cow.pos, (0, 1, 0))).astype(int) for cow in scene.of_kind("cow")]
    assert len(floors) == 6 and all(scene.world.get_block(*cell, dimension="nether") != Block.AIR for cell in floors)


@pytest.mark.parametrize("start", ["nether", "fortress"])
def test_they_are_refused_without_dimensions_and_in_a_maze(start):
    with pytest.raises(ValueError, match=f"start='{start}' needs dimensions=True"):
        voxelgym.VoxelEnv("Sandbox", start=start)
    with pytest.raises(ValueError, match="has its maze"):
        voxelgym.VoxelEnv("Maze", start=start, dimensions=True)
