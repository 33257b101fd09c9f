"""The scripted explorer: what it does, that it gets out of trouble, and that an episode depends only on its seed."""

import numpy as np
import pytest
from scenes import assert_same, make_vec
from voxelgym_agents import make_explorer

from voxelgym.explorer.steering import TOP_TURN, TURN_ACCELERATION

OPTIONS = {"actions": "keyboard", "obs": ["pose", "vitals", "lidar"], "lidar_size": 1, "view_distance": 12}


def play(envs, steps, seed=0, arrange=None):
    """Each key's values and each sensor's, with time as the first axis."""
    obs, _ = envs.reset(seed=seed)
    for world in envs.worlds if arrange else ():
        arrange(world)
    explorer, rows = make_explorer(envs), []
    for _ in range(steps):
        rows.append(obs | (actions := explorer(obs)))
        obs = envs.step(actions)[0]
    return {name: np.stack([row[name] for row in rows]) for name in rows[0]}


def flat(worlds):
    return make_vec("Sandbox", worlds, terrain="flat", mobs=False, start_time=18_000, **OPTIONS)


def fill(world, low, high, block):
    for cell in np.ndindex(*np.subtract(high, low) + 1):
        world.set_block(*np.add(low, cell).tolist(), block)


def test_in_the_nether_it_travels_keeps_out_of_lava_and_leaves_pigmen_alone():
    def add_pigman(world):
        x, y, z = world.players[0].pos
        world.spawn("zombie_pigman", (x, y, z), dimension="nether")

    envs = make_vec("Sandbox-v1", 8, start="nether", mobs=False, **OPTIONS)
    seen = play(envs, 400, arrange=add_pigman)
    travel = np.linalg.norm(seen["pose"][..., [0, 2]] - seen["pose"][0][:, [0, 2]], axis=-1).max(0)
    assert np.median(travel) > 10 and seen["vitals"][..., 0].min() > 0.8


def test_it_travels_digs_builds_and_fights_with_smooth_turns():
    counts = []

    def count(events):
        counts.append([getattr(events, name).sum(1) for name in ("mined", "placed", "killed")])
        return events.reward

    seen = play(make_vec("Sandbox", 16, reward_fn=count, **OPTIONS), 1000)
    mined, placed, killed = np.sum(counts, 0)
    assert (mined > 0).mean() > 0.8 and (placed > 0).mean() > 0.6 and killed.sum() > 0
    travel = np.linalg.norm(seen["pose"][..., [0, 2]] - seen["pose"][0][:, [0, 2]], axis=-1).max(0)
    assert travel.min() > 8 and np.median(travel) > 25 and seen["vitals"][..., 0].min() > 0.5
    assert np.abs(seen["camera"]).max() <= TOP_TURN
    assert np.abs(np.diff(seen["camera"], axis=0)).max() <= TURN_ACCELERATION + 1e-5
    assert all(seen[key].any() for key in "forward back left right jump sneak sprint attack use".split())


def test_an_episode_depends_only_on_its_seed():
    alone = play(make_vec("Sandbox", 1, actions="keyboard", obs=["pose"]), 150, seed=7)
    envs = make_vec("Sandbox", 3, max_episode_steps=150, seed_pool=[7], num_threads=2, **OPTIONS)
    twice = play(envs, 301)
    for episode in (slice(0, 150), slice(151, 301)):
        assert_same({name: twice[name][episode, 2:] for name in alone}, alone)


def test_it_swims_ashore_from_the_bottom_of_a_lake():
    def lake(world):
        fill(world, (-5, 60, -5), (5, 63, 5), "water")
        world.players[0].pos = 0.5, 60, 0.5

    seen = play(flat(3), 250, arrange=lake)
    assert seen["vitals"][..., 2].min() > 0.7 and (np.abs(seen["pose"][-1][:, [0, 2]] - 0.5).max(1) > 5.5).all()


@pytest.mark.parametrize(("walls", "blocks"), [("dirt", 0), ("bedrock", 8)])
def test_it_gets_out_of_a_pit(walls, blocks):
    def pit(world):
        fill(world, (-4, 64, -4), (4, 66, 4), walls)
        fill(world, (0, 64, 0), (0, 66, 0), "air")
        if blocks:
            world.players[0].give("cobblestone", blocks)

    assert (play(flat(4), 500, arrange=pit)["pose"][..., 1].max(0) >= 67).all()


def test_it_keeps_away_from_lava():
    def moat(world):
        fill(world, (-6, 63, -6), (6, 63, 6), "lava")
        fill(world, (-3, 63, -3), (3, 63, 3), "bedrock")

    assert play(flat(4), 600, arrange=moat)["vitals"][..., 0].min() == 1


def test_it_kills_a_zombie_with_the_sword_in_its_hotbar_and_eats_when_hungry():
    def ambush(world):
        for item in ("stick", "iron_sword", "bread"):
            world.players[0].give(item, 1)
        world.players[0].food = 10
        world.spawn("zombie", (0.5, 64, -5.5))

    play(envs := flat(3), 400, arrange=ambush)
    for world in envs.worlds:
        assert not [one for one in world.entities() if one.kind == "zombie"] and world.players[0].food > 10


def test_it_runs_from_several_monsters_before_it_is_hurt():
    def horde(world):
        for x in (-3, 0, 3):
            world.spawn("zombie", (x + 0.5, 64, -9.5))

    seen = play(flat(4), 100, arrange=horde)
    assert seen["vitals"][..., 0].min() == 1 and (seen["pose"][-1, :, 2] > 12).all()


def test_it_digs_stone_by_hand_in_a_cave():
    def cave(world):
        world.fill((-13, 63, -13), (13, 68, 13), "stone")
        world.fill((-12, 64, -12), (12, 66, 12), "air")

    play(envs := flat(4), 800, arrange=cave)
    cells = np.argwhere(np.ones((27, 6, 27))) - (13, -63, 13)
    assert sum((envs.blocks_at(world, cells) == 0).sum() > 25 * 25 * 3 for world in range(4)) >= 2


def test_it_plays_teams_and_long_steps_and_refuses_other_actions():
    seen = play(make_vec("Sandbox", 2, num_agents=2, ticks_per_step=4, messages=2, **OPTIONS), 100)
    assert (np.ptp(seen["pose"][..., [0, 2]], axis=0).max(-1) > 5).all()
    assert (seen["camera"][:, :, 0] != seen["camera"][:, :, 1]).any()
    with pytest.raises(ValueError, match='actions="keyboard"'):
        make_explorer(make_vec("Sandbox", 1))
