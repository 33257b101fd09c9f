"""Breaking blocks: times, tiers, wear and drops."""

import math
from fractions import Fraction

import pytest
from scenes import AHEAD, Scene, reference

SPEEDS = {"wooden": 2, "stone": 4, "iron": 6, "diamond": 8, "golden": 12}
LEVELS = {"wooden": 0, "stone": 1, "iron": 2, "diamond": 3, "golden": 0}
DURABILITY = {"wooden": 59, "stone": 131, "iron": 250, "diamond": 1561, "golden": 32}
# Hardness, the tool that speeds it up, the harvest level needed, and the drop.
BLOCKS = {
    "stone": ("1.5", "pickaxe", 0, "cobblestone"),
    "grass": ("0.6", "shovel", None, "dirt"),
    "dirt": ("0.5", "shovel", None, "dirt"),
    "cobblestone": ("2", "pickaxe", 0, "cobblestone"),
    "planks": ("2", "axe", None, "planks"),
    "sand": ("0.5", "shovel", None, "sand"),
    "gold_ore": ("3", "pickaxe", 2, "gold_ore"),
    "iron_ore": ("3", "pickaxe", 1, "iron_ore"),
    "coal_ore": ("3", "pickaxe", 0, "coal"),
    "log": ("2", "axe", None, "log"),
    "glass": ("0.3", None, None, None),
    "gold_block": ("3", "pickaxe", 2, "gold_block"),
    "iron_block": ("5", "pickaxe", 1, "iron_block"),
    "obsidian": ("50", "pickaxe", 3, "obsidian"),
    "chest": ("2.5", "axe", None, "chest"),
    "diamond_ore": ("3", "pickaxe", 2, "diamond"),
    "diamond_block": ("5", "pickaxe", 2, "diamond_block"),
    "crafting_table": ("2.5", "axe", None, "crafting_table"),
    "furnace": ("3.5", "pickaxe", 0, "furnace"),
}


def holding(tool, **options):
    scene = Scene(**options)
    if tool:
        scene.hold(tool)
    return scene


def test_reference_times():
    for block, row in reference("dig_ticks.json")["blocks"].items():
        for tier, ticks in row["ticks"].items():
            scene = holding(tier != "hand" and f"{tier}_{row['tool']}")
            slack = (block, tier) == ("coal_ore", "wood")  # the file's own note on its rounding
            assert scene.dig(block) == pytest.approx(max(ticks, 1), abs=int(slack)), (block, tier)
            assert block == "leaves" or bool(scene.dropped()) == row["can_harvest"][tier], (block, tier)


@pytest.mark.parametrize("block", BLOCKS)
def test_time_and_drop_with_each_tier(block):
    hardness, tool, needed, drop = BLOCKS[block]
    for tier in [None, *SPEEDS] if tool else [None]:
        scene = holding(tier and f"{tier}_{tool}")
        scene.world.set_block(0, 64, 2, "stone")  # so that sand stays in the crosshair
        harvests = needed is None or LEVELS.get(tier, -1) >= needed
        ticks = math.ceil(Fraction(hardness) * (30 if harvests else 100) / SPEEDS.get(tier, 1))
        assert scene.dig(block, limit=5000) == ticks, tier
        assert scene.dropped() == ({drop: 1} if harvests and drop else {}), tier


@pytest.mark.parametrize(
    ("tool", "block", "ticks"),
    [("diamond_axe", "stone", 150), ("iron_pickaxe", "log", 60), ("iron_sword", "leaves", 4)],
)
def test_other_tools(tool, block, ticks):
    assert holding(tool).dig(block) == ticks


@pytest.mark.parametrize(("wet", "airborne", "ticks"), [(0, 0, 8), (1, 0, 38), (0, 1, 38), (1, 1, 188)])
def test_penalties(wet, airborne, ticks):
    scene = holding("iron_pickaxe")
    scene.world.set_block(*AHEAD, "stone")
    if wet:
        scene.world.set_block(0, 65, 0, "water")

    def broken():
        scene.player.on_ground = not airborne
        return scene.world.get_block(*AHEAD) == 0

    broken()
    assert scene.until(broken, attack=True) == ticks


def test_there_is_a_pause_of_five_ticks_after_each_block(scene):
    assert [scene.dig("dirt") for _ in range(3)] == [15, 20, 20]


def test_letting_go_or_looking_away_loses_the_progress(scene):
    scene.world.fill((-3, 65, 2), (3, 65, 2), "dirt")
    scene.step(14, attack=True)
    scene.step()
    scene.step(14, attack=True)
    scene.step(attack=True, yaw=45)
    scene.player.yaw = 0
    assert scene.dig("dirt") == 15


def test_break_speed_and_long_steps():
    assert Scene(break_speed=10).dig("log") == 6
    assert Scene(ticks_per_step=4).dig("log") == 15


@pytest.mark.parametrize(("z", "broken"), [(0.6, True), (0.4, False)])
def test_reach(z, broken):
    scene = Scene(break_speed=100)
    scene.player.pos = (0.5, 64, z)
    scene.world.set_block(0, 65, 5, "dirt")
    scene.step(attack=True)
    assert (scene.world.get_block(0, 65, 5) == 0) == broken


@pytest.mark.parametrize("block", ["bedrock", "water", "lava"])
def test_what_cannot_be_mined(block):
    scene = holding("diamond_pickaxe", break_speed=1_000_000)
    scene.world.set_block(*AHEAD, block)
    scene.step(50, attack=True)
    assert scene.world.get_block(*AHEAD).name == block.upper()


@pytest.mark.parametrize("tier", DURABILITY)
def test_a_pickaxe_lasts_its_durability(tier):
    scene = holding(f"{tier}_pickaxe", break_speed=1000, ticks_per_step=6)
    for _ in range(DURABILITY[tier] - 1):
        scene.dig("glass")
    assert scene.player.held == (f"{tier}_pickaxe", 1, DURABILITY[tier] - 1)
    scene.dig("stone")
    assert scene.loot() == {"cobblestone": 1}


@pytest.mark.parametrize(("tool", "wear"), [("iron_shovel", 1), ("iron_axe", 1), ("iron_sword", 2), ("iron_hoe", 0)])
def test_wear_for_a_block(tool, wear):
    scene = holding(tool)
    scene.dig("dirt")
    assert scene.player.held == (tool, 1, wear)


@pytest.mark.parametrize(
    ("block", "chances"), [("gravel", {"flint": 0.1, "gravel": 0.9}), ("leaves", {"sapling": 1 / 20, "apple": 1 / 200})]
)
def test_drops_by_chance(block, chances):
    scene, tries = Scene(break_speed=1000, ticks_per_step=6), 900
    for _ in range(tries):
        scene.dig(block)
    loot = scene.loot()
    assert loot.keys() == chances.keys()
    for item, chance in chances.items():
        assert loot[item] == pytest.approx(tries * chance, abs=4 * math.sqrt(tries * chance * (1 - chance)))


def test_redstone_ore_drops_four_or_five():
    counts = set()
    for seed in range(16):
        scene = holding("iron_pickaxe", seed=seed)
        scene.dig("redstone_ore")
        counts.add(scene.dropped()["redstone"])
    assert counts == {4, 5}
