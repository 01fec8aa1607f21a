import pickle

import awkward as ak
import h5py
import numpy as np
import pytest
import uproot

from suite.core.errors import SuiteError
from suite.weak.data.user_events import EventTable
from suite.weak.io import base

NAMES = ["a", "b", "proxy", "mass", "w", "label"]


def table(**options):
    return EventTable(**{"z": "mass", "bins": 4, "weight": "w", "label": "label"} | options)


def write_ttree(frame, path, name="Events", mode=uproot.recreate):
    with mode(path) as file:
        file.mktree(name, dict(frame.dtypes)).extend({column: frame[column].to_numpy() for column in frame})


def write_rntuple(frame, path):
    with uproot.recreate(path) as file:
        file.mkrntuple("Events", {column: frame[column].to_numpy() for column in frame})


def write_hdf5(fill):
    def write(frame, path):
        with h5py.File(path, "w") as file:
            fill(frame, file.create_group("events"))

    return write


def pandas_fixed(frame, group):
    group.attrs.update(pandas_type="frame", nblocks=2)
    for number, names in enumerate((NAMES[:5], NAMES[5:])):
        group[f"block{number}_items"], group[f"block{number}_values"] = np.array(names, "S"), frame[names].to_numpy()


def pandas_table(frame, group):
    group.attrs["pandas_type"] = "frame_table"
    records = np.zeros(len(frame), [("index", "i8"), ("values_block_0", "f8", 6)])
    records["values_block_0"] = frame.to_numpy()
    attributes = group.create_dataset("table", data=records).attrs
    attributes.update(index_kind="integer", values_block_0_kind=np.bytes_(pickle.dumps(NAMES, 0)))


def european(frame, path):
    text = frame.rename(columns={"mass": " Mass "}).assign(label=frame.label.map({1: "TRUE", 0: "FALSE"}))
    path.write_text(f"Run 2 skim\n\n{text.to_csv(sep=';', decimal=',', index=False)};;;\n", "utf-16", newline="\r\n")


WRITERS = {
    "with index.csv": lambda frame, path: frame.to_csv(path),
    "european.csv": european,
    "savetxt.txt": lambda frame, path: np.savetxt(path, frame, header=" ".join(frame)),
    "shuffled.parquet": lambda frame, path: frame.sample(frac=1, random_state=0).to_parquet(path),
    "ttree.root": write_ttree,
    "rntuple.root": write_rntuple,
    "columns.h5": write_hdf5(lambda frame, group: group.update(frame.to_dict("list"))),
    "records.h5": write_hdf5(lambda frame, group: group.update(all=frame.to_records(index=False))),
    "fixed.h5": write_hdf5(pandas_fixed),
    "table.h5": write_hdf5(pandas_table),
}


@pytest.fixture
def frame(collisions, monkeypatch):
    monkeypatch.setattr(base, "CHUNK_ROWS", 128)
    return collisions(300)


@pytest.fixture
def reference(frame, tmp_path):
    frame.to_csv(tmp_path / "reference.csv", index=False)
    return table(files=str(tmp_path / "reference.csv"))


def assert_same_events(data, reference):
    assert data.fingerprint() == reference.fingerprint()
    for name in ("features", "weights", "bins", "fractions", "labels"):
        assert getattr(data.split.training, name).equal(getattr(reference.split.training, name))


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_events_and_split(frame, reference, tmp_path, name):
    WRITERS[name](frame, tmp_path / name)
    assert_same_events(table(files=str(tmp_path / name)), reference)
    assert sorted(reference.rows.features[:, 1]) == sorted(frame.b.astype("float32"))


def test_many_files_and_a_tree_for_each_class_give_the_same_events(frame, reference, tmp_path):
    (tmp_path / "parts").mkdir()
    frame[:100].to_parquet(tmp_path / "parts/1.parquet")
    frame[100:][NAMES[::-1]].assign(extra=1).to_csv(tmp_path / "parts/2.csv", index=False)
    frame[:0].to_csv(tmp_path / "parts/3.csv", index=False)
    for files in (str(tmp_path / "parts"), [f"{tmp_path}/parts/*", f"{tmp_path}/parts/1.parquet"]):
        assert_same_events(table(files=files), reference)

    path = tmp_path / "both.root"
    write_ttree(frame[frame.label == 1].drop(columns="label"), path, "skim/Signal")
    write_ttree(frame[frame.label == 0].drop(columns="label"), path, "Background", uproot.update)
    classes = {"signal_files": f"{path}:skim/Signal", "background_files": str(path), "label": None}
    assert_same_events(table(**classes, tree="Background"), reference)
    with pytest.raises(SuiteError, match=r"both.root holds several trees. Name one of .*skim/Signal"):
        table(**classes).fingerprint()
    with pytest.raises(SuiteError, match=r"among both data\.signal_files and data\.background_files"):
        table(**classes, tree="skim/Signal").fingerprint()


@pytest.mark.parametrize("name", ["jagged.root", "jagged.parquet", "jagged.h5"])
def test_a_jagged_column_is_no_candidate_and_is_refused_by_name_when_listed(frame, reference, tmp_path, name):
    jets = [[1.0] * (row % 3) for row in range(len(frame))]
    if name.endswith("root"):
        with uproot.recreate(tmp_path / name) as file:
            columns = {column: frame[column].to_numpy() for column in frame} | {"jets": ak.Array(jets)}
            file.mktree("Events", dict(frame.dtypes) | {"jets": "var * float64"}).extend(columns)
    elif name.endswith("h5"):
        with h5py.File(tmp_path / name, "w") as file:
            file.update(frame.to_dict("list"))
            file.create_dataset("jets", data=np.array(list(map(np.array, jets)), object), dtype=h5py.vlen_dtype(float))
    else:
        frame.assign(jets=jets).to_parquet(tmp_path / name)
    assert set(table(files=str(tmp_path / name)).rows.feature_names) - {"njets"} == {"a", "b", "proxy"}
    with pytest.raises(SuiteError, match=f"{name}.*'jets' is jagged"):
        table(files=str(tmp_path / name), features=["a", "jets"]).fingerprint()


@pytest.mark.parametrize("name", ["with index.csv", "shuffled.parquet", "ttree.root", "columns.h5"])
def test_an_unknown_column_and_a_cut_off_file_are_named(frame, tmp_path, name):
    WRITERS[name](frame, path := tmp_path / name)
    with pytest.raises(SuiteError, match=f"{name}.* has no column 'proxi'. Did you mean 'proxy'"):
        table(files=str(path), features=["a", "proxi"]).fingerprint()
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(SuiteError, match=f"{name}, row .* cut off" if "csv" in name else f"{name} cannot be read"):
        table(files=str(path)).fingerprint()


def test_a_typing_error_is_reported_and_does_not_hide_its_column(frame, tmp_path):
    frame.astype({"b": str}).replace({"b": {str(frame.b[7]): "1.2.3"}}).to_csv(tmp_path / "typo.csv", index=False)
    with pytest.raises(SuiteError, match=r"typo.csv, row 9, column 'b': '1.2.3' is not a number"):
        table(files=str(tmp_path / "typo.csv")).fingerprint()
