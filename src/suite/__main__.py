"""List the commands."""

import ast
import sys
from pathlib import Path


def main() -> None:
    print("Learning from few or weak labels. Each command has a --help.\n")
    for path in sorted(Path(__file__).parent.glob("[!_]*.py"), key=lambda path: (path.stem != "run", path.stem)):
        purpose = (ast.get_docstring(ast.parse(path.read_bytes())) or "").partition(":")[0]
        print(f"  python -m suite.{path.stem:10} {purpose}")
    print("\nFrom Python: suite.train, suite.build and suite.load.")
    if words := [word for word in sys.argv[1:] if word not in ("-h", "--help")]:
        sys.exit(f"\nError: a command is joined on with a dot, as in python -m suite.run; '{words[0]}' is none.")


if __name__ == "__main__":
    main()
