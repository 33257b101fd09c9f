"""`GeneratorSettings`: check the settings of the terrain generators, and pack them for the kernels. It is host code."""

import functools
import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from voxelgym.content.biomes import BIOMES, SHORES, WATERS, tickets
from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import Biome, member_name
from voxelgym.errors import check_choice, check_int, check_range, check_sequence, is_sequence, scalar
from voxelgym.state.generator import LAND_TICKETS, TOP_WATER, Generator, Setting
from voxelgym.state.scenario import Range
from voxelgym.state.task import Site

Span = tuple[float, float]
MOST_TEXT = 16_000  # characters of `GeneratorSettings.text`
LIMITS = {"relief": (0, 2), "sea_level": (32, 80), "trees": (0, 50), "caves": (0, 8)}
RICHEST_ORE = 64
_ALL_CELLS = 65536  # the sum of the ores' chances at which every cell of the deepest stone has a vein
_DRY_RISE = 12  # an eighth of natural terrain is this far over the default sea level, at a relief of 1
_DENSE, _WOODED = 0.4, 0.1  # the least `trees` of a biome for Site.FOREST and for Site.TREES


def check_setting(name: str, value: Any) -> Any:
    """Check the value of one field of `GeneratorSettings`, and return it in its standard form."""
    if name == "biomes":
        return _check_biomes(value)
    if name == "ores":
        return _check_ores(value)
    if name == "sea_level":
        return check_range(name, value, *LIMITS[name], check_int)
    return check_range(name, value, *LIMITS[name])


def _check_biomes(value: Any) -> tuple[str, ...] | None:
    if (value := scalar(value)) is None:
        return None
    names = value.replace(",", " ").split() if isinstance(value, str) else value
    if not (is_sequence(names) or isinstance(names, set | frozenset)):
        raise ValueError(f"biomes must be a list of names, not {value!r:.80}. Valid choices: {', '.join(BIOMES)}.")
    chosen = {check_choice("biome", name, BIOMES) for name in names}
    if chosen <= set(WATERS):
        land = ", ".join(name for name in BIOMES if name not in WATERS)
        raise ValueError(f"biomes needs at least one that has dry land. Valid choices: {land}.")
    return tuple(name for name in BIOMES if name in chosen) if len(chosen) < len(BIOMES) else None


def _check_ores(value: Any) -> tuple[tuple[str, Span], ...]:
    if not isinstance(value, Mapping) and not is_sequence(value):
        raise ValueError(f"ores must give a factor for each ore, as in {{'diamond_ore': 4}}, not {value!r:.80}.")
    pairs = (
        value.items() if isinstance(value, Mapping) else (check_sequence("An ore", p, "name", "factor") for p in value)
    )
    found = {}
    for name, factor in pairs:
        if not isinstance(name := scalar(member_name(name)), str):
            raise ValueError(f"An ore is given by its name, such as 'diamond_ore', not by {name!r:.80}.")
        found[name.lower()] = check_range(f"The richness of {name}", factor, 0, RICHEST_ORE)
    return tuple(sorted(found.items()))


class GeneratorSettings(NamedTuple):
    """The checked values of the env options of the same names, which tasks/options.py describes."""

    biomes: tuple[str, ...] | None = None
    relief: Span = (1.0, 1.0)
    sea_level: tuple[int, int] = (TOP_WATER, TOP_WATER)
    trees: Span = (1.0, 1.0)
    caves: Span = (1.0, 1.0)
    ores: tuple[tuple[str, Span], ...] = ()

    @property
    def text(self) -> str:
        """The settings that are not the defaults, as JSON for a save or a client, or "" if there are none."""
        changed = {name: value for name, value in self._asdict().items() if value != self._field_defaults[name]}
        return json.dumps(changed) if changed else ""


DEFAULT_SETTINGS = GeneratorSettings()


def settings_from_text(text: str) -> GeneratorSettings:
    """Return the settings that have this `text`. Raises ValueError if it is not valid."""
    try:
        given = json.loads(text or "{}") if len(text) <= MOST_TEXT else None
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise ValueError(f"The generator's settings are not a JSON object: {text!r:.80}.")
    names = {check_choice("setting", name, GeneratorSettings._fields): value for name, value in given.items()}
    return GeneratorSettings(**{name: check_setting(name, value) for name, value in names.items()})


def _land_biomes(settings: GeneratorSettings) -> list[str]:
    """Return the biomes that share the land, from cold to hot. A beach is one if it is alone or has no ocean."""
    listed = settings.biomes or tuple(BIOMES)
    land = [name for name in listed if name not in SHORES]
    land += ["beach"] * ("beach" in listed and not (land and "ocean" in listed))
    return sorted(land, key=lambda name: BIOMES[name]["temperature"])


def _pack_ores(generator: Generator, settings: GeneratorSettings, content: ContentSet) -> None:
    names, ores = list(content.definitions.ores), content.tables.ores
    factors = dict.fromkeys(names, (1.0, 1.0))
    factors |= {check_choice("ore", name, names): factor for name, factor in settings.ores}
    for index, factor in enumerate(factors.values()):
        generator.ranges[Setting.FIRST_ORE + index] = Range(*factor)
    generator.scales_ores = bool(settings.ores)
    chances = {name: int(ores[index].chance * most) for index, (name, (_, most)) in enumerate(factors.items())}
    if (excess := sum(chances.values()) - _ALL_CELLS) > 0:
        name = max(dict(settings.ores), key=chances.__getitem__)
        most = (chances[name] - excess) // ores[names.index(name)].chance
        raise ValueError(
            f"ores asks for {1 + excess / _ALL_CELLS:.2f} times as many veins as the deepest stone has room for. "
            + (f"With the others as they are, {name} may be up to {most}." if most > 0 else "Lower several of them.")
        )


@functools.lru_cache(256)
def pack_generator(terrain: str, settings: GeneratorSettings, content: ContentSet) -> bytes:
    """Return the bytes of `Task.generator` for a terrain's name. Raises ValueError if the settings conflict."""
    if terrain != "biomes" and (terrain != "natural" or settings == DEFAULT_SETTINGS):
        return b""
    listed, (lowest, highest) = settings.biomes or tuple(BIOMES), settings.sea_level
    if terrain == "natural" and highest > (most := int(TOP_WATER + _DRY_RISE * settings.relief[0])):
        raise ValueError(
            f"With a relief of {settings.relief[0]:g}, sea_level={highest} leaves too little dry land to start on. "
            f"It may be up to {most}."
        )
    generator = Generator("ocean" in listed, "river" in listed, "beach" in listed)
    for name in ("relief", "trees", "caves"):
        generator.ranges[Setting[name.upper()]] = Range(*getattr(settings, name))
    generator.ranges[Setting.SEA_LEVEL] = Range(lowest, highest + (highest > lowest))  # the draw is rounded down
    _pack_ores(generator, settings, content)
    weights = {int(Biome[name.upper()]): BIOMES[name].get("weight", 3) for name in _land_biomes(settings)}
    for index, biome in enumerate(tickets(weights, LAND_TICKETS)):
        generator.land[index] = content.tables.biomes[biome].shape
    return bytes(generator)


@functools.lru_cache(256)
def start_biomes(start: str, settings: GeneratorSettings) -> tuple[Site, int]:
    """Return `Task.site` and `Task.start_biomes` for the option `start`, on terrain that has biomes.

    A start that asks for trees makes do with the most wooded biomes that there are.
    """
    land, site = _land_biomes(settings), Site.__members__.get(start.upper())
    if site is None:
        site, chosen = Site.LAND, [check_choice("biome to start in", start, settings.biomes or BIOMES)]
    elif site == Site.FOREST and "forest" in land:
        chosen = ["forest"]
    elif site in (Site.FOREST, Site.TREES):
        bounds = [_DENSE] * (site == Site.FOREST) + [_WOODED, 1e-9]
        wooded = ([name for name in land if BIOMES[name].get("trees", 0) >= least] for least in bounds)
        chosen = next(filter(None, wooded), [])
        site, chosen = (site, chosen) if chosen else (Site.LAND, land)
    else:
        chosen = land
    return site, sum(1 << Biome[name.upper()] for name in chosen)
