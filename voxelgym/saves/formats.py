"""Recognises the files and folders that voxelgym cannot open, to tell the user what they are and how to go on."""

import itertools
import zlib
from contextlib import suppress
from pathlib import Path

from voxelgym.saves.nbt import Compound

LEVEL = "level.dat"
BACKUP = "level.dat_old"
ANVIL = "Minecraft's Anvil format (1.2 and later)"

_MC_REGION = "Minecraft's McRegion format (Beta 1.3 to 1.1)"
_BEDROCK = "Minecraft's Bedrock format"
_VERSIONS = {19132: _MC_REGION, 19133: ANVIL}
_REGIONS = {".mca": ANVIL, ".mcr": _MC_REGION, ".linear": "the Linear region format of some Minecraft servers"}
_ARCHIVES = {
    b"PK\3\4": "zip",
    b"PK\5\6": "zip",
    b"7z\xbc\xaf": "7z",
    b"Rar!": "RAR",
    b"\xfd7zXZ": "xz",
    b"BZh": "bzip2",
}
_CLASSIC_STARTS = (b"\x27\x1b\xb7\x88", b"\x0a\0\x0cClassicWorld")
_SCHEMATIC = "a schematic, which holds a structure and no world"
_INDEV, _CLASSIC = "an Indev level, which is earlier than Infdev", "a Classic level, which is earlier than Infdev"
_BY_SUFFIX = dict.fromkeys((".schematic", ".schem", ".litematic", ".mcstructure"), _SCHEMATIC)
_BY_SUFFIX |= {".mclevel": _INDEV} | dict.fromkeys((".mine", ".cw", ".lvl"), _CLASSIC)
_CONVERT = (
    "Convert it with a map editor to a folder of level.dat and c.X.Z.dat files, as Minecraft Infdev to Beta 1.2 wrote, "
    "or give another terrain."
)
_MAX_LISTED = 1000  # entries of a folder that are looked at


def later_format(name: str) -> str:
    """Return the message for a world in the later Minecraft format `name`."""
    return f"It is in {name}, which is later than the Infdev and Alpha format that voxelgym opens. {_CONVERT}"


def explain_version(version: int) -> str:
    """Explain a level.dat that has a `version` tag, which only later formats do."""
    return later_format(_VERSIONS.get(version, f"Minecraft's format {version}"))


def _entries(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(itertools.islice(folder.iterdir(), _MAX_LISTED))
    return []


def find_entry(folder: Path, name: str) -> Path | None:
    """Return the entry of a folder that has this name in any letter case."""
    return next((entry for entry in _entries(folder) if entry.name.lower() == name), None)


def explain_layout(folder: Path) -> str | None:
    """Explain a folder that holds its chunks in another format. Return None for any other folder."""
    database, regions = find_entry(folder, "db"), find_entry(folder, "region")
    if database and database.is_dir() and (find_entry(folder, "levelname.txt") or find_entry(database, "current")):
        return later_format(_BEDROCK)
    suffixes = {entry.suffix.lower() for entry in _entries(regions)} if regions else set()
    return next((later_format(name) for suffix, name in _REGIONS.items() if suffix in suffixes), None)


def _first_bytes(path: Path) -> bytes:
    """Return the start of a file, unpacked if it is gzipped."""
    start = b""
    with suppress(OSError, zlib.error):
        if path.is_file():  # a pipe would block
            with path.open("rb") as stream:
                start = stream.read(4096)
            return zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(start, 512)
    return start


def explain_file(path: Path) -> str | None:
    """Explain a file of another format, judging by its first bytes and its name. Return None if it is not known."""
    start, suffix = _first_bytes(path), path.suffix.lower()
    if suffix == ".mcworld" or (start[1:4] == b"\0\0\0" and start[8:11] == b"\x0a\0\0"):
        return later_format(_BEDROCK)
    if suffix in _REGIONS:
        return later_format(_REGIONS[suffix])
    archives = [name for magic, name in _ARCHIVES.items() if start.startswith(magic)]
    if archive := "tar" if start[257:262] == b"ustar" else next(iter(archives), None):
        return f"It is a {archive} archive. Unpack it, and give the folder that holds {LEVEL}."
    what = _CLASSIC if start.startswith(_CLASSIC_STARTS) else _BY_SUFFIX.get(suffix)
    return what and f"It is {what}. {_CONVERT}"


def explain_root(root: Compound) -> str | None:
    """Explain an NBT file that is not a level.dat, judging by its tags. Return None if it is not known."""
    if "Level" in root:
        return f"It is one chunk of a world. Give the world's folder, which holds {LEVEL}."
    if "Map" in root and "Environment" in root:
        return f"It is {_INDEV}. {_CONVERT}"
    if root.keys() & {"Schematic", "Regions", "Blocks", "BlockData", "blocks"}:
        return f"It is {_SCHEMATIC}. {_CONVERT}"
    return None


def level_advice(path: Path) -> str:
    """Say how to go on when the file given as a level.dat is missing or damaged."""
    if path.name != LEVEL:
        return f"Give the folder of a saved world, which holds {LEVEL}."
    if backup := find_entry(path.parent, BACKUP):
        return f"{backup.name} beside it is an earlier copy: copy that to {LEVEL} to open the world."
    return f"Restore {LEVEL} from a backup, or copy in that of another world, whose seed, time and players then apply."


def explain_no_level(folder: Path, has_chunks: bool) -> str:
    """Say what a folder with no level.dat holds, and how to go on."""
    if other_case := find_entry(folder, LEVEL):
        return f"Rename {other_case.name} to {LEVEL}, in lower case."
    if layout := explain_layout(folder):
        return layout
    if has_chunks or find_entry(folder, BACKUP):
        return "It has chunk files. " * has_chunks + level_advice(folder / LEVEL)
    found = itertools.chain(folder.glob(f"[!.]*/{LEVEL}"), folder.glob(f"saves/[!.]*/{LEVEL}"))
    if worlds := sorted(str(level.parent) for level in itertools.islice(found, 5)):
        return f"It is a folder of worlds. Give one of them, such as {' or '.join(worlds)}."
    if world := next((parent for parent in folder.parents[:3] if (parent / LEVEL).is_file()), None):
        return f"It is inside a world. Give {world}."
    known = (f"It holds {entry.name}. {text}" for entry in _entries(folder) if (text := explain_file(entry)))
    return next(known, level_advice(folder))


def explain_no_chunks(folder: Path) -> str:
    """Say what a folder with a level.dat and no chunk files holds, and how to go on."""
    others = [entry.name for entry in _entries(folder) if entry.name not in (LEVEL, BACKUP, "session.lock")]
    missing = f"It has a {LEVEL} and no chunk files (such as 0/0/c.0.0.dat), which hold the blocks."
    if not others:
        return f"{missing} Copy the world's whole folder, with its subfolders."
    return f"{missing} Copy the world's whole folder. If its chunks are in {', '.join(others[:5])}: {_CONVERT}"
