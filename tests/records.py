"""Records as the runner writes them, without the training."""

from suite.core.files import digest
from suite.core.runs.identity import folder_name
from suite.core.runs.record import Record


def make_record(method="vervat", seed=0, accuracy=0.8, *, data="usps", labeled=160, changes=(), **fields):
    """`changes` are further settings, and `fields` replace the Record's own."""
    settings = {"family": "verification", "budget": "quick", "seed": seed, "method.name": method}
    settings |= {"data.name": data, "data.labeled": labeled, "data.fold": None, **dict(changes)}
    content = {
        "status": "finished",
        "config": {"experiment": f"{data}_{method}", "study": None, "trial": None, "paths": {"runs": "/home/ada/runs"}},
        "fingerprint": digest(data),
        "method_source": digest(method),
        "code": "0.1.0+aaaaaaaa",
    } | fields
    if content["status"] == "finished":
        content = {
            "metrics": {"test/accuracy": accuracy, "test/auc": 0.9, "test/oracle_accuracy": 0.987},
            "facts": {"data": data.upper(), "labeled_pairs": 7900 if labeled == "all" else labeled},
            "hardware": {"device": "cpu", "name": "Z80", "threads": 1, "precision": "32-true"},
            "seconds": 1.5,
        } | content
    return Record(
        run=digest([settings, content["fingerprint"], content["method_source"]]), settings=settings, **content
    )


def over_seeds(method, accuracies, **options):
    return [make_record(method, seed, accuracy, **options) for seed, accuracy in enumerate(accuracies)]


def write_runs(records, root):
    for record in records:
        record.write(root / folder_name(record.settings, "", record.run))
    return root
