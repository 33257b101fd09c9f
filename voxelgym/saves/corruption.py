"""Error recovery for corrupt saves: skips only the damaged part, and records what was lost for a warning."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from voxelgym.saves.nbt import LimitError
from voxelgym.saves.tags import TagError

T = TypeVar("T")

_MAX_MESSAGES = 10


class CorruptionLog:
    """The damage found so far in one save.

    Attributes:
        file: The file that is being read, relative to the save's folder. The reader sets it.
        files: The files in which damage was found.
        messages: A sentence on each of the first few damaged parts.
    """

    def __init__(self) -> None:
        self.file = Path()
        self.files: set[Path] = set()
        self.messages: list[str] = []
        self._unlisted_count = 0
        self._parts: list[str] = []  # the parts that are being read, outermost first

    def attempt(self, part: str, read: Callable[..., T], *arguments: object) -> T | None:
        """Return `read(*arguments)`, or None if the part that it reads is too damaged to use.

        A tag with a bad value is deleted and `read` is called again, so an optional tag gets its default. Calls may
        nest, and the innermost one takes the damage. A LimitError is not damage, and passes through.
        """
        self._parts.append(part)
        causes: list[str] = []
        try:
            while True:
                try:
                    result = read(*arguments)
                except LimitError:
                    raise
                except ValueError as error:
                    if isinstance(error, TagError) and error.delete_tag():
                        causes.append(str(error))
                        continue
                    self.note("is left out", causes[-1] if causes and isinstance(error, TagError) else str(error))
                    return None
                except OSError as error:
                    self.note("is left out", f"{error.strerror}.")
                    return None
                if causes:
                    self.note("is read without its bad tags", causes[0])
                return result
        finally:
            self._parts.pop()

    def note(self, outcome: str, cause: str) -> None:
        """Record damage to the part that is being read, or else to the whole file."""
        self.files.add(self.file)
        sentence = f"{self.file.as_posix()}: {' of '.join(reversed(self._parts)) or 'it'} {outcome}. {cause}"
        if sentence in self.messages:  # a part inside one that was read again
            return
        if len(self.messages) < _MAX_MESSAGES:
            self.messages.append(sentence)
        else:
            self._unlisted_count += 1

    def summary(self) -> str:
        """Return the text of a warning, which is empty if there was no damage."""
        if not self.messages:
            return ""
        more = [f"{self._unlisted_count:,} more parts are damaged. Damaged files in all: {len(self.files):,}."]
        return "\n  ".join(
            ["The save is damaged, and the rest of it is read.", *self.messages, *more[: self._unlisted_count]]
        )
