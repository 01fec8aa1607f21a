"""One search: train the windows that no earlier job has, count, and conclude."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from suite.core.build import build, target_class
from suite.core.errors import SuiteError
from suite.core.files import digest, write_json
from suite.core.runs.identity import code_version, settings_of
from suite.core.runs.job import Findings, Job
from suite.weak.search.conclusion import Conclusion
from suite.weak.search.events import SearchEvents
from suite.weak.search.findings import findings_of
from suite.weak.search.scan import Scan, ScanSettings
from suite.weak.search.windows import Window

# Below paths.runs: each finished window's classifiers, which a continued run and the parts of a sweep share.
WINDOWS = ".windows"
NOT_FOR_TRAINING = ("budget", "method.part", "method.parts", "method.widths", "method.cuts")


def search(job: Job) -> Findings:
    # Its products are so small that a second thread doubles the time.
    with threadpool_limits(1, "blas"):
        return _search(job)


def _search(job: Job) -> Findings:
    config, data = job.config, job.data
    if not isinstance(data, SearchEvents) or target_class("method", config["method"]) is not ScanSettings:
        raise SuiteError("A search has its own data and method: give experiment=search, and neither data= nor method=.")
    settings: ScanSettings = build("method", config["method"])
    scan = Scan(data.spectrum, settings, config["seed"])
    windows = scan.windows if settings.part is None else scan.windows[settings.part :: settings.parts]
    folder = _windows_folder(config, data.fingerprint())
    shown = tqdm(windows, "Windows", leave=False, disable=None if config["trainer"]["enable_progress_bar"] else True)
    classifiers = {window: _trained(scan, window, folder, config["overwrite"]) for window in shown}
    if settings.part is not None:
        done = f"trained {len(windows)} of {len(scan.windows)} windows"
        return Findings(None, done, [("Search", f"{done}. The same command without method.part gives the result")], {})
    conclusion = Conclusion([scan.excesses(window, classifiers[window]) for window in windows], scan.abrupt_features)
    selected = np.concatenate(scan.bands(classifiers[conclusion.largest.window])[: len(conclusion.largest.bands)])
    return findings_of(data, scan, conclusion, selected)


def _windows_folder(config: Mapping[str, Any], fingerprint: str) -> Path:
    settings = {key: value for key, value in settings_of(config).items() if key not in NOT_FOR_TRAINING}
    return Path(config["paths"]["runs"], WINDOWS, digest([settings, fingerprint, code_version()]))


def _trained(scan: Scan, window: Window, folder: Path, again: bool) -> np.ndarray:
    path = folder / f"{window.start}-{window.stop}.json"
    if again or not path.exists():
        write_json(path, scan.train(window).tolist())
    return np.array(json.loads(path.read_text(encoding="utf-8")), np.float32)
