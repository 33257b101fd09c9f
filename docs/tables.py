"""Rewrites the generated tables of these pages from the content and task files: `make docs`."""

import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import voxelgym
from voxelgym.api.common import make_setup
from voxelgym.api.registry import load_task
from voxelgym.content.names import BLOCKS, KINDS, PLAIN_ITEMS, Rows, read
from voxelgym.content.recipes import Formula, recipes
from voxelgym.sensors.catalogue import FIELDS, SENSORS

_SECTION = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
_BUILT_IN = voxelgym.task_ids()


def _table(heading: str, rows: Iterable[Iterable[object]]) -> str:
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


def _tasks() -> str:
    rows = [
        (t.name, t.description, f"{t.max_steps:,}" if t.max_steps else "no limit", len(t.actions))
        for t in map(load_task, _BUILT_IN)
    ]
    return _table("Task, Aim, Steps, Discrete actions", rows)


def _sensors() -> str:
    spaces = {name: make_setup("Sandbox", {}).senses.space(name) for name in SENSORS}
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
    def row(item: int, formula: Formula) -> list[object]:
        needs = ", ".join(
            f"{count} {_name(first) if first == last else 'wool'}"
            for (first, last), count in formula.ingredients.items()
        )
        return [_name(item), formula.count, needs, "yes" if formula.needs_table else ""]

    file = read("recipes")
    return "\n".join(
        [
            _table("Item, Makes, Ingredients, Needs a table", (row(*pair) for pair in recipes().items())),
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


_TABLES: dict[str, Callable[[], str]] = {
    table.__name__[1:]: table for table in (_tasks, _sensors, _blocks, _items, _recipes, _entities)
}


def refreshed(page: str) -> str:
    return _SECTION.sub(lambda match: match[1] + _TABLES[match[2]]() + match[3], page)


if __name__ == "__main__":
    for path in Path(__file__).parent.glob("*.md"):
        page = path.read_text(encoding="utf-8")
        if refreshed(page) != page:
            if "--check" in sys.argv:
                sys.exit(f"{path.name} is out of date: run `make docs`.")
            path.write_text(refreshed(page), encoding="utf-8")
