"""`python -m benchmarks [NAME ...]`: run the benchmarks, on a machine that is otherwise idle."""

import argparse

from benchmarks.timing import fresh_process, measure
from suite.core import hardware

TRAINING = ("vervat", "baselines", "simclr", "replicas", "ensembles", "operations")
IMAGES = ("fusion", "images", "copies", "outside", "writers")
NAMES = (*TRAINING, "commands", "sweep", "report", *IMAGES, "reading", "events", "d0_run", "search")

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}; all by default")
    names = parser.parse_args().names or NAMES
    if unknown := set(names) - set(NAMES):
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    device = hardware.choose_device("auto", 1)
    print(hardware.describe_hardware(device) | {"bfloat16": hardware.has_bfloat16(device)})
    for name in names:
        print(f"\n{name}", flush=True)
        # A child's peak memory starts at its parent's, so no benchmark may leave its own behind.
        with fresh_process() as process:
            figures = process.submit(measure, name).result()
        for label, value in figures.items():
            print(f"  {label:70} {value:10.4g}", flush=True)
