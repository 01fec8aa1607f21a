"""A user's own images. Each module builds on the one before: labels, contents, plan, sides, tensors, data_set."""
