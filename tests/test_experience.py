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
        seen.add(scene.player.xp)
    assert seen == gains
