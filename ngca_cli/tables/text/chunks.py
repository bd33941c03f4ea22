"""A text file or pipe, read once, as chunks of whole rows in UTF-8 that can be parsed side by side."""

import codecs
import io
import re
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from ngca_cli.errors import NgcaError, require
from ngca_cli.numerics.blocks.rows import strips
from ngca_cli.tables.source import MEGABYTE, origin_of
from ngca_cli.tables.text.splitting import Record, Splitter
from ngca_cli.tables.write.targets import COMPRESSIONS, describe_os_error

CHUNK_BYTES = 4 * MEGABYTE
MAX_LINE_BYTES = 16 * MEGABYTE  # 80 bytes for each of the most columns
MIN_CHUNK_LINES = 256  # Arrow pays for each column of each chunk, so the chunks of a wide file grow
LOOK_AHEAD_BYTES = MEGABYTE // 16  # tells the last chunk, and keeps it from being a single row


@dataclass(frozen=True)
class Chunk:
    origin: str
    data: bytes
    line: int  # the number of its first line
    is_last: bool

    def text(self) -> str:
        try:
            if self.data.count(0, 0, 100) <= 2:  # UTF-16 with no byte order mark would pass for UTF-8 full of NULs
                return self.data.decode()
            line = self.line
        except UnicodeDecodeError as error:
            line = self.line + count_lines(self.data[: error.start])
        raise NgcaError(
            f"{self.origin}, line {line} is not UTF-8 text; name its encoding with --encoding, such as cp1252 or utf-16"
        )

    def split(self, lines: int) -> tuple["Chunk", "Chunk"]:
        """The first `lines` lines, and the rest."""
        end = 0
        for _ in range(lines):
            end = self.data.find(b"\n", end) + 1 or len(self.data)
        first = Chunk(self.origin, self.data[:end], self.line, self.is_last and end == len(self.data))
        return first, Chunk(self.origin, self.data[end:], self.line + lines, self.is_last)

    def tail(self, lines: int) -> "Chunk":
        """The last `lines` whole lines, and what follows them."""
        start = len(self.data)
        for _ in range(lines + 1):
            start = self.data.rfind(b"\n", 0, max(start, 0))
        above = count_lines(memoryview(self.data)[: start + 1])
        return Chunk(self.origin, self.data[start + 1 :], self.line + above, self.is_last)

    def records(self, splitter: Splitter) -> Iterator[Record]:
        return splitter.records(self.text(), self.line)


def count_lines(data: bytes | memoryview) -> int:
    codes = np.frombuffer(data, np.uint8)
    return sum(int(np.count_nonzero(codes[part] == ord("\n"))) for part in strips(len(codes), 1))


def read_chunks(path: Path, encoding: str | None, skipped: int) -> Generator[Chunk]:
    """Below the first `skipped` lines."""
    origin = origin_of(path)
    try:
        with ExitStack() as stack:
            yield from _cut_into_chunks(origin, _reader(path, encoding, stack), skipped)
    except UnicodeError:
        raise NgcaError(f"{origin} is not {encoding} text; try another --encoding") from None
    except (OSError, pa.ArrowException) as error:
        cause = describe_os_error(error) if isinstance(error, OSError) else error
        raise NgcaError(f"cannot read {origin}: {cause}") from error


def _reader(path: Path, encoding: str | None, stack: ExitStack) -> Callable[[int], bytes]:
    stream = sys.stdin.buffer if path == Path("-") else stack.enter_context(path.open("rb"))
    if compression := COMPRESSIONS.get(path.suffix.lower()):
        stream = stack.enter_context(pa.CompressedInputStream(stream, compression))
    if encoding is None:
        return stream.read
    text = io.TextIOWrapper(stream, encoding, newline="")
    stack.callback(text.detach)  # or it would close standard input
    return lambda size: text.read(size).encode()


def _cut_into_chunks(origin: str, read: Callable[[int], bytes], skipped: int) -> Iterator[Chunk]:
    ahead = read(LOOK_AHEAD_BYTES)
    _refuse_other_formats(origin, ahead)
    data, line, is_last = b"", 1, len(ahead) < LOOK_AHEAD_BYTES
    ahead = ahead.removeprefix(codecs.BOM_UTF8)
    while True:
        pieces = [data, ahead]
        if not is_last:  # a terminal would wait for a second end of input
            pieces.append(read(CHUNK_BYTES))
            ahead = read(LOOK_AHEAD_BYTES)
            is_last = len(ahead) < LOOK_AHEAD_BYTES
            pieces.append(ahead if is_last else b"")
        data = _with_line_feeds(b"".join(pieces))
        del pieces
        require(
            data.find(b"\n") % (len(data) + 1) <= MAX_LINE_BYTES,
            f"{origin}, line {line} is longer than the limit of {MAX_LINE_BYTES // MEGABYTE} MB",
        )
        if line <= skipped:
            lines = min(skipped + 1 - line, count_lines(data) + is_last)
            data, line = Chunk(origin, data, line, is_last).split(lines)[1].data, line + lines
        if is_last:
            yield Chunk(origin, data.removesuffix(b"\x1a"), line, True)
            return
        lines = count_lines(data)
        if lines >= MIN_CHUNK_LINES or (lines and len(data) >= MAX_LINE_BYTES):
            end = _end_of_last_row(data)
            yield Chunk(origin, data[:end], line, False)
            data = data[end:]
            line += lines - count_lines(data)


def _with_line_feeds(data: bytes) -> bytes:
    """Every line ends in LF or CRLF, so that all who count lines agree. A last CR may yet be followed by its LF."""
    if b"\r" in data and re.search(rb"\r[^\n]", data):
        return re.sub(rb"\r\r?\n|\r(?!\r?\Z)", b"\n", data)
    return data


def _end_of_last_row(data: bytes) -> int:
    """After the last line that leaves no quote open; or after the very last, if that quote is a stray far back."""
    last = end = data.rfind(b"\n") + 1
    before = end
    while (quote := data.rfind(b'"', last // 2, before)) >= 0:
        before = quote
        while data[before - 1 : before] == b'"':
            before -= 1
        if (quote - before) % 2 == 0:  # not only doubled quotes, which are text
            if data[before - 1] not in b",;|\t \n":
                break
            before = end = data.rfind(b"\n", 0, before) + 1
    return end if end > last // 2 else last


def _refuse_other_formats(origin: str, start: bytes) -> None:
    for marks, advice in [
        ((b"PAR1\x15",), "Parquet, which cannot be piped or compressed; name the file itself"),
        ((b"\x93NUMPY", b"ARROW1"), "NumPy's or Arrow's, which cannot be piped or compressed; name the file itself"),
        ((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"), "a spreadsheet or an archive; save the table as CSV or Parquet"),
        ((b"\x1f\x8b", b"\x28\xb5\x2f\xfd"), "compressed; unpack it, or end its name with .gz or .zst"),
        ((b"\x89HDF", b'{"', b"[{"), "not a CSV or Parquet file; save the table as one"),
    ]:
        require(not start.startswith(marks), f"{origin} is {advice}")
