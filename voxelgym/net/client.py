"""A seat or a spectator's place on a server, with no window."""

import dataclasses
import math
from collections.abc import Callable

import numpy as np

from voxelgym.batch.snapshot import WorldImage
from voxelgym.net.addresses import parse_address, proof_of
from voxelgym.net.chunks import KnownChunks
from voxelgym.net.delta_fields import ENTITY
from voxelgym.net.jitter_buffer import JitterBuffer
from voxelgym.net.match import Pace
from voxelgym.net.messages import NO_SEAT, Achievements, Chunk, Follow, Forget, Frame, Hello, Rules, Seen, centre_of
from voxelgym.net.prediction import Prediction, RemotePlayer
from voxelgym.net.replica import Replica
from voxelgym.net.rules import setup_from
from voxelgym.net.transport import CLOSING_SECONDS, Transport, join
from voxelgym.net.wire import Message, ProtocolError
from voxelgym.render.interpolation import state_of
from voxelgym.state.world import RULES_VERSION


class ClientState:
    """All that a client holds under one set of Rules. Most of it is there from the first frame on."""

    frame: Frame
    image: WorldImage  # the server's world at `frame.tick`

    def __init__(self, rules: Rules, seat: int, send: Callable[[Message], object]) -> None:
        if seat >= rules.players:
            raise ProtocolError(f"There is no seat {seat} among {rules.players}.")
        self.rules, self.setup, self._seat = rules, setup_from(rules), seat
        self.prediction, self.pace = Prediction(self.setup, send), Pace(self.setup)
        self._replica, self.playback = Replica(rules.players, self.setup.map), JitterBuffer(rules.frame_seconds)
        self._chunks = KnownChunks(self.setup.map) if self.setup.map else None
        self._achievements: tuple[str, ...] = ()
        self.frames = self._frames_used = 0

    @property
    def player(self) -> RemotePlayer:
        return self.prediction.players[self.frame.followed]

    def take(self, message: Message) -> None:
        if isinstance(message, Frame):
            self._take_frame(message)
        elif isinstance(message, Achievements):
            self._achievements = message.names
        elif self._chunks and isinstance(message, Chunk):
            self._chunks.add(message)
        elif self._chunks and isinstance(message, Forget):
            self._chunks.forget(message)
        else:
            raise ProtocolError("Chunks go only with a saved map.")

    def _take_frame(self, frame: Frame) -> None:
        if self._seat not in (NO_SEAT, frame.followed):
            raise ProtocolError(f"A frame for seat {self._seat} follows player {frame.followed}.")
        self.image = self._replica.apply(frame)
        self.prediction.note_receipt(frame)
        self.playback.add(self.image, self.frames > 0 and frame.followed != self.frame.followed)
        self.frame, self.frames = frame, self.frames + 1

    def catch_up(self) -> None:
        """Once for all the frames that came together."""
        if self._frames_used < self.frames:
            if self._chunks and (saved := self._chunks.take_map(centre_of(self.frame.body))):
                self.prediction.batch.use_map(saved)
            self.prediction.correct(self.image, self.frame)
            self.player.earned, self._frames_used = list(self._achievements), self.frames

    def view(self) -> tuple[WorldImage, float]:
        """What to draw, and its time in ticks: the newest blocks, the others a little late, and oneself ahead."""
        blended, now = self.playback.now()
        bodies = np.frombuffer(bytearray(blended.entities), ENTITY.dtype)
        state, world = state_of(self.image), self.prediction.world
        state.entity_end = len(bodies)
        if self._seat != NO_SEAT:
            own = world.entities[self._seat]
            fields = {name: getattr(own, name) for name in ("yaw", "pitch", "vx", "vz", "sneaking")}
            if not own.vehicle:  # a rider stays with its vehicle, which is late like the rest
                fields |= self.prediction.shown_pose(self.pace.share)
            for name, value in fields.items():
                bodies[name][self._seat] = value
        parts = {"state": bytes(state), "entities": bodies.tobytes(), "players": world.players.numpy().tobytes()}
        return dataclasses.replace(self.image, **parts), now


class Client:
    def __init__(self, link: Transport, seat: int) -> None:
        self.link, self.seat = link, seat
        self._copy: ClientState | None = None

    @classmethod
    def connect(cls, address: str, token: str | None, seat: int, distance: float) -> "Client":
        """`seat` may be ANY_SEAT, which spectates if none is free, or NO_SEAT."""
        link, welcome = join(*parse_address(address), Hello(RULES_VERSION, seat, math.ceil(distance), proof_of(token)))
        return cls(link, welcome.seat)

    @property
    def copy(self) -> ClientState | None:
        """None until a frame has come."""
        return self._copy if self._copy and self._copy.frames else None

    def receive(self) -> None:
        """Takes in what has come. Raises ConnectionError once the connection is over."""
        closed, messages = self.link.closed, self.link.receive()
        newest_rules = max((place for place, one in enumerate(messages) if isinstance(one, Rules)), default=0)
        try:
            for message in messages[newest_rules:]:
                self._take(message)
        except ProtocolError as error:
            self.link.close(closed := f"The server sent a bad message. {error}")
            self._copy = None
        if self._copy:
            self._copy.catch_up()
        if closed:
            raise ConnectionError(closed)
        if messages:
            self.link.send(Seen(len(messages)))

    def _take(self, message: Message) -> None:
        if isinstance(message, Rules):
            self._copy = ClientState(message, self.seat, self.link.send)
        elif self._copy is None:
            raise ProtocolError("The rules must come first.")
        else:
            self._copy.take(message)

    def advance(self, seconds: float, act: Callable[[], None]) -> None:
        """Lets time pass. In a seat, `act` is called to set the player's action for each step that falls due."""
        if copy := self.copy:
            copy.playback.advance(seconds)
            copy.prediction.settle(seconds)
            for _ in copy.pace.due(seconds) if self.seat != NO_SEAT else ():
                copy.prediction.step(act)

    def follow(self, player: int) -> None:
        self.link.send(Follow(player))

    def close(self) -> None:
        self.link.close("The client left.")
        self.link.finished.wait(2 * CLOSING_SECONDS)
