"""The biomes and the generator's settings on a real GPU, against the CPU."""

import pytest
from scenes import random_actions
from test_gpu import assert_same_step, pair, pytestmark

__all__ = ["pytestmark"]

SETTINGS = {"relief": (0, 2), "sea_level": (50, 63), "trees": (0, 2), "caves": (0, 4), "ores": {"iron_ore": (0, 4)}}


@pytest.mark.parametrize(
    "options",
    [
        *({"terrain": "biomes", "start": start} for start in ("land", "trees", "cave", "river", "snowy_tundra")),
        {"terrain": "biomes", **SETTINGS},
        {"terrain": "natural", **SETTINGS},
    ],
)
def test_biomes_agree_with_the_cpu(options):
    sensors = {"obs": ["rgb", "depth", "segmentation", "voxels", "lidar"], "image_size": 32}
    cpu, gpu = pair("Diamond", 48, max_episode_steps=40, **sensors, **options)
    for actions in random_actions(cpu.single_action_space, 130, 48):
        assert_same_step(cpu, gpu, actions)
