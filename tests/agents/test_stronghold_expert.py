"""Stronghold's expert, and its skills: following an eye, shafts, and the way into the End."""

import gymnasium as gym
import pytest
from voxelgym_agents import make_expert
from voxelgym_agents.skills.actions import ActionSet
from voxelgym_agents.skills.shafts import ascend, descend, find_shaft
from voxelgym_agents.skills.stronghold import StrongholdSeeker
from voxelgym_agents.skills.supplies import Supplies
from voxelgym_agents.skills.tool_saving import ToolSavingController
from voxelgym_agents.skills.upkeep import Upkeep

import voxelgym


class Player:
    """Speedrun's player on flat stone, with a kit."""

    def __init__(self, seed=0):
        self.env = voxelgym.VoxelEnv("Speedrun", terrain="flat", mobs=False)
        self.env.reset(seed=seed)
        self.world, self.body, self.actions = self.env.world, self.env.world.players[0], ActionSet(self.env)
        for item, count in {"iron_pickaxe": 1, "eye_of_ender": 14, "cobblestone": 64}.items():
            self.body.give(item, count)
        self.supplies = Supplies(ToolSavingController(self.world, self.actions))
        self.seeker = StrongholdSeeker(self.supplies, Upkeep(self.supplies))

    def run(self, script, limit=3000):
        for _ in range(limit):
            try:
                self.env.step(self.actions.encode(next(script)))
            except StopIteration as stop:
                return stop.value
        raise AssertionError(f"the script took over {limit} steps")


@pytest.mark.slow
def test_the_expert_succeeds_on_the_first_test_seed():
    with gym.make_vec("voxelgym/Stronghold-v0", 1, num_threads=1) as envs:
        assert voxelgym.evaluate(envs, make_expert(envs), episodes=1)["successes"] == [True]


def test_one_throw_finds_the_portal_and_the_eye_is_fetched_from_a_high_tree():
    player = Player(seed=2)  # its eye does not break
    player.run(player.seeker.thrower.throw())
    player.world.fill((-20, 71, -20), (20, 72, 20), "leaves", 4)
    player.run(player.seeker.thrower.watch())
    while player.seeker.thrower.is_eye_out():
        player.run(player.seeker.thrower.fetch())
    assert player.run(player.seeker.find()) and player.seeker.hole == player.world.locate("portal_room")
    assert player.body.count("eye_of_ender") == 14 and player.body.pos[1] == 64


def test_it_digs_down_uses_only_the_eyes_that_are_needed_and_enters_the_end():
    player = Player(seed=1)
    x, _, z = player.world.locate("portal_room")
    player.body.pos = (x + 20.3, 64, z + 20.6)
    assert player.run(player.seeker.find())
    spare = player.body.count("eye_of_ender") - player.seeker.eyes_needed()
    assert player.run(player.seeker.enter())
    assert (player.body.dimension, player.body.count("eye_of_ender"), player.body.health) == ("end", spare, 20)


def test_shafts_lead_down_from_the_sea_and_up_into_it():
    player = Player()
    player.world.fill((-30, 48, -30), (30, 63, 30), "water")
    player.world.fill((-30, 45, -30), (30, 47, 30), "gravel")
    shaft = find_shaft(player.supplies.walker, (0, 30, 0))
    player.run(descend(player.supplies.controller, shaft))
    assert (player.supplies.controller.feet, player.body.air, player.body.health) == ((0, 30, 0), 300, 20)
    player.world.fill((5, 30, 0), (5, 31, 0), "air")
    player.body.pos = (5.5, 30, 0.5)
    player.run(ascend(player.supplies.controller))
    assert player.body.pos[1] > 47.5 and player.body.health > 10
