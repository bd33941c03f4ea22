"""A folder of parts: its files in order, the keys in its names, and the table formats that only look like one."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from ngca_cli.errors import require
from ngca_cli.tables.source import origin_of

# Their files outlive the rows that were deleted or replaced. Each is known by a file or folder in its root.
_TABLE_FORMATS = {
    "_delta_log": ("a Delta", "deltalake.DeltaTable(path).to_pyarrow_table()"),
    "metadata/*.metadata.json*": ("an Iceberg", "PyIceberg's table.scan().to_arrow()"),
    ".hoodie": ("a Hudi", "Spark's read.format('hudi')"),
    "snapshot/snapshot-*": ("a Paimon", "Spark's read.format('paimon')"),
}


def refuse_table_formats(folders: Iterable[Path]) -> None:
    """For folders that are such a table, or hold some of its parts."""
    seen = set()
    for folder in map(Path.resolve, folders):
        while folder not in seen:
            seen.add(folder)
            for mark, (kind, export) in _TABLE_FORMATS.items():
                require(
                    not any(folder.glob(mark)),
                    f"{origin_of(folder)} is {kind} table, whose files may hold deleted rows; "
                    f"export it as plain Parquet, for example from {export}",
                )
            if "=" in folder.name or folder.name == "data":
                folder = folder.parent


def files_in(folder: Path) -> list[Path]:
    """In natural order, without markers such as _SUCCESS."""

    def refuse(error: OSError) -> None:
        raise error

    found, visited = [], []
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        visited.append(Path(parent))
        folders[:] = [name for name in folders if "=" in name or not name.startswith(("_", "."))]
        found += [Path(parent, name) for name in names if not name.startswith(("_", "."))]
    refuse_table_formats(visited)
    return sorted(found, key=lambda path: re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), str(path)))


def folder_keys(path: Path) -> dict[str, str | None]:
    """From the folders such as day=1 in a file's path."""
    folders = (origin_of(Path(folder)).partition("=") for folder in path.parts[:-1])
    return {
        unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for key, equals, value in folders
        if equals
    }
