"""The sections of a task file that put things in each new world: [structures], [mobs] and [blueprint]."""

import functools
import math
from array import array
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import Block, lookup
from voxelgym.content.spawn_checks import check_spawn_item
from voxelgym.content.tables import DATA_VALUES, Behaviour
from voxelgym.errors import check_bool, check_choice, check_int, check_range, check_sequence, choice_error
from voxelgym.state.capacity import Counts
from voxelgym.state.scenario import (
    BLUEPRINT_SIDE,
    MAX_CELLS,
    MAX_MOB_GROUPS,
    MAX_STRUCTURES,
    UNTOUCHED,
    Blueprint,
    MobGroup,
    Place,
    Range,
    Scenario,
    Size,
    Structure,
)
from voxelgym.state.world import HEIGHT
from voxelgym.tasks.files.arrays import joined
from voxelgym.tasks.files.checks import fill, lookup_ids, read_int_range, read_named_rows
from voxelgym.tasks.files.encoding import decode_value, encode_value
from voxelgym.toml_files import Table, check_list, check_table, error_context

PLACE_KEYS = ["at", "distance", "bearing", "ground"]
_MAX_START_MOBS = 512
_MAX_WAVE_MOBS = 30  # state/capacity.py leaves room for this many to spawn in one tick
_MAX_OFFSET = 10_000  # blocks from the origin
_MAX_SIDE = 256  # of a structure, in blocks
_MAX_WAVES = 64
_LEGEND = {".": int(Block.AIR), "?": UNTOUCHED}


class _Cells(NamedTuple):
    """The blocks of one copy of a structure."""

    size: tuple[int, int, int]  # along x, y and z
    data: bytes  # a uint16 for each cell, ordered by y, then z, then x
    counts: list[tuple[int, int]]  # (a cell's value, how many cells have it)


def read_place(row: Table) -> Place:
    """Read a position relative to the origin from a row's keys `at`, `distance`, `bearing` and `ground`.

    The result is shared: copy it into a struct, and do not change it.
    """
    return _place(encode_value({key: row[key] for key in PLACE_KEYS if key in row}))


@functools.lru_cache(4096)
def _place(encoded: bytes) -> Place:
    row = decode_value(encoded)
    offsets = check_sequence("at", row.get("at", (0, 0, 0)), "x", "y", "z")
    x, y, z = (
        Range(*check_range(f"The {axis} of at", part, -_MAX_OFFSET, _MAX_OFFSET, check_int))
        for axis, part in zip("xyz", offsets, strict=True)
    )
    if "bearing" in row and "distance" not in row:
        raise ValueError("A bearing needs a distance.")
    distance = Range(*check_range("distance", row.get("distance", 0), 0, _MAX_OFFSET))
    bearing = Range(*check_range("bearing", row.get("bearing", (-180, 180)), -360, 360))
    return Place(x, y, z, distance, bearing, check_bool("ground", row.get("ground", "distance" in row)))


def _size(value: Any, longest: int) -> tuple[int, int, int]:
    x, y, z = check_sequence("size", value, "x", "y", "z")
    return (
        check_int("The x of size", x, 1, longest),
        check_int("The y of size", y, 1, min(longest, HEIGHT)),
        check_int("The z of size", z, 1, longest),
    )


def _cell(content: ContentSet, value: Any) -> int:
    """Read a block's name, or a table of `block` and `data`, and return the block id plus 256 times its data value."""
    if not isinstance(value, dict):
        return int(lookup(content.Block, value))
    row = {key.lower(): part for key, part in value.items()}
    check_table(row, ["block", "data"], required=["block"])
    return lookup(content.Block, row["block"]) | check_int("data", row.get("data", 0), 0, DATA_VALUES - 1) << 8


def _check_cells(count: float) -> None:
    if count > MAX_CELLS:
        raise ValueError(f"A task's structures may hold {MAX_CELLS:,} cells with their copies, not {count:,.0f}.")


def _box(content: ContentSet, row: Table) -> _Cells:
    """Return the cells of a structure given by `block`, `size` and `shape`."""
    width, height, length = size = _size(row["size"], _MAX_SIDE) if "size" in row else (1, 1, 1)
    _check_cells(count := width * height * length)
    cell = _cell(content, {key: row[key] for key in ("block", "data")} if "data" in row else row["block"])
    data = array("H", [cell]) * count
    shape, hollow = check_choice("shape", row.get("shape", "solid"), ("solid", "walls", "room")), 0
    if shape != "solid":
        cells = np.frombuffer(data, np.uint16).reshape(height, length, width)
        inside = cells[slice(1, -1) if shape == "room" else slice(None), 1:-1, 1:-1]
        inside[...], hollow = Block.AIR, inside.size
    return _Cells(size, data.tobytes(), [(cell, count - hollow), (int(Block.AIR), hollow)])


def _rows_of(layer: Any) -> list[str]:
    """Split the text of a layer into rows, at line breaks or, if it is all on one line, at spaces.

    A space within a layer of several lines is refused: the writer probably meant air.
    """
    if not isinstance(layer, str):
        return []
    rows, lines = layer.split(), layer.strip().splitlines()
    if len(lines) > 1 and len(rows) > sum(map(bool, map(str.strip, lines))):
        raise ValueError('A row cannot hold a space: write "." for air.')
    return rows


def _layers(content: ContentSet, row: Table) -> _Cells:
    """Return the cells of a structure drawn as text with `layers` and `legend`."""
    with error_context("legend"):
        legend = _LEGEND | {
            symbol: _cell(content, value) for symbol, value in check_table(row.get("legend", {})).items()
        }
        for symbol in [symbol for symbol in legend if len(symbol) != 1 or symbol.isspace()]:
            raise ValueError(f"A symbol is one character, and no space, not {symbol!r}.")
    with error_context("layers"):
        layers = [_rows_of(layer) for layer in check_list(row["layers"], HEIGHT)]
        if not layers or not all(layers):
            raise ValueError("Give each layer as text, with a line for each row.")
        length, width = len(layers[0]), len(layers[0][0])
        size = _size([width, len(layers), length], _MAX_SIDE)
        _check_cells(math.prod(size))
        text, symbols = "", "".join(legend)
        for number, lines in enumerate(layers, 1):
            if len(lines) != length or set(map(len, lines)) != {width}:
                raise ValueError(
                    f"Layer {number} is not {length} rows of {width} symbols, as the first row and layer are."
                )
            if (layer := "".join(lines)).strip(symbols):
                raise choice_error(f"symbol in layer {number}", min(set(layer) - legend.keys()), legend)
            text += layer
    data = text.translate(str.maketrans(legend)).encode("utf-16-le")  # each cell's value is a character's code
    return _Cells(size, data, [(cell, text.count(symbol)) for symbol, cell in legend.items()])


def _structure(content: ContentSet, row: Table) -> tuple[Structure, _Cells]:
    """Read one row of [structures], and return it with its cells."""
    shape_keys = ["layers", "legend"] if "layers" in row else ["block", "data", "size", "shape", "layers"]
    check_table(row, [*shape_keys, *PLACE_KEYS, "count", "goal"], required=shape_keys[:1])
    cells = _layers(content, row) if "layers" in row else _box(content, row)
    count, is_goal = read_int_range(row, "count", 1, 0, MAX_CELLS), check_bool("goal", row.get("goal", False))
    if is_goal and (count.least, count.most) != (1, 1):
        raise ValueError("A goal has a count of 1.")
    _check_cells(math.prod(cells.size) * count.most)
    return Structure(read_place(row), count, Size(*cells.size), 0, is_goal), cells


def _mob_group(content: ContentSet, row: Table) -> MobGroup:
    check_table(row, ["kind", "item", "count", "wave", *PLACE_KEYS], required=["kind"])
    kinds, group = (
        lookup_ids(content, content.Kind, row["kind"]),
        MobGroup(read_place(row), read_int_range(row, "count", 1, 0, _MAX_START_MOBS)),
    )
    for kind in map(content.Kind, kinds):
        group.item = check_spawn_item(content, kind, row.get("item")) or 0
    group.kinds.count, group.wave = len(kinds), check_int("wave", row.get("wave", 0), 0, _MAX_WAVES)
    fill(group.kinds.tickets, kinds)
    return group


def _blueprint(content: ContentSet, row: Table) -> Blueprint:
    check_table(row, ["block", "size", "count", *PLACE_KEYS], required=["block", "count"])
    size, block = _size(row.get("size", (3, 2, 3)), BLUEPRINT_SIDE), lookup(content.Block, row["block"])
    if content.tables.items[block].block != block or not block:
        raise ValueError(f"The block must be one that a player can place, and {row['block']!r} is not.")
    return Blueprint(read_place(row), read_int_range(row, "count", 1, 1, math.prod(size)), Size(*size), block)


def _read_structures(content: ContentSet, file: Table, stage: Scenario) -> tuple[bytes, bytes, int, int]:
    """Count [structures] in `stage`. Return them, their cells, and the most block edits and updates they can cause."""
    rows = read_named_rows(file, "structures", MAX_STRUCTURES, functools.partial(_structure, content)).values()
    used = with_copies = goals = edits = updates = 0
    blocks = content.tables.blocks
    for structure, cells in rows:
        volume, copies, structure.first_cell = math.prod(cells.size), int(structure.count.most), used
        used, with_copies, goals = used + volume, with_copies + volume * max(copies, 1), goals + structure.is_goal
        for cell, count in cells.counts:
            if count and cell != UNTOUCHED:
                edits += count * copies
                updates += count * copies * (blocks[cell & 255].behaviour != Behaviour.NONE)
    with error_context("[structures]"):
        _check_cells(with_copies)
        if goals > 1:
            raise ValueError("Only one structure can be the goal.")
    stage.structure_count, stage.has_goal = len(rows), bool(goals)
    return joined([row[0] for row in rows]), b"".join([row[1].data for row in rows]), edits, updates


def _read_mob_groups(content: ContentSet, file: Table, stage: Scenario) -> tuple[bytes, int]:
    """Count [mobs] in `stage`. Return the groups, and the most entities that it starts a world with."""
    if "mobs" not in file:
        return b"", 0
    groups = read_named_rows(file, "mobs", MAX_MOB_GROUPS, functools.partial(_mob_group, content)).values()
    sizes = Counter[int]()
    for group in groups:
        sizes[group.wave] += int(group.count.most)
    stage.mob_group_count, stage.waves = len(groups), max(sizes, default=0)
    for wave in range(stage.waves + 1):
        if sizes[wave] > (_MAX_WAVE_MOBS if wave else _MAX_START_MOBS):
            limits = f"There may be {_MAX_START_MOBS} at the start and {_MAX_WAVE_MOBS} in a wave"
            raise ValueError(f"[mobs]: {limits}, and {f'wave {wave}' if wave else 'the start'} has {sizes[wave]}.")
        if wave and not sizes[wave]:
            raise ValueError(f"[mobs]: Wave {wave} has no mobs. Waves count up from 1.")
    return joined(groups), sizes[0]


def read_scenario(content: ContentSet, file: Table, stage: Scenario) -> tuple[tuple[bytes, bytes, bytes], Counts]:
    """Write the three sections into `stage`.

    Returns:
        Its arrays `structures`, `mob_groups` and `cells`, and the most that they can put in each pool of a new world.
    """
    structures, cells, edits, updates = _read_structures(content, file, stage)
    if "blueprint" in file:
        with error_context("[blueprint]"):
            stage.blueprint = _blueprint(content, check_table(file["blueprint"]))
    mob_groups, entities = _read_mob_groups(content, file, stage)
    return (structures, mob_groups, cells), (entities, 0, edits, updates, 0)
