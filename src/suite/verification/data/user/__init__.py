"""A user's own images. Each module builds on the one before: files, labels, sides, plan, splits, images."""
