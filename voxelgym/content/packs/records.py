"""`PackRecord`: what a save, snapshot, checkpoint, dataset or server says of a pack, and checks that an env has it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from voxelgym.content.ids import PACK_BLOCKS, PACK_ITEMS, PACK_KINDS

PACK_IDS = {"blocks": PACK_BLOCKS, "items": PACK_ITEMS, "entities": PACK_KINDS}  # by section of pack.toml


class PackError(ValueError):
    """Something needs a content pack that is not loaded."""


@dataclass(frozen=True)
class PackRecord:
    """One content pack of an env.

    Attributes:
        name: The `name` in its pack.toml, or else that of its folder.
        digest: A hash of its rows and pictures.
        ids: For "blocks", "items" and "entities", the id that each of its rows has in this env, by name.
    """

    name: str
    digest: str
    ids: dict[str, dict[str, int]] = field(default_factory=dict, compare=False, repr=False)

    def as_table(self, number: Callable[[int], Any] = int) -> dict[str, Any]:
        """Return it as a dict that JSON can store.

        Args:
            number: Converts each id.
        """
        ids = {section: {name: number(id) for name, id in rows.items()} for section, rows in self.ids.items()}
        return {"name": self.name, "digest": self.digest, **ids}

    @property
    def _rows(self) -> dict[tuple[str, str], int]:
        return {(section, name): id for section, rows in self.ids.items() for name, id in rows.items()}


class _Named(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def digest(self) -> str: ...


P = TypeVar("P", bound=_Named)


def _is_record(table: Any) -> bool:
    if not isinstance(table, dict) or not all(isinstance(table.get(key), str) for key in ("name", "digest")):
        return False
    return all(
        isinstance(rows := table.get(section), dict)
        and all(isinstance(name, str) and type(id) is int and id in valid for name, id in rows.items())
        for section, valid in PACK_IDS.items()
    )


def records_from(tables: Any) -> tuple[PackRecord, ...]:
    """Return the records in a stored list of the results of `as_table`. Raises ValueError if it is damaged."""
    if not isinstance(tables, list) or not all(map(_is_record, tables)):
        raise ValueError(f"Its list of content packs is damaged: {tables!r:.200}.")
    return tuple(PackRecord(one["name"], one["digest"], {key: one[key] for key in PACK_IDS}) for one in tables)


def lacking_pack(subject: str, pack: PackRecord, cause: str = "it is not loaded") -> PackError:
    """Return the error for a pack that `subject`, such as "The snapshot", needs."""
    return PackError(
        f"{subject} needs the content pack {pack.name!r:.80} ({pack.digest:.16}), and {cause}. "
        "Give its folder in the option packs, or with --packs."
    )


def same_versions(subject: str, needed: Iterable[PackRecord], loaded: Sequence[P]) -> tuple[P, ...]:
    """Return the loaded pack that has the digest of each needed one, in their order, or raise PackError."""
    by_digest, found = {pack.digest: pack for pack in loaded}, {}
    for pack in needed:
        if pack.digest not in by_digest:
            is_other = any(other.name == pack.name for other in loaded)
            raise lacking_pack(subject, pack, "another version of it is loaded" if is_other else "it is not loaded")
        found[pack.digest] = by_digest[pack.digest]
    return tuple(found.values())


def check_same_packs(subject: str, needed: Sequence[PackRecord], loaded: Sequence[PackRecord]) -> None:
    """Raise PackError unless the loaded packs are the needed ones and no others, in the same order."""
    if same_versions(subject, needed, loaded) != tuple(loaded):
        theirs, ours = (", ".join(repr(pack.name) for pack in packs) or "none" for packs in (needed, loaded))
        raise PackError(f"{subject} has other content packs: {theirs}, where this env has {ours}.")


def check_has_packs(subject: str, needed: Iterable[PackRecord], loaded: Sequence[PackRecord]) -> None:
    """Raise PackError unless some version of each needed pack is loaded: one with its name, or with all its rows."""
    rows = {row for pack in loaded for row in pack._rows}
    for pack in needed:
        is_named = any(other.name == pack.name or other.digest == pack.digest for other in loaded)
        if not is_named and not (pack._rows and pack._rows.keys() <= rows):
            raise lacking_pack(subject, pack)


def check_same_ids(subject: str, needed: Sequence[PackRecord], loaded: Sequence[PackRecord]) -> None:
    """Raise PackError unless each row of the needed packs is loaded under the same id. Its values may differ."""
    check_has_packs(subject, needed, loaded)
    ids = {row: id for pack in loaded for row, id in pack._rows.items()}
    for pack in needed:
        for row, id in pack._rows.items():
            if row not in ids:
                raise lacking_pack(subject, pack, f"the version that is loaded has no {row[1]}")
            if ids[row] != id:
                cause = f"its {row[1]} has the id {ids[row]} here and not {id}: keep the order of the packs and rows"
                raise lacking_pack(subject, pack, cause)
