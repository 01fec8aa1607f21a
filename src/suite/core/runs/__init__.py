"""One run: its name, its training, and the record that it leaves."""
