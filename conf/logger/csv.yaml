_target_: suite.core.runs.tracking.Tracker
