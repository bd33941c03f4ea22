"""Rows put aside for later passes: in memory while few, then in a file with no name, which cannot be left behind."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ngca_cli.errors import NgcaError
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.tables.source import MEGABYTE
from ngca_cli.tables.write.targets import describe_os_error

IN_MEMORY_BYTES = 16 * MEGABYTE


class Scratch:
    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES, buffering=-1)  # noqa: SIM115
        self._lock = Lock()

    def close(self) -> None:
        with self._lock:
            self._file.close()

    @contextmanager
    def _at(self, offset: int) -> Iterator[Any]:
        try:
            with self._lock:
                if offset > IN_MEMORY_BYTES:  # or a write far ahead would first fill the gap in memory
                    self._file.rollover()
                self._file.seek(offset)
                yield self._file
        except OSError as error:
            raise NgcaError(
                f"cannot keep rows in {tempfile.gettempdir()}: {describe_os_error(error)}; "
                "set TMPDIR to a folder with more room"
            ) from error

    def write(self, offset: int, array: NDArray[Any]) -> None:
        if array.size:
            with self._at(offset) as file:
                file.write(np.ascontiguousarray(array).data.cast("B"))
                file.flush()

    def read(self, offset: int, size: int) -> NDArray[np.uint8]:
        data = np.empty(size, np.uint8)
        with self._at(offset) as file:
            file.readinto(data.data)
        return data

    def write_rows(self, first: int, rows: Floats) -> None:
        """Treat the file as one matrix of float64, row after row."""
        self.write(8 * first * rows.shape[1], rows)

    def read_rows(self, first: int, count: int, width: int) -> Floats:
        return self.read(8 * first * width, 8 * count * width).view(np.float64).reshape(count, width)
