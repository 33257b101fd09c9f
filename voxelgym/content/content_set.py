"""`ContentSet`: the names, tables and pictures of the game's content with one env's packs."""

import copyreg
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from enum import EnumType, IntEnum
from typing import Any

import numpy as np

from voxelgym.content import ids
from voxelgym.content.art import atlas, materials
from voxelgym.content.definitions import Definitions, built_in_definitions
from voxelgym.content.ids import BLOCK_IDS, KIND_IDS, PACK_BLOCKS, PACK_ITEMS, PACK_KINDS, Rows, enum_members
from voxelgym.content.packing import content, pack_tables
from voxelgym.content.packs.merging import merge_packs
from voxelgym.content.packs.reading import Pack
from voxelgym.content.packs.records import PACK_IDS, PackRecord
from voxelgym.content.tables import BlockDef, Content
from voxelgym.jit.structs import dtype_of

_SETS_KEPT = 32  # in the cache of `content_with`


class _PackEnumType(EnumType):
    """The type of the enums that have packs' members. They cannot be imported, so they pickle with their packs."""

    _content: "ContentSet"


class _PackEnum(IntEnum, metaclass=_PackEnumType):
    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return type(self), (int(self),)


def _reduce_enum(enum: _PackEnumType) -> Any:
    return enum.__name__ if enum is _PackEnum else (getattr, (enum._content, enum.__name__))


copyreg.pickle(_PackEnumType, _reduce_enum)


@dataclass(frozen=True, eq=False)
class ContentSet:
    """The built-in content with some packs added. Get one from `content_with`, which checks that they fit together.

    It pickles with all that its packs hold, so their folders are not read again. Its tables and arrays are made on
    first use and are shared: never write to them.
    """

    packs: tuple[Pack, ...] = ()

    @functools.cached_property
    def definitions(self) -> Definitions:
        """The rows of every block, item, kind, ore and recipe."""
        return merge_packs(self.packs, self._enum) if self.packs else built_in_definitions()

    def _enum(self, name: str, rows: Rows) -> Any:
        enum: Any = _PackEnum(name, enum_members(rows), module="voxelgym")  # type: ignore[call-arg, arg-type]
        enum._content, enum.__doc__ = self, getattr(ids, name).__doc__
        return enum

    @property
    def Block(self) -> Any:
        """`voxelgym.Block` or, with packs, an enum that has their blocks too."""
        return self.definitions.Block

    @property
    def Item(self) -> Any:
        """`voxelgym.Item` or, with packs, an enum that has their items too."""
        return self.definitions.Item

    @property
    def Kind(self) -> Any:
        """`voxelgym.Kind` or, with packs, an enum that has their mobs too."""
        return self.definitions.Kind

    def stand_ins(self) -> dict[Any, Any]:
        """Return this set's enum for each `Block`, `Item` and `Kind` enum that exists, of any packs or of none."""
        enums: Any = ids.Block, ids.Item, ids.Kind, *_PackEnum.__subclasses__()
        return {enum: getattr(self, enum.__name__) for enum in enums}

    def block(self, id: int) -> Any:
        """Return the member for a block id. For a built-in block it is of `voxelgym.Block`, with packs or without."""
        return ids.Block(id) if id < BLOCK_IDS else self.Block(id)

    def item(self, id: int) -> Any:
        """Return the member for an item id. For a built-in item it is of `voxelgym.Item`, with packs or without."""
        return self.Item(id) if id in PACK_BLOCKS or id in PACK_ITEMS else ids.Item(id)

    @functools.cached_property
    def records(self) -> tuple[PackRecord, ...]:
        """The name, digest and ids of each pack, for whatever is stored or sent."""
        known = self.definitions
        rows = dict(zip(PACK_IDS, (known.blocks, known.plain_items, known.kinds), strict=True))
        return tuple(
            PackRecord(
                pack.name,
                pack.digest,
                {key: {name: rows[key][name]["id"] for name in pack.tables[key]} for key in rows},
            )
            for pack in self.packs
        )

    @property
    def block_ids(self) -> int:
        """The number of block ids that spaces and events have room for."""
        return PACK_BLOCKS.stop if self.packs else BLOCK_IDS

    @property
    def kind_ids(self) -> int:
        """The number of kind ids that spaces and events have room for."""
        return PACK_KINDS.stop if self.packs else KIND_IDS

    @functools.cached_property
    def tables(self) -> Content:
        """The tables that rules read, before a task changes any recipe or food."""
        return pack_tables(self.definitions) if self.packs else content()

    @functools.cached_property
    def table_bytes(self) -> bytes:
        """The bytes of `tables`, which all the tasks that change nothing in them share."""
        return bytes(self.tables)

    @functools.cached_property
    def item_names(self) -> dict[int, str]:
        """The lower-case name of each item, by id."""
        return {int(item): item.name.lower() for item in self.Item}

    @functools.cached_property
    def is_block(self) -> np.ndarray:
        """For each byte, whether it is a block's id."""
        return np.isin(np.arange(256), list(self.Block))

    def block_property(self, name: str) -> np.ndarray:
        """Return a uint8 look-up table of one field of `BlockDef`, by id from 0 to 255."""
        return np.frombuffer(self.tables.blocks, dtype_of(BlockDef))[name].astype(np.uint8)  # type: ignore[call-overload]

    @functools.cached_property
    def textures(self) -> np.ndarray:
        """Every block texture and item icon, as an array of `Texture`."""
        return atlas.texture_table(self.definitions)

    @functools.cached_property
    def texture_pictures(self) -> np.ndarray:
        """The textures as uint8 RGBA, of shape (textures, 16, 16, 4)."""
        return atlas.texture_pictures(self.textures)

    @functools.cached_property
    def skins(self) -> np.ndarray:
        """Every entity skin, as an array of `Skin` by kind id."""
        return atlas.skin_table(self.definitions, self.kind_ids)

    @functools.cached_property
    def texture_materials(self) -> np.ndarray:
        """The material of each texel of `textures`, for the option `textures="random"`."""
        return materials.texture_materials(self.definitions, self.textures)

    @functools.cached_property
    def skin_materials(self) -> np.ndarray:
        """The same for `skins`."""
        return materials.skin_materials(self.skins)

    def __reduce__(self) -> tuple[Any, ...]:
        return content_with, (self.packs,)


BUILT_IN = ContentSet()


def content_with(packs: Sequence[Pack]) -> ContentSet:
    """Return the built-in content with these packs. Raises ValueError, naming a file and a row, if they do not fit."""
    return _checked_set(tuple(packs)) if packs else BUILT_IN


@functools.lru_cache(_SETS_KEPT)
def _checked_set(packs: tuple[Pack, ...]) -> ContentSet:
    content_set = ContentSet(packs)
    content_set.tables  # noqa: B018 (merging and packing the rows checks them)
    return content_set
