import csv
import json
import re
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from suite.core.errors import SuiteError
from suite.core.report.results import load_records
from suite.core.report.results_csv import portable, write_results
from tests.records import make_record, over_seeds, write_runs

scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
values = scalars | st.lists(scalars | st.lists(scalars, max_size=2), max_size=3)


@pytest.fixture
def results(tmp_path):
    runs = [
        make_record(changes={"method.alpha": 0.25, "method.steps": 3, "encoder.unit_length": True}),
        make_record("siamese", fingerprint="001234e56789", curves={"roc": [[0, 0.5], [0.1, 1]]}),
        make_record("pca", status="failed", error="=1+1 in 'é\udce9'"),
    ]
    write_results(load_records([write_runs(runs, tmp_path / "runs")]), tmp_path / "results.csv")
    return tmp_path / "results.csv"


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@given(st.dictionaries(st.text(st.characters(categories=["L", "P", "S"]), min_size=1), values, max_size=4), st.text())
@example({"a": "=cmd|' /C calc'!A0", "b": "@x", "c": "-1+1", "d": "a;=1", "e": "TRUE", "f": "1e5", "g": ""}, "\t+1")
def test_any_record_survives_the_file_and_no_cell_is_a_formula(tmp_path_factory, content, error):
    path = tmp_path_factory.mktemp("csv") / "results.csv"
    record = portable(make_record(facts=content, curves=content, replicas={"test/auc": [0.5, 0.25]}, error=error))
    write_results([record], path)
    assert load_records([path]) == [record]
    for cell in (cell for row in rows_of(path) for cell in row):
        assert not cell.startswith(("=", "+", "-", "@", "\t", "\r")) or float(cell) <= 0


def test_the_file_is_tidy_and_holds_no_paths(results):
    table = pd.read_csv(results)
    assert list(table["method.name"]) == ["pca", "siamese", "vervat"]
    assert list(table["status"]) == ["failed", "finished", "finished"]
    assert table["test/accuracy"].sum() == 1.6
    assert "/home/ada" not in results.read_text(encoding="utf-8")


def test_folders_and_their_file_give_the_same_records(results, tmp_path):
    assert repr(load_records([results])) == repr(load_records([tmp_path / "runs"]))
    assert load_records([results, tmp_path / "runs", results]) == load_records([results])


def test_curves_may_be_long(tmp_path):
    record = portable(make_record(curves={"long": list(range(50_000))}))
    write_results([record], tmp_path / "results.csv")
    assert load_records([tmp_path / "results.csv"]) == [record]


def test_a_file_saved_by_a_spreadsheet_gives_the_same_records(results, tmp_path):
    header, *rows = rows_of(results)
    rows = [[{"true": "TRUE", "3": "3.0"}.get(cell, cell) for cell in row] for row in reversed(rows)]
    with (tmp_path / "saved.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([header, *rows, [""] * len(header)])
    assert repr(load_records([tmp_path / "saved.csv"])) == repr(load_records([results]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace(",0.25,", ',"0,25",').encode(), "row 4: cannot read '0,25' in the column 'method"),
        (lambda text: text.replace(",0.8,", ",n/a,").encode(), "test/accuracy is 'n/a', which is not a number"),
        (lambda text: text[:-40].encode(), "row 4: code has no value"),
        (lambda text: text.replace("\n1,", "\n2,").encode(), "has format 2"),
        (lambda text: text.replace("test/auc", "test/accuracy").encode(), "2 columns called 'test/accuracy'"),
        (lambda text: text.replace("test/auc", "Test/Auc High").encode(), "'Test/Auc High' seems to have been renamed"),
        (lambda text: b"", "is empty"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused(results, change, message):
    results.write_bytes(change(results.read_text(encoding="utf-8")))
    with pytest.raises(SuiteError, match=message):
        load_records([results])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_with_a_title_semicolons_and_decimal_commas_gives_the_same_records(results, encoding):
    expected = load_records([results])
    with results.open(encoding="utf-8", newline="") as file:
        rows = [[re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", cell) for cell in row] for row in csv.reader(file)]
    with results.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=";").writerows([["My runs"], [], *rows])
    assert "0,25" in results.read_text(encoding=encoding)
    assert load_records([results]) == expected


def test_a_result_wins_over_a_pending_record_and_sweep_files_are_skipped(tmp_path):
    finished, failed = make_record(), make_record(status="failed")
    finished.write(tmp_path / "a" / "deep" / "run")
    failed.write(tmp_path / "a" / "deep" / "run")
    make_record(seed=5).write(tmp_path / "a" / ".sweeps" / "0")
    failed.write(tmp_path / "b")
    make_record(status="failed", fingerprint="").write(tmp_path / "b" / "no-data")
    assert load_records([tmp_path / "b", tmp_path / "a"]) == [portable(finished)]


def test_the_order_does_not_depend_on_the_inputs(tmp_path):
    folders = [write_runs([record], tmp_path / record.run) for record in over_seeds("pca", [0.5, 0.6, 0.7])]
    assert load_records(folders) == load_records(reversed(folders))


def test_bad_inputs_are_named(results, tmp_path):
    with pytest.raises(SuiteError, match="nowhere does not exist"):
        load_records([tmp_path / "nowhere"])
    (study := tmp_path / "study").mkdir()
    results.rename(study / "results.csv")
    with pytest.raises(SuiteError, match=r"holds no runs. To read its table, name .*results.csv"):
        load_records([study])
    replace(make_record(), metrics={"test/accuracy": "high"}).write(study / "run")
    with pytest.raises(SuiteError, match=r"run.result.json is damaged"):
        load_records([study])
    (study / "run" / "result.json").write_text(json.dumps({"loss": 1}))
    with pytest.raises(SuiteError, match="not a record of this suite"):
        load_records([study])


@pytest.mark.parametrize("name", ["comment", "Unnamed: 0", "keep/drop", "Note: mine", "method", "Seed", ""])
def test_added_columns_and_a_row_of_means_change_nothing(results, name):
    expected = load_records([results])
    header, *rows = rows_of(results)
    with results.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([[name, *header, "rank"], *(["5, good", *row, 1] for row in rows), ["Average", 1]])
    assert load_records([results]) == expected


def test_a_header_in_capitals_loses_no_column(results):
    expected = load_records([results])
    header, rest = results.read_text(encoding="utf-8").split("\n", 1)
    results.write_text(f"{header.upper()}\n{rest}", encoding="utf-8")
    assert load_records([results]) == expected
