"""The keys that each row of a pack may have, and the checks of their values. `merging` checks the names in them."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from voxelgym.content.ids import TIERS
from voxelgym.content.shapes import SHAPES
from voxelgym.content.tables import MAX_FUSE, MAX_HEALTH, Behaviour, Goal, Habitat, Needs, Tool
from voxelgym.errors import check_bool, check_choice, check_float, check_int, check_range, check_sequence
from voxelgym.toml_files import Table, check_list, check_table, error_context, lower_keys

Check = Callable[[str, Any], Any]  # takes a key and its value, and returns the value in its standard form

_NAME = re.compile(r"[a-z][a-z0-9_]{0,47}")
_COLOUR = re.compile(r"#?([0-9a-f]{6}|[0-9a-f]{3})", re.IGNORECASE)
_SPELLINGS = {"color": "colour", "behavior": "behaviour", "armor": "armour", "skin": "texture"}
_LARGEST_PACK = 4  # of mobs that spawn together
_FACES = ("side", "top", "bottom", "front")
_ARMOUR = ("helmet", "chestplate", "leggings", "boots")


def name(what: str, value: Any) -> str:
    """Check the name of a row, and return it in lower case, with underscores for spaces."""
    folded = value.strip().lower().replace(" ", "_") if isinstance(value, str) else ""
    if not _NAME.fullmatch(folded):
        raise ValueError(
            f"{what} must be up to 48 letters, digits and underscores, starting with a letter, not {value!r:.80}."
        )
    return folded


def _text(what: str, value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"{what} must be text in quotes, not {value!r:.80}.")
    return value


def _int(low: int, high: int) -> Check:
    return lambda what, value: check_int(what, value, low, high)


def _float(low: float, high: float) -> Check:
    return lambda what, value: check_float(what, value, low, high)


def _range(high: int, low: int = 0) -> Check:
    return lambda what, value: check_range(what, value, low, high, check_int)


def _one_of(choices: Iterable[str]) -> Check:
    names = [choice.lower() for choice in choices]
    return lambda what, value: check_choice(what, value, names)


def _parts(**checks: Check) -> Check:
    """Return a check for a list that has one value for each of `checks`."""

    def check(what: str, value: Any) -> tuple[Any, ...]:
        parts = zip(checks, check_sequence(what, value, *checks), strict=True)
        return tuple(checks[part](f"The {part} of {what}", given) for part, given in parts)

    return check


def _list(entry: Check, most: int) -> Check:
    def check(what: str, value: Any) -> list[Any]:
        with error_context(what):
            return [entry("entry", part) for part in check_list(value, most)]

    return check


def _table(keys: dict[str, Check], *required: str) -> Check:
    """Return a check for a table with these keys, which it sorts. A `false` that removes a key is kept."""

    def check(what: str, value: Any) -> Table:
        row = lower_keys(check_table(value))
        for other, usual in _SPELLINGS.items():
            if other in row and usual in keys and usual not in row:
                row[usual] = row.pop(other)
        if "id" in row:
            raise ValueError("A pack's rows get their ids on loading: leave out id.")
        check_table(row, list(keys), required)
        return {
            key: False if row[key] is False and "like" in row and key != "like" else keys[key](key, row[key])
            for key in sorted(row)
        }

    return check


def _counts(most_names: int, most: int) -> Check:
    """Return a check for a table of names and whole numbers. A name alone has the number 1."""

    def check(what: str, value: Any) -> dict[str, int]:
        with error_context(what):
            given = lower_keys(check_table({value: 1} if isinstance(value, str) else value))
            if not 1 <= len(given) <= most_names:
                raise ValueError(f"Expected 1 to {most_names} names, not {len(given)}.")
            return {name("A name", key): check_int(key, count, 1, most) for key, count in given.items()}

    return check


def _colour(what: str, value: Any) -> tuple[int, ...]:
    if not (match := _COLOUR.fullmatch(value.strip()) if isinstance(value, str) else None):
        raise ValueError(f'{what} must be red, green and blue in hexadecimal, as in "#c0203a", not {value!r:.80}.')
    return tuple(bytes.fromhex(match[1] if len(match[1]) == 6 else "".join(2 * digit for digit in match[1])))


def _faces(face: Check) -> Check:
    """Return a check for one picture for a whole block, or a table of them by face. It returns the table."""
    by_face = _table(dict.fromkeys(_FACES, face), "side")

    def check(what: str, value: Any) -> Table:
        with error_context(what):
            return by_face(what, value) if isinstance(value, dict) else {"side": face("It", value)}

    return check


def _variants(what: str, value: Any) -> list[str]:
    return _list(name, 16)(what, value) if isinstance(value, list) and value else [name(what, value)]


def _tier(what: str, value: Any) -> str | int:
    return check_int(what, value, 0, 255) if type(value) is int else check_choice(what, value, TIERS)


def _worn(what: str, value: Any) -> int:
    if type(value) is int:
        return check_int(what, value, 1, len(_ARMOUR))
    return 1 + _ARMOUR.index(check_choice("piece of armour", value, _ARMOUR))


def symbol(what: str, value: Any) -> str:
    """Check a symbol of a recipe's pattern. Its letter case matters."""
    if not (len(value) == 1 and value.isascii() and value.isalnum()):
        raise ValueError(f"{what} must be one letter or digit, not {value!r:.80}.")
    return str(value)


def _recipe(what: str, value: Any) -> Table:
    """Check a recipe. A key of one letter is a symbol of its own, as M is in the built-in recipes."""
    symbols = {symbol("A symbol", key): name(key, item) for key, item in check_table(value).items() if len(key) == 1}
    row = _RECIPE(what, {key: part for key, part in value.items() if key not in symbols})
    if len(row.keys() & {"shape", "shapeless", "ingredients"}) != 1:
        raise ValueError("A recipe has one of the keys shape, shapeless and ingredients.")
    return row | {"symbols": dict(sorted(symbols.items()))}


def _habitats(what: str, value: Any) -> Table:
    """Check a table of where a mob spawns naturally in a world with dimensions."""
    entry = _table({"weight": _float(0, 1000), "pack": _range(_LARGEST_PACK, 1), "chance": _float(0, 1)}, "weight")
    with error_context(what):
        return dict(_table({habitat.name.lower(): entry for habitat in Habitat})(what, value))


_DROP = {"item": name, "count": _range(64), "chance": _float(0, 1)}
# The keys of a mob that act only in a world with dimensions, and so make the mob need one.
DIMENSIONAL_KEYS: dict[str, Check] = {
    "armour": _int(0, 20),
    "step": _float(0, 1),
    "angry_speed": _float(0, 1),
    "rally": _int(0, 64),
    "sight": _float(16, 64),
    "radius": _float(32, 64),
    **dict.fromkeys(("fireproof", "flies", "neutral", "teleports", "hurt_by_water"), check_bool),
}
_COMMON: dict[str, Check] = {"like": name, "aliases": _list(name, 8), "colour": _colour, "texture": _text}
_TOOL = _one_of(Tool.__members__)
_BLOCK: dict[str, Check] = _COMMON | {
    "texture": _faces(_text),
    "look": _faces(_variants),
    "form": _one_of(SHAPES),
    "opacity": _int(0, 15),
    "emits": _int(0, 15),
    "hardness": _float(0, 1_000_000),
    "blast": _float(0, 10_000_000),
    "tool": _TOOL,
    "tier": _tier,
    "drops": _list(_table(_DROP, "item"), 2),
    "xp": _range(255),
    "burns": _parts(catching=_int(0, 30), burning=_int(0, 100)),  # the fire rule assumes at most 30
    "behaviour": _one_of(Behaviour.__members__),
    "needs": _one_of(Needs.__members__),
    **dict.fromkeys(("item", "solid", "fragile", "yields"), check_bool),
}
_ITEM: dict[str, Check] = _COMMON | {
    "stack": _int(1, 64),
    "durability": _int(0, 32_767),
    "food": _parts(points=_int(0, 20), saturation=_float(0, 20)),
    "always_edible": check_bool,
    "tool": _TOOL,
    "speed": _float(0.01, 1000),
    "worn": _worn,
    "protection": _int(0, 20),
    **dict.fromkeys(("places", "spawns", "leaves"), name),
    **dict.fromkeys(("level", "damage", "wear_per_block", "wear_per_hit"), _int(0, 255)),
}
_ENTITY: dict[str, Check] = _COMMON | {
    "group": _one_of(("monster", "animal")),
    "model": name,
    "size": _parts(width=_float(0.25, 1.5), height=_float(0.25, 3)),
    "eye": _float(0, 3),
    "health": _float(1, MAX_HEALTH),
    "speed": _float(0, 1),
    "damage": _float(0, MAX_HEALTH),
    "goals": _list(lambda what, value: _one_of(Goal.__members__)("goal", value), 6),
    "spawns": _int(0, 100),
    "habitats": _habitats,
    "drops": _list(_table(_DROP | {"by_player": check_bool}, "item"), 2),
    "carries": _counts(64, 64),
    "xp": _range(255),
    "blast": _float(0, 4),
    "seat": _float(-1, 3),
    "fuse": _int(0, MAX_FUSE),
    "lifetime": _int(0, 32_767),
    **dict.fromkeys(("burns_by_day", "night_hunter", "flutters", "glows"), check_bool),
    **DIMENSIONAL_KEYS,
}
_RECIPE = _table(
    {"shape": _text, "shapeless": _text, "ingredients": _counts(3, 64), "count": _int(1, 64), "table": check_bool}
)
_ORE = {"veins": _float(0.01, 512), "size": _int(1, 64), "below": _int(4, 128)}

# The check of one row of each table of pack.toml.
SECTIONS: dict[str, Check] = {
    "blocks": _table(_BLOCK),
    "items": _table(_ITEM),
    "entities": _table(_ENTITY),
    "ores": _table(_ORE | {"like": name}),
    "symbols": lambda what, value: name("Its item", value),
    "recipes": _recipe,
    "smelting": _parts(result=name, experience=_float(0, 100)),
    "fuels": _int(1, 32_767),
    "spare_fuels": _int(1, 32_767),
}
