"""Rewrites the generated tables of these pages from the content and task files: `make docs`."""

import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import voxelgym
from voxelgym.api.common import make_setup
from voxelgym.api.registry import load_task
from voxelgym.content.names import BLOCKS, ITEMS, KINDS, Rows, read
from voxelgym.content.packing import content, recipes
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
        return [block["id"], name, *(block.get(key, "") for key in ("hardness", "tool", "tier", "emits")), drops]

    return _table("Id, Name, Hardness, Tool, Lowest pickaxe, Light, Drops", (row(*pair) for pair in _by_id(BLOCKS)))


def _items() -> str:
    def row(name: str, item: dict) -> list[object]:
        return [
            item["id"],
            name,
            item.get("stack", 64),
            *(item.get(key, "") for key in ("speed", "damage", "durability")),
        ]

    return _table(
        "Id, Name, Stack, Dig speed, Damage, Durability",
        (row(*pair) for pair in _by_id(ITEMS) if pair[0] not in BLOCKS),
    )


def _recipes() -> str:
    def row(name: str, count: int) -> list[object]:
        recipe = content().items[ITEMS[name]["id"]].recipe
        parts = (recipe.ingredients[index] for index in range(len(recipe.ingredients)))
        needs = ", ".join(f"{part.count} {voxelgym.Item(part.item).name.lower()}" for part in parts if part.item)
        return [name, count, needs, "yes" if recipe.needs_table else ""]

    file = read("recipes")
    return "\n".join(
        [
            _table(
                "Item, Makes, Ingredients, Needs a table", (row(name, count) for name, (_, count) in recipes().items())
            ),
            _table("Smelted, Gives", file["smelting"].items()),
            _table("Fuel, Ticks (an item takes 200)", file["fuels"].items()),
        ]
    )


def _entities() -> str:
    rows = [
        (k["id"], name, "{} × {}".format(*k["size"]), k["health"], _drops(k.get("drops", [])))
        for name, k in _by_id(KINDS)
    ]
    return _table("Kind, Name, Width × height, Health, Drops", rows)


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
