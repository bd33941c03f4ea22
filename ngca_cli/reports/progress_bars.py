"""Progress bars on standard error, for work that lasts."""

import time
from collections.abc import Iterable, Iterator
from typing import Self, TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from ngca_cli.reports.wording import printable

T = TypeVar("T")

_PATIENCE = 0.5  # seconds before the first bar shows


class Bars:
    def __init__(self) -> None:
        description = TextColumn("{task.description}", markup=False)  # it may name a file
        columns = description, BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
        self._bars = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
        self._began = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bars.live.is_started:
            self._bars.stop()

    def track(self, steps: Iterable[T], description: str, total: int | None) -> Iterator[T]:
        task = self._bars.add_task(printable(description), total=total)
        try:
            for step in steps:
                if time.monotonic() - self._began > _PATIENCE:
                    self._bars.start()
                yield step
                self._bars.advance(task)
        finally:
            self._bars.remove_task(task)
