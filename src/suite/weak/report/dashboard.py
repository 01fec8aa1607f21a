"""The panels of this family's W&B dashboard. Every figure of merit is a median over replicas."""

from suite.core.wandb.panels import Dashboard, Panel

PANELS: Dashboard = {
    "Results": [
        Panel("bar", "Test AUC", ("test/auc",)),
        Panel("bar", "Test accuracy", ("test/accuracy",)),
        Panel("bar", "Background rejection at 50% signal efficiency", ("test/rejection",)),
        Panel("bar", "Best significance improvement", ("test/significance_improvement",)),
        Panel("bar", "Sculpting at 50% signal efficiency, and its noise", ("test/sculpting", "test/sculpting_noise")),
        Panel(
            "bar", "Sculpting of the top tenth, and its noise", ("test/sculpting_loose", "test/sculpting_loose_noise")
        ),
    ],
    "Known peak": [
        Panel("bar", "Fitted signal, before and after the best cut", ("fit/signal", "cut/signal")),
        Panel("bar", "Their errors", ("fit/signal_error", "cut/signal_error")),
        Panel("bar", "Fitted background, before and after the best cut", ("fit/background", "cut/background")),
        Panel("bar", "Purity, before and after the best cut", ("fit/purity", "cut/purity")),
        Panel("bar", "The fits' p-values", ("fit/p_value", "cut/p_value")),
        Panel("image", "The fits, with pulls", ("figures/fit",)),
        Panel("image", "Yield and purity against the cut", ("figures/cuts",)),
    ],
    "Without truth": [
        Panel("image", "The spectrum before and after cuts, and the pass rate", ("figures/spectrum",)),
        Panel("bar", "AUC that the fractions imply", ("test/implied_auc",)),
        Panel("bar", "How clearly the best scores follow the fractions, in sigma", ("test/tail_sigmas",)),
        Panel("bar", "Sculpting in the signal-poor bins", ("test/sideband_sculpting",)),
        Panel("image", "Predicted and given fractions", ("figures/fractions",)),
    ],
    "Search": [
        Panel("bar", "Global significance of the largest excess", ("search/global_sigma",)),
        Panel("scatter", "Global p-value against position", ("search/global_p",), x="search/position"),
        Panel("image", "Local p-value against position", ("figures/search_p_values",)),
        Panel("image", "Spectra before and after the cuts", ("figures/search_spectra",)),
        Panel("image", "Features of the selected events", ("figures/search_features",)),
    ],
    "Correlation": [
        Panel("scatter", "AUC against the signal's correlation", ("test/auc",), x="facts/signal_correlation"),
        Panel("scatter", "AUC against the background's correlation", ("test/auc",), x="facts/background_correlation"),
        Panel("scatter", "AUC against sculpting", ("test/auc",), x="test/sculpting_loose"),
    ],
    "Adversary": [
        Panel("scatter", "AUC against beta", ("test/auc",), x="method.beta"),
        Panel("scatter", "Sculpting against beta", ("test/sculpting_loose",), x="method.beta"),
        Panel("line", "What the adversary gains over its null model, in nats", ("train/adversary_gain",)),
    ],
    "Training": [
        Panel("line", "Classification loss", ("train/loss",)),
        Panel(
            "line",
            "Held-out accuracy: quartiles over replicas",
            ("held_out/accuracy_q25", "held_out/accuracy", "held_out/accuracy_q75"),
        ),
    ],
    "Figures": [
        Panel("image", "ROC and the background's z", ("figures/performance",)),
        Panel("image", "Learning curves", ("figures/learning_curves",)),
    ],
    "Tuning": [
        Panel("scatter", "Validation AUC against the learning rate", ("val/auc",), x="method.learning_rate"),
    ],
}
