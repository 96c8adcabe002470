"""Teaching tools: the sample, label noise with a known truth, and a race between methods."""
