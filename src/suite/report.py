"""Tables and figures from runs: `python -m suite.report INPUT [INPUT ...] -o OUT_DIR`."""

import argparse
import sys
from pathlib import Path

from suite.core.errors import exit_on_error
from suite.core.families import family_module
from suite.core.report.documents import terminal_text
from suite.core.report.groups import preferred, split_by
from suite.core.report.output import FIGURES, refuse_other_files, write_report
from suite.core.report.overview import overview
from suite.core.report.results import load_copies
from suite.core.tuning.section import trials_section
from suite.core.wandb import default_project


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m suite.report", description=__doc__)
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="a folder of runs, or a results.csv")
    parser.add_argument("-o", "--out", type=Path, required=True, metavar="OUT_DIR", help="the report's folder")
    parser.add_argument("--wandb", action="store_true", help="also log the tables and figures to W&B")
    parser.add_argument("--project", default=default_project(), help="the W&B project (default: %(default)s)")
    parser.add_argument("--entity", help="the W&B user or team (default: your own)")
    # Not every terminal has ± or the letters of a user's names.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    with exit_on_error():
        _report(parser.parse_args(argv))


def _report(arguments: argparse.Namespace) -> None:
    runs, unread = load_copies(arguments.inputs)
    refuse_other_files(arguments.out, arguments.inputs)
    records = [preferred(copies) for copies in runs]
    results = [record for record in records if not record.is_trial]
    sections = [overview(runs, unread)]
    for family, members in split_by(results, lambda record: str(record.settings["family"])).items():
        sections += family_module(family, "report").sections(members)
    if trials := [record for record in records if record.is_trial]:
        sections.append(trials_section(trials, in_terminal=not results))

    folder = arguments.out
    figures = write_report(records, sections, folder)
    if arguments.wandb:
        from suite.core.wandb.report import log_report

        log_report(sections, figures, folder, arguments.project, arguments.entity)
    print(terminal_text(sections))
    print(f"\nReport   {folder / 'index.html'} (beside it: results.csv, report.md, tables.tex)")
    if figures:
        print(f"Figures  {folder / FIGURES}")


if __name__ == "__main__":
    main()
