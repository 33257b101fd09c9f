"""A world with dimensions on a server: players, spectators and saved maps in the Nether and the End."""

import dataclasses

import numpy as np
import pytest
from net_scenes import FLAT, Table
from scenes import Scene

from voxelgym import Block, Kind
from voxelgym.api.base_env import make_config
from voxelgym.net import messages as m
from voxelgym.net.client import ClientState
from voxelgym.net.delta_fields import ENTITY
from voxelgym.net.replication import Replicator, WorldFrame
from voxelgym.net.task_sync import config_from_rules, rules_message
from voxelgym.net.wire import ProtocolError
from voxelgym.play.item_screens import ContainerScreen


def put_in_room(world, player, dimension):
    world.fill((-4, 99, -4), (4, 99, 8), "stone", dimension=dimension)
    world.fill((-4, 100, -4), (4, 104, 8), "air", dimension=dimension)
    player.dimension, player.pos, player.yaw, player.invulnerable = dimension, (0.5, 100, 0.5), 0, True


def kinds_known(session):
    return sorted(
        Kind(kind).name.lower() for kind in np.frombuffer(session.state.image.entities, ENTITY.dtype)["kind"] if kind
    )


def test_only_a_world_with_dimensions_has_new_rules_messages():
    assert rules_message(make_config("Sandbox-v0", {}), 0.1, True).KIND == 17 and ENTITY.width == 15
    for task in ("Sandbox-v0", "Maze"):
        rules = rules_message(make_config(task, {"dimensions": True}), 0.1, True)
        assert rules.KIND > 26 and config_from_rules(rules, ()).options.dimensions


def test_a_player_goes_through_a_portal_and_its_moves_are_still_predicted():
    with Table("Sandbox-v1", **FLAT) as table:
        session, own = table.join(delay=2), table.world.players[0]
        table.world.fill((-1, 63, 0), (2, 67, 0), "obsidian")
        table.world.fill((0, 64, 0), (1, 66, 0), "portal", 1)
        table.step(90)
        seat = session.seats[0]
        assert seat.player.dimension == own.dimension == "nether"
        x, y, z = map(int, own.pos)
        box = (x - 6, y - 3, z - 6), (x + 6, y + 6, z + 6)
        seen, real = (world.get_blocks(*box, dimension="nether") for world in (seat.world, table.world))
        assert (seen == real).all() and Block.PORTAL in seen
        put_in_room(table.world, own, "nether")
        table.step(8)
        seat.press("forward")
        predicted, actual = [], []
        for _ in range(16):
            table.step()
            predicted.append(seat.player.pos)
            actual.append(own.pos)
        assert actual[-1] in predicted[:-1] and actual[-1][2] > 2 and session.draw().any()


def test_a_team_is_split_across_dimensions_and_a_spectator_follows_either():
    with Table("Sandbox-v1", num_agents=2, **FLAT) as table:
        world, home, away, watcher = table.world, table.join(), table.join(), table.join(m.NO_SEAT)
        put_in_room(world, world.players[1], "nether")
        world.spawn("pig", (3, 64, 3))
        world.spawn("zombie_pigman", (3, 100, 3), dimension="nether")._body.anger_timer = 500
        world.set_block(0, 101, 2, "chest", dimension="nether")
        world.container(0, 101, 2, dimension="nether").put("blaze_rod", 2)
        table.step(3)
        assert kinds_known(home) == kinds_known(watcher) == ["pig", "player"]
        assert kinds_known(away) == ["player", "zombie_pigman"]
        assert np.frombuffer(away.state.image.entities, ENTITY.dtype)["anger_timer"].any()
        away.seats[0].press("use")
        assert isinstance(away.seats[0].screen, ContainerScreen)
        away.seats[0].player.move(((0, 101, 2), 0), 0)
        watcher.seats[0].press("2")
        table.step(3)
        assert world.players[1].count("blaze_rod") == 2 and kinds_known(watcher) == kinds_known(away)
        assert watcher.seats[0].position_text == "nether  x 0.5  y 100.0  z 0.5"


def test_a_client_in_the_end_has_the_dragon_its_crystals_and_its_death():
    with Table("Sandbox-v1", **FLAT) as table:
        session = table.join()
        put_in_room(table.world, table.world.players[0], "end")
        table.step(3)
        assert kinds_known(session) == sorted(["player", *(one.kind for one in table.world.entities())])
        (dragon,) = [one for one in table.world.entities() if one.kind == "ender_dragon"]
        dragon.health = 0
        table.step(40)
        bodies = np.frombuffer(session.state.image.entities, ENTITY.dtype)
        assert bodies["death_timer"].max() == dragon._body.death_timer > 20 and session.draw().any()


def test_a_saved_nether_is_streamed(tmp_path):
    scene = Scene("Sandbox-v1")
    put_in_room(scene.world, scene.player, "nether")
    scene.world.set_block(2, 100, 2, "gold_block", dimension="nether")
    scene.world.save(tmp_path / "world")
    with Table("Sandbox-v1", terrain=tmp_path / "world", mobs=False) as table:
        assert table.join().seats[0].world.get_block(2, 100, 2, dimension="nether") == Block.GOLD_BLOCK


def test_a_client_refuses_what_is_outside_the_dimensions_that_its_world_has():
    with Table("Sandbox-v1", **FLAT) as table:
        put_in_room(table.world, table.world.players[0], "nether")
        rules, frame = Replicator(0, True, 16).messages(WorldFrame(table.match.batch, 0), 0.05, 0, 0)
    between = frame.body.copy()
    between["x"] += 260_000
    plain = rules_message(make_config("Sandbox-v0", FLAT), 0.05, False)
    for given, sent in ((plain, frame), (rules, dataclasses.replace(frame, body=between))):
        with pytest.raises(ProtocolError, match="outside the world"):
            ClientState(given, 0, print, ()).apply(sent)


@pytest.mark.parametrize(("dimension", "border"), [("overworld", 2_000_000), ("nether", 250_000), ("end", 250_000)])
def test_an_entity_just_beyond_a_border_is_sent_as_on_it(dimension, border):
    with Table("Sandbox-v1", **FLAT) as table:
        player = table.world.players[0]
        player.dimension, player.pos = dimension, (-border, 200, border)
        body = table.world.spawn("item", player.pos, item="stick", dimension=dimension)._body
        x, z = body.x, body.z
        body.x, body.z = x - 0.5, z + 0.5
        rules, frame = Replicator(0, True, 16).messages(WorldFrame(table.match.batch, 0), 0.05, 0, 0)
    client = ClientState(rules, 0, print, ())
    client.apply(frame)
    item = np.frombuffer(client.image.entities, ENTITY.dtype)[1]
    assert (item["kind"], item["x"], item["z"]) == (Kind.ITEM, x, z)
