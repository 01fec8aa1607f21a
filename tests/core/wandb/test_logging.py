"""W&B in offline mode, checked by reading back the files that it would upload."""

import csv
import json
import os
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import wandb
from wandb.proto.wandb_internal_pb2 import Record as Entry

from suite import dashboard, report
from suite.core.families import family_module
from suite.core.runs.identity import flatten
from suite.core.runs.record import RESULT, read_record
from suite.core.wandb.tracker import WandbTracker
from tests.records import over_seeds, write_runs

SHORT = ("logger=wandb", "trainer.max_epochs=2", "trainer.limit_train_batches=2")

# Between them, these log all that their family's dashboard shows.
DASHBOARD_RUNS = {
    "verification": [("experiment=digits_vervat",), ("experiment=digits_seven", "data.fold=0")],
    "weak": [
        ("experiment=toy_adversarial_wsc", "replicas=2"),
        ("experiment=toy_wsc", "replicas=2", "data.tuning=true"),
    ],
}
BLOCK, FILE_HEADER, CHUNK_HEADER = 32768, 7, 7

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:wandb_workspaces")


@pytest.fixture(scope="module", autouse=True)
def private_wandb_folders(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("WANDB_DATA_DIR", "WANDB_CACHE_DIR", "WANDB_CONFIG_DIR"):
            patch.setenv(name, str(tmp_path_factory.mktemp("wandb")))
        yield
        wandb.teardown()


@dataclass
class Logged:
    folder: Path
    run: object = None
    exit_code: int | None = None
    config: dict = field(default_factory=dict)
    history: list = field(default_factory=list)
    summary: dict = field(default_factory=dict)


def entries(path):
    """A .wandb file is a LevelDB log of protocol buffers."""
    content, position, parts = path.read_bytes(), FILE_HEADER, b""
    while position + CHUNK_HEADER <= len(content):
        if (left := BLOCK - position % BLOCK) < CHUNK_HEADER:
            position += left
            continue
        length, kind = int.from_bytes(content[position + 4 : position + 6], "little"), content[position + 6]
        position += CHUNK_HEADER + length
        parts += content[position - length : position]
        if kind in (1, 4):  # a whole entry, or the last part of one
            yield Entry.FromString(parts)
            parts = b""


def read_back(folder):
    """One Logged for each time that W&B was started in `folder`, oldest first."""

    def values(items):
        return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}

    found = []
    for path in sorted(folder.glob("wandb/offline-run-*/*.wandb"), key=lambda path: path.stat().st_mtime_ns):
        found.append(logged := Logged(path.parent))
        for entry in entries(path):
            if entry.HasField("run"):
                logged.run, logged.config = entry.run, flatten(values(entry.run.config.update))
            elif entry.HasField("history"):
                logged.history.append(flatten(values(entry.history.item)))
            elif entry.HasField("summary"):
                logged.summary |= values(entry.summary.update)
            elif entry.HasField("exit"):
                logged.exit_code = entry.exit.exit_code
    return found


def test_a_job_is_one_run_with_its_config_curves_figures_and_summary(train, tmp_path):
    folder, record = train("experiment=digits_vervat", *SHORT, "logger.tags=[mine]", "logger.project=p")
    (logged,) = read_back(folder)
    run = logged.run
    assert (run.project, run.run_group, run.display_name) == ("p", "digits_vervat", f"digits_vervat/{folder.name}")
    assert list(run.tags) == ["verification", "digits", "vervat", "quick", "mine"]
    assert record.settings.items() <= logged.config.items()
    assert str(tmp_path) not in json.dumps(logged.config)
    losses = [float(row["train/loss"]) for row in csv.DictReader((folder / "metrics.csv").read_text().splitlines())]
    assert [(point["epoch"], point["train/loss"]) for point in logged.history[:-1]] == list(enumerate(losses, 1))
    assert record.metrics.items() <= logged.summary.items()
    assert logged.exit_code == 0
    images = {path.read_bytes() for path in logged.folder.glob("files/media/**/*") if path.is_file()}
    assert images == {path.read_bytes() for path in folder.glob("*.png")}


def test_a_continued_job_keeps_its_run_and_an_overwritten_one_gets_another(attempt, train, monkeypatch):
    overrides, log_epoch = ("experiment=digits_siamese", *SHORT), WandbTracker.log_epoch

    def interrupt_the_second_epoch(self, point):
        if point["epoch"] == 2:
            raise OSError("No space left on device")
        log_epoch(self, point)

    with monkeypatch.context() as patch:
        patch.setattr(WandbTracker, "log_epoch", interrupt_the_second_epoch)
        assert attempt(*overrides).status == "failed"
    train(*overrides)
    folder, _ = train(*overrides, "overwrite=true")
    first, continued, again = read_back(folder)
    assert first.run.run_id == continued.run.run_id != again.run.run_id
    assert (first.exit_code, continued.exit_code) == (1, 0)
    assert [point["_step"] for point in first.history + continued.history] == [1, 2, 3]


def test_with_no_login_a_sweep_logs_offline_and_says_how_to_sync(command, tmp_path, monkeypatch):
    requests = []

    class Server(BaseHTTPRequestHandler):
        def parse_request(self):
            requests.append(self.raw_requestline)
            return False

    for name in [name for name in os.environ if name.startswith("WANDB_") and not name.endswith("_DIR")]:
        monkeypatch.delenv(name)
    (tmp_path / "own" / "study").mkdir(parents=True)
    (tmp_path / "own" / "study" / "pair.yaml").write_text("# @package _global_\nlogger: {project: p}\n")
    arguments = ["-m", "--config-dir", "own", "study=pair", "experiment=digits_pca", "seed=0,1", "logger=wandb"]
    with HTTPServer(("127.0.0.1", 0), Server) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            done = command(
                "suite.run",
                *arguments,
                NETRC=str(tmp_path / "no-netrc"),
                WANDB_ERROR_REPORTING="false",
                WANDB_BASE_URL=f"http://127.0.0.1:{server.server_port}",
            )
        finally:
            server.shutdown()
    assert done.returncode == 0, done.stderr
    assert requests == []
    results = sorted(tmp_path.rglob(RESULT))
    assert len(results) == 2
    for result in results:
        (logged,) = read_back(result.parent)
        assert (logged.run.run_group, logged.config["seed"]) == ("pair", read_record(result).settings["seed"])
        assert f"wandb sync {logged.folder.relative_to(tmp_path)}" in done.stderr


def test_the_report_logs_its_tables_and_figures(tmp_path):
    runs = write_runs(over_seeds("vervat", [0.7, 0.9], data="digits"), tmp_path / "runs")
    report.main([str(runs), "-o", str(tmp_path / "out"), "--wandb", "--project", "p"])
    (logged,) = read_back(tmp_path / "out")
    assert (logged.run.project, logged.run.job_type) == ("p", "report")
    (point,) = logged.history
    files = logged.folder / "files"
    table = json.loads((files / point["tables/accuracy_digits_quick.path"]).read_text(encoding="utf-8"))
    assert table == {"columns": ["Method", "160 pairs"], "data": [["VerVAT", "80.0 ± 14.1 (2)"]]}
    figure = tmp_path / "out" / "figures" / "accuracy_quick.png"
    assert (files / point["report/accuracy_quick.path"]).read_bytes() == figure.read_bytes()


@pytest.mark.parametrize("family", DASHBOARD_RUNS)
def test_everything_on_a_dashboard_is_really_logged(train, family):
    runs = [read_back(train(*overrides, *SHORT)[0])[0] for overrides in DASHBOARD_RUNS[family]]
    assert {logged.config["family"] for logged in runs} == {family}
    points = [point for logged in runs for point in logged.history]
    final = [logged.summary | logged.config for logged in runs]
    panels = family_module(family, "dashboard").PANELS
    # The runs of a peak and of a search check their own sections.
    for panel in (panel for title in panels if title not in ("Known peak", "Search") for panel in panels[title]):
        for key in panel.keys:
            if panel.kind == "line":
                assert any({key, "epoch"} <= point.keys() for point in points), key
            elif panel.kind == "image":
                assert any(point.get(f"{key}._type") == "image-file" for point in points), key
            else:
                needed = [key, panel.x] if panel.kind == "scatter" else [key]
                assert any(all(type(run.get(name)) in (int, float) for name in needed) for run in final), needed

    from suite.core.wandb.workspace import build_workspace

    # The view as it would be sent. The library has no public way to see it without a server.
    view = build_workspace(family, panels, "team", "project")._to_model().model_dump_json(by_alias=True)
    assert all(key in view for section in panels.values() for panel in section for key in panel.keys)


@pytest.mark.parametrize(("family", "message"), [("verification", "run `wandb login`"), ("astro", "no dashboard")])
def test_a_dashboard_that_cannot_be_published_says_why(family, message):
    with pytest.raises(SystemExit, match=message):
        dashboard.main([family, "--entity", "team", "--project", "p"])
