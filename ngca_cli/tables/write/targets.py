"""Output paths: checked before the work starts, and replaced only by a finished file."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ngca_cli.errors import NgcaError, require
from ngca_cli.options.declaring import PathName

PARQUET_SUFFIXES = (".parquet", ".pq", ".parq")
COMPRESSIONS = {".gz": "gzip", ".zst": "zstd", ".bz2": "bz2"}
_TEXT_FORMATS = {".csv": "csv", ".tsv": "tsv"}


def _is_stream(path: Path) -> bool:
    """Devices, pipes and open descriptors cannot be replaced by renaming, whatever they are redirected to."""
    if os.path.abspath(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")):
        return True
    return path.exists() and not path.is_file() and not path.is_dir()


@contextmanager
def atomic_output(path: PathName) -> Iterator[Path]:
    """A temporary path with the target's extension, which becomes the target if the block succeeds."""
    try:
        if _is_stream(Path(path)):
            yield Path(path)
            return
        target = Path(os.path.realpath(path))
        temporary = target.with_name(f".partial-{os.urandom(6).hex()}{Path(path).suffix}")
        try:
            temporary.touch(exist_ok=False)
            if target.exists():
                temporary.chmod(stat.S_IMODE(target.stat().st_mode))
            yield temporary
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise NgcaError(f"cannot write {path}: {describe_os_error(error)}") from error


def describe_os_error(error: OSError) -> str:
    return os.strerror(error.errno) if error.errno else " ".join(str(error).split())


def check_outputs(outputs: Iterable[PathName | None], inputs: Iterable[PathName | None]) -> None:
    """Refuse outputs that cannot be written or would destroy an input. None stands for an option not given."""
    sources = [Path(name) for name in inputs if name is not None and name != "-"]
    names = [os.fspath(name) for name in outputs if name is not None]
    require(names.count("-") <= 1, "only one output can go to standard output ('-'); give the other a file name")
    checked: list[Path] = []
    for name in names:
        path = Path(name)
        if name == "-" or _is_stream(path):
            continue
        require(not path.is_dir() and not name.endswith(os.sep), f"cannot write {name}: it is a folder; name a file")
        target = Path(os.path.realpath(path))
        require(target.parent.is_dir(), f"cannot write {name}: the folder {path.parent} does not exist")
        require(os.access(target.parent, os.W_OK | os.X_OK), f"cannot write {name}: its folder is not writable")
        require(not target.exists() or os.access(target, os.W_OK), f"cannot write {name}: it is read-only")
        for source in sources:
            require(not _same_file(target, source), f"{name} is also an input; choose another output name")
            require(
                not target.is_relative_to(os.path.realpath(source)),
                f"{name} is inside the input folder {source}; write it elsewhere",
            )
        require(not any(_same_file(target, other) for other in checked), f"two outputs would both be written to {name}")
        checked.append(target)


def _same_file(first: Path, second: Path) -> bool:
    return first == second or (first.exists() and second.exists() and first.samefile(second))


def check_row_format(path: PathName) -> str:
    """'parquet', 'csv' or 'tsv', by the extension. Standard output, and streams with no extension, get CSV."""
    name = Path(os.fspath(path).lower())
    if name.suffix in PARQUET_SUFFIXES:
        return "parquet"
    suffix = Path(name.stem).suffix if name.suffix in COMPRESSIONS else name.suffix
    require(
        suffix in _TEXT_FORMATS or os.fspath(path) == "-" or _is_stream(Path(path)),
        f"cannot tell the format of {path}; end its name with .csv, .tsv, .csv.gz or .parquet",
    )
    return _TEXT_FORMATS.get(suffix, "csv")
