"""Output paths: checked before the work starts, and replaced only by a finished file."""

import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from ngca_cli.errors import NgcaError, require
from ngca_cli.options.declaring import PathName

PARQUET_SUFFIXES = (".parquet", ".pq", ".parq")
COMPRESSIONS = {".gz": "gzip", ".zst": "zstd", ".bz2": "bz2"}
_TEXT_FORMATS = {".csv": "csv", ".tsv": "tsv"}
SPARE_BYTES = 256 << 20  # of a disk, or a twentieth of a small one, are left for other programs


def _descriptor(path: PathName) -> int | None:
    """The open file that '-', /dev/stdout, /dev/fd/3 or a link to one stands for."""
    name = "/dev/fd/1" if os.fspath(path) == "-" else os.path.abspath(path)
    for _ in range(8):
        folder, number = os.path.split(name)
        if number.isdigit() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(number)
        if not os.path.islink(name):
            break
        name = os.path.abspath(os.path.join(folder, os.readlink(name)))
    return None


def _is_stream(path: Path) -> bool:
    """Devices, pipes and open descriptors cannot be replaced by renaming, whatever they are redirected to."""
    return _descriptor(path) is not None or (path.exists() and not path.is_file() and not path.is_dir())


@contextmanager
def _reported(path: PathName) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        name = "standard output" if os.fspath(path) == "-" else path
        raise NgcaError(f"cannot write {name}: {describe_os_error(error)}") from error


@contextmanager
def open_output(path: PathName, append: bool = False) -> Iterator[BinaryIO]:
    """A stream is written where it stands, so that a shell's >> appends. A file is replaced when the block succeeds."""
    number = _descriptor(path)
    with _reported(path), ExitStack() as stack:
        if number == 1:
            sys.stdout.flush()
            file = sys.stdout.buffer
        elif number is not None:
            file = stack.enter_context(open(number, "wb", closefd=False))
        else:
            target = path if append or _is_stream(Path(path)) else stack.enter_context(atomic_output(path))
            file = stack.enter_context(open(target, "ab"))
        yield file
        if not file.closed:
            file.flush()


@contextmanager
def atomic_output(path: PathName) -> Iterator[Path]:
    """A temporary path with the target's extension, whose content goes to the target if the block succeeds."""
    with _reported(path):
        if _is_stream(Path(path)):
            with tempfile.TemporaryDirectory() as folder:
                yield (temporary := Path(folder, f"output{Path(path).suffix}"))
                with open_output(path) as file:
                    file.write(temporary.read_bytes())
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


def room_in(folder: PathName) -> int:
    """The bytes that may still be written to this folder's disk."""
    disk = shutil.disk_usage(folder)
    return max(disk.free - min(SPARE_BYTES, disk.total // 20), 0)


def require_room(path: PathName, numbers: int) -> None:
    """Refuse to start a file of so many random floats if its disk cannot hold it. A pipe takes any size."""
    is_packed = check_row_format(path) == "parquet" or Path(path).suffix.lower() in COMPRESSIONS
    size = numbers * (8 if is_packed else 19)  # 17 digits, a point and a separator
    number = _descriptor(path)
    target = Path(path if number is None else f"/dev/fd/{number}")
    if target.is_file() or not _is_stream(target):
        room = room_in(target if target.exists() else target.resolve().parent)
        require(
            size <= room,
            f"{'the output' if number else path} needs about {size // 10**6:,} MB, "
            f"and the limit is the {room // 10**6:,} MB free on its disk; write fewer rows",
        )


def describe_os_error(error: OSError) -> str:
    return os.strerror(error.errno) if error.errno else " ".join(str(error).split())


def check_outputs(outputs: Iterable[PathName | None], inputs: Iterable[PathName | None]) -> None:
    """Refuse outputs that cannot be written or would destroy an input. None stands for an option not given."""
    sources = [Path("/dev/stdin" if name == "-" else name) for name in inputs if name is not None]
    names = [os.fspath(name) for name in outputs if name is not None]
    require(names.count("-") <= 1, "only one output can go to standard output ('-'); give the other a file name")
    checked: list[Path] = []
    for name in names:
        path = Path(name)
        if _is_stream(path):
            behind = Path("/dev/stdout" if name == "-" else name)
            is_input = behind.is_file() and any(_same_file(behind, source) for source in sources)
            require(not is_input, f"{behind} leads to a file that is also an input; redirect it elsewhere")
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
        suffix in _TEXT_FORMATS or _is_stream(Path(path)),
        f"cannot tell the format of {path}; end its name with .csv, .tsv, .csv.gz or .parquet",
    )
    return _TEXT_FORMATS.get(suffix, "csv")
