"""What one client is sent of a world.

A frame holds the differences from the last one that was sent. So a client that falls behind is simply sent nothing
until it catches up: nothing queues for it, and nobody waits for it.
"""

import functools
import math
from collections import deque

import numpy as np

from voxelgym.batch.batch import Batch
from voxelgym.batch.snapshot import WorldImage
from voxelgym.content.tables import Behaviour
from voxelgym.net.chunks import ChunkTracker
from voxelgym.net.delta_fields import CONTAINER, ENTITY, MOST_CONTAINERS, PLAYER, PUBLIC_COLUMNS
from voxelgym.net.edits import EditTracker
from voxelgym.net.entities import EntityTracker, table_of
from voxelgym.net.messages import BODY, CHANGES, MOST_ACHIEVEMENTS, Achievements, Frame, Outcome, centre_of
from voxelgym.net.rules import rules_of
from voxelgym.net.wire import Message, ProtocolError
from voxelgym.render.interpolation import follows, state_of
from voxelgym.tasks.env_config import EnvConfig, achievements_of

_MOST_UNSEEN, _MOST_UNSEEN_BYTES = 64, 1 << 19
_CONTAINER_RANGE = 8.0  # blocks: more than a player's reach, so that one is known before it can be opened
_MARGIN = 2  # chunks beyond the view, for light and for a camera on a boom


class WorldFrame:
    """One world of a batch as it is now, on the host. `returns` has one for each player, where they are counted."""

    def __init__(
        self, batch: Batch, index: int, returns: np.ndarray | None = None, outcome: Outcome = Outcome.RUNNING
    ) -> None:
        self.setup, (self.image,) = batch.setup_of(index), batch.images([index])
        self.returns, self.outcome, self.state = returns, outcome, state_of(self.image)
        self.bodies = np.frombuffer(self.image.entities, ENTITY.dtype)
        self.entities = table_of(self.bodies)
        self.players = PLAYER.table(np.frombuffer(self.image.players, PLAYER.dtype))
        self._names = achievements_of(batch.setups)
        rows = batch.buffers["achievements"][index * batch.players : (index + 1) * batch.players]
        self._earned = batch.backend.to_numpy(rows).tolist()

    def achievements(self, player: int) -> tuple[str, ...]:
        earned = (name for name, has in zip(self._names, self._earned[player], strict=True) if has)
        return tuple(earned)[:MOST_ACHIEVEMENTS]

    def body(self, player: int) -> np.ndarray:
        body = self.bodies[player]
        return np.array([tuple(min(max(body[name], n.low), n.high) for name, n in BODY.bounded.items())], BODY.dtype)

    @functools.cached_property
    def _containers(self) -> np.ndarray:
        records = np.frombuffer(self.image.containers, CONTAINER.dtype)
        return records[records["behaviour"] <= Behaviour.SIGN]

    def containers_near(self, player: int) -> np.ndarray:
        if not self.image.containers:
            return np.zeros((0, CONTAINER.width), np.int64)
        squares = sum((self._containers[axis] + 0.5 - self.bodies[player][axis]) ** 2 for axis in "xyz")
        nearest = np.argsort(squares)[: min(np.count_nonzero(squares < _CONTAINER_RANGE**2), MOST_CONTAINERS)]
        return CONTAINER.table(self._containers[np.sort(nearest)])


class Feed:
    def __init__(self, followed: int, is_seated: bool, distance: int) -> None:
        self.followed, self._is_seated, self._radius = followed, is_seated, math.ceil(distance / 16) + _MARGIN
        self._setup: EnvConfig | None = None
        self._unseen: deque[int] = deque()  # the size of each message

    @property
    def has_room(self) -> bool:
        return len(self._unseen) < _MOST_UNSEEN and sum(self._unseen) < _MOST_UNSEEN_BYTES

    def note_sent(self, size: int) -> None:
        self._unseen.append(size)

    def note_seen(self, count: int) -> None:
        if count > len(self._unseen):
            raise ProtocolError("The client has seen more than it was sent.")
        for _ in range(count):
            self._unseen.popleft()

    def _start(self, setup: EnvConfig) -> None:
        self._setup, self._entities, self._edits = setup, EntityTracker(), EditTracker(self._radius)
        self._players = np.zeros((setup.players, PLAYER.width), np.int64)
        self._containers, self._container_count = np.zeros((MOST_CONTAINERS, CONTAINER.width), np.int64), 0
        self._chunks = ChunkTracker(setup.map, self._radius) if setup.map else None
        self._achievements: tuple[str, ...] = ()
        self._image: WorldImage | None = None  # of the last frame

    def messages(self, moment: WorldFrame, frame_seconds: float, inputs: int, requests: int) -> list[Message]:
        """What brings the client up to this moment."""
        messages: list[Message] = []
        if moment.setup is not self._setup:
            self._start(moment.setup)
            messages.append(rules_of(moment.setup, frame_seconds, moment.returns is not None))
        self.followed %= moment.setup.players
        if (achievements := moment.achievements(self.followed)) != self._achievements:
            self._achievements = achievements
            messages.append(Achievements(achievements))
        frame = self._frame(moment, inputs, requests)
        return [*messages, *(self._chunks.messages(centre_of(frame.body)) if self._chunks else ()), frame]

    def _frame(self, moment: WorldFrame, inputs: int, requests: int) -> Frame:
        state, followed, body = moment.state, self.followed, moment.body(self.followed)
        afresh = self._image is None or not follows(self._image, moment.image)
        self._image = moment.image
        total = 0.0 if moment.returns is None else float(moment.returns[followed])
        return Frame(
            state.seed,
            state.tick,
            state.time,
            moment.outcome,
            followed,
            total,
            inputs,
            requests,
            body,
            players=self._player_changes(moment),
            containers=self._container_changes(moment) if self._is_seated else CHANGES.empty,
            **self._entities.changes(moment.entities, moment.bodies["age"], followed, afresh),
            **self._edits.changes(moment.image.edits, centre_of(body)),
        )

    def _player_changes(self, moment: WorldFrame) -> np.ndarray:
        old, self._players = self._players, moment.players.copy()
        self._players[np.arange(len(old)) != self.followed, PUBLIC_COLUMNS:] = 0
        return PLAYER.changes(old, self._players)

    def _container_changes(self, moment: WorldFrame) -> np.ndarray:
        near = moment.containers_near(self.followed)
        known = self._containers[: max(len(near), self._container_count)]
        old, self._container_count = known.copy(), len(near)
        known[: len(near)], known[len(near) :] = near, 0
        return CONTAINER.changes(old, known)
