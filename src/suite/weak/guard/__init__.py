"""What the events say without truth: which features carry z, and whether a score would sculpt a peak."""
