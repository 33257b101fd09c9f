"""The network client: joins a server as a player or a spectator, and keeps a copy of its world. It has no window."""

import dataclasses
import math
from collections.abc import Callable, Sequence

import numpy as np

from voxelgym.batch.goal_view import Caption
from voxelgym.batch.snapshot import WorldImage
from voxelgym.content.packs.reading import Pack
from voxelgym.content.packs.records import PackError
from voxelgym.net.addresses import parse_address, token_digest
from voxelgym.net.chunk_sync import ChunkReceiver
from voxelgym.net.client_prediction import ClientPrediction, RemotePlayer
from voxelgym.net.delta_fields import ENTITY
from voxelgym.net.jitter_buffer import JitterBuffer
from voxelgym.net.match import StepClock
from voxelgym.net.messages import (
    NO_SEAT,
    Achievements,
    Chunk,
    Follow,
    Forget,
    Frame,
    Hello,
    Instruction,
    Recipes,
    Rules,
    Seen,
    chunk_of,
)
from voxelgym.net.replica import Replica
from voxelgym.net.task_sync import config_from_rules, tables_with
from voxelgym.net.transport import CLOSING_SECONDS, Transport, join
from voxelgym.net.wire import Message, ProtocolError
from voxelgym.render.interpolation import state_of
from voxelgym.sim.world.dimensions import origin_at
from voxelgym.state.world import RULES_VERSION


def _viewpoint(frame: Frame) -> tuple[int, int]:
    """Return what tells the followed player and its dimension. The view cuts when either changes."""
    return frame.followed, origin_at(frame.body["x"][0])


class ClientState:
    """A client's replica, prediction and jitter buffer for one task. Each Rules message starts a new one.

    `frame`, `image` and `player` exist only once a frame has arrived. `frames` counts those received.
    """

    frame: Frame
    image: WorldImage  # the server's world at `frame.tick`

    def __init__(self, rules: Rules, seat: int, send: Callable[[Message], object], packs: Sequence[Pack]) -> None:
        if seat >= rules.players:
            raise ProtocolError(f"There is no seat {seat} among {rules.players}.")
        self.rules, self.config, self._seat = rules, config_from_rules(rules, packs), seat
        self.prediction, self.clock = ClientPrediction(self.config, send), StepClock(self.config)
        has_dimensions = self.config.options.dimensions
        self._replica = Replica(self.config.content, rules.players, self.config.map, has_dimensions)
        self.jitter_buffer = JitterBuffer(rules.frame_seconds)
        self._chunks = ChunkReceiver(self.config.map, has_dimensions) if self.config.map else None
        self._achievements: tuple[str, ...] = ()
        self._caption = Caption()
        self.frames = self._frames_reconciled = 0

    @property
    def player(self) -> RemotePlayer:
        """The followed player, in the predicted world."""
        return self.prediction.players[self.frame.followed]

    def apply(self, message: Message) -> None:
        """Apply one message from the server, other than Rules. Raises ProtocolError for a bad one."""
        if isinstance(message, Frame):
            self._apply_frame(message)
        elif isinstance(message, Achievements):
            self._achievements = message.names
        elif isinstance(message, Instruction):
            self._caption = Caption(
                " ".join(message.words), tuple(zip(message.clauses, message.statuses, strict=False))
            )
        elif isinstance(message, Recipes):
            tables = tables_with(self.config.content, message.recipes)
            for player in self.prediction.players:
                player.drawn_tables = tables
        elif self._chunks and isinstance(message, Chunk):
            self._chunks.add(message)
        elif self._chunks and isinstance(message, Forget):
            self._chunks.forget(message.places.tolist())
        else:
            raise ProtocolError("Chunks go only with a saved map.")

    def _apply_frame(self, frame: Frame) -> None:
        if self._seat not in (NO_SEAT, frame.followed):
            raise ProtocolError(f"A frame for seat {self._seat} follows player {frame.followed}.")
        self.image = self._replica.apply(frame)
        self.prediction.acknowledge(frame)
        self.jitter_buffer.add(self.image, self.frames > 0 and _viewpoint(frame) != _viewpoint(self.frame))
        self.frame, self.frames = frame, self.frames + 1

    def reconcile(self) -> None:
        """Reconcile the prediction with the newest frame. Call it once after all the frames that arrived together."""
        if self._frames_reconciled < self.frames:
            if self._chunks and (saved := self._chunks.take_map(chunk_of(self.frame.body))):
                self.prediction.batch.use_map(saved)
            self.prediction.reconcile(self.image, self.frame)
            self.player.earned, self._frames_reconciled = list(self._achievements), self.frames
            self.player.caption = self._caption

    def view(self) -> tuple[WorldImage, float]:
        """Return the world to draw, and its time in ticks.

        Blocks are from the newest frame, other entities are interpolated slightly in the past, and the client's own
        player is predicted.
        """
        blended, now = self.jitter_buffer.now()
        bodies = np.frombuffer(bytearray(blended.entities), ENTITY.dtype)
        state, world = state_of(self.image), self.prediction.world
        state.entity_end = len(bodies)
        if self._seat != NO_SEAT:
            own = world.entities[self._seat]
            fields = {name: getattr(own, name) for name in ("yaw", "pitch", "vx", "vz", "sneaking")}
            if not own.vehicle:  # a rider is drawn with its vehicle, which is interpolated and not predicted
                fields |= self.prediction.smoothed_pose(self.clock.fraction)
            for name, value in fields.items():
                bodies[name][self._seat] = value
        parts = {"state": bytes(state), "entities": bodies.tobytes(), "players": world.players.numpy().tobytes()}
        return dataclasses.replace(self.image, **parts), now


class Client:
    """A connection to a server. `seat` is the index of the player that it controls, or NO_SEAT for a spectator."""

    def __init__(self, transport: Transport, seat: int, packs: Sequence[Pack] = ()) -> None:
        self.transport, self.seat, self._packs = transport, seat, packs
        self._state: ClientState | None = None

    @classmethod
    def connect(
        cls, address: str, token: str | None, seat: int, distance: float, packs: Sequence[Pack] = ()
    ) -> "Client":
        """Join the server at `address`, or raise ConnectionError.

        `seat` is a player's index, NO_SEAT to spectate, or ANY_SEAT, which spectates if no seat is free. `distance` is
        the view distance in blocks. `packs` must have each of the server's content packs, in any order.
        """
        transport, welcome = join(
            *parse_address(address), Hello(RULES_VERSION, seat, math.ceil(distance), token_digest(token))
        )
        return cls(transport, welcome.seat, packs)

    @property
    def state(self) -> ClientState | None:
        """The client's copy of the game, or None until a frame has arrived."""
        return self._state if self._state and self._state.frames else None

    def receive(self) -> None:
        """Apply and acknowledge the messages that have arrived. Raises ConnectionError once disconnected."""
        closed, messages = self.transport.closed, self.transport.receive()
        newest_rules = max((index for index, message in enumerate(messages) if isinstance(message, Rules)), default=0)
        try:
            for message in messages[newest_rules:]:
                self._apply(message)
        except (ProtocolError, PackError) as error:
            closed = "The server sent a bad message. " * isinstance(error, ProtocolError) + str(error)
            self.transport.close(closed)
            self._state = None
        if self._state:
            self._state.reconcile()
        if closed:
            raise ConnectionError(closed)
        if messages:
            self.transport.send(Seen(len(messages)))

    def _apply(self, message: Message) -> None:
        if isinstance(message, Rules):
            self._state = ClientState(message, self.seat, self.transport.send, self._packs)
        elif self._state is None:
            raise ProtocolError("The rules must come first.")
        else:
            self._state.apply(message)

    def advance(self, seconds: float, act: Callable[[], None]) -> None:
        """Advance interpolation and prediction by `seconds`.

        If the client has a seat, `act` is called to set the player's action for each step that falls due.
        """
        if state := self.state:
            state.jitter_buffer.advance(seconds)
            state.prediction.decay_error(seconds)
            for _ in state.clock.due(seconds) if self.seat != NO_SEAT else ():
                state.prediction.step(act)

    def follow(self, player: int) -> None:
        """Ask the server to follow another player. Only a spectator may."""
        self.transport.send(Follow(player))

    def close(self) -> None:
        """Leave the server, waiting briefly for the connection to close."""
        self.transport.close("The client left.")
        self.transport.finished.wait(2 * CLOSING_SECONDS)
