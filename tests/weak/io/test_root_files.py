"""uproot cannot write some of what ROOT and Geant4 do, so those tests change what it finds in a branch's record."""

import awkward as ak
import numpy as np
import pytest
import uproot

from suite.core.errors import SuiteError

X = np.arange(100.0)


def write_tree(path, columns, name="Events", mode=uproot.recreate, baskets=(slice(None),)):
    with mode(path) as file:
        tree = file.mktree(name, {column: values.dtype for column, values in columns.items()})
        for rows in baskets:
            tree.extend({column: values[rows] for column, values in columns.items()})
    return path


def interpret(monkeypatch, **interpretations):
    found = uproot.TBranch.interpretation.fget
    monkeypatch.setattr(
        uproot.TBranch, "interpretation", property(lambda self: interpretations.get(self.name) or found(self))
    )


@pytest.mark.parametrize("count", [100.0, 0], ids=["Geant4", "filled branch by branch"])
def test_the_trees_own_count_of_entries_loses_none(read_events, tmp_path, monkeypatch, count):
    path = write_tree(tmp_path / "events.root", {"x": X})
    monkeypatch.setattr(uproot.TTree, "num_entries", count)
    assert read_events(path).x.tolist() == X.tolist()


def test_truncated_floats_are_numbers(read_events, tmp_path, monkeypatch):
    path = write_tree(tmp_path / "events.root", {"x": X, "wide": X.astype("u4"), "short": X.astype("u4")})
    interpret(monkeypatch, wide=uproot.AsDouble32(0, 512, 10), short=uproot.AsFloat16(0, 256, 10))
    assert read_events(path).to_dict("list") == {"x": list(X), "wide": list(X / 2), "short": list(X / 4)}


def test_each_leaf_of_a_list_is_a_column(read_events, tmp_path, monkeypatch):
    leaves = np.zeros(100, [("pt", ">f4"), ("n", ">i2"), ("hits", "u1", 2)])
    leaves["pt"], leaves["n"] = X, -X
    path = write_tree(tmp_path / "events.root", {"jet": leaves.view(">i8").astype("i8")})
    interpret(monkeypatch, jet=uproot.AsDtype(leaves.dtype))
    assert read_events(path).to_dict("list") == {"jet.pt": list(X), "jet.n": list(-X)}
    assert read_events(path, ["pt", "jet.n"]).to_dict("list") == {"pt": list(X), "jet.n": list(-X)}
    with pytest.raises(SuiteError, match=r"'jet\.hits' is jagged"):
        read_events(path, ["jet.hits"])


def test_an_rntuples_collections_are_no_columns_of_numbers(read_events, tmp_path):
    jets = ak.Array([[{"pt": 1.0}] * (row % 3) for row in range(100)])
    columns = {"x": X, "jets": jets, "hits": jets.pt, "met": ak.zip({"phi": -X}), "word": ak.Array(["a"] * 100)}
    with uproot.recreate(path := tmp_path / "events.root") as file:
        file.mkrntuple("Events", columns)
    assert read_events(path).to_dict("list") == {"x": list(X), "met.phi": list(-X)}
    assert set(read_events(path, ["word"]).word) == {"a"}
    for name in ("jets", "jets.pt", "hits"):
        with pytest.raises(SuiteError, match=f"'{name}' is jagged"):
            read_events(path, [name])


@pytest.mark.parametrize("kind", ["TTree", "RNTuple"])
def test_each_basket_or_cluster_is_unpacked_once(read_events, tmp_path, monkeypatch, kind):
    parts, path = [slice(5), slice(5, 9), slice(9, 70), slice(70, None)], tmp_path / "events.root"
    if kind == "TTree":
        write_tree(path, {"x": X}, baskets=parts)
    else:
        with uproot.recreate(path) as file:
            ntuple = file.mkrntuple("Events", {"x": X[parts[0]]})
            for rows in parts[1:]:
                ntuple.extend({"x": X[rows]})
    owner = uproot.TBranch if kind == "TTree" else uproot.models.RNTuple.RField
    spans, array = [], owner.array

    def watched(self, entry_start, entry_stop, **options):
        spans.append((entry_start, entry_stop))
        return array(self, entry_start=entry_start, entry_stop=entry_stop, **options)

    monkeypatch.setattr(owner, "array", watched)
    assert read_events(path).x.tolist() == X.tolist()
    assert spans == [(0, 70), (70, 100)]


@pytest.mark.parametrize("tree", [None, "Events"])
def test_a_jobs_file_with_no_tree_is_named_and_passed_over(read_events, tmp_path, capsys, tree):
    write_tree(tmp_path / "job1.root", {"x": X})
    with uproot.recreate(tmp_path / "job0.root") as file:
        file["cutflow"] = np.histogram(X)
    if tree:
        write_tree(tmp_path / "job0.root", {"sum_of_weights": X}, "Runs", uproot.update)
    assert read_events(tmp_path, ["x"], tree).x.tolist() == X.tolist()
    assert "job0.root holds no tree of events" in capsys.readouterr().err
    with pytest.raises(SuiteError, match=r"job0\.root (holds no table|has no tree 'Events')"):
        read_events(tmp_path / "job0.root", ["x"], tree)


def test_events_in_a_tree_of_another_name_are_not_passed_over(read_events, tmp_path):
    write_tree(tmp_path / "job0.root", {"x": X})
    write_tree(tmp_path / "job1.root", {"x": X}, "events")
    with pytest.raises(SuiteError, match=r"job1\.root has no tree 'Events'\. Did you mean 'events'"):
        read_events(tmp_path, ["x"], "Events")
