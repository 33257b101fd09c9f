"""A server and its clients over loopback, on a clock that the test drives."""

import time
from collections import deque
from contextlib import ExitStack

import numpy as np

import voxelgym
from voxelgym.net.client import Client
from voxelgym.net.listener import Listener
from voxelgym.net.match import Match
from voxelgym.net.messages import ANY_SEAT
from voxelgym.net.server import Server
from voxelgym.play.remote_session import RemoteSession
from voxelgym.render.follow_camera import FollowCamera

FLAT = {"terrain": "flat", "mobs": False}


def wait_for(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0)
    return result


def tiny_viewer(config):
    return FollowCamera(config, (180, 200), "raycast", 4, True)


class Line:
    """Stands between a Client and its transport, and holds each message back for `delay` ticks, in both directions."""

    def __init__(self, link, far_end, delay):
        self.transport, self.far_end = link, far_end
        self._up, self._down = deque([] for _ in range(delay + 1)), deque([0] * delay)
        self._arrived, self._due, self._welcome = deque(), [], far_end._queued

    def __getattr__(self, name):
        return getattr(self.transport, name)

    def send(self, message):
        self._up[-1].append(message)

    def receive(self):
        due, self._due = self._due, []
        return due

    def push_up(self):
        for message in self._up.popleft():
            self.transport.send(message)
        self._up.append([])
        wait_for(lambda: self.far_end._received == self.transport._queued or self.far_end.closed)

    def push_down(self):
        self._down.append(self.far_end._queued - self._welcome)
        wanted = self._down.popleft()
        wait_for(lambda: self.transport._received >= wanted or self.transport.closed)
        while self.transport._taken < wanted and self.transport._inbox:
            message, size = self.transport._inbox.popleft()
            self.transport._taken += size
            self._due.append(message)


class Table(ExitStack):
    """A server and its clients. Each tick is a step of the server, and then one of each client."""

    def __init__(self, task="Sandbox", policy=None, token=None, seats=8, most=16, waits=False, seed=0, **options):
        super().__init__()
        self.envs, self.seconds, self.told = voxelgym.VoxelVectorEnv(task, 1, **options), 0.0, []
        self.match = Match(self.envs, policy or (lambda _: np.zeros(self.envs.action_space.shape, int)), seed)
        self.listener = Listener("127.0.0.1", 0, token, most, lambda: self.seconds)
        self.callback(self.listener.close)
        self.listener.open(min(seats, self.match.batch.players))
        self.server, self.world = Server(self.match, self.listener, waits, self.told.append), self.envs.worlds[0]
        self.address, self.players = self.listener.address, {}  # what each client does in a tick

    def connect(self, seat=ANY_SEAT, token=None, distance=16, packs=()):
        """Return a client that is not stepped, and the server's Connection for it."""
        known = self.listener.connections
        client = Client.connect(self.address, token, seat, distance, packs)
        self.callback(client.close)
        return client, wait_for(lambda: [one for one in self.listener.connections if one not in known])[0]

    def join(self, seat=ANY_SEAT, delay=0, viewer=tiny_viewer, distance=16, packs=()):
        """A RemoteSession that has had its first frame."""
        client, connection = self.connect(seat, distance=distance, packs=packs)
        client.transport = Line(client.transport, connection.transport, delay)
        self.players[client] = lambda _: client.receive()
        while not client.state:
            self.step()
        session = RemoteSession(client, viewer)
        session.client, self.players[client] = client, session.advance
        return session

    def leave(self, session):
        del self.players[session.client]
        session.client.close()
        wait_for(lambda: session.client.transport.far_end.closed)

    def step(self, count=1):
        for _ in range(count):
            self.seconds += self.match.clock.step_seconds
            for client in self.players:
                client.transport.push_up()
            self.server.step()
            for client, advance in self.players.items():
                client.transport.push_down()
                advance(self.match.clock.step_seconds)
