"""This family's part of a report, and its dashboard."""
