"""Text files as a source: parsed once, on all cores, into scratch files that later passes read."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa

from ngca_cli.errors import NgcaError
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.blocks.threads import ordered_map
from ngca_cli.progress import track
from ngca_cli.tables.read_options import ReadOptions
from ngca_cli.tables.scan.scratch import Scratch
from ngca_cli.tables.source import Arrow, Positions, SlicedPart, Source, block_rows, check_same_columns, pick
from ngca_cli.tables.text.cells import NUMBER, Tally
from ngca_cli.tables.text.chunks import Chunk, origin_of, read_chunks
from ngca_cli.tables.text.dialect import Dialect, find_dialect
from ngca_cli.tables.text.parsing import Parsed, Parser


class _Store:
    """The parsed rows of all files: values as one matrix, and labels as a series of Arrow batches."""

    def __init__(self, numeric: Positions, carried: dict[int, str], cleanup: ExitStack) -> None:
        self.rows = 0
        self.slots = {place: slot for slot, place in enumerate(numeric)}
        self._names = carried
        self._schema = pa.schema([(name, pa.string()) for name in carried.values()])
        self._values, self._labels = (cleanup.enter_context(closing(Scratch())) for _ in range(2))
        self._batch_starts, self._batch_offsets = [0], [0]

    def append(self, parsed: Parsed) -> None:
        self._values.write_rows(self.rows, parsed.values)
        self.rows += len(parsed.values)
        for batch in parsed.labels.to_batches() if parsed.labels else ():
            data = np.frombuffer(batch.serialize(), np.uint8)
            self._labels.write(self._batch_offsets[-1], data)
            self._batch_offsets.append(self._batch_offsets[-1] + len(data))
            self._batch_starts.append(self._batch_starts[-1] + batch.num_rows)

    def values(self, low: int, high: int, numeric: Positions) -> Floats:
        return pick(self._values.read_rows(low, high - low, len(self.slots)), [self.slots[place] for place in numeric])

    def labels(self, low: int, high: int, carried: Positions) -> Arrow:
        assert all(place in self._names for place in carried), "the table was opened without `carry`"
        starts, offsets = self._batch_starts, self._batch_offsets
        first, last = bisect_right(starts, low) - 1, bisect_right(starts, high - 1) - 1
        stored = (self._labels.read(offsets[at], offsets[at + 1] - offsets[at]) for at in range(first, last + 1))
        table = pa.Table.from_batches([pa.ipc.read_record_batch(pa.py_buffer(data), self._schema) for data in stored])
        return table.select([self._names[place] for place in carried]).slice(low - starts[first], high - low)


@dataclass(kw_only=True)
class _StoredPart(SlicedPart):
    store: _Store

    def block_rows(self, width: int) -> int:
        return block_rows(max(width, len(self.store.slots)))  # whole rows are read, however few columns are wanted

    def values(self, low: int, high: int, numeric: Positions) -> Floats:
        return self.store.values(self.start + low, self.start + high, numeric)

    def labels(self, low: int, high: int, carried: Positions) -> Arrow:
        return self.store.labels(self.start + low, self.start + high, carried)


class DelimitedSource(Source):
    def __init__(self, name: str, paths: Sequence[Path], options: ReadOptions, cleanup: ExitStack) -> None:
        self._paths, self._options, self._cleanup = paths, options, cleanup
        self._dialect, self._chunks = self._open(paths[0])
        self._tallies: dict[int, Tally] = defaultdict(Tally)
        files = tuple(path for path in paths if path != Path("-"))
        super().__init__(name=name, columns=self._dialect.columns, files=files)

    def _open(self, path: Path) -> tuple[Dialect, Iterator[Chunk]]:
        chunks = self._cleanup.enter_context(closing(read_chunks(path, self._options.encoding)))
        dialect, rest = find_dialect(next(chunks), self._options)
        return dialect, chain(iter([rest]), chunks)

    def head(self, numeric: Positions) -> Floats:
        return self._dialect.head[:, numeric]

    def load(self, candidates: Positions, carried: Positions) -> None:
        first = self._dialect
        numeric = [place for place in candidates if place not in first.worded]
        watched = [place for place in candidates if place in first.worded]
        if self._options.carry:  # any column that does not begin plainly may turn out to be a label
            carried = sorted({*carried, *(place for place in candidates if place not in first.plain)})
        names = [column.name for column in self.columns]
        store = _Store(numeric, {place: names[place] for place in carried}, self._cleanup)
        for index, path in enumerate(self._paths):
            dialect, chunks = self._open(path) if index else (first, self._chunks)
            own = {column.name: place for place, column in enumerate(dialect.columns)}
            check_same_columns(origin_of(self._paths[0]), names, origin_of(path), list(own))
            parser = Parser(
                dialect, *([own[names[place]] for place in places] for places in (numeric, watched, carried))
            )
            part = _StoredPart(origin=origin_of(path), rows=0, start=store.rows, origin_start=store.rows, store=store)
            self.parts.append(part)
            self.notes += dialect.notes
            self._parse_file(part, parser, chunks, {own[name]: place for place, name in enumerate(names)})
        for place, tally in self._tallies.items():
            if place in first.plain:
                self.columns[place].problem = tally.fault(names[place], self.locate, unit=NUMBER)
            else:
                tally.judge(self.columns[place], self.locate)

    def _parse_file(self, part: _StoredPart, parser: Parser, chunks: Iterator[Chunk], places: dict[int, int]) -> None:
        """`places` maps this file's columns to the table's."""
        first = next(chunks)
        pieces = ordered_map(parser.parse, chain(iter([first]), chunks))
        bare_rows = 0
        for parsed in pieces if first.is_last else track(pieces, f"Parsing {part.origin}"):
            for own, tally in parsed.tallies.items():
                place = places[own]
                self._tallies[place].include(tally, part.store.rows)
                if place in self._dialect.plain and not self._options.tolerant:
                    self._require_plain(place)
            part.store.append(parsed)
            part.rows += len(parsed.values)
            bare_rows += parsed.bare_rows
            for number in range(part.store.rows - parsed.summary_rows + 1, part.store.rows + 1):
                self.left_out.append(number)
                self.notes.append(f"Left out {part.locate(number)}: its label says that it sums up the rows above.")
        if bare_rows:
            self.notes.append(
                f"Skipped, and did not number, the rows of bare separators in {part.origin}: {bare_rows:,}."
            )

    def _require_plain(self, place: int) -> None:
        """A column that began with plain numbers cannot become a label, so the rest of the file need not be read."""
        if fault := self._tallies[place].fault(self.columns[place].name, self.locate, unit=NUMBER):
            raise NgcaError(fault)
