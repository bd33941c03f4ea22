"""A text file reads as the clean one does, however it was saved, or is refused with the cause."""

import csv
import gzip
import io
import os
import shutil
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from ngca_cli.tables.opening import open_table
from ngca_cli.tables.read_options import ReadOptions
from ngca_cli.tables.text import chunks, parsing
from ngca_cli.tables.text.splitting import Splitter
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


def labels_of(path, column="d"):
    with open_table(path, ReadOptions(carry=True)) as table:
        return table.labels(column, range(1, table.rows_read + 1))


@pytest.mark.parametrize("is_first", [False, True])
@pytest.mark.parametrize("second", ['"5 inch', '5 inch"', '"', '"fine"', "none"])
@pytest.mark.parametrize("rows", [(0, 1), (9, 30), (99, 299), (398, 399), (399, 0)])
def test_stray_quotes_swallow_no_rows(save, request, is_first, second, rows):
    labels = ["x"] * 400
    labels[rows[0]], labels[rows[1]] = '"12 inch', second
    pairs = zip([HEADER, *ROWS * 10], ["d", *labels], strict=True)
    path = save([",".join(pair[::-1] if is_first else pair) for pair in pairs])
    assert labels_of(path) == [label.replace('"fine"', "fine") for label in labels]
    assert_clean(read(path), np.tile(VALUES, (10, 1)))
    request.getfixturevalue("small_pieces")
    assert_clean(read(path), np.tile(VALUES, (10, 1)))


def test_stray_quotes_around_a_separator_are_refused_with_both_lines(save):
    message = refusal(save(with_column("d", ["x"] * 9 + ['"12 inch, steel'] + ["x"] * 19 + ['5"'] + ["x"] * 10)))
    assert "line 11 has 5 fields where 4 are expected, and a quote is not closed (the next is in line 31)" in message


@pytest.mark.parametrize("strays", [('y,{},"12 inch', 'y",{},x'), ('"y,{},x', 'y,{},12 inch"')])
def test_stray_quotes_in_different_columns(save, strays):
    forms = ["y,{},x"] * 40
    forms[9], forms[30] = strays
    assert_clean(read(save([f"d,{HEADER},e", *map(str.format, forms, ROWS)])))


def test_a_table_of_texts_alone_has_its_header_first(save):
    with open_table(save("a,b\nx,y\nu,v\nx,v\nu,y\n"), ReadOptions(tolerant=True)) as table:
        assert (table.skipped, table.rows_read) == ((("a", "text"), ("b", "text")), 4)


@pytest.mark.parametrize("delimiter", ",\t;")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_what_python_writes_is_split_into_the_same_cells(delimiter, quoting):
    random, text = np.random.default_rng(0), io.StringIO()
    marks = ["a", "1", " ", '"', "\n", "\r\n", ",", ";", "\t", ""]
    rows = [["".join(random.choice(marks, 4)) for _ in range(3)] + ["2.5"] for _ in range(500)]
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows(rows)
    assert [cells for _, cells in Splitter(delimiter).records(text.getvalue(), 1)] == rows


LONG_CELLS = {
    "200 kB": "word, " * 35_000,
    "400 lines": "\n".join(f"line {line}, of a poem; and, so, on" for line in range(400)),
    "400 numbers": "\n".join(map(str, range(400))),
    "quotes": 'say "x",\n\n"y"\n' * 200,
}


@pytest.mark.parametrize("kind", LONG_CELLS)
@pytest.mark.parametrize(("row", "place"), [(0, 0), (2, 3), (39, 1)])
def test_a_long_quoted_cell(save, kind, row, place):
    frame, labels = pd.DataFrame(VALUES, columns=NAMES), ["x"] * 40
    labels[row] = LONG_CELLS[kind]
    frame.insert(place, "d", labels)
    limit, path = csv.field_size_limit(), save(frame.to_csv(index=False))
    assert_clean(read(path))
    assert labels_of(path) == labels
    assert csv.field_size_limit() == limit


def test_cells_of_several_lines_cross_chunks_beside_inch_marks(save, small_pieces):
    labels = ['pipe 5"', *['"a\n""b""\nc"', "x", '"\nd,\n"'] * 133]
    path = save([f"{row},{label}" for row, label in zip([HEADER, *ROWS * 10], ["d", *labels], strict=True)])
    assert labels_of(path) == ['pipe 5"', *['a\n"b"\nc', "x", "\nd,\n"] * 133]


PREAMBLES = {
    "pairs": ["Instrument,XR-200", "Gain,5", "Rate,100.5", "Operator,lab 2"],
    "words alone": ["Instrument,XR-200", "Operator,lab 2"],
    "numbers first": ["Gain,5", "Rate,100.5", ""],
    "sections": ["[Header]", "Version,1.2", "Date,2024-01-02", "", "[Data]"],
    "with units": ["Gain,5,dB", "Rate,100.5,Hz", "Model,XR-200"],
    "long": [f"Setting {line},{line * 1.5}" for line in range(120)],
    "longer than the sample": [f"Setting {line},{line * 1.5}" for line in range(400)],
    "quoted": ['"Model","XR-200"', '"Range",0,10,20,30,40'],
}


@pytest.mark.parametrize("kind", PREAMBLES)
@pytest.mark.parametrize("width", [1, 2, 3])
def test_a_preamble_is_passed_over_or_the_error_names_the_option(save, kind, width):
    values, names = VALUES[:, :width], NAMES[:width]
    path = save([*PREAMBLES[kind], *lines(values, names)])
    assert_clean(read(path, skip_rows=len(PREAMBLES[kind])), values, names)
    if kind == "longer than the sample" or (kind, width) in {("long", 1), ("long", 3)}:
        assert "--skip-rows" in refusal(path)
    else:
        assert_clean(read(path), values, names)


def test_skipped_lines_may_be_anything_and_still_count(save, small_pieces):
    content = b'\xe9 "\n' * 2000 + CLEAN.encode()
    assert_clean(read(save(content), skip_rows=2000))
    assert "line 2042 has 2 fields" in refusal(save(content + b"1,2\n"), skip_rows=2000)
    assert "is empty below --skip-rows" in refusal(save(content), skip_rows=10**12)


JOINED = {
    "plain": lambda part, rows: [HEADER, *rows],
    "marked": lambda part, rows: ["\ufeff" + HEADER + "\r", *rows],
    "titled": lambda part, rows: [f"Run,{part}", HEADER, "kg,m,s", *rows],
    "numbered": lambda part, rows: ["0,1,2", *rows],
    "indexed": lambda part, rows: ["," + HEADER, *(f"{number},{row}" for number, row in enumerate(rows))],
    "summed": lambda part, rows: [HEADER, *rows, ",".join(map(str, VALUES.sum(axis=0)))],
    "averaged": lambda part, rows: ["d," + HEADER, *("x," + row for row in rows), "Mean,20,20,20"],
}


@pytest.mark.parametrize("kind", JOINED)
def test_files_joined_by_cat_read_as_they_do_apart(save, kind):
    paths = [save(JOINED[kind](part, ROWS), f"{part}.csv") for part in range(3)]
    apart, joined = read(paths), read(save(b"".join(path.read_bytes() for path in paths)))
    assert_clean(joined, apart.values, apart.columns)
    assert np.isfinite(joined.values).all(axis=1).sum() == 120
    assert "repeats of the header in" in joined.notes


def test_a_joined_file_may_be_empty_but_not_in_another_order(save):
    assert_clean(read(save([HEADER, HEADER, *ROWS, HEADER])))
    assert "give them apart" in refusal(save([HEADER, *ROWS, "c,b,a", *ROWS]))


def test_a_row_that_equals_a_header_of_numbers_is_data(save):
    values = np.r_[np.random.default_rng(0).integers(0, 4, (30, 4)), [[0, 1, 2, 3]] * 2]
    assert_clean(read(save(lines(values, "0123"))), values, "0123")


@pytest.mark.parametrize("index", [None, "unnamed", "named"])
@pytest.mark.parametrize("level_names", [None, ["site", "what"]])
@pytest.mark.parametrize("lower", [["x", "y"], [2020, 2021]])
def test_two_header_rows_are_joined(save, index, level_names, lower):
    values = np.c_[VALUES, VALUES[::-1, 0]]
    frame = pd.DataFrame(values, columns=pd.MultiIndex.from_product([["A", "B"], lower], names=level_names))
    path = save(frame.rename_axis("key" if index == "named" else None).to_csv(index=bool(index)))
    assert_clean(read(path), values, [f"{upper}_{name}" for upper in "AB" for name in lower])


def test_other_headers_of_several_rows(save):
    assert_clean(read(save(["A,,B", "x,y,x", *ROWS])), names=["A_x", "A_y", "B_x"])
    assert_clean(read(save(["A,A,A", "p,p,q", "x,y,x", *ROWS])), names=["A_p_x", "A_p_y", "A_q_x"])
    found = read(save([",a,b,c", ",mean,std,max", "key,,,", *(f"{7 * at % 41},{row}" for at, row in enumerate(ROWS))]))
    assert_clean(found, names=["a_mean", "b_std", "c_max"])
    assert found.skipped == {"key": "row names"}


@pytest.mark.parametrize("has_counts", [True, False])
@pytest.mark.parametrize("end", ["", " "])
def test_word_vectors(save, has_counts, end):
    words = ["the", ",", '"', "1990", "#", "NA", '"quoted', *(f"w{row}" for row in range(32)), "word"]
    path = save(
        ["40 3"] * has_counts + [f"{word} {row.replace(',', ' ')}{end}" for word, row in zip(words, ROWS, strict=True)]
    )
    np.testing.assert_array_equal(read(path).values, VALUES)
    assert labels_of(path, "1") == words


def test_the_words_of_word2vec_may_be_numbers_or_totals(save):
    for words in ([*np.random.default_rng(0).permutation(40)], [*(f"w{row}" for row in range(39)), "total"]):
        found = read(
            save(["40 3", *(f"{word} {row.replace(',', ' ')}" for word, row in zip(words, ROWS, strict=True))])
        )
        assert_clean(found, names=UNNAMED)


@pytest.mark.parametrize("delimiter", [",", "\t", ";"])
@pytest.mark.parametrize("labels", [{}, {"text": "a b"}])
def test_a_file_of_embeddings_alone(save, delimiter, labels):
    for cells in (VALUES.tolist(), list(VALUES)):
        path = save(pd.DataFrame(labels | {"e": cells}).to_csv(index=False, sep=delimiter))
        assert_clean(read(path), names=["e_1", "e_2", "e_3"])


def test_text_that_outgrows_the_scratch_disk_is_refused_before_it_is_full(save, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=10**9, free=51 * 10**6))
    path = save(gzip.compress(b"a,b\n" + b"1,2\n3,5\n" * 2 * 10**6), "table.csv.gz")
    assert "No space left on device; set TMPDIR" in refusal(path)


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
