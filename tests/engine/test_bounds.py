"""With every index checked, in random play and at the faces and corners of the world."""

import itertools
import json

import numpy as np
import pytest
from dimension_edges import play_at_the_edges
from dimension_scenes import SCENES, scene_hashes
from save_scenes import FIXTURE
from scenes import BUSY, PLAIN_KINDS, make_vec, random_actions, run_python, trajectory

from voxelgym import Kind
from voxelgym.sensors.registry import SENSORS

EDGE = 2_000_000
GEAR = "bow", "snowball", "egg", "boat", "minecart", "painting", "flint_and_steel"


def work_at_the_edges():
    """Digs and builds at each extreme in the middle one of three worlds. Returns its hashes."""
    envs, untouched = (make_vec(BUSY, 3, obs=list(SENSORS), image_size=(9, 70), break_speed=1000) for _ in "ab")
    actions = random_actions(envs.single_action_space, 12, 3)
    hashes = []
    for x, y, z in itertools.product((-EDGE, 0, EDGE), (-3, 0, 1, 126, 128, 140), (-EDGE, EDGE)):
        for batch in (envs, untouched):
            batch.reset(seed=0)
        world = envs.worlds[1]
        world.players[0].pos = x, y, z
        world.fill(np.clip((x - 2, 126, z - 2), -EDGE, EDGE), np.clip((x + 2, 127, z + 2), -EDGE, EDGE), "dirt")
        world.spawn("zombie", (x, y, z))
        opposite = (-x, 0, -z), (-x, 127, -z)
        before = world.get_blocks(*opposite)
        for step, row in enumerate(actions):
            verb = {"place": "dirt"} if step % 3 else {"attack": True}
            row[1] = envs.action(forward=True, yaw=45, pitch=45 if step < 5 else -45, **verb)
            envs.step(row)
            untouched.step(row)
        assert world.seed == 1 and (world.get_blocks(*opposite) == before).all()
        assert (envs.state_hash([0, 2]) == untouched.state_hash([0, 2])).all()
        hashes.append(int(envs.state_hash(1)[0]))
    return hashes


def furnish(world, x, z, chance):
    """A pond, tangled rails, TNT, one of every kind, and a hotbar of things to use."""
    world.fill((x - 6, 62, z - 6), (x - 2, 63, z + 6), "water")
    for dx, dz in chance.integers(-1, 7, (30, 2)).tolist():
        world.set_block(x + dx, 64, z + dz, "tnt" if dx == dz else "rail", int(chance.integers(16)))
    player = world.players[0]
    player.pos, player.pitch, player.invulnerable = (x + 0.5, 64, z + 0.5), 30, bool(chance.integers(2))
    for kind in [kind for kind in PLAIN_KINDS if kind > Kind.PLAYER] + [Kind.BOAT, Kind.MINECART] * 3:
        item = {Kind.ITEM: "log", Kind.PIG: "saddle"}.get(kind)
        entity = world.spawn(kind, chance.uniform((x - 4, 64, z - 4), (x + 4, 66, z + 4)), item=item)
        entity.vel = chance.uniform(-1, 1, 3) * chance.choice([0, 0, 1, 10])
    for item in (*GEAR, "arrow"):
        player.give(item, 1 if item in ("bow", "flint_and_steel") else 2)


def play_among_everything(rounds=3):
    """Random actions, with much use of what is in the hand. Returns the hashes."""
    options = {"terrain": "flat", "actions": "multi", "respawn": True, "obs": list(SENSORS), "image_size": 9}
    envs, chance, hashes = make_vec("Sandbox", 4, **options), np.random.default_rng(0), []
    for seed in range(rounds):
        envs.reset(seed=4 * seed)
        for world, (x, z) in zip(
            envs.worlds, [(0, 0), (0, 0), (EDGE - 6, 6 - EDGE), (6 - EDGE, EDGE - 6)], strict=True
        ):
            furnish(world, x, z, chance)
        for step, row in enumerate(random_actions(envs.single_action_space, 250, 4, seed=seed)):
            if step % 24 < 12:
                envs.worlds[step % 4].players[0].selected = int(chance.integers(len(GEAR)))
                row[:] = envs.action(use=True, forward=True, yaw=15)
            obs, *_, info = envs.step(row)
            assert obs in envs.observation_space and not info["overflow"].any()
        hashes += envs.state_hash().tolist()
    return hashes


def play():
    # These come first: they need the optional rules, and the rest can then use the same build.
    beyond = [scene_hashes(name, obs=list(SENSORS), image_size=5)[-1] for name in SCENES]
    beyond += play_at_the_edges(obs=list(SENSORS), image_size=5, xray=False)
    wandering = trajectory(num_envs=4, slot=3, num_threads=2, obs=list(SENSORS), image_size=5)
    resumed = trajectory(steps=800, terrain=FIXTURE, obs=list(SENSORS), image_size=5)
    return work_at_the_edges() + resumed + play_among_everything() + wandering + beyond


@pytest.mark.bounds
def test_no_index_is_out_of_bounds():
    code = """
        import sys

        sys.path.append("../engine")
        import pytest, scenes, test_bounds

        print(test_bounds.play())
        batch = scenes.Scene().env._batch
        batch._shards[0].count = 2
        with pytest.raises(IndexError):  # the checks really are on
            batch.step(0)
    """
    assert json.loads(run_python(code, NUMBA_BOUNDSCHECK=1).stdout) == play()
