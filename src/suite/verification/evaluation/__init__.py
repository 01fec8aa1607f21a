"""Thresholds, figures of merit, and what a run shows and prints."""
