"""The expert of Portal, and the skills that go through a portal either way."""

import pytest
from portal_scenes import build_portal, portal_cells
from scenes import Scene, make_vec
from voxelgym_agents import make_expert
from voxelgym_agents.skills.actions import ActionSet
from voxelgym_agents.skills.portals import Portal, Portals, enter_nether
from voxelgym_agents.skills.supplies import Supplies
from voxelgym_agents.skills.tool_saving import ToolSavingController
from voxelgym_agents.skills.upkeep import Upkeep
from voxelgym_agents.skills.world_around import around_player

import voxelgym

ENDLESS = {"extends": "Portal", "name": "Portals", "success": {"event": "entered", "of": "end"}}


def equipped(scene):
    supplies = Supplies(ToolSavingController(around_player(scene.world), ActionSet(scene.env)))
    return supplies, Portals(supplies.walker)


def run(scene, script):
    for action in script:
        scene.step(name=action)


def test_the_expert_earns_every_milestone_on_the_first_test_seeds():
    with make_vec("Portal", 3, num_threads=1) as envs:
        result = voxelgym.evaluate(envs, make_expert(envs), episodes=3)
    assert result["successes"] == [True] * 3 and min(result["returns"]) > 2.9


@pytest.mark.parametrize("seed", [0, 1])
def test_the_skills_go_there_and_back_twice_and_keep_the_water(seed):
    scene = Scene(ENDLESS, seed, terrain="biomes", actions="discrete")
    supplies, portals = equipped(scene)
    for _ in range(2):
        run(scene, enter_nether(supplies, Upkeep(supplies), portals))
        assert scene.player.dimension == "nether" and not portals.is_inside()
        run(scene, portals.enter())
        assert scene.player.dimension == "overworld" and not portals.is_inside()
    assert scene.player.count("water_bucket") == 1


def test_a_portal_that_has_gone_out_is_relit():
    scene = Scene(ENDLESS, actions="discrete")
    inside, (_, portals) = build_portal(scene.world, (5, 64, 5), along="z"), equipped(scene)
    scene.world.fill(*inside, "air")
    portals.known["overworld"] = Portal.at(inside[0], along_z=True)
    run(scene, portals.enter())
    assert scene.player.dimension == "nether" and len(portal_cells(scene.world, *inside)) == 6
