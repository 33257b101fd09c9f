"""What each event counts, in a file's terms and in a reward function."""

import numpy as np
import pytest
from pytest import approx
from scenes import AHEAD, MIDNIGHT, MODES, Scene, click, make, make_vec, task_file

from voxelgym import Block, Item, Kind

STAGE = """
structures.goal = { block = "gold_block", at = [0, 0, 8], goal = true }
blueprint = { block = "planks", size = [1, 1, 1], count = 1, at = [9, 0, 9] }
achievements.rich = { event = "collected", of = "diamond" }
rules.instant_smelting = true
"""


class Counted(Scene):
    """Adds up one term's pay, and what a reward function is told."""

    def __init__(self, folder, event, of=None, more="", **options):
        term = f'event = "{event}"' + f', of = "{of}"' * bool(of) + more
        self.event, self.paid, self.told = event, 0.0, 0.0
        path = task_file(folder, f"{STAGE}rewards.it = {{ {term} }}")
        super().__init__(path, reward_fn=self.listen, break_speed=100, **options)

    def listen(self, events):
        self.paid, self.told = self.paid + events.reward[0], self.told + getattr(events, self.event)[0]
        return events.reward


def collect(scene):
    for item in ("log", "dirt", "diamond"):
        scene.world.spawn("item", scene.player.pos, item=item, count=3)
    scene.step(15)


def craft(scene):
    scene.player.give("log")
    scene.step(craft="planks")
    scene.step(craft="stick")


def smelt(scene):
    scene.world.set_block(2, 64, 0, "furnace")
    scene.player.give("coal")
    scene.player.give("sand", 2)
    scene.step(2, smelt="sand")


def place(scene):
    scene.world.set_block(*AHEAD, "stone")
    scene.player.give("dirt")
    scene.step(place="dirt")


def eat(scene):
    scene.player.food = 17
    scene.hold("bread")
    scene.step(33, use=True)


def fight(scene):
    scene.hold("diamond_sword")
    scene.world.spawn("zombie", (0.5, 64, 2.5)).health = 3
    scene.step(30, attack=True)


def fall(scene, height=8):
    scene.player.food, scene.player.pos = 17, (0.5, 64 + height, 0.5)
    scene.until(lambda: scene.player.health < 20)


def walk(scene):
    scene.step(80, forward=True)


def till(scene):
    scene.world.fill((0, 63, 1), (0, 63, 3), "grass")
    scene.hold("iron_hoe")
    scene.player.pitch = 45
    click(scene)


def sleep(scene):
    scene.world.time = MIDNIGHT
    scene.player.give("bed")
    scene.player.pitch = 45
    scene.step(place="bed")
    click(scene)
    scene.step(120)


def ride(scene):
    scene.world.fill((0, 64, 2), (0, 64, 7), "rail")
    cart = scene.world.spawn("minecart", (0.5, 64, 2.5))
    scene.player.pitch = 35
    click(scene)
    cart.vel = 0, 0, 0.4
    scene.step(40)


def build(scene):
    for block in ("planks", "air", "planks"):
        scene.world.set_block(9, 64, 9, block)
        scene.step()


@pytest.mark.parametrize(
    ("event", "of", "act", "amount"),
    [
        ("collected", Item.LOG, collect, 3),
        ("crafted", Item.PLANKS, craft, 4),
        ("smelted", Item.GLASS, smelt, 2),
        ("placed", Item.DIRT, place, 1),
        ("eaten", Item.BREAD, eat, 1),
        ("mined", Block.LOG, lambda scene: scene.dig("log") + scene.step(6) + scene.dig("dirt"), 1),
        ("reached", Block.GOLD_BLOCK, walk, 1),
        ("reached", None, walk, 1),
        ("killed", Kind.ZOMBIE, fight, 1),
        ("dealt", Kind.ZOMBIE, fight, 3),
        ("rode", Kind.MINECART, ride, approx(5, abs=0.5)),
        ("hurt", None, fall, 5),
        ("health", None, fall, -5),
        ("died", None, lambda scene: fall(scene, 40), 1),
        ("fed", None, eat, 3),
        ("moved", None, walk, approx(7.2, abs=0.25)),
        ("approached", None, walk, approx(7.2)),
        ("survived", None, walk, 80),
        ("tilled", None, till, 1),
        ("slept", None, sleep, 1),
        ("matched", None, build, 1),
        ("built", None, build, 1),
        ("achieved", None, collect, 1),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_event(tmp_path, event, of, act, amount):
    scene = Counted(tmp_path, event, of and of.name)
    act(scene)
    assert scene.paid == amount and np.ravel(scene.told)[of or 0] == approx(scene.paid, abs=1e-4)


@pytest.mark.parametrize(
    ("more", "pay"),
    [
        ("", [3, 3, 3, 3]),
        (", value = -0.5", [-1.5] * 4),
        (", once = true", [1, 0, 0, 0]),
        (", limit = 7", [3, 3, 1, 0]),
        (", every = 4", [0, 1, 1, 1]),
        (", every = 4, limit = 2", [0, 1, 1, 0]),
        (", every = 4, once = true", [0, 1, 0, 0]),
    ],
)
def test_once_limit_and_every_start_afresh_in_each_episode(tmp_path, more, pay):
    scene = Counted(tmp_path, "survived", more=more, ticks_per_step=3)
    for _ in range(2):
        assert [scene.step() for _ in pay] == pay
        scene.env.reset()


def test_less_than_a_whole_unit_backwards_costs_nothing(tmp_path):
    scene = Counted(tmp_path, "approached", more=", every = 4")
    assert scene.step(10, back=True) == 0 and scene.step(20, back=True) == -1 and scene.step(80, forward=True) == 2


def test_achievements_success_and_ends(tmp_path):
    text = """
        achievements.wool = { event = "collected", of = "wool", count = 2, value = 5 }
        achievements.first = { event = "achieved", value = 2 }
        success = { event = "achieved", count = 2, value = 10 }
        ends.muddy = { event = "collected", of = ["dirt", "sand"], value = -1 }
        """
    scene, seen = Scene(task_file(tmp_path, text)), []
    for item in ("red_wool", "white_wool", "red_wool", "sand"):
        scene.player.give(item)
        seen.append((scene.step(), scene.info["achievements"].sum(), scene.info["success"], scene.terminated))
    assert seen == [(0, 0, False, False), (17, 2, True, False), (0, 2, True, False), (-1, 2, True, True)]
    assert scene.player.achievements == scene.env.achievement_names == ["wool", "first"]


def in_a_niche(folder, event):
    scene = Counted(folder, event)
    scene.world.fill((-1, 64, 1), (1, 66, 2), "bedrock")
    scene.world.fill((0, 64, 1), (0, 65, 1), "air")
    return scene


@pytest.mark.parametrize("item", ["log", "torch", "redstone_torch", "furnace", "ladder", "lever", "red_wool"])
@pytest.mark.parametrize(("event", "total"), [("placed", 1), ("mined", 0), ("collected", 2)])
def test_placing_and_breaking_pays_once(tmp_path, event, total, item):
    scene = in_a_niche(tmp_path, event)
    scene.player.give(item)
    scene.player.give("iron_pickaxe")
    for _ in range(3):
        scene.step(place=item)
        assert scene.player.count(item) == 0
        scene.step(equip="iron_pickaxe")
        scene.until(lambda: scene.player.count(item), 60, attack=True)
    assert scene.paid == total


@pytest.mark.parametrize(("event", "total"), [("placed", 1), ("collected", 2)])
def test_a_bucket_emptied_and_filled_pays_once(tmp_path, event, total):
    scene = in_a_niche(tmp_path, event)
    scene.hold("water_bucket")
    for item in ("bucket", "water_bucket") * 3:
        click(scene)
        assert scene.carried() == {item: 1}
    assert scene.paid == total


def test_a_recipe_undone_and_made_again_is_crafted_once(tmp_path):
    scene = Counted(tmp_path, "crafted")
    scene.world.set_block(2, 64, 0, "crafting_table")
    scene.player.give("iron_ingot", 9)
    assert [scene.step(craft=item) for item in ["iron_block", "iron_ingot"] * 3] == [1, 0, 0, 0, 0, 0]


def test_the_kit_is_no_gain_even_after_a_death(tmp_path):
    text = 'start = { inventory = { log = 5 }, wear = ["iron_boots"] }\nrewards.all = { event = "collected" }'
    scene = Scene(task_file(tmp_path, text), respawn=True)
    scene.player.health = 0
    total = scene.step(45)
    for drop in scene.of_kind("item"):
        drop.pos = scene.player.pos
    assert total + scene.step(5) == 0 and scene.carried() == {"log": 5, "iron_boots": 1}


def ticks_and_one(events):
    return events.survived + events.reward + 1


def test_a_reward_function_replaces_the_files_reward():
    env = make("Gather", reward_fn=ticks_and_one)
    env.reset(seed=0)
    env.unwrapped.world.players[0].give("log", 2)
    assert [env.step(0)[1] for _ in range(2)] == [7, 5]


@pytest.mark.parametrize("mode", MODES)
def test_a_reward_function_is_paid_on_the_last_step_and_not_for_a_reset(mode):
    envs = make_vec("Gather", 2, reward_fn=ticks_and_one, max_episode_steps=2, autoreset_mode=mode)
    envs.reset(seed=0, options={"elapsed_steps": [0, 1]})
    rewards = []
    for _ in range(3):
        _, reward, _, truncated, _ = envs.step([0, 0])
        rewards.append(reward)
        if mode == "Disabled":
            envs.reset(options={"reset_mask": truncated})
    assert np.array(rewards).tolist() == ([[5, 5], [5, 0], [0, 5]] if mode == "NextStep" else [[5, 5]] * 3)


@pytest.mark.parametrize("result", [None, "1", b"1", 1j, [1, 2, 3], [1, np.nan], np.zeros((2, 1))])
def test_a_bad_reward_is_refused(result):
    envs = make_vec("Gather", 2, reward_fn=lambda events: result)
    envs.reset(seed=0)
    with pytest.raises(ValueError, match="reward_fn"):
        envs.step([0, 0])


@pytest.mark.parametrize(("tool", "pay"), [("stick", 0), ("wooden_pickaxe", 0), ("stone_pickaxe", 1)])
def test_a_block_is_mined_only_with_a_tool_that_gets_its_drop(tmp_path, tool, pay):
    scene = Counted(tmp_path, "mined", "iron_ore")
    scene.player.give(tool)
    scene.player.equip(tool)
    scene.dig("iron_ore")
    assert scene.paid == pay
