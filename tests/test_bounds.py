"""With every index checked, in random play and at the faces and corners of the world."""

import itertools
import json

import numpy as np
from scenes import BUSY, make_vec, random_actions, run_python, trajectory

from voxelgym.sensors.catalogue import SENSORS

EDGE = 2_000_000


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


def play():
    return work_at_the_edges() + trajectory(num_envs=4, slot=3, num_threads=2, obs=list(SENSORS), image_size=5)


def test_no_index_is_out_of_bounds():
    code = """
        import pytest, scenes, test_bounds

        print(test_bounds.play())
        batch = scenes.Scene().env._batch
        batch._shards[0].count = 2
        with pytest.raises(IndexError):  # the checks really are on
            batch.step(0)
    """
    assert json.loads(run_python(code, NUMBA_BOUNDSCHECK=1).stdout) == play()
