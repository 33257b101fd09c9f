"""Furnaces, chests and signs, and moving stacks about."""

import random
from collections import Counter

import pytest
from scenes import AHEAD, Scene

from voxelgym import Block

INPUT, FUEL, OUTPUT = ((AHEAD, slot) for slot in range(3))
FUELS = {
    "coal": 1600,
    **dict.fromkeys(("planks", "log", "crafting_table", "chest", "bookshelf", "wooden_stairs"), 300),
    **dict.fromkeys((f"wooden_{tool}" for tool in ("sword", "shovel", "pickaxe", "axe", "hoe")), 200),
    "stick": 100,
    "sapling": 100,
    "lava_bucket": 20000,
}
RESULTS = {
    "iron_ore": ("iron_ingot", 0.7),
    "gold_ore": ("gold_ingot", 1),
    "diamond_ore": ("diamond", 1),
    "sand": ("glass", 0.1),
    "cobblestone": ("stone", 0.1),
    "log": ("coal", 0.15),
    **{meat: (f"cooked_{meat}", 0.35) for meat in ("porkchop", "beef", "chicken", "mutton")},
}


def facing(block, contents=(), carried=(), **options):
    """A scene with a container in the crosshair, and the view of it."""
    scene = Scene(**options)
    scene.world.set_block(*AHEAD, block)
    container = scene.world.container(*AHEAD)
    for item, count in dict(contents).items():
        assert container.put(item, count) == count
    for item, count in dict(carried).items():
        assert scene.player.give(item, count) == count
    return scene, container


def inside(container):
    return sum((Counter({item: count}) for item, count, _ in filter(None, container.slots)), Counter())


def test_an_item_takes_200_ticks_in_a_lit_furnace():
    scene, furnace = facing("furnace", {"iron_ore": 2, "coal": 2})
    scene.step()
    assert (furnace.burn_ticks, furnace.cook_ticks, scene.world.get_block(*AHEAD)) == (1600, 1, Block.LIT_FURNACE)
    assert scene.until(lambda: furnace.count("iron_ingot")) == 199
    assert furnace.slots == (("iron_ore", 1, 0), ("coal", 1, 0), ("iron_ingot", 1, 0))
    assert scene.until(lambda: furnace.count("iron_ingot") == 2) == 200


def test_fuel_burns_to_the_end_and_no_more_is_taken():
    scene, furnace = facing("furnace", {"sand": 1, "planks": 3})
    scene.step()
    assert scene.until(lambda: scene.world.get_block(*AHEAD) == Block.FURNACE) == 300
    assert inside(furnace) == {"planks": 2, "glass": 1}


def test_a_furnace_keeps_its_facing_as_it_lights():
    scene = Scene()
    scene.world.set_block(*AHEAD, "furnace", 4)
    scene.player.give("sand"), scene.player.give("coal")
    scene.step(smelt="sand")
    assert (scene.world.get_block(*AHEAD), scene.world.get_data(*AHEAD)) == (Block.LIT_FURNACE, 4)


@pytest.mark.parametrize(("fuel", "ticks"), FUELS.items())
def test_fuels(fuel, ticks):
    scene, furnace = facing("furnace", {"sand": 1, fuel: 1})
    scene.step()
    assert furnace.burn_ticks == ticks
    assert furnace.slots[1] == (("bucket", 1, 0) if fuel == "lava_bucket" else None)


@pytest.mark.parametrize(
    ("fuel", "count", "made"), [("coal", 1, 8), ("planks", 2, 3), ("stick", 4, 2), ("stick", 1, 0)]
)
def test_what_fuel_is_good_for(fuel, count, made):
    scene, furnace = facing("furnace", {"sand": 10, fuel: count}, ticks_per_step=20)
    scene.step(100)
    assert (furnace.count("glass"), furnace.count("sand"), furnace.cook_ticks) == (made, 10 - made, 0)


@pytest.mark.parametrize("raw", RESULTS)
def test_results_and_their_experience(raw):
    result, xp = RESULTS[raw]
    scene, furnace = facing("furnace", {raw: 20, "lava_bucket": 1}, ticks_per_step=20)
    scene.step(200)
    assert furnace.slots[2] == (result, 20, 0) and scene.player.xp == 0
    scene.step(take=result, amount="stack")
    assert scene.carried() == {result: 20} and scene.player.xp == round(20 * xp)


def test_a_furnace_with_another_output_in_the_way_stays_cold():
    scene, furnace = facing("furnace", {"sand": 1, "stick": 4}, ticks_per_step=20)
    scene.step(11)
    furnace.put("iron_ore")
    scene.step(11)
    assert inside(furnace) == {"iron_ore": 1, "stick": 2, "glass": 1} and furnace.burn_ticks == 0


def test_taking_the_input_resets_the_progress():
    scene, furnace = facing("furnace", {"sand": 1, "coal": 1})
    scene.step(150)
    scene.step(take="sand")
    scene.step(store="sand")
    assert furnace.cook_ticks == 1


def test_the_smelt_verb_loads_just_enough_fuel_and_collects():
    scene, furnace = facing("furnace", carried={"iron_ore": 9, "coal": 5}, ticks_per_step=20)
    scene.step(smelt="iron_ore", amount="stack")
    assert scene.carried() == {"coal": 3}
    scene.step(89)
    scene.step(smelt="iron_ore")
    assert scene.carried() == {"coal": 3, "iron_ingot": 9} and scene.player.xp == 6 and not inside(furnace)


def test_the_smelt_verb_returns_the_bucket():
    scene, _ = facing("furnace", carried={"sand": 1, "lava_bucket": 1})
    scene.step(2, smelt="sand")
    assert scene.carried() == {"bucket": 1}


def test_a_furnace_takes_only_what_smelts_or_burns():
    scene, furnace = facing("furnace", carried={"dirt": 5, "coal": 5})
    scene.step(store="dirt")
    scene.step(store="coal")
    assert furnace.slots == (None, ("coal", 1, 0), None) and furnace.put("dirt") == 0
    assert [scene.player.move(0, slot) for slot in (INPUT, FUEL, OUTPUT)] == [0, 0, 0]
    assert [scene.player.move(1, slot) for slot in (INPUT, FUEL, OUTPUT)] == [0, 4, 0]


def test_storing_and_taking_one_or_a_stack():
    scene, chest = facing("chest", carried={"dirt": 100})
    counts = []
    for verb, amount in (("store", "one"), ("store", "stack"), ("take", "one"), ("take", "stack")):
        scene.step(**{verb: "dirt"}, amount=amount)
        counts.append((chest.count("dirt"), scene.player.count("dirt")))
    assert counts == [(1, 99), (65, 35), (64, 36), (0, 100)]


def test_a_chest_has_27_slots_and_must_be_in_the_crosshair():
    scene, chest = facing("chest", carried={"stone": 1})
    assert chest.put("egg", 1000) == 27 * 16 and len(chest.slots) == 27
    scene.step(store="stone")
    scene.player.yaw = 180
    scene.step(take="egg")
    assert scene.carried() == {"stone": 1}


def test_a_full_inventory_takes_only_what_fits():
    scene, chest = facing("chest", {"dirt": 10, "log": 1}, {"dirt": 36 * 64 - 3})
    scene.step(take="dirt", amount="stack")
    scene.step(take="log")
    assert inside(chest) == {"dirt": 7, "log": 1} and not scene.dropped()


def test_a_tool_keeps_its_wear_in_a_chest_and_when_spilt():
    scene, chest = facing("chest", break_speed=100)
    scene.hold("iron_axe")
    scene.dig("log", cell=(0, 65, 1))
    scene.step(store="iron_axe")
    assert chest.slots[0] == ("iron_axe", 1, 1)
    scene.until(lambda: scene.world.get_block(*AHEAD) == Block.AIR, attack=True)
    scene.step(20)
    scene.until(lambda: scene.player.count("iron_axe"), 40, forward=True)
    assert ("iron_axe", 1, 1) in scene.player.slots


@pytest.mark.parametrize(
    ("block", "contents", "spilt"),
    [
        ("chest", {"dirt": 26 * 64, "egg": 3}, {"dirt": 26 * 64, "egg": 3}),
        ("furnace", {"sand": 5, "coal": 3}, {"sand": 4, "coal": 2, "glass": 1}),
    ],
)
def test_breaking_a_container_spills_it(block, contents, spilt):
    scene, container = facing(block, contents, {"iron_pickaxe": 1}, break_speed=100)
    scene.step(200)
    scene.until(lambda: scene.world.get_block(*AHEAD) == Block.AIR, attack=True)
    assert scene.dropped() == spilt | {block: 1}
    with pytest.raises(ValueError, match="no chest or furnace"):
        container.count("dirt")
    scene.world.set_block(*AHEAD, block)
    assert not inside(container) and container.burn_ticks == 0


def test_a_block_set_over_a_container_does_not_inherit_its_contents():
    scene, _ = facing("chest", {"dirt": 500})
    scene.world.set_block(*AHEAD, "furnace")
    assert scene.world.container(*AHEAD).slots == (None, None, None)


def test_moving_splits_merges_and_swaps():
    scene, chest = facing("chest", {"dirt": 60}, {"dirt": 10, "log": 2, "iron_boots": 1})
    player = scene.player
    assert [player.move(0, 20, 3), player.move(0, (AHEAD, 0)), player.move(0, 0), player.move(8, 0)] == [3, 4, 0, 0]
    assert [player.move(1, (AHEAD, 0), 1), player.move(1, (AHEAD, 0))] == [0, 2]
    assert [player.move(0, 39), player.move(2, 36), player.move(2, 39), player.move(39, 0)] == [0, 0, 1, 0]
    filled = {slot: stack[:2] for slot, stack in enumerate(player.slots) if stack}
    assert filled == {0: ("dirt", 3), 1: ("dirt", 64), 20: ("dirt", 3), 39: ("iron_boots", 1)}
    assert inside(chest) == {"log": 2}


def test_moving_a_furnace_output_pays_its_experience():
    scene, _ = facing("furnace", {"gold_ore": 1, "coal": 1})
    scene.step(200)
    assert scene.player.move(OUTPUT, 5) == 1 and scene.player.xp == 1


@pytest.mark.parametrize("target", [40, -1, (AHEAD, 27), ((0, 65, 9), 0), ((0, 63, 0), 0), (AHEAD,), "hand"])
def test_a_move_to_nowhere_is_refused(target):
    scene, _ = facing("chest", carried={"dirt": 1})
    scene.world.set_block(0, 65, 9, "chest")
    with pytest.raises(ValueError, match=r"slot|blocks from|no chest"):
        scene.player.move(0, target)
    assert scene.carried() == {"dirt": 1}


def test_a_sign_holds_four_lines_until_it_is_broken(scene):
    cell = (0, 64, 2)
    scene.world.set_block(*cell, "sign")
    assert scene.world.sign(*cell) == ("",) * 4
    scene.player.write_sign(cell, ["fifteen letters", "", "é ⛏"])
    for lines in (["sixteen letters!"], [""] * 5, "text", ["a\nb"], [1]):
        with pytest.raises(ValueError, match="sign"):
            scene.player.write_sign(cell, lines)
    assert scene.world.sign(*cell) == ("fifteen letters", "", "é ⛏", "")
    scene.player.pitch = 25
    scene.until(lambda: scene.world.get_block(*cell) == Block.AIR, attack=True)
    scene.world.set_block(*cell, "sign")
    assert scene.world.sign(*cell) == ("",) * 4 and scene.loot() == {"sign": 1}


def test_containers_outlast_a_long_trip_and_a_snapshot():
    scene, _ = facing("furnace", {"sand": 2, "coal": 1})
    scene.world.fill((-5, 64, 5), (4, 64, 24), "chest")
    for z in range(5, 25):
        for x in range(-5, 5):
            scene.world.container(x, 64, z).put("dirt", 10 * z + x)
    scene.world.set_block(2, 64, 0, "sign")
    scene.player.write_sign((2, 64, 0), ["home"])
    scene.step(50)
    for x in range(200, 5000, 200):
        scene.player.pos = (x, 64, 0)
        scene.step()
    other = Scene(seed=3)
    other.env.restore(scene.env.snapshot())
    other.player.pos = (0.5, 64, 0.5)
    other.step(350)
    assert inside(other.world.container(*AHEAD)) == {"glass": 2} and other.world.sign(2, 64, 0)[0] == "home"
    for z in range(5, 25):
        assert [other.world.container(x, 64, z).count("dirt") - 10 * z for x in range(-5, 5)] == list(range(-5, 5))


RECIPES = {
    "planks": {"log": -1, "planks": 4},
    "stick": {"planks": -2, "stick": 4},
    "iron_block": {"iron_ingot": -9, "iron_block": 1},
    "iron_ingot": {"iron_block": -1, "iron_ingot": 9},
    "iron_helmet": {"iron_ingot": -5, "iron_helmet": 1},
    "bucket": {"iron_ingot": -3, "bucket": 1},
}
LIMITS = {"iron_helmet": 1, "leather_helmet": 1, "bucket": 16, "egg": 16}


@pytest.mark.parametrize("seed", range(12))
def test_no_action_makes_or_loses_items(seed):
    """Each run is too short for the furnace to finish an item, so it accounts only for the fuel that it lights."""
    rng, behind = random.Random(seed), (0, 65, -2)
    scene, furnace = facing("furnace")
    scene.world.set_block(*behind, "chest")
    scene.world.set_block(2, 64, 0, "crafting_table")
    chest, player = scene.world.container(*behind), scene.player
    items = [*RECIPES, "log", "coal", "sand", "egg", "leather_helmet"]
    for item in rng.choices(items, k=4 * seed + 8):
        player.give(item, rng.randint(1, 2 * LIMITS.get(item, 64)))
        chest.put(rng.choice(items), rng.randint(0, seed))
    slots = [*range(40), *[INPUT, FUEL, OUTPUT] * 4, *((behind, slot) for slot in range(27))]
    before, seen = scene.loot() + inside(chest), set()
    for _ in range(190):
        for _ in range(2):
            player.move(rng.choice(slots), rng.choice(slots), rng.choice([None, rng.randint(1, 64)]))
        verb, item = rng.choice(["craft", "equip", "wear", "smelt", "store", "take", "drop"]), rng.choice(items)
        player.yaw, burning = rng.choice([0, 180]), furnace.burn_ticks
        scene.step(**{verb: verb == "drop" or item}, amount=rng.choice(["one", "stack"]))
        after = scene.loot() + inside(chest) + inside(furnace)
        change = Counter(after)
        change.subtract(before)
        if verb == "craft" and item in RECIPES:
            times = -(-change[item] // RECIPES[item][item])
            change.subtract({name: times * count for name, count in RECIPES[item].items()})
        left = [(FUELS.get(name), count) for name, count in change.items() if count]
        assert left == ([(furnace.burn_ticks, -1)] if furnace.burn_ticks > burning else []), (verb, item, change)
        stacks = (*player.slots, *chest.slots, *furnace.slots)
        assert all(count <= LIMITS.get(name, 64) for name, count, _ in filter(None, stacks))
        before = after
        seen.add(stacks)
    assert len(seen) > 50


@pytest.mark.parametrize(("target", "count"), [(99, None), (0, 0)])
def test_a_refused_move_leaves_the_state_as_it_was(scene, target, count):
    scene.world.set_block(0, 64, 2, "chest")
    before = scene.env.unwrapped.state_hash()
    with pytest.raises(ValueError, match="whole number"):
        scene.player.move(((0, 64, 2), 0), target, count)
    assert scene.env.unwrapped.state_hash() == before
