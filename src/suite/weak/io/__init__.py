"""Event tables in files: finding, reading, selecting and writing them. Nothing here needs PyTorch."""
