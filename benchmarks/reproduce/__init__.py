"""Both papers' experiments at a small scale, on a network that is trained end to end."""
