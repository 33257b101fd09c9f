"""List the tasks, grouped by what they test."""

import argparse
from typing import Any

from voxelgym.api.registry import load_task, task_ids
from voxelgym.tasks.files.loading import short_name
from voxelgym.terminal import print_table


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Add nothing: the command has no flags of its own."""


def run(args: argparse.Namespace) -> dict[str, Any]:
    """Return the id, name, step limit and description of each registered task, and what it tests."""
    keys = "id", "name", "max_steps", "description", "tests"
    return {"tasks": [{key: getattr(task, key) for key in keys} for task in map(load_task, task_ids())]}


def show(result: dict[str, Any]) -> None:
    """Print the tasks as a table, grouped by what they test. Those that do not say come last."""
    rows = [("task", "id", "steps", "description")]
    for group in sorted({task["tests"].lower() for task in result["tasks"]}, key=lambda group: (not group, group)):
        rows += [("",) * 4, (group.capitalize() or "Other", "", "", "")]
        for task in (task for task in result["tasks"] if task["tests"].lower() == group):
            steps = f"{task['max_steps']:,}" if task["max_steps"] else "no limit"
            rows.append((f"  {short_name(task['id'])}", task["id"], steps, task["description"]))
    print_table(rows)
