"""The world that a client's controls and screens act on: the server's last word, plus what it has yet to answer."""

import dataclasses
import math
from collections import deque
from collections.abc import Callable, Sequence

import numpy as np

from voxelgym.backends.cpu import CpuBackend
from voxelgym.batch.batch import Batch
from voxelgym.batch.player_view import Grid, PlayerView, Slot
from voxelgym.batch.snapshot import WorldImage
from voxelgym.content.ids import Item, lookup
from voxelgym.jit import native
from voxelgym.net.messages import Craft, Frame, Input, Move, Outcome, Request, Write
from voxelgym.net.predict_move import MovePrediction, predict_step
from voxelgym.net.remote_input import INPUT_HEADS, MOST_WAITING, take_input, turn_and_select
from voxelgym.net.wire import Message, ProtocolError
from voxelgym.render.interpolation import state_of
from voxelgym.sim.angles import wrap
from voxelgym.tasks.env_config import EnvConfig

_CACHED_DISTANCE = 8.0  # blocks of terrain round a player
_LONGEST_GUESS = 2.0  # seconds ahead of the server
_SETTLING_SECONDS, _LONGEST_GLIDE = 0.1, 4.0  # a correction is spread out, unless it is of more blocks than this
_POSE = "x", "y", "z", "stride"


class RemotePlayer(PlayerView):
    """What it does to items and signs shows at once, and is asked of the server."""

    __slots__ = ("_ask", "earned")

    def __init__(self, batch: Batch, index: int, ask: Callable[[Request], None]) -> None:
        super().__init__(batch, 0, index)
        self._ask, self.earned = ask, list[str]()

    @property
    def achievements(self) -> list[str]:
        return self.earned

    def move(self, source: Slot, target: Slot, count: int | None = None) -> int:
        if moved := super().move(source, target, count):
            (here, first), (there, second) = (((), one) if isinstance(one, int) else one for one in (source, target))
            self._ask(Move(tuple(here), first, tuple(there), second, count or 64))
        return moved

    def craft(self, grid: Grid) -> tuple[str, int]:
        made = super().craft(grid)
        self._ask(Craft(tuple(tuple(lookup(Item, cell) if cell else 0 for cell in row) for row in grid)))
        return made

    def write_sign(self, pos: Sequence[int], lines: Sequence[str]) -> None:
        super().write_sign(pos, lines)
        self._ask(Write(tuple(pos), tuple(lines)))


class Prediction:
    """Between its calls, a person may turn its own one of `players`, choose its slot and set its action."""

    def __init__(self, setup: EnvConfig, send: Callable[[Message], object]) -> None:
        # The smallest sensor that keeps the terrain round the players resident.
        staged = setup.with_options(obs=["lidar"], lidar_size=1, view_distance=_CACHED_DISTANCE)
        self.batch, self._send = Batch([staged], 1, CpuBackend(1), steps=False), send
        self.players = [RemotePlayer(self.batch, index, self._ask) for index in range(setup.players)]
        self.world, self._job = self.batch.on_host(0)[0], MovePrediction()
        self._job.world = self.world
        self._most_inputs = math.ceil(_LONGEST_GUESS * setup.ticks_per_second / setup.options.ticks_per_step)
        self._inputs: deque[Input] = deque()  # that the server has yet to answer
        self._requests, self._is_running = 0, False
        self._aim: tuple[float, float, int] | None = None  # the yaw, pitch and slot that the inputs account for
        self._last_move, self._correction = np.zeros(len(_POSE)), np.zeros(len(_POSE))

    @property
    def lead(self) -> int:
        """In steps, over the last frame."""
        return len(self._inputs)

    def _ask(self, request: Request) -> None:
        if self._requests < MOST_WAITING:
            self._requests += 1
            self._send(request)

    def note_receipt(self, frame: Frame) -> None:
        if frame.inputs > len(self._inputs) or frame.requests > self._requests:
            raise ProtocolError("The server answers more than it was sent.")
        self._requests -= frame.requests
        for _ in range(frame.inputs):
            self._inputs.popleft()

    def correct(self, image: WorldImage, frame: Frame) -> None:
        """Starts again from the server's state, and replays the inputs that it had not yet taken."""
        unsent, guess = self._unsent(), self._pose()
        self._job.player, self._is_running = frame.followed, frame.outcome == Outcome.RUNNING
        self.batch.show(self._with_own_items(image) if self._requests else image, lambda _: None)
        for given in self._inputs:
            self._foresee(given)
        self._aim = self._aim_now()
        turn_and_select(self.world, frame.followed, unsent)
        self._correction += guess - self._pose()
        self._correction *= np.abs(self._correction).max() < _LONGEST_GLIDE

    def _with_own_items(self, image: WorldImage) -> WorldImage:
        """Until the server has answered every request, its slots would undo some that it has yet to see."""
        (own,), state = self.batch.images([0]), state_of(image)
        dtype = self.world.players.numpy().dtype
        players = np.frombuffer(bytearray(image.players), dtype)
        players["slots"], state.container_count = self.world.players.numpy()["slots"], self.world.state.container_count
        return dataclasses.replace(image, state=bytes(state), players=players.tobytes(), containers=own.containers)

    def step(self, act: Callable[[], None]) -> None:
        """Sends the action that `act` gives the player, and takes the step that the server will take for it."""
        self._last_move[...] = 0
        if len(self._inputs) >= self._most_inputs or self._aim is None:
            return
        act()
        body, player = self.world.entities[self._job.player], self.world.players[self._job.player]
        given = self._unsent()
        vars(given).update({head.name.lower(): player.action.choices[head] for head in INPUT_HEADS})
        self._send(given)
        self._inputs.append(given)
        (body.yaw, body.pitch, _), before = self._aim, self._pose()
        self._foresee(given)
        self._aim, self._last_move = self._aim_now(), self._pose() - before

    def shown_pose(self, share: float) -> dict[str, float]:
        """The fields of the body to draw, that share of the way through the last step."""
        pose = self._pose() + self._correction - (1 - share) * self._last_move
        return dict(zip(_POSE, pose.tolist(), strict=True))

    def settle(self, seconds: float) -> None:
        self._correction *= math.exp(-seconds / _SETTLING_SECONDS)

    def _foresee(self, given: Input) -> None:
        take_input(self.world, self._job.player, given)
        if self._is_running:
            native.load(predict_step)(self._job)

    def _pose(self) -> np.ndarray:
        body = self.world.entities[self._job.player]
        return np.array([getattr(body, name) for name in _POSE])

    def _aim_now(self) -> tuple[float, float, int]:
        body = self.world.entities[self._job.player]
        return body.yaw, body.pitch, self.world.players[self._job.player].selected

    def _unsent(self) -> Input:
        """The turn and the change of slot that no input holds yet."""
        yaw, pitch, slot = now = self._aim_now()
        old_yaw, old_pitch, old_slot = self._aim or now
        return Input(wrap(yaw - old_yaw), pitch - old_pitch, slot if slot != old_slot else -1)
