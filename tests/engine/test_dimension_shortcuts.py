"""What only saves time in a world with dimensions changes no observation and no state."""

import numpy as np
import pytest
from portal_scenes import send_items_through_new_portals
from scenes import make_vec, random_actions

from voxelgym import Block
from voxelgym.backends.base import kernels_of
from voxelgym.backends.cpu import CpuBackend
from voxelgym.tasks.nether_starts import find_nether_starts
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


def test_lines_that_are_traced_ahead_as_on_a_gpu_give_the_same_entities(monkeypatch):
    plain = sensed_entities("end")
    monkeypatch.setattr(CpuBackend, "has_idle_threads", True)
    assert (plain == sensed_entities("end")).all()


@pytest.mark.parametrize("dimension", ["overworld", "nether"])
def test_a_survey_finds_the_site_for_a_portal_that_one_thread_does(dimension, monkeypatch):
    alone = send_items_through_new_portals(make_vec("Sandbox-v1", 24), dimension)
    monkeypatch.setattr(CpuBackend, "has_idle_threads", True)
    envs = make_vec("Sandbox-v1", 24)
    assert send_items_through_new_portals(envs, dimension) == alone
    worlds = envs._batch._shards[0].worlds
    assert all(worlds[index].search[0].portal.revision > 0 for index in range(24))


def test_a_start_in_the_end_has_the_floor_that_an_arrival_builds():
    envs = make_vec("Sandbox-v1", 32, start="end")  # in some, the island reaches that far
    envs.reset(seed=0)
    for world in envs.worlds:
        blocks = world.get_blocks((98, 48, -2), (102, 51, 2), dimension="end")
        assert (blocks[:, 0] == Block.OBSIDIAN).all() and (blocks[:, 1:] == Block.AIR).all()


def hashes_of_starts(start):
    envs = make_vec("Speedrun", 4, start=start, max_episode_steps=1, seed_pool=range(1000))
    envs.reset(seed=0)
    return [(envs.step(np.zeros(4, int)), envs.state_hash().tolist())[1] for _ in range(60)]


@pytest.mark.parametrize("start", ["nether", "fortress"])
def test_a_team_finds_the_start_in_the_nether_that_one_thread_does(start, monkeypatch):
    by_team = hashes_of_starts(start)
    monkeypatch.setattr("voxelgym.batch.plans.find_nether_starts", prefetch_worlds)  # which changes nothing
    assert by_team == hashes_of_starts(start)


def test_a_task_that_is_added_later_has_a_team_find_its_start_in_the_nether():
    envs = make_vec("Speedrun", 2, tasks=["Speedrun", "Portal"])
    assert find_nether_starts not in kernels_of(envs._batch.plans.step)
    envs.add_task({"name": "Below", "extends": "Speedrun", "options": {"start": "nether"}})
    assert find_nether_starts in kernels_of(envs._batch.plans.step)
