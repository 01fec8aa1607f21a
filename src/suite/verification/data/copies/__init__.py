"""Finding the images that are one picture: saved twice, compressed again, or resized."""
