"""From the paths that the user gave to a source: which files, and in which format."""

import os
import re
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from ngca_cli.errors import NgcaError, listing, require
from ngca_cli.options.declaring import PathName
from ngca_cli.tables.read_options import ReadOptions
from ngca_cli.tables.source import Source
from ngca_cli.tables.write.targets import PARQUET_SUFFIXES, describe_os_error


def file_source(names: Sequence[PathName], options: ReadOptions, cleanup: ExitStack) -> Source:
    paths = [Path(name) for name in names]
    name = "standard input" if paths == [Path("-")] else listing(paths, most=2)
    files: list[tuple[Path, Path]] = []
    notes = []
    try:
        for path in paths:
            if path.is_dir():
                parts, others = _folder_contents(path)
                files += [(part, path) for part in parts]
                notes += [f"Skipped in {path}, as not Parquet: {listing(others)}."] if others else []
            else:
                require(path == Path("-") or path.exists(), f"{path} does not exist")
                files.append((path, path.parent))
        formats = {_is_parquet(path) for path, _ in files}
    except OSError as error:
        raise NgcaError(f"cannot read {error.filename}: {describe_os_error(error)}") from error
    require(len(formats) == 1, f"{name}: give either Parquet files or text files, not both")
    require(len({path.resolve() for path, _ in files}) == len(files), f"{name}: a file is given twice")
    if formats == {True}:
        from ngca_cli.tables.typed.parquet import parquet_source

        source = parquet_source(name, files, options)
    else:
        from ngca_cli.tables.text.delimited import DelimitedSource

        require(options.cluster is None, f"--cluster needs Parquet files, and {name} is text")
        source = DelimitedSource(name, [path for path, _ in files], options, cleanup)
    source.notes += notes
    return source


def _is_parquet(path: Path) -> bool:
    if path == Path("-") or not path.is_file():  # a look into a pipe would use up its first bytes
        return False
    with path.open("rb") as file:
        start = file.read(5)
    require(start, f"{path} is empty")
    # After its mark a Parquet file goes on with a control byte, unlike a header that begins with a gene called PAR1.
    return path.suffix.lower() in PARQUET_SUFFIXES or start == b"PAR1\x15"


def _folder_contents(folder: Path) -> tuple[list[Path], list[str]]:
    """The Parquet parts, in natural order, and the names of other files. Markers such as _SUCCESS are neither."""
    require(
        not (folder / "_delta_log").exists(),
        f"{folder} is a Delta table, whose files may hold deleted rows; export it as plain Parquet",
    )

    def refuse(error: OSError) -> None:
        raise error

    found = []
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in folders if "=" in name or not name.startswith(("_", "."))]
        found += [Path(parent, name) for name in names if not name.startswith(("_", "."))]
    found.sort(key=lambda path: re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), str(path)))
    is_part = {path: (path.suffix in PARQUET_SUFFIXES or path.stat().st_size) and _is_parquet(path) for path in found}
    parts = [path for path in found if is_part[path]]
    require(parts, f"{folder} holds no Parquet files; name text files one by one, as in {folder / '*.csv'}")
    return parts, [path.name for path in found if not is_part[path]]
