"""Fine-tuning a backbone on the images, one network per fold."""
