"""Every way of saving a file gives the clean file's rows, on every reader."""

import csv
import gzip
import io
import re
import zipfile
from datetime import datetime
from functools import cache
from pathlib import Path

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import cybercl
import lookalikes
from cybercl.data import lines
from cybercl.data.datasets import open_dataset

NUMBER = re.compile(r"-?\d+\.\d+")


@cache
def clean(reader):
    if reader == "cicflowmeter":
        text = lookalikes.cic_file(Path(lookalikes.BIG_DAY), 0, fewest=12).read_text()
    elif reader == "argus":
        text = lookalikes.argus_flows(60).write_csv()
    else:
        text = "when,durée,bytes,service,label\n" + "".join(
            f"2024-03-{14 + i % 5} 10:{i + 10}:00,{i * 7 % 11}.25,{i * 977 % 13 * 1000},"
            f"{['dns', 'café', '-'][i % 3]},{['normal', 'Déni'][i % 2]}\n"
            for i in range(24)
        )
    return list(csv.reader(io.StringIO(text)))


def saved(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def each(rows, change):
    return [[change(cell) for cell in row] for row in rows]


def commas(rows):
    return each(rows, lambda cell: cell.replace(".", ",") if NUMBER.fullmatch(cell) else cell)


def grouped(rows):
    """Thousands, but not in Argus's ports, which are names."""
    return each(rows, lambda c: f"{int(c):,}" if c.isdigit() and int(c) > 65_535 else c)


def zipped(text):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export/flows.csv", text)
        archive.writestr("README.txt", "Not a table.")
    return packed.getvalue()


def parquet(text):
    pl.read_csv(text.encode(), infer_schema_length=None).write_parquet(packed := io.BytesIO())
    return packed.getvalue()


FORMS = {
    "tabs": lambda r: saved(r, delimiter="\t"),
    "bars": lambda r: saved(r, delimiter="|"),
    "semicolons": lambda r: saved(r, delimiter=";"),
    "decimal commas": lambda r: saved(commas(r), delimiter=";"),
    "quoted decimal commas": lambda r: saved(commas(r)),
    "thousands": lambda r: saved(grouped(r)),
    "byte-order mark": lambda r: "\ufeff" + saved(r, quoting=csv.QUOTE_ALL),
    "CRLF": lambda r: saved(r, lineterminator="\r\n"),
    "CR": lambda r: saved(r, lineterminator="\r"),
    "no last newline": lambda r: saved(r)[:-1],
    "title": lambda r: "Flows, March\n\nsep=,\n" + saved(r),
    "padded title": lambda r: saved([["Flows", "March", *[""] * (len(r[0]) - 2)], *r]),
    "blank rows": lambda r: saved([r[0], [], *r[1:5], [""] * len(r[0]), ["  "], *r[5:], [], []]),
    "double spacing": lambda r: saved(r, lineterminator="\n\n"),
    "header again": lambda r: saved([*r[:5], r[0], *r[5:]]),
    "upper case": lambda r: saved(each(r, str.upper)),
    "padding": lambda r: saved(each(r, lambda cell: f" {cell}  ")),
    "trailing separator": lambda r: saved([r[0], *([*row, ""] for row in r[1:])]),
    "index column": lambda r: saved([[i - 1 if i else "", *row] for i, row in enumerate(r)]),
    "other order": lambda r: saved([row[::-1] for row in r]),
    "gzip": lambda r: gzip.compress(saved(r).encode()),
    "zip": lambda r: zipped(saved(r)),
    "Parquet": lambda r: parquet(saved(r)),
    "gzipped Parquet": lambda r: gzip.compress(parquet(saved(r))),
}


def normal(frame):
    frame = frame.rename(str.lower).with_columns(pl.col("@label").str.to_lowercase())
    return frame.select(sorted(frame.columns))


@pytest.fixture(scope="module")
def expected():
    """The clean file's rows, by reader."""
    return {}


@pytest.mark.parametrize("reader", ["cicflowmeter", "argus", "table"])
@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_the_clean_rows(read, expected, reader, form):
    if reader not in expected:
        expected[reader] = normal(read(saved(clean(reader))))
    assert_frame_equal(normal(read(FORMS[form](clean(reader)))), expected[reader], check_exact=True)
    assert open_dataset("mine").reader == reader


@pytest.mark.parametrize("reader", ["cicflowmeter", "argus", "table"])
def test_files_may_differ_in_the_order_and_spelling_of_columns(read, reader):
    rows = clean(reader)
    other = [[f" {name.upper()}" for name in rows[0]][::-1], *(row[::-1] for row in rows[1:])]
    one = read(saved(rows))
    assert_frame_equal(read(saved(rows), saved(other, delimiter=";")), pl.concat([one, one]))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_refused_until_it_is_named(read, encoding):
    text = saved(clean("table"))
    with pytest.raises(cybercl.UserError, match=r"file0.csv, line 1: .* --encoding"):
        read(text.encode(encoding))
    assert_frame_equal(read(text.encode(encoding), encoding=encoding), read(text))


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-14 15:04:05",
        "2024/03/14 15:04:05.000000",
        "2024-03-14T15:04:05Z",
        "2024-03-14T17:04:05+02:00",
        "14/03/2024 15:04:05",
        "14.03.24 15:04:05",
        "3/14/2024 3:04:05 PM",
        "14 March 2024 15:04:05",
        "14-Mar-2024 15:04:05",
        "Mar 14, 2024 15:04:05",
        "1710428645",
        "1710428645.0",
        "1710428645000",
    ],
)
def test_spellings_of_a_time(read, cell):
    rows = read(f'timestamp,x,label\n"{cell}",1,normal\n')
    assert rows["@time"].to_list() == [datetime(2024, 3, 14, 15, 4, 5)]


@pytest.mark.parametrize("digits", ["5", "500", "500000", "500000000"])
def test_fractions_of_a_second(read, digits):
    rows = read(f"time,x,label\n2024/03/14 15:04:05.{digits},1,normal\n")
    assert rows["@time"][0].microsecond == 500_000


def test_an_ambiguous_date_needs_its_order(read):
    text = "time,x,label\n01/02/2024 10:00,1,normal\n"
    assert read(text)["@time"][0] is None
    assert "--set dates=day-first" in str(open_dataset("mine").parts[0].repaired)
    assert read(text, dates="month-first")["@time"][0] == datetime(2024, 1, 2, 10)
    assert read(text, dates="day-first")["@time"][0] == datetime(2024, 2, 1, 10)


@pytest.mark.parametrize(("cell", "dot", "comma"), [("1.234", 1.234, 1234), ("1,234", 1234, 1.234)])
def test_an_ambiguous_number_needs_its_decimal_mark(read, cell, dot, comma):
    text = f"x;label\n5;normal\n{cell};scan\n"
    with pytest.raises(cybercl.UserError, match=f"line 3, column 'x': '{cell}' may be a fraction"):
        read(text)
    assert read(text, decimal=".")["x"][1] == pytest.approx(dot)
    assert read(text, decimal=",")["x"][1] == pytest.approx(comma)


GOOD = "x,y,label\n" + "1,2,normal\n3,1,scan\n2,2,scan\n5,4,normal\n" * 10


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GOOD + "1,oops,scan\n", r"line 42, column 'y': 'oops' is not a number"),
        (GOOD + '1,2,"a\nb"\n1,oops,scan\n', r"line 44, column 'y': 'oops'"),
        (GOOD + "1,2", "line 42: the header has 3 columns, but this line has 2"),
        (GOOD + "1,2,scan,4\n" + GOOD, "line 42: the header has 3 columns, but this line has 4"),
        (GOOD + '1,"2,scan\n1,2,scan\n', "line 42: .* quote left open"),
        (GOOD + '1,2,"scan\n1,2,scan\n', "line 42: .* quote left open"),
        (GOOD.encode() + b"1,2,d\xe9ni\n", "line 42: .* is not UTF-8"),
        (GOOD.partition("\n")[2], "Add a header line"),
        (GOOD + "oops,oh,scan\n", r"column 'x': 'oops' .*\n.* column 'y': 'oh'"),
        ("", "is empty"),
        ("x,y,label\n", "no rows"),
        ("Dear reader\nthis is a letter\n", "is not a table"),
        (gzip.compress(GOOD.encode())[:-12], "cut short or damaged"),
        (zipped(GOOD)[:-30], "cut short or damaged"),
        (parquet(GOOD)[:-9], "not sound Parquet"),
        (GOOD + "1,2," + "a" * 2**21, "line 42: longer than 1,048,576 bytes"),
        (",".join(f"c{i}" for i in range(10_001)) + "\n", "more than 10,000 columns"),
        (GOOD + "".join(f"1,2,a{i}\n" for i in range(1001)), "limit of 1,000 different"),
        ("x,label\n" + "".join(f"a{i // 2},normal\n" for i in range(2002)), "'x': more than 1,000"),
    ],
    ids=range(19),
)
@pytest.mark.parametrize("block", [100, lines.BLOCK])
def test_a_broken_file_is_refused_with_its_cause(read, monkeypatch, content, message, block):
    monkeypatch.setattr(lines, "BLOCK", max(block, len(content) // 5))
    with pytest.raises(cybercl.UserError, match=message):
        read(content)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(
    rows=st.lists(
        st.tuples(
            st.floats(allow_nan=False, allow_infinity=False, width=32),
            st.integers(-(2**24), 2**24),
            st.text('ab,;\t"\n é', max_size=6),
            st.sampled_from(["Benign", "scan", 'a "b", c']),
        ),
        min_size=1,
        max_size=30,
    ),
    separator=st.sampled_from(",;\t"),
    newline=st.sampled_from(["\n", "\r\n"]),
    block=st.integers(20, 2000),
)
def test_values_survive_whatever_the_quoting_and_batching(
    read, monkeypatch, rows, separator, newline, block
):
    monkeypatch.setattr(lines, "BLOCK", block)
    rows = [(0.5, 1, "", "Benign"), *rows]
    text = saved([("x", "n", "note", "label"), *rows], delimiter=separator, lineterminator=newline)
    got = read(text, keep="x,n", ignore="note")
    assert got.rows() == [(x, n, label) for x, n, _, label in rows]
