"""From raw files to the pairs that a method may see."""
