"""What the command line and the reports must know about the families' keys."""

# The sections and keys that affect a result.
RESULT_KEYS = ("family", "budget", "seed", "replicas", "data", "method", "encoder", "trainer")
# Keys whose value is a user's own text, and those that also take a list of such.
TEXT_KEYS = (
    "encoder.model",
    *(f"data.{key}" for key in ("root", "pairs", "test_pairs", "hard_pairs")),
    *(f"data.{key}" for key in ("fractions", "selection", "z", "group", "weight", "label", "tree")),
)
TEXT_LIST_KEYS = (
    *(f"data.{key}" for key in ("files", "signal_files", "background_files", "hard_negatives")),
    *(f"data.{key}" for key in ("signal_shape", "background_shape", "peaking_background")),
)
# Text whose commas never start a sweep.
EXPRESSION_KEYS = ("data.selection",)
# Lists whose items may be expressions.
EXPRESSION_LIST_KEYS = ("data.features",)
# Data set -> its key for a user's folder, whose last part titles the data in a report.
FOLDER_KEYS = {"images": "root"}
# Keys outside the settings that results.csv keeps.
REPORTED_KEYS = ("column", "columns", "axes")
# The swept keys whose values each job keeps as `axes`, so that a report knows what was asked for.
AXIS_KEYS = ("experiment", "method", "column", "data.labeled", "seed")
