"""What the user may say about how to read a table."""

import codecs
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated, Any

from ngca_cli.errors import NgcaError, require
from ngca_cli.options.declaring import Option, Options, whole

ColumnChoice = str | int | Sequence[str | int]

DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "bar": "|"}

Setting = partial(Option, recorded=False)  # a result's `input` says what was read


@dataclass(frozen=True, kw_only=True)
class Format(Options):
    delimiter: Annotated[
        str | None, Setting("The separator of a text file: a character, 'tab' or 'space'.", "CHAR")
    ] = None
    decimal: Annotated[str | None, Setting("Its decimal mark, '.' or ','.", "CHAR")] = None
    thousands: Annotated[str | None, Setting("Its thousands separator.", "CHAR")] = None
    header: Annotated[bool | None, Setting("Whether its first row is names.")] = None
    encoding: Annotated[str | None, Setting("Its encoding, if not UTF-8.", "NAME")] = None
    skip_rows: Annotated[int, Setting("Ignore its first N lines.", "N", whole(0))] = 0
    missing: Annotated[
        str | Sequence[str] | Mapping[str, Any] | None,
        Setting("Further texts or numbers that mean a missing cell; COLUMN=CODE for one column.", "LIST"),
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        separator = self.separator
        require(
            separator is None or (len(separator) == 1 and separator.isascii() and separator not in '"\r\n\0'),
            f"--delimiter must be one ASCII character, 'tab' or 'space', not {self.delimiter!r}",
        )
        require(self.decimal in (None, ".", ","), f"--decimal must be '.' or ',', not {self.decimal!r}")
        require(
            self.thousands in (None, "", ",", ".", " ", "'", "_"),
            f"--thousands must be a comma, point, space, apostrophe or underscore, not {self.thousands!r}",
        )
        require(not self.decimal or self.decimal != self.thousands, "--decimal and --thousands must differ")
        if self.encoding is not None:
            try:
                codecs.lookup(self.encoding)
                "".encode(self.encoding)  # refuses codecs such as base64, which are not for text
            except LookupError:
                raise NgcaError(f"--encoding {self.encoding!r} is unknown; try cp1252, latin-1 or utf-16") from None

    @property
    def separator(self) -> str | None:
        return None if self.delimiter is None else DELIMITER_NAMES.get(self.delimiter, self.delimiter)

    @cached_property
    def _codes(self) -> list[tuple[str, str]]:
        """Each code with its column, or with '' for all. A code such as <=LOD names no column."""
        if isinstance(self.missing, Mapping):
            return [(str(name), code) for name, codes in self.missing.items() for code in _texts(codes)]
        pairs = ((text, *text.rpartition("=")) for text in _texts(self.missing))
        return [(name, code.strip()) if name.strip("<>!=") else ("", text) for text, name, _, code in pairs]

    @property
    def missing_texts(self) -> tuple[str, ...]:
        return tuple(code for name, code in self._codes if not name)

    @property
    def own_missing(self) -> list[tuple[str, str]]:
        return [(name, code) for name, code in self._codes if name]


def _texts(given: Any) -> list[str]:
    items = given.split(",") if isinstance(given, str) else given if isinstance(given, Iterable) else [given]
    return [str(item).strip() for item in items if item is not None]


@dataclass(frozen=True, kw_only=True)
class Reading(Format):
    columns: Annotated[
        ColumnChoice | None, Setting("Use only these: names, numbers from 1, ranges or globs.", "LIST", short="-c")
    ] = None
    exclude: Annotated[ColumnChoice | None, Setting("Leave these columns out.", "LIST", short="-x")] = None
    by: Annotated[str | None, Option("One result for each group.", "COLUMN")] = None
    cluster: Annotated[str | None, Setting("Read Parquet parts on a Dask cluster; 'local' starts one.", "ADDRESS")] = (
        None
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.by is None or self.cluster is None, "--by does not run on a cluster; leave out --cluster")
