"""From a table's columns to cuts, features and categories."""
