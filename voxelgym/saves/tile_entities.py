"""Converts tile entities (chests, furnaces, signs and spawners) to and from NBT tags."""

import numpy as np

from voxelgym.content.ids import Kind
from voxelgym.content.packing import content
from voxelgym.content.tables import DATA_VALUES, Behaviour, Group
from voxelgym.saves.corruption import CorruptionLog
from voxelgym.saves.nbt import Compound
from voxelgym.saves.stacks import read_slots, slot_tags
from voxelgym.saves.substitutes import ENTITY_IDS, Substitutes
from voxelgym.saves.tags import EXTRA_TAG, clamped, compounds, extra_tags, short, tag
from voxelgym.sim.blocks.containers import fill_dungeon_loot
from voxelgym.sim.blocks.furnace import COOK_TICKS
from voxelgym.sim.blocks.neighbour_updates import SPAWNER_DELAY
from voxelgym.sim.blocks.spawners import spawner_kind
from voxelgym.sim.world.dimensions import origin_at
from voxelgym.state.container import CHEST_SLOTS, OUTPUT, SIGN_LINES, SIGN_WIDTH, Container, set_sign, sign_lines
from voxelgym.state.dimensions import Dimension
from voxelgym.state.world import World

TILE_IDS = {Behaviour.CHEST: "Chest", Behaviour.FURNACE: "Furnace", Behaviour.SIGN: "Sign"}
TILE_IDS |= {Behaviour.SPAWNER: "MobSpawner"}
_BEHAVIOURS = {name: behaviour for behaviour, name in TILE_IDS.items()} | {"Trap": Behaviour.CHEST}
_SLOTS = {Behaviour.CHEST: range(CHEST_SLOTS), Behaviour.FURNACE: range(OUTPUT + 1)}


def tile_tags(w: World, cell: tuple[int, int, int], behaviour: Behaviour, record: Container | None) -> Compound:
    """Return the compound that saves the tile entity at `cell`.

    A container with no `record` yet is written with the contents that it would have when first opened.
    """
    local = cell[0] - origin_at(cell[0]), cell[1], cell[2]
    tags: Compound = {"id": TILE_IDS[behaviour]} | dict(zip("xyz", map(np.int32, local), strict=True))
    if behaviour == Behaviour.SPAWNER:
        name = ENTITY_IDS[spawner_kind(w, *cell)]
        return tags | {"EntityId": name, "Delay": short(SPAWNER_DELAY), EXTRA_TAG: {"EntityId": name}}
    if record is None:
        fill_dungeon_loot(w, record := Container(), *cell)
    if behaviour == Behaviour.SIGN:
        return tags | {f"Text{1 + line}": text for line, text in enumerate(sign_lines(record))}
    tags["Items"] = slot_tags(record.slots, _SLOTS[behaviour])
    if behaviour == Behaviour.FURNACE:
        tags |= {"BurnTime": short(record.burn_ticks), "CookTime": short(record.cook_ticks)}
        tags[EXTRA_TAG] = {"Points": np.float64(record.xp)}
    return tags


def tile_behaviour(tags: Compound) -> Behaviour | None:
    """Return the behaviour of the block that a tile entity belongs to, or None if the game has no such block."""
    return _BEHAVIOURS.get(tag(tags, "id", str))


def spawner_data(tags: Compound, data: int, substitutes: Substitutes, dimension: int) -> int:
    """Return a spawner's data value, which is the Kind of its mob. A kind that it cannot be becomes a pig.

    In our own saves the value may leave the mob to be chosen by position, so `data` is kept unless another program has
    changed the mob.
    """
    name = tag(tags, "EntityId", str, "Pig")
    if extra_tags(tags).get("EntityId") == name:
        return data
    kind = substitutes.kind(name)
    if kind == Kind.BLAZE and dimension == Dimension.NETHER:
        return 0  # which there stands for blazes
    return kind if kind < DATA_VALUES and content().kinds[kind].group >= Group.MONSTER else Kind.PIG


def read_container(
    tags: Compound,
    cell: tuple[int, int, int],
    behaviour: Behaviour,
    substitutes: Substitutes,
    corruption: CorruptionLog,
) -> Container:
    """Return the Container record of a chest, furnace or sign."""
    record = Container(*cell, behaviour)
    if behaviour == Behaviour.SIGN:
        lines = [tag(tags, f"Text{1 + line}", str, "") for line in range(SIGN_LINES)]
        for line in lines:
            if len(line) > SIGN_WIDTH:
                substitutes.note(f"lines of signs cut to {SIGN_WIDTH} characters")
        set_sign(record, [line[:SIGN_WIDTH].translate(dict.fromkeys(b"\0\r\n", " ")) for line in lines])
        return record
    read_slots(compounds(tags, "Items"), record.slots, _SLOTS[behaviour], substitutes, corruption)
    if behaviour == Behaviour.FURNACE:
        record.burn_ticks, record.xp = (
            clamped(tags, "BurnTime", 0, 2**15),
            clamped(extra_tags(tags), "Points", 0.0, 1e6),
        )
        record.cook_ticks = clamped(tags, "CookTime", 0, COOK_TICKS - 1)
    return record
