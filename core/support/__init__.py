"""What every part shares: array types, safe writing, size limits, progress and torchrun."""
