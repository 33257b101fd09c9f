"""A client's replica of the server's world, rebuilt from frames and validated so that kernels can safely read it."""

import numpy as np

from voxelgym.batch.snapshot import WorldImage
from voxelgym.content.content_set import ContentSet
from voxelgym.net.borders import are_inside
from voxelgym.net.delta_fields import CONTAINER, MAX_SENT_CONTAINERS, PLAYER, check_stacks
from voxelgym.net.edit_sync import merge_edits
from voxelgym.net.entity_sync import EntityReceiver
from voxelgym.net.messages import BODY, Frame
from voxelgym.net.wire import ProtocolError
from voxelgym.saves.saved_map import SavedMap
from voxelgym.sim.rng import set_seed
from voxelgym.state.map import Map
from voxelgym.state.world import World

_MAX_TICK_GAP = 1 << 20  # the most that one frame adds to an entity's age


class Replica:
    """The state that frames have built up so far: entities, players, containers and block edits."""

    def __init__(self, content: ContentSet, players: int, saved: SavedMap | None, has_dimensions: bool = False) -> None:
        self._content, self._has_dimensions = content, has_dimensions
        self._map = saved.header() if saved else Map()  # terrain generation takes its random keys from the map's seed
        self._entities, self._world = EntityReceiver(content, players, has_dimensions), World()
        self._player_table = np.zeros((players, PLAYER.width), np.int64)
        self._container_table = np.zeros((MAX_SENT_CONTAINERS, CONTAINER.width), np.int64)
        self._players, self._containers, self._edits = self._packed_players(), b"", b""
        self._world.map = self._map
        set_seed(self._world, 0)

    def apply(self, frame: Frame) -> WorldImage:
        """Apply a frame and return the resulting world. After a ProtocolError, the replica must be discarded."""
        state = self._world.state
        if not are_inside(frame.body["x"], frame.body["z"], self._has_dimensions):
            raise ProtocolError("The player is outside the world.")
        if not self._has_dimensions and (frame.edited["bits"] < 0).any():  # a key beyond the overworld is negative
            raise ProtocolError("An edit is outside the world.")
        bodies = self._entities.apply(frame, min(max(frame.tick - state.tick, 0), _MAX_TICK_GAP))
        for name in BODY.bounded:
            bodies[name][frame.followed] = frame.body[name][0]
        # Terrain is cached round every player, so those out of range are put where the followed one is.
        for axis in "xyz":
            players = bodies[: len(self._player_table)]
            players[axis][players["kind"] == 0] = frame.body[axis][0]
        if len(frame.players):
            PLAYER.apply(self._player_table, frame.players)
            self._players = self._packed_players()
        if len(frame.containers):
            CONTAINER.apply(self._container_table, frame.containers)
            records = CONTAINER.records(self._container_table[self._container_table.any(1)])
            check_stacks(self._content, records["slots"])
            self._containers, state.container_count = records.tobytes(), len(records)
        if len(frame.edited) or len(frame.unedited):
            known = np.frombuffer(self._edits, np.int64)
            edits = merge_edits(self._content, known, frame.edited["bits"], frame.unedited["bits"])
            self._edits, state.edit_count = edits.tobytes(), len(edits)
        if frame.seed != state.seed:
            set_seed(self._world, frame.seed)
        state.tick, state.time, state.entity_end = frame.tick, frame.time, len(bodies)
        return WorldImage(bytes(state), self._players, bodies.tobytes(), b"", self._edits, b"", self._containers, b"")

    def _packed_players(self) -> bytes:
        records = PLAYER.records(self._player_table)
        check_stacks(self._content, records["slots"])
        records["index"] = range(len(records))
        return records.tobytes()
