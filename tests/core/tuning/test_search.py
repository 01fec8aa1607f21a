import pytest
import yaml

from suite.core.errors import SuiteError
from suite.core.runs.record import Record
from suite.core.tuning.best_trials import best_trials, write_experiment
from suite.core.tuning.space import trial_values

SPACE = {"method": {"rate": {"log": [1e-4, 1]}, "share": {"linear": [0, 8]}}, "encoder": {"dim": {"choice": [1, 2, 3]}}}


def trial(rate, fold, score, status="finished"):
    config = {"trial": 0, "objective": "val/auc", "search": {"method": {"rate": {"log": [1e-4, 1]}}}}
    settings = {"data.name": "usps", "method.name": "mine", "data.fold": fold, "method.rate": rate}
    return Record("", status, config, settings, "data", "source", "code", metrics={"val/auc": score})


def test_trials_start_at_the_centre_and_spread_evenly():
    assert trial_values(SPACE, 0) == {"method.rate": 0.01, "method.share": 4, "encoder.dim": 2}
    assert sorted(trial_values(SPACE, number)["method.share"] for number in range(7)) == [1, 2, 3, 4, 5, 6, 7]


def test_a_trial_sets_the_searched_keys_except_those_given_by_hand(configure):
    centre = configure("experiment=usps_vervat", "trial=0", "method.alpha=0.9")["method"]
    assert (centre["alpha"], centre["epsilon"], centre["learning_rate"]) == (0.9, 1.0, 0.0005)


def test_a_malformed_range_is_explained():
    with pytest.raises(SuiteError, match=r"search\.method\.rate\.log"):
        trial_values({"method": {"rate": {"log": [0, 1]}}}, 0)


def test_the_best_trial_has_the_best_mean_over_all_folds():
    scores = {0.1: [0.95, 0.5], 0.2: [0.8, 0.8], 0.3: [0.99]}
    records = [trial(rate, fold, score) for rate, folds in scores.items() for fold, score in enumerate(folds)]
    (best,) = best_trials([*records, trial(0.3, 1, 0, "failed")])
    assert (best.values, best.score, best.trials) == ({"method.rate": 0.2}, 0.8, 2)


def test_a_trial_scored_on_test_data_chooses_nothing():
    record = trial(0.1, None, 0.9)
    record.metrics = {"test/auc": 0.9}
    with pytest.raises(SuiteError, match="must run on validation data"):
        best_trials([record])


def test_writing_tuned_values_keeps_an_experiments_other_values(tmp_path):
    (tmp_path / "usps_mine.yaml").write_text("method: {rate: 5, margin: 2}\n")
    path = write_experiment(best_trials([trial(1e-05, 0, 0.9)])[0], tmp_path)
    assert yaml.safe_load(path.read_text()) == {"method": {"rate": 1e-05, "margin": 2}}
