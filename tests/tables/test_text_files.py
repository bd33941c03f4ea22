"""A text file reads as the clean one does, however it was saved, or is refused with the cause."""

import gzip
import io
import os
import sys
import threading

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from ngca_cli.tables.text import chunks, parsing
from tests.tables.reading import NAMES, VALUES, assert_clean, lines, read, refusal, with_column

CLEAN = "\n".join(lines()) + "\n"
HEADER, *ROWS = lines()
UNNAMED = ("x1", "x2", "x3")

SAME_AS_CLEAN = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "aligned spaces": ["".join(cell.rjust(10) for cell in line.split(",")) + " " for line in lines()],
    "aligned tabs": [HEADER.replace(",", "\t\t"), *(row.replace(",", " \t") for row in ROWS)],
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and spaces": CLEAN.replace(",", " ").replace(".", ","),
    "quoted decimal commas": ['"' + line.replace(",", '","').replace(".", ",") + '"' for line in lines()],
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "crcrlf": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.strip(),
    "blank lines": "\n \n" + CLEAN.replace("\n", "\n\n"),
    "bare separators": [",,", HEADER, *ROWS[:9], ",,", *ROWS[9:], ",,", ", ,"],
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in rows": [HEADER, *(row + "," for row in ROWS)],
    "trailing separator in header": [HEADER + ",", *ROWS],
    "trailing separator in some rows": [line + "," * (index % 3 > 0) for index, line in enumerate(lines())],
    "margin": ["," + line for line in lines()],
    "quoted after a space": ['"' + line.replace(",", '", "') + '"' for line in lines()],
    "titles": ["Report, spring 2024", "made by the lab", "", *lines()],
    "padded titles": ["Report,,", "Samples,40,", ",,", *lines()],
    "comments": ["# one", "# two, three", *lines()],
    "savetxt header": ["# a b c", *(row.replace(",", " ") for row in ROWS)],
    "excel separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "markdown": [f"| {line.replace(',', ' | ')} |" for line in [HEADER, "---,---,---", *ROWS]],
}


@pytest.mark.parametrize("kind", SAME_AS_CLEAN)
def test_reads_as_the_clean_file(save, kind):
    found = read(save(SAME_AS_CLEAN[kind]))
    assert_clean(found)
    assert found.skipped == {}


@pytest.mark.parametrize("seed", range(150))
def test_any_dialect_reads_back_the_same(save, small_pieces, seed):
    random = np.random.default_rng(seed)

    def either(*choices):
        return choices[random.integers(len(choices))]

    rows, width = either(6, 30, 130), either(1, 2, 3, 7)
    values = (random.normal(size=(rows, width)) * either(1, 1e-7, 1e4)).round(either(12, 15))
    delimiter, has_header, quoted = either(",", ";", "\t", "|", " ", "   "), either(True, True, False), either(0, 0, 1)
    decimal = either(".", ",") if (delimiter != "," or quoted) and (has_header or width > 1) else "."
    cells = [[repr(value).replace(".", decimal) for value in row] for row in values.tolist()]
    if width > 1:
        for row in random.integers(1, rows, either(0, 2)):
            values[row, 1], cells[row][1] = np.nan, either("NA", "?", "" if delimiter.strip(" ") else "nan")
    names = [f"v{place}" if has_header else f"x{place + 1}" for place in range(width)]
    header = list(names)
    if either(True, False):
        header.append("kind")
        for row in cells:
            row.append(either("red", "é", '"a, b; c"', '"say ""x"""', '"two\nlines"'))
    table = [header, *cells] if has_header else cells
    text = [delimiter.join(f'"{cell}"' if quoted and '"' not in cell else cell for cell in row) for row in table]
    if has_header and len(header) > 1:
        text = either([], ["Results", ""]) + text
    line_end = either("\n", "\r\n", "\r")
    content = (either("", "\ufeff") + line_end.join(text) + either("", line_end, 2 * line_end)).encode()
    path = save(gzip.compress(content), "table.csv.gz") if either(0, 0, 1) else save(content)
    assert_clean(read(path), values, names)


@pytest.mark.parametrize(("suffix", "codec"), [("gz", "gzip"), ("zst", "zstd"), ("bz2", "bz2")])
def test_compressed(tmp_path, suffix, codec):
    path = tmp_path / f"table.csv.{suffix}"
    with pa.CompressedOutputStream(str(path), codec) as stream:
        stream.write(CLEAN.encode())
    assert_clean(read(path))
    path.write_bytes(path.read_bytes()[:-30])
    assert f"cannot read {path}" in refusal(path)


def test_delimiter_and_decimal_override(save):
    assert_clean(read(save(CLEAN.replace(",", ":")), delimiter=":"))
    assert_clean(read(save(CLEAN.replace(",", "\t")), delimiter="tab"))
    assert read(save(["1,5", "2,25", "7,5"]), decimal=",").values.tolist() == [[1.5], [2.25], [7.5]]


def test_one_column_of_decimal_commas_is_not_two_columns(save):
    assert_clean(read(save(["depth", "1,5", "2,25", "7", "4,75"])), [[1.5], [2.25], [7], [4.75]], ["depth"])


@pytest.mark.parametrize(("cell", "small"), [('"1,234.5"', "0.5"), ('"1.234,5"', '"0,5"'), ("1 234.5", "0.5")])
def test_thousands_separators(save, cell, small):
    assert read(save(["a,b", f"{cell},7", f"{small},9", "12,4"])).values[:, 0].tolist() == [1234.5, 0.5, 12]


@pytest.mark.parametrize("mark", ",.")
def test_a_mark_that_may_be_either_is_not_guessed(save, mark):
    path = save(["a;b", f"1{mark}234;7", f"12{mark}500;9", "870;3"])
    assert f"--decimal '{mark}' or --thousands '{mark}'" in refusal(path)
    assert read(path, thousands=mark).values[:, 0].tolist() == [1234, 12500, 870]
    assert read(path, decimal=mark).values[:, 0].tolist() == [1.234, 12.5, 870]


def test_a_late_thousands_point_is_not_read_as_a_decimal_point(save):
    path = save(["a;b", *["0,5;3", "2,25;4"] * 200, "1.234;5"])
    assert "row 401, column 'a'" in refusal(path)
    assert read(path, thousands=".").values[-1, 0] == 1234


def test_the_first_row_without_a_header_is_data(save):
    assert_clean(read(save(ROWS)), names=UNNAMED)
    assert_clean(read(save(["Title", *ROWS])), names=UNNAMED)
    assert_clean(read(save([row + ",red" for row in ROWS])), names=UNNAMED)
    assert read(save(["-9999999,-9999999,-9999999", *ROWS])).values.shape == (41, 3)


@pytest.mark.parametrize("header", ["0,1,2", "2019,2020,2021", "400.5,402.5,404.5"])
def test_numbers_as_names(save, header):
    path = save([header, *ROWS])
    assert_clean(read(path), names=header.split(","))
    assert read(path, header=False).values.shape == (41, 3)


def test_percentages_as_names(save):
    assert_clean(read(save(["25%,50%,75%", *ROWS])), names=["25%", "50%", "75%"])


def test_pandas_default_header_and_index(save):
    found = read(save(pd.DataFrame(VALUES).to_csv()))
    assert_clean(found, names="012")
    assert found.skipped == {"x1": "row names"}


@pytest.mark.parametrize("first", ["7157,672,1956", "20,15,25", "ND,21.5,19.25"])
def test_a_first_row_that_may_be_either_is_not_guessed(save, first):
    path = save([first, *ROWS])
    assert "--header or --no-header" in refusal(path)
    assert_clean(read(path, header=True), names=first.split(","))


def test_a_header_one_field_short_is_row_names(save):
    found = read(save([HEADER, *(f"{7 * number % 41},{row}" for number, row in enumerate(ROWS))]))
    assert_clean(found)
    assert found.skipped == {"x1": "row names"}


@pytest.mark.parametrize(("row", "count"), [("1.5,2.5", 2), ("1.5,2.5,3.5,4.5", 4)])
@pytest.mark.parametrize("line", [2, 7, 200])
def test_a_short_or_long_row(save, small_pieces, row, count, line):
    text = [HEADER, *ROWS * 5]
    text.insert(line - 1, row)
    assert f"table.csv, line {line} has {count} fields where 3 are expected" in refusal(save(text))


def test_a_header_of_the_wrong_length_is_not_taken_for_a_title(save):
    assert "line 2 has 3 fields where 5" in refusal(save(["a,b,c,d,e", *ROWS]))
    assert "line 2 has 6 fields where 3" in refusal(save(CLEAN.replace(".", ",")))


def test_a_quote_that_is_never_closed_swallows_no_rows(save):
    assert "line 31: a quote is not closed" in refusal(save(with_column("d", ["x"] * 29 + ['"y'] + ["x"] * 10)))


def test_an_inch_mark_is_plain_text(save, small_pieces):
    assert_clean(
        read(save(with_column("d", ['pipe 5"'] + ["x"] * 39) + [row + ",x" for row in ROWS] * 5)),
        np.tile(VALUES, (6, 1)),
    )


def test_a_row_of_units_is_left_out_with_a_note(save):
    found = read(save([HEADER, "kg,[m],%", *ROWS]))
    assert_clean(found)
    assert "line 2" in found.notes


@pytest.mark.parametrize("early", ["7", ""])
def test_a_fraction_after_400_000_rows(save, early):
    found = read(save("a,b\n" + f"1.25000,{early}\n0.50000,{early}\n" * 200_000 + "3,2.5\n"))
    assert found.columns == ("a", "b")
    assert found.values[-1].tolist() == [3, 2.5]


def test_what_a_column_is_may_show_late(save, small_pieces):
    def path(early, late):
        return save([HEADER + ",d", *(f"{row},{early}" for row in ROWS * 3), *(f"{row},{late}" for row in ROWS * 9)])

    assert read(path("", "red")).skipped == {"d": "text"}
    assert "row 1, column 'd': 'pending'" in refusal(path("pending", "2.5"))
    assert "row 121, column 'd': 'pending'" in refusal(path("2.5", "pending"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_need_the_option(save, encoding):
    path = save(CLEAN.replace("a", "größe").encode(encoding))
    assert "--encoding" in refusal(path)
    assert_clean(read(path, encoding=encoding), names=("größe", "b", "c"))


def test_a_bad_byte_far_down_names_its_line(save):
    content = "\n".join([HEADER + ",d", *(row + ",x" for row in ROWS * 10), "1,2,3,é"]).encode("cp1252")
    assert "line 402 is not UTF-8" in refusal(save(content))


def test_standard_input(monkeypatch, small_pieces):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert_clean(read("-", encoding="latin-1"))
    assert not sys.stdin.closed


def test_a_named_pipe_is_read_once(tmp_path, small_pieces):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=["\n".join([HEADER, *ROWS * 9])], daemon=True).start()
    assert_clean(read(pipe), np.tile(VALUES, (9, 1)))


def test_several_files_match_by_name(save):
    first = save(lines(VALUES[:25]), "first.csv")
    assert_clean(read([first, save(lines(VALUES[25:, ::-1], NAMES[::-1], ";"), "second.csv")]))
    assert "other.csv have different columns: only one has 'c', 'z'" in refusal(
        [first, save(lines(names="abz"), "other.csv")]
    )
    assert "bad.csv, row 2, column 'b'" in refusal([first, save([HEADER, "1,2,3", "4,inf,6"], "bad.csv")])
    assert "given twice" in refusal([first, first])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("a,b,c\n", "has a header but no rows"),
        ("name,Delta 15 N\n", "has a header but no rows"),
        ("a,b\nx,y\nz,w\n", "has no numeric columns"),
        (b"PK\x03\x04....", "is a spreadsheet"),
        (gzip.compress(b"a\n1\n", mtime=0), "is compressed"),
    ],
)
def test_files_with_no_table(save, content, cause):
    assert f"table.csv {cause}" in refusal(save(content))


def test_a_missing_file(tmp_path):
    assert "absent.csv does not exist" in refusal(tmp_path / "absent.csv")


def test_limits(save, monkeypatch):
    assert "over the limit of 200,000" in refusal(save("1," * 200_001 + "\n"))
    monkeypatch.setattr(chunks, "MAX_LINE_BYTES", 1000)
    assert "line 1 is longer than the limit" in refusal(save("x" * 2000))


@pytest.mark.parametrize("cell", ["2.5", "NA"])
def test_a_wide_file(save, cell):
    values = np.random.default_rng(1).normal(size=(12, parsing.WIDE_COLUMNS + 1)).round(2)
    names = [f"gene{place}" for place in range(values.shape[1])]
    values[-1, 5] = 77.0
    text = [f"s{row},{line}".replace("77.0", cell) for row, line in enumerate(lines(values, names))]
    values[-1, 5] = np.nan if cell == "NA" else 2.5
    assert_clean(read(save(text)), values, names)
    assert "line 14 has" in refusal(save([*text, text[-1] + ",1"]))
