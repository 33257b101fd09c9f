"""Snapshots and state hashes: a world's whole state as bytes, without its chunk cache."""

import functools
import hashlib
import itertools
from dataclasses import dataclass, field, replace

import numpy as np

from voxelgym.batch.entity_identity import Lineage
from voxelgym.batch.task_list import Origin, TaskList
from voxelgym.content.packs.records import PackRecord, check_same_packs
from voxelgym.jit.structs import dtype_of
from voxelgym.sim.world.edits import VALUE_BITS, key_position
from voxelgym.state.container import Container
from voxelgym.state.entity import Entity, Player
from voxelgym.state.packs import PackState
from voxelgym.state.world import RULES_VERSION, Pathfinder, Update, WorldState
from voxelgym.tasks.env_config import EnvConfig

# The fields of state structs that lie in bytes which older snapshots have as zero padding.
_IN_PADDING = frozenset("trial trials_left dragon portal_timer anger_timer charge_ticks way_y portal_ticks".split())
_IN_PADDING |= {"last_dimension", "entered_dimensions"}


@dataclass(frozen=True)
class WorldImage:
    """One world's state: the bytes of its `WorldState`, and of the used part of each of its pools."""

    state: bytes
    players: bytes
    entities: bytes
    parked: bytes
    edits: bytes
    updates: bytes
    containers: bytes
    pathfinders: bytes
    extension: bytes = b""  # the state of users' tick rules, if the env has any
    packs: bytes = b""  # a PackState, if the env has content packs
    goals: bytes = b""  # a GoalState for each player, if any has been set

    def hash(self) -> int:
        """Return a 64-bit hash. `state` holds the lengths of the other parts, so joining them is not ambiguous."""
        joined = b"".join(vars(self).values())
        return int.from_bytes(hashlib.blake2b(joined, digest_size=8).digest(), "little")

    def without_reached(self) -> "WorldImage":
        """Return a copy in which no player has a record of the blocks that it has touched."""
        players, packs = bytearray(self.players), bytearray(self.packs)
        np.frombuffer(players, dtype_of(Player))["score"]["reached"] = 0
        np.frombuffer(packs, dtype_of(PackState))["reached"] = 0
        return replace(self, players=bytes(players), packs=bytes(packs))


def _without_padding_fields(struct: np.dtype) -> np.dtype:
    """Return a struct's dtype with the same size and offsets, but without the fields of `_IN_PADDING`, at any depth."""
    if struct.fields is None:
        return struct
    kept = {name: found for name, found in struct.fields.items() if name not in _IN_PADDING}
    formats, offsets = [_without_padding_fields(f[0]) for f in kept.values()], [f[1] for f in kept.values()]
    layout = {"names": list(kept), "formats": formats, "offsets": offsets, "itemsize": struct.itemsize}
    return np.dtype(layout, align=struct.isalignedstruct)  # type: ignore[call-overload]


@functools.cache
def state_version() -> str:
    """Return the rules version and a hash of the state's layout. A snapshot fits only where this is equal."""
    structs = WorldState, Player, Entity, Update, Container, Pathfinder
    layout = repr([_without_padding_fields(dtype_of(struct)) for struct in structs])
    return f"{RULES_VERSION}-{hashlib.sha256(layout.encode()).hexdigest()[:8]}"


@dataclass(frozen=True)
class Snapshot:
    """The saved state of one or more worlds, from an env's `snapshot()`. `len()` gives the number of worlds.

    It is immutable, and can be pickled and restored any number of times. It fits any env, on any device, that has the
    same terrain, players, counted events, content packs and rules version. A task from `add_task` or `replace_task` is
    matched exactly. It is for use within a run, and is not a storage format.
    """

    _version: str
    _tasks: tuple[tuple[str, str], ...] = field(repr=False)  # each world's id and fingerprint
    _images: tuple[WorldImage, ...] = field(repr=False)
    _ended: tuple[bool, ...] = field(repr=False)
    _lineages: tuple[Lineage, ...] = field(default=(), repr=False, compare=False)  # empty in older pickles
    _failures: tuple[str, ...] = field(default=(), repr=False, compare=False)  # see api/action_failures.py
    _levels: tuple[bytes, ...] = field(default=(), repr=False, compare=False)  # each world's `Level`, or empty
    _origins: tuple[Origin, ...] = field(default=(), repr=False, compare=False)  # of each world's task, or empty
    _packs: tuple[PackRecord, ...] = field(default=(), repr=False)
    _histories: tuple[bytes, ...] = field(default=(), repr=False, compare=False)  # for the flow sensor, or empty

    def __len__(self) -> int:
        return len(self._images)


def tasks_for(snapshot: Snapshot, tasks: TaskList, worlds: int) -> list[tuple[int, EnvConfig]]:
    """Return the number and task for each of a snapshot's states. Raise unless it fits this many worlds of a batch."""
    if not isinstance(snapshot, Snapshot):
        raise TypeError(f"restore takes what snapshot() returned, not a {type(snapshot).__name__}.")
    if snapshot._version != state_version():
        raise ValueError(f"The snapshot is of rules version {snapshot._version}, and this is {state_version()}.")
    check_same_packs("The snapshot", snapshot._packs, tasks.first.content.records)
    records = list(itertools.zip_longest(snapshot._tasks, snapshot._origins))
    found = {(task, origin): tasks.resolve(task[0], task[1], origin) for task, origin in set(records)}
    if len(snapshot) not in (1, worlds):
        raise ValueError(f"The snapshot holds {len(snapshot)} worlds, and cannot be restored into {worlds}.")
    return [found[record] for record in records]


def changed_cells(old: np.ndarray, new: np.ndarray) -> list[tuple[int, int, int]]:
    """Return the (x, y, z) of each cell at which two arrays of edits differ."""
    return [key_position(key) for key in np.unique(np.setxor1d(old, new, assume_unique=True) >> VALUE_BITS).tolist()]
