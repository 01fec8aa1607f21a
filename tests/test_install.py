"""The package works outside the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(*arguments, cwd):
    subprocess.run(list(map(str, arguments)), cwd=cwd, check=True, capture_output=True)


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_is_complete_and_runs(command, tmp_path, origin):
    project, site = tmp_path / "project", tmp_path / "site"
    for folder in ("src/suite", "conf"):
        shutil.copytree(ROOT / folder, project / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, project)
    shipped = {path.relative_to(project / "src") for path in (project / "src").rglob("*.*")}
    shipped |= {"suite" / path.relative_to(project) for path in (project / "conf").rglob("*.*")}
    if origin == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", cwd=project)
        (requirement,) = project.glob("dist/*.whl")
    else:
        run("git", "init", cwd=project)
        run("git", "add", ".", cwd=project)
        run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "all", cwd=project)
        requirement = f"git+{project.as_uri()}"
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-compile"]
    run(sys.executable, "-m", "pip", "install", *offline, "--target", site, requirement, cwd=tmp_path)
    assert {path.relative_to(site) for path in (site / "suite").rglob("*.*")} == shipped

    # Only the installed copy has this experiment.
    shutil.copy(site / "suite/conf/experiment/digits_vervat.yaml", site / "suite/conf/experiment/installed.yaml")
    result = command("suite.run", "experiment=installed", "trainer.max_epochs=1", PYTHONPATH=str(site))
    assert result.returncode == 0 and "Test accuracy" in result.stdout, result.stderr
