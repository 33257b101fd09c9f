"""Random textures on a real GPU, against the CPU."""

import pytest
from pack_files import write_pack
from scenes import BUSY, random_actions
from test_gpu import assert_same_step, pair, pytestmark

__all__ = ["pytestmark"]


@pytest.mark.parametrize("options", [{"start_time": (0, 23_999)}, {"start": "cave", "gamma": 1, "num_agents": 2}])
def test_random_textures_agree_with_the_cpu(tmp_path, options):
    options = options | {"obs": ["rgb", "segmentation"], "packs": [write_pack(tmp_path / "ruby")], "image_size": 40}
    cpu, gpu = pair(BUSY, 24, textures="random", max_episode_steps=25, **options)
    for actions in random_actions(cpu.agent_action_space, 80, *cpu.action_space.shape[:-1]):
        assert_same_step(cpu, gpu, actions)
