"""From the paths that the user gave to a source: which files, and in which format."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from ngca_cli.errors import NgcaError, listing, require
from ngca_cli.options.declaring import PathName
from ngca_cli.tables.folders import files_in, refuse_table_formats
from ngca_cli.tables.read_options import ReadOptions
from ngca_cli.tables.source import Source, origin_of
from ngca_cli.tables.typed.objects import npy_source
from ngca_cli.tables.write.targets import PARQUET_SUFFIXES, describe_os_error

TEXT, PARQUET, IPC, NPY = "text", "Parquet", "Arrow IPC", "NumPy"

# After its mark a Parquet file goes on with a control byte, unlike a header that begins with a gene called PAR1.
_MARKS = {b"PAR1\x15": PARQUET, b"ARROW1\0": IPC, b"\xff\xff\xff\xff": IPC, b"\x93NUMPY": NPY}
_SUFFIXES = dict.fromkeys(PARQUET_SUFFIXES, PARQUET) | {".arrow": IPC, ".feather": IPC, ".npy": NPY}


def file_source(names: Sequence[PathName], options: ReadOptions, cleanup: ExitStack) -> Source:
    paths = [Path(name) for name in names]
    name = listing(map(origin_of, paths), most=2)
    files: list[tuple[Path, Path]] = []
    notes = []
    try:
        for path in paths:
            if path.is_dir():
                parts, others = _parts_in(path)
                files += [(part, path) for part in parts]
                notes += [f"Skipped in {origin_of(path)}, as no part of the table: {listing(others)}."] * bool(others)
            else:
                require(path == Path("-") or path.exists(), f"{origin_of(path)} does not exist")
                files.append((path, path.parent))
        kind, *others = sorted({_format_of(path) for path, _ in files})
        if kind == PARQUET and len(paths) > 1:
            refuse_table_formats({root for _, root in files})
    except OSError as error:
        raise NgcaError(f"cannot read {origin_of(Path(error.filename))}: {describe_os_error(error)}") from error
    require(not others, f"{name}: give either {kind} files or {''.join(others[:1])} files, not both")
    require(len({path.resolve() for path, _ in files}) == len(files), f"{name}: a file is given twice")
    require(options.cluster is None or kind in (PARQUET, IPC), f"--cluster needs Parquet files, and {name} is {kind}")
    require(kind == TEXT or not options.skip_rows, f"--skip-rows is for text files, and {name} is {kind}")
    if kind == TEXT:
        from ngca_cli.tables.text.delimited import DelimitedSource

        source: Source = DelimitedSource(name, [path for path, _ in files], options, cleanup)
    elif kind == NPY:
        source = npy_source(name, [path for path, _ in files], options)
    else:
        from ngca_cli.tables.typed.dataset import dataset_source

        source = dataset_source(name, files, kind == PARQUET, options, cleanup)
    source.notes += notes
    return source


def _format_of(path: Path) -> str:
    if path == Path("-") or not path.is_file():  # a look into a pipe would use up its first bytes
        return TEXT
    with path.open("rb") as file:
        start = file.read(8)
    require(start, f"{origin_of(path)} is empty")
    marked = (kind for mark, kind in _MARKS.items() if start.startswith(mark))
    return next(marked, _SUFFIXES.get(path.suffix.lower(), TEXT))


def _parts_in(folder: Path) -> tuple[list[Path], list[str]]:
    """The Parquet files, or if there are none the Arrow files; and the names of the others."""
    formats = {
        path: (path.suffix in _SUFFIXES or path.stat().st_size) and _format_of(path) for path in files_in(folder)
    }
    kind = PARQUET if PARQUET in formats.values() else IPC
    require(
        kind in formats.values(),
        f"{origin_of(folder)} holds no Parquet files; name other files one by one, as in {origin_of(folder / '*.csv')}",
    )
    others = [origin_of(Path(path.name)) for path in formats if formats[path] != kind]
    return [path for path in formats if formats[path] == kind], others
