"""What each image looks like, out of fold: the kernel probe, SOL and CASSOR, and their blend."""
