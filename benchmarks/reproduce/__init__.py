"""Both papers' experiments, on other image sets."""
