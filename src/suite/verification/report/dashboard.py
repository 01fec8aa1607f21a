"""The verification family's W&B dashboard."""

from suite.core.wandb.panels import Dashboard, Panel

PANELS: Dashboard = {
    "Results": [
        Panel("scatter", "Test accuracy against labelled pairs", ("test/accuracy",), x="facts/labeled_pairs"),
        Panel("bar", "Test accuracy", ("test/accuracy",)),
        Panel("bar", "Test AUC", ("test/auc",)),
        Panel("bar", "Equal error rate", ("test/eer",)),
        Panel("bar", "True accepts at 1% and 10% false accepts", ("test/tar_at_far_1", "test/tar_at_far_10")),
        Panel("scatter", "Test accuracy against seconds", ("test/accuracy",), x="seconds"),
    ],
    "Training": [
        Panel("line", "Loss", ("train/loss",)),
        Panel("line", "Loss on the labelled pairs", ("train/pair_loss",)),
        Panel("line", "VAT loss", ("train/vat_loss",)),
        Panel("line", "Reconstruction loss", ("train/reconstruction_loss",)),
        Panel("line", "Embedding spread (a collapse goes to zero)", ("train/spread",)),
    ],
    "Figures": [
        Panel("image", "ROC", ("figures/roc",)),
        Panel("image", "Distances and the threshold", ("figures/distances",)),
    ],
    "Tuning": [
        Panel("bar", "Validation AUC", ("val/auc",)),
        Panel("scatter", "Validation AUC against the learning rate", ("val/auc",), x="method.learning_rate"),
    ],
}
