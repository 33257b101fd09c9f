"""Damaged messages, to the readers of both ends: each is refused in a sentence, or is harmless."""

import dataclasses
import functools
import zlib
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from net_scenes import FLAT, tiny_viewer
from scenes import make_vec

from voxelgym import Block, Item, Kind
from voxelgym.net import messages as m
from voxelgym.net.client import Client
from voxelgym.net.connection import Connection
from voxelgym.net.delta_fields import ENTITY, PLAYER
from voxelgym.net.match import Match
from voxelgym.net.replication import Replicator, WorldFrame
from voxelgym.net.wire import ProtocolError, decode, encode
from voxelgym.play.remote_session import RemoteSession
from voxelgym.saves.saved_map import CHUNK_SHAPE, SavedMap
from voxelgym.state.world import BORDER

CHEST, SIGN = (0, 65, 2), (1, 64, 1)
FROM_CLIENT = [
    m.Hello(1, m.ANY_SEAT, 64, bytes(32)),
    m.Seen(0),
    m.Follow(1),
    m.Input(12.5, -3.0, 2, 1, 2, 1, 2, 1, 0),
    m.Move(CHEST, 0, (), 3, 64),
    m.Craft(((Block.LOG, 0), (0, 0))),
    m.Write(SIGN, ("héllo", "there")),
]
KINDS = [m.Hello, m.Follow, m.Welcome, *m.FROM_PLAYER, *m.FROM_SERVER]
EXTREMES = [b"\0", b"\x7f", b"\x80", b"\xff", b"\xff" * 8, np.float64("nan").tobytes(), np.float64("inf").tobytes()]


def seeded(examples):
    return settings(max_examples=examples, derandomize=True, database=None, deadline=None)


def damaged(data, random):
    """Most damage keeps the length, so that it gets past the counts and reaches the checks behind them."""
    data = bytearray(data)
    for _ in range(random.randint(1, 3)):
        at, how = random.randrange(max(len(data), 1)), random.randrange(12)
        if how < 9:
            patch = (
                random.choice(EXTREMES) if how < 3 else bytes(byte ^ 1 << random.randrange(8) for byte in data[at:][:1])
            )
            data[at : at + len(patch)] = patch
        else:
            data[at : [len(data), at + 1, at][how - 9]] = random.randbytes(4 * (how == 11))
    return bytes(data)


def assert_clear(error):
    assert len(text := str(error)) > 15 and text.isprintable()


class Wire:
    """A Link with no socket."""

    backlog = 0

    def __init__(self):
        self.closed, self.arrived = None, []

    def receive(self):
        arrived, self.arrived = self.arrived, []
        return arrived

    def send(self, message):
        return len(encode(message))

    def close(self, reason):
        self.closed = reason


def busy_match():
    blocks = np.zeros(CHUNK_SHAPE, np.uint8)
    blocks[:64] = Block.STONE
    saved = SavedMap("flat", 5, {(0, 0): (blocks, blocks * 0), (-1, 0): (blocks, blocks)})
    match = Match(envs := make_vec("Coop", 1, **FLAT | {"terrain": saved}), lambda _: [[6, 6]], 0)
    world = envs.worlds[0]
    world.players[0].pos, world.players[0].yaw = (0.5, 64, 0.5), 0
    world.set_block(*CHEST, "chest")
    world.set_block(*SIGN, "sign")
    world.container(*CHEST).put("iron_pickaxe")
    world.players[0].give("log", 64)
    world.players[0].write_sign(SIGN, ["hi"])
    for place, kind in enumerate(["sheep", "creeper", "boat", "tnt", "arrow"]):
        world.spawn(kind, (place - 2, 66, 4))
    world.spawn("item", (1, 66, 3), item="apple")
    return match, world


@functools.cache
def from_server():
    (match, world), feed, stream = busy_match(), Replicator(0, True, 16), []
    for step in range(3):
        stream += feed.messages(WorldFrame(match.batch, 0, match.returns), 0.05, 0, 0)
        world.entities()[-1].pos = 200, 64, 0
        world.set_block(3, 63, 3, "air" if step == 0 else "stone")
        match.step_with([])
    stream[0].recipes = m.RECIPES.of([Item.DIAMOND], [1], [0], [[3, 3, 0, 0, 0, 0]], [[2, 0, 0]])
    return [encode(message) for message in (*stream, m.Forget(m.CHUNK_POSITIONS.of([-1], [0])))]


@functools.cache
def shared_viewer():
    return tiny_viewer(busy_match()[0].batch.config)


def play_through(stream):
    """Reads, predicts, and draws the world and a screen."""
    client = Client(wire := Wire(), 0)
    wire.arrived = [decode(data, m.FROM_SERVER) for data in stream]
    client.receive()
    if client.state:
        session = RemoteSession(client, shared_viewer_for(client.state.config))
        for control in ("camera", "forward", "use"):
            session.seats[0].press(control)
        session.advance(0.2)
        session.draw()


def shared_viewer_for(config):
    usual = shared_viewer().config
    return (lambda _: shared_viewer()) if config.map and config.players == usual.players else tiny_viewer


def test_sound_messages_come_back_as_they_went():
    assert [decode(encode(message), KINDS) for message in FROM_CLIENT] == FROM_CLIENT
    assert [encode(decode(data, KINDS)) for data in from_server()] == from_server()
    play_through(from_server())


@seeded(200)
@given(st.randoms(use_true_random=True), st.binary(max_size=40) | st.text(max_size=4))
def test_any_bytes_are_a_message_or_a_clear_error(random, noise):
    sound = [*map(encode, [*FROM_CLIENT, m.Welcome(0)]), *from_server()]
    for data in (noise, *(damaged(one, random) for one in sound)):
        try:
            assert encode(decode(data, KINDS)) == data
        except ProtocolError as error:
            assert_clear(error)


@seeded(250)
@given(st.randoms(use_true_random=True))
def test_a_client_survives_a_damaged_stream(random):
    stream = list(from_server())
    (place,) = random.choices(range(len(stream)), [len(data) ** 0.5 for data in stream])
    if random.random() < 0.1:  # lost, or out of turn
        stream[place : place + 1] = random.choice([[], [random.choice(stream)]])
    else:
        stream[place] = damaged(stream[place], random)
    try:
        play_through(stream)
    except (ProtocolError, ConnectionError) as error:
        assert_clear(error)


def change(columns, row, path, value):
    column = next(span.start for name, span, _ in columns._fields if ".".join(name) == path)
    return m.CHANGES.of([row << columns._shift | column], [value])


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"spawned": m.SPAWNED.of([99], [31], [99], [0])}, "kind 31"),
        ({"spawned": m.SPAWNED.of([99], [Kind.PLAYER], [99], [0])}, "kind 1"),
        ({"spawned": m.SPAWNED.of([2048], [Kind.PIG], [99], [0])}, "0 to 2047"),
        ({"moved": m.MOVED.of([99], [[1, 1, 1]])}, "never spawned"),
        ({"placed": m.PLACED.of([2], [[32 * BORDER + 999, 0, 0]])}, "outside the world"),
        ({"destroyed": m.DESTROYED.of([0]), "moved": m.MOVED.empty}, "player 0"),
        ({"followed": 1}, "follows player 1"),
        ({"inputs": 1}, "more than it was sent"),
        ({"body": m.BODY.of(*[[np.nan]] * 8, [0])}, "nan"),
        ({"edited": m.EDITS.of([127])}, "known blocks"),
        ({"changed": change(ENTITY, 2, "stack.item", 512)}, "bounds"),
        ({"players": change(PLAYER, 0, "selected", 9)}, "bounds"),
        ({"players": change(PLAYER, 5, "food", 1)}, "there is not"),
        ({"players": change(PLAYER, 0, "slots.item", 511)}, "item 511"),
        ({"players": change(PLAYER, 0, "slots.wear", 3)}, "wear of 3"),
    ],
)
def test_what_would_harm_a_kernel_is_refused(fields, words):
    *earlier, last, _ = from_server()
    with pytest.raises((ProtocolError, ConnectionError), match=words):
        play_through([*earlier, encode(dataclasses.replace(decode(last, [m.Frame]), **fields))])


@pytest.mark.parametrize("cells", [bytes(1 << 24), bytes(9), b"\x7f" * 65536], ids=["bomb", "short", "ids"])
def test_a_bad_chunk_is_refused(cells):
    with pytest.raises(ConnectionError, match="damaged"):
        play_through([*from_server(), encode(m.Chunk(7, 7, zlib.compress(cells)))])


@pytest.fixture(scope="module")
def serving():
    match, _ = busy_match()
    return SimpleNamespace(match=match, start=match._envs.snapshot())


@seeded(100)
@given(random=st.randoms(use_true_random=True))
def test_a_server_survives_damaged_messages(serving, random):
    match, wire = serving.match, Wire()
    match._envs.restore(serving.start)
    connection = Connection(wire, "someone", 0, 16)
    for message in random.choices(FROM_CLIENT, k=24):
        try:
            wire.arrived.append(decode(damaged(encode(message), random), m.FROM_PLAYER))
        except ProtocolError as error:
            assert_clear(error)
    connection.read(match.batch)
    if wire.closed:
        assert_clear(wire.closed)
    for _ in range(3):
        match.step_with([connection.remote_input] if connection.remote_input else [])
        connection.send_frame(moment := WorldFrame(match.batch, 0), 0.05)
    assert all(np.isfinite(moment.bodies[name]).all() for name in m.BODY.bounded)
