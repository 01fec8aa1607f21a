"""Train and evaluate: `python -m suite.run experiment=lfw_vervat [key=value ...]`."""

from suite.core.cli.command import main

if __name__ == "__main__":
    main()
