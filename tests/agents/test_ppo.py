"""The learner's arithmetic, against cases worked by hand."""

import numpy as np
import pytest
import torch
from scenes import task_file
from voxelgym_agents.training import fused
from voxelgym_agents.training.config import Config
from voxelgym_agents.training.distributed import Ranks
from voxelgym_agents.training.layers import Embedding
from voxelgym_agents.training.network import log_probability, sample
from voxelgym_agents.training.optimiser import orthogonalised
from voxelgym_agents.training.ppo import LOSSES, Learner, advantages
from voxelgym_agents.training.rollout import RolloutEnv, open_envs

from voxelgym.sensors.registry import SENSORS

TINY = {"num_envs": 2, "width": 16, "embedding": 2, "minibatches": 1, "horizon": 6, "device": "cpu"}
SALARY = """
max_steps = 1000
[options]
terrain = "flat"
mobs = false
[actions]
noop = {}
turn = { yaw = 15 }
forward = { forward = true }
[rewards]
salary = { event = "survived" }
"""


def learner_for(task, **settings):
    config = Config(task=str(task)).updated(TINY | settings)
    return Learner(config, RolloutEnv(open_envs(config, "cpu"), config, [0]), Ranks())


def replay(network, learner):
    """What a network gives for the learner's rollout."""
    masks, actions, starts = (learner.rollout[name] for name in ("masks", "last_actions", "episode_start"))
    return network(learner._observations, masks, actions, learner._first_state, starts)


def with_age(worlds, *steps):
    worlds.envs.reset(seed=0, options={"elapsed_steps": list(steps)})
    return worlds


@pytest.mark.parametrize(
    ("died", "expected"),
    [
        # Errors: 1 + 0.5 * 20 - 10 = 1, then 2 - 20 = -18 at the death. The first takes a quarter of the second.
        (True, [1 - 4.5, -18]),
        # At a time limit the last observation's value counts: 2 + 0.5 * 30 - 20 = -3.
        (False, [1 - 0.75, -3]),
    ],
)
def test_advantages_at_a_death_and_at_a_time_limit(died, expected):
    rewards, values = torch.tensor([1.0, 2, 0, 4]), torch.tensor([10.0, 20, 30, 40, 50])
    done = torch.tensor([False, True, False, False])
    found = advantages(rewards, values, done & died, done, 0.5, 0.5)
    assert found[:2].tolist() == expected and found[3] == 4 + 0.5 * 50 - 40


@pytest.mark.slow
def test_value_targets_from_real_worlds_in_which_one_dies_and_one_runs_out_of_time(tmp_path):
    learner = learner_for(task_file(tmp_path, SALARY), discount=0.5, gae_lambda=1.0)
    with torch.no_grad():
        learner.network.critic.weight.zero_(), learner.network.critic.bias.fill_(8.0)
    worlds = with_age(learner.worlds, 0, 998)
    real_step, calls = worlds.step, []

    def step(actions):
        if calls.append(0) or len(calls) == 2:
            worlds.envs.worlds[0].players[0].health = 0
        return real_step(actions)

    worlds.step = step
    learner.collect_rollout()
    rollout = learner.rollout
    assert rollout["rewards"][:3].T.tolist() == [[1, 0, 0], [1, 1, 0]]
    assert rollout["idle"].T.tolist() == [[False, False, True, False, False, False]] * 2
    assert rollout["episode_start"].T.tolist() == [[True, False, False, True, False, False]] * 2
    targets = (rollout["values"] + rollout["advantages"]).T
    assert targets[0, :2].tolist() == [1 + 0.5 * 0, 0]
    assert targets[1, :2].tolist() == [1 + 0.5 * 5, 1 + 0.5 * 8]
    assert targets[0, 3:].tolist() == targets[1, 3:].tolist() == [1 + 0.5 * 3.5, 1 + 0.5 * 5, 1 + 0.5 * 8]
    assert worlds.take_totals().tolist() == [2, 1 + 2, 2 + 2]


def test_a_decision_that_only_resets_teaches_nothing(tmp_path):
    learner = learner_for(task_file(tmp_path, SALARY))
    with_age(learner.worlds, 997, 998)
    learner.collect_rollout()
    gradients = []
    for nonsense in (0, 1e3):
        learner.rollout["advantages"][learner.rollout["idle"]] = nonsense
        learner._batch.copy_(torch.arange(2))
        learner._minibatch_gradient()
        gradients.append(learner.optimiser.gradient.clone())
    assert learner.rollout["idle"].sum() == 2 and gradients[0].any() and torch.equal(*gradients)


def test_a_repeat_holds_movement_turns_once_and_stops_at_the_end(tmp_path):
    worlds = with_age(learner_for(task_file(tmp_path, SALARY), repeat=4, env={"obs": ["pose"]}).worlds, 0, 994)
    rewards, _ = worlds.step(torch.tensor([[1], [2]]))
    walked = worlds.observations["pose"][1, 2].item()
    assert rewards.tolist() == [4, 4] and worlds.observations["pose"][0, 3] == 15 and walked > 1
    rewards, terminated = worlds.step(torch.tensor([[0], [2]]))
    assert rewards.tolist() == [4, 2] and worlds.done.tolist() == [False, True] and not terminated.any()
    assert worlds.observations["pose"][1, 2] > walked, "it keeps the last observation, though the world has reset"
    worlds.step(torch.tensor([[0], [2]]))
    assert not worlds.done.any() and worlds.observations["pose"][1, 2] < walked
    assert worlds.take_totals().tolist() == [1, 6, 6]


def test_an_agent_that_dies_waits_for_its_team(tmp_path):
    learner = learner_for(task_file(tmp_path, SALARY), num_envs=1, env={"num_agents": 2})
    with_age(learner.worlds, 997).envs.worlds[0].players[1].health = 0
    learner.collect_rollout()
    assert learner.rollout["idle"].T.int().tolist() == [[0, 0, 0, 1, 0, 0], [0, 1, 1, 1, 0, 0]]
    assert learner.worlds.take_totals().tolist() == [2, 3, 3 + 1]


@pytest.mark.parametrize(
    "env",
    [
        {},
        {"obs": "flat"},
        {"obs": "rgb", "image_size": [9, 14]},
        {"obs": list(SENSORS), "image_size": 8, "actions": "multi"},
    ],
)
def test_learning_sees_the_sequences_just_as_playing_did(env):
    learner = learner_for("WoodenPickaxe", env=env | {"max_episode_steps": 4})
    for _ in range(2):
        learner.collect_rollout()
        rollout = learner.rollout
        heads, values, _ = replay(learner.network, learner)
        torch.testing.assert_close(log_probability(heads, rollout["actions"]), rollout["log_probs"])
        torch.testing.assert_close(values, rollout["values"])
        chosen = rollout["actions"] + torch.tensor([0, *learner.network.heads[:-1]]).cumsum(0)
        assert rollout["masks"].gather(2, chosen).all() and not rollout["masks"].all()
        assert learner.learn(0.01).isfinite().all()
    assert all(parameter.grad.any() for parameter in learner.network.parameters())


def test_the_larger_network_too_learns_from_what_it_played_and_only_its_critic_is_privileged():
    sizes = {"memory_layers": 3, "image_blocks": 2, "image_channels": 8, "repeat": 2, "prediction_weight": 1}
    env = {"obs": "pixels", "image_size": 8, "max_episode_steps": 9}
    learner = learner_for("WoodenPickaxe", **sizes, privileged=["voxels", "aim", "target", "vitals"], env=env)
    assert set(learner.worlds.adapter.shapes) == {"rgb", "inventory", "vitals"}
    for _ in range(2):
        learner.collect_rollout()
        heads, values, _ = replay(learner.network, learner)
        torch.testing.assert_close(log_probability(heads, learner.rollout["actions"]), learner.rollout["log_probs"])
        torch.testing.assert_close(values, learner.rollout["values"])
        for name in ("voxels", "aim"):
            learner._observations[name] = learner._observations[name].add_(1)
        other_heads, other_values, _ = replay(learner.network, learner)
        assert torch.equal(other_heads[0], heads[0]) and not torch.allclose(other_values, values)
    first = learner.learn(0.01)[LOSSES.index("prediction_loss")]
    assert all(parameter.grad.any() for parameter in learner.network.parameters())
    assert [learner.learn(0.01)[LOSSES.index("prediction_loss")] for _ in range(20)][-1] < 0.8 * first


def test_frames_that_a_repeat_skips_change_nothing_else():
    skipping, drawing = (learner_for("Diamond", repeat=3, env={"obs": "pixels", "image_size": 8}) for _ in range(2))
    drawing.worlds._skips_frames = False
    for action in torch.randint(11, (30, 2, 1), generator=torch.Generator().manual_seed(0)):
        assert torch.equal(skipping.worlds.step(action)[0], drawing.worlds.step(action)[0])
        assert torch.equal(skipping.worlds.observations["rgb"], drawing.worlds.observations["rgb"])
    assert skipping.worlds._skips_frames and torch.equal(skipping.worlds.running, drawing.worlds.running)
    assert list(skipping.worlds.envs.state_hash()) == list(drawing.worlds.envs.state_hash())


def test_weight_decay_shrinks_the_hidden_weights_alone():
    network = (learner := learner_for("Gather", weight_decay=2)).network
    before = {name: weights.clone() for name, weights in network.named_parameters()}
    learner.optimiser.learning_rate.fill_(0.1)
    learner.optimiser.step()
    hidden = {f"{name}.weight" for name in network.hidden_layers()}
    for name, weights in network.named_parameters():
        torch.testing.assert_close(weights, before[name] * (0.8 if name in hidden else 1))


def test_it_learns_which_action_pays(tmp_path):
    learner = learner_for(task_file(tmp_path, SALARY.replace("survived", "moved")), num_envs=16, discount=0.8)
    for _ in range(40):
        learner.collect_rollout()
        learner.learn(0.01)
    assert (learner.rollout["actions"] == 2).float().mean() > 0.9


@pytest.mark.slow
def test_an_entropy_target_keeps_the_policy_from_becoming_deterministic(tmp_path):
    task, entropies = task_file(tmp_path, SALARY.replace("survived", "moved")), {}
    for target in (0, 0.9):
        torch.manual_seed(0)
        learner = learner_for(
            task, num_envs=16, discount=0.8, minibatches=4, entropy_weight=0.05, entropy_target=target
        )
        entropies[target] = [learner.update(0.005)[0][LOSSES.index("entropy")] for _ in range(160)][-20:]
    assert np.mean(entropies[0]) < 0.3 and np.mean(entropies[0.9]) > 0.6


@pytest.mark.slow
def test_a_log_barrier_brings_back_an_action_that_the_entropy_bonus_cannot(tmp_path):
    task, chances = task_file(tmp_path, SALARY), []
    for weights in ({"entropy_weight": 1}, {"entropy_weight": 0, "log_barrier_weight": 1}):
        torch.manual_seed(0)
        learner = learner_for(task, num_envs=16, minibatches=4, **weights)
        learner.network.actor.bias.data[0] = -30
        for _ in range(20):
            learner.update(0.02)
        chances.append(replay(learner.network, learner)[0][0][..., 0].exp().mean().item())
    assert chances[0] < 1e-9 and chances[1] > 0.05


def test_with_overlap_it_learns_from_the_weights_of_one_update_before(tmp_path):
    task = task_file(tmp_path, SALARY.replace("survived", "moved"))
    learner, earlier = (learner_for(task, num_envs=16, discount=0.8, overlap=True) for _ in range(2))
    rollout = learner.rollout
    for update in range(50):
        heads, _, _ = replay(learner.network, learner)
        importance = (log_probability(heads, rollout["actions"]) - rollout["log_probs"]).exp().clamp(max=4)
        earlier.network.load_state_dict(learner.network.state_dict())
        assert learner.update(0.01)[0][LOSSES.index("kl")] < 1e-7, "the only minibatch starts at the centre of the clip"
        if update == 1:
            assert importance.std() > 1e-4
            torch.testing.assert_close(rollout["importance"], importance)
        heads, _, _ = replay(earlier.network, learner)
        torch.testing.assert_close(log_probability(heads, rollout["actions"]), rollout["log_probs"])
    assert (rollout["actions"] == 2).float().mean() > 0.9


@pytest.mark.parametrize("overlap", [False, True])
def test_an_update_reports_its_own_episodes_and_gradient_norm(tmp_path, overlap):
    learner = learner_for(task_file(tmp_path, SALARY), overlap=overlap, max_grad_norm=1e6)
    with_age(learner.worlds, 997, 992)
    for expected in ([1, 3, 3], [1, 8, 8], [0, 0, 0]):
        losses, totals = learner.update(0.01)
        assert totals.tolist() == expected
        assert losses[LOSSES.index("grad_norm")] == learner.optimiser.gradient.norm() > 0


def test_the_embedding_is_torchs():
    ours, ids = Embedding(7, 3), torch.randint(7, (5, 11), dtype=torch.uint8)
    table = ours.table.detach().T.clone().requires_grad_()
    for result in (ours(ids), expected := table[ids.long()].flatten(1)):
        torch.testing.assert_close(result, expected)
        result.sin().sum().backward()
    torch.testing.assert_close(ours.table.grad.T, table.grad)


@pytest.mark.parametrize(
    ("inputs", "outputs", "stride", "width"), [(48, 32, 1, 8), (32, 64, 2, 8), (5, 64, 1, 6), (5, 32, 2, 16)]
)
def test_a_convolution_on_groups_of_pixels_is_torchs(monkeypatch, inputs, outputs, stride, width):
    def convolve(maps, weight, *rest):
        assert len(weight) == 128
        return torch.conv2d(maps.permute(0, 3, 1, 2), weight.permute(0, 3, 1, 2), *rest).relu().permute(0, 2, 3, 1)

    monkeypatch.setattr(fused._ConvolveRelu, "apply", convolve)
    layer, maps = torch.nn.Conv2d(inputs, outputs, 3, stride, 1), torch.randn(2, 5, width, inputs)
    expected = layer(maps.permute(0, 3, 1, 2)).relu().permute(0, 2, 3, 1)
    torch.testing.assert_close(fused.convolve_relu(layer, maps), expected)


def test_sampling_follows_the_probabilities():
    chances = torch.tensor([0.7, 0.0, 0.2, 0.1])
    drawn = sample([chances.log().expand(20_000, 4)], torch.Generator().manual_seed(0))
    np.testing.assert_allclose(drawn.ravel().bincount() / 20_000, chances, atol=0.01)


@pytest.mark.parametrize("shape", [(8, 40), (40, 8)])
def test_a_step_is_orthogonalised(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0)) * torch.logspace(0, 1.5, shape[1])
    sizes = torch.linalg.svdvals(orthogonalised(matrix))
    assert 0.6 < sizes.min() and sizes.max() < 1.25
