import itertools

import pytest

from suite.verification.data.lfw_lists import read_pairs

MATCHED = [("Ann_Lee", 1, 3), ("Bo", 2, 4)]
MISMATCHED = [("Ann_Lee", 3, "Cy", 1), ("Bo", 4, "Di", 2)]
PAIRS = sorted([((a, i), (a, j)) for a, i, j in MATCHED] + [((a, i), (b, j)) for a, i, b, j in MISMATCHED])
PHOTOS = {photo for pair in PAIRS for photo in pair}


def write(path, rows, order=range(4), encoding="utf-8"):
    lines = (",".join(str(row[place]) for place in order if place < len(row)) for row in rows)
    path.write_text("\n".join(lines), encoding)
    return path


@pytest.mark.parametrize("other", ["name", "name.1"])
def test_the_columns_may_come_in_any_order(tmp_path, other):
    for order in list(itertools.permutations(range(4)))[1::2]:
        matched = write(tmp_path / "match.csv", [("name", "imagenum1", "imagenum2"), *MATCHED], order)
        mismatched = write(tmp_path / "mismatch.csv", [("name", "imagenum1", other, "imagenum2"), *MISMATCHED], order)
        assert read_pairs([matched, mismatched], PHOTOS.__contains__) == PAIRS


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [3, 2, 1, 0], [4, 1, 3, 0, 2, 5]])
def test_one_list_of_both_kinds_may_be_reordered_and_gain_columns(tmp_path, order):
    rows = [(*(*row, "")[:4], number, "checked") for number, row in enumerate(MATCHED + MISMATCHED)]
    header = ("name", "imagenum1", "imagenum2", "", "", "note")
    assert read_pairs([write(tmp_path / "pairs.csv", [header, *rows], order)]) == PAIRS


@pytest.mark.parametrize("header", [(2,), ("name", "imagenum1", "imagenum2", "")])
@pytest.mark.parametrize("line", [("Total", 3, 7), ("Mean", 2.5, 2.5), ("#Ed", 1, 2), ("# checked in May",)])
def test_totals_and_comments_are_no_pairs(tmp_path, header, line):
    path = write(tmp_path / "pairs.txt", [header, *MATCHED, *MISMATCHED, line], encoding="utf-16")
    assert read_pairs([path]) == PAIRS
