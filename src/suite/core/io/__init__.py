"""Tables, downloads and prepared data."""
