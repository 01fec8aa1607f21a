"""The packaged verification methods. A new YAML in conf/method joins every test that goes through them."""

from importlib.resources import files

from suite.core.cli.composition import packaged

METHODS = [
    name
    for name in packaged("method")
    if "method_family: verification" in (files("suite.conf") / f"method/{name}.yaml").read_text()
]
