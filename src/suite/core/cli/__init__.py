"""The command line: arguments, composing a config, sweeps, and where a command may write."""
