"""Write each search's best values into experiment files: `python -m suite.tune RUNS_DIR -o conf/experiment`."""

import argparse
from pathlib import Path

from suite.core.errors import exit_on_error
from suite.core.report.results import load_records
from suite.core.tuning.best_trials import best_trials, write_experiment


def main() -> None:
    parser = argparse.ArgumentParser("python -m suite.tune", description=__doc__)
    parser.add_argument("inputs", nargs="+", type=Path, help="folders of runs, or results.csv files")
    parser.add_argument("-o", "--out", type=Path, required=True, help="the folder of experiment files")
    arguments = parser.parse_args()
    with exit_on_error():
        for best in best_trials(load_records(arguments.inputs)):
            path = write_experiment(best, arguments.out)
            print(f"{path}: {best.describe()}")


if __name__ == "__main__":
    main()
