import pandas as pd
import pytest

from suite.core.errors import SettingError, SuiteError
from suite.weak.io.base import Chunk
from suite.weak.io.columns.expression import Selection

CELLS = pd.DataFrame({"pt": [10, 25, 40, None], "jet.eta": [-3, 1, -2, 0], "n jets": [0, 2, 1, 0], "set": list("tv&t")})


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("pt > 20 && abs(jet.eta) < 1.5", [1]),
        ("pt > 20 & jet.eta < 0 | pt == 10", [0, 2]),
        ("20 < pt <= 25 or not `n jets`", [0, 1, 3]),
        ("!(pt > 20) && jet.eta != 0", [0]),
        ("(pt > 20) + (`n jets` > 1) == 2", [1]),
        ("set == 't' || '&' == set", [0, 2, 3]),
        ('set != "t" and sqrt(pt) ** 2 / 5 % 2 < 0.5 == true', []),
        ("-pt * 2 < -60", [2]),
        ("set == 'a&1' || pt % 20 == 5", [1]),
        ("pt", [0, 1, 2]),
        ("`n jets` & 2", [1]),
        ("(`n jets` & 0x1) != 0 & pt > 20", [2]),
    ],
)
def test_roots_and_pythons_spellings_select_the_same_rows(text, kept):
    assert CELLS.index[Selection(text)(Chunk(CELLS, "table"))].tolist() == kept


@pytest.mark.parametrize(
    "text",
    [
        "a > b & 2 == n",
        f"event == {2**60}",
        "print('x')",
        "pt.sum() > 1",
        "pt[0] > 1",
        "pt = 1",
        "pt >",
        "pt in (1, 2)",
        "pt ^ 2",
    ],
)
def test_anything_else_is_refused_and_never_run(text, capsys):
    with pytest.raises(SettingError, match=r"data\.selection=.* is not valid"):
        Selection(text)
    assert not capsys.readouterr().out


def test_float32_columns_equal_the_numbers_that_they_were_written_from_and_unclear_bits_are_refused():
    chunk = Chunk(pd.DataFrame({"wp": [0.7, -99.9], "mask": [4, 2]}, dtype="float32"), "table")
    assert Selection("wp >= 0.7 || wp == -99.9")(chunk).all()
    with pytest.raises(SettingError, match="'mask' beside a single"):
        Selection("wp > 0 & mask")(chunk)


@pytest.mark.parametrize("text", ["abs(eta) <= 2.4", "-eta == 2.4", "eta >= -24 / 10", "2 * eta == -4.8"])
@pytest.mark.parametrize("kind", ["float32", "float64"])
def test_a_value_on_the_cut_passes_in_either_precision(text, kind):
    assert Selection(text)(Chunk(pd.DataFrame({"eta": [-2.4, -2.5]}, dtype=kind), "table")).tolist() == [True, False]


@pytest.mark.parametrize("text", ["word & 1", "word % 2 == 1", f"word & {2**63}"])
def test_a_64_bit_word_keeps_its_low_bits_or_is_refused(text):
    cells = pd.DataFrame({"word": [2**63 + 1, 2**60, None]}, dtype="UInt64")
    for kept in (cells, cells.astype("string")):
        assert Selection(text)(Chunk(kept, "table")).tolist() == [True, False, False]
    with pytest.raises(SuiteError, match="'word' is read as floats"):
        Selection(text)(Chunk(cells.astype(float), "table"))
