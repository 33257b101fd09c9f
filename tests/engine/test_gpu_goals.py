"""Goals on a GPU: drawn, counted and put into words as on the CPU."""

import pytest
from scenes import make_vec, random_actions

import voxelgym

torch = pytest.importorskip("torch")
pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")]


@pytest.mark.parametrize("options", [{}, {"goal_split": "test"}, {"num_agents": 2, "goal_tiers": "easy"}], ids=str)
def test_goals_equal_the_cpus(options):
    options = options | {"obs": ["goal", "instruction"], "max_episode_steps": 150}
    cpu, gpu = (make_vec("Goals", 64, device=device, **options) for device in ("cpu", "cuda"))
    cpu.reset(seed=0), gpu.reset(seed=0)
    total = 0.0
    for actions in random_actions(cpu.single_action_space, 400, 64):
        (expected, reward, *_), (found, gpu_reward, *_) = cpu.step(actions), gpu.step(actions)
        assert all((found[name].cpu().numpy() == expected[name]).all() for name in expected)
        assert gpu_reward.cpu().numpy() == pytest.approx(reward)
        total += reward.sum()
    assert total > 0 and (gpu.state_hash() == cpu.state_hash()).all()
    assert gpu.worlds[5].instruction == cpu.worlds[5].instruction


def test_an_evaluation_by_tier_equals_the_cpus():
    cpu, gpu = (make_vec("Goals", 16, device=device, max_episode_steps=5) for device in ("cpu", "cuda"))
    reports = [voxelgym.evaluate(envs, lambda _: [0] * 16, 32)["by"] for envs in (cpu, gpu)]
    assert reports[0] == reports[1] and len(reports[0]["tier"]) == 4
