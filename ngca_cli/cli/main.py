"""The `ngca` program. Every outcome becomes an exit status here: 0 done, 1 a failed check, 2 anything else."""

import os
import signal
import sys
import traceback
from typing import Annotated

import typer

from ngca_cli import __version__
from ngca_cli.cli import apply_command, simulate_command
from ngca_cli.cli.reporting import CheckFailed, analysis_command
from ngca_cli.errors import NgcaError
from ngca_cli.options.gaussian_options import GaussianOptions
from ngca_cli.options.projector_options import ProjectorOptions
from ngca_cli.options.rpca_options import RpcaOptions
from ngca_cli.options.whiten_options import WhitenOptions
from ngca_cli.reports.wording import printable

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.command("rpca")(analysis_command("rpca", RpcaOptions))
app.command("test-gaussian")(analysis_command("gaussian_test", GaussianOptions))
app.command("projector-ci")(analysis_command("projector_ci", ProjectorOptions))
app.command("whiten")(analysis_command("whiten", WhitenOptions))
app.command("apply")(apply_command.command)
app.command("simulate")(simulate_command.command)


@app.callback(invoke_without_command=True)
def top(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
    debug: Annotated[bool, typer.Option("--debug", help="Show a traceback on errors.")] = False,
) -> None:
    """Find what is not Gaussian in a CSV or Parquet table, and how sure its PCA is.

    Exit status: 0 done, 1 a failed --check, 2 any error.

    \b
    Example:
      ngca simulate bimodal | ngca rpca -
    """
    if version:
        print(f"ngca {__version__}")
    elif context.invoked_subcommand is None:
        print(context.get_help(), file=sys.stderr)
    if version or context.invoked_subcommand is None:
        raise typer.Exit(0 if version else 2)


def _interrupt(number: int, _: object) -> None:
    raise KeyboardInterrupt


def _describe(error: BaseException) -> str:
    if isinstance(error, typer.TyperException):
        return f"{error.format_message().rstrip('.')}; see --help"
    if isinstance(error, NgcaError | OSError):
        return str(error)
    if isinstance(error, KeyboardInterrupt):
        return "interrupted"
    if isinstance(error, MemoryError):
        return "out of memory; use fewer columns, or --pca"
    return f"unexpected {type(error).__name__}: {error}; run with --debug for a traceback"


def run(arguments: list[str]) -> int:
    # Typer's own runner exits 1 on a crash or a broken pipe, which CI would take for a failed check.
    command = typer.main.get_command(app)
    try:
        with command.make_context("ngca", list(arguments)) as context:
            command.invoke(context)
        sys.stdout.flush()
    except typer.Exit as finished:
        return finished.exit_code
    except CheckFailed:
        return 1
    except BrokenPipeError:
        return 0
    except (Exception, KeyboardInterrupt) as error:
        if "--debug" in arguments:
            traceback.print_exc()
        print("ngca: error:", printable(_describe(error)), file=sys.stderr)
        return 2
    return 0


def main() -> None:
    # As an exception, a request to stop lets unfinished outputs be removed.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) is not signal.SIG_IGN:
            signal.signal(getattr(signal, name), _interrupt)
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    status = run(sys.argv[1:])
    try:
        sys.stdout.flush()
    except OSError:  # the reader has gone, and Python would complain as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)
