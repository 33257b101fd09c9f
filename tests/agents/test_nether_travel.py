"""The skills that cross the Nether."""

import math

import pytest
from voxelgym_agents import make_expert
from voxelgym_agents.skills.actions import ActionSet
from voxelgym_agents.skills.nether_travel import NetherTraveller

import voxelgym
from voxelgym import Block

NETHER = {"dimension": "nether"}


class Trial:
    def __init__(self, seed=0, task="Fortress", **options):
        self.env = voxelgym.VoxelEnv(task, **{"mobs": False, "obs": ["pose"]} | options)
        self.env.reset(seed=seed)
        self.world, self.player, self.actions = self.env.world, self.env.world.players[0], ActionSet(self.env)
        self.traveller = NetherTraveller(self.world, self.actions)

    def clear_a_hall(self):
        """Leaves the player at (0, 64, 0) on a small floor, high over lava."""
        self.world.fill((-24, 50, -24), (24, 84, 44), "air", **NETHER)
        self.world.fill((-1, 63, -1), (1, 63, 1), "netherrack", **NETHER)
        self.player.pos = (0.5, 64, 0.5)

    def run(self, script):
        """Returns what the script does."""
        try:
            while True:
                self.env.step(self.actions.encode(next(script)))
        except StopIteration as end:
            return end.value


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "start"), [(1, "nether"), (6, "fortress")])
def test_it_reaches_a_spawner_and_comes_back_unhurt(seed, start):
    trial = Trial(seed, start=start)
    home, spawner = trial.player.pos, trial.world.locate("blaze_spawner")
    assert trial.run(trial.traveller.go_to_spawner()) and math.dist(trial.player.pos, spawner) < 12
    assert trial.run(trial.traveller.go_back()) and math.dist(trial.player.pos, home) < 1
    assert trial.player.health == 20


@pytest.mark.slow
def test_the_expert_of_fortress_gets_a_rod():
    env = voxelgym.VoxelEnv("Fortress", obs=["pose"])
    (_, info), expert, is_over = env.reset(seed=3), make_expert(env), False
    while not is_over:
        _, _, terminated, truncated, info = env.step(expert(None))
        is_over = terminated or truncated
    assert info["is_success"] and env.world.players[0].achievements == ["fortress", "blaze", "blaze_rod"]


def test_it_tunnels_round_buried_lava():
    trial = Trial()
    trial.world.fill((-8, 56, -8), (8, 72, 20), "netherrack", **NETHER)
    trial.world.fill((0, 64, 0), (0, 65, 0), "air", **NETHER)
    trial.world.fill((-1, 63, 5), (1, 66, 5), "lava", **NETHER)
    trial.player.pos = (0.5, 64, 0.5)
    assert trial.run(trial.traveller.go_to((0, 64, 12)))
    assert not (trial.world.get_blocks((-8, 56, -8), (8, 72, 20), **NETHER) == Block.FLOWING_LAVA).any()
    assert (trial.world.get_blocks((-8, 56, -8), (8, 72, 20), **NETHER) == Block.LAVA).sum() == 12


def test_it_strikes_back_a_ghasts_fireballs_from_its_bridge():
    trial = Trial()
    trial.clear_a_hall()
    ghast = trial.world.spawn("ghast", (16.5, 72, 30.5), **NETHER)
    assert trial.run(trial.traveller.go_to((0, 67, 30)))
    assert trial.player.health == 20 and not ghast.exists


def test_it_does_not_hit_a_pigman_that_stands_in_the_way_of_its_digging():
    trial = Trial()
    trial.world.fill((-8, 56, -8), (8, 72, 20), "netherrack", **NETHER)
    trial.world.fill((0, 64, 0), (0, 65, 1), "air", **NETHER)
    trial.player.pos = (0.5, 64, 0.5)
    pigman = trial.world.spawn("zombie_pigman", (0.5, 64, 1.5), **NETHER)
    assert trial.run(trial.traveller.go_to((0, 64, 8))) and pigman.health == 20


def test_it_runs_down_a_skeleton_on_a_fortresss_bridge():
    trial = Trial(2)
    x, y, z = trial.world.locate("fortress")
    trial.player.pos = (x + 0.5, y, z - 8.5)
    skeleton = trial.world.spawn("skeleton", (x + 0.5, y, z + 2.5), **NETHER)
    assert trial.run(trial.traveller.go_to((x, y, z + 9))) and skeleton.health == 0 and trial.player.health > 12


def test_it_gives_up_a_gap_that_it_has_no_blocks_for():
    trial = Trial(task={"extends": "Fortress", "name": "Empty", "replaces": ["start"]})
    trial.clear_a_hall()
    assert not trial.run(trial.traveller.go_to((0, 64, 30))) and trial.player.pos[1] == 64


def test_it_leaves_its_bridge_until_a_skeleton_ahead_has_despawned():
    trial = Trial()
    trial.clear_a_hall()
    trial.world.fill((0, 63, -20), (0, 63, 30), "netherrack", **NETHER)
    trial.world.fill((-1, 63, 30), (5, 63, 36), "nether_brick", **NETHER)
    trial.player.pos, traveller = (0.5, 64, 8.5), trial.traveller
    skeleton = trial.world.spawn("skeleton", (4.5, 64, 31.5), **NETHER)
    traveller.trail, traveller._retreats_left, traveller._deadline = [(0, 64, -18), (0, 64, 0)], 1, 2000
    assert trial.run(traveller._travel((0, 64, 33), wary=True))
    assert not skeleton.exists and trial.player.health == 20 and traveller._retreats_left == 0


def test_with_its_rods_it_withdraws_out_of_the_blazes_range():
    trial = Trial(6)
    spawner = trial.world.locate("blaze_spawner")
    assert trial.run(trial.traveller.go_to_spawner())
    trial.world.spawn("item", trial.player.pos, item="blaze_rod", **NETHER)
    assert trial.run(trial.traveller.fetch_rods(1)) and math.dist(trial.player.pos, spawner) > 33
