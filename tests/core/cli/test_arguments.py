import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser

from suite.core.cli.arguments import for_hydra


@pytest.mark.parametrize(
    "name", ["my photos", "Zoé (2)", "[old]", "2024", "a,b", "it's", "C:\\photos\\", "a=b", "true"]
)
def test_a_folders_name_reaches_the_config_as_typed(configure, name):
    assert configure(*for_hydra(["experiment=images", "method=pca", f"data.root={name}"]))["data"]["root"] == name


@pytest.mark.parametrize("folders", [["2024", "2025"], ["1.50", "new scans"], ["Zoé", "~/b"], ["a", "b"]])
def test_each_folder_of_a_sweep_stays_the_text_that_was_typed(folders):
    _, argument = for_hydra(["-m", f"data.root={','.join(folders)}"])
    (override,) = OverridesParser.create().parse_overrides([argument])
    assert [getattr(value, "text", value) for value in override.sweep_iterator()] == folders
