"""A maze and a trail on a server: what a client generates, predicts and is told."""

import dataclasses

import pytest
from net_scenes import Table

from voxelgym import Block
from voxelgym.api.base_env import make_config
from voxelgym.net.task_sync import config_from_rules, rules_message
from voxelgym.net.wire import ProtocolError
from voxelgym.sim.world.read_region import read_blocks


def blocks_of(session, corner, size):
    return read_blocks(session.client.state.prediction.world, corner, size)


def test_a_client_has_each_episodes_maze_and_target():
    with Table("Maze", maze_size=(8, 9), max_episode_steps=12) as table:
        session, plans = table.join(), set()
        for _ in range(3):
            seed = table.world.seed
            while table.world.seed == seed:
                table.step()
            table.step(3)
            wanted = table.world.get_blocks((0, 63, 0), (39, 66, 39))
            assert (blocks_of(session, (0, 63, 0), (40, 4, 40)) == wanted).all()
            assert session.client.state.player.caption.sentence == table.world.instruction
            plans.add(wanted.tobytes())
        assert len(plans) == 3


def test_a_client_sees_the_marker():
    with Table("Return", terrain="flat") as table:
        assert (blocks_of(table.join(), (-4, 64, -4), (9, 3, 9)) == Block.RED_WOOL).sum() == 2


@pytest.mark.parametrize(
    "change", [{"size": (9, 4)}, {"size": ()}, {"height": 99}, {"walls": ("lava",)}, {"terrain": 0}]
)
def test_a_client_refuses_a_maze_that_no_task_could_have(change):
    rules = dataclasses.replace(rules_message(make_config("Maze", {}), 0.1, True), **change)
    with pytest.raises(ProtocolError, match="maze"):
        config_from_rules(rules, ())
