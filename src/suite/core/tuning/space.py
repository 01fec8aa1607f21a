"""Hyper-parameter search: trial N of a method is the Nth point of a Sobol sequence through its `search` space.

The points do not depend on earlier results, so trials run in parallel, resume, and can be extended later.
"""

from collections.abc import Collection, Mapping
from typing import Any

from omegaconf import DictConfig, OmegaConf

from suite.core.errors import SuiteError
from suite.core.runs.identity import flatten

MOST_TRIALS = 4096


def apply_trial(config: DictConfig, fixed: Collection[str]) -> None:
    """Set the searched keys to the values of `config.trial`, except those `fixed` on the command line."""
    if config.trial is None:
        return
    if type(config.trial) is not int or not 0 <= config.trial < MOST_TRIALS:
        raise SuiteError(f"trial={config.trial} is not valid: it should be a whole number under {MOST_TRIALS}.")
    space: Any = OmegaConf.to_container(config.search, resolve=True)
    if not space:
        raise SuiteError("This method's config has no `search` section, so there is nothing to tune.")
    for key, value in trial_values(space, config.trial).items():
        if key not in fixed:
            OmegaConf.update(config, key, value, merge=False)


def searched_keys(space: Mapping[str, Any]) -> list[str]:
    return [key.rpartition(".")[0] for key in flatten(space)]


def trial_values(space: Mapping[str, Any], trial: int) -> dict[str, Any]:
    """Trial 0 is the centre of the space."""
    from scipy.stats.qmc import Sobol

    ranges = flatten(space)
    position = Sobol(len(ranges), scramble=False).fast_forward(trial + 1).random()[0]
    return {
        key: _value(name, bounds, float(share))
        for key, (name, bounds), share in zip(searched_keys(space), ranges.items(), position, strict=True)
    }


def _value(name: str, bounds: Any, share: float) -> Any:
    match name.rpartition(".")[2], bounds:
        case "choice", [_, *_]:
            return bounds[int(share * len(bounds))]
        case "linear", [int() | float() as low, int() | float() as high]:
            return float(f"{low + share * (high - low):.3g}")
        case "log", [int() | float() as low, int() | float() as high] if low > 0 and high > 0:
            return float(f"{low * (high / low) ** share:.3g}")
    raise SuiteError(f"search.{name}: a range is {{linear: [low, high]}}, {{log: [low, high]}} or {{choice: [...]}}.")
