"""Tables and JSON on stdout, progress on stderr. Nothing passed in is ever read as markup."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
# A file or a pipe has no edge to wrap at.
UNLIMITED_WIDTH = 10_000
WORDS = {"content": "content words (--words content)", "all": "all words (--words all)"}


def printable(text: str, keep: str = "") -> str:
    """Spell out control characters, which a terminal would obey."""
    return CONTROL_CHARACTERS.sub(lambda match: match[0] if match[0] in keep else repr(match[0])[1:-1], text)


def percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def format_p(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], *, title: str = "", labels: int = 1
) -> None:
    """Print a table whose first `labels` columns are aligned left, and the others right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, header in enumerate(headers):
        table.add_column(
            Text(printable(header, keep="\n")), justify="left" if index < labels else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else UNLIMITED_WIDTH)
    # Captured, so that a closed pipe is the caller's to handle.
    with console.capture() as rendered:
        if title:
            console.print(Text(printable(title), style="bold"))
        console.print(table)
    print(rendered.get())


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


@contextmanager
def progress(description: str, total: int | None, done: int = 0) -> Iterator[Callable[..., None]]:
    """Show a bar with the time left, and yield `advance(steps=1)`."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=console,
        transient=console.is_terminal,
        redirect_stdout=False,
        refresh_per_second=2,
        # A step may be a training run of many minutes.
        speed_estimate_period=24 * 3600,
    ) as bar:
        task = bar.add_task(printable(description), total=total, completed=done)
        yield lambda steps=1: bar.advance(task, steps)
