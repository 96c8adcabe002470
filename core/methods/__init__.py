"""SOL and CASSOR as pure tensor functions, one per term of each paper, usable in any PyTorch loop."""
