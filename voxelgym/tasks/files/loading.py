"""Loading task files: finding the built-in ones, parsing TOML, and merging in the files that `extends` names."""

import functools
from importlib.resources import files
from pathlib import Path
from typing import Any

from voxelgym.errors import check_choice, choice_error
from voxelgym.tasks.files.packs import with_packs_resolved
from voxelgym.tasks.options import OPTION_SPECS, TERRAINS
from voxelgym.toml_files import Table, check_list, check_table, error_context, lower_keys, read_toml

FORMAT = 1  # the latest version of the file format
LONGEST_CHAIN = 8  # files, this one included
_NOT_INHERITED = ("format", "name", "version", "description", "instruction", "extends")
_KEEP_FALSE = ("options", "recipes")  # sections in which false is a value, and does not remove a key
_NAMED_ROWS = ("shuffle", "structures", "mobs", "actions", "rewards", "achievements", "ends")


@functools.cache
def built_in_paths() -> dict[str, Path]:
    """Return the path of each built-in task file, by its id, such as "voxelgym/Diamond-v0"."""
    paths = sorted(Path(str(entry)) for entry in files("voxelgym_envs").iterdir() if entry.name.endswith(".toml"))
    return {"voxelgym/{name}-v{version}".format(**{"version": 0} | _tables_in(path)): path for path in paths}


def _lower_keys(value: Any) -> Any:
    """Return a table with its keys in lower case at every depth, except for the symbols of a legend."""
    if not isinstance(value, dict):
        return value
    return {key: part if key == "legend" else _lower_keys(part) for key, part in lower_keys(value).items()}


def check_format(file: Table) -> Table:
    """Return a task's tables, or raise ValueError if they have the format of a later version."""
    if type(file.get("format")) is int and file["format"] > FORMAT:
        raise ValueError(f"It has format {file['format']}, and this voxelgym reads up to {FORMAT}. Upgrade voxelgym.")
    return file


def _tables_in(path: Path) -> Table:
    """Read one file's own tables, with keys in lower case."""
    with error_context(path):
        try:
            return check_format(_lower_keys(read_toml(path, "A task file")))
        except RecursionError:
            raise ValueError("Its tables or lists are nested too deeply.") from None


@functools.cache
def built_in_spellings() -> dict[str, str]:
    """Return the id of a built-in task for each lower-case name by which `extends` may refer to it."""
    return {spelling: id for id in built_in_paths() for spelling in spellings_of(id)}


def _parent_of(path: Path, name: Any) -> Path:
    """Return the path of the built-in task, or of the file relative to `path`, that `extends = name` means."""
    if not isinstance(name, str):
        raise ValueError(f"Expected a built-in task or a file, not {name!r:.80}.")
    if id := built_in_spellings().get(name.lower()):
        return built_in_paths()[id]
    if (file := path.parent / name.replace("\\", "/")).is_file():
        return file
    if name.lower().endswith(".toml"):
        raise ValueError(f"There is no file {file}.")
    raise choice_error("task", name, map(short_name, built_in_paths()))


def short_name(id: str) -> str:
    """Return a task's name without its version, except for a later version of a built-in task: `Night-v1`."""
    name = id.removeprefix("voxelgym/")
    return name.removesuffix("-v0") if id in built_in_paths() else name.rpartition("-v")[0]


def spellings_of(id: str) -> tuple[str, ...]:
    """Return the lower-case names by which `extends` may refer to a task.

    A name with no version means version 0, so that adding a later version never changes what a file extends.
    """
    return id.lower(), id.removeprefix("voxelgym/").lower(), *[short_name(id).lower()] * id.endswith("-v0")


def _removed_keys(section: str, inherited: Table, own: Table) -> list[str]:
    """Return the inherited keys that a section removes by setting them to false."""
    if section in _KEEP_FALSE:
        return []
    keys = [key for key, value in own.items() if value is False]
    if section in _NAMED_ROWS:
        return [check_choice("row to take away", key, inherited) for key in keys]
    return [key for key in keys if key in inherited and key != "ground"]


def _replaced_sections(parent: Table, names: Any) -> list[str]:
    """Return the parent's sections that a file's key `replaces` says not to inherit."""
    with error_context("replaces"):
        if not (sections := [key for key, value in parent.items() if isinstance(value, dict)]):
            raise ValueError("It names sections of the task that this one extends, and there are none.")
        return [check_choice("inherited section", name, sections) for name in check_list(names, len(sections))]


def _merged(parent: Table, child: Table) -> Table:
    """Merge a file over its parent. Sections merge key by key, a key is replaced whole, and `false` removes one."""
    replaced = _replaced_sections(parent, child.pop("replaces")) if "replaces" in child else []
    merged = {key: value for key, value in parent.items() if key not in _NOT_INHERITED and key not in replaced}
    for section, value in child.items():
        inherited = merged.get(section)
        if value is False and inherited is not None:
            del merged[section]
        elif isinstance(value, dict) and isinstance(inherited, dict):
            merged[section] = inherited | value
            if False in value.values():
                with error_context(f"[{section}]"):
                    for key in _removed_keys(section, inherited, value):
                        del merged[section][key]
        else:
            merged[section] = value
    return merged


def extends_chain(path: Path) -> list[tuple[Path, Table]]:
    """Return (path, merged tables) for each file in the `extends` chain, from the first ancestor down to `path`."""
    chain = [(path, _tables_in(path))]
    while "extends" in chain[0][1]:
        with error_context(f"{chain[0][0]}: extends"):
            parent = _parent_of(chain[0][0], chain[0][1]["extends"])
            if any(parent.resolve() == file.resolve() for file, _ in chain):
                raise ValueError(f"The files extend each other in a circle, through {parent}.")
            if len(chain) == LONGEST_CHAIN:
                raise ValueError(f"A chain of files that extend each other may be {LONGEST_CHAIN} long.")
        chain.insert(0, (parent, _tables_in(parent)))
    merged: Table = {}
    for index, (file, own) in enumerate(chain):
        with error_context(file):
            merged = extended(merged, own, file.parent)
        chain[index] = file, merged
    return chain


def extended(parent: Table, own: Table, folder: Path) -> Table:
    """Return a task's own tables, which this may change, merged over its parent's. Its paths start from `folder`."""
    return _merged(parent, with_packs_resolved(folder, _with_terrain_resolved(folder, _with_aliases(own))))


def _with_terrain_resolved(base: Path, file: Table) -> Table:
    """Resolve a saved world's folder in the `terrain` option relative to the folder `base`, in place."""
    options = file.get("options")
    terrain = options.get("terrain") if isinstance(options, dict) else None
    if isinstance(terrain, str) and terrain.lower() not in TERRAINS:
        folder = base / Path(terrain.replace("\\", "/")).expanduser()
        if terrain and (folder.exists() or Path(terrain).parts[1:] or Path(terrain).exists()):
            file["options"]["terrain"] = folder.resolve()
    return file


def _with_aliases(file: Table) -> Table:
    """Move `time` from [start] and `break_speed` from [rules] into [options], in place. They are aliases of options."""
    for section, key, option in (("start", "time", "start_time"), ("rules", "break_speed", "break_speed")):
        if isinstance(file.get(section), dict) and key in file[section]:
            with error_context(f"[{section}]: {key}"):
                if option in check_table(file.setdefault("options", {})):
                    raise ValueError(f"It is the same as {option} in [options]: give only one.")
                OPTION_SPECS[option].check(option, file[section][key])
                file["options"][option] = file[section].pop(key)
    return file
