"""The trainer's fused layers, graphs and streams against its plain forms, on a real GPU."""

import pytest

torch = pytest.importorskip("torch")
pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")]

from voxelgym_agents.training import fused  # noqa: E402
from voxelgym_agents.training.config import Config  # noqa: E402
from voxelgym_agents.training.distributed import Ranks  # noqa: E402
from voxelgym_agents.training.network import Network, entropy  # noqa: E402
from voxelgym_agents.training.ppo import Learner  # noqa: E402
from voxelgym_agents.training.precision import autocast  # noqa: E402
from voxelgym_agents.training.rollout import RolloutEnv, open_envs  # noqa: E402

AIDS = {"repeat": 3, "stock_bonus": 0.5, "depth_bonus": 0.1, "rarity_bonus": 0.5, "patience": 20}
LARGER = {"memory_layers": 2, "image_blocks": 1, "weight_decay": 0.1, "env": {"obs": "pixels"}}
LARGER |= {"privileged": ["voxels", "aim", "target"], "prediction_weight": 0.1, "target_bonus": 0.2}
LARGER |= {"snapshot_restarts": 0.5, "failure_penalty": 1, "entropy_target": 5, "rescale_value_targets": True}


@pytest.mark.parametrize(
    ("shapes", "embedding", "width"),
    [
        ({"voxels": [9, 9, 9], "entities": [8, 8], "rgb": [64, 64, 3]}, 4, 256),
        ({"voxels": [3, 5, 5], "segmentation": [9, 14], "rgb": [9, 14, 3]}, 3, 20),
    ],
)
def test_the_fused_layers_are_as_near_to_float32_as_plain_bfloat16_is(monkeypatch, shapes, embedding, width):
    pytest.importorskip("triton")
    torch.manual_seed(0)
    with torch.device("cuda"):
        network, rows = Network(shapes, [3, 4], Config(width=width, embedding=embedding, blocks=1), 128), (7, 33)
        seen = {name: torch.randint(128, (*rows, *shape), dtype=torch.uint8) for name, shape in shapes.items()}
        state = torch.randn(rows[1], width, requires_grad=True)
        inputs = seen, torch.rand(*rows, 7) < 0.9, torch.randint(3, (*rows, 2)), state, torch.rand(rows) < 0.2

    def results(half):
        with autocast(half):
            assert fused.usable(state) == (half and not plain)
            heads, values, last = network(*inputs)
        loss = 100 * entropy(heads).sum() + values.sin().sum() + last.sin().sum() / width
        return values, last, *torch.autograd.grad(loss, [state, *network.parameters()])

    plain = False
    exact, found = results(False), results(True)
    monkeypatch.setattr(fused, "usable", lambda _: False)
    plain = True
    for wanted, ours, torchs in zip(exact, found, results(True), strict=True):
        assert (ours - wanted).norm() < 2 * (torchs - wanted).norm() + 0.01 * wanted.norm()


def trained(**settings):
    """The weights, losses and episode statistics after a few updates."""
    config = Config(task="Diamond", num_envs=256, horizon=6, minibatches=2, width=64).updated(settings)
    envs = open_envs(config.updated({"env": {"max_episode_steps": 25}}), "cuda")
    torch.manual_seed(0)
    learner = Learner(config, RolloutEnv(envs, config, [0]), Ranks())
    logs = [part for _ in range(6) for part in learner.update(0.003)]
    assert logs[-1][0] > 0 and all(part.isfinite().all() for part in logs)
    return [*learner.network.parameters(), *logs]


@pytest.mark.parametrize(
    "settings",
    [{}, AIDS, AIDS | {"overlap": True}, AIDS | LARGER, {"overlap": True, "env": {"obs": "pixels", "num_agents": 2}}],
)
def test_graphs_and_streams_change_no_result(monkeypatch, settings):
    pytest.importorskip("triton")  # torch's own gradient of an embedding adds in any order
    monkeypatch.setattr(torch.backends.cudnn, "deterministic", True)
    found = trained(**settings)
    for module in ("ppo", "optimiser"):
        monkeypatch.setattr(f"voxelgym_agents.training.{module}.new_stream", lambda *_: None)
    assert all(map(torch.equal, found, trained(**settings, cuda_graphs=False)))
