"""The wrappers, `step_async` and users' CUDA graphs, on a real GPU."""

import numpy as np
import pytest
from scenes import MODES, assert_same, make_vec, random_actions
from wrapper_scenes import all_wrappers, play, short_episodes

from voxelgym.wrappers import AsyncStep

torch = pytest.importorskip("torch")
pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")]


def assert_close(tensor, array):
    assert tensor.is_cuda
    np.testing.assert_allclose(tensor.cpu().numpy(), array, rtol=1e-3, atol=1e-2)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("agents", [None, 2])
def test_the_wrappers_equal_the_cpus(mode, agents):
    options = {"num_agents": agents, "reward_fn": lambda events: events.reward + events.survived + 1}
    cpu, gpu = (all_wrappers(short_episodes(mode, device=device, **options)) for device in ("cpu", "cuda"))
    for (expected, mask), (found, _) in zip(play(cpu), play(gpu), strict=True):
        for key, part in expected[0].items():
            assert_close(found[0][key], part)
        if mask is None:
            assert_close(found[1], expected[1])
            for key in "rl":
                assert_close(found[4]["episode"][key], expected[4].get("episode", {key: 0})[key])
            for world in np.flatnonzero(expected[4].get("_final_obs", [])):
                assert_close(found[4]["final_obs"]["pose"][world], expected[4]["final_obs"][world]["pose"])
    assert gpu.env.env.env.return_queue == cpu.env.env.env.return_queue and gpu.env.env.env.episode_count > 5


@pytest.mark.parametrize("mode", MODES[:2])
def test_a_wrapped_step_does_not_wait_for_the_gpu(mode):
    envs = AsyncStep(all_wrappers(short_episodes(mode, device="cuda", ticks_per_step=1)))
    actions = torch.zeros(4, dtype=torch.int64, device="cuda")
    envs.reset(seed=0)
    envs.step(actions)
    torch.cuda.set_sync_debug_mode("error")
    try:
        for _ in range(20):  # the env itself waits once in 32 ticks
            envs.step_async(actions)
            envs.step_wait()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert envs.env.env.env.env.episode_count >= 8


@pytest.mark.parametrize("mode", MODES[:2])
@pytest.mark.parametrize("options", [{}, {"reward_fn": lambda events: events.reward + 1}], ids=["plain", "fn"])
def test_async_steps_equal_the_cpus(mode, options):
    cpu, gpu = (short_episodes(mode, device=device, **options) for device in ("cpu", "cuda"))
    cpu.reset(seed=0), gpu.reset(seed=0)
    for actions in random_actions(cpu.single_action_space, 40, 4):
        reused = torch.as_tensor(actions, device="cuda")
        gpu.step_async(reused)
        reused.zero_()
        expected, found = cpu.step(actions), gpu.step_wait()
        assert_same(found[0]["pose"].cpu().numpy(), expected[0]["pose"])
        assert_close(found[1], expected[1])
    assert_same(gpu.state_hash(), cpu.state_hash())


@pytest.mark.parametrize("mode", MODES)
def test_capturing_the_env_is_refused_and_changes_nothing(mode):
    cpu, gpu = (make_vec("Gather", 4, device=device, autoreset_mode=mode) for device in ("cpu", "cuda"))
    cpu.reset(seed=0), gpu.reset(seed=0)
    actions, graph = torch.zeros(4, dtype=torch.int64, device="cuda"), torch.cuda.CUDAGraph()
    calls = [lambda: gpu.step(actions), lambda: gpu.step_async(actions), gpu.reset, gpu.observe, gpu.action_masks]
    with torch.cuda.graph(graph):
        actions += 1
        for call in calls:
            with pytest.raises(RuntimeError, match="CUDA graph cannot capture"):
                call()
    for step in range(1, 6):  # a captured policy works
        graph.replay()
        gpu.step(actions), cpu.step([step] * 4)
    assert_same(gpu.state_hash(), cpu.state_hash())
