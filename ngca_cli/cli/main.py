"""The `ngca` program. Every outcome becomes an exit status here: 0 done, 1 a failed check, 2 anything else."""

import os
import signal
import sys
import traceback
from contextlib import suppress
from typing import Annotated

import typer

from ngca_cli import __version__
from ngca_cli.cli import apply_command, simulate_command
from ngca_cli.cli.failures import CheckFailed, describe, report_misuse, without_long_names
from ngca_cli.cli.reporting import analysis_command, drift_command
from ngca_cli.cli.streams import drop_unwritable_output, say, stand_in_for_closed_streams
from ngca_cli.cli.usage import PlainCommand
from ngca_cli.options.gaussian_options import GaussianOptions
from ngca_cli.options.projector_options import ProjectorOptions
from ngca_cli.options.rpca_options import RpcaOptions
from ngca_cli.options.whiten_options import WhitenOptions

app = typer.Typer(
    rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
for name, command in {
    "rpca": analysis_command("rpca", "rpca", RpcaOptions),
    "test-gaussian": analysis_command("test-gaussian", "gaussian_test", GaussianOptions),
    "projector-ci": analysis_command("projector-ci", "projector_ci", ProjectorOptions),
    "whiten": analysis_command("whiten", "whiten", WhitenOptions),
    "drift": drift_command,
    "apply": apply_command.command,
    "simulate": simulate_command.command,
}.items():
    app.command(name, cls=PlainCommand)(command)


@app.callback(invoke_without_command=True)
def top(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
    debug: Annotated[bool, typer.Option("--debug", help="Show a traceback on errors.")] = False,
) -> None:
    """Find what is not Gaussian in a CSV or Parquet table, how sure its PCA is, and whether it has drifted.

    Exit status: 0 done, 1 a failed --check, 2 any error.

    \b
    Example:
      ngca simulate bimodal | ngca rpca -
    """
    if version:
        print(f"ngca {__version__}")
    elif context.invoked_subcommand is None:
        say(context.get_help().splitlines())
    if version or context.invoked_subcommand is None:
        raise typer.Exit(0 if version else 2)


def _interrupt(number: int, _: object) -> None:
    raise KeyboardInterrupt


def _invoke(arguments: list[str]) -> int:
    # Typer's own runner exits 1 on a crash or a broken pipe, which CI would take for a failed check.
    command = typer.main.get_command(app)
    if os.environ.get("_NGCA_COMPLETE"):  # a shell asks for completions
        command.main(prog_name="ngca")
    try:
        with command.make_context("ngca", list(arguments)) as context:
            command.invoke(context)
    except typer.Exit as finished:
        return 2 if finished.exit_code else 0
    except CheckFailed:
        return 1
    return 0


def run(arguments: list[str]) -> int:
    status = 0
    try:
        with suppress(BrokenPipeError):
            status = _invoke(arguments)
            sys.stdout.flush()
    except (Exception, KeyboardInterrupt) as error:
        if "--debug" in arguments:
            say(traceback.format_exc().splitlines())
        if isinstance(error, typer.TyperException):
            report_misuse(arguments, error)
        say([without_long_names(describe(error))], "ngca: error: ")
        return 2
    return status


def main() -> None:
    # As an exception, a request to stop lets unfinished outputs be removed.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) is not signal.SIG_IGN:
            signal.signal(getattr(signal, name), _interrupt)
    stand_in_for_closed_streams()
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    status = run(sys.argv[1:])
    drop_unwritable_output()
    sys.exit(status)
