"""What a reader must know before trusting the tables: failed, absent and unreadable runs, and mixed code versions."""

from collections import Counter

from suite.core.report.grid import Table
from suite.core.report.groups import experiment_of, group_over_seeds, never_started, preferred, split_by
from suite.core.report.section import Section
from suite.core.runs.record import Record

LONGEST_MESSAGE = 200


def overview(runs: list[list[Record]], unread: list[str]) -> Section:
    """`runs` holds every copy of each run, and `unread` says why each of the others could not be read."""
    records = [preferred(copies) for copies in runs]
    statuses = Counter(record.status for record in records)
    sentences = [", ".join(f"{statuses[s]} {s}" for s in ("finished", "failed", "unfinished") if statuses[s]) + "."]
    if absent := never_started(records):
        sentences.append(f"Asked for, and missing: {', '.join(sorted(absent))}.")
    sentences += [f"Warning, left out: {cause}" for cause in unread]
    finished = [record for record in records if record.status == "finished"]
    versions = Counter(record.code for record in finished)
    if len(versions) > 1:
        mixed = sum(len({record.code for record in group.records}) > 1 for group in group_over_seeds(finished))
        listed = ", ".join(f"{code} ({count})" for code, count in sorted(versions.items()))
        sentences.append(f"Warning: mixed code versions: {listed}. Averages that span versions: {mixed}.")
    if conflicts := sum(map(_disagree, runs)):
        sentences.append(f"Warning: runs met twice with different results: {conflicts}. The first input's counts.")
    return Section("Runs", " ".join(sentences), [_failures(records)] if statuses["failed"] else [])


def _disagree(copies: list[Record]) -> bool:
    # Rounded, because a spreadsheet drops the last digits.
    finished = (record for record in copies if record.status == "finished")
    return len(copies) > 1 and len({tuple(round(v, 6) for v in r.metrics.values()) for r in finished}) > 1


def _failures(records: list[Record]) -> Table:
    def cause(record: Record) -> tuple[str, str]:
        message = record.error.partition("\n")[0]
        shown = message if len(message) <= LONGEST_MESSAGE else message[:LONGEST_MESSAGE] + "..."
        return experiment_of(record), shown

    causes = split_by((record for record in records if record.status == "failed"), cause)
    rows = [[name, str(len(failed)), failed[0].run, message] for (name, message), failed in causes.items()]
    return Table("failures", "Failed runs", ["Experiment", "Runs", "First run", "Error"], rows)
