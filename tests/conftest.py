import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from hydra import compose, initialize_config_module
from hypothesis import settings
from omegaconf import open_dict

from suite.core import runner
from suite.core.composition import plain_config
from suite.core.record import RESULT, read_record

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

    def configure(*overrides):
        with initialize_config_module("suite.conf", version_base="1.3"):
            config = compose("config", list(overrides), return_hydra_config=True)
        hydra = config.hydra
        with open_dict(config):
            del config["hydra"]
        return plain_config(config, hydra)

    return configure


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
