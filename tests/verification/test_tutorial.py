import csv
import os
import re
import subprocess
import sys
from pathlib import Path

PAGE = (Path(__file__).parents[2] / "docs/tutorial.md").read_text(encoding="utf-8")


def test_the_tutorials_commands_tell_new_writers_apart(tmp_path):
    (script,) = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    (tmp_path / "draw.py").write_text(script)
    commands = "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL))
    # Only shorter training than the page asks for.
    commands = commands.replace("budget=quick", "budget=quick trainer.max_epochs=1 trainer.limit_train_batches=4")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    result = subprocess.run(
        ["sh", "-ec", commands], cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "96 labelled images of 12 identities" in result.stdout and "Hard negatives" in result.stdout

    def column(file, name):
        return [float(row[name]) for row in csv.DictReader((tmp_path / file).read_text().splitlines())]

    same_writer, other_writer = column("scores.csv", "probability")
    assert same_writer > other_writer < 0.5
    assert column("rare.csv", "probability")[1] < other_writer
    assert column("strict.csv", "same")[1] == 0 and len(column("embeddings.csv", "e0")) == 3
