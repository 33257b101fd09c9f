"""Replicates the entities near a client: spawns, despawns, quantised moves and turns, and changed fields.

Both ends keep a table with a row for each entity id, which is all zeros where the client knows of no entity. Moves are
differences between the rounded positions in it, so rounding errors never add up.
"""

import numpy as np

from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import PACK_KINDS, Kind
from voxelgym.content.packing import content
from voxelgym.content.tables import Group
from voxelgym.net.borders import are_inside, clamp_to_borders
from voxelgym.net.delta_fields import DIMENSION_ENTITY, ENTITY, DeltaFields
from voxelgym.net.messages import DESTROYED, MAX_ABS_Y, MOVED, PLACED, SPAWNED, TURNED, UNITS_PER_BLOCK, Frame
from voxelgym.net.wire import ProtocolError
from voxelgym.state.world import MAX_ENTITIES

# The table's columns. Positions are in 1/32 block, and angles in 256ths of a turn.
_KIND, _SERIAL, _POSITION, _ANGLES, _FIELDS = 0, 1, slice(2, 5), slice(5, 8), slice(8, None)
_ANGLE_NAMES, _ANGLE_STEP = ("yaw", "pitch", "head_yaw"), 360 / 256
_MAX_MOVE = 127  # along an axis, in 1/32 block: a longer move is sent as a whole position
_GROUP_RANGES = {
    Group.PLAYER: 128,
    Group.MONSTER: 80,
    Group.ANIMAL: 80,
    Group.VEHICLE: 80,
}  # in blocks; for the rest, 64
_KIND_RANGES = {Kind.ITEM: 32, Kind.XP_ORB: 32, Kind.GHAST: 128, Kind.END_CRYSTAL: 256, Kind.ENDER_DRAGON: 256}
_TICKS_PER_WING_BEAT = 50  # of the dragon, whose stride counts beats
_DESPAWN_MARGIN = 2  # blocks beyond its range before an entity is dropped, so that one on the edge does not flicker

# By kind: the horizontal distance in blocks within which it is sent. Packs add only mobs.
TRACKING_RANGES = np.full(PACK_KINDS.stop, _GROUP_RANGES[Group.MONSTER], np.int64)
TRACKING_RANGES[list(Kind)] = [
    _KIND_RANGES.get(kind) or _GROUP_RANGES.get(Group(content().kinds[kind].group), 64) for kind in Kind
]


def _fields_of(has_dimensions: bool) -> DeltaFields:
    return DIMENSION_ENTITY if has_dimensions else ENTITY


def _empty_table(rows: int, fields: DeltaFields) -> np.ndarray:
    return np.zeros((rows, _FIELDS.start + fields.width), np.int64)


def entity_table(bodies: np.ndarray, has_dimensions: bool = False) -> np.ndarray:
    """Quantise Entity records into rows of the replicated table."""
    table = _empty_table(len(bodies), fields := _fields_of(has_dimensions))
    table[:, _KIND], table[:, _SERIAL], table[:, _FIELDS] = bodies["kind"], bodies["serial"], fields.table(bodies)
    x, z = clamp_to_borders(bodies["x"], bodies["z"])  # what is dropped or thrown at a border can start beyond it
    y, angles = bodies["y"].clip(-MAX_ABS_Y, MAX_ABS_Y), np.array([bodies[name] for name in _ANGLE_NAMES]).T
    table[:, _POSITION] = np.rint(UNITS_PER_BLOCK * np.array([x, y, z]).T)
    table[:, _ANGLES] = (np.rint(angles / _ANGLE_STEP) + 128) % 256 - 128
    return table


class EntityTracker:
    """The server's copy of one client's entity table."""

    def __init__(self, has_dimensions: bool = False) -> None:
        self._fields = _fields_of(has_dimensions)
        self._known, self._end = _empty_table(MAX_ENTITIES, self._fields), 0

    def changes(self, table: np.ndarray, ages: np.ndarray, followed: int, respawn_all: bool) -> dict[str, np.ndarray]:
        """Return the entity fields of a Frame that bring the client up to `table`, and count them as sent.

        Only entities within range of the player `followed` are sent. With `respawn_all`, as in a new episode, every
        entity that the client knows is destroyed, and those in range are spawned again.
        """
        known = self._known[: max(len(table), self._end)]
        distances = np.hypot(*(table[:, _POSITION] - table[followed, _POSITION]).T[::2]) / UNITS_PER_BLOCK
        near = (distances < TRACKING_RANGES[table[:, _KIND]] + _DESPAWN_MARGIN * (known[: len(table), _KIND] != 0)) & (
            table[:, _KIND] != 0
        )
        new = np.zeros_like(known)
        new[: len(table)] = table * near[:, None]
        live = new[:, _KIND] != 0
        replaced = (known[:, _KIND] != new[:, _KIND]) | (known[:, _SERIAL] != new[:, _SERIAL]) | respawn_all
        (destroyed,), (spawned,) = (replaced & (known[:, _KIND] != 0)).nonzero(), (replaced & live).nonzero()
        known[replaced] = 0
        change = new - known
        length = np.abs(change[:, _POSITION]).max(1)
        teleported = (replaced & live) | (length > _MAX_MOVE)
        (placed,), (moved,) = teleported.nonzero(), (~teleported & (length > 0)).nonzero()
        (turned,) = np.nonzero(change[:, _ANGLES].any(1))
        fields = {
            "destroyed": DESTROYED.of(destroyed),
            "spawned": SPAWNED.of(spawned, new[spawned, _KIND], new[spawned, _SERIAL], ages[spawned]),
            "placed": PLACED.of(placed, new[placed, _POSITION]),
            "moved": MOVED.of(moved, change[moved, _POSITION]),
            "turned": TURNED.of(turned, new[turned, _ANGLES]),
            "changed": self._fields.changes(known[:, _FIELDS], new[:, _FIELDS]),
        }
        known[...], self._end = new, len(table)
        return fields


class EntityReceiver:
    """A client's entity table, which frames update."""

    def __init__(self, content: ContentSet, players: int, has_dimensions: bool = False) -> None:
        self._kinds, self._players, self._end = set(content.Kind), players, players
        if not has_dimensions:
            self._kinds = {kind for kind in self._kinds if not content.tables.kinds[kind].dimensional}
        self._has_dimensions, self._fields = has_dimensions, _fields_of(has_dimensions)
        self._table = _empty_table(MAX_ENTITIES, self._fields)
        self._ages, self._strides = np.zeros(MAX_ENTITIES, np.int64), np.zeros(MAX_ENTITIES)

    def apply(self, frame: Frame, ticks: int) -> np.ndarray:
        """Apply a frame that came `ticks` after the last, and return Entity records by id. May raise ProtocolError."""
        table = self._table
        if len(frame.destroyed):
            table[self._known(frame.destroyed)] = 0
        if len(frame.spawned):
            self._spawn(frame.spawned, ticks)
        if len(frame.placed):
            table[self._known(frame.placed), _POSITION] = frame.placed["place"]
        moves = np.zeros((self._end, 3), np.int64)
        moves[self._known(frame.moved)] = frame.moved["by"]
        table[self._known(frame.turned), _ANGLES] = frame.turned["angles"]
        table = table[: self._end]
        table[:, _POSITION] += moves
        self._fields.apply(table[:, _FIELDS], frame.changed)
        x, y, z = table[:, _POSITION].T / UNITS_PER_BLOCK
        if not are_inside(x, z, self._has_dimensions) or (np.abs(y) > MAX_ABS_Y).any():
            raise ProtocolError("An entity is outside the world.")
        if frame.followed >= self._players or not table[frame.followed, _KIND]:
            raise ProtocolError(f"There is no player {frame.followed} to follow.")
        return self._records(table * (table[:, :1] != 0), moves / UNITS_PER_BLOCK, ticks)

    def _known(self, rows: np.ndarray) -> np.ndarray:
        """Return the ids of these rows, after checking that each has been spawned."""
        if not self._table[rows["id"], _KIND].all():
            raise ProtocolError("A frame names an entity that was never spawned.")
        return rows["id"]

    def _spawn(self, rows: np.ndarray, ticks: int) -> None:
        for id, kind, serial, age in rows.tolist():
            is_player = id < self._players
            if kind not in self._kinds or (kind == Kind.PLAYER) != is_player or (is_player and serial != id):
                raise ProtocolError(f"Entity {id} cannot be of kind {kind}, with the serial {serial}.")
            if self._table[id, _KIND]:
                raise ProtocolError(f"Entity {id} is spawned twice.")
            self._table[id] = 0
            self._table[id, _KIND], self._table[id, _SERIAL], self._end = kind, serial, max(self._end, id + 1)
            self._ages[id], self._strides[id] = age - ticks, 0.0

    def _records(self, table: np.ndarray, moves: np.ndarray, ticks: int) -> np.ndarray:
        """Return Entity records. Velocity and stride only animate limbs, so they are estimated from the moves."""
        bodies, end = self._fields.records(table[:, _FIELDS]), self._end
        self._ages[:end] += ticks
        self._strides[:end] += np.hypot(moves[:, 0], moves[:, 2])
        bodies["kind"], bodies["serial"] = table[:, _KIND], table[:, _SERIAL]
        bodies["age"], bodies["stride"] = self._ages[:end] % 2**30, self._strides[:end]
        is_dragon = bodies["kind"] == Kind.ENDER_DRAGON
        bodies["stride"][is_dragon] = bodies["age"][is_dragon] / _TICKS_PER_WING_BEAT
        bodies["x"], bodies["y"], bodies["z"] = table[:, _POSITION].T / UNITS_PER_BLOCK
        bodies["yaw"], bodies["pitch"], bodies["head_yaw"] = table[:, _ANGLES].T * _ANGLE_STEP
        bodies["vx"], bodies["vz"] = moves.T[::2] / max(ticks, 1)
        return bodies
