"""Terminal output: messages, tables and progress bars. No text is parsed as markup, since names come from users."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress


def print_stderr(line: str) -> None:
    """Print a line on stderr. Errors from a closed terminal or a full disk are ignored."""
    with suppress(OSError):
        print(line, file=sys.stderr, flush=True)


def print_error(message: str) -> None:
    """Print an error or a warning as one line on stderr."""
    print_stderr(f"voxelgym: {' '.join(message.splitlines())}")


def drop_unwritable_output() -> None:
    """Discard output that cannot be written, which Python would report again at exit, with status 120."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def is_terminal() -> bool:
    """Return whether stderr is a terminal, and so can show a progress bar."""
    return bool(sys.stderr and sys.stderr.isatty()) and os.environ.get("TERM") != "dumb"


def print_table(rows: Sequence[Sequence[str]], figures_from: int | None = None) -> None:
    """Print aligned columns, right-aligned from the index `figures_from` on. No cell is cut or wrapped."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    flush_left = len(widths) if figures_from is None else figures_from
    for row in rows:
        cells = (cell.ljust(widths[i]) if i < flush_left else cell.rjust(widths[i]) for i, cell in enumerate(row))
        print("  ".join(cells).rstrip())


def print_facts(facts: Iterable[tuple[str, object]]) -> None:
    """Print (name, value) pairs as a table of two columns."""
    print_table([(name, str(value)) for name, value in facts])


@contextmanager
def captioned_progress(label: str, total: float) -> Iterator[Callable[[float, str], None]]:
    """Show a progress bar on stderr, if that is a terminal. Yield a function that takes the amount done and a label."""
    from rich import progress as bars  # it takes a twentieth of a second to import
    from rich.console import Console

    console = Console(stderr=True)
    text = bars.TextColumn("{task.description}", markup=False)
    columns = text, bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeRemainingColumn()
    hidden = not is_terminal()
    with bars.Progress(
        *columns, console=console, transient=True, refresh_per_second=4, redirect_stdout=False, disable=hidden
    ) as bar:
        task = bar.add_task(label, total=total)
        yield lambda done, caption: bar.update(task, completed=done, description=caption)


@contextmanager
def progress(label: str, total: float) -> Iterator[Callable[[float], None]]:
    """Show a progress bar with a fixed label. Yield a function that takes the amount done, out of `total`."""
    with captioned_progress(label, total) as show:
        yield lambda done: show(done, label)
