"""Every block, item and recipe, against the figures of the rules sheet."""

import itertools
import math
from collections import Counter

import pytest
from scenes import AHEAD, Scene, reference

from voxelgym import Block, Item
from voxelgym.content.packing import content
from voxelgym.sim.blocks import craters, fire
from voxelgym.sim.entities import pushing

COLOURS = """red orange yellow chartreuse green spring_green cyan capri ultramarine violet purple magenta rose dark_grey
    light_grey white""".split()
TIERS = {"wooden": 2, "stone": 4, "iron": 6, "diamond": 8}  # and dig speeds
SELF = "self"
SPECIES = {"jungle": 107, "spruce": 116, "birch": 123}
# Id, hardness, tool, lowest pickaxe, and drop; None where the drop is by chance.
BLOCKS = {
    "stone": (1, 1.5, "pickaxe", "wooden", {"cobblestone": 1}),
    "grass": (2, 0.6, "shovel", None, {"dirt": 1}),
    "dirt": (3, 0.5, "shovel", None, SELF),
    "cobblestone": (4, 2, "pickaxe", "wooden", SELF),
    "planks": (5, 2, "axe", None, SELF),
    "sapling": (6, 0, None, None, SELF),
    "sand": (12, 0.5, "shovel", None, SELF),
    "gravel": (13, 0.6, "shovel", None, None),
    "gold_ore": (14, 3, "pickaxe", "iron", SELF),
    "iron_ore": (15, 3, "pickaxe", "stone", SELF),
    "coal_ore": (16, 3, "pickaxe", "wooden", {"coal": 1}),
    "log": (17, 2, "axe", None, SELF),
    "leaves": (18, 0.2, "sword", None, None),
    "sponge": (19, 0.6, None, None, SELF),
    "glass": (20, 0.3, None, None, {}),
    **{f"{colour}_wool": (21 + place, 0.8, None, None, SELF) for place, colour in enumerate(COLOURS)},
    "yellow_flower": (37, 0, None, None, SELF),
    "red_flower": (38, 0, None, None, SELF),
    "brown_mushroom": (39, 0, None, None, SELF),
    "red_mushroom": (40, 0, None, None, SELF),
    "gold_block": (41, 3, "pickaxe", "iron", SELF),
    "iron_block": (42, 5, "pickaxe", "stone", SELF),
    "double_slab": (43, 2, "pickaxe", "wooden", {"slab": 2}),
    "slab": (44, 2, "pickaxe", "wooden", SELF),
    "brick_block": (45, 2, "pickaxe", "wooden", SELF),
    "tnt": (46, 0, None, None, SELF),
    "bookshelf": (47, 1.5, "axe", None, {"book": 3}),
    "mossy_cobblestone": (48, 2, "pickaxe", "wooden", SELF),
    "obsidian": (49, 50, "pickaxe", "diamond", SELF),
    "torch": (50, 0, None, None, SELF),
    "mob_spawner": (52, 5, "pickaxe", "wooden", {}),
    "wooden_stairs": (53, 2, "axe", None, SELF),
    "chest": (54, 2.5, "axe", None, SELF),
    "redstone_wire": (55, 0, None, None, {"redstone": 1}),
    "diamond_ore": (56, 3, "pickaxe", "iron", {"diamond": 1}),
    "diamond_block": (57, 5, "pickaxe", "iron", SELF),
    "crafting_table": (58, 2.5, "axe", None, SELF),
    "wheat_crop": (59, 0, None, None, None),
    "farmland": (60, 0.6, "shovel", None, {"dirt": 1}),
    "furnace": (61, 3.5, "pickaxe", "wooden", SELF),
    "lit_furnace": (62, 3.5, "pickaxe", "wooden", {"furnace": 1}),
    "sign": (63, 1, "axe", None, SELF),
    "wooden_door": (64, 3, "axe", None, {"door": 1}),
    "ladder": (65, 0.4, "axe", None, SELF),
    "rail": (66, 0.7, "pickaxe", None, SELF),
    "stone_stairs": (67, 2, "pickaxe", "wooden", SELF),
    "redstone_ore": (73, 3, "pickaxe", "iron", None),
    "clay": (82, 0.6, "shovel", None, {"clay_ball": 4}),
    "sandstone": (102, 0.8, "pickaxe", "wooden", SELF),
    "tall_grass": (103, 0, None, None, None),
    "netherrack": (87, 0.4, "pickaxe", "wooden", SELF),
    "soul_sand": (88, 0.5, "shovel", None, SELF),
    "glowstone": (89, 0.3, None, None, None),
    "stone_bricks": (98, 1.5, "pickaxe", "wooden", SELF),
    "nether_brick": (112, 2, "pickaxe", "wooden", SELF),
    "nether_brick_fence": (113, 2, "pickaxe", "wooden", SELF),
    "nether_brick_stairs": (114, 2, "pickaxe", "wooden", SELF),
    "end_stone": (121, 3, "pickaxe", "wooden", SELF),
    **{f"{name}_log": (first, 2, "axe", None, {"log": 1}) for name, first in SPECIES.items()},
}
OTHER_BLOCKS = """air 0 bedrock 7 flowing_water 8 water 9 flowing_lava 10 lava 11 fire 51 lever 69 pressure_plate 70
    redstone_torch_off 75 redstone_torch 76 button 77 snow_layer 78 snow 80 bed 100 ice 79 cactus 81 reeds 83
    dead_bush 104 vine 106 lily_pad 111 jungle_leaves 108 jungle_sapling 110 spruce_leaves 117 spruce_sapling 118
    birch_leaves 124 birch_sapling 125 portal 90 end_portal 119 end_portal_frame 120 dragon_egg 122"""
PLAIN_ITEMS = """flint_and_steel 259 apple 260 bow 261 arrow 262 coal 263 diamond 264 iron_ingot 265 gold_ingot 266
    stick 280 bowl 281 mushroom_stew 282 string 287 feather 288 gunpowder 289 seeds 295 wheat 296 bread 297 flint 318
    porkchop 319 cooked_porkchop 320 painting 321 golden_apple 322 sign 323 door 324 bucket 325 water_bucket 326
    lava_bucket 327 minecart 328 saddle 329 redstone 331 snowball 332 boat 333 leather 334 milk 335 book 340 egg 344
    bone 352 bed 355 shears 359 beef 363 cooked_beef 364 chicken 365 cooked_chicken 366 rotten_flesh 367 mutton 423
    cooked_mutton 424 brick 336 clay_ball 337 reeds 338 paper 339 glowstone_dust 348 ender_pearl 368 blaze_rod 369
    ghast_tear 370 gold_nugget 371 blaze_powder 377 eye_of_ender 381"""
GEAR = {
    f"{tier}_{tool}": number
    for tier, numbers in {
        "wooden": (268, 269, 270, 271, 290),
        "stone": (272, 273, 274, 275, 291),
        "iron": (267, 256, 257, 258, 292),
        "diamond": (276, 277, 278, 279, 293),
        "golden": (283, 284, 285, 286, 294),
    }.items()
    for tool, number in zip(("sword", "shovel", "pickaxe", "axe", "hoe"), numbers, strict=True)
} | {
    f"{suit}_{piece}": 298 + place
    for place, (suit, piece) in enumerate(
        itertools.product(
            ("leather", "chain", "iron", "diamond", "golden"), ("helmet", "chestplate", "leggings", "boots")
        )
    )
}
SINGLE = "bow flint_and_steel shears mushroom_stew water_bucket lava_bucket milk minecart boat saddle bed".split()
STACKS = dict.fromkeys([*GEAR, *SINGLE], 1) | dict.fromkeys(("snowball", "egg", "sign", "bucket", "ender_pearl"), 16)
PLACED_FROM = {"wooden_door": "door", "ladder": "ladder"}


@pytest.fixture(scope="module")
def fresh():
    """Makes the same empty scene again and again."""
    scene = Scene()
    snapshot = scene.env.snapshot()

    def restore():
        scene.env.restore(snapshot)
        return scene

    return restore


def numbered(text):
    words = text.split()
    return dict(zip(words[::2], map(int, words[1::2]), strict=True))


def mined(scene, block, tool):
    """The ticks that a block takes to break, and what it drops."""
    cell = (0, 64, 2)
    scene.world.set_block(0, 63, 2, "farmland" if block == "wheat_crop" else "dirt")
    scene.player.pitch = math.degrees(math.atan2(1.6, 2))
    if block == "ladder":
        scene.world.set_block(0, 64, 3, "stone")
        scene.player.pitch = 25
    if block in PLACED_FROM:
        scene.player.give(PLACED_FROM[block])
        scene.step(place=PLACED_FROM[block])
    else:
        scene.world.set_block(*cell, block, 8 if block == "leaves" else 0)
    assert scene.world.get_block(*cell) == Block[block.upper()]
    if tool:
        scene.hold(tool)
    ticks = scene.until(lambda: scene.world.get_block(*cell) == Block.AIR, 6000, attack=True)
    return ticks, scene.dropped()


def ticks_for(hardness, harvests, speed):
    return max(math.ceil(round(hardness * (30 if harvests else 100) / speed, 6)), 1)


def reference_recipes():
    file = reference("recipes.json")
    return file["core"] | file["extra"]


def cells_of(row):
    return [cell for line in row.get("shape") or [row["shapeless"]] for cell in line if cell]


def named(counts):
    return {Item[name.upper()].name.lower(): count for name, count in counts.items()}


def layouts(row):
    """Every 3 x 3 grid that should match."""
    if "shapeless" in row:
        for places in itertools.permutations(range(9), len(row["shapeless"])):
            cells = dict(zip(places, row["shapeless"], strict=True))
            yield [[cells.get(3 * y + x) for x in range(3)] for y in range(3)]
        return
    shape = row["shape"]
    for top, left, way in itertools.product(range(4 - len(shape)), range(4 - len(shape[0])), (1, -1)):
        grid = [[None] * 3 for _ in range(3)]
        for y, line in enumerate(shape):
            grid[top + y][left : left + len(line)] = line[::way]
        yield grid


def test_block_ids():
    expected = {name: row[0] for name, row in BLOCKS.items()} | numbered(OTHER_BLOCKS)
    assert {block.name.lower(): block.value for block in Block} == expected


def test_item_ids():
    assert {item.name.lower(): item.value for item in Item if item >= 256} == numbered(PLAIN_ITEMS) | GEAR
    assert all(Block[item.name] == item for item in Item if item < 256)


def test_stack_limits(fresh):
    limits = {item.name.lower(): fresh().player.give(item, 10_000) / 36 for item in Item}
    assert limits == {name: STACKS.get(name, 64) for name in limits}


@pytest.mark.parametrize("block", BLOCKS)
def test_hardness_tool_tier_and_drop(fresh, block):
    _, hardness, tool, tier, drop = BLOCKS[block]
    tried = {f"diamond_{kind}": (not tier, 8 if kind == tool else 1) for kind in ("axe", "shovel")}
    tried = {} if hardness > 5 else tried | {None: (not tier, 1)}
    tried["diamond_pickaxe"] = (True, 8 if tool == "pickaxe" else 1)
    if tool == "sword":
        tried["iron_sword"] = (True, 1.5)
    if tier:
        level = list(TIERS).index(tier)
        for name in list(TIERS)[max(level - 1, 0) : level + 1]:
            tried[f"{name}_pickaxe"] = (name == tier, TIERS[name])
        tried["golden_pickaxe"] = (tier == "wooden", 12)
    for held, (harvests, speed) in tried.items():
        ticks, dropped = mined(fresh(), block, held)
        assert ticks == ticks_for(hardness, harvests, speed), held
        if not harvests or drop is not None:
            assert dropped == (({block: 1} if drop == SELF else drop) if harvests else {}), held


def test_redstone_ore_drops_four_or_five():
    scene, seen = Scene(break_speed=1000), set()
    scene.hold("iron_pickaxe")
    for _ in range(30):
        before = scene.loot()
        scene.dig("redstone_ore")
        seen |= (scene.loot() - before).items()
    assert seen == {("redstone", 4), ("redstone", 5)}


def test_every_reference_recipe_by_the_craft_action(fresh):
    for name, row in reference_recipes().items():
        needed, result = Counter(cells_of(row)), named({name: row["count"]})
        small = "shapeless" in row or max(len(row["shape"]), len(row["shape"][0])) <= 2
        assert Item[name.upper()] == row["id"]
        cases = [(needed, True, True), (needed, False, small)]
        for given, table, works in cases + [(needed - Counter([cell]), True, False) for cell in needed]:
            scene = fresh()
            scene.world.set_block(*AHEAD, "crafting_table" if table else "air")
            for item, count in given.items():
                scene.player.give(item, count)
            scene.step(craft=name)
            assert scene.loot() == (result if works else named(given)), (name, given, table)


def test_every_reference_recipe_in_a_grid(fresh):
    for name, row in reference_recipes().items():
        scene, made = fresh(), (Item(row["id"]).name.lower(), row["count"])
        for grid in layouts(row):
            assert scene.player.match_recipe(grid) == made, grid
        scene.world.set_block(*AHEAD, "crafting_table")
        for item in cells_of(row):
            scene.player.give(item)
        assert scene.player.craft(grid) == made and scene.loot() == dict([made]), name
        for y, x in itertools.product(range(3), repeat=2):
            spoilt = [list(line) for line in grid]
            spoilt[y][x] = "bone"
            assert scene.player.match_recipe(spoilt) is None, spoilt


def test_a_shape_does_not_match_upside_down_or_spread_out(scene):
    assert scene.player.match_recipe([["coal"], ["stick"]]) == ("torch", 4)
    for grid in ([["stick"], ["coal"]], [["coal", "stick"]], [["coal"], [None], ["stick"]], [[None]]):
        assert scene.player.match_recipe(grid) is None


def test_a_redstone_torch_and_a_bed_of_mixed_wool(scene):
    assert scene.player.match_recipe([["redstone"], ["stick"]]) == ("redstone_torch", 1)
    wools = ["red_wool", "cyan_wool", "white_wool"]
    assert scene.player.match_recipe([wools, ["planks"] * 3]) == ("bed", 1)
    scene.world.set_block(*AHEAD, "crafting_table")
    for item in wools + ["planks"] * 3:
        scene.player.give(item)
    scene.step(craft="bed")
    assert scene.loot() == {"bed": 1}


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ([["planks"] * 3, ["planks", None, "planks"], ["planks"] * 3], "crafting table"),
        ([["log"]], "needs 1 log"),
        ([["planks"]], "No recipe"),
        ([["planks"], ["planks", None]], "equal rows"),
    ],
)
def test_a_grid_that_cannot_be_crafted_says_why_and_costs_nothing(scene, grid, message):
    scene.player.give("planks", 8)
    with pytest.raises(ValueError, match=message):
        scene.player.craft(grid)
    assert scene.loot() == {"planks": 8}


def test_no_row_exceeds_the_most_that_the_rules_allow_for():
    assert max(row.catches for row in content().blocks) == fire._MAX_FLAMMABILITY
    assert max(row.half_width for row in content().kinds if not row.dimensional) == pushing._WIDEST
    assert max(craters._reach(row.blast) for row in content().kinds) <= 7
