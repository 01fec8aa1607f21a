# Weights & Biases, besides the run's own folder. With no login, or with WANDB_MODE=offline, it logs offline.
_target_: suite.core.wandb.tracker.WandbTracker
project: weak-label-suite
# A user or team; null is your default.
entity: null
# null is the study's name, or else the experiment's.
group: null
# Added to the family, data, method and budget.
tags: []
