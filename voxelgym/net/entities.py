"""The entity tracker, and the table that it keeps a client's copy of.

The table has a row for each id, which is all zeros where the client knows of no entity. Moves are taken between the
rounded places in it, so rounding never adds up.
"""

import numpy as np

from voxelgym.content.ids import KIND_IDS, Kind
from voxelgym.content.packing import content
from voxelgym.content.tables import Group
from voxelgym.net.delta_fields import ENTITY
from voxelgym.net.messages import DESTROYED, HIGHEST, MOVED, PLACED, SPAWNED, TURNED, UNITS, Frame
from voxelgym.net.wire import ProtocolError
from voxelgym.state.world import BORDER, MAX_ENTITIES

_KIND, _SERIAL, _PLACE, _ANGLES, _FIELDS = 0, 1, slice(2, 5), slice(5, 8), slice(8, None)
_WIDTH = _FIELDS.start + ENTITY.width
_ANGLE_NAMES, _ANGLE_STEP = ("yaw", "pitch", "head_yaw"), 360 / 256
_LIMITS = UNITS * np.array([BORDER, HIGHEST, BORDER])
_LONGEST_MOVE = 127  # units along an axis
_RANGES = {Group.PLAYER: 128, Group.MONSTER: 80, Group.ANIMAL: 80, Group.VEHICLE: 80}  # in blocks; for the rest, 64
_SMALL = {Kind.ITEM: 32, Kind.XP_ORB: 32}
_SLACK = 2  # blocks beyond its range before an entity is dropped, so that one on the edge does not flicker

RANGES = np.zeros(KIND_IDS, np.int64)
RANGES[list(Kind)] = [_SMALL.get(kind) or _RANGES.get(Group(content().kinds[kind].group), 64) for kind in Kind]


def table_of(bodies: np.ndarray) -> np.ndarray:
    table = np.empty((len(bodies), _WIDTH), np.int64)
    table[:, _KIND], table[:, _SERIAL], table[:, _FIELDS] = bodies["kind"], bodies["serial"], ENTITY.table(bodies)
    places, angles = (np.array([bodies[name] for name in names]).T for names in ("xyz", _ANGLE_NAMES))
    table[:, _PLACE] = np.minimum(np.maximum(np.rint(UNITS * places), -_LIMITS), _LIMITS)
    table[:, _ANGLES] = (np.rint(angles / _ANGLE_STEP) + 128) % 256 - 128
    return table


class EntityTracker:
    def __init__(self) -> None:
        self._known, self._end = np.zeros((MAX_ENTITIES, _WIDTH), np.int64), 0

    def changes(self, table: np.ndarray, ages: np.ndarray, followed: int, afresh: bool) -> dict[str, np.ndarray]:
        """The fields of a Frame that bring the client up to `table`. With `afresh`, no entity is one that it knows."""
        known = self._known[: max(len(table), self._end)]
        gaps = np.hypot(*(table[:, _PLACE] - table[followed, _PLACE]).T[::2]) / UNITS
        near = (gaps < RANGES[table[:, _KIND]] + _SLACK * (known[: len(table), _KIND] != 0)) & (table[:, _KIND] != 0)
        new = np.zeros_like(known)
        new[: len(table)] = table * near[:, None]
        live = new[:, _KIND] != 0
        replaced = (known[:, _KIND] != new[:, _KIND]) | (known[:, _SERIAL] != new[:, _SERIAL]) | afresh
        (destroyed,), (spawned,) = (replaced & (known[:, _KIND] != 0)).nonzero(), (replaced & live).nonzero()
        known[replaced] = 0
        change = new - known
        length = np.abs(change[:, _PLACE]).max(1)
        leaps = (replaced & live) | (length > _LONGEST_MOVE)
        (placed,), (moved,) = leaps.nonzero(), (~leaps & (length > 0)).nonzero()
        (turned,) = np.nonzero(change[:, _ANGLES].any(1))
        fields = {
            "destroyed": DESTROYED.of(destroyed),
            "spawned": SPAWNED.of(spawned, new[spawned, _KIND], new[spawned, _SERIAL], ages[spawned]),
            "placed": PLACED.of(placed, new[placed, _PLACE]),
            "moved": MOVED.of(moved, change[moved, _PLACE]),
            "turned": TURNED.of(turned, new[turned, _ANGLES]),
            "changed": ENTITY.changes(known[:, _FIELDS], new[:, _FIELDS]),
        }
        known[...], self._end = new, len(table)
        return fields


class KnownEntities:
    """A client's side of the tracker."""

    def __init__(self, players: int) -> None:
        self._players, self._end = players, players
        self._table = np.zeros((MAX_ENTITIES, _WIDTH), np.int64)
        self._ages, self._strides = np.zeros(MAX_ENTITIES, np.int64), np.zeros(MAX_ENTITIES)

    def apply(self, frame: Frame, ticks: int) -> np.ndarray:
        """Returns Entity records. `ticks` have passed since the last frame."""
        table = self._table
        if len(frame.destroyed):
            table[self._known(frame.destroyed)] = 0
        if len(frame.spawned):
            self._spawn(frame.spawned, ticks)
        if len(frame.placed):
            table[self._known(frame.placed), _PLACE] = frame.placed["place"]
        moves = np.zeros((self._end, 3), np.int64)
        moves[self._known(frame.moved)] = frame.moved["by"]
        table[self._known(frame.turned), _ANGLES] = frame.turned["angles"]
        table = table[: self._end]
        table[:, _PLACE] += moves
        ENTITY.apply(table[:, _FIELDS], frame.changed)
        if (np.abs(table[:, _PLACE]) > _LIMITS).any():
            raise ProtocolError("An entity is outside the world.")
        if frame.followed >= self._players or not table[frame.followed, _KIND]:
            raise ProtocolError(f"There is no player {frame.followed} to follow.")
        return self._records(table * (table[:, :1] != 0), moves / UNITS, ticks)

    def _known(self, rows: np.ndarray) -> np.ndarray:
        if not self._table[rows["id"], _KIND].all():
            raise ProtocolError("A frame names an entity that was never spawned.")
        return rows["id"]

    def _spawn(self, rows: np.ndarray, ticks: int) -> None:
        for id, kind, serial, age in rows.tolist():
            is_player = id < self._players
            if not RANGES[kind] or (kind == Kind.PLAYER) != is_player or (is_player and serial != id):
                raise ProtocolError(f"Entity {id} cannot be of kind {kind}, with the serial {serial}.")
            if self._table[id, _KIND]:
                raise ProtocolError(f"Entity {id} is spawned twice.")
            self._table[id] = 0
            self._table[id, _KIND], self._table[id, _SERIAL], self._end = kind, serial, max(self._end, id + 1)
            self._ages[id], self._strides[id] = age - ticks, 0.0

    def _records(self, table: np.ndarray, moves: np.ndarray, ticks: int) -> np.ndarray:
        """Speeds and strides only swing limbs, so they are made up from the moves."""
        bodies, end = ENTITY.records(table[:, _FIELDS]), self._end
        self._ages[:end] += ticks
        self._strides[:end] += np.hypot(moves[:, 0], moves[:, 2])
        bodies["kind"], bodies["serial"] = table[:, _KIND], table[:, _SERIAL]
        bodies["age"], bodies["stride"] = self._ages[:end] % 2**30, self._strides[:end]
        bodies["x"], bodies["y"], bodies["z"] = table[:, _PLACE].T / UNITS
        bodies["yaw"], bodies["pitch"], bodies["head_yaw"] = table[:, _ANGLES].T * _ANGLE_STEP
        bodies["vx"], bodies["vz"] = moves.T[::2] / max(ticks, 1)
        return bodies
