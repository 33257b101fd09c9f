"""Dropped items and paintings, and spawning from the host."""

import pytest
from scenes import AHEAD, Scene, click

from voxelgym.sim.angles import direction


@pytest.mark.parametrize(
    ("first", "second", "gap", "counts"),
    [
        (("dirt", 3), ("dirt", 61), 0.7, [64]),
        (("dirt", 3), ("dirt", 62), 0, [3, 62]),
        (("dirt", 3), ("dirt", 4), 0.8, [3, 4]),
        (("dirt", 3), ("sand", 4), 0, [3, 4]),
        (("egg", 9), ("egg", 9), 0, [9, 9]),
        (("bow", 1), ("bow", 1), 0, [1, 1]),
    ],
)
def test_like_items_merge_if_they_are_close_and_fit(scene, first, second, gap, counts):
    for x, (item, count) in ((3.9, first), (3.9 + gap, second)):
        scene.world.spawn("item", (x, 64, 5), item=item, count=count)
    scene.step(25)
    assert [entity.count for entity in scene.of_kind("item")] == counts


def test_items_and_orbs_last_6000_ticks_and_a_merged_stack_as_long_as_its_newest():
    scene = Scene(ticks_per_step=20)
    old = [scene.world.spawn("item", (0, 64, 12), item=item) for item in ("dirt", "sand")]
    old += [scene.world.spawn("xp_orb", (0, 64, 12)) for _ in range(2)]
    scene.step(100)
    scene.world.spawn("item", (0, 64, 12), item="dirt")
    scene.step(199)
    assert all(entity.exists for entity in old)
    scene.step()
    assert len(scene.world.entities()) == 1 and scene.dropped() == {"dirt": 2}
    assert scene.until(lambda: not scene.world.entities()) == 100


@pytest.mark.parametrize("yaw", [0, 90, 180, -90])
def test_a_painting_hangs_on_a_wall_and_falls_with_it(scene, yaw):
    dx, _, dz = (round(part) for part in direction(yaw, 0))
    scene.world.set_block(3 * dx, 65, 3 * dz, "stone")
    scene.player.yaw = yaw
    scene.hold("painting", 2)
    scene.step(45, use=True)
    (painting,) = scene.of_kind("painting")
    assert painting.pos == pytest.approx((0.5 + 2.45 * dx, 65, 0.5 + 2.45 * dz)) and (painting.yaw - yaw) % 360 == 180
    scene.world.set_block(3 * dx, 65, 3 * dz, "air")
    scene.until(lambda: not painting.exists, 20)
    assert scene.loot() == {"painting": 2}


def test_a_blow_takes_a_painting_down_and_spares_the_wall():
    scene = Scene(break_speed=1000)
    scene.world.set_block(*AHEAD, "dirt")
    painting = scene.world.spawn("painting", (0.5, 65, 1.5))
    scene.step(attack=True)
    assert not painting.exists and scene.loot() == {"painting": 1}


@pytest.mark.parametrize(("item", "pitch"), [("painting", 45), ("painting", 0), ("minecart", 45), ("boat", 0)])
def test_a_thing_with_nowhere_to_go_is_kept(scene, item, pitch):
    scene.player.pitch = pitch
    scene.hold(item)
    click(scene)
    assert not scene.world.entities() and scene.carried() == {item: 1}


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("player", {}, "Players"),
        ("item", {}, "item="),
        ("item", {"item": "egg", "count": 17}, "count"),
        ("zombie", {"count": 2}, "count"),
        ("xp_orb", {"count": 40_000}, "count"),
        ("cow", {"item": "saddle"}, "does not go with"),
        ("falling_block", {"item": "stick"}, "must be a block"),
    ],
)
def test_a_bad_spawn_changes_nothing(scene, kind, options, message):
    before = scene.env.state_hash()
    with pytest.raises(ValueError, match=message):
        scene.world.spawn(kind, (0, 64, 5), **options)
    assert scene.env.state_hash() == before
