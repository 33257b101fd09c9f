"""Pixels, labels and the HUD in the Nether and the End on a real GPU, against the CPU."""

import dimension_views as views
import pytest
from label_scenes import LABELS
from scenes import random_actions
from test_gpu import assert_same_step, pair, pytestmark

__all__ = ["pytestmark"]
ARRANGEMENTS = [
    views.among_mobs,
    views.over_the_lava_sea,
    views.with_a_beam,
    views.with_a_dying_dragon,
    views.in_a_portal,
]


@pytest.mark.parametrize(
    "options", [{"hud": True}, {"textures": "random", "view_distance": 64, "image_size": (33, 71)}]
)
def test_frames_beyond_the_overworld_equal_the_cpus(options):
    cpu, gpu = pair("Sandbox-v1", len(ARRANGEMENTS), obs=LABELS, **options)
    for turn in range(2):  # the second changes the dimension of each world
        for envs in (cpu, gpu):
            for index, world in enumerate(envs.worlds):
                ARRANGEMENTS[(index + 2 * turn) % len(ARRANGEMENTS)](world)
        for actions in random_actions(cpu.single_action_space, 30, len(ARRANGEMENTS)):
            assert_same_step(cpu, gpu, actions)
