"""What xray=False keeps between steps, and the order in which a GPU works it out."""

import numpy as np
import pytest
from scenes import make_vec, random_actions

from voxelgym import UNKNOWN_BLOCK
from voxelgym.sensors import occlusion, voxels


@pytest.mark.parametrize("size", [(9, 9, 9), (3, 7, 5), (1, 3, 3)])
@pytest.mark.parametrize("start", ["cave", "forest"])
def test_the_waves_of_a_gpu_give_what_a_cpu_has_kept(monkeypatch, start, size):
    envs = make_vec("Sandbox", 2, xray=False, start=start, voxel_size=size, obs=["voxels"], actions="multi")
    envs.reset(seed=0)
    batch, hidden = envs.unwrapped._batch, 0
    monkeypatch.setattr(occlusion, "packet_width", lambda: 1)
    for step, actions in enumerate(random_actions(envs.single_action_space, 60, 2)):
        kept = envs.step(actions)[0]["voxels"]
        if step % 6 == 0:
            assert (batch.sense("voxels")[0] == kept).all()
            batch.buffers["crop_keys"][:], batch.buffers["sight"][:] = 0, 2
            for shard in batch._shards:
                voxels.sense_voxels(shard)
                occlusion.hide_voxels(shard)
            assert (batch.buffers["voxels"] == kept).all()
            hidden += np.count_nonzero(kept == UNKNOWN_BLOCK)
    assert hidden > 0 or size[0] < 9
