import unicodedata

import openpyxl
import pytest

from suite.core.errors import SuiteError
from suite.verification.io.comparisons import read_pair_table

A, B, C = "Zoé (1)/a.png", "Zoé (1)/b c.png", "[old]/001"
CLEAN = f"first,second,same\n{A},{B},1\n{A},{C},0\n{B},{C},\n"


@pytest.fixture
def read(tmp_path):
    for name in (A, B, C):
        (tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "photos" / name).touch()

    def read(text=None, encoding="utf-8", name="pairs.csv", roots=(".", "photos")):
        if text is not None:
            (tmp_path / name).write_bytes(text.encode(encoding))
        table = read_pair_table(tmp_path / name, [tmp_path / root for root in roots], True, "--root")
        return table.files, table.same

    return read


EXPECTED = ([(A, B), (A, C), (B, C)], [True, False, None])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace(",", ";").replace("\n", "\r\n").replace("/", "\\"), "cp1252"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        ("My pairs, May\n\n" + CLEAN.replace("\n", "\n,,\n"), "utf-8-sig"),
        (CLEAN.replace(",1\n", ",Yes\n").replace(",0\n", ", no \n"), "utf-8"),
        (CLEAN.replace(",1\n", ",1.0\n").replace(",0\n", ",0.0\n"), "utf-8"),
        (CLEAN.replace(",1\n", ",TRUE\n").replace(",0\n", ",FALSE\n").upper(), "utf-8"),
        (unicodedata.normalize("NFD", CLEAN), "utf-8"),
        (CLEAN.replace("Zoé", ".\\Zoé"), "utf-8"),
        (CLEAN.replace(",1\n", ",1.000e+00\n").replace(",0\n", ",0E+00\n"), "utf-8"),
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(read, text, encoding):
    assert read(text, encoding) == EXPECTED


def test_a_spreadsheet_reads_like_a_clean_table(read, tmp_path):
    book = openpyxl.Workbook()
    for row in (["Pairs"], [], ["Same", "First", "Second"], [True, A, B], [0, A, C], [None, B, C]):
        book.active.append(row)
    book.save(tmp_path / "pairs.xlsx")
    assert read(name="pairs.xlsx") == EXPECTED


def test_whole_paths_name_the_same_files(read, tmp_path):
    assert read(CLEAN.replace("\nZoé", f"\n{tmp_path}/photos/Zoé")) == EXPECTED


def starting_at(folder):
    return CLEAN.replace("Zoé", f"{folder}Zoé").replace("[old]", f"{folder}[old]")


@pytest.mark.parametrize("folder", ["C:\\Users\\me\\", "D:/", "\\\\server\\share\\", "/Users/nobody/scans/"])
def test_whole_paths_from_another_machine_are_looked_up_below_the_root(read, folder):
    assert read(starting_at(folder), roots=["photos"]) == EXPECTED


@pytest.mark.parametrize("folder", ["C:\\me\\{}\\", "/Users/nobody/{}/"])
def test_a_guessed_root_stands_only_for_a_folder_of_its_own_name(read, tmp_path, folder):
    (tmp_path / "tables").mkdir()
    assert read(starting_at(folder.format("Photos")), roots=["tables", "photos"]) == EXPECTED
    with pytest.raises(SuiteError, match=r"(?s)row 2: there is no .*batch 2.*name it with --root"):
        read(starting_at(folder.format("batch 2")), roots=["tables", "photos"])


def test_a_namesake_does_not_stand_in_for_a_file_that_is_missing_on_this_machine(read, tmp_path):
    with pytest.raises(SuiteError, match="row 2: there is no"):
        read(f"first,second,same\n{tmp_path}/photos/{A},{tmp_path}/gone/{B},1\n", roots=["photos"])


def test_paths_from_another_machine_that_fit_in_two_ways_are_refused(read, tmp_path):
    (tmp_path / "photos/2020").symlink_to(tmp_path / "photos")
    with pytest.raises(SuiteError, match="could stand for /Users/nobody or /Users/nobody/2020"):
        read(starting_at("/Users/nobody/2020/"), roots=["photos"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n" + CLEAN.replace(",0\n", ",maybe\n"), "row 4: `same` is 'maybe'"),
        (CLEAN.replace(",0\n", ",-1\n"), "row 3: `same` is '-1'"),
        (CLEAN.replace(",0\n", ",0.05\n"), "row 3: `same` is '0.05'"),
        (CLEAN + f"{A},,1\n", "row 5: `second` is empty"),
        (CLEAN + f"gone.png,{A},1\n\n{A},lost.png,0\n", r"(?s)row 5: there is no gone\.png.*row 7: there is no lost"),
        (CLEAN.replace("same", "label"), "no column 'same'"),
        ("first,second,same\n", "no pairs"),
    ],
)
def test_a_mistake_names_its_row_and_cause(read, text, message):
    with pytest.raises(SuiteError, match=message):
        read(text)
