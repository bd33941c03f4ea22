"""Rows put aside for later passes: in memory while few, then in a file with no name, which cannot be left behind."""

import errno
import tempfile
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from threading import Lock
from typing import IO, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ngca_cli.errors import NgcaError
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.tables.source import MEGABYTE, Arrow
from ngca_cli.tables.write.targets import describe_os_error, room_in

IN_MEMORY_BYTES = 48 * MEGABYTE  # only what is written takes up memory


class Scratch:
    """Bytes that are each written once. The first stay in memory, and are read without a copy."""

    def __init__(self) -> None:
        self._memory = np.empty(IN_MEMORY_BYTES, np.uint8)
        self._file: IO[bytes] | None = None
        self._lock = Lock()
        self.size = 0
        self._unchecked = 0  # bytes written since the free space was last looked up

    def close(self) -> None:
        with self._lock:
            if self._file:
                self._file.close()

    @contextmanager
    def _file_at(self, offset: int) -> Iterator[Any]:
        try:
            with self._lock:
                self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
                self._file.seek(offset - len(self._memory))
                yield self._file
        except OSError as error:
            raise NgcaError(
                f"cannot keep rows in {tempfile.gettempdir()}: {describe_os_error(error)}; "
                "set TMPDIR to a folder with more room"
            ) from error

    def write(self, offset: int, array: NDArray[Any]) -> None:
        data = np.ascontiguousarray(array).ravel().view(np.uint8)
        with self._lock:
            self.size = max(self.size, offset + len(data))
        held = self._memory[offset : offset + len(data)]
        held[:] = data[: len(held)]
        if len(rest := data[len(held) :]):
            with self._file_at(offset + len(held)) as file:
                self._unchecked += len(rest)
                if self._unchecked > MEGABYTE:
                    self._unchecked = 0
                    if len(rest) > room_in(tempfile.gettempdir()):
                        raise OSError(errno.ENOSPC, "")
                file.write(rest.data)
                file.flush()

    def read(self, offset: int, size: int) -> NDArray[np.uint8]:
        held = self._memory[offset : offset + size]
        if len(held) == size:
            return held
        data = np.empty(size, np.uint8)
        data[: len(held)] = held
        with self._file_at(offset + len(held)) as file:
            file.readinto(data[len(held) :].data)
        return data

    def write_rows(self, first: int, rows: Floats) -> None:
        """Treat the file as one matrix of float64, row after row."""
        self.write(8 * first * rows.shape[1], rows)

    def read_rows(self, first: int, count: int, width: int) -> Floats:
        return self.read(8 * first * width, 8 * count * width).view(np.float64).reshape(count, width)


class StoredTexts:
    """Columns of text, as a series of Arrow batches in a scratch file that others may share."""

    def __init__(self, scratch: Scratch) -> None:
        self._scratch, self._starts, self._extents = scratch, [0], list[tuple[int, int]]()
        self._schema: Arrow = None

    def append(self, columns: Mapping[str, Arrow]) -> None:
        batch = pa.RecordBatch.from_arrays(list(columns.values()), names=list(columns))
        if batch.num_rows:
            data, self._schema = np.frombuffer(batch.serialize(), np.uint8), batch.schema
            self._extents.append((self._scratch.size, len(data)))
            self._starts.append(self._starts[-1] + batch.num_rows)
            self._scratch.write(self._scratch.size, data)

    def read(self, low: int, high: int) -> Arrow:
        first, last = bisect_right(self._starts, low) - 1, bisect_right(self._starts, high - 1)
        stored = (pa.py_buffer(self._scratch.read(*extent)) for extent in self._extents[first:last])
        table = pa.Table.from_batches([pa.ipc.read_record_batch(data, self._schema) for data in stored])
        return table.slice(low - self._starts[first], high - low)
