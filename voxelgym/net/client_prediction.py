"""Client-side prediction and server reconciliation.

A client applies each input to a local world at once, and also sends it. When a frame arrives, it resets that world to
the server's state and replays the inputs that the server has not yet acknowledged. Any jump in position is smoothed
out. Inventory moves, crafting and signs are predicted too. Digging and placing are not.
"""

import dataclasses
import math
from collections import deque
from collections.abc import Callable, Sequence

import numpy as np

from voxelgym.backends.cpu import CpuBackend
from voxelgym.batch.batch import Batch
from voxelgym.batch.goal_view import Caption
from voxelgym.batch.player_view import Grid, PlayerView, Slot
from voxelgym.batch.snapshot import WorldImage
from voxelgym.content.ids import lookup
from voxelgym.content.tables import Content
from voxelgym.jit import native
from voxelgym.net.client_prediction_kernel import MovePrediction, predict_step
from voxelgym.net.messages import Craft, Frame, Input, Move, Outcome, Request, Write
from voxelgym.net.remote_input import INPUT_HEADS, MAX_UNACKED, apply_input, turn_and_select
from voxelgym.net.wire import Message, ProtocolError
from voxelgym.render.interpolation import state_of
from voxelgym.sim.angles import wrap_degrees
from voxelgym.tasks.env_config import EnvConfig

_CACHED_DISTANCE = 8.0  # blocks of terrain kept cached round a player
_MAX_LEAD_SECONDS = 2.0  # how far ahead of the server to predict
_SMOOTHING_SECONDS = 0.1  # time constant with which a prediction error fades from view
_MAX_SMOOTHED_ERROR = 4.0  # blocks: a larger error is corrected at once
_POSE = "x", "y", "z", "stride"


class RemotePlayer(PlayerView):
    """A player on a client. Item moves, crafting and signs take effect locally at once, and are sent as requests."""

    __slots__ = ("_send_request", "caption", "drawn_tables", "earned")

    def __init__(self, batch: Batch, index: int, send_request: Callable[[Request], None]) -> None:
        super().__init__(batch, 0, index)
        self._send_request, self.earned, self.caption = send_request, list[str](), Caption()
        self.drawn_tables: Content | None = None  # with the episode's shuffled recipes, if the server has sent any

    @property
    def _episode_tables(self) -> Content:
        return self.drawn_tables or self._world.content

    @property
    def achievements(self) -> list[str]:
        """The achievements that the server last reported."""
        return self.earned

    @property
    def _caption(self) -> Caption:
        return self.caption

    def move(self, source: Slot, target: Slot, count: int | None = None) -> int:
        """Move items as `PlayerView.move` does, and send the request if any moved."""
        if moved := super().move(source, target, count):
            (source_cell, source_slot), (target_cell, target_slot) = (
                ((), slot) if isinstance(slot, int) else slot for slot in (source, target)
            )
            self._send_request(Move(tuple(source_cell), source_slot, tuple(target_cell), target_slot, count or 64))
        return moved

    def craft(self, grid: Grid) -> tuple[str, int]:
        """Craft as `PlayerView.craft` does, and send the request."""
        made = super().craft(grid)
        self._send_request(
            Craft(tuple(tuple(lookup(self._content.Item, cell) if cell else 0 for cell in row) for row in grid))
        )
        return made

    def write_sign(self, pos: Sequence[int], lines: Sequence[str]) -> None:
        """Write a sign as `PlayerView.write_sign` does, and send the request."""
        super().write_sign(pos, lines)
        self._send_request(Write(tuple(pos), tuple(lines)))


class ClientPrediction:
    """A client's predicted world: the server's last state, with the unacknowledged inputs replayed on it.

    Between calls, the controls may turn the client's own entry of `players`, select its hotbar slot and set its action.
    `send` sends a message to the server.
    """

    def __init__(self, config: EnvConfig, send: Callable[[Message], object]) -> None:
        # The smallest sensor that keeps the terrain round the players resident.
        local_config = config.with_options(obs=["lidar"], lidar_size=1, view_distance=_CACHED_DISTANCE)
        self.batch, self._send = Batch([local_config], 1, CpuBackend(1), steps=False), send
        self.players = [RemotePlayer(self.batch, index, self._send_request) for index in range(config.players)]
        self.world, self._job = self.batch.on_host(0)[0], MovePrediction()
        self._job.world = self.world
        self._max_inputs = math.ceil(_MAX_LEAD_SECONDS * config.ticks_per_second / config.options.ticks_per_step)
        self._inputs: deque[Input] = deque()  # sent, and not yet acknowledged
        self._requests, self._is_running = 0, False  # the count of unacknowledged requests
        self._aim: tuple[float, float, int] | None = None  # yaw, pitch and hotbar slot after the last input sent
        self._last_move, self._error = np.zeros(len(_POSE)), np.zeros(len(_POSE))

    @property
    def lead(self) -> int:
        """How many steps the prediction is ahead of the last frame."""
        return len(self._inputs)

    def _send_request(self, request: Request) -> None:
        """Send a request, or drop it if too many are unacknowledged."""
        if self._requests < MAX_UNACKED:
            self._requests += 1
            self._send(request)

    def acknowledge(self, frame: Frame) -> None:
        """Drop the inputs and requests that a frame acknowledges. Raises ProtocolError if it claims too many."""
        if frame.inputs > len(self._inputs) or frame.requests > self._requests:
            raise ProtocolError("The server answers more than it was sent.")
        self._requests -= frame.requests
        for _ in range(frame.inputs):
            self._inputs.popleft()

    def reconcile(self, image: WorldImage, frame: Frame) -> None:
        """Reset the world to the server's `image`, and replay the unacknowledged inputs.

        The change in the player's position is kept as an offset, which `decay_error` fades out.
        """
        unsent, predicted = self._unsent(), self._pose()
        self._job.player, self._is_running = frame.followed, frame.outcome == Outcome.RUNNING
        self.batch.show(self._with_own_items(image) if self._requests else image, lambda _: None)
        for user_input in self._inputs:
            self._predict(user_input)
        self._aim = self._aim_now()
        turn_and_select(self.world, frame.followed, unsent)
        self._error += predicted - self._pose()
        self._error *= np.abs(self._error).max() < _MAX_SMOOTHED_ERROR

    def _with_own_items(self, image: WorldImage) -> WorldImage:
        """Return `image` with the predicted inventories and containers in place of the server's.

        While requests are unacknowledged, the server's slots would visibly undo them.
        """
        (own,), state = self.batch.images([0]), state_of(image)
        dtype = self.world.players.numpy().dtype
        players = np.frombuffer(bytearray(image.players), dtype)
        players["slots"], state.container_count = self.world.players.numpy()["slots"], self.world.state.container_count
        return dataclasses.replace(image, state=bytes(state), players=players.tobytes(), containers=own.containers)

    def step(self, act: Callable[[], None]) -> None:
        """Call `act` to set the player's action, send that as an Input, and predict the step.

        Does nothing before the first frame, or while too far ahead of the server.
        """
        self._last_move[...] = 0
        if len(self._inputs) >= self._max_inputs or self._aim is None:
            return
        act()
        body, player = self.world.entities[self._job.player], self.world.players[self._job.player]
        user_input = self._unsent()
        vars(user_input).update({head.name.lower(): player.action.choices[head] for head in INPUT_HEADS})
        self._send(user_input)
        self._inputs.append(user_input)
        (body.yaw, body.pitch, _), before = self._aim, self._pose()
        self._predict(user_input)
        self._aim, self._last_move = self._aim_now(), self._pose() - before

    def smoothed_pose(self, fraction: float) -> dict[str, float]:
        """Return the player's x, y, z and stride to draw, `fraction` of the way through the last step, and smoothed."""
        pose = self._pose() + self._error - (1 - fraction) * self._last_move
        return dict(zip(_POSE, pose.tolist(), strict=True))

    def decay_error(self, seconds: float) -> None:
        """Fade the visible prediction error over `seconds`."""
        self._error *= math.exp(-seconds / _SMOOTHING_SECONDS)

    def _predict(self, user_input: Input) -> None:
        apply_input(self.world, self._job.player, user_input)
        if self._is_running:
            native.load(predict_step)(self._job)

    def _pose(self) -> np.ndarray:
        body = self.world.entities[self._job.player]
        return np.array([getattr(body, name) for name in _POSE])

    def _aim_now(self) -> tuple[float, float, int]:
        body = self.world.entities[self._job.player]
        return body.yaw, body.pitch, self.world.players[self._job.player].selected

    def _unsent(self) -> Input:
        """Return an Input with the turn and the change of hotbar slot made since the last one was sent."""
        yaw, pitch, slot = now = self._aim_now()
        old_yaw, old_pitch, old_slot = self._aim or now
        return Input(wrap_degrees(yaw - old_yaw), pitch - old_pitch, slot if slot != old_slot else -1)
