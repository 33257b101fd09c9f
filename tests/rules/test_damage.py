"""Falls, drowning, lava, the void, and death."""

import pytest
from scenes import MIDNIGHT, Scene, hits, task_file


@pytest.mark.parametrize(("height", "damage"), [(3, 0), (4, 1), (5, 2), (10, 7), (20, 16), (23, 19), (24, 21)])
def test_stepping_off_a_tower(scene, height, damage):
    scene.world.set_block(0, 63 + height, 0, "stone")
    scene.player.pos = (0.5, 64 + height, 0.5)
    scene.until(lambda: not scene.player.on_ground, forward=True)
    scene.until(lambda: scene.player.on_ground)
    assert scene.player.health == max(20 - damage, 0)


def test_water_breaks_a_fall(scene):
    scene.world.fill((-1, 64, -1), (1, 67, 1), "water")
    scene.player.pos = (0.5, 110, 0.5)
    assert hits(scene, 120) == {} and scene.player.on_ground


def test_drowning(scene):
    scene.world.fill((0, 64, 0), (0, 65, 0), "water")
    assert hits(scene, 365) == {320: 2, 340: 2, 360: 2}
    scene.world.set_block(0, 65, 0, "air")
    scene.step()
    assert scene.player.air == 300


def test_only_the_eyes_count_for_breath(scene):
    scene.world.set_block(0, 64, 0, "water")
    assert hits(scene, 400) == {} and scene.player.air == 300


def test_lava_hurts_every_ten_ticks(scene):
    scene.world.set_block(0, 64, 0, "lava")
    assert hits(scene, 35) == {1: 4, 11: 4, 21: 4, 31: 4}


def test_lava_sets_alight_for_300_ticks(scene):
    scene.world.set_block(0, 64, 0, "lava")
    scene.step()
    scene.world.set_block(0, 64, 0, "air")
    scene.player.food = 17  # too hungry to heal
    # The first of the 15 burns falls inside the cooldown of the lava's own hit.
    assert hits(scene, 400) == dict.fromkeys(range(21, 300, 20), 1)


def test_water_puts_out_fire(scene):
    scene.world.set_block(0, 64, 0, "lava")
    scene.step()
    assert scene.read("vitals")["on_fire"]
    scene.world.set_block(0, 64, 0, "water")
    assert hits(scene, 60) == {} and not scene.read("vitals")["on_fire"]


def test_the_void(scene):
    scene.player.pos = (0.5, -65, 0.5)
    assert hits(scene, 25) == {1: 4, 11: 4, 21: 4}


DEATHS = {
    "fall": lambda scene: setattr(scene.player, "pos", (0.5, 100, 0.5)),
    "void": lambda scene: setattr(scene.player, "pos", (0.5, -60, 0.5)),
    "water": lambda scene: scene.world.fill((0, 64, 0), (0, 66, 0), "water"),
    "lava": lambda scene: scene.world.set_block(0, 64, 0, "lava"),
    "zombie": lambda scene: scene.world.spawn("zombie", (0.5, 64, 3.5)),
    "suffocation": lambda scene: scene.world.fill((-1, 64, -1), (1, 66, 1), "bedrock"),
    "explosion": lambda scene: scene.world.spawn("tnt", (0.5, 64, 1.5)),
    "arrows": lambda scene: scene.world.spawn("skeleton", (0.5, 64, 6.5)),
}


@pytest.mark.parametrize("cause", DEATHS)
@pytest.mark.parametrize("ticks_per_step", [1, 8])
def test_death_ends_the_episode_on_that_step_and_keeps_what_was_achieved(cause, ticks_per_step):
    scene = Scene("Diamond", ticks_per_step=ticks_per_step)
    scene.world.time = MIDNIGHT
    scene.player.give("diamond")
    DEATHS[cause](scene)
    scene.until(lambda: scene.terminated or scene.player.health == 0)
    assert (scene.terminated, scene.truncated, scene.player.health) == (True, False, 0)
    assert scene.info["success"] and scene.info["achievements"][-1]
    assert scene.obs in scene.env.observation_space


@pytest.mark.parametrize("cause", DEATHS)
def test_the_step_of_a_death_pays_for_it(tmp_path, cause):
    scene = Scene(task_file(tmp_path, 'rewards.it = { event = "died", value = -7 }'))
    scene.world.time = MIDNIGHT
    DEATHS[cause](scene)
    rewards = [scene.step()]
    while not scene.terminated and len(rewards) < 1000:
        rewards.append(scene.step())
    assert rewards[-1] == sum(rewards) == -7


def test_the_arrow_that_ends_an_episode_pays_for_its_kill(tmp_path):
    text = """
        start.inventory = { bow = 1, arrow = 1 }
        mobs.only = { kind = "cow", wave = 1, at = [0, 0, 3] }
        rewards.kill = { event = "killed" }
        success = { event = "cleared", ends = true }
        """
    scene = Scene(task_file(tmp_path, text))
    scene.until(lambda: scene.of_kind("cow"), use=True)
    scene.of_kind("cow")[0].health = 1
    scene.player.pitch = 15
    rewards = [scene.step()]
    while not scene.terminated and len(rewards) < 10:
        rewards.append(scene.step())
    assert scene.terminated and rewards[-1] == 1
