"""The skills that hunt blazes and endermen, and the Defender among the mobs of the Nether and the End."""

import itertools

import pytest
from scenes import ARMOUR_PIECES, MIDNIGHT
from voxelgym_agents.skills.actions import ActionSet
from voxelgym_agents.skills.blaze_hunting import BlazeHunter
from voxelgym_agents.skills.pearl_hunting import PearlHunter
from voxelgym_agents.skills.supplies import Supplies
from voxelgym_agents.skills.tool_saving import ToolSavingController
from voxelgym_agents.skills.upkeep import Upkeep
from voxelgym_agents.skills.world_around import around_player

import voxelgym


class Hunt:
    """A player of Speedrun with iron armour, an iron sword and food, on flat ground at midnight."""

    def __init__(self, **options):
        self.env = voxelgym.VoxelEnv("Speedrun", **{"terrain": "flat", "mobs": False, "start_time": MIDNIGHT} | options)
        self.env.reset(seed=voxelgym.TRAIN_SEEDS[0])
        self.world, self.player, self.actions = self.env.world, self.env.world.players[0], ActionSet(self.env)
        for item in (*(f"iron_{piece}" for piece in ARMOUR_PIECES), "iron_sword", *["cooked_beef"] * 8):
            self.player.give(item)
        self.play(f"wear_iron_{piece}" for piece in ARMOUR_PIECES)
        self.supplies = Supplies(ToolSavingController(around_player(self.world), self.actions))
        self.defender = self.supplies.defender

    def play(self, script, most=3000):
        for action in itertools.islice(script, most):
            self.env.step(self.actions.encode(action))

    def guard(self, action, steps):
        """Repeats an action under the Defender's watch."""
        scripts = (self.defender.protect(iter([action] * steps)) for _ in itertools.count())
        self.play(itertools.chain.from_iterable(scripts), steps)

    def ahead(self, kind, distance, rise=0):
        self.player.pos, self.player.yaw, self.player.pitch = (0.5, 64, 0.5), 0, 0
        return self.world.spawn(kind, (0.5, 64 + rise, 0.5 + distance))


def test_the_defender_holds_a_blow_that_would_hit_a_calm_pigman():
    hunt = Hunt()
    pigman = hunt.ahead("zombie_pigman", 2)
    assert hunt.defender.threat() is None
    hunt.guard("attack", 3)
    assert pigman.health == 20 and not pigman.angry


def test_the_defender_looks_away_from_an_enderman():
    hunt = Hunt()
    enderman = hunt.ahead("enderman", 6)
    hunt.guard("noop", 12)
    assert not enderman.angry and hunt.player.pitch == 15


@pytest.mark.parametrize("kind", ["zombie_pigman", "enderman", "blaze"])
def test_the_defender_kills_a_mob_that_is_after_the_player(kind):
    hunt = Hunt()
    mob = hunt.ahead(kind, 2.8)
    hunt.play(["turn_down", "attack"])
    hunt.guard("noop", 200)
    assert mob.health == 0 and hunt.player.health > 14


def test_the_defender_strikes_a_ghasts_fireball_back():
    hunt = Hunt()
    fireball = hunt.ahead("ghast_fireball", 14, rise=1)
    hunt.player.yaw, fireball.vel = 120, (0, 0, -0.1)
    hunt.guard("noop", 30)
    assert fireball.vel[2] > 1 and hunt.player.health == 20


def test_the_blaze_hunter_collects_rods_at_a_spawner():
    hunt = Hunt(start="fortress", mobs=True)
    (x, y, z), (from_x, deck, from_z) = (hunt.world.locate(name) for name in ("blaze_spawner", "fortress"))
    dx, dz = (x > from_x) - (x < from_x), (z > from_z) - (z < from_z)
    hunt.player.pos = x - 10 * dx + 0.5, deck + 1, z - 10 * dz + 0.5
    hunt.play(BlazeHunter(hunt.supplies.controller).collect_rods(2), 5000)
    assert hunt.player.count("blaze_rod") >= 2 and hunt.player.health > 0 and "blaze" in hunt.player.achievements
    assert hunt.world.get_block(x, y, z, dimension="nether") == voxelgym.Block.SPAWNER


def test_the_blaze_hunter_gives_up_where_there_is_no_spawner():
    assert list(BlazeHunter(Hunt().supplies.controller).collect_rods(1)) == []


def test_the_pearl_hunter_calls_endermen_and_picks_up_a_pearl():
    hunt = Hunt()
    for x, z in itertools.product((-25, 25), (-20, -7, 7, 20)):
        hunt.world.spawn("enderman", (x, 64, z))
    hunt.play(PearlHunter(hunt.supplies, Upkeep(hunt.supplies)).collect_pearls(1))
    assert hunt.player.count("ender_pearl") >= 1 and hunt.player.health > 10
