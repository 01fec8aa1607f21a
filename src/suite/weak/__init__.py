"""Classifiers that learn from the signal fraction of each bin of a variable z, and from no event labels."""
