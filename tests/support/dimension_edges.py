"""Busy play among all that dimensions add, by split teams, at the corners, floor and top of each dimension."""

import itertools

import numpy as np
from scenes import make_vec, random_actions

from voxelgym import Kind

BORDERS = {"overworld": 2_000_000, "nether": 250_000, "end": 250_000}
GEAR = "ender_pearl", "eye_of_ender", "bed", "flint_and_steel", "lava_bucket", "water_bucket", "dragon_egg", "bow"
BLOCKS = "portal", "end_portal", "end_portal_frame", "obsidian", "fire", "lava", "bed", "chest", "dragon_egg", "tnt"
BLOCKS += "nether_brick_fence", "soul_sand", "sand", "portal"
KINDS = [kind for kind in Kind if Kind.ZOMBIE_PIGMAN <= kind <= Kind.GHAST_FIREBALL] + [Kind.PIG, Kind.BOAT]
PLACES = list(itertools.product(BORDERS, (-1, 1, 0), (1, 124, 60)))  # a dimension, a corner or its middle, and y


def furnish(world, player, place, chance):
    """A floor round the player, with blocks and one of each kind at random, and a hotbar of things to use."""
    dimension, side, y = place
    x, where = side * (BORDERS[dimension] - 6), {"dimension": dimension}
    world.fill((x - 6, y - 1, -x - 6), (x + 6, y - 1, -x + 6), "netherrack", **where)
    world.fill((x - 6, y, -x - 6), (x + 6, y + 3, -x + 6), "air", **where)
    for block in BLOCKS * 2:
        cell = np.add((x, y, -x), chance.integers((-6, -1, -6), (7, 4, 7)))
        world.set_block(*cell, block, int(chance.integers(16)), **where)
    player.dimension = dimension
    player.pos, player.invulnerable = (x + 0.5, y, 0.5 - x), bool(chance.integers(3))
    for kind in KINDS:
        entity = world.spawn(kind, chance.uniform((x - 6, y, -x - 6), (x + 6, y + 3, -x + 6)), **where)
        entity.vel = chance.uniform(-1, 1, 3) * chance.choice([0, 1, 4])
        if kind == Kind.ENDER_DRAGON and chance.integers(2):
            entity.health = 0
    for item in (*GEAR, "arrow"):
        player.give(item, 1 if item in ("bed", "flint_and_steel", "bow") or "bucket" in item else 8)


def play_at_the_edges(places=PLACES, steps=30, seed=0, each_step=None, **options):
    """One world for each place, whose second player is at another of them. Returns the worlds' last hashes."""
    options = {"terrain": "flat", "obs": ["pose"], "ticks_per_step": 4} | options
    envs = make_vec("Sandbox-v1", len(places), num_agents=2, actions="multi", respawn=True, **options)
    envs.reset(seed=seed)
    chance = np.random.default_rng(seed)
    for number, world in enumerate(envs.worlds):
        for player, place in zip(world.players, (places[number], places[-1 - number]), strict=True):
            furnish(world, player, place, chance)
    actions = random_actions(envs.agent_action_space, steps, len(places), 2, seed=seed)
    for step, rows in enumerate(actions):
        if step % 3 == 0:
            for world in envs.worlds:
                for player in world.players:
                    player.selected = int(chance.integers(len(GEAR)))
            rows[:] = envs.action(use=True, forward=True, yaw=15, pitch=15)
        assert not envs.step(rows)[-1]["overflow"].any()
        if each_step:
            each_step(envs)
    for world in envs.worlds:
        for body in (*world.players, *world.entities()):
            assert max(abs(body.pos[0]), abs(body.pos[2])) < BORDERS[body.dimension] + 64 and np.isfinite(body.pos[1])
    return envs.state_hash().tolist()
