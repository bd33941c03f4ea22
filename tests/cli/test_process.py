"""What only a real process shows: pipes, signals, terminals, imports and bytes."""

import os
import pty
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ngca_cli as ngca
from ngca_cli.numerics.planted import Planted
from ngca_cli.reports import progress_bars
from tests.truth import gaussian

NGCA = str(Path(sys.executable).with_name("ngca"))
IRIS = "sample_data/iris.csv"


def on_terminal(*arguments, **environment):
    reader, writer = pty.openpty()
    settings = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {"TERM": "xterm"}
    with subprocess.Popen([NGCA, *arguments], stdout=writer, stderr=writer, env=settings | environment):
        os.close(writer)
        shown = b""
        with suppress(OSError):  # how Linux ends a terminal's output
            while chunk := os.read(reader, 65536):
                shown += chunk
    os.close(reader)
    return shown.decode()


def test_check_exits_0_1_and_2(program, csv):
    paths = csv(gaussian(200, 3)), IRIS, "absent.csv"
    assert [program("test-gaussian", path, "--check").status for path in paths] == [0, 1, 2]


def test_commands_chain_through_pipes(program):
    white = program("whiten", "-", "-o", "-", input=program("simulate", "bimodal").out).out
    assert program("rpca", "-", "--json", "-", input=white).json["dimension"] == 2


@pytest.mark.parametrize("command", ["whiten", "test-gaussian", "rpca", "projector-ci"])
def test_a_rerun_gives_the_same_bytes(program, command):
    ngca.simulate("ring", rows=70_000, columns=9, output="table.parquet")
    first, second = (program(command, "table.parquet", "--json", "-") for _ in range(2))
    assert first == second
    assert first.json["input"]["rows_used"] == 70_000


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("whiten big.parquet -q -o - --json result.json", 0),
        ("whiten big.parquet -q -o - --json result.json --check", 1),
        (f"test-gaussian {IRIS} -q --json - --junit result.json --check", 1),
    ],
)
def test_a_reader_that_leaves_early_is_no_error_and_costs_nothing(workspace, command, status):
    pd.DataFrame(gaussian(30_000, 3)).add_prefix("c").assign(one=1).to_parquet("big.parquet")
    process = subprocess.Popen([NGCA, *command.split()], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.close()
    said = [line.partition(b":")[0] for line in process.stderr]
    assert (said, process.wait()) == ([b"check failed"] * status, status)
    assert Path("result.json").exists()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_the_old_output_whole(workspace, stop):
    Path("out.csv").write_text("old")
    command = [NGCA, "simulate", "gaussian", "-n", "20000000", "-o", "out.csv"]
    hear_interrupts = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    process = subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=hear_interrupts)
    while process.poll() is None and not any(path.stat().st_size for path in workspace.glob(".partial*")):
        time.sleep(0.01)
    process.send_signal(stop)
    error = process.communicate()[1]
    assert Path("out.csv").read_text() == "old"
    if stop != signal.SIGKILL:
        assert (process.returncode, error) == (2, b"ngca: error: interrupted\n")
        assert not list(workspace.glob(".partial*"))


def test_a_write_that_runs_out_of_room_leaves_the_old_output_whole(program, workspace):
    Path("out.csv").write_text("old")
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))  # noqa: E731
    done = program("whiten", IRIS, "-o", "out.csv", preexec_fn=limit, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"})
    done.assert_refused("cannot write out.csv")
    assert Path("out.csv").read_text() == "old"
    assert not list(workspace.glob(".partial*"))


def test_styles_are_for_terminals_only(program):
    assert "\x1b[" in on_terminal("whiten", IRIS)
    assert "\x1b" not in on_terminal("whiten", IRIS, NO_COLOR="1")
    assert "\x1b" not in program("whiten", IRIS, env=os.environ | {"FORCE_COLOR": "1"}).out


def test_a_narrow_terminal_cuts_no_number(program):
    numbers = {word for word in program("projector-ci", IRIS).out.split() if word[0].isdigit()}
    assert numbers <= set(on_terminal("projector-ci", IRIS, COLUMNS="30", NO_COLOR="1").split())


def test_progress_shows_on_a_terminal_only(program):
    arguments = "projector-ci", IRIS, "--coverage", "--coverage-tables", "40"
    assert "Simulating coverage" in on_terminal(*arguments)
    assert "Simulating coverage" not in program(*arguments).err


def test_a_bar_shows_a_name_as_text(monkeypatch, capfd):
    monkeypatch.setattr(progress_bars, "_PATIENCE", -1)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    with progress_bars.Bars() as bars:
        assert list(bars.track(range(2), "Parsing [/b]\udce9.csv", 2)) == [0, 1]
    assert "Parsing [/b]" in capfd.readouterr().err


def test_a_name_that_is_not_utf_8_is_shown_as_text(program):
    name = os.fsdecode(b"[b]caf\xe9.csv")
    program("whiten", name).assert_refused(r"[b]caf\xe9.csv")
    shutil.copy(IRIS, name)
    assert program("whiten", name, "--json", "-").json["input"]["name"] == r"[b]caf\xe9.csv"


@pytest.mark.parametrize("output", ["--json /dev/stdout >> log", "--json /dev/fd/3 3>> log", "--markdown log"])
def test_a_log_is_appended_to(workspace, output):
    Path("log").write_text("earlier\n")
    subprocess.run(f"{NGCA} whiten {IRIS} -q {output}", shell=True, check=True)
    assert Path("log").read_text().startswith("earlier\n")
    assert "iris.csv" in Path("log").read_text()


def test_the_file_behind_standard_input_is_not_replaced(program):
    before = Path(IRIS).read_bytes()
    with open(IRIS) as table:
        program("whiten", "-", "-o", IRIS, stdin=table).assert_refused("also an input")
    assert Path(IRIS).read_bytes() == before


@pytest.mark.parametrize(
    ("command", "shown"), [("rpca", "INPUT..."), ("drift", "BASELINE NEW"), ("apply", "RESULT.json INPUT...")]
)
def test_the_usage_line_is_plain(cli, command, shown):
    help_text = cli(command, "--help").out
    assert help_text.startswith(f"Usage: ngca {command} [OPTIONS] {shown}\n")
    assert "<" not in help_text


def test_completion_installs_and_completes(workspace):
    script = f"""{NGCA} --install-completion && source ~/.bash_completions/ngca.sh
    COMP_WORDS=({NGCA} drift --tol) COMP_CWORD=2 && _ngca_completion {NGCA} && echo "${{COMPREPLY[@]}}" """
    done = subprocess.run(["bash", "-c", script], env=os.environ | {"HOME": str(workspace)}, capture_output=True)
    assert done.stdout.split()[-1] == b"--tolerance"


def test_an_ascii_locale_gets_output_too(program):
    done = program("rpca", IRIS, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert done.status == 0
    assert "clusters" in done.out


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "pyarrow", "rich"}),
        (["rpca", "--help"], {"numpy", "pyarrow", "rich"}),
        *(
            ([name, IRIS], {"pandas", "scipy.stats", "matplotlib"})
            for name in ("rpca", "test-gaussian", "projector-ci")
        ),
        (["drift", "sample_data/penguins.csv", "sample_data/penguins.csv"], {"pandas", "scipy.stats", "matplotlib"}),
        (["whiten", IRIS, "-o", "white.parquet"], {"pandas", "scipy.stats", "matplotlib"}),
    ],
)
def test_slow_imports_stay_off_the_common_path(program, arguments, unwanted):
    done = program(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split("|")[-1].strip() for line in done.err.splitlines()}
    assert done.status == 0
    assert "typer" in imported
    assert not imported & unwanted


def test_a_cluster_gives_the_local_results(workspace):
    from distributed import LocalCluster

    Path("parts").mkdir()
    for k, part in enumerate(np.split(Planted.of("bimodal", 5).table(30_000), 3)):
        pd.DataFrame(part).add_prefix("c").to_parquet(f"parts/{k}.parquet")
    figures = {
        ngca.whiten: "matrix",
        ngca.gaussian_test: "effect_size",
        ngca.rpca: "basis",
        ngca.projector_ci: "radius_squared",
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        for analyse, figure in figures.items():
            local, remote = analyse("parts"), analyse("parts", cluster=cluster.scheduler_address)
            np.testing.assert_allclose(getattr(remote, figure), getattr(local, figure), rtol=1e-6, atol=1e-9)
        pd.read_parquet("parts").assign(c1=lambda table: table.c1 + 1).to_parquet("shifted.parquet")
        local, remote = (
            ngca.drift("parts", "shifted.parquet", cluster=one) for one in (None, cluster.scheduler_address)
        )
        assert remote.changes == local.changes != []
