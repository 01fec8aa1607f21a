"""Train and evaluate: `python -m suite.run experiment=lfw_vervat [key=value ...]`."""

from suite.core.errors import raise_on_signals


def main() -> None:
    raise_on_signals()
    from suite.core.cli import command

    command.main()


if __name__ == "__main__":
    main()
