"""The plan of Speedrun's expert, and the skills that equip a player in the overworld."""

import pytest
from scenes import Scene, make
from voxelgym_agents import make_expert
from voxelgym_agents.experts.speedrun import _Run, bow_stages, diamond_stages, kit_stages
from voxelgym_agents.skills.actions import ActionSet
from voxelgym_agents.skills.supplies import ARMOUR, DIAMOND_ARMOUR, MEALS, Supplies
from voxelgym_agents.skills.tool_saving import ToolSavingController
from voxelgym_agents.skills.upkeep import Upkeep

import voxelgym


class Camp(Scene):
    """Speedrun on flat stone, with a kit and the skills."""

    def __init__(self, **kit):
        super().__init__("Speedrun", actions="discrete", obs=["vitals"])
        for item, count in kit.items():
            self.player.give(item, count)
        self.supplies = Supplies(ToolSavingController(self.world, ActionSet(self.env)))
        self.upkeep = Upkeep(self.supplies)

    def play(self, script):
        for name in script:
            self.step(name=name)

    def idle(self, ticks):
        self.play(self.upkeep.work(lambda: self.supplies.controller.wait(ticks), lambda: False, ticks))


@pytest.mark.slow
def test_from_empty_hands_in_a_desert_to_the_kit_for_the_nether():
    env = make("Speedrun", obs=["vitals"], start="desert").unwrapped
    env.reset(seed=voxelgym.TRAIN_SEEDS[0])
    expert, player = make_expert(env), env.world.players[0]
    while not player.count("diamond_pickaxe"):
        assert env.world.tick < 20_000 and not env.step(expert())[2]
    assert {slot[0] for slot in player.slots[36:]} == set(ARMOUR) and sum(map(player.count, MEALS)) >= 12
    assert [player.count(item) for item in ("iron_sword", "water_bucket", "flint_and_steel")] == [1, 2, 1]


@pytest.mark.parametrize(("carried", "wear"), [(1, 1), (64, 0)])
def test_stone_wears_the_cheapest_pickaxe_only_while_cobblestone_is_wanted(carried, wear):
    camp = Camp(iron_pickaxe=1, stone_pickaxe=1, cobblestone=carried)
    camp.play(camp.supplies.controller.dig((0, 63, 1)))
    assert [slot[2] for slot in camp.player.slots[:2]] == [0, wear]


def test_a_missing_sword_is_made_again():
    camp = Camp(iron_ingot=2, log=2)
    stage = kit_stages(camp.supplies)[0]
    camp.play(camp.upkeep.work(stage.script, stage.is_done, 500))
    assert camp.player.count("iron_sword") == 1


def test_it_eats_and_puts_itself_out_while_it_works():
    camp = Camp(cooked_beef=2, water_bucket=1)
    camp.player.food = 10
    camp.world.set_block(0, 64, 0, "lava")
    camp.step(name="noop")
    camp.idle(120)
    assert camp.player.health > 8 and not camp.player.on_fire
    assert camp.player.food >= 17 and camp.player.count("water_bucket") == 1


def test_a_full_inventory_loses_its_junk_and_nothing_else():
    camp = Camp(iron_pickaxe=1, wooden_pickaxe=1, cobblestone=64, gravel=64 * 29, bone=3, diamond=2)
    camp.idle(400)
    assert camp.carried() == {"iron_pickaxe": 1, "cobblestone": 64, "diamond": 2}


def test_without_armour_it_digs_in_for_the_night():
    camp = Camp(cobblestone=4)
    camp.world.time = 13_000
    script = camp.upkeep.work(lambda: iter(["forward"]), lambda: False, 10)
    camp.play(next(script) for _ in range(150))
    assert camp.player.pos[1] == 61 and camp.world.get_block(0, 63, 0) == voxelgym.Block.COBBLESTONE


def work_through(camp, stages):
    for stage in stages:
        camp.play(camp.upkeep.work(stage.script, stage.is_done, 500))


def test_diamond_armour_replaces_iron_which_is_then_junk_and_is_not_made_again():
    camp = Camp(diamond=29, iron_ingot=24, log=4, cobblestone=128, **dict.fromkeys(ARMOUR, 1))
    camp.play(camp.supplies.armour())
    work_through(camp, diamond_stages(camp.supplies, 100))
    camp.play(camp.supplies.armour())
    assert camp.supplies.worn() == set(DIAMOND_ARMOUR) and camp.player.count("iron_ingot") == 24
    assert camp.upkeep.junk() in ARMOUR


@pytest.mark.parametrize(("string", "made"), [(3, [1, 24]), (2, [0, 0])])
def test_a_bow_and_arrows_are_made_only_with_enough_string(string, made):
    camp = Camp(string=string, feather=6, flint=6, log=4)
    work_through(camp, bow_stages(camp.supplies, 500))
    assert [camp.player.count("bow"), camp.player.count("arrow")] == made


@pytest.mark.parametrize(
    ("dimension", "kit", "expected"),
    [
        ("overworld", {}, "wood"),
        ("overworld", {"diamond_pickaxe": 1, "blaze_rod": 5}, "portal"),
        ("nether", {}, "rods"),
        ("overworld", {"blaze_rod": 6}, "pearls"),
        ("overworld", {"eye_of_ender": 12}, "find"),
        ("end", {}, "dragon"),
    ],
)
def test_the_plan_goes_on_from_the_players_state(dimension, kit, expected):
    camp = Camp(**kit)
    camp.player.dimension = dimension
    names = [name for name, _ in _Run(camp.world, ActionSet(camp.env)).next_steps()]
    assert expected in names and ("portal" in names) == (expected in ("wood", "portal"))


def test_under_water_and_rock_it_digs_up_to_the_air():
    camp = Camp()
    camp.world.fill((0, 59, 0), (0, 60, 0), "water")
    camp.world.fill((0, 62, 0), (0, 63, 0), "air")
    camp.player.pos, camp.player.air = (0.5, 59, 0.5), 100
    camp.idle(150)
    assert camp.world.get_block(0, 61, 0) != voxelgym.Block.STONE and camp.player.health == 20
