"""Printing for people. Nothing is read as markup, since names and paths come from users."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress


def tell(line: str) -> None:
    """Print a line on stderr. The work goes on if that is a closed terminal or a full disk."""
    with suppress(OSError):
        print(line, file=sys.stderr, flush=True)


def complain(message: str) -> None:
    """Print an error or a warning as one line on stderr."""
    tell(f"voxelgym: {' '.join(message.splitlines())}")


def drop_unwritable_output() -> None:
    """Discard output that cannot be written, which Python would report again at exit, with status 120."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def is_terminal() -> bool:
    """Tell whether stderr is a terminal, and so can show a progress bar."""
    return bool(sys.stderr and sys.stderr.isatty()) and os.environ.get("TERM") != "dumb"


def print_table(rows: Sequence[Sequence[str]], figures_from: int | None = None) -> None:
    """Columns from `figures_from` on are set flush right. No cell is cut or wrapped, however narrow the terminal."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    flush_left = len(widths) if figures_from is None else figures_from
    for row in rows:
        cells = (cell.ljust(widths[i]) if i < flush_left else cell.rjust(widths[i]) for i, cell in enumerate(row))
        print("  ".join(cells).rstrip())


def print_facts(facts: Iterable[tuple[str, object]]) -> None:
    print_table([(name, str(value)) for name, value in facts])


@contextmanager
def captioned_progress(label: str, total: float) -> Iterator[Callable[[float, str], None]]:
    """A bar on stderr, if that is a terminal. Yields a call that takes how much is done, and a new label."""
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
    with captioned_progress(label, total) as show:
        yield lambda done: show(done, label)
