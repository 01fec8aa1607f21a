"""Packing, late accents, R's tables, and lines that are not rows."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from suite.core.errors import SuiteError
from suite.core.io import tables
from suite.core.io.numbers import numbers
from suite.core.io.tables import find_layout, read_chunks, read_table

CLEAN = b"first,second\na.png,b.png\nc.png,d.png\n"
CELLS = [["a.png", "b.png"], ["c.png", "d.png"]]


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def tarred(content):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        member = tarfile.TarInfo("pairs.csv")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


PACKED = {
    "gzip.csv": gzip.compress,
    "twice.csv.gz": lambda content: gzip.compress(gzip.compress(content)),
    "bzip2.dat": bz2.compress,
    "table.csv.xz": lzma.compress,
    "table.zst": lambda content: pa.compress(content, "zstd", asbytes=True),
    "zip.csv": lambda content: zipped({"a/": "", "a/t.csv": content, "__MACOSX/a/._t.csv": "x", "README.txt": "x"}),
    "table.tgz": tarred,
    "unpacked by the browser.csv.gz": bytes,
    "text.xls": bytes,
}


@pytest.fixture
def pairs(tmp_path):
    def pairs(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / name, ["first", "second"], **options).to_numpy().tolist()

    return pairs


@pytest.mark.parametrize("name", PACKED)
def test_packing_is_told_by_content_and_not_by_name(pairs, name):
    assert pairs(PACKED[name](CLEAN + b"e.png,\n"), name, whole_rows=True) == [*CELLS, ["e.png", ""]]


def test_a_workbook_is_told_by_content_and_its_comments_and_totals_are_no_rows(pairs):
    rows = [CELLS[0], ["#x.png", "y.png"], CELLS[1], ["Total:", 2]]
    pd.DataFrame(rows, columns=["first", "second"]).to_excel(book := io.BytesIO(), index=False)
    assert pairs(book.getvalue(), "download.csv") == CELLS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), "holds 2 files and not one table: a.csv, b.csv"),
        (gzip.compress(b"PAR1\0\1"), "unpack it"),
        (bz2.compress(CLEAN)[:-9], "cannot be read as a table"),
        (zipped({"a.csv": CLEAN})[:-30], "cannot be read as a table"),
    ],
    ids=["two tables", "packed Parquet", "cut bzip2", "cut zip"],
)
def test_a_packed_file_that_is_not_one_whole_table_is_refused(pairs, content, message):
    with pytest.raises(SuiteError, match=f"table.csv.*{message}"):
        pairs(content)


def test_a_second_sheet_with_other_rows_is_not_passed_over(pairs):
    def workbook(*sheets):
        with pd.ExcelWriter(book := io.BytesIO()) as writer:
            for number, rows in enumerate(sheets):
                pd.DataFrame(rows, columns=["first", "second"]).to_excel(writer, sheet_name=f"part{number}")
        return book.getvalue()

    assert pairs(workbook(CELLS, CELLS)) == CELLS
    with pytest.raises(SuiteError, match="in each of the sheets part0, part1"):
        pairs(workbook(CELLS, CELLS[:1]))


def test_stray_quotes_swallow_no_rows(pairs):
    assert pairs('first,second,note\na.png,b.png,"one, two\nthree, four"\nc.png,d.png,\n') == CELLS
    with pytest.raises(SuiteError, match="row 3: a cell starts with a quote"):
        pairs('first,second,note\na,b,blurred\nc,d,"\ne,f,dark\ng,h,"\n')


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_first_accent_may_come_late(pairs, pack):
    text = "first,second\n" + f"{'a' * 500},b\n" * 2200 + "José,€ Ñandú\n"
    assert pairs(pack(text.encode("cp1252")))[-1] == ["José", "€ Ñandú"]


@pytest.mark.parametrize(
    "text",
    [
        '"first" "second"\n"1" "a.png" "b.png"\n"2" "c.png" "d.png"\n',
        '"first"\t"second"\n"x"\t"a.png"\t"b.png"\n"y"\t"c.png"\t"d.png"\n',
        "first second\n9 a.png b.png\n7 c.png d.png\n",
        "first,second\n0,a.png,b.png\n1,c.png,d.png\n",
    ],
)
def test_rs_row_names_have_no_cell_in_the_header(pairs, text):
    assert pairs(text) == CELLS


@pytest.mark.parametrize("text", ["first,second\n1,125,3\n2,130,7\n", "first second\na b c\nd e f\n"])
def test_other_rows_that_are_all_too_long_are_not_shifted(pairs, text):
    with pytest.raises(SuiteError, match="row 2: it has more cells"):
        pairs(text)


@pytest.mark.parametrize(
    "line",
    [
        "#x.png,y.png",
        "  # x.png,y.png",
        '# checked, by "Ann, Bo, and, others',
        '"# a remark, saved by a spreadsheet",',
        "first,second",
        "\ufefffirst,second",
        "// the second batch",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_comment_or_a_second_header_in_mid_file_is_no_row(pairs, line, newline):
    text = newline.join(["first,second", "a.png,b.png", line, "c.png,d.png", line])
    assert pairs(text, whole_rows=True) == CELLS


def test_a_header_that_is_commented_out_gives_way_to_the_one_in_force(pairs):
    assert pairs(b"# second,first\n" + CLEAN) == CELLS


def test_a_mark_that_belongs_to_a_cell_starts_no_comment(pairs):
    text = 'first,second\n"#1",b\n#N/A,#2\na,"two\n#lines"\n#3.png,c\n#4.png,d\n'
    kept = [["#1", "b"], ["#N/A", "#2"], ["a", "two\n#lines"], ["#3.png", "c"]]
    assert pairs(text, is_cell="#3.png".__eq__) == kept
    assert pairs("first,second\n#1,a\n#2,b\n# the end\n") == [["#1", "a"], ["#2", "b"]]


def test_a_total_is_no_row_but_a_word_like_it_can_be_a_value(pairs):
    assert pairs(CLEAN + b"Total,2\n") == CELLS
    for words in (["good", "average", "poor", "average"], ["Anna", "Bo", "Max"], ["total", "partial"]):
        assert [row[0] for row in pairs("first,second\n" + "".join(f"{word},x\n" for word in words))] == words


def with_rows(frame, *rows):
    return pd.concat([frame, pd.DataFrame(rows)], ignore_index=True)


SUMMARISED = {
    "named mean": lambda frame: pd.concat([frame, frame.agg(["mean"])]).to_csv(),
    "describe": lambda frame: pd.concat([frame, frame.describe()]).to_csv(),
    "subtotal": lambda frame: pd.concat([frame[:50], frame[:50].agg(["sum"]), frame[50:]]).to_csv(),
    "median below names": lambda frame: pd.concat([frame.rename(index="e{}".format), frame.agg(["median"])]).to_csv(),
    "bare mean": lambda frame: with_rows(frame, frame.mean()).to_csv(index=False),
    "rounded mean": lambda frame: with_rows(frame, frame.mean().round(2)).to_csv(),
    "mean and deviation": lambda frame: with_rows(frame, frame.mean(), frame.std()).to_csv(index=False) + ",,\n" * 99,
    "sums": lambda frame: with_rows(frame, frame.sum()).to_csv(index=False, sep=";", decimal=","),
    "disabled": lambda frame: frame.to_csv() + "//7,1,2,3,1\n",
}


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    columns = {"mass": np.sort(rng.uniform(100, 160, 200)), "a": rng.normal(size=200), "b": rng.exponential(size=200)}
    return pd.DataFrame(columns | {"label": rng.integers(0, 2, 200)})


@pytest.fixture
def masses(tmp_path):
    def masses(text):
        (path := tmp_path / "events.csv").write_text(text)
        layout = find_layout(path, ["mass"])
        return numbers(pd.concat(read_chunks(layout, ["mass"], whole_rows=True))["mass"], path, layout.decimal)

    return masses


@pytest.mark.parametrize("way", SUMMARISED)
@pytest.mark.parametrize("chunk_cells", [402, 10**6])
def test_rows_of_means_and_sums_are_no_events_and_are_named(frame, masses, monkeypatch, capsys, way, chunk_cells):
    monkeypatch.setattr(tables, "CHUNK_CELLS", chunk_cells)
    np.testing.assert_allclose(masses(SUMMARISED[way](frame)), frame.mass)
    assert "left out, as a summary" in capsys.readouterr().err


def test_events_below_a_row_of_means_are_refused(frame, masses):
    with pytest.raises(SuiteError, match="row 202: it holds the means"):
        masses(with_rows(frame, frame.mean(), frame.iloc[0]).to_csv(index=False))
    with pytest.raises(SuiteError, match="row 202: it holds the means"):
        masses(pd.concat([frame, frame.describe()]).to_csv(index=False))


def test_percentages_in_the_first_column_are_no_quartiles(frame, masses):
    frame.insert(0, "centrality", [f"{number / 2:g}%" for number in range(200)])
    assert len(masses(frame.to_csv(index=False))) == 200
    assert len(masses(frame.to_csv(index=False) + "Total,1,2,3,4\n")) == 200


def test_joined_files_may_each_have_an_index(frame, masses):
    np.testing.assert_allclose(masses(frame[:90].to_csv() + frame[90:].to_csv()), frame.mass)


def test_ordinary_last_rows_stay_even_if_coarse_or_filled_with_means(frame, masses):
    rng = np.random.default_rng(1)
    for digits in [0, 1, 2] * 5:
        coarse = pd.DataFrame(rng.normal(size=(30, 3)).round(digits), columns=["mass", "a", "b"]).assign(c=1, d=0.5)
        assert len(masses(coarse.to_csv(index=False))) == 30
    filled = with_rows(frame, frame.mean()).iloc[[*range(100), 200, *range(100, 201)]]
    assert len(masses(filled.to_csv(index=False))) == 202
    frame.loc[199, ["a", "b"]] = np.nan
    assert len(masses(frame.fillna(frame.mean()).to_csv(index=False))) == 200
