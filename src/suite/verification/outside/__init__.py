"""Telling images that are unlike the training images, from their pixels alone and so for every method."""
