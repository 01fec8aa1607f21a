_target_: suite.core.tracking.Tracker
