"""Parquet and Arrow IPC files, streamed in batches so that no whole row group is ever in memory."""

import os
from abc import ABC, abstractmethod
from base64 import b64decode
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar

import pyarrow as pa
import pyarrow.parquet as pq

from ngca_cli.errors import NgcaError
from ngca_cli.numerics.blocks.threads import thread_count
from ngca_cli.tables.source import Arrow, check_width, origin_of
from ngca_cli.tables.typed.kinds import needs_pandas, with_categories
from ngca_cli.tables.typed.lists import check_list_length

# For each Parquet column. With none Arrow reads a column of a row group whole, but before 19 one fails on sound files.
_BUFFER_BYTES = 4096 if pa.cpp_version_info >= (19,) else 0


class BatchFile(ABC):
    FORMAT: ClassVar[str]

    schema: Arrow
    group_rows: list[int]  # of each run of rows that can be read without those before it
    row_bytes: int  # about, when decoded

    def __init__(self, path: Path) -> None:
        self.origin, self.path = origin_of(path), path.absolute()

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError) as error:
            cause = " ".join(str(error).split())
            raise NgcaError(
                f"{self.origin} is cut off, damaged or not readable as {self.FORMAT} ({cause}); write or copy it again"
            ) from error

    @abstractmethod
    def batches(self, names: Container[str], rows: int, groups: Sequence[int]) -> Iterator[Arrow]:
        """The fields of these names, in the file's order."""

    def check_lists(self, name: str) -> None:  # noqa: B027
        """Refuse overlong lists before any is read, if the format tells their length."""


class ParquetFile(BatchFile):
    FORMAT = "Parquet"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._footer: Arrow = None
        with self._opened() as file:
            footer = file.metadata
            check_width(self.origin, footer.num_columns)
            schema = footer.schema.to_arrow_schema() if needs_pandas(schema := file.schema_arrow) else schema
            written = (footer.metadata or {}).get(b"ARROW:schema")
            self.schema = with_categories(
                schema, pa.ipc.read_schema(pa.py_buffer(b64decode(written))) if written else ()
            )
        groups = list(map(footer.row_group, range(footer.num_row_groups)))
        self._footer, self.group_rows = footer, [group.num_rows for group in groups]
        self.row_bytes = sum(group.total_byte_size for group in groups) // max(footer.num_rows, 1)

    @contextmanager
    def _opened(self) -> Iterator[Arrow]:
        options = {"pre_buffer": False, "buffer_size": _BUFFER_BYTES, "page_checksum_verification": True}
        with self.reading(), pa.OSFile(os.fsencode(self.path)) as file:
            yield pq.ParquetFile(file, metadata=self._footer, **options)

    def check_lists(self, name: str) -> None:
        with self._opened() as file:
            leaves = _leaves(file, [name])
        for group in map(self._footer.row_group, range(len(self.group_rows))):
            for leaf in leaves:
                check_list_length(self.origin, name, group.column(leaf).num_values // max(group.num_rows, 1))

    def batches(self, names: Container[str], rows: int, groups: Sequence[int]) -> Iterator[Arrow]:
        with self._opened() as file:
            # On two cores Arrow's threads would only take turns with those that analyse the blocks.
            yield from file.reader.iter_batches(rows, groups, _leaves(file, names), use_threads=thread_count() > 2)


def _leaves(file: Arrow, names: Container[str]) -> list[int]:
    """Fields are asked for by position, because a name may be repeated or look like a nested path."""
    return [leaf for leaf, path in enumerate(file.reader.column_paths) if path[0] in names]


class IpcFile(BatchFile):
    """Feather's format, or a stream as Hugging Face's datasets saves it."""

    FORMAT = "Arrow IPC"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with self._opened([]) as (schema, _):
            check_width(self.origin, len(schema))
            needs_pandas(schema)
        with self._opened([]) as (self.schema, batches):
            first = next(batches, None)
            self.row_bytes = first.get_total_buffer_size() // max(first.num_rows, 1) if first else 0
        with self._opened([0] * bool(len(schema))) as (_, batches):
            self.group_rows = [sum(batch.num_rows for batch in batches)]

    @contextmanager
    def _opened(self, fields: list[int]) -> Iterator[tuple[Arrow, Iterator[Arrow]]]:
        """These fields, or all if none is given."""
        with self.reading(), pa.OSFile(os.fsencode(self.path)) as file:
            options = pa.ipc.IpcReadOptions(included_fields=fields)
            if file.read_at(6, 0) == b"ARROW1":
                reader = pa.ipc.open_file(file, options=options)
                yield reader.schema, map(reader.get_batch, range(reader.num_record_batches))
            else:
                file.seek(0)
                reader = pa.ipc.open_stream(file, options=options)
                yield reader.schema, iter(reader)

    def batches(self, names: Container[str], rows: int, groups: Sequence[int]) -> Iterator[Arrow]:
        fields = [place for place, name in enumerate(self.schema.names) if name in names]
        with self._opened(fields or [0]) as (_, batches):
            for batch in batches:
                batch.validate(full=True)  # the format has no checksum, and a wrong offset would crash
                batch = batch if fields else batch.select([])
                yield from (batch.slice(low, rows) for low in range(0, batch.num_rows, rows))
