"""Which content packs a task is read with: those under its [options], or those of the env that it is for."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from voxelgym.content.content_set import ContentSet, content_with
from voxelgym.content.packs.reading import read_packs
from voxelgym.toml_files import Table, error_context


class EnvPacks(NamedTuple):
    """The content of the env that a task is for."""

    content: ContentSet
    is_option: bool  # it was given as an env option, which takes the place of a task's own packs


def packs_in(options: Mapping[str, Any]) -> EnvPacks | None:
    """Read the content packs that some env options give, or return None if they give none."""
    given = next((value for name, value in options.items() if name.lower() == "packs"), None)
    return None if given is None else EnvPacks(content_with(read_packs("packs", given)), True)


def with_packs_resolved(base: Path, file: Table) -> Table:
    """Resolve the folders in a task's `packs` option relative to the folder `base`, in place."""
    options = file.get("options")
    if isinstance(options, dict) and options.get("packs") is not None:
        listed = options["packs"] if isinstance(options["packs"], list) else [options["packs"]]
        options["packs"] = [
            os.path.realpath(base / os.path.expanduser(one.replace("\\", "/"))) if isinstance(one, str) and one else one
            for one in listed
        ]
    return file


def content_for(file: Table, env: EnvPacks | None) -> ContentSet:
    """Return the content to read a task's merged tables with. Folders that the env has loaded are not read again."""
    options = file.get("options")
    own = options.get("packs") if isinstance(options, dict) else None
    if env and (env.is_option or own is None or own == [str(pack.folder) for pack in env.content.packs]):
        return env.content
    with error_context("[options]"):
        return content_with(read_packs("packs", own))
