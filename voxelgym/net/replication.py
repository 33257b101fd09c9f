"""State replication on the server: builds the delta-compressed frames that one client is sent, with flow control.

A frame holds the differences from the last one that was sent. So a client that falls behind is simply sent nothing
until it catches up: nothing queues for it, and nobody waits for it.
"""

import ctypes
import functools
import math
from collections import deque

import numpy as np

from voxelgym.batch.batch import Batch
from voxelgym.batch.drawn_recipes import episode_tables
from voxelgym.batch.goal_view import caption_of
from voxelgym.batch.snapshot import WorldImage
from voxelgym.content.tables import Behaviour
from voxelgym.net.chunk_sync import ChunkTracker
from voxelgym.net.delta_fields import CONTAINER, ENTITY, MAX_SENT_CONTAINERS, PLAYER, PUBLIC_COLUMNS
from voxelgym.net.edit_sync import EditTracker
from voxelgym.net.entity_sync import EntityTracker, entity_table
from voxelgym.net.messages import (
    BODY,
    CHANGES,
    MAX_SENT_ACHIEVEMENTS,
    Achievements,
    Frame,
    Instruction,
    Outcome,
    Recipes,
    chunk_of,
)
from voxelgym.net.task_sync import changed_recipes, rules_message
from voxelgym.net.wire import Message, ProtocolError
from voxelgym.render.interpolation import is_same_episode, state_of
from voxelgym.state.goals import GoalState
from voxelgym.tasks.env_config import EnvConfig

_MAX_UNACKED, _MAX_UNACKED_BYTES = 64, 1 << 19
_CONTAINER_RANGE = 8.0  # blocks: more than a player's reach, so that one is known before it can be opened
_MARGIN = 2  # chunks beyond the view, for light and for a third-person camera


class WorldFrame:
    """A host copy of one world of a batch, quantised once and shared by all the clients that are sent it.

    `returns` has each player's return so far, or is None if returns are not counted.
    """

    def __init__(
        self, batch: Batch, index: int, returns: np.ndarray | None = None, outcome: Outcome = Outcome.RUNNING
    ) -> None:
        self.config, (self.image,) = batch.config_of(index), batch.images([index])
        self.returns, self.outcome, self.state = returns, outcome, state_of(self.image)
        self.bodies = np.frombuffer(self.image.entities, ENTITY.dtype)
        self.entities = entity_table(self.bodies, self.config.options.dimensions)
        self.players = PLAYER.table(np.frombuffer(self.image.players, PLAYER.dtype))
        self._names = tuple(batch.configs.achievements)
        rows = batch.buffers["achievements"][index * batch.players : (index + 1) * batch.players]
        self._earned = batch.backend.to_numpy(rows).tolist()

    def achievements(self, player: int) -> tuple[str, ...]:
        """Return the names of a player's achievements, as many as fit in a message."""
        earned = (name for name, has in zip(self._names, self._earned[player], strict=True) if has)
        return tuple(earned)[:MAX_SENT_ACHIEVEMENTS]

    def goal(self, player: int) -> bytes:
        """Return the bytes of a player's `GoalState`, or none in a task that has set no goal."""
        return self.image.goals[player * ctypes.sizeof(GoalState) :][: ctypes.sizeof(GoalState)]

    def instruction(self, player: int) -> Instruction:
        """Return the message that shows a player's goal."""
        goal = GoalState.from_buffer_copy(self.goal(player) or bytes(GoalState()))
        sentence, checklist = caption_of(self.config.file, goal)
        return Instruction(
            tuple(sentence.split()), tuple(one[0] for one in checklist), tuple(one[1] for one in checklist)
        )

    def body(self, player: int) -> np.ndarray:
        """Return a player's unrounded position, velocity and angles as a BODY row, clipped to its bounds."""
        body = self.bodies[player]
        return np.array([tuple(min(max(body[name], n.low), n.high) for name, n in BODY.bounded.items())], BODY.dtype)

    @functools.cached_property
    def _containers(self) -> np.ndarray:
        records = np.frombuffer(self.image.containers, CONTAINER.dtype)
        return records[records["behaviour"] <= Behaviour.SIGN]

    def containers_near(self, player: int) -> np.ndarray:
        """Return the rows of the CONTAINER table for the chests, furnaces and signs near a player."""
        if not self.image.containers:
            return np.zeros((0, CONTAINER.width), np.int64)
        distances_squared = sum((self._containers[axis] + 0.5 - self.bodies[player][axis]) ** 2 for axis in "xyz")
        nearest = np.argsort(distances_squared)[
            : min(np.count_nonzero(distances_squared < _CONTAINER_RANGE**2), MAX_SENT_CONTAINERS)
        ]
        return CONTAINER.table(self._containers[np.sort(nearest)])


class Replicator:
    """Tracks what one client has been sent, and builds the messages that bring it up to date.

    `followed` is the player that it sees from, and `distance` its view distance in blocks. Only a seated client is sent
    containers.
    """

    def __init__(self, followed: int, is_seated: bool, distance: int) -> None:
        self.followed, self._is_seated, self._radius = followed, is_seated, math.ceil(distance / 16) + _MARGIN
        self._config: EnvConfig | None = None
        self._unacked: deque[int] = deque()  # the size in bytes of each unacknowledged message

    @property
    def has_room(self) -> bool:
        """Whether few enough messages and bytes are unacknowledged to send another frame."""
        return len(self._unacked) < _MAX_UNACKED and sum(self._unacked) < _MAX_UNACKED_BYTES

    def note_sent(self, size: int) -> None:
        """Count a message of `size` bytes as unacknowledged."""
        self._unacked.append(size)

    def acknowledge(self, count: int) -> None:
        """Acknowledge the oldest `count` messages. Raises ProtocolError if fewer were sent."""
        if count > len(self._unacked):
            raise ProtocolError("The client has seen more than it was sent.")
        for _ in range(count):
            self._unacked.popleft()

    def _start(self, config: EnvConfig) -> None:
        """Forget all that the client was sent, as a Rules message makes it do too."""
        self._config, self._edits = config, EditTracker(config.content, self._radius)
        self._entities = EntityTracker(config.options.dimensions)
        self._players = np.zeros((config.players, PLAYER.width), np.int64)
        self._containers, self._container_count = np.zeros((MAX_SENT_CONTAINERS, CONTAINER.width), np.int64), 0
        self._chunks = ChunkTracker(config.map, self._radius) if config.map else None
        self._achievements: tuple[str, ...] = ()
        self._goal = b""
        self._recipe_seed: int | None = None  # of the episode whose shuffled recipes it has
        self._image: WorldImage | None = None  # of the last frame

    def messages(self, world_frame: WorldFrame, frame_seconds: float, inputs: int, requests: int) -> list[Message]:
        """Return the messages that bring the client up to `world_frame`, ending with a Frame.

        `inputs` and `requests` are how many of the client's to acknowledge.
        """
        messages: list[Message] = []
        if world_frame.config is not self._config:
            self._start(world_frame.config)
            messages.append(rules_message(world_frame.config, frame_seconds, world_frame.returns is not None))
        if (config := world_frame.config).file.arrays.shuffle and world_frame.state.seed != self._recipe_seed:
            self._recipe_seed = world_frame.state.seed
            messages.append(Recipes(changed_recipes(config.content, episode_tables(config.file, self._recipe_seed))))
        self.followed %= config.players
        if (achievements := world_frame.achievements(self.followed)) != self._achievements:
            self._achievements = achievements
            messages.append(Achievements(achievements))
        if (goal := world_frame.goal(self.followed)) != self._goal:
            self._goal = goal
            messages.append(world_frame.instruction(self.followed))
        frame = self._frame(world_frame, inputs, requests)
        return [*messages, *(self._chunks.messages(chunk_of(frame.body)) if self._chunks else ()), frame]

    def _frame(self, world_frame: WorldFrame, inputs: int, requests: int) -> Frame:
        state, followed, body = world_frame.state, self.followed, world_frame.body(self.followed)
        respawn_all = self._image is None or not is_same_episode(self._image, world_frame.image)
        self._image = world_frame.image
        total = 0.0 if world_frame.returns is None else float(world_frame.returns[followed])
        return Frame(
            state.seed,
            state.tick,
            state.time,
            world_frame.outcome,
            followed,
            total,
            inputs,
            requests,
            body,
            players=self._player_changes(world_frame),
            containers=self._container_changes(world_frame) if self._is_seated else CHANGES.empty,
            **self._entities.changes(world_frame.entities, world_frame.bodies["age"], followed, respawn_all),
            **self._edits.changes(world_frame.image.edits, chunk_of(body)),
        )

    def _player_changes(self, world_frame: WorldFrame) -> np.ndarray:
        old, self._players = self._players, world_frame.players.copy()
        self._players[np.arange(len(old)) != self.followed, PUBLIC_COLUMNS:] = 0
        return PLAYER.changes(old, self._players)

    def _container_changes(self, world_frame: WorldFrame) -> np.ndarray:
        near = world_frame.containers_near(self.followed)
        known = self._containers[: max(len(near), self._container_count)]
        old, self._container_count = known.copy(), len(near)
        known[: len(near)], known[len(near) :] = near, 0
        return CONTAINER.changes(old, known)
