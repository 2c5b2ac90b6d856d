"""Output. Results go to standard output; progress, notices and errors to standard error."""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import rich.progress
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from scoring.contract.progress import Progress
from scoring.logs import log

_SECONDS_BETWEEN_LINES = 5
# All but the tab and the line feed.
CONTROL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(message: str = "") -> None:
    _console().print(_plain(message), soft_wrap=True)


def heading(message: str) -> None:
    _console().print(Text(f"\n{message}", style="bold"), soft_wrap=True)


def show_marked(text: str, marks: Iterable[tuple[int, int, str]]) -> None:
    """With some stretches in a style, or in brackets where there is no colour."""
    console = _console()
    shown = Text()
    reached = 0
    left, right = ("", "") if console.color_system else ("[[", "]]")
    for start, end, style in sorted(marks):
        if start >= reached:
            shown.append(_plain(text[reached:start] + left))
            shown.append(_plain(text[start:end]).plain, style)
            shown.append(right)
            reached = end
    console.print(shown.append(_plain(text[reached:])), soft_wrap=True)


def notify(message: str) -> None:
    _console(stderr=True).print(_plain(message), soft_wrap=True)


def complain(message: str) -> None:
    notify(f"Error: {message}")


def show_table(
    columns: Sequence[str], rows: Iterable[Sequence[object]], numeric: Sequence[bool] = ()
) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for at, name in enumerate(columns):
        right = at < len(numeric) and numeric[at]
        table.add_column(_plain(name), justify="right" if right else "left", overflow="fold")
    for row in rows:
        table.add_row(*(_plain("" if value is None else str(value)) for value in row))
    _console().print(table)


@contextmanager
def showing_progress(structured: bool = False) -> Iterator[Progress]:
    """A bar on a terminal. Elsewhere, a line for each step and one every few seconds."""
    console = _console(stderr=True)
    if not console.is_terminal:
        yield _ProgressLines(structured)
        return
    bar = rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeElapsedColumn(),
        console=console,
        transient=True,
    )
    with bar:
        yield partial(_move_bar, bar)


def _move_bar(bar: rich.progress.Progress, step: str, share: float | None) -> None:
    """Each step gets a new bar in place of the last."""
    for task in bar.tasks:
        if task.description != step:
            bar.remove_task(task.id)
    if not bar.tasks:
        bar.add_task(step, total=None if share is None else 1)
    bar.update(bar.task_ids[0], completed=share)


@dataclass
class _ProgressLines:
    # As events of the log, and not as words.
    structured: bool
    step: str = ""
    shown_at: float = 0

    def __call__(self, step: str, share: float | None) -> None:
        now = time.monotonic()
        if step == self.step and now - self.shown_at <= _SECONDS_BETWEEN_LINES:
            return
        self.step = step
        self.shown_at = now
        if self.structured:
            log("progress", step=step, done=round(share or 0, 2))
        else:
            notify(f"{step}: {share:.0%}" if share else f"{step} ...")


def _console(stderr: bool = False) -> Console:
    console = Console(stderr=stderr, highlight=False)
    if not console.is_terminal:
        # A pipe has no width, and a folded row would defeat grep.
        console.width = 100_000
    return console


def _plain(text: str) -> Text:
    """Text as text: neither Rich's markup nor a terminal's control codes act."""
    return Text(CONTROL_CODES.sub("\ufffd", text.replace("\r\n", "\n")))
