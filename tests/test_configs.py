"""Every packaged config composes."""

import pytest
from hydra import compose, initialize_config_module
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser

from suite.core.build import build
from suite.core.cli.composition import compose_config, packaged
from suite.core.data import DataSet


@pytest.mark.parametrize("experiment", [name for name in packaged("experiment") if "_" in name])
def test_an_experiment_composes_at_both_budgets_with_its_own_data_and_method(configure, experiment):
    for budget in packaged("budget"):
        config = configure(f"experiment={experiment}", f"budget={budget}")
        assert experiment == f"{config['data']['name']}_{config['method']['name']}"
        assert isinstance(build("data", config["data"], seed=0), DataSet)


@pytest.mark.parametrize(
    ("experiment", "default", "other"), [("images", "fusion", "vervat"), ("events", "robust_wsc", "wsc")]
)
def test_an_experiment_for_a_users_data_takes_any_method_of_its_family(configure, experiment, default, other):
    assert configure(f"experiment={experiment}")["method"]["name"] == default
    assert configure(f"experiment={experiment}", f"method={other}")["method"]["name"] == other


@pytest.mark.parametrize("study", packaged("study"))
def test_a_studys_first_and_last_jobs_compose(configure, study):
    with initialize_config_module("suite.conf", version_base="1.3"):
        sweep = compose("config", [f"study={study}"], return_hydra_config=True).hydra.sweeper.params
        parser = OverridesParser.create(GlobalHydra.instance().config_loader())
        overrides = parser.parse_overrides([f"{key}={values}" for key, values in sweep.items()])
        values = {
            item.get_key_element(): list(item.sweep_string_iterator())
            if item.is_sweep_override()
            else [item.get_value_element_as_str()]
            for item in overrides
        }
    first, last = (configure(f"study={study}", *(f"{k}={v[end]}" for k, v in values.items())) for end in (0, -1))
    assert first["study"] == study and first != last


def test_sonof_takes_the_values_tuned_on_its_stand_in(configure):
    assert configure("experiment=sonof_vervat")["method"] == configure("experiment=bhsig_vervat")["method"]


def test_infinity_is_kept_as_text_which_a_record_can_store():
    assert compose_config("experiment=events", "data.bins=[-inf,120,inf]")["data"]["bins"] == ["-inf", 120, "inf"]
