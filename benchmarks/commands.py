"""The short commands, each as the median of three, beside what importing PyTorch takes."""

import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.images import write_photos
from benchmarks.timing import timed
from suite.core.build import build
from suite.core.cli.composition import compose_config

RUN = ["-m", "suite.run"]


def measure() -> dict[str, float]:
    figures = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def seconds(*arguments: object, **expected: object) -> float:
            return median(timed(folder, *arguments, **expected)[0] for _ in range(3))

        figures["import torch"] = seconds("-c", "import torch")
        figures["--help"] = seconds(*RUN, "--help", prints="experiment:")
        figures["a mistyped experiment"] = seconds(*RUN, "experiment=lfw_vervet", prints="lfw_vervat", fails=True)
        figures["a mistyped key"] = seconds(*RUN, "experiment=lfw_vervat", "method.alfa=1", prints="alpha", fails=True)
        pair = write_photos(folder / "photos", range(2))
        for method in ("pca", "vervat", "fusion"):
            settings = [f"experiment=digits_{method}", "budget=quick", "paths.cache=cache", f"paths.runs={method}"]
            figures[f"{method}: one run on digits"] = timed(folder, *RUN, *settings)[0]
            (run,) = folder.glob(f"{method}/*/*")
            figures[f"{method}: suite.load"] = seconds("-c", f"import suite; suite.load({str(run)!r})")
            figures[f"{method}: predict one pair"] = seconds("-m", "suite.predict", run, *pair)
        for name in ("lfw", "usps"):
            config = compose_config(f"experiment={name}_pca", f"paths.cache='{folder / 'cache'}'")
            for step in ("prepare", "find prepared"):
                started = time.perf_counter()
                build("data", config["data"], seed=0).fingerprint()
                figures[f"{step} {name}"] = time.perf_counter() - started
    return {f"{name}: seconds": value for name, value in figures.items()}
