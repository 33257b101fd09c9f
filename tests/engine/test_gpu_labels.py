"""The labels and the HUD on a real GPU, against the CPU."""

import numpy as np
import pytest
from label_scenes import LABELS
from scenes import BUSY, assert_same, random_actions
from test_gpu import assert_same_step, pair, pytestmark, to_host

__all__ = ["pytestmark"]


@pytest.mark.parametrize(
    ("size", "options"),
    [
        (64, {"num_agents": 2}),
        (128, {"ticks_per_step": 3, "textures": "random"}),
        ((360, 640), {}),
        ((33, 71), {"fov": 140}),
    ],
)
def test_labels_and_huds_equal_the_cpus(size, options):
    cpu, gpu = pair(BUSY, 4, obs=LABELS, hud=True, image_size=size, max_episode_steps=25, **options)
    for envs in (cpu, gpu):
        for index, world in enumerate(envs.worlds):
            player, world.time = world.players[0], 4000 * index
            player.xp, player.air, player.selected = 90 * index, 200, index
            for item, count in {"log": 37, "iron_pickaxe": 1, "torch": 5}.items():
                player.give(item, count)
            for kind, offset in {
                "zombie": (1, 0, 2),
                "spider": (-2, 0, 1),
                "sheep": (0, 0, -2),
                "pig": (2, 0, 0),
            }.items():
                world.spawn(kind, np.add(player.pos, offset))
    for step, actions in enumerate(random_actions(cpu.agent_action_space, 40, *cpu.action_space.shape[:-1])):
        obs = assert_same_step(cpu, gpu, actions)[0][0]
        if step == 10:
            assert obs["flow"].any() and obs["instances"].any()
            snapshots, seen = (gpu.snapshot(), cpu.snapshot()), obs
        elif step == 15:  # each device gets the other's
            assert_same(cpu.restore(snapshots[0]), seen)
            assert_same(to_host(gpu.restore(snapshots[1])), seen)
