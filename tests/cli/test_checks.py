"""A check's status and its JUnit report never mislead."""

import os
import subprocess
import sys
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pytest

from tests.truth import gaussian

NGCA = str(Path(sys.executable).with_name("ngca"))
IRIS = "sample_data/iris.csv"


def errors():
    return [error.text for error in ET.parse("report.xml").iter("error")]


@pytest.mark.parametrize("command", ["whiten", "test-gaussian", "rpca", "projector-ci"])
def test_a_check_counts_the_rows_that_it_left_out(cli, csv, command):
    table = gaussian(200, 3) * [9, 3, 1]
    table[:90, 1] = np.nan
    assert cli(command, csv(table), "--json", "-").json["check"]["message"].endswith("left out 90 of 200 rows")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["absent.csv"], "absent.csv"), ([IRIS, "--pca", "0"], "--pca"), ([IRIS, "--nonsense"], "--nonsense")],
)
def test_an_error_replaces_an_earlier_green_report(cli, arguments, cause):
    assert (cli("whiten", IRIS, "--check", "--junit", "report.xml").status, errors()) == (0, [])
    cli("whiten", *arguments, "--check", "--junit", "report.xml").assert_refused(cause)
    assert [cause in text for text in errors()] == [True]


def test_a_killed_run_leaves_no_green_report(cli):
    cli("whiten", IRIS, "--junit", "report.xml")
    os.mkfifo("pipe.csv")
    with subprocess.Popen([NGCA, "whiten", "pipe.csv", "--junit", "report.xml"]) as process, open("pipe.csv", "w"):
        process.kill()
    assert errors() == ["the run did not finish"]


def test_an_error_report_never_replaces_a_table(cli):
    before = Path(IRIS).read_bytes()
    assert [cli("whiten", *inputs, "--junit", IRIS).status for inputs in ([], [IRIS])] == [2, 2]
    assert Path(IRIS).read_bytes() == before


def test_a_failed_check_exits_1_though_nobody_reads_standard_error(workspace):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([NGCA, "test-gaussian", IRIS, "--check"], stdout=subprocess.DEVNULL, stderr=writer)
    os.close(writer)
    assert done.returncode == 1


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (f"test-gaussian {IRIS} --check >&-", 2),
        (f"test-gaussian {IRIS} --check > /dev/full", 2),
        (f"whiten {IRIS} -q -o - > /dev/full", 2),
        ("--version > /dev/full", 2),
        (f"whiten {IRIS} -q --check >&- 2>&-", 0),
    ],
)
def test_output_that_cannot_be_written_is_an_error(workspace, arguments, status):
    done = subprocess.run(f"{NGCA} {arguments}", shell=True, capture_output=True, text=True)
    assert (done.returncode, len(done.stderr.splitlines())) == (status, status // 2)


def test_a_list_may_be_given_in_several_flags(cli):
    assert cli("whiten", IRIS, "-x", "1", "-x", "2,3", "--json", "-").json["input"]["columns"] == ["petal_width"]
