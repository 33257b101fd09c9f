"""The door of a server, bad clients, the commands, and BroadcastWorld. Every port is one that the test opened."""

import json
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress

import gymnasium as gym
import numpy as np
import pytest
from filelock import FileLock
from net_scenes import FLAT, Table, tiny_viewer, wait_for
from save_scenes import FIXTURE
from scenes import Scene, make, make_vec, run_python
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

import voxelgym
from voxelgym.cli import autosave, main
from voxelgym.net import transport
from voxelgym.net.addresses import PORT, TOKEN_VARIABLE, parse_address
from voxelgym.net.client import Client
from voxelgym.net.messages import ANY_SEAT, NO_SEAT, Follow, Hello, Input, Seen
from voxelgym.net.wire import encode
from voxelgym.play.remote_session import RemoteSession
from voxelgym.play.window import Window

HELLO = encode(Hello(voxelgym.RULES_VERSION, ANY_SEAT, 16, b""))
SMALL = "--draw-with raycast --size 200x180 --distance 4".split()


@pytest.fixture(autouse=True)
def _no_token_or_display(monkeypatch):
    monkeypatch.delenv(TOKEN_VARIABLE, raising=False)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_FRAMEBUFFER_ACCELERATION", "0")


@pytest.fixture
def table():
    with Table(**FLAT) as table:
        yield table


def raw(table, **options):
    return connect(f"ws://{table.address}", sock=socket.create_connection(parse_address(table.address)), **options)


def refusal(capsys, *words):
    assert main(list(words)) == 1
    return capsys.readouterr().err.splitlines()[-1]


def test_addresses():
    texts = ["box", "4000", "ws://box:4000/", "[::1]:4000"]
    assert [*map(parse_address, texts)] == [("box", PORT), ("127.0.0.1", 4000), ("box", 4000), ("::1", 4000)]
    for text in ("box:x", "box:70000", "http://box", "[::1"):
        with pytest.raises(ValueError, match="HOST:PORT"):
            parse_address(text)


def test_a_token_a_taken_seat_and_a_full_server(monkeypatch):
    with Table(token="sésame", most=2, **FLAT) as table:
        for token, words in [(None, TOKEN_VARIABLE), ("wrong", "token is wrong")]:
            with pytest.raises(ConnectionError, match=words):
                table.connect(token=token)
        monkeypatch.setenv(TOKEN_VARIABLE, "sésame")
        assert table.connect()[0].seat == 0
        with pytest.raises(ConnectionError, match="Seat 0 is not free"):
            table.connect(0)
        assert table.connect()[0].seat == NO_SEAT
        with pytest.raises(ConnectionError, match="full"):
            table.connect()


def test_a_web_page_cannot_join(table):
    with pytest.raises(InvalidStatus, match="403"), raw(table, origin="http://localhost"):
        pass


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        ([b"\x09" + HELLO[1:]], "protocol version 9"),
        ([encode(Hello(999, 0, 16, b""))], "rules version"),
        ([encode(Input())], "no place here"),
        ([HELLO, "text"], "binary"),
        ([HELLO, bytes(513)], "too big"),
        ([HELLO, encode(Input(right=float("nan")))], "Input.right has nan"),
        ([HELLO, encode(Seen(9999))], "seen more"),
        ([encode(Hello(voxelgym.RULES_VERSION, NO_SEAT, 16, b"")), encode(Input())], "no place here"),
        ([HELLO, *[encode(Seen(0))] * 900], "messages a second"),
    ],
)
def test_a_bad_client_is_told_why_and_the_rest_play_on(table, sent, words):
    watcher = table.join(NO_SEAT)
    with raw(table) as bad, pytest.raises(ConnectionClosed, match=words):
        for data in sent:
            bad.send(data)
        for _ in range(200):
            table.step()
            with suppress(TimeoutError):
                bad.recv(0.01)
    table.step()
    assert watcher.state.frame.tick == table.world.tick


def test_a_flood_of_pings_is_cut_off(table):
    with raw(table) as bad, pytest.raises(ConnectionClosed):
        bad.send(HELLO)
        for number in range(100_000):
            bad.ping(number.to_bytes(120, "big"))


def test_a_slow_client_is_skipped_and_then_catches_up(table):
    session = table.join()
    session.seats[0].press("forward")
    table.step(5)
    line, advance = session.client.transport, table.players.pop(session.client)
    table.step(100)
    sent, place = line.far_end._queued, table.world.players[0].pos
    table.world.set_block(2, 64, 2, "log")
    table.step(100)
    assert line.far_end._queued == sent and table.world.players[0].pos == place and table.world.tick > 200
    table.players[session.client] = advance
    table.step(3)
    assert session.state.frame.tick == table.world.tick and session.seats[0].world.get_block(2, 64, 2)


def test_a_dead_client_loses_its_seat(monkeypatch):
    monkeypatch.setitem(transport.WEBSOCKET_OPTIONS, "ping_interval", 0.05)
    monkeypatch.setitem(transport.WEBSOCKET_OPTIONS, "ping_timeout", 0.05)
    monkeypatch.setitem(transport.WEBSOCKET_OPTIONS, "close_timeout", 0.05)
    with Table(**FLAT) as table, socket.create_connection(parse_address(table.address)) as mute:
        headers = "Upgrade: websocket", "Connection: Upgrade", "Sec-WebSocket-Version: 13", "Host: here"
        mute.sendall("\r\n".join(["GET / HTTP/1.1", *headers, f"Sec-WebSocket-Key: {'A' * 22}==", "", ""]).encode())
        mute.recv(4096)
        mute.sendall(bytes([0x82, 0x80 | len(HELLO), 0, 0, 0, 0]) + HELLO)
        wait_for(lambda: table.step() or len(table.told) == 2)
        assert "lost" in table.told[1] and table.world.tick > 1


def test_a_client_that_says_it_reads_and_does_not_costs_little_memory(table, monkeypatch):
    client, connection = table.connect(NO_SEAT)
    monkeypatch.setattr(connection.transport, "_post", lambda data: None)  # as a socket that is full
    table.world.fill((-30, 70, -30), (30, 90, 30), "glass")
    for _ in range(30):
        table.step()
        connection._replicator.acknowledge(len(connection._replicator._unacked))
    monkeypatch.undo()
    assert 0 < connection.transport.backlog < 200_000 and not client.transport.closed


def test_what_cannot_be_served_or_joined_is_refused_in_a_line(table, capsys, monkeypatch, tmp_path):
    port, here = table.address.split(":")[1], ["play", *SMALL, "--connect", table.address]
    assert "in use" in refusal(capsys, "serve", "Sandbox", "--port", port)
    assert "--seats" in refusal(capsys, "serve", "Sandbox", "--port", "0", "--seats", "2")
    assert "--terrain" in refusal(capsys, *here, "--terrain", "flat")
    assert "Seat 3 is not free" in refusal(capsys, *here, "--seat", "3")
    assert "--connect" in refusal(capsys, "play", "--spectate")
    (tmp_path / "notes.txt").touch()
    for command in (["play"], ["serve", "Sandbox", "--port", "0"]):
        assert "not a world" in refusal(capsys, *command, "--world", str(tmp_path))
        with FileLock(tmp_path / ".held.lock"):
            assert "Another game has" in refusal(capsys, *command, "--world", str(tmp_path / "held"))
        home = shutil.copytree(FIXTURE, tmp_path / command[0])
        assert "adds structures" in refusal(capsys, command[0], "Combat", "--world", str(home))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "refused" in refusal(capsys, "play", *SMALL, "--connect", str(deaf.getsockname()[1]))
        deaf.listen()
        threading.Thread(target=lambda: deaf.accept()[0].close(), daemon=True).start()
        assert "does not answer" in refusal(capsys, "play", *SMALL, "--connect", str(deaf.getsockname()[1]))
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it would have listened"))
    for host in ("0.0.0.0", "::", ""):
        assert TOKEN_VARIABLE in refusal(capsys, "serve", "Sandbox", "--host", host)
    monkeypatch.setitem(sys.modules, "websockets", None)
    assert "[net]" in refusal(capsys, "serve", "Sandbox") and "[net]" in refusal(capsys, *here)


def test_importing_loads_no_websockets():
    assert run_python("import sys, voxelgym.cli; print('websockets' in sys.modules)").stdout.strip() == "False"


@pytest.mark.slow
def test_serve_and_play_in_real_time_until_ctrl_c_saves(tmp_path, monkeypatch, capsys):
    line = [sys.executable, "-m", "voxelgym", "serve", "Sandbox", "--port", "0", "--terrain", "flat", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

    def walk_until_the_server_stops(window):
        window.session.seats[0].press("forward")
        wait_for(lambda: window.frame() or window.session.state.frame.body["z"][0] > 3)
        server.send_signal(signal.SIGINT)
        wait_for(window.frame)

    monkeypatch.setattr(Window, "run", walk_until_the_server_stops)
    with subprocess.Popen([*line, "--world", tmp_path / "home"], **pipes) as server:
        try:
            address = next(told for told in server.stderr if told.startswith("Serving")).split()[-1]
            assert refusal(capsys, "play", *SMALL, "--connect", address).endswith("The server has stopped.")
            out, err = server.communicate(timeout=60)
        finally:
            server.kill()
    assert server.returncode == 0 and json.loads(out)["clients"] == 1 and "Traceback" not in err
    assert Scene(terrain=tmp_path / "home").player.pos[2] > 3


@pytest.mark.slow
def test_play_resumes_and_saves_a_world(tmp_path, monkeypatch):
    line = ["play", *SMALL, "--terrain", "flat", "--world", str(tmp_path / "home")]

    def build(window):
        window.session.seats[0].world.set_block(3, 64, 3, "log")
        window.session.step()
        wait_for(lambda: time.sleep(0.01) or (tmp_path / "home").exists(), 60)
        assert Scene(terrain=tmp_path / "home").world.get_block(3, 64, 3)
        window.session.seats[0].player.give("diamond")
        raise KeyboardInterrupt

    def outlast_the_episode(window):
        seat = window.session.seats[0]
        assert seat.player.count("diamond") == 1 and seat.world.get_block(3, 64, 3)
        seat.player.give("diamond")
        for _ in range(2):
            window.session.step()

    monkeypatch.setattr(autosave, "SAVE_SECONDS", 0)
    monkeypatch.setattr(Window, "run", build)
    assert main(line) == 130
    monkeypatch.setattr(Window, "run", outlast_the_episode)
    assert main([*line, "--max-episode-steps", "1"]) == 0
    assert Scene(terrain=tmp_path / "home").player.count("diamond") == 2


def test_an_episodes_end_that_could_not_be_saved_is_saved_on_leaving(tmp_path, monkeypatch):
    def full_disk_once(*_):
        monkeypatch.setattr(autosave, "save_world", save_world)
        raise OSError(28, "No space left on device")

    def outlast_the_episode(window):
        window.session.seats[0].player.give("diamond")
        for _ in range(2):
            window.session.step()

    save_world, home = autosave.save_world, tmp_path / "home"
    monkeypatch.setattr(autosave, "save_world", full_disk_once)
    monkeypatch.setattr(Window, "run", outlast_the_episode)
    assert main(["play", *SMALL, "--terrain", "flat", "--world", str(home), "--max-episode-steps", "1"]) == 0
    assert Scene(terrain=home).player.count("diamond") == 1


def spectator(wrapper, step):
    client = Client.connect(wrapper.address, None, ANY_SEAT, 16)
    wait_for(lambda: (step(), client.receive(), client.state)[-1])
    return client


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_broadcast_copies_a_world_only_for_a_spectator_and_changes_nothing(monkeypatch, device):
    if device == "cuda" and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("there is no GPU")
    plain, inner = make_vec("Gather", 3), make_vec("Gather", 3, device=device)
    copies, images = [], inner._batch.images
    monkeypatch.setattr(inner._batch, "images", lambda indices: (copies.append(indices), images(indices))[1])
    with closing(voxelgym.BroadcastWorld(inner, 2, port=0)) as envs:

        def step():
            return [one.step([6, 1, 6]) for one in (plain, envs)]

        for one in (plain, envs):
            one.reset(seed=0)
        step()
        assert not copies
        client, start = spectator(envs, step), time.monotonic()
        assert client.seat == NO_SEAT and client.state.frame.seed == 2
        envs.watched = 1
        while time.monotonic() < start + 0.3:
            step()
        assert [1] in copies and len(copies) <= 3 + 20 * (time.monotonic() - start)
        client.close()
        wait_for(lambda: not envs._listener.connections)
        copies.clear()
        time.sleep(0.06)
        step()
        assert not copies and np.array_equal(plain.state_hash(), inner.state_hash())


def test_a_spectator_follows_a_world_into_another_task():
    inner = voxelgym.VoxelVectorEnv(tasks=["WoodenPickaxe", "StonePickaxe"])
    with closing(voxelgym.BroadcastWorld(inner, port=0, fps=60)) as envs:
        envs.reset(seed=0)
        session = RemoteSession(client := spectator(envs, lambda: envs.step([0])), tiny_viewer)
        client.transport.send(Follow(7))
        envs.reset(options={"tasks": 1})
        wait_for(lambda: (envs.step([0]), session.advance(0.01), session.state.rules.task == "StonePickaxe")[-1])
        assert session.draw().any()
    with pytest.raises(ConnectionError, match="has stopped"):
        wait_for(client.receive)


def test_a_single_env_and_a_parallel_env_can_be_broadcast():
    team = voxelgym.parallel_env("Coop")
    for inner, action in [(make("Gather"), 0), (team, dict.fromkeys(team.possible_agents, 0))]:
        with closing(voxelgym.BroadcastWorld(inner, port=0)) as env:
            env.reset(seed=4)
            assert spectator(env, lambda env=env, action=action: env.step(action)).state.frame.seed == 4
            assert isinstance(env, gym.Env) == isinstance(inner, gym.Env)
    with pytest.raises(ValueError, match="native vector env"):
        voxelgym.BroadcastWorld(gym.make("CartPole-v1"), port=0)
