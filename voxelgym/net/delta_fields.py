"""Delta compression: the fields of entities, players and containers that are sent only when they change.

Both ends keep a table of integers, with a row for each struct and a column for each field. A change is a value and a
16-bit key, with the row in its high bits and the column in its low bits: for an entity, 11 and up to 5 bits.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import ITEM_IDS
from voxelgym.content.tables import MAX_FUSE, MAX_HEALTH, Behaviour
from voxelgym.jit.structs import dtype_of
from voxelgym.net.borders import LEAST_X
from voxelgym.net.messages import CHANGES
from voxelgym.net.wire import ProtocolError
from voxelgym.sim.blocks.furnace import COOK_TICKS
from voxelgym.sim.entities.damage import INVULNERABLE_ABOVE
from voxelgym.state.container import Container
from voxelgym.state.entity import DYING_TICKS, HOTBAR_SLOTS, MAX_AIR, MAX_FOOD, Entity, Player
from voxelgym.state.task import MAX_PLAYERS, Head, Verb
from voxelgym.state.world import BORDER, HEIGHT

Bounds = tuple[int, int]  # lowest and highest, inclusive
_FLAG, _X, _Y, _Z, _SHORT = (0, 1), (LEAST_X, BORDER), (0, HEIGHT - 1), (-BORDER, BORDER), (0, 2**15 - 1)
_STACKS = {"slots.item": (0, ITEM_IDS - 1), "slots.count": (0, 64), "slots.wear": _SHORT}
_SCALES = {"dig_progress": 64}  # fixed-point scale of the fields that are fractions


def _field(records: np.ndarray, path: list[str]) -> np.ndarray:
    """Return a view, of shape (records, columns), of the field at a path of names and array indices."""
    for name in path:
        records = records[:, int(name)] if name.isdigit() else records[name]
    return records if records.ndim == 2 else records[:, None]


class DeltaFields:
    """The replicated fields of one struct type. `bounds_by_path` gives each field's dotted path and its bounds.

    A value is rounded up and clipped to its bounds, so a timer that is clipped to 1 only says that it is running.
    """

    def __init__(self, struct: Any, bounds_by_path: Mapping[str, Bounds]) -> None:
        self.dtype, self._name = dtype_of(struct), struct.__name__.lower()
        self._fields: list[tuple[list[str], slice, int]] = []
        bounds: list[Bounds] = []
        for path, field_bounds in bounds_by_path.items():
            width = _field(np.zeros(1, self.dtype), path.split(".")).shape[1]
            self._fields.append((path.split("."), slice(len(bounds), len(bounds) + width), _SCALES.get(path, 1)))
            bounds += [field_bounds] * width
        self._lows, self._highs = np.array(bounds).T
        self.width, self._shift = len(bounds), (len(bounds) - 1).bit_length()

    def table(self, records: np.ndarray) -> np.ndarray:
        """Quantise struct records into an int64 table of shape (records, width)."""
        table = np.empty((len(records), self.width))
        for path, columns, scale in self._fields if len(records) else ():
            table[:, columns] = _field(records, path) if scale == 1 else scale * _field(records, path)
        return np.minimum(np.maximum(np.ceil(table), self._lows), self._highs).astype(np.int64)

    def records(self, table: np.ndarray) -> np.ndarray:
        """Return struct records from a table. Fields that are not replicated are zero."""
        records = np.zeros(len(table), self.dtype)
        for path, columns, scale in self._fields if len(table) else ():
            _field(records, path)[...] = table[:, columns] if scale == 1 else table[:, columns] / scale
        return records

    def changes(self, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        """Return the CHANGES rows that turn the table `old` into `new`."""
        rows, columns = (old != new).nonzero()
        return CHANGES.of(rows << self._shift | columns, new[rows, columns]) if len(rows) else CHANGES.empty

    def apply(self, table: np.ndarray, changes: np.ndarray) -> None:
        """Apply CHANGES rows to a table in place. Raises ProtocolError for a key or value that is out of bounds."""
        if not len(changes):
            return
        (rows, columns), values = np.divmod(changes["key"], 1 << self._shift), changes["value"]
        if rows.max() >= len(table) or columns.max() >= self.width:
            raise ProtocolError(f"A change names a {self._name} or a field that there is not.")
        if ((values < self._lows[columns]) | (values > self._highs[columns])).any():
            raise ProtocolError(f"A change puts a field of a {self._name} out of its bounds.")
        table[rows, columns] = values


def check_stacks(content: ContentSet, stacks: np.ndarray) -> None:
    """Raise ProtocolError if a stack has an unknown item, no count, or wear on an item that does not wear."""
    for item, count, wear in set(stacks[["item", "count", "wear"]].ravel().tolist()) - {(0, 0, 0)}:
        if item not in content.item_names or not count or (wear and not content.tables.items[item].durability):
            raise ProtocolError(f"There is no stack of {count} of item {item} with a wear of {wear}.")


_ENTITY_FIELDS = {
    **dict.fromkeys(("fire_timer", "sneaking", "sprinting", "on_ground", "flying", "vehicle"), _FLAG),
    "air": (0, MAX_AIR),
    "health": (0, MAX_HEALTH),
    "hurt_timer": (INVULNERABLE_ABOVE, INVULNERABLE_ABOVE + 1),
    "death_timer": (0, DYING_TICKS),
    "fuse_ticks": (0, MAX_FUSE),
    "battering": (0, 255),
    "rider": (0, MAX_PLAYERS),
    "stack.item": (0, ITEM_IDS - 1),
    "stack.count": (0, 64),
}
ENTITY = DeltaFields(Entity, _ENTITY_FIELDS)
# In a world with dimensions: the dragon's long death and its link to a crystal, and mobs that charge or are angry.
_DIMENSION_FIELDS = {"death_timer": (0, 255), "shooter": (0, 2**31 - 1), "charge_ticks": _FLAG, "anger_timer": _FLAG}
DIMENSION_ENTITY = DeltaFields(Entity, _ENTITY_FIELDS | _DIMENSION_FIELDS)
_PUBLIC_FIELDS = {"team": (0, MAX_PLAYERS - 1), "dig_x": _X, "dig_y": _Y, "dig_z": _Z, "dig_progress": (0, 64)}
PUBLIC_COLUMNS = len(_PUBLIC_FIELDS)  # the other columns go only to clients that follow that player
PLAYER = DeltaFields(
    Player,
    {
        **_PUBLIC_FIELDS,
        "selected": (0, HOTBAR_SLOTS - 1),
        "food": (0, MAX_FOOD),
        "xp": (0, 2**30),
        "eating_ticks": (0, 8),
        "draw_ticks": (0, 8),
        "sleep_ticks": _FLAG,
        "score.out": _FLAG,
        f"action.choices.{Head.VERB}": (0, len(Verb) - 1),
        **_STACKS,
    },
)
MAX_SENT_CONTAINERS = 128
CONTAINER = DeltaFields(
    Container,
    {
        "x": _X,
        "y": _Y,
        "z": _Z,
        "behaviour": (0, Behaviour.SIGN),
        "burn_ticks": _FLAG,
        "cook_ticks": (0, COOK_TICKS),
        **_STACKS,
        "text": (0, 0x10FFFF),
    },
)
