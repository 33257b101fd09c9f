"""What only saves time in a world with dimensions changes no observation and no state."""

import numpy as np
import pytest
from scenes import make_vec, random_actions

from voxelgym.tasks.prefetching import prefetch_worlds


def sensed_entities(start):
    envs = make_vec("Speedrun", 8, start=start, start_time=14_000)
    envs.reset(seed=0)
    for world in envs.worlds:
        world.players[0].invulnerable = True
        if start == "end":
            world.players[0].pos = (0.5, 64, 0.5)
    return np.array([envs.step(row)[0]["entities"].copy() for row in random_actions(envs.single_action_space, 800, 8)])


@pytest.mark.parametrize("start", ["land", "fortress", "end"])
def test_sightings_agree_with_plain_ray_casting(start, monkeypatch):
    with_sightings = sensed_entities(start)
    monkeypatch.setattr("voxelgym.batch.buffers.SIGHTINGS", 0)
    assert len(np.unique(with_sightings[..., 0].reshape(-1, 8), axis=0)) > 8  # many lists of kinds
    assert (with_sightings == sensed_entities(start)).all()


def hashes_of_starts(start):
    envs = make_vec("Speedrun", 4, start=start, max_episode_steps=1, seed_pool=range(1000))
    envs.reset(seed=0)
    return [(envs.step(np.zeros(4, int)), envs.state_hash().tolist())[1] for _ in range(60)]


@pytest.mark.parametrize("start", ["nether", "fortress"])
def test_a_team_finds_the_start_in_the_nether_that_one_thread_does(start, monkeypatch):
    by_team = hashes_of_starts(start)
    monkeypatch.setattr("voxelgym.batch.batch.find_nether_starts", prefetch_worlds)  # which changes nothing
    assert by_team == hashes_of_starts(start)
