"""Write a file, read it, and hold everything that came out."""

from dataclasses import dataclass

import numpy as np
import pytest

from ngca_cli.errors import NgcaError
from ngca_cli.tables.opening import open_table
from ngca_cli.tables.read_options import ReadOptions

NAMES = ("a", "b", "c")
VALUES = np.random.default_rng(0).normal(20, 5, (40, 3)).round(3)


@dataclass
class Read:
    columns: tuple
    skipped: dict
    values: np.ndarray
    notes: str


def read(source, **options):
    with open_table(source, ReadOptions(**options)) as table:
        blocks = list(table.blocks())
        assert np.concatenate([block.numbers for block in blocks]).tolist() == list(range(1, table.rows_read + 1))
        values = np.concatenate([block.values for block in blocks])
        return Read(table.columns, dict(table.skipped), values, " ".join(table.notes))


def refusal(source, **options):
    with pytest.raises(NgcaError) as caught:
        read(source, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def lines(values=VALUES, names=NAMES, delimiter=","):
    rows = [] if names is None else [names]
    return [delimiter.join(map(str, row)) for row in [*rows, *np.asarray(values, object).tolist()]]


def with_column(name, cells):
    return [f"{line},{cell}" for line, cell in zip(lines(), [name, *cells], strict=True)]


def assert_clean(found, values=VALUES, names=NAMES):
    assert found.columns == tuple(names)
    np.testing.assert_array_equal(found.values, values)
