"""The parts of `fusion`: representations learnt without labels, and what combines them."""
