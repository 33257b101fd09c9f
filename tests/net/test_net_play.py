"""What a person can do on a server, from a seat or as a spectator."""

import numpy as np
import pytest
from controls import click, tap
from net_scenes import FLAT, Table, wait_for
from scenes import AHEAD, Scene, task_file

from voxelgym import Block
from voxelgym.api.policies import load_policy
from voxelgym.net.delta_fields import ENTITY
from voxelgym.net.messages import NO_SEAT, Craft, Input, Move, Write
from voxelgym.play.item_screens import RESULT
from voxelgym.render.follow_camera import FollowCamera


@pytest.fixture
def table():
    with Table(**FLAT) as table:
        yield table


def opened(table, block, **items):
    session = table.join(delay=2)
    table.world.set_block(*AHEAD, block)
    for item, count in items.items():
        table.world.players[0].give(item, count)
    table.step(8)
    tap(session.seats[0], "use" if block != "air" else "inventory")
    return session, session.seats[0], table.world.players[0]


def test_digging_choosing_a_slot_and_placing(table):
    _, seat, player = opened(table, "dirt", log=1, planks=1)
    seat.press("attack")
    table.step(26)
    seat.release("attack")
    assert table.world.get_block(*AHEAD) == seat.world.get_block(*AHEAD) == Block.AIR
    tap(seat, "2")
    seat.look(180, 40)
    table.step()
    assert seat.player.selected == 1 and seat.player.yaw == -180 and player.selected == 0
    tap(seat, "use")
    table.step(8)
    assert player.count("planks") == 0 and player.pitch == 40 and seat.world.get_block(0, 64, -2) == Block.PLANKS


def test_crafting_shows_at_once_and_never_flickers(table):
    session, seat, player = opened(table, "crafting_table", planks=7, stick=4)
    click(seat, 0, (0, 0), (0, 1), (0, 2), 1, (1, 1), (2, 1))
    seat.press("sneak")
    click(seat, RESULT)
    for _ in range(8):
        assert seat.player.count("wooden_pickaxe") == 2
        table.step()
    assert player.slots == seat.player.slots and player.count("planks") == 1 and session.draw().any()


def test_a_tasks_own_recipe_needs_no_file(tmp_path):
    text = 'extends = "Sandbox"\nrecipes.diamond = { ingredients = { dirt = 2 } }'
    with Table(task_file(tmp_path, text), **FLAT) as table:
        _, seat, player = opened(table, "air", dirt=2)
        click(seat, 0, (0, 0), (1, 1), RESULT)
        table.step(8)
        assert player.count("diamond") == 1


def test_a_furnace_and_a_chest(table):
    session, seat, player = opened(table, "furnace", iron_ore=1, coal=1)
    click(seat, 0, (AHEAD, 0), 1, (AHEAD, 1))
    table.step(212)
    click(seat, (AHEAD, 2), 5)
    table.step(8)
    assert player.slots[5] == ("iron_ingot", 1, 0)
    table.world.set_block(*AHEAD, "chest")
    table.world.container(*AHEAD).put("log", 70)
    seat.show(None)
    table.step(4)
    tap(seat, "use")
    seat.press("sneak")
    click(seat, (AHEAD, 0), (AHEAD, 1), 5)
    table.step(8)
    assert player.count("log") == 70 and table.world.container(*AHEAD).count("iron_ingot") == 1
    table.world.set_block(*AHEAD, "air")
    table.step(4)
    session.draw()
    assert seat.screen is None


def test_one_writes_a_sign_and_another_reads_it():
    with Table(num_agents=2, **FLAT) as table:
        writer, reader = (table.join(delay=2).seats[0] for _ in range(2))
        table.world.players[0].pos, table.world.players[1].pos = (0.5, 64, 0.5), (3.5, 64, 0.5)
        table.world.set_block(0, 64, 1, "sign")
        writer.look(0, 42)
        table.step(8)
        tap(writer, "use")
        writer.type("Tréé\nx")
        table.step(8)
        assert table.world.sign(0, 64, 1) == reader.world.sign(0, 64, 1) == ("Tréé", "x", "", "")


def test_the_server_checks_each_request(table):
    session, _, player = opened(table, "air", planks=8)
    table.world.set_block(9, 64, 0, "chest")
    table.world.set_block(9, 65, 0, "sign")
    table.world.container(9, 64, 0).put("diamond")
    before, plank = player.slots, Block.PLANKS
    for request in [
        Move((9, 64, 0), 0, (), 5, 1),  # out of reach
        Write((9, 65, 0), ("far",)),
        Move((), 0, (), 36, 1),  # planks are no helmet
        Move((), 200, (1,), 0, 1),
        Craft(((plank,) * 3, (plank, 0, plank), (plank,) * 3)),  # with no table
        Craft(((Block.LOG,),)),
        Craft(((511, 0), ())),
    ]:
        session.state.prediction._send_request(request)
    table.step(10)
    assert player.slots == session.state.player.slots == before and not any(table.world.sign(9, 65, 0))


def test_more_inputs_buy_no_speed(table):
    client, _ = table.connect()
    for _ in range(20):
        for _ in range(5):
            client.transport.send(Input(walk=1))
        table.step()
    assert table.world.players[0].pos[2] < 0.5 + 20 * 0.216


def test_a_policy_has_a_seat_whenever_no_person_does():
    with Table(policy=lambda _: [[5, 5]], num_agents=2, **FLAT) as table:
        session, players = table.join(), table.world.players

        def turns():
            table.step(2)
            before = [player.yaw for player in players]
            table.step()
            return [(player.yaw - yaw) % 360 for player, yaw in zip(players, before, strict=True)]

        assert turns() == [0, 15]
        table.leave(session)
        assert turns() == [15, 15] and table.told[-1].endswith("is gone. The client left.")
        assert table.join().client.seat == 0 and turns() == [0, 15]


def test_a_team_mates_achievement_pays_the_person():
    with Table("Coop") as table:
        table.match.policy = load_policy("expert")(table.envs, 0)
        session = table.join()
        wait_for(lambda: table.step() or table.match.returns[0])
        assert session.state.frame.total == table.match.returns[0] > 0
        assert session.state.player.achievements == table.world.players[0].achievements


def test_episodes_restart():
    with Table("Gather", max_episode_steps=5) as table:
        session, seed = table.join(delay=2), table.world.seed
        table.step(8)
        assert session.notice == "The episode is over."
        while session.state.frame.seed == seed:
            table.step()
        assert table.seconds == pytest.approx(1 + 3, abs=0.5) and session.seats[0].world.seed == table.world.seed
        x, _, z = map(int, table.world.players[0].pos)
        box = (x - 4, 0, z - 4), (x + 4, 127, z + 4)
        assert np.array_equal(session.seats[0].world.get_blocks(*box), table.world.get_blocks(*box))


def test_a_world_can_wait_for_a_person():
    with Table(waits=True, **FLAT) as table:
        watcher = table.join(NO_SEAT)
        table.step(5)
        assert table.world.tick == 0 and "waits" in watcher.notice
        table.join()
        table.step(5)
        assert table.world.tick > 0 and not watcher.notice


def test_a_spectator_switches_player_and_camera_and_changes_nothing():
    with Table(num_agents=2, seats=1, **FLAT) as table:
        far = table.world.players[1]
        far.pos = 5000.5, 64, 0.5
        far.give("diamond")
        seated, watcher = table.join(), table.join()
        assert watcher.client.seat == NO_SEAT and not seated.state.prediction.players[1].count("diamond")
        for control in ("forward", "inventory", "9", "next", "camera"):
            watcher.seats[0].press(control)
        table.step(3)
        seat = watcher.seats[0]
        assert (seat.index, seat.camera, seat.screen, seat.player.held[0]) == (1, "third", None, "diamond")
        assert seat.player.pos == far.pos == (5000.5, 64, 0.5) and watcher.draw().any()


@pytest.mark.parametrize("renderer", ["raycast", "gl"])
def test_a_saved_map_comes_as_chunks_and_looks_as_on_the_server(tmp_path, request, renderer):
    if renderer == "gl":
        request.getfixturevalue("gl")
    scene = Scene(terrain="natural", seed=3)
    x, y, z = map(int, scene.player.pos)
    scene.world.fill((x - 20, y + 3, z - 20), (x + 20, y + 3, z + 20), "wool")
    scene.world.set_block(x + 300, 100, z, "log", 2)
    scene.world.save(tmp_path / "map")

    def viewer(config):
        return FollowCamera(config, (180, 200), renderer, 24, False)

    with Table(terrain=tmp_path / "map", mobs=False, seed=9) as table:
        session = table.join(viewer=viewer, distance=24)
        world, batch = session.seats[0].world, session.state.prediction.batch
        assert len(batch.config.map.chunk_positions) == 9 and not session.state.image.edits
        table.step(8)
        box = (x - 70, 40, z - 8), (x + 70, 90, z + 8)
        assert np.array_equal(world.get_blocks(*box), table.world.get_blocks(*box))
        session.draw()
        theirs = viewer(table.match.batch.config).draw(table.match.batch.images([0])[0], 0)
        assert np.mean(session._viewer.draw(session.state.image, 0) != theirs) < 0.01
        table.world.players[0].pos = x + 300.5, 101, z + 0.5
        table.step(2)
        assert len(batch.config.map.chunk_positions) == 1 and world.get_data(x + 300, 100, z) == 2


def test_riding_dying_and_respawning():
    with Table(respawn=True, **FLAT) as table:
        table.world.fill((-9, 63, 1), (9, 63, 40), "water")
        session, player = table.join(delay=2), table.world.players[0]
        seat, boat = session.seats[0], table.world.spawn("boat", (0.5, 64, 2))
        seat.look(0, 40)
        tap(seat, "use")
        seat.press("forward")
        table.step(40)
        rider, vehicle = np.frombuffer(session.state.view()[0].entities, ENTITY.dtype)
        assert player.vehicle == boat and boat.pos[2] > 4 and rider["z"] == pytest.approx(vehicle["z"], abs=1 / 32)
        player.health = 0
        table.step(5)
        assert seat.player.health == 0 and session.draw().any()
        table.step(40)
        assert seat.player.health == 20 and seat.player.pos == player.pos and seat.player.yaw == player.yaw
