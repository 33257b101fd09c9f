"""A client's copy of the server's world, built from frames. Whatever it returns is fit for a kernel."""

import numpy as np

from voxelgym.batch.snapshot import WorldImage
from voxelgym.net.delta_fields import CONTAINER, MOST_CONTAINERS, PLAYER, check_stacks
from voxelgym.net.edits import merged
from voxelgym.net.entities import KnownEntities
from voxelgym.net.messages import BODY, Frame
from voxelgym.saves.maps import SavedMap
from voxelgym.sim.rng import set_seed
from voxelgym.state.map import Map
from voxelgym.state.world import World

_MOST_TICKS = 1 << 20  # between frames, as far as ages go


class Replica:
    def __init__(self, players: int, saved: SavedMap | None) -> None:
        self._map = saved.header() if saved else Map()  # the land's keys come from its seed
        self._entities, self._world = KnownEntities(players), World()
        self._player_table = np.zeros((players, PLAYER.width), np.int64)
        self._container_table = np.zeros((MOST_CONTAINERS, CONTAINER.width), np.int64)
        self._players, self._containers, self._edits = self._packed_players(), b"", b""
        self._world.map = self._map
        set_seed(self._world, 0)

    def apply(self, frame: Frame) -> WorldImage:
        """After a ProtocolError, the replica is of no more use."""
        state = self._world.state
        bodies = self._entities.apply(frame, min(max(frame.tick - state.tick, 0), _MOST_TICKS))
        for name in BODY.bounded:
            bodies[name][frame.followed] = frame.body[name][0]
        for axis in "xyz":  # terrain is kept round each player, so those out of range cost least here
            players = bodies[: len(self._player_table)]
            players[axis][players["kind"] == 0] = frame.body[axis][0]
        if len(frame.players):
            PLAYER.apply(self._player_table, frame.players)
            self._players = self._packed_players()
        if len(frame.containers):
            CONTAINER.apply(self._container_table, frame.containers)
            records = CONTAINER.records(self._container_table[self._container_table.any(1)])
            check_stacks(records["slots"])
            self._containers, state.container_count = records.tobytes(), len(records)
        if len(frame.edited) or len(frame.unedited):
            edits = merged(np.frombuffer(self._edits, np.int64), frame.edited["bits"], frame.unedited["bits"])
            self._edits, state.edit_count = edits.tobytes(), len(edits)
        if frame.seed != state.seed:
            set_seed(self._world, frame.seed)
        state.tick, state.time, state.entity_end = frame.tick, frame.time, len(bodies)
        return WorldImage(bytes(state), self._players, bodies.tobytes(), b"", self._edits, b"", self._containers, b"")

    def _packed_players(self) -> bytes:
        records = PLAYER.records(self._player_table)
        check_stacks(records["slots"])
        records["index"] = range(len(records))
        return records.tobytes()
