import pandas as pd
import pytest

from suite.core.errors import SettingError
from suite.weak.tables.base import Chunk
from suite.weak.tables.selection import Selection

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
        ("pt", [0, 1, 2]),
        ("`n jets` & 2", [1]),
        ("(`n jets` & 0x1) != 0 & pt > 20", [2]),
    ],
)
def test_roots_and_pythons_spellings_select_the_same_rows(text, kept):
    assert CELLS.index[Selection(text)(Chunk(CELLS, "table"))].tolist() == kept


@pytest.mark.parametrize(
    "text", ["print('x')", "pt.sum() > 1", "pt[0] > 1", "pt = 1", "pt >", "pt in (1, 2)", "pt ^ 2"]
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
