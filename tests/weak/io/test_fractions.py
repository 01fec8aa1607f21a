import pandas as pd
import pytest

from suite.core.errors import SuiteError
from suite.weak.io.fractions import read_fractions


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "fit.csv").write_text(text)
        return read_fractions(tmp_path / "fit.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "low,high,fraction\n0,1.5,0.25\n1.5,3,0\n",
        "Fit of 3 May\nLow;High;Fraction;note\n1,5;3;0%;tail\n0;1,5;25%;\n",
        "low,high,signal,background\n0,1.5,10,30\n1.5,3,0,7\n",
        "low,high,signal,background,misid\n0,1.5,10,20,10\n1.5,3,0,7,1\n",
        "low,high,N_comb,signal,background,Background2\n0,1.5,5,10,20,5\n1.5,3,1,0,7,0\n",
        "low,high,signal,background,bkg_a,bkg_b\n0,1.5,10,30,20,10\n1.5,3,0,7,3,4\n",
        "bin,low,high,signal,signalErr,background,background_err,total,chi2,fit\n1,0,1.5,10,3,30,5,40,1,ok\n"
        "2,1.5,3,0,1,7,2,7,1,ok\n",
        "low,high,mass,signal,background,S/B,S/sqrt(S+B),eff\n0,1.5,1,10,30,0.3,1.6,0.9\n1.5,3,2,0,7,0,0,0.8\n",
        "low,high,fraction,anything\n0,1.5,0.25,3\n1.5,3,0,4\n",
    ],
)
def test_fractions_percentages_and_yields_give_the_same_table(read, text):
    table = read(text)
    assert table.edges.tolist() == [0, 1.5, 3] and table.fractions.tolist() == [0.25, 0]
    table.require_bins(2), table.require_bins([0, 1.5001, 3])
    for bins in (3, [0, 1, 3], [0, 1.5, 3, 4]):
        with pytest.raises(SuiteError, match=r"does not match the 2 bins of .*fit.csv, whose edges are 0, 1.5, 3"):
            table.require_bins(bins)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("low,high,fraction\n0,1,0.1\n1,2,12\n", "row 3, column 'fraction': '12' lies outside 0..1"),
        ("low,high,fraction\n0,1,-0.1\n1,2,0\n", "row 2, column 'fraction': '-0.1' lies outside 0..1"),
        ("low,high,fraction\n0,1,0.1\n1,2,\n", "row 3, column 'fraction': '' is not a number"),
        ("low,high,fraction\n0,1,0.1\n1.5,2,0\n", "row 3, column 'low'.* no gap"),
        ("low,high,fraction\n0,1,0.1\n0,1,0.2\n", "row 3, column 'low'.* do not overlap"),
        ("low,high,fraction,error\n0,1,0.1,0.01\n1,2,0.0", "row 3: it ends after 3 of the header's 4 cells"),
        ("low,high,fraction\n-inf,1,0.1\n2,inf,0\n", "row 3, column 'low'.* no gap"),
        ("low,high,fraction\n1,0,0.1\n", "row 2, column 'high'"),
        ("low,high,signal,background\n0,1,-2,10\n", "row 2, column 'signal'.* outside 0..1"),
        ("low,high,signal,background\n0,1,0,0\n", "row 2.* do not sum above zero"),
        ("low,high,signal,background,ttbar\n0,1,1,2,3\n", "'ttbar' may be a further yield.*'background_ttbar'"),
        ("low,high,signal,background,signal2\n0,1,1,2,3\n", "'signal2' may be a further yield"),
        ("low,high,signal,background,misid\n0,1,1,2,3\n1,2,1,2,\n", "row 3, column 'misid': '' is not a number"),
        ("low,high,signal\n0,1,3\n", "needs a row for each bin under low,high,fraction or"),
    ],
)
def test_a_wrong_table_is_refused_with_its_row_and_column(read, text, message):
    with pytest.raises(SuiteError, match=f"fit.csv.*{message}"):
        read(text)


@pytest.mark.parametrize(
    ("text", "errors"),
    [
        ("low,high,fraction,Error\n1,2,0.4,5%\n0,1,0.1,\n", [0, 0.05]),
        ("low,high,fraction_err,fraction\n0,1,0.01,0.1\n1,2,0.05,0.4\n", [0.01, 0.05]),
        ("low,high,signal,signal_error,background,background_error\n0,1,10,4,90,9\n1,2,80,10,120,9\n", [0.04, 0.05]),
    ],
)
def test_errors_stay_with_their_fractions_in_a_file_and_in_a_data_frame(tmp_path, text, errors):
    (path := tmp_path / "fit.csv").write_text(text)
    for table in map(read_fractions, (path, pd.read_csv(path))):
        assert table.fractions == pytest.approx([0.1, 0.4]) and table.errors == pytest.approx(errors)


@pytest.mark.parametrize("error", [-0.1, 5])
def test_an_error_that_no_fraction_can_have_is_refused(error):
    with pytest.raises(SuiteError, match=r"row 0, column 'error'.* is no error of a fraction"):
        read_fractions({"low": [0], "high": [1], "fraction": [0.1], "error": [error]})
