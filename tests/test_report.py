import html
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace

import pytest

from suite.report import main
from tests.records import make_record, over_seeds, write_runs

HOSTILE = "<img src=x onerror=\"document.title='run'\">$\\bad$ 50%_&|"
CHROMIUM = shutil.which("chromium")
# Runs in the page once it has loaded, and leaves what the browser made of it in the DOM.
PROBE = """<script>onload = () => document.body.textContent = JSON.stringify({
    title: document.title,
    images: [...document.images].map(image => image.naturalWidth > 0 && image.src.startsWith("data:")),
    cells: [...document.querySelectorAll("td")].map(cell => cell.innerText),
    overflow: document.documentElement.scrollWidth > innerWidth,
})</script>"""


@pytest.fixture
def report(tmp_path, capsys):
    """Lists of records, each an input folder -> what the command prints, on one line."""

    def report(*inputs):
        folders = [write_runs(records, tmp_path / f"runs{number}") for number, records in enumerate(inputs)]
        main([*map(str, folders), "-o", str(tmp_path / "out")])
        return " ".join(capsys.readouterr().out.split())

    return report


def trial(number, alpha, auc, **fields):
    config = {"trial": number, "objective": "val/auc", "search": {"method": {"alpha": {"log": [0.01, 1]}}}}
    changes = {"method.alpha": alpha, "data.fold": 0}
    return make_record(changes=changes, config=config, metrics={"val/auc": auc} if auc else {}, **fields)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_command_needs_no_torch_and_redraws_the_same_files_from_its_results(command, tmp_path):
    runs = over_seeds("vervat", [0.75, 0.86, 0.64], data="digits") + over_seeds("siamese", [0.7, 0.8], data="digits")
    write_runs([*runs, trial(0, 0.1, 0.9)], tmp_path / "runs")
    done = command("suite.report", "runs", "-o", "first", PYTHONPROFILEIMPORTTIME="1")
    assert done.returncode == 0, done.stderr
    assert not re.search(r"\| +(torch|lightning|wandb)$", done.stderr, re.MULTILINE)
    assert re.search(r"VerVAT +75.0 ± 11.0 \(3\)", done.stdout)
    assert done.stdout.splitlines()[-1].split() == ["Figures", f"first{os.sep}figures"]
    assert len(done.stdout.splitlines()) < 30

    main([str(tmp_path / "first" / "results.csv"), "-o", str(tmp_path / "second")])
    figures = ["figures/accuracy_quick.pdf", "figures/accuracy_quick.png"]
    assert sorted(contents(tmp_path / "first")) == [*figures, "index.html", "report.md", "results.csv", "tables.tex"]
    assert contents(tmp_path / "first") == contents(tmp_path / "second")


def test_a_researchers_runs_merge_with_a_committed_file(report, tmp_path, capsys):
    report(over_seeds("siamese", [0.7, 0.8, 0.6]))
    own = write_runs(over_seeds("mine", [0.75, 0.86, 0.64]), tmp_path / "own")
    main([str(own), str(tmp_path / "out" / "results.csv"), "-o", str(tmp_path / "merged")])
    assert re.search(r"mine +\+5.0 \[\+2.5, \+7.5\] \(3\) better", capsys.readouterr().out)


def test_failures_mixed_versions_and_conflicting_copies_are_flagged(report):
    first = make_record()
    others = [make_record(seed=1, code="0.2.0+bbbbbbbb"), make_record(seed=2, status="failed", error="Disk full\nmore")]
    printed = report([first, *others], [replace(first, metrics={"test/accuracy": 0.1})])
    assert "2 finished, 1 failed." in printed
    assert "mixed code versions: 0.1.0+aaaaaaaa (1), 0.2.0+bbbbbbbb (1). Averages that span versions: 1." in printed
    assert "runs met twice with different results: 1." in printed
    assert f"usps_vervat 1 {others[1].run} Disk full ==" in printed
    assert "80.0 ± 0.0 (2), 1 failed [84.5]" in printed


def test_an_experiment_that_a_sweep_never_reached_is_named(report):
    swept = make_record(status="unfinished", config={"axes": {"experiment": ["usps_vervat", "lfw_pca"]}})
    assert "1 unfinished. Asked for, and missing: lfw_pca." in report([swept])


def changed(**fields):
    return lambda path: path.write_text(json.dumps(json.loads(path.read_text()) | fields))


DAMAGE = {
    "empty": lambda path: path.write_text(""),
    "cut": lambda path: path.write_text(path.read_text()[:100]),
    "binary": lambda path: path.write_bytes(b"\xff\x00\xfe"),
    "another program's": lambda path: path.write_text("[1, 2]"),
    "a broken link": lambda path: path.unlink() or path.symlink_to("gone"),
    "a later format": changed(format=2),
    "no settings": changed(settings={}),
    "no config": changed(config=None),
    "no fingerprint": changed(fingerprint=None),
    "NaN": changed(metrics={"test/accuracy": float("nan")}),
    "replicas": changed(replicas={"test/auc": ["high"]}),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_run_that_cannot_be_read_is_named_and_the_others_are_reported(tmp_path, damage):
    runs = write_runs([make_record(seed=seed, metrics={"test/auc": 0.9}) for seed in range(3)], tmp_path / "runs")
    files = sorted(runs.rglob("result.json"))
    damage(files[0])
    main([str(runs), "-o", str(tmp_path / "out")])
    page = (tmp_path / "out" / "report.md").read_text(encoding="utf-8")
    assert f"2 finished. Warning, left out: {files[0].relative_to(runs)} " in page
    assert "90.0 ± 0.0 (2)" in page and tmp_path.name not in page
    with pytest.raises(SystemExit, match=files[0].parent.name):
        main([str(files[0].parent), "-o", str(tmp_path / "out")])


def test_trials_get_their_own_table_with_the_best_marked(report):
    on_test_pairs = replace(make_record("pca"), config={"trial": 0})
    printed = report([trial(0, 0.1, 0.8), trial(1, 0.3, 0.9), trial(2, 0.5, None, status="failed"), on_test_pairs])
    assert "0 0.1 0.8000 (1) 1 0.3 0.9000 (1) best 2 0.5 failed" in printed
    assert "No trial is marked as best" in printed
    assert "test accuracy" not in printed


def test_users_folders_are_titled_by_name_and_never_share_a_table(report, tmp_path):
    def run(method, root, size, **facts):
        fields = {"config": {"data": {"root": root}}, "facts": {"data": "your images", **facts}, "fingerprint": method}
        return make_record(method, data="images", changes={"data.size": size}, **fields)

    printed = report([run("pca", "/home/ada/scans/", "auto"), run("fusion", "C:\\me\\faces", [9, 9], resolution="9x9")])
    assert "your images, scans: test accuracy" in printed and "your images, faces: test accuracy" in printed
    main([str(tmp_path / "out" / "results.csv"), "-o", str(tmp_path / "again")])
    assert contents(tmp_path / "again") == contents(tmp_path / "out")
    assert not any(b"/home/ada" in content for content in contents(tmp_path / "out").values())


@pytest.mark.parametrize("name", ["results.csv", "report.md", "tables.tex", "index.html"])
def test_a_report_replaces_an_earlier_report_and_no_other_file(report, tmp_path, name):
    for _ in range(2):
        report([make_record(status="failed")])
    (tmp_path / "out" / name).write_text("first,second,distance")
    with pytest.raises(SystemExit, match=f"{name} is no file of an earlier report"):
        report([make_record(status="failed")])
    assert (tmp_path / "out" / name).read_text() == "first,second,distance"


def test_user_errors_are_one_line(report, tmp_path):
    with pytest.raises(SystemExit, match=r"^Error: .*absent does not exist.$"):
        main([str(tmp_path / "absent"), "-o", str(tmp_path / "out")])
    with pytest.raises(SystemExit, match="no report for a family named 'astro'"):
        report([make_record(changes={"family": "astro"})])
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
def test_the_page_stands_alone_in_a_browser_and_shows_users_text_as_text(report, tmp_path):
    report([make_record(HOSTILE), make_record(labeled=40), make_record("pca", status="failed", error=HOSTILE)])
    alone = tmp_path / "alone.html"
    alone.write_text((tmp_path / "out" / "index.html").read_text(encoding="utf-8") + PROBE, encoding="utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path / 'profile'}"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    browser = [CHROMIUM, *flags, "--window-size=600,800", "--dump-dom", alone.as_uri()]
    dom = subprocess.run(browser, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
    page = json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.DOTALL)[1]))
    assert (page["title"], page["images"], page["overflow"]) == ("Results", [True], False)
    assert {HOSTILE, "80.0 (1) [78.2]", "failed"} <= set(page["cells"])


def test_a_mistyped_run_is_listed_and_kept_and_enters_no_table(report, tmp_path):
    refused = {"status": "failed", "error": "not valid", "facts": {"invalid_setting": True}}
    weak = make_record("wsc", data="toy", changes={"family": "weak", "data.signal_sorted": "O.9"}, **refused)
    mistyped = [make_record(labeled="al", **refused), trial(1, "O.3", None, **refused), weak]
    printed = report([make_record(), trial(0, 0.1, 0.8), *mistyped])
    assert "2 finished, 3 failed." in printed and "usps_vervat 2" in printed and "toy_wsc 1" in printed
    page, table = ((tmp_path / "out" / name).read_text(encoding="utf-8") for name in ("report.md", "results.csv"))
    assert not re.search(r"\bal pairs|O\.3|O\.9|Weak supervision", page) and "0.8000 (1) best" in page
    assert all(record.run in table for record in mistyped)


def test_mistyped_runs_alone_give_only_their_list(report, tmp_path):
    refused = {"status": "failed", "error": "not valid", "facts": {"invalid_setting": True}}
    report([make_record(labeled="al", **refused), trial(1, "O.3", None, **refused)])
    page = (tmp_path / "out" / "report.md").read_text(encoding="utf-8")
    assert re.findall(r"## (.*)", page) == ["Runs", "Tuning"] and "No trial has valid settings." in page
