"""The log reader, on files as spreadsheets re-save them."""

import csv
import io
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from sonic_agents.errors import UserError
from sonic_agents.runs.saved_tables import read_table
from sonic_agents.runs.tables import Table, format_table

KINDS = {"steps": int, "state": str, "score": float}
CLEAN = "steps,state,score,loss\n512,Hill.Act1,1234.5,1e-05\n1024,Hill.Act2,-2.125,\n"
ROWS = [
    {"steps": 512, "state": "Hill.Act1", "score": 1234.5, "loss": 1e-5},
    {"steps": 1024, "state": "Hill.Act2", "score": -2.125, "loss": None},
]
GERMAN = "steps;state;score;loss\n512;Hill.Act1;1234,5;1,00E-05\n1024;Hill.Act2;-2,125;\n"
HEADER, FIRST, SECOND = CLEAN.splitlines(keepends=True)
SAVED_AS = {
    "clean": CLEAN,
    "decimal commas": GERMAN,
    "sep line": "sep=;\n" + GERMAN,
    "thousands with points": GERMAN.replace("1234", "1.234").replace("1024", "1.024"),
    "thousands with spaces": GERMAN.replace("1234", "1\u202f234").replace("1024", "1 024"),
    "thousands with commas": CLEAN.replace("1234.5", '"1,234.5"').replace("1024", '"1,024"'),
    "quoted decimal commas": CLEAN.replace("1234.5", '"1234,5"').replace("-2.125", '"-2,125"'),
    "whole numbers with decimals": CLEAN.replace("512", "512.00"),
    "three decimals": CLEAN.replace("512,", "512.000,").replace("1024", "1024.000"),
    "sorted down, with no last line end": HEADER + SECOND + FIRST.rstrip(),
    "a few zeros": CLEAN + "\0" * 3,
    "padded UTF-32": CLEAN.encode("utf-32") + bytes(8),
    "unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "bom": CLEAN.encode("utf-8-sig"),
    "title and empty cells": "Mon entraînement,,,\n\n" + CLEAN.replace("\n", ",,\n,,,\n"),
    "headings in capitals": CLEAN.replace("steps,state", " Steps , STATE"),
    "sorted by score": HEADER + SECOND + FIRST,
    "an index column": f",{HEADER}0,{FIRST}1,{SECOND}",
    "two files joined": HEADER + FIRST + "\ufeff" + HEADER + SECOND + "\x1a",
    "no last line end": CLEAN.rstrip(),
    "cut short by a kill": CLEAN + "15",
    "cut short in a cell": CLEAN + "1536,Hi",
    "zeros after a power cut": CLEAN + "\0" * 500,
}
in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def read(content, kinds=KINDS):
    Path("log.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(Path("log.csv"), kinds, "steps").rows


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_resaved_log_reads_as_the_clean_one(form):
    assert read(SAVED_AS[form]) == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("1234.5", "#VALUE!"), "line 2: its score, '#VALUE!', is not a number"),
        (CLEAN.replace("1234.5", "nan"), "line 2: .* not a finite number"),
        (CLEAN.replace("1024", "10.5"), "line 3: .* not a whole number"),
        (CLEAN.replace("Hill.Act2", ""), "line 3: its state is missing"),
        (CLEAN.replace("1234.5", "1234,5"), "line 2: it has more cells"),
        (CLEAN + "Total,,1232.375,\n", "line 4: its steps, 'Total'"),
        (CLEAN.replace("Hill.Act1", '"Hill'), "line 2: its quotes"),
        (CLEAN.replace("loss", "score"), "line 1: two columns are called score"),
        (FIRST + SECOND, "line 1: it should name the columns steps, state, score"),
        ('steps,state,score\n1,a,"1,234"\n', "line 2: .* may mark decimals or thousands"),
        ("steps;state;score\n1;a;4.512\n", "line 2: .* may mark decimals or thousands"),
        ("steps,state,score\n2.000,a,502.826\n", "line 2: .* may be decimals or thousands"),
        # A spreadsheet that took a decimal point for a mark between thousands has lost the number.
        ("steps;state;score\n1;a;12.345.678\n", "line 2: its score"),
    ],
)
def test_what_cannot_be_read_is_named_by_its_line(content, message):
    with pytest.raises(UserError, match=message):
        read(content)


@in_one_folder
@given(
    scores=st.lists(st.integers(-(10**8), 10**8).map(lambda n: n / 100), max_size=8),
    style=st.sampled_from([",.", ";,", ";.", "\t.", "\t,", ",,"]),
    grouped=st.booleans(),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    order=st.randoms(),
)
def test_any_saved_form_gives_the_numbers_back(
    scores, style, grouped, encoding, ending, quoting, order
):
    delimiter, mark = style
    marks = str.maketrans(".,", ".," if mark == "." else ",.")
    rows = [{"steps": 700 * n, "state": "Été; 1,2", "score": s} for n, s in enumerate(scores)]
    commas = "," * grouped
    cells = [
        [f"{steps:{commas}}".translate(marks), state, f"{score:{commas}.2f}".translate(marks)]
        for steps, state, score in (row.values() for row in rows)
    ]
    order.shuffle(cells)
    writer = csv.writer(
        text := io.StringIO(), delimiter=delimiter, lineterminator=ending, quoting=quoting
    )
    writer.writerows([list(KINDS), *cells])
    assert read(text.getvalue().encode(encoding)) == rows


@in_one_folder
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False, width=32), min_size=1, max_size=5))
@example([1.234, 100.001])
def test_our_own_form_is_written_again_byte_for_byte(scores):
    rows = [{"steps": n, "state": "a", "score": s, "loss": s} for n, s in enumerate(scores)]
    text = format_table([*KINDS, "loss"], rows)
    assert format_table([*KINDS, "loss"], read(text)) == text


@in_one_folder
@given(st.integers(0, len(CLEAN)), st.integers(0, 9), st.text('",;.\n\0 e-9²', max_size=5))
def test_a_damaged_log_is_read_or_refused_but_never_a_traceback(start, length, junk):
    try:
        rows = read(CLEAN[:start] + junk + CLEAN[start + length :])
    except UserError as error:
        assert "log.csv" in str(error)
    else:
        assert all(type(row[name]) is kind for row in rows for name, kind in KINDS.items())


def test_a_whole_number_with_three_decimals_follows_the_files_other_numbers():
    assert read("steps,state,score\n0.000,a,1\n2.000,a,502.826\n")[1] == {
        "steps": 2,
        "state": "a",
        "score": 502.826,
    }
    assert read("steps;state;score\n2.000;a;0,5\n")[0]["steps"] == 2000


def test_a_whole_last_row_with_an_empty_cell_is_kept_whatever_the_order():
    assert [row["steps"] for row in read(f"{HEADER}9,a,1,\n1,a,1,")] == [1, 9]


def test_a_small_log_takes_little_memory():
    read(CLEAN)
    tracemalloc.start()
    try:
        read(CLEAN)
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("how", ["in place", "by renaming", "deleted"])
def test_a_log_that_is_saved_over_as_it_grows_loses_no_row(how):
    table = Table(path := Path("log.csv"), ["steps"])
    table.append({"steps": 1})
    if how != "in place":
        path.unlink()
    if how != "deleted":
        path.write_text("steps;note\n")
    for steps in (2, 3):
        table.append({"steps": steps})
        table.sync()
    table.close()
    assert path.read_text() == "steps\n1\n2\n3\n"
    kept = [copy.read_text()[:10] for copy in Path().glob("resaved-*")]
    assert kept == ["steps;note"] * (how != "deleted")
