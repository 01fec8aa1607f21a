"""Boosted trees: LightGBM grows them, and PyTorch alone scores with them."""
