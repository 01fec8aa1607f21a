"""Hyper-parameter search: its trials, and the best of them."""
