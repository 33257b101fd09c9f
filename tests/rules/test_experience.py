"""Experience and levels."""

import pytest
from scenes import Scene


@pytest.mark.parametrize(("level", "xp"), [(1, 7), (5, 55), (10, 160), (15, 315), (16, 352), (30, 1395), (31, 1507)])
def test_levels(scene, level, xp):
    for points, expected in ((xp - 1, level - 1), (xp, level)):
        scene.player.xp = points
        assert scene.player.level == expected


@pytest.mark.parametrize(
    ("block", "tool", "gains"),
    [
        ("coal_ore", "iron_pickaxe", {0, 1, 2}),
        ("diamond_ore", "iron_pickaxe", {3, 4, 5, 6, 7}),
        ("diamond_ore", "stone_pickaxe", {0}),
        ("iron_ore", "iron_pickaxe", {0}),
    ],
)
def test_experience_from_ores(block, tool, gains):
    scene, seen = Scene(break_speed=1000), set()
    scene.hold(tool)
    for _ in range(50):
        scene.player.xp = 0
        scene.dig(block)
        scene.until(lambda: not scene.of_kind("xp_orb"), 60)
        seen.add(scene.player.xp)
    assert seen == gains


@pytest.mark.parametrize(
    ("kind", "hit", "gains"), [("zombie", True, {5}), ("pig", True, {1, 2, 3}), ("pig", False, {0})]
)
def test_experience_from_kills(scene, kind, hit, gains):
    seen, scene.player.pitch = set(), 30
    for _ in range(20):
        mob = scene.world.spawn(kind, (0.5, 64, 2))
        scene.player.xp, mob.health = 0, int(hit)
        scene.step(attack=hit)
        scene.step(21)
        scene.until(lambda: not scene.of_kind("xp_orb"), 60)
        seen.add(scene.player.xp)
    assert seen == gains


@pytest.mark.parametrize(("distance", "xp"), [(6, 9), (8.1, 0)])
def test_an_orb_is_drawn_to_a_player_within_8(scene, distance, xp):
    orb = scene.world.spawn("xp_orb", (0.5, 64, 0.5 + distance), count=9)
    scene.step(200)
    assert (scene.player.xp, orb.exists, scene.carried()) == (xp, not xp, {})


def test_death_leaves_an_orb_of_7_a_level():
    scene = Scene(respawn=True)
    scene.player.pos, scene.player.xp, scene.player.health = (20.5, 64, 0.5), 55, 0
    scene.step(25)
    (orb,) = scene.of_kind("xp_orb")
    assert (scene.player.xp, orb.count) == (0, 35)
    scene.player.pos = orb.pos
    scene.step()
    assert scene.player.xp == 35
