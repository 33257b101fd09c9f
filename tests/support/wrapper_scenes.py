"""Helpers for the tests of `voxelgym.wrappers`, on the CPU and on a GPU."""

import numpy as np
from scenes import make_vec, random_actions

from voxelgym import wrappers

SENSORS = ["voxels", "pose", "aim"]


def short_episodes(mode, num_envs=4, **options):
    """A small batch with short episodes, for `play`."""
    options = {"obs": SENSORS, "voxel_size": (3, 3, 3), "terrain": "flat", "max_episode_steps": 7} | options
    return make_vec("Gather", num_envs, autoreset_mode=mode, **options)


def all_wrappers(envs):
    envs = wrappers.NormalizeReward(wrappers.RecordEpisodeStatistics(envs, 5))
    return wrappers.FrameStackObservation(wrappers.NormalizeObservation(envs, keys=["pose"]), 3, padding_type="zero")


def play(envs, steps=30, masks=True):
    """Yields each result, with the mask if it is a reset's. Some agents are killed, and some worlds reset early."""
    native, count = envs.unwrapped, envs.num_envs
    yield envs.reset(seed=0, options={"elapsed_steps": np.arange(count) // 2}), np.ones(count, bool)
    for step, actions in enumerate(random_actions(native.agent_action_space, steps, *native._rows)):
        if step % 5 == 2:
            native.worlds[step % count].players[0].health = 0
        result = envs.step(actions)
        yield result, None
        ended = np.array((result[2] | result[3]).tolist()).reshape(count, -1).all(1)
        mask = (ended & (native.autoreset_mode.value == "Disabled")) | (np.arange(count) == step % 9 - 3) * masks
        if mask.any():
            yield envs.reset(options={"reset_mask": mask}), mask
