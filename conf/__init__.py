"""The Hydra configs, shipped as `suite.conf`."""

from pathlib import Path

from omegaconf import OmegaConf
from platformdirs import user_cache_dir

OmegaConf.register_new_resolver("user_cache", lambda: user_cache_dir("weak-label-suite"), replace=True)
OmegaConf.register_new_resolver("expand_user", lambda path: str(Path(str(path)).expanduser()), replace=True)
