import numpy as np
import pytest
import torch

from suite.core.build import build
from suite.core.errors import SuiteError
from suite.verification.data.lfw_lists import read_folds
from suite.verification.data.pairs import LabeledPairs, Split, TrainingSplit


@pytest.fixture
def view2(configure, write_lfw, tmp_path):
    """Ten folds of two matched and two mismatched pairs, in the file's official order."""
    root = tmp_path / "lfw"
    write_lfw(root, people=(20, 1))
    _, *rows = (root / "pairsDevTrain.txt").read_text().splitlines()
    folds = [[*rows[2 * fold : 2 * fold + 2], *rows[20 + 2 * fold : 22 + 2 * fold]] for fold in range(10)]
    lines = ["10\t2", *(row for fold in folds for row in fold)]

    def view2(fold, change=list, name="pairs.txt"):
        (root / name).write_text("\n".join(change(lines)))
        overrides = [f"data.root='{root}'", "data.download=false", "data.size=[16,12]", f"data.test_fold={fold}"]
        return build("data", configure("experiment=view2_fusion", *overrides)["data"], seed=0)

    return view2


def pixels(images):
    return {image.numpy().tobytes() for image in images}


def test_each_fold_is_tested_once_and_never_trained_on(view2):
    splits = [view2(fold).split for fold in range(10)]
    everything = set().union(*(pixels(split.evaluation.images) for split in splits))
    assert len(everything) == 80
    for split in splits:
        assert pixels(split.whole_budget().images) == everything - pixels(split.evaluation.images)
        assert (len(split.whole_budget().labeled), split.evaluation.same.sum()) == (36, 2)


def test_kaggles_file_gives_the_same_data(view2, tmp_path):
    official = view2(0).fingerprint()
    (tmp_path / "lfw/pairs.txt").unlink()

    def as_csv(lines):
        return ["name,imagenum1,imagenum2,", *(line.replace("\t", ",") + "," for line in lines[1:])]

    assert view2(0, as_csv, "pairs.csv").fingerprint() == official


@pytest.mark.parametrize(
    "change", [lambda lines: lines[:-1], lambda lines: [lines[0], *np.roll(lines[1:], 2)]], ids=["cut", "reordered"]
)
def test_a_list_whose_folds_are_lost_is_refused(view2, change):
    with pytest.raises(SuiteError, match="not 10 equal folds of different people"):
        view2(0, change).fingerprint()


@pytest.mark.real_data
def test_the_real_list_has_ten_folds_of_600(real_data):
    official = read_folds(real_data / "lfw/pairs.txt")
    assert [len(fold) for fold in official] == [600] * 10
    assert read_folds(real_data / "lfw/kaggle/pairs.csv") == official


def test_an_image_both_held_out_and_unlabelled_stands_once_in_the_whole_budget():
    images = torch.arange(5, dtype=torch.uint8).view(5, 1, 1, 1)
    training = TrainingSplit(images[:4], torch.tensor([[0, 1]]), torch.tensor([True]), torch.tensor([[2, 3]]), None)
    held_out = LabeledPairs(images[[4, 2]], torch.tensor([[1, 0]]), torch.tensor([False]), torch.tensor([[0, 1]]))
    whole = Split(training, held_out, held_out, None).whole_budget()
    assert whole.images.flatten().tolist() == [0, 1, 2, 3, 4]
    assert (whole.labeled.tolist(), whole.same.tolist()) == ([[0, 1], [2, 4]], [True, False])
