"""Check the biomes and trees of biomes.toml, and pack them into the `Content` tables."""

import math
import re
from collections.abc import Mapping
from typing import Any

from voxelgym.content.definitions import Definitions
from voxelgym.content.ids import BIOME_FILE, Biome, Rows, lookup
from voxelgym.content.tables import (
    MAX_BIOMES,
    MAX_TREES,
    OPAQUE,
    WIDEST_CROWN,
    Behaviour,
    BiomeDef,
    Content,
    Needs,
    Plant,
    ShapeByte,
    Tint,
    TreeDef,
)
from voxelgym.errors import check_bool, check_choice, check_float, check_int, check_range
from voxelgym.toml_files import Table, check_list, check_table, error_context

BIOMES: Rows = BIOME_FILE["biomes"]
WATERS = ("ocean", "river")
SHORES = (*WATERS, "beach")  # they lie where the water is, and the others share the land
TALLEST_TRUNK = 12
_BLOCKS = {"top": "grass", "soil": "dirt", "subsoil": "stone", "bed": "dirt"}  # with their defaults
_KEYS = [
    *_BLOCKS,
    *"weight temperature height hills roughness patch bed_patch trees species plants tint animals".split(),
]
_FREEZING, _BLOCKS_PER_DEGREE = 0.15, 600


def tree_number(name: str) -> int:
    """Return the index in `Content.trees` of a row of [trees]."""
    return list(BIOME_FILE["trees"]).index(check_choice("tree", name, BIOME_FILE["trees"]))


def tickets(weights: Mapping[int, float], count: int) -> list[int]:
    """Return `count` keys, in order, with each repeated in proportion to its weight."""
    total, so_far, found = sum(weights.values()), 0.0, list[int]()
    for key, weight in weights.items():
        so_far += weight
        found += [key] * (round(count * so_far / total) - len(found))
    return found


def pack_biomes(tables: Content, known: Definitions, file: Table = BIOME_FILE) -> None:
    """Fill `tables.trees` and `tables.biomes`, once the blocks are packed. Raises ValueError, naming the row."""
    check_int("The number of trees", len(file["trees"]), 1, MAX_TREES)
    check_int("The number of biomes", len(file["biomes"]), 1, MAX_BIOMES)
    for index, (name, row) in enumerate(file["trees"].items()):
        with error_context(f"biomes.toml: [trees]: {name}"):
            _pack_tree(tables, known, tables.trees[index], row)
    for name, row in file["biomes"].items():
        with error_context(f"biomes.toml: [biomes.{name}]"):
            biome = tables.biomes[Biome[name.upper()]]
            check_table(row, _KEYS, required=("temperature", "height", *["weight"] * (name not in SHORES)))
            _pack_ground(tables, known, biome, row)
            _pack_plants_and_animals(tables, known, biome, row)
            biome.shape = _shape(name, row, biome.tree_chance)
            colours = check_table(row.get("tint", {}), list(file["neutral_tint"]))
            for tint, neutral in file["neutral_tint"].items():
                biome.tints[Tint[tint.upper()] - 1] = _tint(colours.get(tint, neutral), neutral)


def _pack_tree(tables: Content, known: Definitions, tree: TreeDef, row: Table) -> None:
    check_table(row, "log leaves trunk crown bare conical vines".split(), required=("log", "leaves", "trunk", "crown"))
    tree.log, tree.leaves = lookup(known.Block, row["log"]), lookup(known.Block, row["leaves"])
    if tables.blocks[tree.log].counts_as != known.Block.LOG or tables.blocks[tree.leaves].behaviour != Behaviour.LEAVES:
        raise ValueError("log must count as a log, and leaves must behave as leaves.")
    tree.least, tree.most = check_range("trunk", row["trunk"], 1, TALLEST_TRUNK, check_int)
    tree.bare = check_int("bare", row.get("bare", 0), 0, tree.least)
    tree.conical = check_bool("conical", row.get("conical", False))
    tree.vines = round(255 * check_float("vines", row.get("vines", 0), 0, 1))
    tree.layers = check_int("The layers of crown", len(check_list(row["crown"], len(tree.radii))), 1, len(tree.radii))
    for layer, radius in enumerate(row["crown"]):
        tree.radii[layer] = check_int("A radius of crown", radius, 0, WIDEST_CROWN)
    tree.widest = max(row["crown"])


def _pack_ground(tables: Content, known: Definitions, biome: BiomeDef, row: Table) -> None:
    def ground(key: str, default: str) -> int:
        block = lookup(known.Block, row.get(key, default))
        if tables.blocks[block].opacity != OPAQUE or not tables.blocks[block].solid or tables.blocks[block].emits:
            raise ValueError(f"{key} must be a solid, opaque block that gives no light, not {block.name.lower()}.")
        return block

    for key, default in _BLOCKS.items():
        setattr(biome, key, ground(key, default))
    biome.patch = ground("patch", "") if "patch" in row else 0
    biome.bed_patch = ground("bed_patch", row.get("bed", _BLOCKS["bed"]))


def _pack_plants_and_animals(tables: Content, known: Definitions, biome: BiomeDef, row: Table) -> None:
    """Pack a biome's trees, plants and animals."""
    biome.tree_chance = round(255 * check_float("trees", row.get("trees", 0), 0, 1))
    species = {tree_number(name): check_float(name, n, 0.01, 100) for name, n in row.get("species", {}).items()}
    if bool(species) != bool(biome.tree_chance):
        raise ValueError("trees and species go together: give both, or neither.")
    for index, tree in enumerate(tickets(species, len(biome.trees)) if species else ()):
        biome.trees[index] = tree
    plants, total = check_table(row.get("plants", {})), 0
    check_int("The number of plants", len(plants), 0, len(biome.plants))
    for index, (name, chance) in enumerate(plants.items()):
        block = tables.blocks[plant := lookup(known.Block, name)]
        if block.opacity or block.emits > 1 or block.needs in (Needs.NOTHING, Needs.FARMLAND, Needs.OVERHANG):
            raise ValueError(f"{name} is not a plant that can grow wild.")
        # Only one block in four may have a cactus, so that no two touch.
        total += round(65536 * check_float(name, chance, 0, 1) * (4 if block.needs == Needs.OPEN_SAND else 1))
        biome.plant_chance = check_int("The plants' chances, out of 65,536,", total, 0, 65535)
        biome.plants[index] = Plant(plant, total)
    if (animals := row.get("animals", {})) is not False:
        factors: dict[Any, float] = {name: 1 for name, kind in known.kinds.items() if kind["group"] == "animal"}
        factors |= {name: check_float(name, n, 0, 16) for name, n in check_table(animals, list(factors)).items()}
        for name, factor in factors.items():
            biome.animals[known.kinds[name]["id"]] = round(16 * factor / max(*factors.values(), 1))


def _shape(name: str, row: Table, tree_chance: int) -> int:
    """Return a biome's `BiomeDef.shape`."""
    if name in SHORES and (tree_chance or "weight" in row):
        raise ValueError(f"The {name} can have no weight and no trees.")
    check_float("weight", row.get("weight", 1), 1, 10)
    warmth = check_float("temperature", row["temperature"], -1, 2) - _FREEZING
    height = check_float("height", row["height"], *((-40, -1) if name in WATERS else (0, 40)))
    parts = {
        ShapeByte.ID: Biome[name.upper()],
        ShapeByte.HEIGHT: round(4 * abs(height)),
        ShapeByte.HILLS: round(4 * check_float("hills", row.get("hills", 0), 0, 40)),
        ShapeByte.ROUGHNESS: round(4 * check_float("roughness", row.get("roughness", 0), 0, 4)),
        ShapeByte.SNOW: min(max(129 + math.ceil(round(warmth * _BLOCKS_PER_DEGREE, 6)), 0), 255),
        ShapeByte.TREES: tree_chance,
    }
    return sum(value << 8 * byte for byte, value in parts.items())


def _tint(colour: Any, neutral: str) -> int:
    """Return the factors, each out of 128, that turn the colour `neutral` into `colour`, as 0xRRGGBB."""
    if not isinstance(colour, str) or not re.fullmatch("#[0-9A-Fa-f]{6}", colour):
        raise ValueError(f'A tint is a colour such as "#79C05A", not {colour!r}.')
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(neutral[1:]), strict=True)
    return int.from_bytes(bytes(min(round(128 * part / usual), 255) for part, usual in pairs), "big")
