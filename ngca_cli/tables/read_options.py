"""The user's options for reading, and what the caller needs of the table besides."""

from dataclasses import dataclass, fields
from typing import Any

from ngca_cli.options.reading import Format, Reading


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Reading):
    names: tuple[str, ...] | None = None  # exactly these columns in this order, as a saved result needs them
    are_scores: bool = False  # those names are of scores, which may have been written as lists
    carry: bool = False  # keep the labels of a text file, for the output or for `Table.labels`
    tolerant: bool = False  # numbers mixed with texts are skipped, not refused, and labels alone are a table

    @classmethod
    def of(cls, options: Format, **needs: Any) -> "ReadOptions":
        given = {field.name: getattr(options, field.name) for field in fields(Reading) if hasattr(options, field.name)}
        return cls(**given | needs)
