"""Events, their bins, and the batches that are cut from them."""
