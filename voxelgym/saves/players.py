"""Converts players, with their inventory, hunger and respawn point, to and from NBT tags."""

import math

import numpy as np

from voxelgym.content.ids import Kind
from voxelgym.content.packing import content
from voxelgym.saves.corruption import CorruptionLog
from voxelgym.saves.dimensions import dimension_tag, read_dimension
from voxelgym.saves.entities import body_tags, read_body
from voxelgym.saves.nbt import Compound
from voxelgym.saves.stacks import read_slots, slot_tags
from voxelgym.saves.substitutes import Substitutes
from voxelgym.saves.tags import EXTRA_TAG, clamped, compounds, exact_value, extra_tags, numbers
from voxelgym.sim.body.hunger import INITIAL_SATURATION
from voxelgym.sim.entities.portal_travel import PORTAL_TICKS
from voxelgym.sim.world.dimensions import origin_at
from voxelgym.state.dimensions import Dimension
from voxelgym.state.entity import HOTBAR_SLOTS, MAX_AIR, MAX_FOOD, Cell, Entity, Player, Stack
from voxelgym.state.task import INVENTORY_SLOTS
from voxelgym.state.world import BORDER

_SLOTS = (*range(INVENTORY_SLOTS), 103, 102, 101, 100)  # Minecraft numbers armour from the boots up


def _cell_tags(cell: Cell) -> list[np.int32]:
    return [np.int32(part) for part in (cell.x, cell.y, cell.z)]


def _read_cell(extra: Compound, name: str, default: Cell) -> Cell:
    parts = numbers(extra, name, 3, [default.x, default.y, default.z])
    return Cell(*(math.floor(min(max(part, -BORDER), BORDER - 1)) for part in parts))


def player_tags(player: Player, body: Entity, has_dimensions: bool) -> Compound:
    """Return the compound that saves a player and its entity."""
    tags: Compound = body_tags(body, content()) | {
        "Inventory": slot_tags(player.slots, _SLOTS),
        "Score": np.int32(player.xp),
        "foodLevel": np.int32(player.food),
        "foodTickTimer": np.int32(player.food_timer),
        "foodSaturationLevel": np.float32(player.saturation),
        "foodExhaustionLevel": np.float32(player.exhaustion),
    }
    tags[EXTRA_TAG] |= {
        "Selected": np.int8(player.selected),
        "Saturation": np.float64(player.saturation),
        "Exhaustion": np.float64(player.exhaustion),
        "Start": _cell_tags(player.start),
    }
    tags[EXTRA_TAG] |= {"Bed": _cell_tags(player.bed)} if player.has_bed else {}
    if has_dimensions:
        tags["Dimension"], tags[EXTRA_TAG]["PortalTicks"] = dimension_tag(body.x), np.int16(player.portal_ticks)
    return tags


def _read_inventory(tags: Compound, player: Player, substitutes: Substitutes, corruption: CorruptionLog) -> None:
    """Fill a player's slots, leaving out anything in an armour slot that cannot be worn there."""
    read_slots(compounds(tags, "Inventory"), player.slots, _SLOTS, substitutes, corruption)
    for slot in range(INVENTORY_SLOTS, len(_SLOTS)):
        if (
            player.slots[slot].count
            and substitutes.content.tables.items[player.slots[slot].item].worn != 1 + slot - INVENTORY_SLOTS
        ):
            player.slots[slot] = Stack()
            substitutes.note("worn things that are no armour left out")


def read_player(
    tags: Compound, index: int, spawn: Cell | None, dry_spot: Cell, substitutes: Substitutes, corruption: CorruptionLog
) -> tuple[Player, Entity]:
    """Return a player and its body.

    One that was dead or in a dimension that the world lacks, or whose position is damaged, is at its respawn point with
    full health. `dry_spot` is that point if the save gives no other.
    """
    player, extra, dimension = Player(), extra_tags(tags), read_dimension(tags, "Dimension")
    is_away = dimension != Dimension.OVERWORLD and not substitutes.dimensions
    body = corruption.attempt("the body", read_body, tags, Kind.PLAYER, content(), 0 if is_away else dimension)
    _read_inventory(tags, player, substitutes, corruption)
    here = Cell(*map(math.floor, (body.x, body.y, body.z))) if body is not None and not origin_at(body.x) else dry_spot
    player.start, player.bed = _read_cell(extra, "Start", spawn or here), _read_cell(extra, "Bed", Cell())
    player.portal_ticks = clamped(extra, "PortalTicks", 0, PORTAL_TICKS)
    if index == 0 and spawn:
        player.start = spawn
    player.has_bed, player.selected = "Bed" in extra, clamped(extra, "Selected", 0, HOTBAR_SLOTS - 1)
    player.xp, player.food = clamped(tags, "Score", 0, 2**30), clamped(tags, "foodLevel", 0, MAX_FOOD, MAX_FOOD)
    player.food_timer = clamped(tags, "foodTickTimer", 0, 80)
    saturation = clamped(tags, "foodSaturationLevel", 0.0, MAX_FOOD, INITIAL_SATURATION)
    player.saturation = max(exact_value(saturation, extra, "Saturation", 1e-4), 0.0)
    player.exhaustion = max(
        exact_value(clamped(tags, "foodExhaustionLevel", 0.0, 40.0), extra, "Exhaustion", 1e-4), 0.0
    )
    if body is None or body.health == 0 or is_away:
        home, health = player.bed if player.has_bed else player.start, content().kinds[Kind.PLAYER].health
        body = Entity(kind=Kind.PLAYER, x=home.x + 0.5, y=home.y, z=home.z + 0.5, health=health, air=MAX_AIR)
        player.food, player.saturation = MAX_FOOD, INITIAL_SATURATION
    body.serial = index
    return player, body
