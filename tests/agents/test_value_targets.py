"""The critic's targets, with and without `rescale_value_targets`, and the logged values and advantages."""

import pytest
import torch
from scenes import task_file
from test_ppo import SALARY, learner_for, with_age
from voxelgym_agents.training.ppo import DIAGNOSTICS, LOSSES, advantage_scales


def overestimating(tmp_path, ages=(0, 0), **settings):
    """A learner with a rollout of three steps in which every value is 10 and every TD error is 1 + 5 - 10."""
    torch.manual_seed(0)
    learner = learner_for(task_file(tmp_path, SALARY), horizon=3, discount=0.5, gae_lambda=1, **settings)
    with_age(learner.worlds, *ages)
    learner.network.critic.weight.data.zero_()
    learner.network.critic.bias.data.fill_(10)
    learner.collect_rollout()
    return learner


@pytest.mark.parametrize(
    ("decay", "expected"), [(0.5, [1, 1.5 / 1.75, 1 / 1.75]), (0.0, [1, 1, 1]), (1.0, [1, 2 / 3, 1 / 3])]
)
def test_the_scales_fall_towards_the_end_of_the_rollout(decay, expected):
    assert advantage_scales(3, decay)[:, 0].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(("rescaled", "loss"), [(False, (0 + 1 + 9) / 6), (True, 0)])
def test_only_rescaled_targets_are_met_by_lowering_every_value_alike(tmp_path, rescaled, loss):
    learner = overestimating(tmp_path, rescale_value_targets=rescaled)
    assert learner.rollout["advantages"].T.tolist() == [[-7, -6, -4]] * 2
    learner.network.critic.bias.data.fill_(3)
    assert learner.learn(0.0)[LOSSES.index("value_loss")] == pytest.approx(loss, abs=1e-6)


def test_rescaling_keeps_the_gradient_at_the_old_values(tmp_path):
    gradients = []
    for rescaled in (False, True):
        learner = overestimating(tmp_path, rescale_value_targets=rescaled, max_grad_norm=1e6)
        learner.learn(0.0)
        assert learner.network.critic.bias.grad.item() == pytest.approx(0.5 * 17 / 3)
        gradients.append(learner.optimiser.gradient)
    torch.testing.assert_close(*gradients)


def test_the_logged_value_and_advantage_leave_out_idle_decisions(tmp_path):
    learner = overestimating(tmp_path, ages=(0, 998))
    logged = dict(zip(DIAGNOSTICS, learner.diagnostics.tolist(), strict=True))
    assert learner.rollout["idle"].sum() == 1
    assert (logged["value"], logged["advantage"], logged["reward"]) == pytest.approx((10, (-17 - 6 - 4) / 5, 1))
