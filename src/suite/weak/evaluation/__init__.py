"""What a run measures, shows and prints."""
