# Weights & Biases, besides the run's own folder. With no login, or with WANDB_MODE=offline, it logs offline.
_target_: suite.core.wandb.tracker.WandbTracker
project: ${oc.env:WANDB_PROJECT,weak-label-suite}
# A user or team; null is your default.
entity: null
# null is the study's name, or else the experiment's.
group: ${oc.env:WANDB_RUN_GROUP,null}
# Added to the family, data, method and budget.
tags: []
