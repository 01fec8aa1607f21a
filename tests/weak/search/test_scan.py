from dataclasses import replace

import numpy as np
import pytest

from suite.weak.search.boxes import MARKS, BoxFinder
from suite.weak.search.scan import Scan, ScanSettings
from suite.weak.search.windows import Window

SETTINGS = ScanSettings(widths=[4], cuts=[0.02, 0.2])


def test_boxes_are_counted_as_a_loop_over_events_would_and_a_planted_one_is_found():
    rng = np.random.default_rng(0)
    scores, bins, folds = rng.normal(size=(5, 20_000)), rng.integers(20, size=20_000), rng.integers(3, size=20_000)
    scores[1, :150], scores[3, :150], bins[:150] = rng.uniform(0.5, 1, 150), rng.uniform(-2, -1, 150), 10
    finder = BoxFinder(scores, bins, folds, rng)
    walls = np.r_[-np.inf, MARKS[1:-1], np.inf]
    for number in range(0, len(finder.boxes), 997):
        low, high = walls[finder.boxes[number]][:, :, None]
        inside = ((scores >= low) & (scores < high)).all(axis=0) & (folds <= 1)
        assert finder.box_counts[1, :, number].tolist() == np.bincount(bins[inside], minlength=20).tolist()
    found = MARKS[finder.best_box(Window(10, 11), folds=3)]
    assert found[:, [1, 3]].tolist() == [[0.5, -2], [1, -1]]
    assert (found[0, [0, 2, 4]] < -1).all() and (found[1, [0, 2, 4]] > 1).all()


def test_no_classifier_has_seen_the_z_of_its_own_fold_or_of_a_later_one(draw, spectrum_of):
    spectrum = spectrum_of(draw(signal=100).drop(columns="a"))
    z = spectrum.z.copy()
    z[3000:] = np.random.default_rng(0).permutation(z[3000:])
    first, second = (Scan(s, SETTINGS, 0).train(Window(16, 20)) for s in (spectrum, replace(spectrum, z=z)))
    # The rows are those of folds 2 to 9, and fold 5 begins at event 3000.
    assert (first == second).all(axis=1).tolist() == [True] * 4 + [False] * 4


def test_the_cuts_keep_their_shares_of_the_counted_events_with_the_highest_scores(draw, spectrum_of):
    scan = Scan(spectrum_of(draw()), SETTINGS, 0)
    by_b = np.zeros((8, 7), np.float32)
    by_b[:, 2] = 1
    tight, loose = scan.bands(by_b)
    assert (len(tight), len(loose), len({*tight, *loose})) == (96, 864, 960) and min(*tight, *loose) >= 1200
    last = np.argsort(-scan.spectrum.features[5400:, 1])[:12] + 5400
    assert set(tight[tight >= 5400]) == set(last)


def test_weights_count_with_their_own_errors_whatever_their_unit(draw, spectrum_of):
    table, window = draw(signal=150), Window(16, 20)
    uneven = np.random.default_rng(0).lognormal(0, 0.8, len(table))
    plain, *weighted = (Scan(spectrum_of(table, weights), SETTINGS, 0) for weights in (None, uneven, 1e-6 * uneven))
    classifiers = plain.train(window)
    even, large, small = (scan.excesses(window, classifiers)[0] for scan in (plain, *weighted))
    assert small.sigma == pytest.approx(large.sigma) and small.passed == pytest.approx(1e-6 * large.passed)
    # These weights leave the precision of exp(-0.8²) as many events.
    assert large.sigma / even.sigma == pytest.approx(np.exp(-0.32), abs=0.15)
