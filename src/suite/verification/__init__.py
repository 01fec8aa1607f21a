"""Semi-supervised verification: are these two images the same person, writer or digit?"""
