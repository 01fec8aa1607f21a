import os
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import torch
from hypothesis import settings
from sklearn.datasets import load_digits

from suite.core.cli.composition import compose_config
from suite.core.runs import runner
from suite.core.runs.record import RESULT, read_record

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

REAL_DATA = os.environ.get("SUITE_DATA")
torch.set_num_threads(1)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("no CUDA card")
    if item.get_closest_marker("real_data") and not REAL_DATA:
        pytest.skip("SUITE_DATA is not set")


@pytest.fixture(scope="session", autouse=True)
def isolated_environment(tmp_path_factory):
    """No test sees the user's data, cache or W&B account. Subprocesses inherit this."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SUITE_DATA", str(tmp_path_factory.mktemp("data")))
        patch.setenv("SUITE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("WANDB_MODE", "offline")
        patch.setenv("WANDB_ERROR_REPORTING", "false")
        patch.setenv("OMP_NUM_THREADS", "1")
        yield


@pytest.fixture(scope="session")
def real_data():
    return Path(REAL_DATA).resolve()


@pytest.fixture(scope="session")
def configure():
    """Overrides -> the plain config that the runner takes."""
    return compose_config


@pytest.fixture
def attempt(configure, tmp_path):
    """Overrides -> the Outcome of one run on the CPU, in this process, below tmp_path/runs."""

    def attempt(*overrides):
        defaults = ["budget=quick", "trainer.accelerator=cpu", f"paths.runs='{tmp_path / 'runs'}'"]
        return runner.run(configure(*defaults, *overrides))

    return attempt


@pytest.fixture
def train(attempt):
    """Overrides -> the folder and Record of a run that must finish."""

    def train(*overrides):
        outcome = attempt(*overrides)
        assert outcome.status == "finished", outcome.message
        return Path(outcome.folder), read_record(Path(outcome.folder) / RESULT)

    return train


@pytest.fixture
def command(tmp_path):
    """`python -m MODULE ARGUMENTS` in tmp_path, as a user types it."""

    def command(module, *arguments, **environment):
        return subprocess.run(
            [sys.executable, "-m", module, *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )

    return command


@pytest.fixture(scope="session")
def write_usps():
    """Write a usps.h5 of enlarged scikit-learn digits, and return its values and digits."""

    def write_usps(root):
        digits = load_digits()
        values = np.kron(digits.images[:600] / 17, np.ones((2, 2))).reshape(-1, 256).astype(np.float32)
        root.mkdir(parents=True)
        with h5py.File(root / "usps.h5", "w") as file:
            for side, rows in (("train", slice(500)), ("test", slice(500, 600))):
                file[f"{side}/data"], file[f"{side}/target"] = values[rows], digits.target[rows]
        return values, digits.target[:600]

    return write_usps
