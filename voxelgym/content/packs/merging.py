"""Adds packs to the built-in definitions: hands out ids, resolves `like`, paints pictures and checks every name.

Ids go up in the order of the packs and of their rows. A row may name any row of any of the packs.
"""

import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from voxelgym.content import ids
from voxelgym.content.art import skins
from voxelgym.content.art.atlas import painted_textures
from voxelgym.content.art.brush import Picture
from voxelgym.content.definitions import Definitions, built_in_definitions, face_textures, vein_chance
from voxelgym.content.ids import Rows, lookup
from voxelgym.content.packs.crafting import add_crafting
from voxelgym.content.packs.keys import DIMENSIONAL_KEYS
from voxelgym.content.packs.pictures import as_picture, tinted
from voxelgym.content.packs.reading import Pack
from voxelgym.content.packs.records import PACK_IDS
from voxelgym.content.tables import (
    MAX_PACK_ORES,
    MAX_SPAWN_WEIGHT,
    OPAQUE,
    SKIN_WIDTH,
    TEXTURE_SIZE,
    Goal,
    WeightedTable,
)
from voxelgym.errors import check_choice, check_int, choice_error
from voxelgym.toml_files import Table, check_table, error_context

_BUILT_IN_ROWS = {"blocks": ids.BLOCKS, "items": ids.PLAIN_ITEMS, "entities": ids.KINDS}
_MAX_TEXTURES = 1024  # with the built-in ones: OpenGL keeps them as the layers of one texture
_PICTURE_KEYS = ("texture", "colour", "icon")
_SWITCHES = ("item", "solid")  # the keys for which false is a value, and not the same as leaving them out
# The other behaviours and forms have rules that name built-in blocks. `like` leaves out those that only grow or decay.
_BEHAVIOURS, _NOT_COPIED = ("none", "falls", "ladder", "chest"), ("grass", "dirt", "leaves", "sapling", "farmland")
_BUILT_IN_FORMS = ("none", "fluid", "door", "bed")
_MOBS = [name for name, row in ids.KINDS.items() if row["group"] in ("monster", "animal") and name != "ender_dragon"]
_GROUP_NAMES = ("monster", "animal", "monsters", "animals")  # task files use these for every mob of a group
_DEFAULT_MODELS = {"monster": "zombie", "animal": "pig"}


def _rows_of(packs: Sequence[Pack], section: str) -> Iterator[tuple[str, str, Table]]:
    """Yield the place, for errors, the name and the keys of each row of one section of the packs."""
    return ((pack.where(section, name), name, row) for pack in packs for name, row in pack.tables[section].items())


def _check_names(packs: Sequence[Pack]) -> None:
    """Raise ValueError if two rows have the same name or alias, or if a section has too many."""
    things = {name.lower(): "the built-in item" for name in ids.Item.__members__}
    things |= {name.lower(): "the built-in block" for name in ids.Block.__members__}
    kinds = {name.lower(): "the built-in entity" for name in ids.Kind.__members__}
    kinds |= dict.fromkeys(_GROUP_NAMES, "the group")
    for section, free_ids in PACK_IDS.items():
        taken = kinds if section == "entities" else things
        for count, (where, name, row) in enumerate(_rows_of(packs, section)):
            if count == len(free_ids):
                raise ValueError(f"{where}: The packs of an env may add {count} {section}, and this is one too many.")
            for spelling in (name, *(row.get("aliases") or ())):
                if spelling in taken:
                    raise ValueError(f"{where}: The name {spelling!r} is taken by {taken[spelling]}. Choose another.")
                taken[spelling] = where


def _as_parent(section: str, name: str, row: Table) -> Table:
    """Return a built-in row as `like` copies it. Its picture would otherwise go by the name of the copy."""
    left_out = ("regional", "counts_as", "tree", "hurts", *["dimensional"] * (section != "entities"))
    row = {key: value for key, value in row.items() if key not in left_out}
    if not row.get("dimensional"):  # a skeleton's place in fortresses
        row.pop("habitats", None)
    if section == "blocks":
        row = {key: value for key, value in row.items() if key != "behaviour" or value not in _NOT_COPIED}
        return row | {"look": face_textures(name, row)}
    return row | {"items": {"icon": f"item/{name}"}, "entities": {"model": name}}.get(section, {})


def _resolved(packs: Sequence[Pack], section: str, built_in: Rows) -> Rows:
    """Return a section's rows, each over a copy of the row that it is `like`."""
    parents = {name: _as_parent(section, name, row) for name, row in built_in.items()}
    own = {name: (where, row) for where, name, row in _rows_of(packs, section)}
    named = parents | {name: row for name, (_, row) in own.items()}
    spellings = {spelling: name for name, row in named.items() for spelling in (name, *(row.get("aliases") or ()))}

    def resolve(name: str, *children: str) -> Table:
        if name not in own:
            return parents[name]
        where, row = own[name]
        if "like" not in row:
            return dict(row)
        if row["like"] not in spellings:
            raise ValueError(f"{where}: like: {choice_error(f'row of [{section}]', row['like'], named)}")
        if spellings[row["like"]] in (name, *children):
            raise ValueError(f"{where}: The rows are like each other in a circle, through {row['like']}.")
        parent = resolve(spellings[row["like"]], name, *children)
        replaced = {"like", "id", "aliases", *["eye"] * ("size" in row)}
        replaced |= {"texture", "colour"} if row.keys() & {"texture", "look", "model"} else set()
        merged = {key: value for key, value in parent.items() if key not in replaced} | row
        return {
            key: value for key, value in merged.items() if key != "like" and (value is not False or key in _SWITCHES)
        }

    return {name: resolve(name) for name in own}


def _picture(row: Table, picture: Picture) -> Picture:
    return tinted(picture, row["colour"]) if "colour" in row else picture


def _check_drops(known: Definitions, row: Table) -> None:
    with error_context("drops"):
        for drop in row.get("drops", ()):
            item = known.items[lookup(known.Item, drop["item"]).name.lower()]
            check_int(f"The count of {drop['item']}", drop.get("count", (1, 1))[1], 0, item.get("stack", 64))


def _finish_block(known: Definitions, name: str, row: Table) -> None:
    """Check a block's row, and give it textures of its own."""
    if row.get("form") in _BUILT_IN_FORMS:
        raise ValueError(f"Only built-in blocks can have the form {row['form']!r}.")
    if row.get("behaviour", "none") not in _BEHAVIOURS:
        raise ValueError(
            f"Only built-in blocks can have the behaviour {row['behaviour']!r}. "
            f"Set behaviour to one of: {', '.join(_BEHAVIOURS)}."
        )
    if row.get("behaviour") == "falls" and not row.get("item", True):
        raise ValueError("A block that falls must be an item: leave out item = false.")
    _check_drops(known, row)
    if sum(drop.get("chance", 1) for drop in row.get("drops", ())) > 1 + 1e-9:
        raise ValueError("drops: A block gives at most one of its drops, so their chances may add up to 1 at most.")
    files = {face: [pixels] for face, pixels in row.get("texture", {}).items()}
    look: dict[str, list[Any]] = face_textures(name, {"look": files or row.get("look", "stone")})
    row["look"] = {}
    painted = {texture: picture for texture, picture in painted_textures().items() if "/" not in texture}
    names: dict[Any, str] = {}
    for face, variants in look.items():
        for source in variants:
            is_file = isinstance(source, bytes)
            picture = as_picture(source, TEXTURE_SIZE) if is_file else painted[check_choice("look", source, painted)]
            known.textures[names.setdefault(source, f"pack/{name}/{len(names)}")] = _picture(row, picture)
        row["look"][face] = [names[source] for source in variants]
    if len(painted_textures()) + len(known.textures) > _MAX_TEXTURES:
        raise ValueError(f"An env may have {_MAX_TEXTURES:,} different block textures, and these are too many.")


def _finish_item(known: Definitions, name: str, row: Table) -> None:
    """Check an item's row, and give it an icon."""
    for key, enum in (("places", known.Block), ("spawns", known.Kind), ("leaves", known.Item)):
        with error_context(key):
            row |= {key: lookup(enum, row[key]).name.lower()} if key in row else {}
    if "spawns" in row:
        thrown_or_placed = (item["spawns"] for item in ids.PLAIN_ITEMS.values() if "spawns" in item)
        check_choice("entity for an item to spawn", row["spawns"], thrown_or_placed)
    if row.get("protection") and "worn" not in row:
        raise ValueError("protection needs worn: helmet, chestplate, leggings or boots.")
    if row.get("tool", "none") != "none":
        row.setdefault("speed", 1.0)
    if "texture" in row:
        icon = as_picture(row["texture"], TEXTURE_SIZE)
    else:
        icon = painted_textures()[row.get("icon", "item/diamond")]
    known.textures[f"item/{name}"] = _picture(row, icon)


def _check_dimensional_keys(row: Table) -> None:
    """Check the keys and goals of a mob that need a world with dimensions, and mark a row that has any."""
    if any(map(row.get, DIMENSIONAL_KEYS)) or any(Goal[goal.upper()] >= Goal.VOLLEY for goal in row.get("goals", ())):
        row["dimensional"] = True
    for key in filter(row.get, ("neutral", "habitats") if row["group"] == "animal" else ()):
        raise ValueError(f'Only a monster can have {key}. Set group = "monster", or {key} = false.')
    if row.get("teleports") and not row.get("neutral"):
        raise ValueError("A mob that teleports is angered by a gaze, so it needs neutral = true.")


def _finish_mob(known: Definitions, name: str, row: Table) -> None:
    """Check a mob's row, scale its model to its height, and give it a skin."""
    if row.get("group", "monster") not in _DEFAULT_MODELS or row.get("model") == "ender_dragon":
        raise ValueError(f"A pack adds monsters and animals, so it can be like one of: {', '.join(_MOBS)}.")
    check_table(row, required=("group", "size", "health"))
    row["model"] = check_choice("model", row.get("model", _DEFAULT_MODELS[row["group"]]), (*_MOBS, "player"))
    original, height = ids.KINDS[row["model"]], row["size"][1]
    growth = height / original["size"][1]
    row["scale"] = growth * original.get("scale", 1.0)
    if row.setdefault("eye", original.get("eye", original["size"][1] / 2) * growth) > height:
        raise ValueError(f"eye must be no more than its height, {height}, not {row['eye']}.")
    for goal in row.get("goals", ()) if row["group"] == "animal" else ():
        if Goal[goal.upper()] >= Goal.CHASE:
            raise ValueError(f'Only a monster has a target, which the goal {goal} needs. Set group = "monster".')
    _check_dimensional_keys(row)
    explosive = "swell" in row.get("goals", ()), bool(row.get("fuse")), bool(row.get("blast"))
    if explosive[0] and not all(explosive):
        raise ValueError("The goal swell needs a fuse and a blast above 0.")
    if explosive[1] != explosive[2]:
        raise ValueError("fuse and blast go together: give both above 0, or neither.")
    _check_drops(known, row)
    with error_context("carries"):
        for item in row.get("carries", {}):
            lookup(known.Item, item)
        check_int(
            "The sum of the weights", sum(row.get("carries", {}).values()), 0, WeightedTable.layout["tickets"].length
        )
    if "graze" in row.get("goals", ()) and "carries" not in row:
        raise ValueError("The goal graze grows back what a mob carries, so it needs carries.")
    earlier = (other for other in known.kinds.values() if other["id"] <= row["id"] and other["group"] == row["group"])
    if sum(other.get("spawns", 0) for other in earlier) > MAX_SPAWN_WEIGHT:
        raise ValueError(f"The spawns of all the {row['group']}s may add up to {MAX_SPAWN_WEIGHT:,} at most.")
    skin = as_picture(row["texture"], SKIN_WIDTH) if "texture" in row else skins.paint(row["model"])
    known.skins[name] = _picture(row, skin)


def _add_ores(known: Definitions, packs: Sequence[Pack]) -> None:
    """Check the packs' ores, and add them after the built-in ones, whose veins then stay where they are."""
    places = list(_rows_of(packs, "ores"))
    for where, _, _ in places[MAX_PACK_ORES:]:
        raise ValueError(f"{where}: The packs of an env may add {MAX_PACK_ORES} ores, and this is one too many.")
    rows = _resolved(packs, "ores", built_in_definitions().ores)
    for where, name, _ in places:
        with error_context(where):
            block = known.blocks[own_name := lookup(known.Block, name).name.lower()]
            if own_name in known.ores:
                raise ValueError(f"{own_name} is an ore already, and a pack can only add rows.")
            # The sky light and the index of light sources take generated stone to be plain.
            is_cube = block.get("form", "cube") == "cube" and block.get("solid", True)
            if not is_cube or block.get("opacity", OPAQUE) != OPAQUE or block.get("emits", 0) > 1:
                raise ValueError("An ore's block must be a solid, opaque cube, with emits no more than 1.")
            check_choice("behaviour for an ore's block", block.get("behaviour", "none"), ("none", "falls", "dirt"))
            row = check_table(rows[name], required=("veins", "size", "below"))
            row = known.ores[own_name] = row | {"below": row["below"] // 4 * 4, "seed": zlib.crc32(own_name.encode())}
            if (excess := sum(map(vein_chance, known.ores.values())) - 65535) > 0:
                most = int((vein_chance(row) - excess) * row["veins"] / vein_chance(row))
                raise ValueError(f"Below y = {row['below']}, the other ores leave room for {most} veins in a chunk.")


def merge_packs(packs: Sequence[Pack], make_enum: Callable[[str, Rows], Any]) -> Definitions:
    """Return the built-in definitions with the packs' rows. `make_enum` makes the enum of a name and some rows.

    Raises:
        ValueError: If a row is not valid. The message names its file and the row.
    """
    _check_names(packs)
    base, rows = built_in_definitions(), {}
    for section, built_in in _BUILT_IN_ROWS.items():
        added = zip(_resolved(packs, section, built_in).items(), PACK_IDS[section], strict=False)
        rows[section] = built_in | {name: row | {"id": id} for (name, row), id in added}
    for where, name, _ in _rows_of(packs, "items"):  # before any recipe or drop asks for the size of a stack
        if (row := rows["items"][name]).get("durability") or "worn" in row:
            if row.setdefault("stack", 1) != 1:
                raise ValueError(f"{where}: An item with durability, and armour, must have stack = 1.")
    carried = {name: row for name, row in rows["blocks"].items() if row.get("item", True)} | rows["items"]
    enums = make_enum("Block", rows["blocks"]), make_enum("Item", carried), make_enum("Kind", rows["entities"])
    copies: Any = (
        base.ores.copy(),
        base.recipes.copy(),
        base.smelting.copy(),
        base.fuels.copy(),
        base.spare_fuels.copy(),
    )
    known = Definitions(*enums, rows["blocks"], rows["items"], rows["entities"], *copies)
    for section, finish in (("blocks", _finish_block), ("items", _finish_item), ("entities", _finish_mob)):
        for where, name, _ in _rows_of(packs, section):
            with error_context(where):
                finish(known, name, row := rows[section][name])
            for key in _PICTURE_KEYS:
                row.pop(key, None)
    _add_ores(known, packs)
    for pack in packs:
        add_crafting(known, pack)
    return known
