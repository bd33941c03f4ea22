"""Text out, to a file or a standard stream. A reader that has gone changes no verdict."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress

from ngca_cli.options.declaring import PathName
from ngca_cli.reports.wording import printable
from ngca_cli.tables.write.targets import open_output

STANDARD_OUTPUT = ("-", "/dev/stdout", "/dev/fd/1")


def say(lines: Iterable[str], prefix: str = "") -> None:
    """On standard error, whose failure there is nowhere to report."""
    with suppress(OSError):
        for line in lines:
            print(prefix + printable(line), file=sys.stderr)


def write_text(target: PathName, text: str, *, append: bool = False, encoding: str = "utf-8") -> None:
    with suppress(BrokenPipeError), open_output(target, append) as file:
        file.write(text.encode(encoding, "replace"))


def stand_in_for_closed_streams() -> None:
    """Writing to a closed standard output must fail, and no file that is opened later may take its number."""
    for number, name, flags in ((1, "stdout", os.O_RDONLY), (2, "stderr", os.O_WRONLY)):
        if getattr(sys, name) is None:
            os.dup2(os.open(os.devnull, flags), number)
            setattr(sys, name, open(number, "w", errors="replace"))  # noqa: SIM115


def drop_unwritable_output() -> None:
    """Python would otherwise complain of it on the way out, and change the exit status."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
