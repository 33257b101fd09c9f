"""Saving worlds in slots and restoring them, inside jit, against the Gymnasium batch's snapshots."""

import dataclasses

import numpy as np
import pytest
from jax_scenes import (
    FLAT,
    KEY,
    actions_for,
    assert_same_steps,
    build_while_turned,
    device,  # noqa: F401
    hashes,
    jax,
    pair,
    refused,
    roll_out,
    to_host,
)
from scenes import BUSY, assert_same

import voxelgym.jax
from voxelgym.batch.snapshot import WorldImage
from voxelgym.tasks.slots import _copy_state

pytestmark = pytest.mark.usefixtures("device")


def assert_same_restore(env, state, envs, slots, snapshots):
    obs, state = jax.jit(env.restore)(state, np.array(slots))
    for world, slot in enumerate(slots):
        wanted = envs.restore(snapshots[slot], [world]) if slot >= 0 else envs.observe()
    assert_same(to_host(obs), wanted)
    assert_same(hashes(env), envs.state_hash())
    return state


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "options"),
    [
        (BUSY, {"ticks_per_step": 4, "obs": ["voxels", "entities", "rgb"], "image_size": 8, "num_agents": 2}),
        ("Diamond", {"tasks": ["WoodenPickaxe", "Diamond"], "seed_pool": range(2)}),
        ("Goals", {"obs": ["goal", "instruction"], "goal_split": "test"}),
    ],
    ids=["busy", "mixed", "goals"],
)
def test_restored_worlds_go_on_as_restored_snapshots_do(task, options):
    env, state, envs = pair(task, 4, {"num_slots": 6}, max_episode_steps=130, **options)
    state, _ = assert_same_steps(env, state, envs, actions_for(envs, 60))
    state, snapshots = env.save(state, [5, 0, -1, 2]), {5: envs.snapshot(0), 0: envs.snapshot(1), 2: envs.snapshot(3)}
    for round, slots in enumerate([[5, 0, -1, 2], [0, 5, 0, -1]]):
        state, _ = assert_same_steps(env, state, envs, actions_for(envs, 60, seed=1 + round))
        state = assert_same_restore(env, state, envs, slots, snapshots)
    for round in range(2):  # through a restart
        state, _ = assert_same_steps(env, state, envs, actions_for(envs, 60, seed=3 + round))


@pytest.mark.slow
def test_slots_and_worlds_grow_to_fit_what_they_are_given():
    options = {"extensions": [build_while_turned], "ticks_per_step": 16, "start": "land", **FLAT}
    env, state, envs = pair("Gather", 3, {"num_slots": 2}, **options)
    actions = np.zeros((40, 3), int)
    actions[0, 0] = env.action_names.index("turn_left")
    state, _ = assert_same_steps(env, state, envs, actions)
    state, snapshots = env.save(state, [1, 0, -1]), {1: envs.snapshot(0), 0: envs.snapshot(1)}
    state = assert_same_restore(env, state, envs, [0, 1, 1], snapshots)
    _, (_, _, _, info) = assert_same_steps(env, state, envs, actions)
    assert not info["overflow"].any()


def test_a_search_in_one_compiled_function_replays_its_best_branch_with_its_return():
    env = voxelgym.jax.make("Gather", 16, num_slots=1, max_episode_steps=30, reward_fn=lambda events: events.moved)

    @jax.jit
    def search(key):
        state, (_, before, _, _) = roll_out(env, env.reset(key)[1], np.full((10, 16), 7))
        state = env.save(state, np.where(np.arange(16) == 3, 0, -1))
        plans = jax.random.randint(key, (20, 16), 0, env.num_actions)
        state, (_, rewards, _, _) = roll_out(env, env.restore(state, 0)[1], plans)
        best = plans[:, [rewards.sum(0).argmax()] * 16]
        _, (_, _, _, info) = roll_out(env, env.restore(state, 0)[1], best)
        return before[:, 3].sum(), rewards.sum(0), jax.tree.map(lambda rows: rows[-1], info)

    before, totals, info = to_host(search(KEY))
    assert before > 0 and totals.min() < totals.max() and info["returned_episode_lengths"].tolist() == [30] * 16
    assert info["returned_episode_returns"] == pytest.approx(before + totals.max())


def test_a_wrong_slot_is_refused_and_changes_nothing():
    env, state, envs = pair("Gather", 3, {"num_slots": 3}, obs=["pose"])
    state, saved = env.save(state, [0, -1, -1]), {0: envs.snapshot(0)}
    cases = [
        (env.save, [1, 0, 3], "World 2 names slot 3, and the env was made with num_slots=3"),
        (env.save, [1, 0, 0], "Several worlds are to be saved in slot 0"),
        (env.restore, [-2, 0, 0], "World 0 names slot -2"),
        (env.restore, [0, 0, 1], "World 2 is to be restored from slot 1, in which nothing"),
    ]
    for call, slots, message in cases:
        with refused(message) as wait:
            wait(call(state, slots))
    assert_same(hashes(env), envs.state_hash())
    state = env.save(env.reset(KEY, after=state)[1], [-1, 1, -1])
    assert_same_restore(env, state, envs, [-1, -1, 0], saved)


@pytest.mark.slow
def test_a_reset_that_is_not_ordered_after_a_save_cannot_restore_what_the_slot_held_before():
    env = voxelgym.jax.make("Gather", 2, obs=["pose"], num_slots=70)
    slots = np.array([69, 0])

    def save_and_restore(rounds, ordered):
        key = jax.lax.fori_loop(0, rounds, lambda _, key: jax.random.split(key)[0], KEY)  # it delays the first reset
        saved = env.save(env.reset(key, world_seeds=2)[1], slots)
        return env.restore(env.reset(KEY, after=saved if ordered else None)[1], slots)[1].seeds[:, 1]

    compiled = jax.jit(save_and_restore, static_argnums=1)
    env.save(env.reset(KEY, world_seeds=1)[1], slots)
    with refused("after=state") as wait:
        wait(compiled(1000, False))
    assert compiled(1000, True).tolist() == [2, 2]
    for slot in slots:
        with refused(f"slot {slot}, in which nothing.*A reset empties the slots") as wait:
            wait(env.restore(env.reset(KEY)[1], slot))


def test_a_slot_holds_every_part_of_a_snapshot():
    assert {field.name for field in dataclasses.fields(WorldImage)} <= set(_copy_state.__code__.co_names)


@pytest.mark.slow
def test_a_packs_blocks_are_observed_counted_and_restored(tmp_path):
    (tmp_path / "pack.toml").write_text('format = 1\n[blocks.ruby_ore]\nlike = "dirt"\n')
    task = {
        "name": "Ruby",
        "max_steps": 25,
        "options": {"ticks_per_step": 4, "packs": [tmp_path], **FLAT},
        "actions": {"noop": {}, "forward": {"forward": True}},
        "structures": {"floor": {"block": "ruby_ore", "size": [3, 1, 9], "at": [-1, -1, 2]}},
        "rewards": {"touch": {"event": "reached", "of": "ruby_ore"}},
    }
    options = {"obs": ["voxels", "rgb"], "image_size": 8, "reward_fn": lambda seen: seen.reward + seen.reached.sum(1)}
    env, state, envs = pair(task, 2, {"num_slots": 1}, **options)
    state, snapshots, walk = env.save(state, [0, -1]), {0: envs.snapshot(0)}, np.ones((15, 2), int)
    for slots in ([0, 0], [-1, 0]):
        state, (obs, reward, _, _) = assert_same_steps(env, state, envs, walk)
        assert obs["voxels"].max() >= 128 and reward.max() == 2
        state = assert_same_restore(env, state, envs, slots, snapshots)
