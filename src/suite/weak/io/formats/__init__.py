"""One `Source` for each format of event file."""
