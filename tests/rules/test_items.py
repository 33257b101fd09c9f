"""The inventory, dropped items, and placing blocks."""

import pytest
from pytest import approx
from scenes import AHEAD, Scene

from voxelgym import Block


def test_36_slots_and_4_for_armour(scene):
    assert scene.player.give("dirt", 5000) == 36 * 64
    assert scene.player.slots == (("dirt", 64, 0),) * 36 + (None,) * 4


def test_stacks_are_topped_up_and_tools_do_not_stack(scene):
    for item, count in [("dirt", 60), ("iron_axe", 2), ("dirt", 10)]:
        scene.player.give(item, count)
    assert scene.player.slots[:5] == (("dirt", 64, 0), ("iron_axe", 1, 0), ("iron_axe", 1, 0), ("dirt", 6, 0), None)


@pytest.mark.parametrize("stacks_before", [1, 20])
def test_equip_from_the_hotbar_and_from_the_pack(scene, stacks_before):
    scene.player.give("dirt", 64 * stacks_before)
    scene.player.give("iron_axe")
    scene.step(equip="iron_axe")
    assert scene.player.held == ("iron_axe", 1, 0)
    scene.step(equip="diamond_axe")
    assert scene.player.held == ("iron_axe", 1, 0)
    assert scene.carried() == {"dirt": 64 * stacks_before, "iron_axe": 1}


def test_a_mined_drop_can_be_taken_after_ten_ticks():
    scene = Scene()
    scene.player.pitch = 90
    scene.dig("dirt", (0, 63, 0))
    assert scene.until(lambda: scene.player.count("dirt")) + 1 == 10  # the tick of the break is the first
    assert scene.dropped() == {}


def test_a_thrown_item_can_be_taken_after_forty_ticks_and_keeps_its_wear(scene):
    scene.hold("iron_shovel")
    scene.dig("glass")
    scene.player.pitch = 90
    scene.step(drop=True)
    assert scene.dropped() == {"iron_shovel": 1} and scene.player.held is None
    assert scene.until(lambda: scene.player.held) + 1 == 40
    assert scene.player.held == ("iron_shovel", 1, 1)


@pytest.mark.parametrize(("amount", "thrown"), [("one", 1), ("stack", 20)])
def test_dropping(scene, amount, thrown):
    scene.hold("dirt", 20)
    scene.step(drop=True, amount=amount)
    scene.step(100)
    assert (scene.dropped()["dirt"], scene.player.count("dirt")) == (thrown, 20 - thrown)


def test_an_empty_hand_drops_nothing(scene):
    scene.step(drop=True)
    assert scene.world.entities() == []


@pytest.mark.parametrize(("gap", "taken"), [(0.95, 3), (1.05, 0)])
def test_items_are_collected_within_one_block_of_the_box(scene, gap, taken):
    scene.world.spawn("item", (0.5 + 0.3 + gap + 0.125, 64, 0.5), item="coal", count=3)
    scene.step(20)
    assert scene.player.count("coal") == taken


def test_what_does_not_fit_stays_on_the_ground(scene):
    scene.player.give("dirt", 36 * 64 - 3)
    for item in ("dirt", "coal"):
        scene.world.spawn("item", scene.player.pos, item=item, count=10)
    scene.step(20)
    assert scene.dropped() == {"dirt": 7, "coal": 10}


def test_item_physics(scene):
    item = scene.world.spawn("item", (5.5, 70, 5.5), item="coal")
    item.vel = (0.1, 0, 0)
    scene.step()
    assert item.pos == approx((5.6, 69.96, 5.5)) and item.vel == approx((0.098, -0.0392, 0))
    scene.until(lambda: item.on_ground)
    speed = item.vel[0]
    scene.step()
    assert item.pos[1] == approx(64) and item.vel[0] == approx(speed * 0.98 * 0.7)


def test_an_item_is_gone_after_6000_ticks():
    scene = Scene(ticks_per_step=10)
    item = scene.world.spawn("item", (5.5, 64, 5.5), item="coal")
    assert scene.until(lambda: not item.exists) == 600


def test_lava_burns_an_item(scene):
    scene.world.set_block(5, 63, 5, "lava")
    item = scene.world.spawn("item", (5.5, 63.2, 5.5), item="coal")
    assert item.health == 5
    assert scene.until(lambda: not item.exists) == 11


@pytest.mark.parametrize(
    ("yaw", "pitch", "against", "cell"),
    [
        (0, 0, (0, 65, 3), (0, 65, 2)),
        (90, 0, (-3, 65, 0), (-2, 65, 0)),
        (180, 0, (0, 65, -3), (0, 65, -2)),
        (-90, 0, (3, 65, 0), (2, 65, 0)),
        (0, -90, (0, 68, 0), (0, 67, 0)),
        (0, 45, (0, 63, 2), (0, 64, 2)),
    ],
)
@pytest.mark.parametrize("controls", [{"place": "dirt"}, {"use": True}], ids=["place", "use"])
def test_a_block_goes_against_the_face_in_the_crosshair(scene, yaw, pitch, against, cell, controls):
    scene.world.set_block(*against, "stone")
    scene.hold("dirt", 2)
    scene.player.yaw, scene.player.pitch = yaw, pitch
    scene.step(**controls)
    assert (scene.world.get_block(*cell), scene.player.count("dirt")) == (Block.DIRT, 1)


@pytest.mark.parametrize("obstacle", ["nothing in reach", "own body", "pig", "not a block", "top of the world"])
def test_a_refused_placement_costs_nothing(scene, obstacle):
    item = "stick" if obstacle == "not a block" else "dirt"
    scene.hold(item)
    scene.player.pitch = {"nothing in reach": 0, "own body": 90}.get(obstacle, 45)
    if obstacle == "pig":
        scene.world.spawn("pig", (1.2, 64, 2.5))
    if obstacle == "top of the world":
        scene.world.fill((0, 127, 0), (0, 127, 3), "stone")
        scene.player.pos = (0.5, 128, 0.5)
    before = scene.world.get_blocks((-5, 0, -5), (5, 130, 5))
    scene.step(place=item)
    assert scene.player.count(item) == 1 and (scene.world.get_blocks((-5, 0, -5), (5, 130, 5)) == before).all()


def test_only_a_carried_block_can_be_placed(scene):
    scene.hold("planks")
    scene.step(pitch=45, place="dirt")
    assert scene.world.get_block(0, 64, 2) == Block.AIR


def test_a_block_replaces_water(scene):
    scene.world.set_block(0, 65, 3, "stone")
    scene.world.set_block(*AHEAD, "water")
    scene.hold("dirt")
    scene.step(use=True)
    assert scene.world.get_block(*AHEAD) == Block.DIRT


def test_pillaring_up(scene):
    scene.hold("dirt", 5)
    scene.player.pitch = 90
    scene.step(100, jump=True, use=True)
    scene.step(20)
    assert scene.player.pos[1] == approx(69) and scene.carried() == {}
