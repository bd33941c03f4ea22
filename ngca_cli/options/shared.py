"""Options that mean the same in every analysis."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from ngca_cli.errors import require
from ngca_cli.options.declaring import Option, PathName, Rule, whole
from ngca_cli.options.reading import Reading

Seed = Annotated[int, Option("For samples, random starts and draws.", "N", whole(0))]
Output = Annotated[
    PathName | None,
    Option("Write a row for each row: .csv, .parquet, or - for CSV on stdout.", "FILE", short="-o", recorded=False),
]
Pca = Annotated[int | None, Option("Work in the top K principal components.", "K", whole(1))]
Robust = Annotated[bool, Option("Fit on the rows that are not outliers, and list those that are.")]

MOST_DRAWS = 1_000_000

_FIGURE = Rule(lambda path: Path(path).suffix.lower() in (".png", ".svg", ".pdf"), "a .png, .svg or .pdf file")
_LEVEL = Rule(lambda level: 0.5 <= level <= 1 - 1e-9, "a confidence from 0.5 to 0.999999999, such as 0.95")


@dataclass(frozen=True, kw_only=True)
class Analysing(Reading):
    output: Output = None
    plot: Annotated[PathName | None, Option("Draw a figure: .png, .svg or .pdf.", "FILE", _FIGURE, recorded=False)] = (
        None
    )
    color: Annotated[str | None, Option("Colour the figure's points by this column.", "COLUMN", recorded=False)] = None
    seed: Seed = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.plot is not None or self.color is None, "--color colours a figure, so it needs --plot")
        require(
            self.plot is None or find_spec("matplotlib"),
            "--plot needs matplotlib; install ngca-cli with its 'plot' extra",
        )


@dataclass(frozen=True, kw_only=True)
class Inferring(Analysing):
    level: Annotated[float, Option("Confidence; a test rejects at 1 - LEVEL.", "LEVEL", _LEVEL)] = 0.95
    serial: Annotated[bool | None, Option("Whether the rows are a time series. With neither, the data decide.")] = None
