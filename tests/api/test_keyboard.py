"""The "keyboard" action space: what its keys do, what it accepts and refuses, and where it works."""

import json
import pickle

import gymnasium as gym
import numpy as np
import pytest
from pettingzoo.test import parallel_api_test
from scenes import AHEAD, Scene, assert_same, make, make_vec
from voxelgym_agents import make_expert

import voxelgym
from voxelgym.api.policies import random_policy
from voxelgym.cli import main
from voxelgym.net.match import Match, set_manual_action

MINERL_KEYS = [
    *"attack back forward jump left right sneak sprint use drop inventory ESC pickItem swapHands".split(),
    *(f"hotbar.{slot}" for slot in range(1, 10)),
]
FLAT = {"terrain": "flat", "mobs": False, "actions": "keyboard"}


@pytest.fixture
def scene():
    return Scene(actions="keyboard")


def test_the_space_has_minerls_keys_and_no_op(scene):
    space = scene.env.action_space
    assert all(space[key] == gym.spaces.Discrete(2) for key in MINERL_KEYS)
    assert space["camera"] == gym.spaces.Box(-180, 180, (2,), np.float32)
    assert space.no_op() in space and scene.env.action(forward=True, yaw=0.3, craft="stick", hotbar=9) in space
    assert_same(space.noop(), scene.env.action())
    envs = make_vec("Sandbox", 3, num_agents=2, messages=4, **FLAT)
    assert envs.action_space.no_op() in envs.action_space and envs.action_space["camera"].shape == (3, 2, 2)
    assert envs.agent_action_space["message"].n == 5 and "message" not in space.spaces


@pytest.mark.parametrize(
    "controls",
    [
        {"forward": True, "sprint": True, "jump": True, "yaw": 15},
        {"back": True, "left": True, "sneak": True, "pitch": -5},
        {"right": True, "attack": True, "pitch": 45, "yaw": -1},
        {"use": True, "pitch": 15},
        {"drop": True, "amount": "stack"},
        {"craft": "planks"},
        {"place": "log", "pitch": 15},
        {"equip": "iron_helmet"},
        {"wear": "iron_helmet"},
    ],
    ids=str,
)
def test_keys_do_what_the_heads_of_a_multi_action_do(controls):
    hashes = []
    for actions, given in (("multi", controls), ("keyboard", controls), ("keyboard", {})):
        scene = Scene(actions=actions)
        scene.hold("log", 9), scene.player.give("iron_helmet", 1)
        scene.step(12, **given)
        hashes.append((scene.player.pos, scene.player.yaw, scene.player.pitch, scene.player.slots, scene.loot()))
        hashes[-1] += (scene.obs["vitals"].tolist(), scene.obs["target"].tolist())
    assert hashes[0] == hashes[1] != hashes[2]


def test_the_camera_turns_by_any_angle_once_a_step_and_before_the_verb():
    scene = Scene(actions="keyboard", ticks_per_step=4, break_speed=100)
    scene.env.step({"camera": [0.615, -1.609]})
    assert (scene.player.pitch, scene.player.yaw) == pytest.approx((0.615, -1.609), abs=1e-6)
    scene.env.step({"camera": [180, -180], "attack": 1})
    assert (scene.player.pitch, scene.player.yaw) == pytest.approx((90, 178.391), abs=1e-5)
    assert scene.world.get_block(0, 63, 0) == 0


def test_opposite_keys_cancel_and_one_verb_wins(scene):
    scene.hold("dirt", 5)
    scene.world.set_block(*AHEAD, "stone")
    for _ in range(5):
        obs, *_ = scene.env.step({"forward": 1, "back": 1, "left": 1, "right": 1, "attack": 1, "use": 1})
    assert scene.player.pos == (0.5, 64, 0.5) and obs["target"][4] > 0 and scene.carried() == {"dirt": 5}
    obs, *_ = scene.env.step({"attack": 1, "drop": 1})
    assert obs["target"][4] == 0 and scene.carried() == {"dirt": 4}


def test_a_hotbar_key_selects_its_slot_before_the_verb_and_ends_a_meal(scene):
    for item in ("bread", "stick", "apple"):
        scene.player.give(item, 2)
    scene.player.food = 5
    scene.env.step({"hotbar.1": 1, "hotbar.2": 1, "drop": 1})
    assert scene.dropped() == {"stick": 1}
    scene.step(30, use=True, hotbar=1)
    assert scene.until(lambda: scene.player.food > 5, use=True, hotbar=3) == 32 and scene.carried()["apple"] == 1


def test_minerls_and_vpts_dicts_are_accepted(scene):
    start = scene.env.snapshot()
    plain = {"forward": 1, "camera": [1.5, -2.0]}
    full = dict.fromkeys(MINERL_KEYS, 0) | plain | dict.fromkeys(("ESC", "inventory", "pickItem", "swapHands"), 1)
    vpt = {key: np.array([value]) for key, value in full.items()}
    hashes = set()
    for action in (plain, full, vpt, plain | {"forward": True, "craft": "none"}, {"Forward": 1.0, "camera": (1.5, -2)}):
        scene.env.restore(start)
        scene.env.step(action)
        hashes.add(scene.env.state_hash())
    assert len(hashes) == 1
    scene.player.give("log", 3)
    scene.env.step({"craft": "planks", "amount": "stack"})
    assert scene.carried() == {"planks": 12}


def test_a_networks_output_is_accepted_with_its_gradient_and_in_bfloat16(scene):
    torch = pytest.importorskip("torch")
    for turns, dtype in enumerate((torch.float32, torch.bfloat16), 1):
        scene.env.step({"camera": torch.tensor([1.5, 0], dtype=dtype, requires_grad=True), "jump": torch.tensor(0)})
        assert scene.player.pitch == 1.5 * turns


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ({"camera": [np.nan, 0]}, "pitch nan is not from -180 to 180"),
        ({"camera": [0, -180.5]}, "yaw -180.5 is not"),
        ({"camera": [0, 1e300]}, "yaw 1e\\+300"),
        ({"camera": 3.0}, r"'camera' has shape \(2,\), not \(\)"),
        ({"camera": [0, [1]]}, "takes one array"),
        ({"jump": 2}, "'jump' must be 0 or 1, not 2"),
        ({"jump": 0.5}, "not 0.5"),
        ({"jump": np.nan}, "not nan"),
        ({"jump": None}, "takes numbers"),
        ({"craft": 512}, "from 0 to 511"),
        ({"craft": "plank"}, "Did you mean 'planks'"),
        ({"hotbar.0": 1}, "Unknown key 'hotbar.0'"),
        ({"message": 1}, "Unknown key"),
        (3, "one dict"),
    ],
)
def test_a_bad_action_names_its_cause_and_changes_nothing(scene, action, message):
    before = scene.env.state_hash()
    with pytest.raises(ValueError, match=message):
        scene.env.step({"forward": 1} | action if isinstance(action, dict) else action)
    assert scene.env.state_hash() == before


def test_a_batch_equals_single_envs_and_names_the_world_of_a_bad_value():
    envs, singles = make_vec("Sandbox", 3, actions="keyboard"), [make("Sandbox", actions="keyboard") for _ in range(3)]
    envs.reset(seed=5), [env.reset(seed=5 + index) for index, env in enumerate(singles)]
    envs.action_space.seed(0)
    for step in range(40):
        envs = pickle.loads(pickle.dumps(envs)) if step == 20 else envs
        envs.step_async(actions := envs.action_space.sample())
        envs.step_wait()
        for index, env in enumerate(singles):
            env.step({key: value[index] for key, value in actions.items()})
    assert envs.state_hash().tolist() == [env.unwrapped.state_hash() for env in singles]
    with pytest.raises(ValueError, match="'use' for world 2 must be 0 or 1"):
        envs.step({"use": [0, 1, -1]})
    with pytest.raises(ValueError, match=r"shape \(3,\), not \(\)"):
        envs.step({"use": 1})


def test_the_path_of_device_tensors_gives_the_same_rows_and_the_kernel_flags_bad_ones(monkeypatch):
    torch = pytest.importorskip("torch")
    envs = make_vec("Sandbox", 6, **FLAT)
    envs.reset(seed=0)
    actions, batch = envs.action_space.sample(), envs._batch
    expected = envs._checked_actions(actions, (6,))
    with monkeypatch.context() as patch:
        patch.setattr(batch.backend, "holds", torch.is_tensor, raising=False)
        patch.setattr(batch.backend, "send", torch.from_numpy, raising=False)
        mixed = {key: value if key == "use" else torch.from_numpy(value) for key, value in actions.items()}
        assert_same(envs._checked_actions(mixed | {"jump": mixed["jump"].bool()}, (6,)).numpy(), expected)
        camera = torch.tensor([[0, 5], [np.nan, 5], [0, 181], [-np.inf, 5], [0, 5], [0, 5]])
        rows = envs._checked_actions(
            {"camera": camera, "jump": torch.tensor([0, 0, 0, 0, 2, 0.5]), "use": [0] * 6}, (6,)
        )
    batch.step(rows.numpy())
    assert batch.buffers["bad_action"].tolist() == [False, *[True] * 5]
    assert [world.players[0].yaw for world in envs.worlds] == [5, 0, 0, 0, 0, 0]


def test_pettingzoo_takes_a_dict_for_each_agent():
    env = voxelgym.parallel_env("Sandbox", num_agents=2, messages=3, max_cycles=10, **FLAT)
    parallel_api_test(env, 12)
    env.reset(seed=0)
    obs, *_ = env.step({"agent_0": {"camera": [0, 7.5], "message": 3}, "agent_1": {}})
    assert [player.yaw for player in env.world.players] == [7.5, 0] and obs["agent_1"]["messages"].tolist() == [0, 3]


def test_the_text_sensor_judges_a_failure_after_the_turn_and_the_hotbar_key():
    scene = Scene(actions="keyboard", obs="text")
    scene.player.give("dirt", 2)
    assert "attack, as nothing is within reach" in scene.env.step({"attack": 1})[0]
    assert "failed" not in scene.env.step({"attack": 1, "camera": [60.5, 0]})[0]
    assert "drop, as your hand is empty" in scene.env.step({"drop": 1, "hotbar.4": 1})[0]


def test_an_expert_of_multi_actions_plays_the_same_with_a_keyboard():
    places = []
    for actions in ("multi", "keyboard"):
        envs = make_vec("Gather", 2, actions=actions)
        envs.reset(seed=0)
        expert = make_expert(envs)
        expert.retire([1])
        total = sum(envs.step(expert())[1][0] for _ in range(60))
        places.append((total, envs.worlds[0].players[0].pos))
    assert places[0] == places[1] and total > 0


def test_a_person_plays_beside_a_keyboard_policy():
    envs = make_vec("Sandbox", 1, num_agents=2, **FLAT)
    match = Match(envs, random_policy(envs, 0), 0)

    class Person:
        def act(self, actions):
            set_manual_action(match.batch.on_host(0)[0].players[0], [0, 0, 0, 0, 5])

    match.step_with([Person()])
    person, other = envs.worlds[0].players
    assert (person.yaw, person.pitch) == (15, 0) and other.pitch != 0


@pytest.mark.slow
def test_a_minari_dataset_of_keyboard_actions_replays(tmp_path, monkeypatch, capsys):
    minari = pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    assert main("rollout Gather --actions keyboard --num-envs 1 --steps 20 --dataset my/keys-v0 --json".split()) == 0
    assert json.loads(capsys.readouterr().out)["dataset"]["episodes"] == 1
    dataset = minari.load_dataset("my/keys-v0")
    env, episode = dataset.recover_environment(), dataset[0]
    env.reset(seed=0)
    for step in range(20):
        obs, *_ = env.step({key: value[step] for key, value in episode.actions.items()})
    assert_same(obs["aim"], episode.observations["aim"][-1])


@pytest.mark.slow
def test_what_cannot_take_a_keyboard_says_why(scene, tmp_path):
    from voxelgym_agents import train

    import voxelgym.dreamer
    import voxelgym.sb3

    with pytest.raises(ValueError, match="use the sensor item_mask"):
        scene.env.action_masks()
    with pytest.raises(ValueError, match="no Dict actions"):
        voxelgym.sb3.VoxelVecEnv("Gather", actions="keyboard")
    with pytest.raises(ValueError, match="the key inventory"):
        voxelgym.dreamer.make("Gather", actions="keyboard")
    with pytest.raises(ValueError, match="continuous camera"):
        train("gather", tmp_path / "run", env={"actions": "keyboard"})
    with pytest.raises(ValueError, match='needs actions="keyboard"'):
        Scene().env.step({"forward": 1})
