"""Regenerate the manual's tables from the content files, the task files and the declared options: `make docs`.

A table goes between `<!-- generated: NAME -->` and `<!-- end -->` in a page, and is made by the function `_NAME` here
or `NAME` in scoreboard.py. With --check, nothing is written and the exit status says whether a page is out of date.
"""

import argparse
import json
import re
import sys
import textwrap
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import scoreboard
from voxelgym_agents.training.config import settings

import voxelgym
from voxelgym.api.base_env import make_config
from voxelgym.api.registry import load_task
from voxelgym.cli.flags import ENV_FLAGS
from voxelgym.content.biomes import BIOMES
from voxelgym.content.ids import BLOCKS, KINDS, PLAIN_ITEMS, Rows, read
from voxelgym.content.recipes import GridRecipe, recipes, second_recipes
from voxelgym.saves.substitutes import TABLE
from voxelgym.sensors.registry import FIELDS, SENSORS
from voxelgym.tasks.files.encoding import decode_tables
from voxelgym.tasks.files.loading import built_in_paths, short_name
from voxelgym.tasks.options import OPTION_SPECS

_SECTION = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
_BUILT_IN = voxelgym.task_ids()


def _table(heading: str, rows: Iterable[Iterable[object]]) -> str:
    """Return a Markdown table. `heading` is the column titles, joined by ", "."""
    lines = [heading.split(", "), *([str(cell) for cell in row] for row in rows)]
    text = [f"| {' | '.join(cells)} |" for cells in lines]
    return "\n".join([text[0], "|---" * len(lines[0]) + "|", *text[1:]]) + "\n"


def _by_id(rows: Rows) -> list[tuple[str, dict]]:
    return sorted(rows.items(), key=lambda pair: pair[1]["id"])


def _drops(drops: list[dict]) -> str:
    def one(drop: dict) -> str:
        count = " {}–{}".format(*drop["count"]) if "count" in drop else ""
        return drop["item"] + count + (f" ({drop['chance']:.1%})" if "chance" in drop else "")

    return ", ".join(map(one, drops)) or "nothing"


def _score(figures: dict, with_score: bool) -> str:
    low, high = figures["return_interval"]
    parts = [f"return {figures['mean_return']:z,.2f} ({low:z,.2f} to {high:z,.2f})"]
    parts += [] if figures["success_rate"] is None else [f"success {figures['success_rate']:.0%}"]
    parts += [f"score {figures['score']:.1f}%"] if with_score else []
    return ", ".join(parts) + (f", in {figures['episodes']} episodes" if figures["episodes"] != 100 else "")


def _policy_label(policy: str, figures: dict) -> str:
    if policy == "blind":
        return f"Best blind script ({figures['script']})"
    return "Expert that forgets" if policy == "forgetful" else policy.title()


def _scores_of(task: str) -> dict[str, Any]:
    return json.loads(Path(__file__).with_name("scores.json").read_text())[task]


def _maze_scores() -> str:
    scores = _scores_of("Maze")
    sizes = list(scores["expert"]["by"]["maze_size"])
    rows = [
        (_policy_label(policy, row), _score(row, False), *(f"{row['by']['maze_size'][size]:.1f}" for size in sizes))
        for policy, row in scores.items()
    ]
    return _table(", ".join(["Policy", "Targets found", *(f"Size {size}" for size in sizes)]), rows)


def _recipes_scores() -> str:
    scores = _scores_of("Recipes")
    trials = list(scores["expert"]["by"]["trial"])
    rows = [
        (_policy_label(policy, row), *(f"{row['by']['trial'][one]:.2f}" for one in trials), _score(row, False))
        for policy, row in scores.items()
    ]
    return _table(", ".join(["Policy", *(f"Trial {one}" for one in trials), "Episode"]), rows)


def _return_scores() -> str:
    rows = [(_policy_label(policy, row), _score(row, False)) for policy, row in _scores_of("Return").items()]
    return _table("Policy, Score", rows)


def _task(id: str, scores: dict) -> list[str]:
    """Return a task's two cells: its picture, and its facts and baseline scores."""
    config = make_config(id, {})
    file, options, name = config.file, config.options, short_name(id)
    steps = (f"{file.max_steps:,}" if file.max_steps else "no limit") + f", in {file.trials} trials" * (file.trials > 1)
    facts = [
        f"**[{name}](../envs/{built_in_paths()[id].name})**: {file.description}",
        f"Steps: {steps}" + f", of {options.ticks_per_step} ticks" * (options.ticks_per_step > 1),
        f"Actions: Discrete({len(file.action_names)}), or {len(file.item_choices)} choices on the item head",
        f"Observation: inventory ({len(config.counted_items)},)" + "".join(f", {one}" for one in file.extra_sensors),
        *([f"Agents: {options.num_agents} by default"] if options.num_agents else []),
        *(
            f"{_policy_label(policy, row)}: {_score(row, name == 'Survival')}"
            for policy, row in scores.get(name, {}).items()
        ),
    ]
    return [f"![{name}](images/tasks/{name}.png)", "<br>".join(facts)]


def _tasks() -> str:
    scores = json.loads(Path(__file__).with_name("scores.json").read_text())
    ids = sorted(_BUILT_IN, key=lambda id: (bool(load_task(id).options.num_agents), load_task(id).max_steps or 0, id))
    return _table("View, Task", (_task(id, scores) for id in ids))


def _achievements() -> str:
    return textwrap.fill(", ".join(load_task("Survival").achievement_names) + ".", 120) + "\n"


def _game_tasks() -> str:
    """Return the table of Speedrun's gates: their limits, kits and milestones."""

    def row(name: str) -> tuple[str, ...]:
        file = load_task(name)
        start = decode_tables(file.tables).get("start", {})
        kit = [item if count == 1 else f"{count} {item}" for item, count in start.get("inventory", {}).items()]
        kit += [f"wearing {', '.join(start['wear'])}"] if "wear" in start else []
        return f"`{name}-v0`", f"{file.max_steps:,}", ", ".join(kit) or "Nothing", ", ".join(file.achievement_names)

    names = "Portal", "Fortress", "Stronghold", "Dragon", "Speedrun"
    return _table("Task, Steps, Starts with, Milestones", map(row, names))


def _sensors() -> str:
    spaces = {name: make_config("Sandbox", {}).sensor_set.space(name) for name in SENSORS}
    rows = [(f"`{name}`", space.shape, space.dtype, ", ".join(FIELDS.get(name, ()))) for name, space in spaces.items()]
    return _table("Sensor, Default shape, Type, Fields", rows)


def _blocks() -> str:
    def row(name: str, block: dict) -> list[object]:
        drops = _drops(block["drops"]) if "drops" in block else "itself" if "hardness" in block else ""
        drops = "wheat if ripe, seeds" if name == "wheat_crop" else "nothing" if name == "fire" else drops
        return [
            block["id"],
            name,
            *(block.get(key, "") for key in ("hardness", "blast", "tool", "tier", "emits")),
            drops,
        ]

    heading = "Id, Name, Hardness, Blast resistance if not that, Tool, Lowest pickaxe, Light, Drops"
    return _table(heading, (row(*pair) for pair in _by_id(BLOCKS)))


def _name(item: int) -> str:
    return voxelgym.Item(item).name.lower()


def _items() -> str:
    def row(name: str, item: dict) -> list[object]:
        figures = (item.get(key, "") for key in ("speed", "damage", "protection", "durability"))
        return [item["id"], name, item.get("stack", 64), *figures, ", ".join(map(str, item.get("food", ())))]

    heading = "Id, Name, Stack, Dig speed, Damage, Armour, Durability, Food and saturation"
    return _table(heading, (row(*pair) for pair in _by_id(PLAIN_ITEMS)))


def _recipes() -> str:
    def row(item: int, recipe: GridRecipe) -> list[object]:
        needs = ", ".join(
            f"{count} {_name(first) if first == last else 'wool'}"
            for (first, last), count in recipe.ingredients.items()
        )
        return [_name(item), recipe.count, needs, "yes" if recipe.needs_table else ""]

    file, made = read("recipes"), [*recipes().items(), *second_recipes().items()]
    return "\n".join(
        [
            _table("Item, Makes, Ingredients, Needs a table", (row(*pair) for pair in made)),
            _table("Smelted, Gives, Experience", ((name, *result) for name, result in file["smelting"].items())),
            _table("Fuel, Ticks", (file["fuels"] | file["spare_fuels"]).items()),
        ]
    )


def _entities() -> str:
    def loot(name: str, kind: dict) -> str:
        return _drops(kind["drops"]) + ", its wool" * (name == "sheep") if "drops" in kind else ""

    rows = [
        (k["id"], name, "{} × {}".format(*k["size"]), k.get("health", ""), ", ".join(k.get("goals", ())), loot(name, k))
        for name, k in _by_id(KINDS)
    ]
    return _table("Kind, Name, Width × height, Health, Goals, Drops", rows)


def _substitutes() -> str:
    """Return the table of what replaces the blocks, items and entities of a saved world that this game lacks."""
    listed = {
        name.title(): [f"{id} {theirs} → {ours}" for id, (theirs, ours) in TABLE[name].items()]
        for name in ("blocks", "items")
    } | {"Entities": [f"{theirs} → {ours}" for theirs, ours in TABLE["entities"].items()]}
    return _table("Of, Theirs → ours", [(name, ", ".join(pairs)) for name, pairs in listed.items()])


def _settings() -> str:
    """Return the table of the trainer's settings."""

    def shown(value: object) -> str:
        return ", ".join(value) if isinstance(value, tuple) else f"`{json.dumps(value)}`"

    rows = [(f"`{one.name}`", shown(one.default), one.metadata["meaning"]) for one in settings()]
    return _table(
        "Setting, Default, Meaning", [(name, default, text[0].upper() + text[1:]) for name, default, text in rows]
    )


def _options() -> str:
    """Return the table of env options, from the fields of `Options`."""

    def shown(value: object) -> str:
        return json.dumps(value) if isinstance(value, str) else repr(value)

    rows = [(f"`{name}`", f"`{shown(spec.default)}`", spec.help) for name, spec in OPTION_SPECS.items()]
    return _table("Option, Default, Meaning", rows)


def _flags() -> str:
    """Return the table of the flags that set env options."""

    def row(name: str, keywords: dict) -> tuple[str, str]:
        word, meaning = name.replace("_", "-"), keywords["help"]
        usage = f"`--{word} {keywords['metavar']}`" if "metavar" in keywords else f"`--{word}`"
        usage += f", `--no-{word}`" * (keywords.get("action") is argparse.BooleanOptionalAction)
        meaning += ". Width comes first: `128x72`, or `64` for a square" * (keywords.get("metavar") == "WxH")
        return usage, meaning[0].upper() + meaning[1:]

    device = "`--device`", "`cpu` (the default), `cuda` or `cuda:N`. Not for `play` or `serve`"
    return _table("Flag, Meaning", [*(row(*pair) for pair in ENV_FLAGS.items()), device])


def _biomes() -> str:
    def row(name: str, biome: dict[str, Any]) -> tuple[object, ...]:
        ground = biome["bed"] if biome["height"] < 0 else biome.get("top", "grass")
        ground = ", ".join([ground, *(biome[key] for key in ("subsoil", "patch", "bed_patch") if key in biome)])
        more = biome.get("animals", {})
        animals = "None" if more is False else "All" + "".join(f", {kind} ×{factor}" for kind, factor in more.items())
        trees = f"{biome['trees']:.0%}: {', '.join(biome['species'])}" if "trees" in biome else ""
        return f"`{name}`", f"{biome['height']:g}", ground, trees, ", ".join(biome.get("plants", ())), animals

    heads = "Biome, Mean height, Ground, Squares with a tree, Plants, Animals"
    return _table(heads, [row(*pair) for pair in BIOMES.items()])


_TABLES: dict[str, Callable[[], str]] = (
    {  # by the name in a page's marker
        table.__name__[1:]: table
        for table in (
            *(_tasks, _game_tasks, _achievements, _sensors, _blocks, _items, _recipes, _entities, _substitutes),
            *(_settings, _options, _flags, _biomes, _maze_scores, _return_scores, _recipes_scores),
        )
    }
    | {
        part.__name__: lambda part=part: _table(*part())
        for part in (scoreboard.scores, scoreboard.seeds, scoreboard.commands, scoreboard.milestones)
    }
)


def refreshed(page: str) -> str:
    """Return a page's text with each of its generated tables made anew."""
    return _SECTION.sub(lambda match: match[1] + _TABLES[match[2]]() + match[3], page)


if __name__ == "__main__":
    for path in Path(__file__).parent.glob("*.md"):
        page = path.read_text(encoding="utf-8")
        if refreshed(page) != page:
            if "--check" in sys.argv:
                sys.exit(f"{path.name} is out of date: run `make docs`.")
            path.write_text(refreshed(page), encoding="utf-8")
