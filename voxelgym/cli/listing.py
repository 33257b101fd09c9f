"""List the tasks."""

import argparse
from typing import Any

from voxelgym.api.registry import load_task, task_ids
from voxelgym.tasks.files.loading import short_name
from voxelgym.terminal import print_table


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Add nothing: the command has no flags of its own."""


def run(args: argparse.Namespace) -> dict[str, Any]:
    """Return the id, name, step limit and description of each registered task."""
    keys = "id", "name", "max_steps", "description"
    return {"tasks": [{key: getattr(task, key) for key in keys} for task in map(load_task, task_ids())]}


def show(result: dict[str, Any]) -> None:
    """Print the tasks as a table."""
    rows = [
        (
            short_name(task["id"]),
            task["id"],
            f"{task['max_steps']:,}" if task["max_steps"] else "no limit",
            task["description"],
        )
        for task in result["tasks"]
    ]
    print_table([("task", "id", "steps", "description"), *rows])
