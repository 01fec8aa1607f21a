"""Frames that pandas itself wrote give the values that it reads back."""

import pickle

import h5py
import numpy as np
import pandas as pd
import pytest

from suite.core.errors import SuiteError

pytestmark = pytest.mark.filterwarnings(
    "ignore::pandas.errors.PerformanceWarning", "ignore::tables.NaturalNameWarning", "ignore:serializing objects"
)
WAYS = {"fixed": {}, "table": {"format": "table"}, "data columns": {"format": "table", "data_columns": True}}


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    return pd.DataFrame({"x": rng.normal(size=40), "n": rng.integers(0, 9, 40), "passed": rng.random(40) < 0.5})


@pytest.fixture
def saved(tmp_path):
    def saved(frame, **options):
        frame.to_hdf(tmp_path / "events.h5", key="events", mode="w", **options)
        return tmp_path / "events.h5"

    return saved


def listed(cells):
    return [None if pd.isna(cell) else cell for cell in cells]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("library", [None, "zlib", "bzip2", "blosc", "blosc:zstd", "blosc2"])
def test_true_and_false_are_read_under_every_compression(read_events, saved, frame, way, library):
    path = saved(frame, complib=library, complevel=5 if library else 0, **WAYS[way])
    pd.testing.assert_frame_equal(read_events(path), frame, check_like=True)


@pytest.mark.parametrize("way", ["table", "data columns"])
def test_categories_text_and_times_have_their_values(read_events, saved, frame, way):
    frame = frame.assign(
        label=pd.Categorical([0, 1, None, 1] * 10, [1, 0]),
        kind=pd.Categorical(["sig", "bkg", "é", None] * 10, ["sig", "é", "bkg"]),
        point=pd.Categorical([0.5, 0.25] * 20, [0.5, 0.25]),
        flag=pd.Categorical([True, False] * 20, [True, False]),
        word=["José", None] * 20,
        time=pd.date_range("2020", periods=40),
        wait=pd.to_timedelta(range(40), "s"),
    )
    path = saved(frame, **WAYS[way])
    assert set(read_events(path)) == {"x", "n", "passed", "label", "point", "flag"}
    for name, cells in read_events(path, list(frame)).items():
        assert listed(cells) == listed(frame[name]), name


@pytest.mark.parametrize("way", ["fixed", "table"])
@pytest.mark.parametrize(
    "names",
    [[0, 1, 2, "weight"], ["a", 1.5, "é\\n", 7], [np.int64(3), np.str_("a"), "b", 300], range(4), [2, 0, 3, 1]],
    ids=str,
)
def test_columns_keep_their_values_whatever_their_names(read_events, saved, way, names):
    frame = pd.DataFrame(np.arange(160.0).reshape(40, 4), columns=names)
    pd.testing.assert_frame_equal(read_events(saved(frame, **WAYS[way])), frame.rename(columns=str), check_like=True)


@pytest.mark.parametrize("way", ["fixed", "table"])
def test_headers_of_two_levels_and_named_indexes_can_be_asked_for(read_events, saved, frame, way):
    levels = frame.set_axis(pd.MultiIndex.from_tuples([("jet", "x"), ("jet", "n"), ("passed", "")]), axis="columns")
    assert read_events(saved(levels, **WAYS[way]), ["jet.n", "passed"]).equals(
        frame[["n", "passed"]].rename(columns={"n": "jet.n"})
    )
    for index in (["n"], ["n", "passed"]):
        assert read_events(saved(frame.set_index(index), **WAYS[way]), ["n", "x"])["n"].tolist() == frame.n.tolist()


@pytest.mark.parametrize("way", ["fixed", "table"])
def test_a_series_is_one_column(read_events, saved, frame, way):
    assert read_events(saved(frame.x, **WAYS[way])).equals(frame[["x"]])


def test_an_empty_frame_has_no_rows(read_events, saved, frame):
    assert read_events(saved(frame[:0]), ["x", "n"]).empty


def test_a_pickled_column_is_refused_by_name_and_the_others_are_read(read_events, saved, frame):
    path = saved(frame.assign(kind="signal", time=pd.Timestamp("2020")))
    assert set(read_events(path)) == set(frame)
    with pytest.raises(SuiteError, match=r"'kind' is stored as a pickle.*format='table'"):
        read_events(path, ["x", "kind"])


def test_a_pickle_among_the_names_is_not_run(read_events, saved, frame, tmp_path):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    with h5py.File(path := saved(frame, format="table"), "r+") as file:
        file["events/table"].attrs["values_block_0_kind"] = np.bytes_(pickle.dumps([Touch()], 0))
    with pytest.raises(SuiteError, match="a name is neither text nor a number"):
        read_events(path)
    assert not (tmp_path / "ran").exists()
