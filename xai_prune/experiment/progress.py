"""Messages and the progress bar, on standard error."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskProgressColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

from xai_prune.wording import printable

LOG_LINES = 10
NOTEBOOK_SECONDS = 0.5


class ProgressBar:
    """Draws a live bar in a terminal or notebook, and writes a line at every tenth to a log."""

    def __init__(self, quiet: bool) -> None:
        # No markup: messages hold users' text.
        self.console = Console(stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False)
        columns = ("Working", BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
        self._bar = Progress(
            *columns,
            "elapsed, about",
            TimeRemainingColumn(),
            "left",
            console=self.console,
            speed_estimate_period=300,
        )
        self._cell: Any = None
        self._drawn_at = 0.0
        self._lines = 0

    def say(self, message: str) -> None:
        self.console.print(printable(message), soft_wrap=True)

    @contextmanager
    def working(self, windows: float) -> Iterator[None]:
        """All work is counted in the training windows that would take as long."""
        self._bar.add_task("", total=windows)
        self._task, self._lines = self._bar.tasks[-1], 0
        with self._in_notebook() if self.console.is_jupyter else self._bar:
            yield
            self._bar.update(self._task.id, total=1, completed=1)
        self._bar.remove_task(self._task.id)

    def advance(self, windows: float) -> None:
        # The total is an estimate, and must not be reached before the end.
        self.skip(min(0, (self._task.remaining or 0) - 1.5 * windows))
        self._bar.advance(self._task.id, windows)
        lines = int(self._task.percentage * LOG_LINES / 100)
        if self.console.is_jupyter:
            if time.monotonic() - self._drawn_at > NOTEBOOK_SECONDS:
                self._redraw()
        elif not self.console.is_terminal and self._lines < lines < LOG_LINES:
            self._lines = lines
            self.console.print(self._bar.get_renderable())

    def skip(self, windows: float) -> None:
        self._bar.update(self._task.id, total=(self._task.total or 0) - windows)

    @contextmanager
    def _in_notebook(self) -> Iterator[None]:
        """One output that is updated. Rich's own bar needs ipywidgets, and is lost on saving."""
        from IPython.display import display

        if not self.console.quiet:
            self._cell = display(self._bar.make_tasks_table([self._task]), display_id=True)
        yield
        self._redraw()

    def _redraw(self) -> None:
        self._drawn_at = time.monotonic()
        if self._cell is not None:
            self._cell.update(self._bar.make_tasks_table([self._task]))
