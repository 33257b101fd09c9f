"""A start or a goal must lie inside the world."""

import pytest
from scenes import Scene, task_file

import voxelgym

GOAL = 'structures.a = {{ block = "log", goal = true, {} }}'


@pytest.mark.parametrize(
    ("text", "terrain", "message"),
    [
        ("start.at = [0, -65, 0]", "flat", "start can be -65 .* along y.* from -64 to 63"),
        ("start.at = [0, [0, 64], 0]", "flat", "start can be 64"),
        (GOAL.format("at = [0, 100, 0]"), "flat", "goal can be 100"),
        (GOAL.format("at = [0, 21, 0]"), "classic", "goal can be 21 .* from -43 to 20"),
        (GOAL.format("distance = 200, bearing = 90"), "classic", "goal can be -200 .* along x"),
        ('blueprint = { block = "dirt", count = 1, at = [0, 0, 500] }', "classic", "blueprint can be 500 .* along z"),
    ],
)
def test_a_place_outside_this_terrain_is_refused(tmp_path, text, terrain, message):
    path = task_file(tmp_path, text)
    assert voxelgym.register_task(path)
    with pytest.raises(ValueError, match=message):
        Scene(path, terrain=terrain)


def test_a_place_outside_any_terrain_is_refused_with_its_file(tmp_path):
    with pytest.raises(ValueError, match=r"mine.toml: The start can be -500"):
        voxelgym.register_task(task_file(tmp_path, "start.at = [0, -500, 0]"))


def test_the_last_cell_is_inside(tmp_path):
    assert Scene(task_file(tmp_path, "start.at = [0, 63, 0]")).player.pos[1] == 127
    assert Scene(task_file(tmp_path, "start.at = [127, 0, 0]"), terrain="classic").player.pos[0] == 255.5
