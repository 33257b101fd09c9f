"""Opening a world's files, and telling what level.dat is of."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from voxelgym.saves import nbt
from voxelgym.saves.nbt import Allowance, Compound
from voxelgym.saves.tags import FORMAT, OURS, ours, tag

LEVEL = "level.dat"
ANVIL = "Minecraft's Anvil format (1.2 and later)"
_MC_REGION = "Minecraft's McRegion format (Beta 1.3 to 1.1)"
_VERSIONS = {19132: _MC_REGION, 19133: ANVIL}


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Any complaint is about this file."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"Cannot read {path}. {error}") from None
    except OSError as error:
        raise ValueError(f"Cannot read {path}: {error.strerror}.") from None


def read_root(path: Path, allowance: Allowance | None = None) -> Compound:
    if not path.is_file():  # a pipe would block
        raise ValueError("It is not a file.")
    with path.open("rb") as stream:
        return nbt.loads(stream.read(min(path.stat().st_size, nbt.LARGEST_FILE) + 1), allowance)[1]


def later_format(name: str) -> ValueError:
    return ValueError(f"It is in {name}, which is later than the Infdev and Alpha format that voxelgym opens.")


def _check_folder(folder: Path) -> None:
    if (folder / "db").is_dir() and (folder / "levelname.txt").exists():
        raise later_format("Minecraft's Bedrock format")
    for pattern, name in (("*.mca", ANVIL), ("*.mcr", _MC_REGION)):
        if any((folder / "region").glob(pattern)):
            raise later_format(name)


def read_level(path: Path) -> Compound:
    """The Data of a level.dat, if it is of a world that this version can open."""
    with naming(path):
        _check_folder(path.parent)
        root = read_root(path)
        if "Data" not in root:
            indev = " It is an Indev level, which is earlier than Infdev." * ("Map" in root and "Environment" in root)
            raise ValueError(f"It is NBT, but not the {LEVEL} of a world: it has no tag Data.{indev}")
        data = tag(root, "Data", dict)
        if version := tag(data, "version", int, 0):
            raise later_format(_VERSIONS.get(version, f"Minecraft's format {version}"))
        if OURS in data and (version := tag(ours(data), "Format", int)) != FORMAT:
            raise ValueError(f"It has format {version}, and this voxelgym reads format {FORMAT}. Upgrade voxelgym.")
    return data
