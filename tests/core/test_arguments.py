import pytest

from suite.core.arguments import for_hydra


@pytest.mark.parametrize(
    "name", ["my photos", "Zoé (2)", "[old]", "2024", "a,b", "it's", "C:\\photos\\", "a=b", "true"]
)
def test_a_folders_name_reaches_the_config_as_typed(configure, name):
    assert configure(*for_hydra(["experiment=images", "method=pca", f"data.root={name}"]))["data"]["root"] == name
