"""A search for a peak of unknown position in z. docs/search.md explains the method."""
